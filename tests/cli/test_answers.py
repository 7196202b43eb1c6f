"""What people do to outputs and label files: no answer is invented, moved or lost."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from textviews.cli import main

OPTIONS = ["--views=tfidf", "--method=no-sharing", "--closed", "--n-jobs=1", "--no-cache"]
DATABASE = "sqlite:///support.db"
JOB = 'input = "in.csv"\noutput = "out.csv"\nviews = "tfidf"\nmethod = "no-sharing"\nclosed = true'


def read_csv(path="out.csv"):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write_csv(frame, path="out.csv"):
    frame.to_csv(path, index=False)


def get_human_labels(path="out.csv"):
    human = read_csv(path).query("label_source == 'human'")
    return dict(zip(human["text"], human["predicted_label"], strict=True))


def correct_rows(count, label="legal", path="out.csv", source="model"):
    """Type ``label`` over the first ``count`` rows from ``source``, and return it by text."""
    output = read_csv(path)
    rows = output.index[output["label_source"] == source][:count]
    output.loc[rows, "predicted_label"] = label
    write_csv(output, path)
    return dict.fromkeys(output["text"][rows], label)


def execute(statement):
    with closing(sqlite3.connect("support.db", isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def documents(tickets, tmp_path, monkeypatch):
    """150 different tickets, of which 48 are labelled, in in.csv of the working directory."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    tickets = tickets.drop_duplicates("text")
    rows = pd.concat([tickets.dropna(), tickets[tickets["label"].isna()]])[:150]
    write_csv(rows := rows.sort_index().reset_index(drop=True), "in.csv")
    return rows


@pytest.fixture
def run(documents, capsys):
    """Run a command, check its exit code, and return what it printed."""

    def run_command(*arguments, exit_code=0):
        assert main(list(arguments)) == exit_code, capsys.readouterr()
        return "".join(capsys.readouterr())

    return run_command


@pytest.fixture
def label(run):
    def run_label(*arguments, source="in.csv", output="out.csv", **options):
        return run("label", source, "-o", output, *arguments, *OPTIONS, **options)

    return run_label


@pytest.fixture
def label_table(label, documents):
    with closing(sqlite3.connect("support.db")) as connection:
        documents.to_sql("tickets", connection, index=False)

    def run_label(*arguments, url=DATABASE, query="SELECT * FROM tickets"):
        return label(f"--query={query}", "--output-table=out", *arguments, source=url, output=url)

    return run_label


def sort_columns(*columns):
    def sort(frame):
        ordered = frame.sort_values(columns[-1], key=lambda cells: cells.replace("", "~"))
        return frame.assign(**{column: ordered[column].array for column in columns})

    return sort


def shift_up(column, row):
    return lambda frame: frame.assign(**{column: [*frame[column].drop(row), ""]})


def shuffle_predictions(frame):
    shuffled = np.random.default_rng(0).permutation(frame["predicted_label"])
    return frame.assign(predicted_label=shuffled)


def test_a_column_that_was_sorted_or_shifted_alone_is_refused(label):
    label()
    output = read_csv()
    edits = [
        *map(sort_columns, ["predicted_label", "label", "label_source", "text"]),
        sort_columns("id", "label", "text"),
        sort_columns("predicted_label", "confidence"),
        *(shift_up("predicted_label", row) for row in (3, 146)),
        shift_up("label", 70),
        shuffle_predictions,
    ]
    for edit in edits:
        write_csv(edit(output))
        content = Path("out.csv").read_bytes()
        assert "sorted" in label(exit_code=2)
        assert "sorted" in label("--labels=out.csv", output="other.csv", exit_code=2)
        assert Path("out.csv").read_bytes() == content
    assert sorted(map(str, Path().iterdir())) == ["in.csv", "out.csv"]


def test_sorting_whole_rows_and_correcting_many_is_accepted(label, documents):
    label()
    output = read_csv().sort_values("confidence", ignore_index=True)
    output.loc[:1, "predicted_label"] = output["predicted_label"][[1, 0]].array
    output.loc[2:30:2, "predicted_label"] = "legal"
    write_csv(output)
    label()
    assert list(get_human_labels().values()).count("legal") == 15


