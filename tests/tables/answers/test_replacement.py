import sqlite3

import openpyxl
import pandas as pd
import pytest

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import AnswerLog, make_sheet, read_corpus
from textviews.tables.answers.replacement import OutputReplacement

LOG_NAME = "docs.answers.csv"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


@pytest.fixture
def notes():
    return []


@pytest.fixture
def label(docs, results_for, out, notes):
    """What the command does, without the model."""

    def run(output=out, labels=(), meanwhile=lambda: None, **options):
        settings, log = Settings.of(**options), AnswerLog(out.with_name(LOG_NAME))
        replacement = OutputReplacement(output, settings)
        corpus = log.record_sources(read_corpus(docs, settings, [*labels, log]))
        corpus = replacement.import_answers(corpus, log)
        meanwhile()
        notes[:] = replacement.write([corpus.with_results(results_for(corpus))])
        return corpus.labels.tolist()

    return run


def edit(path, row, **cells):
    frame = pd.read_csv(path, dtype=str)
    for column, cell in cells.items():
        frame.loc[row, column] = cell
    frame.to_csv(path, index=False)
    return path.read_bytes()


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl.gz", "out.parquet"])
def test_our_own_untouched_output_is_just_replaced(label, docs, tmp_path, name):
    docs["seen"], docs["paid"] = pd.Timestamp("2026-01-02 03:04:05.5", tz="Asia/Seoul"), True
    docs["sum"], docs["tags"] = [1 / 3, 1e20, None, 7] * 2, [["a", "b"], []] * 4
    docs.loc[6, "text"] = "=1+1\r\n'-x "
    label(tmp_path / name)
    docs.loc[0, "label"], docs.loc[5, "text"] = "idea", "Changed"
    assert label(tmp_path / name)[0] == "idea"
    label(tmp_path / name)
    assert visible(tmp_path) == [name]


@pytest.mark.parametrize("column", ["label", "predicted_label"])
def test_corrections_hold_on_every_later_run(label, out, column):
    label()
    edit(out, 0, **{column: "idea"})
    edit(out, 3, **{column: "account"})
    for _ in range(3):
        assert label()[:5] == ["idea", "billing", None, "account", None]
    assert visible(out.parent) == [LOG_NAME, "out.csv"]
    out.unlink()
    assert label()[3] == "account"


def test_a_correction_can_be_withdrawn_or_overtaken(label, docs, out):
    label()
    edit(out, [0, 3], label="account")
    label()
    edit(out, 3, label_source=None)
    assert label()[:4] == ["account", "billing", None, None]
    docs.loc[0, "label"] = "praise"
    assert label()[0] == "praise"
    edit(out, 0, predicted_label="account")
    assert label()[0] == "account"


def test_withdrawing_a_label_that_the_input_still_gives_is_warned_of(label, docs, out, notes):
    label()
    edit(out, 0, label=None, label_source=None)
    assert label()[0] == docs.at[0, "label"]
    assert [note.kind for note in notes if note.warns] == ["still given"]


def test_copies_that_are_corrected_differently_are_refused_by_row(label, docs, out):
    del docs["id"]
    docs.loc[4, "text"] = docs.at[3, "text"]
    label()
    edit(out, [3, 4], label=["bug", "idea"])
    with pytest.raises(InputError, match="rows 5 and 6"):
        label()


def test_clearing_the_source_in_an_output_without_a_check_withdraws(label, out):
    label(labels=[pd.DataFrame({"id": [4], "label": ["idea"]})])
    pd.read_csv(out).drop(columns="prediction_check").to_csv(out, index=False)
    assert read_corpus(out).labels[3] == "idea"
    edit(out, 3, label_source=None)
    assert read_corpus(out).labels[3] is None


def test_a_correction_wins_over_all_that_the_files_said_when_it_was_taken(label, out):
    label()
    edit(out, 0, label="account")
    files = [pd.DataFrame({"id": [1], "label": ["idea"]})]
    assert [label(labels=files)[0] for _ in range(2)] == ["account"] * 2


def test_an_output_of_the_released_version_is_taken_in_and_kept(label, out):
    files = [pd.DataFrame({"id": [1], "label": ["idea"]})]
    label(labels=files)
    pd.read_csv(out).drop(columns=["review_reason", "prediction_check"]).to_csv(out, index=False)
    edit(out, [1, 3], label="account")
    assert label(labels=files)[:4] == ["idea", "account", None, "account"]
    assert out.with_name("out.kept-1.csv").exists()


def test_whatever_else_was_typed_is_kept_for_good(label, out):
    for number in range(1, 13):
        label()
        edited = edit(out, 3, verdict=f"wrong {number}")
        label()
        assert out.with_name(f"out.kept-{number}.csv").read_bytes() == edited
    assert len(visible(out.parent)) == 13


@pytest.mark.parametrize("content", [b"id,label\n1,bug\n", b'a,"b\n\xff\x00'])
def test_a_file_that_is_not_ours_is_kept(label, out, content):
    out.write_bytes(content)
    label()
    assert out.with_name("out.kept-1.csv").read_bytes() == content


def test_corrections_on_a_second_tab_count(label, tmp_path):
    label(path := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(path)
    book.copy_worksheet(book.active)["C5"] = "account"
    book.create_sheet("notes")["A1"] = "Ask Kim"
    book.save(path)
    assert label(path)[3] == "account"
    assert (tmp_path / "out.kept-1.xlsx").exists()


def test_what_is_saved_during_a_run_counts_in_the_next(label, out):
    label()
    assert label(meanwhile=lambda: edit(out, 3, label="account"))[3] is None
    assert label()[3] == "account"


def test_a_failed_write_does_not_make_an_edited_file_ours(label, out, monkeypatch):
    def locked(*paths):
        raise PermissionError

    label()
    edit(out, 3, label="account")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="close it"):
        patch.setattr("os.replace", locked)
        label()
    assert label()[3] == "account"


@pytest.mark.parametrize("column", ["label", "guess"])
def test_an_answered_sheet_is_refused_whatever_was_done_to_it(label, docs, tmp_path, column):
    sheet = make_sheet(read_corpus(docs), [2, 3, 3], "representative")
    with pd.ExcelWriter(path := tmp_path / "sheet.xlsx", engine="openpyxl") as book:
        sheet.to_excel(book, sheet_name="blank", index=False)
        sheet.assign(**{column: "idea"}).to_excel(book, sheet_name="mine", index=False)
    with pytest.raises(InputError, match="already holds labels"):
        label(path)


def test_corrections_in_a_databases_table_hold(label, docs, tmp_path):
    docs["seen"], docs["paid"], docs["sum"] = pd.Timestamp("2026-01-02 03:04"), True, 1 / 3
    docs["tags"] = [["a", "b"], []] * 4
    url = f"sqlite:///{tmp_path / 'db.sqlite'}"
    label(url, output_table="labeled")
    connection = sqlite3.connect(tmp_path / "db.sqlite", isolation_level=None)
    connection.execute("UPDATE labeled SET predicted_label = 'account' WHERE id = '4'")
    connection.close()
    assert [label(url, output_table="labeled")[3] for _ in range(2)] == ["account"] * 2
    assert visible(tmp_path) == ["db.sqlite", LOG_NAME]
