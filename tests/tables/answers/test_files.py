from functools import partial

import openpyxl
import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import SHEET_COLUMNS, read_corpus, write_sheet

DOCS = pd.DataFrame({"id": ["7", "-x", "9"], "text": list("abc"), "label": ["bug", None, "bug"]})


def labels(**by_id):
    return pd.DataFrame({"id": [key.lstrip("_") for key in by_id], "label": list(by_id.values())})


def sheet(ids, **columns):
    defaults = {"text": None, "guess": "BUG", "confidence": 0.25, "reason": "audit"}
    return pd.DataFrame({"id": ids} | defaults | columns)


def test_a_later_file_overrides_and_a_blank_does_not():
    corpus = read_corpus(DOCS, labels=[labels(_9="spam", _7="spam"), labels(_7="Ham", _9=None)])
    assert corpus.labels.tolist() == ["Ham", None, "spam"]
    notes = " ".join(corpus.notes)
    assert "overrides 2 earlier labels; ids '7', '9'" in notes
    assert "overrides 1 earlier label; ids '7'" in notes
    assert "adds a new class: 'Ham'" in notes


def test_another_spelling_is_neither_an_override_nor_a_new_class():
    corpus = read_corpus(DOCS, labels=[labels(_7="Bug ")])
    assert corpus.labels.tolist() == ["bug", None, "bug"]
    assert not [note for note in corpus.notes if "overrides" in note or "new class" in note]


def test_a_workbooks_number_matches_a_typed_id(tmp_path):
    pd.DataFrame({"ID": [9.0], "Label": ["spam"]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read_corpus(DOCS, labels=[tmp_path / "a.xlsx"]).labels[2] == "spam"


def test_unmatched_ids_are_counted_and_refused_if_all_are():
    notes = read_corpus(DOCS, labels=[labels(_7="bug", _007="a", _8="b")]).notes
    assert "The DataFrame: 2 labels matched no document; ids '007', '8'." in notes
    with pytest.raises(InputError, match=r"No id in .*\('8'\) is among the documents' \('7'"):
        read_corpus(DOCS, labels=[labels(_8="b")])


def test_two_labels_for_one_id_are_refused_but_a_repeat_is_not():
    file = pd.DataFrame({"id": [7, 7, 7, 7], "label": ["spam", "Spam", None, "ham"]})
    assert read_corpus(DOCS, labels=[file[:3]]).labels[0] == "Spam"
    with pytest.raises(InputError, match="rows 0 and 3 give the id '7' different labels"):
        read_corpus(DOCS, labels=[file])


def test_labels_are_never_joined_by_position():
    with pytest.raises(InputError, match="no column 'id'"):
        read_corpus(DOCS, labels=[DOCS[["label"]]])


def test_the_named_label_column_may_be_in_the_label_file_alone():
    file, options = pd.DataFrame({"id": [9], "team": ["web"]}), Settings.of(label_column="team")
    assert read_corpus(DOCS, options, [file]).labels.tolist() == [None, None, "web"]
    with pytest.raises(InputError, match="no column 'team'"):
        read_corpus(DOCS, options, [labels(_9="web")])


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_sheet_comes_back_sorted_shortened_and_partly_filled(tmp_path, suffix):
    docs = DOCS.rename(columns={"id": "ticket", "label": "reason"})
    path = tmp_path / f"sheet{suffix}"
    write_sheet(sheet(["7", "-x", "9"]), path, ["bug"])
    read = partial(pd.read_excel, engine="openpyxl") if suffix == ".xlsx" else pd.read_csv
    filled = read(path, dtype=object)
    assert tuple(filled) == SHEET_COLUMNS
    filled.loc[1, "label"] = "praise"
    getattr(filled.loc[[2, 1]], "to_excel" if suffix == ".xlsx" else "to_csv")(path, index=False)

    options = Settings.of(id_column="ticket", label_column="reason")
    corpus = read_corpus(docs, options, [labels(_7="bug"), path])
    assert corpus.texts == ["a", "b", "c"]
    assert corpus.labels.tolist() == ["bug", "praise", "bug"]
    assert corpus.answers[
        ["row", "label", "reason", "guess", "confidence"]
    ].to_numpy().tolist() == [
        [2, None, "audit", "bug", 0.25],
        [1, "praise", "audit", "bug", 0.25],
    ]


def test_only_audit_rows_are_answers_while_blank():
    answers = read_corpus(DOCS, labels=[sheet(["7", "9"], reason="doubtful", label=None)]).answers
    assert answers.empty


@pytest.mark.parametrize("saved", ["0,25", "25%", 0.25])
def test_a_confidence_survives_the_spreadsheets_locale(saved):
    corpus = read_corpus(DOCS, labels=[sheet(["7"], confidence=saved, label="bug")])
    assert corpus.answers["confidence"].tolist() == [0.25]


def test_without_ids_a_label_follows_its_text_to_every_copy():
    id_ = read_corpus(pd.DataFrame({"text": ["b"]})).ids
    corpus = read_corpus(pd.DataFrame({"text": list("abb")}), labels=[sheet(id_, label="x")])
    assert corpus.labels.tolist() == [None, "x", "x"]
    assert corpus.answers["row"].tolist() == [1]


def test_the_workbook_offers_hundreds_of_classes_and_allows_a_new_one(tmp_path):
    classes = [f"=class {number}" for number in range(500)]
    write_sheet(sheet(["7", "9"], text="words"), tmp_path / "sheet.xlsx", classes)
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    (rule,) = book.active.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("F2:F3", "classes!$A$1:$A$500")
    assert not rule.showErrorMessage
    assert [(cell.value, cell.data_type) for cell in book["classes"]["A"]] == [
        (name, "s") for name in classes
    ]
    assert book.active.freeze_panes == "A2"
    assert book.active["B2"].alignment.wrap_text


@pytest.mark.parametrize("given", ["rounds", "rounds/round*.csv"])
def test_a_folder_or_a_pattern_is_read_in_natural_order(tmp_path, given):
    (tmp_path / "rounds").mkdir()
    (tmp_path / "rounds" / "~$round11.csv").write_bytes(b"\x00")
    for number in (9, 10, 2):
        labels(_9=f"c{number}").to_csv(tmp_path / "rounds" / f"round{number}.csv", index=False)
    assert read_corpus(DOCS, Settings.of(labels=tmp_path / given)).labels[2] == "c10"


def test_a_pattern_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="No label file matches"):
        read_corpus(DOCS, labels=[tmp_path / "*.csv"])


def test_every_tab_with_labels_is_read_unless_one_is_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Thanks"]}).to_excel(book, sheet_name="notes", index=False)
        labels(_7="a").to_excel(book, sheet_name="Ann", index=False)
        labels(_9="b").to_excel(book, sheet_name="Bo", index=False)
    assert read_corpus(DOCS, labels=[path]).labels.tolist() == ["a", None, "b"]
    assert read_corpus(DOCS, Settings.of(sheet="bo"), [path]).labels.tolist() == ["bug", None, "b"]


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        (["PMID", "label"], "Rename its id column to 'key' or 'id'.$"),
        (["key", "verdict"], "Rename its label column to 'label'.$"),
    ],
)
def test_a_label_file_with_other_column_names_is_told_to_rename_them(columns, advice):
    file = labels(_9="spam").set_axis(columns, axis=1)
    with pytest.raises(InputError, match=advice):
        read_corpus(DOCS.rename(columns={"id": "key"}), Settings(id_column="key"), labels=[file])