def test_a_sheet_whose_guesses_were_sorted_alone_is_refused(run, label):
    run("suggest", "in.csv", "-n", "12", "-o", "sheet.csv", *OPTIONS)
    write_csv(sort_columns("guess")(read_csv("sheet.csv")), "sheet.csv")
    assert "sorted" in label("--labels=sheet.csv", exit_code=2)


def test_a_job_logs_nothing_from_a_sorted_column_even_after_a_rollback(run, documents):
    Path("job.toml").write_text(JOB)
    for rows in (documents[:-1], documents):
        write_csv(rows, "in.csv")
        run("run", "job.toml")
    expected, log = get_human_labels(), Path("job.answers.csv").read_bytes()
    write_csv(sort_columns("predicted_label")(read_csv()))
    assert "sorted" in run("run", "job.toml", exit_code=2)
    run("rollback", "job.toml")
    run("run", "job.toml")
    assert (get_human_labels(), Path("job.answers.csv").read_bytes()) == (expected, log)


def test_a_correction_never_moves_to_a_similar_text(label, documents):
    footer = " Sent from my phone. This message is confidential and meant for its recipient only."
    documents = documents.assign(id=range(150), text=documents["text"] + footer * 3)
    write_csv(documents, "in.csv")
    label()
    [text] = correct_rows(1)
    label()
    write_csv(documents[documents["text"] != text].assign(id=range(149)), "in.csv")
    assert "set aside 1 answer" in label()
    assert "legal" not in get_human_labels().values()


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_label_file_of_row_numbers_keeps_its_first_texts(label, documents, is_renamed):
    documents = documents.assign(id=range(1, 151))
    expected = dict(documents.dropna()[["text", "label"]].to_numpy())
    write_csv(documents.dropna()[["id", "label"]], name := "labels.csv")
    write_csv(documents[["id", "text"]], "in.csv")
    label("--labels", name)
    if is_renamed:
        name = Path(name).rename("renamed.csv").name
    shifted = documents.drop(documents.index[documents["label"].isna()][0]).assign(id=range(1, 150))
    write_csv(shifted[["id", "text"]], "in.csv")
    label("--labels", name)
    assert get_human_labels() == expected

    write_csv(shifted.dropna()[["id", "label"]], name)  # exported again, with the new ids
    label("--labels", name)
    assert get_human_labels() == expected


def test_correcting_one_of_three_identical_texts_leaves_the_others(label, documents):
    copies = pd.DataFrame({"text": "Is this a bug?", "label": ["bug", "billing", "how_to"]})
    write_csv(pd.concat([copies, documents[["text", "label"]]]), "in.csv")
    label()
    for answer in ("legal", "eggs"):
        output = read_csv()
        output.loc[1, "predicted_label"] = answer
        write_csv(output)
        label()
        assert read_csv()["predicted_label"][:3].tolist() == ["bug", answer, "how_to"]


@pytest.mark.parametrize("sources", [["model", "human"], ["model"]])
def test_replacing_a_class_with_another_existing_one_is_refused(label, sources):
    label()
    output = read_csv()
    old, new = output["predicted_label"].value_counts().index[:2]
    is_replaced = (output["predicted_label"] == old) & output["label_source"].isin(sources)
    write_csv(output.assign(predicted_label=output["predicted_label"].mask(is_replaced, new)))
    assert f"--rename '{old}={new}'" in label(exit_code=2)


def test_an_untouched_copy_reverts_no_correction_and_a_disagreement_needs_review(label):
    label()
    for name in ("ann.csv", "bo.csv"):
        write_csv(read_csv(), name)
    expected = correct_rows(2, path="ann.csv", source="human") | correct_rows(2, path="ann.csv")
    label("--labels=ann.csv", "--labels=bo.csv", output="merged.csv")
    assert expected.items() <= get_human_labels("merged.csv").items()
    assert "conflicting answers" not in set(read_csv("merged.csv")["review_reason"])

    [text] = correct_rows(1, "eggs", "bo.csv")
    label("--labels=ann.csv", "--labels=bo.csv", output="merged.csv")
    flagged = read_csv("merged.csv").query("review_reason == 'conflicting answers'")
    assert flagged[["text", "needs_review"]].to_numpy().tolist() == [[text, "True"]]


