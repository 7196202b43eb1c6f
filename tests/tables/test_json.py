import json

import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import read_corpus, write_table
from textviews.tables.read import read_tables

ISSUES = [
    {"key": "K1", "fields": {"title": "late", "kind": {"id": 3, "name": "delay"}}},
    {"key": "K2", "fields": {"title": "lost", "kind": None}},
]
SETTINGS = Settings.of(text_column="fields.title", label_column="fields.kind", id_column="key")
LAYOUTS = {
    "array": json.dumps(ISSUES),
    "lines": "\n".join(map(json.dumps, ISSUES)),
    "wrapped": json.dumps({"total": 2, "errors": [], "issues": ISSUES}) + "\n",
    "indented": json.dumps({"page": {"n": 1}, "issues": ISSUES}, indent=2),
    "deeply wrapped": json.dumps({"users": [{"id": 1}], "hits": {"hits": ISSUES}}, indent=0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_nested_fields_have_dotted_names(save, layout):
    corpus = read_corpus(save(LAYOUTS[layout], "a.json"), SETTINGS)
    assert (corpus.ids, corpus.texts) == (["K1", "K2"], ["late", "lost"])
    assert corpus.labels.tolist() == ["delay", None]
    write_table(corpus.frame, "out.jsonl")
    assert read_corpus("out.jsonl", SETTINGS).labels.tolist() == ["delay", None]


def test_the_error_for_a_missing_column_lists_the_dotted_names(save):
    with pytest.raises(InputError, match=r"its columns are 'key', 'fields\.title'"):
        read_corpus(save(LAYOUTS["wrapped"], "a.json"))


def test_a_choice_of_arrays_is_refused(save):
    with pytest.raises(InputError, match="several arrays of objects: 'open', 'closed'"):
        read_corpus(save(json.dumps({"open": ISSUES, "closed": ISSUES}), "a.json"), SETTINGS)


@pytest.mark.parametrize("indent", [None, 2])
def test_one_object_with_a_text_is_one_row_and_keeps_its_nesting(save, indent):
    record = {"text": "question", "author": {"id": 1}, "replies": [{"text": "answer"}]}
    corpus = read_corpus(save(json.dumps(record, indent=indent), "a.json"))
    assert corpus.frame.to_dict("records") == [record]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".csv"])
@pytest.mark.parametrize("wrap", [list, lambda labels: {"nodes": labels}])
def test_label_objects_give_their_names(save, suffix, wrap):
    labels = [[{"id": 1, "name": "late"}, {"id": 2, "name": "lost"}], []]
    content = json.dumps([{"text": "a", "tags": wrap(objects)} for objects in labels])
    write_table(read_corpus(save(content, "a.json")).frame, f"b{suffix}")
    corpus = read_corpus(f"b{suffix}", Settings.of(label_column="tags"))
    assert corpus.labels.tolist() == [("late", "lost"), None]


@pytest.mark.parametrize(
    ("author", "extra_columns"), [("null", []), ("{}", []), ('"deleted"', ["author"])]
)
def test_a_null_object_adds_no_column_beside_its_fields(save, author, extra_columns):
    records = f'{{"text": "a", "author": {{"name": "x"}}}}, {{"text": "b", "author": {author}}}'
    [table] = read_tables(save(f'{{"reviews": [{records}]}}', "a.json"), Settings())
    assert table.frame.columns.tolist() == ["text", "author.name", *extra_columns]
