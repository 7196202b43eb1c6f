import codecs
import csv
import datetime
import decimal
import json
import time

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import (
    RESULT_COLUMNS,
    check_output,
    read_batches,
    read_corpus,
    write_batches,
    write_table,
)

SUFFIXES = [".csv", ".tsv", ".csv.gz", ".jsonl", ".parquet", ".xlsx"]
AWKWARD = [*"'\"=+-@,;|\t\r\n\0\x1f\ufeff 1é😀", "_x000D_", "_x0041", "<r>", "</r>", "&", "text"]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)


def output(texts):
    return pd.DataFrame({"text": texts} | dict.fromkeys(RESULT_COLUMNS, "x"), dtype=object)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(TEXTS, min_size=1, max_size=20))
@example(texts=["<r>a & b</r>", "<r>\x01_x000D_</r>", "'=1", "'-1", "-1", " a ", "\r", "\uffff"])
def test_any_text_survives_a_round_trip(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"out{suffix}"
    write_table(output(texts), path)
    assert read_corpus(path).frame["text"].fillna("").tolist() == texts


def test_the_same_frame_gives_the_same_bytes_later_and_under_another_name(tmp_path):
    for name in "ab":
        for suffix in SUFFIXES:
            write_table(output(["환불"]), tmp_path / f"{name}{suffix}")
        time.sleep(1.1 if name == "a" else 0)
    for suffix in SUFFIXES:
        assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


@pytest.mark.parametrize("source", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_give_what_the_whole_file_gives(tmp_path, source, suffix):
    records = [{"text": "a", "mixed": 1, "n": 1}, {"text": "b", "mixed": "x", "n": 0.5}]
    records += [{"text": "c", "late": [1]}]
    (tmp_path / "raw.jsonl").write_text("\n".join(map(json.dumps, records)))
    path, whole, parts = tmp_path / f"raw{source}", tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    if not path.exists():
        write_table(read_corpus(tmp_path / "raw.jsonl").frame, path)
    write_table(read_corpus(path).frame, whole)
    batches = [batch.frame for batch in read_batches(path, rows=1)]
    assert len(batches) == 3
    write_batches(batches, parts)
    if suffix == ".parquet":
        assert pq.read_table(parts).equals(pq.read_table(whole))
    elif suffix != ".csv.gz":
        assert parts.read_bytes() == whole.read_bytes()
    assert read_corpus(parts).texts == ["a", "b", "c"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_a_table_without_rows_keeps_its_header(tmp_path, suffix):
    write_table(pd.DataFrame({"id": [], "text": []}), tmp_path / f"a{suffix}")
    (batch,) = read_batches(tmp_path / f"a{suffix}")
    assert (list(batch.frame), batch.texts, batch.ids) == (["id", "text"], [], [])


TYPED = pa.table(
    {
        "text": pa.array(["a", None]).dictionary_encode(),
        "id": [2**63 - 1, None],
        "label": pa.array([3, None], pa.int8()),
        "at": pa.array([datetime.datetime(2024, 3, 1, 9), None], pa.timestamp("us", "UTC")),
        "price": [decimal.Decimal("1.10"), None],
        "tags": [[1, None], None],
        "meta": [{"ok": True}, None],
        "score": pa.array([0.5, None], pa.float32()),
    }
)


def test_parquet_keeps_its_types(tmp_path):
    pq.write_table(TYPED, tmp_path / "a.parquet")
    corpus = read_corpus(tmp_path / "a.parquet")
    assert (corpus.texts, corpus.labels.tolist()) == (["a", ""], ["3", None])
    write_table(corpus.frame, tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet").equals(pq.read_table(tmp_path / "a.parquet"))
    assert pd.read_parquet(tmp_path / "b.parquet")["id"].tolist() == [2**63 - 1, pd.NA]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_parquets_types_reach_other_formats_without_loss(tmp_path, suffix):
    pq.write_table(TYPED, tmp_path / "a.parquet")
    write_table(read_corpus(tmp_path / "a.parquet").frame, tmp_path / f"b{suffix}")
    row = read_corpus(tmp_path / f"b{suffix}").frame.iloc[0]
    assert [str(row[name]) for name in ("id", "price", "score")] == [str(2**63 - 1), "1.10", "0.5"]
    assert pd.Timestamp(row["at"]) == pd.Timestamp("2024-03-01 09:00Z")
    assert row["tags"] in ([1, None], "[1, null]")


def test_json_keeps_its_types(tmp_path):
    lines = (
        '{"text": "환불", "n": 12345678901234567890123, "x": 1.0, "m": {"a": [true, null]}}\n'
        '{"text": null, "n": null, "x": "1", "m": {}}\n'
    )
    (tmp_path / "a.jsonl").write_text(lines, "utf-8")
    write_table(read_corpus(tmp_path / "a.jsonl").frame, tmp_path / "b.jsonl")
    assert (tmp_path / "b.jsonl").read_text("utf-8") == lines


def test_a_date_beside_a_time_does_not_cut_the_time(tmp_path):
    cells = [datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9)]
    write_table(pd.DataFrame({"at": cells}), tmp_path / "a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet")["at"].dt.hour.tolist() == [0, 9]


def test_csv_is_made_safe_for_a_spreadsheet_unless_told_not_to(tmp_path):
    risky = ["=1+1", "+cmd", "-2+3", "@x", "\tx", " =x", "＝1+1", "＋cmd", "－2+3", "＠x"]
    plain = ["-1", "+2.5e3", "-", "a=b", "'a", "a＝b"]
    frame, path = pd.DataFrame({"=name": risky + plain}), tmp_path / "a.csv"

    def cells():
        return [cell for (cell,) in csv.reader(path.read_text("utf-8-sig").splitlines())]

    write_table(frame, path)
    assert cells() == [f"'{cell}" for cell in ["=name", *risky]] + plain
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    write_table(frame, path, Settings(escape_formulas=False))
    assert cells() == ["=name", *risky, *plain]
    assert not path.read_bytes().startswith(codecs.BOM_UTF8)


def test_apostrophes_in_somebody_elses_file_are_left_alone(tmp_path):
    (tmp_path / "a.csv").write_text("text\n'=1\n")
    assert read_corpus(tmp_path / "a.csv").texts == ["'=1"]


def test_a_workbook_holds_text_as_text(tmp_path):
    cells = ["=1+1", "{=A1}", "http://example.com", "007"]
    write_table(pd.DataFrame({"text": [*cells, 7, 10**18]}), tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [cell.value for cell in column] == [*cells, 7, str(10**18)]
    assert [cell.data_type for cell in column] == list("ssssns")


def test_what_a_workbook_cannot_hold_is_reported_or_refused(tmp_path):
    (note,) = write_table(pd.DataFrame({"text": ["a", "😀" * 20_000]}), tmp_path / "a.xlsx")
    assert "Cut 1 cell" in note and "row 3, text" in note
    assert read_corpus(tmp_path / "a.xlsx").texts[1] == "😀" * 16_383
    with pytest.raises(InputError, match="holds 1,048,575 rows"):
        write_table(pd.DataFrame({"n": range(2**20)}), tmp_path / "b.xlsx")


def test_standard_output_is_plain_csv(capfdbinary):
    write_table(pd.DataFrame({"text": ["é, a"], "n": [0.5]}), "-")
    assert capfdbinary.readouterr().out == 'text,n\n"é, a",0.5\n'.encode()


@pytest.mark.parametrize("name", ["-", *(f"a{suffix}" for suffix in SUFFIXES)])
def test_a_late_failure_writes_nothing(tmp_path, monkeypatch, capfd, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="lone surrogate"):
        write_batches([output(["fine"]), output(["\ud83d"])], name)
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.doc", "Cannot tell which format"),
        ("out.xlsx.gz", "Cannot tell which format"),
        ("gone/out.csv", "does not exist"),
        ("mail/../docs.csv", "is the input"),
        ("soft.csv", "is the input"),
        ("hard.csv", "is the input"),
        ("mail/out.csv", "inside the input directory"),
    ],
)
def test_a_bad_output_path_is_refused_up_front(tmp_path, name, message):
    docs, mail = tmp_path / "docs.csv", tmp_path / "mail"
    docs.touch()
    mail.mkdir()
    (tmp_path / "soft.csv").symlink_to(docs)
    (tmp_path / "hard.csv").hardlink_to(docs)
    inputs = ["-", pd.DataFrame(), [docs], mail]
    check_output(tmp_path / "out.csv", inputs)
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, inputs)


def test_a_formula_stays_inside_its_cell_whichever_separator_a_spreadsheet_expects(tmp_path):
    write_table(pd.DataFrame({"text": ["a;=1+1", "b\t=1+1", "plain"]}), path := tmp_path / "a.csv")
    assert path.read_text("utf-8-sig").splitlines() == ["text", '"a;=1+1"', '"b\t=1+1"', "plain"]
