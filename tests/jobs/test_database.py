import json
import runpy
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from textviews import InputError, run_job
from textviews.cli import main
from textviews.jobs import BusyError, HeldError, job_status, open_job, rollback_job
from textviews.jobs.state import State

_fixtures = runpy.run_path(Path(__file__).parents[1] / "tables/databases/conftest.py")
server, postgres, sqlite, database = map(
    _fixtures.get, ("server", "postgres", "sqlite", "database")
)


def connect(desk, database):
    desk.rows.assign(seen=pd.Timestamp("2026-01-02 03:04"), paid=True, sum=1.5).to_sql(
        "tickets", database.engine, index=False
    )
    url = "sqlite:///../support.db" if database.is_sqlite else database.url
    desk.set(input=url, query="SELECT * FROM tickets", output=url, output_table="labels")
    run_job(desk.job)
    return desk


@pytest.fixture
def job(desk, database):
    return connect(desk, database).job


def labels(database):
    return dict(database("SELECT id, predicted_label FROM labels"))


def add_ticket(database):
    database("INSERT INTO tickets (id, text) VALUES ('new', 'Please refund the double charge')")


def test_a_night_writes_only_the_rows_that_changed_and_can_be_undone(job, database, desk):
    before = database("SELECT * FROM labels ORDER BY id")
    unchanged = run_job(job)
    assert (unchanged.status, unchanged.notes) == ("unchanged", [])
    add_ticket(database)
    database(f"DELETE FROM tickets WHERE id = '{desk.open_ids[0]}'")
    assert "1 row added, 0 changed, 1 removed" in run_job(job).notes[-1]
    assert desk.read("job.changes.csv")["change"].tolist() == ["added", "deleted"]
    assert len(open_job(job).audit(5)) == 5
    rollback_job(job)
    assert database("SELECT * FROM labels ORDER BY id") == before


def test_a_held_run_leaves_the_table_and_a_dropped_one_comes_back(job, database):
    before = labels(database)
    database("DROP TABLE labels")
    assert len(job_status(job)["stale"]) == 1
    assert run_job(job).status == "unchanged"
    database("DELETE FROM tickets")
    with pytest.raises(HeldError, match="only 0 rows"):
        run_job(job)
    assert labels(database) == before


def test_a_correction_in_the_table_is_taken_in(job, database, desk):
    for id_, column in zip(desk.open_ids, ["label", "predicted_label"], strict=False):
        database(f"UPDATE labels SET {column} = 'spam' WHERE id = '{id_}'")
    assert run_job(job).new_labels == 2
    assert run_job(job).status == "unchanged"
    add_ticket(database)
    run_job(job)
    assert [labels(database)[id_] for id_ in desk.open_ids[:2]] == ["spam"] * 2


def test_a_table_of_the_users_is_refused(desk, database):
    database("CREATE TABLE labels (id TEXT)")
    with pytest.raises(InputError, match="labels"):
        connect(desk, database)
    assert database("SELECT * FROM labels") == []


@contextmanager
def after_the_commit(monkeypatch, accident):
    def commit(*arguments, commit=State.commit):
        commit(*arguments)
        accident()

    with monkeypatch.context() as patch:
        patch.setattr(State, "commit", commit)
        yield


def test_a_run_that_stops_before_the_table_commits_is_finished_by_the_next(
    job, database, desk, monkeypatch
):
    def interrupt():
        raise KeyboardInterrupt

    add_ticket(database)
    with after_the_commit(monkeypatch, interrupt), pytest.raises(KeyboardInterrupt):
        run_job(job)
    assert "new" not in labels(database)
    assert run_job(job).status == "unchanged"
    assert "new" in labels(database)
    assert desk.read("job.changes.csv").index.tolist() == ["new"]


@pytest.mark.extra
def test_a_database_that_goes_down_is_try_later_and_its_password_is_nowhere(
    desk, postgres, server, monkeypatch, capsys
):
    desk.set(save_model="model", report="report.html")
    job = connect(desk, postgres).job
    add_ticket(postgres)
    try:
        with after_the_commit(monkeypatch, server.stop), pytest.raises(BusyError):
            run_job(job)
        assert main(["run", str(job), "--json"]) == 4
        assert main(["status", str(job)]) == 0
    finally:
        server.start()
    assert run_job(job).status == "unchanged"
    assert "new" in labels(postgres)

    history = json.dumps(job_status(job), default=asdict)
    assert server.password not in history + "".join(capsys.readouterr())
    files = [
        path for path, content in desk.contents().items() if server.password.encode() in content
    ]
    assert files == [job]


def test_a_correction_in_the_table_survives_a_rollback_and_nothing_else_is_copied(
    job, database, desk
):
    add_ticket(database)
    run_job(job)
    assert not (desk.folder / "job.edited").exists()
    database(f"UPDATE labels SET predicted_label = 'legal' WHERE id = '{desk.open_ids[0]}'")
    rollback_job(job)
    assert labels(database)[desk.open_ids[0]] != "legal"
    assert run_job(job).new_labels == 1
    assert labels(database)[desk.open_ids[0]] == "legal"