def test_a_newer_label_file_beats_a_correction_and_does_not_leak(label, documents):
    label()
    [text] = correct_rows(1, source="human")
    label()
    original = documents[documents["text"] == text]
    write_csv(original[["id", "label"]], "newer.csv")
    for _ in range(2):
        label("--labels=newer.csv")
        assert get_human_labels()[text] == original["label"].item()
    label()
    assert get_human_labels()[text] == "legal"


def test_a_renamed_or_saved_label_file_is_no_newer_than_it_was(label, documents):
    unlabeled = documents[documents["label"].isna()][:1]
    write_csv(unlabeled.assign(label="eggs"), "round.csv")
    label("--labels=round.csv")
    write_csv(
        read_csv().replace({"predicted_label": {"eggs": "legal"}}).query("label_source == 'human'")
    )
    label("--labels=round.csv")
    Path("round.csv").rename("done.csv").touch()
    label("--labels=done.csv")
    assert get_human_labels()[unlabeled["text"].item()] == "legal"


def test_corrections_survive_a_renamed_output_or_input(label):
    label()
    expected = correct_rows(3)
    label()
    Path("out.csv").rename("final.csv")
    label(output="final.csv")
    assert expected.items() <= get_human_labels("final.csv").items()
    Path("in.csv").rename("tickets.csv")
    label(source="tickets.csv", output="final.csv")
    assert expected.items() <= get_human_labels("final.csv").items()
    assert not list(Path().glob("*.kept-*"))

    Path("tickets.csv").rename("third.csv")
    assert "in.answers.csv has 3 answers" in label(source="third.csv", output="new.csv")


@pytest.mark.parametrize(("typed", "options"), [("BUG", []), ("legal", ["--rename=legal=law"])])
def test_respelled_corrections_survive_a_renamed_input(label, typed, options):
    label(*options)
    output = read_csv()
    rows = output.query("label_source == 'model' and predicted_label != 'bug'").index[:3]
    output.loc[rows, "predicted_label"] = typed
    write_csv(output)
    label(*options)
    expected = get_human_labels()
    Path("in.csv").rename("tickets.csv")
    assert "Copied 3 lines" in label(*options, source="tickets.csv")
    assert get_human_labels() == expected


def test_corrections_survive_a_renamed_job_file(run):
    Path("job.toml").write_text(JOB)
    run("run", "job.toml")
    expected = correct_rows(3)
    run("run", "job.toml")
    Path("job.toml").rename("nightly.toml")
    run("run", "nightly.toml")
    assert expected.items() <= get_human_labels().items()


def test_corrections_survive_a_renamed_sqlite_file(label_table):
    label_table()
    execute("UPDATE out SET predicted_label = 'legal' WHERE rowid <= 3")
    label_table()
    Path("support.db").rename("renamed.db")
    label_table(url="sqlite:///renamed.db")
    Path("renamed.db").rename("support.db")
    assert execute(
        "SELECT count(*) FROM out WHERE predicted_label = 'legal' AND label_source = 'human'"
    ) == [(3,)]


def test_an_output_whose_human_labels_have_no_source_is_kept(label, documents):
    write_csv(documents[documents["label"].isna()][:2].assign(label="legal"), "round.csv")
    label("--labels=round.csv")
    content = Path("out.csv").read_bytes()
    assert "no source" in label()
    assert Path("out.kept-1.csv").read_bytes() == content
    assert "legal" not in get_human_labels().values()
    assert not Path("in.answers.csv").exists()


def test_a_note_in_an_input_column_is_kept_after_the_directory_is_renamed(label, documents):
    write_csv(documents.assign(remark=None), "in.csv")
    label()
    Path.cwd().rename(Path.cwd().with_name("moved"))
    label()
    assert sorted(map(str, Path().iterdir())) == ["in.csv", "out.csv"]
    write_csv(read_csv().assign(remark=["ask again"] + [""] * 149))
    assert "out.kept-1.csv" in label()
    assert read_csv("out.kept-1.csv")["remark"][0] == "ask again"


