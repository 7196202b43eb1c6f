"""Run a job, look at it, or undo its last run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from textviews.errors import InputError, UnavailableError
from textviews.jobs.job import Job, in_job_terms
from textviews.jobs.outcome import BusyError, HeldError, Run
from textviews.jobs.publish import Publisher, remove_drafts
from textviews.jobs.sources import Sources, check_apart, file_digest, files_read
from textviews.jobs.state import Snapshot, State
from textviews.saving.atomic import LockedError, as_private_as, exiting_on_sigterm


def run_job(
    path: str | os.PathLike[str], *, refit: bool = False, force: bool = False, dry_run: bool = False
) -> Run:
    """Bring a job's output up to date, computing only what its inputs' changes call for.

    Parameters
    ----------
    path : path
        The job file.
    refit : bool, default=False
        Fit the views afresh.
    force : bool, default=False
        Publish even if the inputs look wrong, or a refit scores worse.
    dry_run : bool, default=False
        Say what would happen, and write nothing.

    Returns
    -------
    Run

    Raises
    ------
    textviews.jobs.HeldError
        The inputs look wrong, so the previous output stays.
    textviews.jobs.BusyError
        Another run has the job, an input changed while it was read, a database is down, or a
        file is open in another program.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> rows = ["text,label", "the app crashes,bug", "refund my invoice,billing", "app crashes,"]
    >>> _ = (folder / "in.csv").write_text("\\n".join(rows))
    >>> _ = (folder / "job.toml").write_text('input = "in.csv"\\noutput = "out.csv"')
    >>> run_job(folder / "job.toml").added
    3
    >>> run_job(folder / "job.toml").status
    'unchanged'
    """
    job, state = _open(path)
    run = Run()
    with _attempt(job, state, run, dry_run):
        with run.stage("check"):
            previous, publisher = state.current(), Publisher(job, state, run)
        try:
            snapshot = _update(publisher, previous, refit, force, dry_run)
        except (HeldError, BusyError, InputError):
            if previous and not dry_run:  # a killed run's work is finished all the same
                with suppress(BusyError, InputError):
                    publisher.repair(previous.without_sheet())
            raise
        if snapshot:
            with run.stage("publish"), publisher.publish(snapshot):
                state.commit(replace(run, status="published"), snapshot, job.keep_runs)
                run.status = "published"
                state.unread.unlink(missing_ok=True)
    return run


def _update(
    publisher: Publisher, previous: Snapshot | None, refit: bool, force: bool, dry_run: bool
) -> Snapshot | None:
    """Return what there is to publish, if anything."""
    job, state, run = publisher.job, publisher.state, publisher.run
    with run.stage("check"):
        if not dry_run:
            publisher.restore_log()
        sources = Sources(job)
        found = sources.fingerprint(file_digest(Path(job.answers)), publisher.find_unread(previous))
    if previous and previous.fingerprint == found and not (refit or state.unread.exists()):
        run.status = "unchanged"
        if not dry_run:
            publisher.repair(previous)
        return None

    with run.stage("import"):
        from textviews.jobs.reading import Reading
        from textviews.jobs.staging import check_destinations, stage_files
        from textviews.jobs.update import Update

    update = Update(job, state, previous, run, force)
    with run.stage("read"):
        reading = Reading(sources, publisher, previous, update.check_rows)
        corpus = reading.corpus
    check_destinations(job, corpus)
    update.label(corpus, refit)
    if dry_run:
        run.status = "dry run"
        return None
    with run.stage("write"):
        return stage_files(update, reading, sources)


def rollback_job(path: str | os.PathLike[str]) -> Run:
    """Restore the output, report and model of the published run before the current one."""
    job, state = _open(path)
    _last_two(job, state)  # before the lock, which would create a state
    run = Run()
    with _attempt(job, state, run):
        current, earlier = _last_two(job, state)
        reason = f"undid run {current.number}; the output and model are run {earlier.number}'s."
        publisher = Publisher(job, state, run)
        if "output" in publisher.find_unread(current):
            # A rollback leaves the log alone, so the next run reads the copy that is kept.
            digest = publisher.keep_copy("output")
            with state.unread.open("a") as unread:
                print(digest, file=unread)
        with publisher.publish(replace(earlier.without_sheet(), taken=publisher.edits)):
            state.undo(replace(run, status="rollback", reason=reason), current)
            run.status, run.reason = "rollback", reason
    return run


def job_status(path: str | os.PathLike[str], most: int = 10) -> dict[str, Any]:
    """Describe a job, without waiting for a run that is under way.

    Returns
    -------
    dict
        ``current`` (the number of the run whose output is published, or None), ``kept`` (the
        numbers that a rollback can reach), ``stale`` (published files that the next run will
        restore), ``state`` and ``bytes`` (its folder and size) and ``runs`` (the latest `Run`
        objects, newest first).
    """
    job, state = _open(path)
    snapshots = state.snapshots()
    publisher, stale = Publisher(job, state, Run()), []
    with suppress(UnavailableError):  # the history is most wanted when the database is down
        stale = publisher.find_stale(snapshots[0].without_sheet()) if snapshots else []
    return {
        "current": snapshots[0].number if snapshots else None,
        "kept": [snapshot.number for snapshot in snapshots[1:]],
        "stale": list(map(publisher.get_name, stale)),
        "state": str(state.folder),
        "bytes": state.size(),
        "runs": state.runs(most),
    }


def prune_job(path: str | os.PathLike[str]) -> int:
    """Drop the runs that are kept for a rollback, and return the bytes freed."""
    _, state = _open(path)
    before = state.size()
    if state.history.exists():
        with state.locked():
            state.prune()
    return max(before - state.size(), 0)


def _open(path: str | os.PathLike[str]) -> tuple[Job, State]:
    job = Job.read(path)
    return job, State(job.destinations["state"])


@contextmanager
def _attempt(job: Job, state: State, run: Run, dry_run: bool = False) -> Iterator[None]:
    """Hold the lock, and put the run in the history however it ends."""
    check_apart(job)
    with exiting_on_sigterm(), as_private_as(*files_read(job)), ExitStack() as stack:
        try:
            if not dry_run:
                stack.enter_context(state.locked())
                remove_drafts(job)
                stack.callback(remove_drafts, job)
                state.record(run)
                stack.callback(_record_if_possible, state, run)
            try:
                yield
            except (UnavailableError, LockedError) as error:
                raise BusyError(str(error)) from None
            except InputError as error:
                error.args = (in_job_terms(str(error)),)
                raise
        except (HeldError, BusyError) as error:
            if run.status in ("running", "unchanged"):
                run.status = "held" if isinstance(error, HeldError) else "busy"
            run.reason, error.run = str(error), run
            raise
        except BaseException as error:
            if run.status == "running":  # else it has committed, and the next run will finish
                run.status = "failed" if isinstance(error, Exception) else "interrupted"
                run.reason = str(error)
            raise


def _record_if_possible(state: State, run: Run) -> None:
    with suppress(OSError):  # a full disk must not hide what happened before it
        state.record(run)


def _last_two(job: Job, state: State) -> list[Snapshot]:
    snapshots = state.snapshots()[:2]
    if len(snapshots) < 2:
        raise InputError(f"{job.file} has no earlier published run to go back to.")
    if (path := snapshots[1].published[0].path) != job.place("output"):
        raise InputError(f"The earlier run wrote {path}: set output to that, then roll back.")
    return snapshots
