from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import read_corpus
from textviews.tables.frames import in_kind
from textviews.tables.read import split_source

COLUMNS = {"id": [2**60 + 1, None], "text": ["a", "b"], "label": ["x", None], "n": [["k"], []]}


def read_and_return(source):
    corpus = read_corpus(source)
    assert (corpus.texts, corpus.labels.tolist()) == (["a", "b"], ["x", None])
    return in_kind(corpus.frame.assign(confidence=[0.5, np.nan]), source)


def test_arrow_comes_back_as_arrow():
    table = pa.table(COLUMNS)
    assert read_and_return(table) == table.append_column("confidence", [[0.5, None]])
    assert read_corpus(table.to_reader()).texts == ["a", "b"]


@pytest.mark.extra
@pytest.mark.parametrize("lazy", [False, True])
def test_polars_comes_back_as_polars_with_its_types(lazy):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(COLUMNS).with_columns(
        pl.col("label").cast(pl.Enum(["y", "x"])),
        kind=pl.col("text").cast(pl.Categorical),
        both=pl.struct("text", "id"),
    )
    result = read_and_return(frame.lazy() if lazy else frame)
    assert result.drop("confidence").schema == frame.schema
    assert result.equals(frame.with_columns(confidence=pl.Series([0.5, None])))


@pytest.mark.extra
def test_a_type_that_arrow_lacks_is_refused():
    pl = pytest.importorskip("polars")
    with pytest.raises(InputError, match="a type that Arrow lacks"):
        read_corpus(pl.DataFrame({"text": ["a"], "n": pl.Series([1], dtype=pl.Int128)}))


@pytest.mark.extra
def test_a_hugging_face_dataset_is_read_as_it_was_shuffled_and_filtered():
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_dict({"text": ["b", "c", "a"], "label": [None, "y", "x"]})
    assert isinstance(read_and_return(data.select([2, 0])), pd.DataFrame)
    with pytest.raises(InputError, match=r"data\['train'\]"):
        read_corpus(datasets.DatasetDict(train=data))


def test_what_is_no_table_is_refused_with_what_would_be():
    with pytest.raises(InputError, match="Polars, Arrow or Hugging Face table, not a dict"):
        read_corpus(COLUMNS)


TEXTS = ["where is my card", "see report.csv", "mail", "", None, "long " * 5_000, "a\0b", "."]


@pytest.mark.parametrize("kind", [list, tuple, pd.Series, np.array, pa.array])
def test_texts_are_a_table_with_the_text_columns(save, kind):
    save("x", "mail/a.txt")
    (table,) = split_source(kind(TEXTS), Settings.of(text_column=["subject", "body"]))
    assert table.frame["subject"].fillna("").tolist() == [text or "" for text in TEXTS]
    assert table.frame["body"].isna().all()


def test_a_series_keeps_its_index_so_that_results_line_up_with_its_frame():
    (table,) = split_source(pd.Series(["a", "b"], [7, 3]), Settings())
    assert table.frame["text"].to_dict() == {7: "a", 3: "b"}


def test_a_column_or_a_batch_comes_back_as_a_table_of_its_library():
    frame = pd.DataFrame({"text": ["a"]})
    for source in [pa.array(["a"]), pa.record_batch({"text": ["a"]})]:
        assert isinstance(in_kind(frame, source), pa.Table)
    pl = pytest.importorskip("polars")
    assert isinstance(in_kind(frame, pl.Series(["a"])), pl.DataFrame)


@pytest.mark.parametrize(
    "text", ["refund", "docs.csv", "missing.csv", "mail", "-", ".", "sqlite:///docs.csv"]
)
@pytest.mark.parametrize("container", [list, tuple])
def test_string_in_list_is_text_even_if_it_names_a_source(save, container, text):
    for name in ["refund", "docs.csv", "mail/a.txt"]:
        save("text\nfile content", name)
    assert read_corpus(container([text])).texts == [text]
    assert read_corpus(container([text, "docs.csv"])).texts == [text, "docs.csv"]


def test_lone_string_and_path_in_list_are_files(save):
    name = save("text\nfile content")
    assert read_corpus(name).texts == read_corpus([Path(name)]).texts == ["file content"]


def test_list_of_strings_and_paths_is_rejected(save):
    name = save("text\nfile content")
    with pytest.raises(InputError, match=r"Path at index 1.*pathlib\.Path"):
        read_corpus([name, Path(name)])