def test_a_comment_in_a_workbook_is_kept(label):
    label(output="out.xlsx")
    workbook = openpyxl.load_workbook("out.xlsx")
    workbook.active["B2"].comment = openpyxl.comments.Comment("ask again", "reviewer")
    workbook.save("out.xlsx")
    label(output="out.xlsx")
    assert openpyxl.load_workbook("out.kept-1.xlsx").active["B2"].comment.text == "ask again"


def test_an_edited_cell_of_a_table_is_kept(label_table):
    label_table()
    execute("ALTER TABLE out ADD COLUMN owner TEXT DEFAULT 'support'")
    label_table()
    assert not list(Path().glob("*.kept-*"))
    execute("UPDATE out SET text = text || ' (ask again)' WHERE rowid = 5")
    label_table()
    [text] = read_csv("support.out.kept-1.csv")["text"]
    assert text.endswith("(ask again)")


def test_a_narrower_query_removes_no_row_of_a_table(run, label_table):
    label_table("--save-model=model")
    execute("ALTER TABLE out ADD COLUMN owner TEXT DEFAULT 'support'")
    statement = "SELECT count(*), sum(label_source = 'human'), count(owner) FROM out"
    expected = execute(statement)
    for query in (
        "SELECT id, text FROM out WHERE label_source = 'model'",
        "SELECT * FROM tickets LIMIT 9",
    ):
        run("predict", "model", DATABASE, f"--query={query}", "-o", DATABASE, "--output-table=out")
        assert execute(statement) == expected
    label_table(query="SELECT * FROM tickets WHERE label IS NOT NULL")
    assert execute(statement) == expected

    label_table(query="SELECT * FROM tickets LIMIT 148")
    assert execute("SELECT count(*) FROM out") == [(148,)]
    assert read_csv("support.out.kept-1.csv")["owner"].tolist() == ["support"] * 2


def test_corrections_of_a_changed_export_are_set_aside_and_listed(label, documents):
    label()
    ids = documents.set_index("text")["id"][
        list(correct_rows(5, "bug") | correct_rows(10, "legal"))
    ]
    write_csv(documents.assign(id="N" + documents["id"], text=documents["text"] + " #2"), "in.csv")
    for _ in range(2):
        printed = label()
        assert "set aside 10 answers" in printed
        assert all(f"{id_}=legal" in printed for id_ in ids)
    assert len(get_human_labels()) == 48


def test_a_report_replaces_only_a_report(label):
    Path("index.html").write_text("<title>Home</title>")
    assert "not a textviews report" in label("--report=index.html", exit_code=2)
    assert Path("index.html").read_text() == "<title>Home</title>"
    for _ in range(2):
        label("--report=report.html")


def test_two_renames_of_one_class_are_refused(label):
    assert "both 'a' and 'b'" in label("--rename=bug=a", "--rename=bug=b", exit_code=2)


def test_a_full_disk_exits_with_1(label, monkeypatch):
    def fail_sync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_sync)
    assert "No space left on device: out.csv" in label(exit_code=1)


def test_a_label_file_teaches_even_if_the_input_has_none_of_its_texts(
    label, documents, answers, tickets
):
    write_csv(documents.dropna()[["text", "label"]], "seed.csv")
    write_csv(documents[documents["label"].isna()], "in.csv")
    label("--labels=seed.csv")
    output, truth = read_csv(), dict(zip(tickets["id"], answers, strict=True))
    assert (len(output), get_human_labels()) == (102, {})
    assert np.mean(output["predicted_label"] == output["id"].map(truth)) > 0.5


def test_the_log_can_be_moved_and_every_command_reads_it(run, label):
    label("--answers=mine.csv", "--save-model=model")
    expected = correct_rows(2)
    label("--answers=mine.csv")
    run("predict", "model", "in.csv", "-o", "predicted.csv", "--answers=mine.csv")
    assert expected.items() <= get_human_labels("predicted.csv").items()
    run("suggest", "in.csv", "-n", "200", "-o", "sheet.csv", "--answers=mine.csv", *OPTIONS)
    assert len(read_csv("sheet.csv")) == 100
    assert not Path("in.answers.csv").exists()
