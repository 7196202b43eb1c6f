import signal
import sqlite3
import sys

import pandas as pd
import pytest

from textviews.cli import main
from textviews.jobs import run_job
from textviews.tables import default_log


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
def test_neither_a_full_disk_nor_a_kill_loses_a_confirmed_answer(
    start_command, input_path, read_answers
):
    import resource

    client = start_command(input_path, "--views", "tfidf")
    client.save_answer(0, "bug")
    log_content, limit = default_log(input_path).read_bytes(), resource.RLIMIT_FSIZE
    original_limits = resource.prlimit(client.process.pid, limit)
    resource.prlimit(client.process.pid, limit, (len(log_content) + 20, original_limits[1]))
    answer = client.build_answer([2], "bug")
    assert "tickets.answers.csv" in client.get_error("answers", status=507, **answer)
    assert default_log(input_path).read_bytes() == log_content
    assert client.call("state")["labeled_count"] == 49

    resource.prlimit(client.process.pid, limit, original_limits)
    client.save_answer(3, "billing")
    client.process.kill()
    assert read_answers() == {"T-0001": "bug", "T-0004": "billing"}


def test_a_job_runs_concurrently_and_imports_the_answers_and_the_classes(start_command, input_path):
    job = input_path.with_name("job.toml")
    job.write_text('input = "tickets.csv"\noutput = "out.csv"\nviews = ["tfidf"]\n')
    run_job(job)
    client = start_command(job)
    client.save_answer(0, "bug")
    client.rename_class("bug", "defect")
    client.call("add-class", name="praise", description="thanks, love")
    run_job(job)
    output = pd.read_csv(input_path.with_name("out.csv"))
    assert output.loc[0, ["predicted_label", "label_source"]].tolist() == ["defect", "human"]
    assert "bug" not in set(output["predicted_label"])

    client.save_answer(2, "praise")
    state = client.wait_for_model()
    assert state["labeled_count"] == 50 and {"defect", "praise"} <= set(state["classes"])
    assert "bug" not in state["classes"]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends Ctrl+C")
def test_a_query_is_reviewed_until_ctrl_c(start_command, tickets, tmp_path):
    with sqlite3.connect(tmp_path / "support.db") as database:
        tickets.to_sql("tickets", database, index=False)
    database.close()
    url = f"sqlite:///{tmp_path / 'support.db'}"
    client = start_command(url, "--query", "select * from tickets", "--views", "tfidf")
    client.save_answer(0, "bug")
    client.process.send_signal(signal.SIGINT)
    assert client.process.wait(60) == 0
    assert pd.read_csv(tmp_path / "support.answers.csv")["id"].tolist() == ["T-0001"]


def test_the_log_is_never_the_input_or_a_file_of_another_kind(input_path, capsys):
    other_path = input_path.with_name("other_path.csv")
    other_path.write_text("name,price\npen,2\n")
    original_contents = input_path.read_bytes(), other_path.read_bytes()
    for log in (input_path, other_path):
        assert main(["review", str(input_path), "--no-browser", "--answers", str(log)]) == 2
        assert log.name in capsys.readouterr().err
    assert (input_path.read_bytes(), other_path.read_bytes()) == original_contents


def test_a_job_that_has_no_label_yet_can_be_started_on_the_page(start_command, input_path, tickets):
    tickets.drop(columns="label").to_csv(input_path, index=False)
    job = input_path.with_name("job.toml")
    job.write_text('input = "tickets.csv"\noutput = "out.csv"\nviews = ["tfidf"]\n')
    client = start_command(job)
    client.call("add-class", name="billing", description="invoice")
    client.call("add-class", name="bug", description="crash")
    run_job(job)
    assert set(pd.read_csv(input_path.with_name("out.csv"))["predicted_label"]) >= {
        "billing",
        "bug",
    }
