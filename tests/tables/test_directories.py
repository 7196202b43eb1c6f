import json
from pathlib import Path

import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import read_batches, read_corpus


@pytest.mark.parametrize("source", ["in", "in/2*", "in/**/2*", Path("in/2*")])
def test_a_directory_or_pattern_of_tables_is_one_corpus(save, source):
    save("Body;label\na;late\n".encode("utf-16"), "in/2021.csv")
    save('{"body": "b", "stars": 2}', "in/2022.jsonl")
    pd.DataFrame({"body": ["c"], "label": ["lost"]}).to_excel("in/2023.xlsx", index=False)
    save("About these files", "in/README.txt")
    save("lock", "in/~$2023.xlsx")
    settings = Settings.of(text_column="body")
    [batch] = read_batches(source, settings, rows=2)
    for corpus in [read_corpus(source, settings), batch]:
        assert (corpus.texts, corpus.labels.tolist()) == (list("abc"), ["late", None, "lost"])
        assert list(corpus.frame) == ["Body", "label", "stars"]


def test_tables_without_the_text_column_are_skipped_with_a_warning(save):
    save(json.dumps([{"id": "U1", "name": "ann"}]), "export/users.json")
    save("[]", "export/groups.json")
    for day in "12":
        save(json.dumps([{"text": f"day {day}"}], indent=4), f"export/support/{day}.json")
    corpus = read_corpus("export")
    assert (corpus.texts, corpus.labels.tolist()) == (["day 1", "day 2"], [None, None])
    [warning] = [note for note in corpus.notes if note.warns]
    assert warning.endswith("'groups.json', 'users.json'.")
    with pytest.raises(InputError, match="export has no column 'body'; its columns are 'text', "):
        read_corpus("export", Settings.of(text_column="body"))


def test_an_earlier_output_does_not_repeat_the_rows_of_its_directory(save):
    save("text\na\n", "in/a.csv")
    save("text,predicted_label,label_source\na,late,model\n", "in/a.labeled.csv")
    assert read_corpus("in").texts == ["a"]


def test_an_error_in_a_directory_names_the_file_and_row(save):
    save("id,text\n1,a\n", "in/a.csv")
    save("id,text\n2,b\n1,c\n", "in/b.csv")
    with pytest.raises(InputError, match=r"row 3 of b\.csv repeats the id '1' .* row 2 of a\.csv"):
        read_corpus("in")


def test_documents_with_a_metadata_file_each_stay_documents(save):
    save("words", "in/a.txt")
    save('{"author": "ann"}', "in/a.json")
    assert read_corpus("in").texts == ["words"]


def test_finders_icon_file_is_not_a_document(save):
    save("words", "in/late/a.txt")
    save("", "in/late/Icon\r")
    assert read_corpus("in").ids == ["late/a.txt"]


def test_a_pattern_must_match_but_a_file_may_have_brackets_in_its_name(save):
    assert read_corpus(save("text\na\n", "in [1].csv")).texts == ["a"]
    with pytest.raises(InputError, match=r"No file matches \*\.tsv"):
        read_corpus("*.tsv")


@pytest.mark.parametrize("marker", ["unsup", "Unlabelled", "NA", "-1"])
def test_a_marker_that_is_the_most_frequent_label_is_refused(save, marker):
    for number, label in enumerate(["late"] * 3 + ["lost"] * 3 + [marker] * 4):
        save("words", f"in/{label}/{number}.txt")
    with pytest.raises(InputError, match=f"4 of 10 rows.*--unlabeled[ =]{marker}"):
        read_corpus("in")
    assert read_corpus("in", Settings.of(unlabeled=marker)).labels.tolist().count(None) == 4
