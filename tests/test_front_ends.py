"""The command, the functions, a job and the cluster say the same of the same input."""

import json
import warnings

import pandas as pd
import pytest

import textviews
from textviews import InputWarning, run_job
from textviews.cli import main
from textviews.jobs import Job
from textviews.settings import Settings
from textviews.tables import write_table

OPTIONS = {"labels": ["more.csv"], "rename": {"how_to": "question"}, "min_confidence": 0.6}
FLAGS = ["--labels", "more.csv", "--rename", "how_to=question", "--min-confidence", "0.6"]


@pytest.fixture
def source(tmp_path, monkeypatch, tickets):
    """Two partitions, with a misspelt label, a blank text and an answer for a lost id."""
    monkeypatch.chdir(tmp_path)
    tickets.loc[tickets.index[tickets["label"] == "bug"][0], "label"] = "Bug"
    unlabeled = tickets.index[tickets["label"].isna()]
    tickets.loc[unlabeled[0], "text"] = ""
    more = {"id": [*tickets["id"][unlabeled[1:3]], "lost"], "label": ["billing", "biling", "bug"]}
    pd.DataFrame(more).to_csv("more.csv", index=False)
    (tmp_path / "in").mkdir()
    tickets[:250].to_parquet("in/a.parquet", index=False)
    tickets[250:].to_parquet("in/b.parquet", index=False)
    return "in"


@pytest.fixture
def expected(source):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        result = textviews.fit(source, **OPTIONS)
    write_table(result.table, "expected.parquet")
    return result


def assert_written(path):
    pd.testing.assert_frame_equal(pd.read_parquet(path), pd.read_parquet("expected.parquet"))


def test_the_command_agrees_with_the_function(source, expected, capsys):
    assert main(["label", source, "-o", "out.parquet", *FLAGS]) == 0
    assert_written("out.parquet")
    assert capsys.readouterr().out.splitlines()[:-1] == repr(expected).splitlines()


def test_a_job_agrees_with_the_function(source, expected, tmp_path):
    keys = {"input": source, "output": "out.parquet", **OPTIONS}
    lines = [f"{key} = {json.dumps(value).replace(':', ' =')}" for key, value in keys.items()]
    (tmp_path / "job.toml").write_text("\n".join(lines))
    run = run_job("job.toml")
    assert_written("out.parquet")
    assert [note for note in expected.attrs["notes"] if note not in run.notes] == []


@pytest.mark.extra
def test_the_cluster_agrees_with_the_function(source, expected, scheduler):
    from textviews.cluster import label_partitions

    summary = label_partitions(source, "out", scheduler, **OPTIONS)
    assert_written("out")
    assert summary.lines() == repr(expected).splitlines()


def test_notes_that_call_for_action_are_warnings_in_python(source):
    with pytest.warns(InputWarning) as caught:
        notes = textviews.label(source, **OPTIONS).attrs["notes"]
    warned = [str(warning.message) for warning in caught]
    assert any("'lost'" in note for note in warned) and any("'biling'" in note for note in warned)
    assert set(warned) < set(notes)
    assert {warning.filename for warning in caught} == {__file__}


def test_every_setting_has_a_flag_and_a_job_key(capsys):
    with pytest.raises(SystemExit):
        main(["label", "--help"])
    flags = capsys.readouterr().out.replace("-", "_")
    spelled = {
        "feature_columns": "feature_column",
        "label_columns": "label_column",
        "escape_formulas": "no_escape",
    }
    missing = [n for n in Settings.__struct_fields__ if f"__{spelled.get(n, n)}" not in flags]
    assert missing == ["classifiers"]  # these are Python objects
    assert issubclass(Job, Settings)
