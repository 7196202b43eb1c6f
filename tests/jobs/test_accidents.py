"""Real processes are killed, interrupted and run out of room.

TEXTVIEWS_KILL_POINTS sets how many signals each command gets.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from textviews import load, run_job
from textviews.jobs import job_status

KILL_POINTS = int(os.environ.get("TEXTVIEWS_KILL_POINTS", 3))

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")


@pytest.fixture(scope="module")
def victim():
    command = [sys.executable, Path(__file__).with_name("victim.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:

        def run(*arguments, log=None, **accident):
            request = {"arguments": arguments, "log": log, **accident}
            print(json.dumps(request, default=str), file=server.stdin, flush=True)
            return int(server.stdout.readline())

        yield run


@pytest.fixture
def desk(desk):
    desk.set(save_model="model", review="review.csv", review_rows=3)
    return desk


def prepare(desk, spare, command):
    if command != "first":
        desk.rows = desk.rows.drop(desk.open[:2])
        desk.add(spare[:5])
        desk.export()
    if command == "night":
        desk.type("review.csv", dict.fromkeys(desk.read("review.csv").index, "bug"))
        desk.type("out.csv", {desk.open_ids[0]: "spam"})
    if command == "rollback":
        desk.run()
    return {"refit": ["run", "--refit"], "rollback": ["rollback"]}.get(command, ["run"])


def output(folder):
    return (folder / "out.csv").read_bytes() if (folder / "out.csv").exists() else None


def drafts(folder):
    """A kill may leave the beginning of a new log, which has only its header."""
    headers = [path for path in folder.glob("*.tmp") if path.read_bytes().count(b"\n") < 2]
    return {*folder.rglob("*.draft"), *folder.rglob("*.tmp")} - set(headers)


def check_recovery(folder, old, new, command):
    """The output is whole; the state agrees with it or says so; the next run puts all right."""
    job = folder / "job.toml"
    assert output(folder) in (old, new)
    status = job_status(job)
    has_committed = status["current"] != {"first": None, "rollback": 2}.get(command, 1)
    if str(folder / "out.csv") not in status["stale"]:
        assert output(folder) == (new if has_committed else old)
    if command != "first":
        load(folder / "model")

    run_job(job, refit=command == "refit" and not has_committed)
    assert output(folder) == (old if command == "rollback" else new)
    assert len(load(folder / "model").transduction_) == 200 + 3 * (command != "first")
    status = job_status(job)
    assert not status["stale"]
    assert "running" not in [run.status for run in status["runs"]]
    assert not drafts(folder)
    assert len(list((folder / "model").iterdir())) == 2


@pytest.mark.parametrize("command", ["first", "night", "refit", "rollback"])
def test_a_signal_at_any_line_loses_nothing(desk, spare, victim, tmp_path, request, command):
    if command != "first":
        request.getfixturevalue("started")
    arguments = prepare(desk, spare, command)
    unharmed, log = shutil.copytree(desk.folder, tmp_path / "unharmed"), tmp_path / "lines.json"
    assert victim(*arguments, unharmed / "job.toml", log=log) == 0
    old, new, lines = output(desk.folder), output(unharmed), json.loads(log.read_text())
    assert old != new
    commit = lines.index("undo" if command == "rollback" else "commit")
    renamed = len(lines) - lines[::-1].index("_stage_file")
    # In turn: between the commit and the last rename, in the writing before it, and anywhere.
    spans = [(commit, renamed), (lines.index("_copy_to_draft"), commit), (0, len(lines))]

    for seed in range(KILL_POINTS):
        draw = random.Random(f"{command} {seed}")
        accident = draw.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
        is_kill = accident == signal.SIGKILL
        # A delay lets the kill land inside a system call or SQLite, and not between lines.
        delay = draw.choice([0, draw.random() / 500]) if is_kill else 0
        point = {"signal": accident, "line": draw.randrange(*spans[seed % 3]), "delay": delay}
        folder = shutil.copytree(desk.folder, tmp_path / "harmed")
        assert victim(*arguments, folder / "job.toml", **point) in (-accident, 128 + accident), (
            point
        )
        assert is_kill or not drafts(folder), point
        check_recovery(folder, old, new, command)
        shutil.rmtree(folder)


def test_running_out_of_room_changes_nothing(started, spare, victim):
    prepare(started, spare, "night")
    old, kept = output(started.folder), set(started.state.rglob("files/*"))
    for room in (0, 10_000, 28_000, 200_000):
        assert victim("run", started.job, max_file_bytes=room) == 1
        assert (output(started.folder), set(started.state.rglob("files/*"))) == (old, kept)
    assert started.run().added == 5
