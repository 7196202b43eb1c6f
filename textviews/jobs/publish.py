"""Make the published files and the output table match a snapshot."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from textviews._utils.addresses import is_database
from textviews.jobs.job import Job
from textviews.jobs.outcome import BusyError, Run
from textviews.jobs.sources import file_digest
from textviews.jobs.state import Copy, Snapshot, State
from textviews.saving.atomic import LockedError, move_into_place, restrict

# These import pandas, which an unchanged job does not need, so the methods import them.
if TYPE_CHECKING:
    import pandas as pd

    from textviews.tables.answers.replacement import OutputReplacement


class Publisher:
    """Compares a job's destinations with a snapshot, and replaces those that differ."""

    def __init__(self, job: Job, state: State, run: Run) -> None:
        self.job, self.state, self.run = job, state, run
        self._has_table = is_database(job.output)
        self._digests: dict[Path, str | None] = {}
        self._lock_errors: dict[str, str] = {}

    @cached_property
    def replacement(self) -> OutputReplacement:
        """The output as it is now."""
        from textviews.tables.answers.replacement import OutputReplacement

        current = self.state.current()
        copies = [c for c in self._get_copies(current) if c.key == "output"] if current else []
        return OutputReplacement(
            self.job.output,
            self.job,
            # An edited file may have come from elsewhere, while a table is always this job's.
            is_logged=self._has_table and bool(copies),
            original=self._get_source(copies[0]) if copies else None,
            get_copy_path=self.job.edited_copy,
        )

    @cached_property
    def edits(self) -> dict[str, str]:
        """By key, the digests of the sheet and the output, if they are not as a run wrote them."""
        found = {
            key: self._get_digest(key) for key in ("review", "output") if getattr(self.job, key)
        }
        return {key: d for key, d in found.items() if d and not self.state.wrote(d)}

    def find_unread(self, snapshot: Snapshot | None) -> dict[str, str]:
        """Return the edits whose answers ``snapshot`` has not imported."""
        return dict(sorted(self.edits.items() - (snapshot.taken.items() if snapshot else [])))

    def find_stale(self, snapshot: Snapshot) -> list[Copy]:
        """Return the snapshot's files whose destinations differ and hold no unread answer."""

        def is_stale(copy: Copy) -> bool:
            if not self._is_table(copy.key):
                return self._get_digest(copy.key, copy.kept) != copy.digest
            from textviews.tables.databases.write import TableSink

            is_new = snapshot.number == self.run.number  # not worth comparing twice
            return is_new or TableSink(self.job.output, self.job).differences(self._read(copy)) > 0

        unread = self.find_unread(snapshot)
        return [c for c in self._get_copies(snapshot) if c.key not in unread and is_stale(c)]

    def get_name(self, copy: Copy) -> str:
        return str(copy.path if self._is_table(copy.key) else self._get_target(copy.key, copy.kept))

    def restore_log(self) -> None:
        """Restore a missing log, as is needed where only the state is kept between runs."""
        if self.state.answers.exists() and not (log := Path(self.job.answers).resolve()).exists():
            _copy_to_draft(self.state.answers, log).replace(log)
            self.run.notes.append(f"Restored {self.job.answers}. To purge it, delete its lines.")

    def keep_copy(self, key: str) -> str | None:
        """Copy an edited file, or a table's corrected rows, to ``edited``. Return its digest."""
        if self._is_table(key):
            self.replacement.preserve()
            return self.replacement.copy_digest
        target, digest = self._get_target(key), self._get_digest(key)
        copy = self.job.edited_copy(target.name, digest)
        _copy_to_draft(target, copy, mode_source=target).replace(copy)
        self.run.notes.append(f"The {target.name} that was there is kept as {copy}.")
        return digest

    def repair(self, snapshot: Snapshot) -> None:
        with self.publish(snapshot) as restored:
            pass
        self.run.notes += [f"Restored {name} from run {snapshot.number}." for name in restored]

    @contextmanager
    def publish(self, snapshot: Snapshot) -> Iterator[list[str]]:
        """Copy each stale file next to its destination, run the block, and rename the copies.

        The block commits. A full disk fails before it and changes nothing. After a kill that
        follows it, publishing the same snapshot again finishes the work.
        """
        stale = self.find_stale(snapshot)
        with ExitStack() as stack:
            for copy in reversed(stale):  # so that they are renamed in order
                if self._is_table(copy.key):
                    stack.enter_context(self.replacement.stage([self._read(copy)]))
                else:
                    stack.enter_context(self._stage_file(copy, snapshot))
            if stale:
                with suppress(OSError):  # not every system can sync a directory
                    _sync_directory(self.state.files)
            yield list(map(self.get_name, stale))
        self.run.notes += self.replacement.notes if "replacement" in vars(self) else []
        # A sheet is open because someone is answering it, which is no error.
        self.run.notes += [self._lock_errors.pop("review")] if "review" in self._lock_errors else []
        if errors := list(self._lock_errors.values()):
            raise BusyError(" ".join([*errors, "The other files are up to date."]))
        models = [Path(c.kept).name for c in self._get_copies(snapshot) if c.key == "save_model"]
        pattern = f"arrays-{'[0-9a-f]' * 8}.npz"
        for archive in self._get_target("save_model").glob(pattern) if models else ():
            if archive.name not in models:
                archive.unlink()

    @contextmanager
    def _stage_file(self, copy: Copy, snapshot: Snapshot) -> Iterator[None]:
        target, digest = (
            self._get_target(copy.key, copy.kept),
            self._get_digest(copy.key, copy.kept),
        )
        if copy.key == "save_model":
            target.parent.mkdir(parents=True, exist_ok=True)
            restrict(target.parent)
        elif digest and copy.key != "report" and not self.state.wrote(digest):
            from textviews.tables.answers.earlier_output import read_earlier_output

            if copy.key != "output":
                if read_earlier_output(target, self.job).has_other_edits:
                    self.keep_copy(copy.key)
            elif snapshot.number == self.run.number:  # or the run that read it has done this
                self.replacement.preserve()
        draft = _copy_to_draft(self._get_source(copy), target := target.resolve())
        yield
        # A file that was saved in the meantime stays, for the next run to read.
        if file_digest(target) in (digest, None):
            try:
                move_into_place(draft, target)
            except LockedError as error:
                self._lock_errors[copy.key] = str(error)

    def _is_table(self, key: str) -> bool:
        return self._has_table and key == "output"

    def _read(self, copy: Copy) -> pd.DataFrame:
        import pandas as pd

        return pd.read_parquet(self._get_source(copy), dtype_backend="pyarrow")

    def _get_source(self, copy: Copy) -> Path:
        if file_digest(source := self.state.files / copy.kept) != copy.digest:
            raise self.state.damaged(f"{source.name} is missing or altered")
        return source

    def _get_copies(self, snapshot: Snapshot) -> list[Copy]:
        """Return the snapshot's files whose destinations the job file still names."""
        return [copy for copy in snapshot.published if self.job.place(copy.key) == copy.path]

    def _get_target(self, key: str, kept: str = "") -> Path:
        return self.job.destinations[key] / (Path(kept).name if key == "save_model" else "")

    def _get_digest(self, key: str, kept: str = "") -> str | None:
        """Return the digest of a file, or of a table's corrections, as first seen in this run."""
        if self._is_table(key):
            corrections = [record for record in self.replacement.earlier.records if record.reason]
            return hashlib.sha256(repr(corrections).encode()).hexdigest() if corrections else None
        if (target := self._get_target(key, kept)) not in self._digests:
            self._digests[target] = file_digest(target)
        return self._digests[target]


def remove_drafts(job: Job) -> None:
    for path in job.destinations.values():
        inside = [*path.glob(".*.draft"), *path.glob(".*.tmp")]
        for draft in filter(Path.exists, [_get_draft_path(path.resolve()), *inside]):
            draft.unlink()


def _get_draft_path(target: Path) -> Path:
    # A fixed name, unlike `atomic.replacing`'s, lets the next run clean up after a killed one.
    return target.with_name(f".{target.name}.draft")


def _copy_to_draft(source: Path, target: Path, mode_source: Path | None = None) -> Path:
    with source.open("rb") as original, (draft := _get_draft_path(target)).open("wb") as file:
        # Before any content, so that a private file's successor is never readable by others.
        with suppress(FileNotFoundError):
            shutil.copymode(mode_source or target, draft)
        restrict(draft)
        shutil.copyfileobj(original, file, 1 << 20)
        file.flush()
        os.fsync(file.fileno())
    return draft


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
