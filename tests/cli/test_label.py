import io
import os
import pty
import stat
import subprocess
import sys
import termios
from contextlib import suppress

import pandas as pd
import pytest

from textviews import InputError, MultiViewClassifier, label, predict
from textviews.cli import main

READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}


def imported_by(command, *arguments):
    lines = command(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize("extension", READERS)
def test_every_row_comes_back_labelled(tickets_path, tickets, fitted, tmp_path, capsys, extension):
    output = tmp_path / f"out.{extension}"
    assert main(["label", str(tickets_path), "-o", str(output)]) == 0
    result = READERS[extension](output)
    assert result["text"].tolist() == tickets["text"].tolist()
    assert result["predicted_label"].tolist() == fitted.transduction_.tolist()
    assert result["label_source"].value_counts().to_dict() == {"model": 552, "human": 48}
    summary = capsys.readouterr().out
    assert "600 rows in 6 classes" in summary
    assert str(output) in summary


def test_a_row_with_no_known_word_stays_blank(tickets):
    result = label(pd.concat([tickets, pd.DataFrame({"text": ["", "zzxq"]})])).tail(2)
    assert result["label_source"].tolist() == ["none", "none"]
    assert result[["predicted_label", "confidence"]].isna().all(axis=None)


def test_labels_from_a_label_file_survive_feeding_the_output_back(tickets):
    extra = pd.DataFrame({"id": tickets["id"][tickets["label"].isna()][:20], "label": "how_to"})
    first = label(tickets, labels=extra)
    assert (first["label_source"] == "human").sum() == 68
    pd.testing.assert_frame_equal(label(first), first)
    pd.testing.assert_frame_equal(label(tickets, labels=first), first)


@pytest.mark.parametrize("values", [(True, False), (1, 0), (1.0, 0.0)], ids=repr)
def test_predictions_have_the_labels_type(tickets, values):
    is_bug = (tickets["label"] == "bug").map(dict(zip((True, False), values, strict=True)))
    frame = tickets.assign(label=is_bug.where(tickets["label"].notna()))
    model = MultiViewClassifier().fit(frame["text"], frame["label"])
    for result in (label(frame), predict(model, frame)):
        assert result["predicted_label"].tolist() == model.transduction_.tolist()


def test_something_that_is_no_table_is_refused_by_name():
    with pytest.raises(InputError, match="not a set"):
        label({"the app crashes"})


def test_the_same_input_gives_the_same_bytes(command, tickets_path, tmp_path):
    command("label", tickets_path, "-o", "cold.csv", env={"PYTHONHASHSEED": "1"})
    command("label", tickets_path, "-o", "warm.csv", env={"PYTHONHASHSEED": "2"})
    command("label", tickets_path, "-o", "one.csv", "--no-cache", "--n-jobs", 1)
    assert len({(tmp_path / f"{name}.csv").read_bytes() for name in ("cold", "warm", "one")}) == 1
    assert stat.S_IMODE((tmp_path / "default-cache").stat().st_mode) == 0o700


def test_heavy_libraries_load_only_when_needed(command):
    assert not {"numpy", "pandas", "sklearn"} & imported_by(command, "--help")


@pytest.mark.gensim
def test_gensim_loads_only_to_train(command, tickets_path):
    assert "gensim" in imported_by(command, "label", tickets_path, "-o", "out.csv")
    assert "gensim" not in imported_by(command, "label", tickets_path, "-o", "out.csv")


def test_standard_output_holds_the_table_alone(command, tickets_path):
    done = command("label", "-", "-o", "-", input=tickets_path.read_text("utf-8"))
    assert len(pd.read_csv(io.StringIO(done.stdout))) == 600
    assert "Building views...\n" in done.stderr


def test_a_terminal_gets_progress_bars(tickets_path, tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    arguments = [sys.executable, "-m", "textviews", "label", tickets_path, "-o", tmp_path / "o.csv"]
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert b"Building views:   0%|" in shown


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("text,label\na b,\na c,\n", [], "No row has a label"),
        ("text,team\na b,x\na c,y\n", [], "'team'"),
        ("text,label\na b,x\na c,\n", [], "Only one class"),
        ("body,label\na b,x\n", [], "'body', 'label'"),
        ("text,label\na b,x\na c,y\n", ["-o", "in.csv"], "in.csv"),
        ("text,label\na b,x\na c,y\n", ["--min-confidence", "80"], "from 0 to 1"),
        ("text,label\na b,x\na c,y\n", ["--save-model", "in.csv"], "is a file"),
        ("text,label\na b,x\na c,y\n", ["--save-model", "out.csv"], "also an output"),
        ("text,label\na b,x\na c,y\n", ["--labels", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    tmp_path, monkeypatch, capsys, table, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(table)
    assert main(["label", "in.csv", "-o", "out.csv", *arguments]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
    assert (tmp_path / "in.csv").read_text() == table
