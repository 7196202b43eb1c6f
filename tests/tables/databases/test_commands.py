import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from textviews._utils.addresses import format_redacted
from textviews.cli import main

QUERY = "--query=SELECT id, text, label FROM tickets"
RESULTS = ["id", "predicted_label", "label_source"]
SELECT = f"SELECT {', '.join(RESULTS)} FROM labels ORDER BY id"


@pytest.fixture
def support(database, tickets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    few = pd.concat([tickets.dropna(), tickets[:40]]).drop_duplicates().sort_values("id")
    few.to_sql("tickets", database.engine, index=False)
    few.to_csv("tickets.csv", index=False)
    return database


def label(database, *flags):
    return main(["label", database.url, QUERY, "-o", database.url, "--output-table=labels", *flags])


def test_a_query_gets_the_labels_that_its_rows_get_as_a_file(support, tmp_path, capsys):
    assert label(support, "--save-model=model", "--report=report.html") == 0
    assert main(["label", "tickets.csv", "-o", "labels.csv"]) == 0
    expected = pd.read_csv("labels.csv")[RESULTS].astype(object)
    assert support(SELECT) == list(map(tuple, expected.where(expected.notna(), None).values))

    assert main(["suggest", support.url, QUERY, "-n", "3", "-o", "sheet.csv"]) == 0
    assert len(pd.read_csv("sheet.csv")) == 3
    flags = ["-o", support.url, "--output-table=predicted"]
    assert main(["predict", "model", support.url, QUERY, *flags]) == 0
    assert support("SELECT count(*) FROM predicted") == [(len(expected),)]

    if password := support.engine.url.password:
        assert password not in "".join(capsys.readouterr())
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert not [f for f in files if password.encode() in f.read_bytes() + bytes(f)]


def test_a_correction_in_the_table_becomes_a_human_label_for_good(support):
    assert label(support) == 0
    id_ = next(id_ for id_, _, source in support(SELECT) if source == "model")
    support(f"UPDATE labels SET predicted_label = 'typed' WHERE id = '{id_}'")
    for _ in range(2):
        assert label(support) == 0
        assert (id_, "typed", "human") in support(SELECT)


def test_job_state_with_url_options_in_its_output_can_be_rolled_back(support, tmp_path):
    """Version 0.2.0 stored the URL with its options."""
    url = f"{support.url}?connect_timeout=5"
    options = {
        "input": url,
        "output": url,
        "query": "SELECT * FROM tickets",
        "output_table": "labels",
    }
    job = tmp_path / "job.toml"
    job.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items()))
    assert main(["run", str(job)]) == 0
    expected = support(SELECT)
    with closing(sqlite3.connect("job.state/history.sqlite")) as history, history:
        stored_url = format_redacted(url)
        cursor = history.execute(
            "UPDATE runs SET snapshot = replace(snapshot, :new, :old) WHERE instr(snapshot, :new)",
            {"new": stored_url, "old": f"{stored_url}?connect_timeout=5"},
        )
        assert cursor.rowcount == 1
    support("INSERT INTO tickets (id, text) VALUES ('9999', 'Please refund the double charge')")
    assert main(["run", str(job)]) == main(["rollback", str(job)]) == 0
    assert support(SELECT) == expected


def test_job_reads_every_database(readable_database, tmp_path):
    readable_database(
        "CREATE TABLE tickets (id INT, text TEXT, label TEXT)",
        "INSERT INTO tickets VALUES (1, 'the app crashes', 'bug'), "
        "(2, 'refund my invoice', 'billing'), (3, 'app crashes again', NULL)",
    )
    url = readable_database.url.replace(f"{tmp_path}/", "")  # relative to the job file
    job = tmp_path / "job.toml"
    job.write_text(f'input = "{url}"\nquery = "SELECT * FROM tickets"\noutput = "out.csv"')
    assert main(["run", str(job)]) == 0
    assert pd.read_csv(tmp_path / "out.csv")["predicted_label"].tolist() == [
        "bug",
        "billing",
        "bug",
    ]
