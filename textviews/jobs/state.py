"""A job's memory: a SQLite history, and the files that its kept runs name.

A file in ``files/`` is written once, and counts only when a committed run names it. So one
transaction moves the job from run to run, and whatever a killed run left is simply swept away.
"""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from textviews._utils.addresses import format_redacted
from textviews.errors import InputError
from textviews.jobs.outcome import BusyError, Run

# Raise this when the table, a snapshot or a kept file changes its form. Format 1 has no log of
# answers, which its next run starts, and lacks the fields of a snapshot that have defaults.
# Format 2 stores no examples.
SCHEMA_VERSION = 3
HISTORY_LENGTH = 1_000

_MIGRATION = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    status TEXT NOT NULL,
    summary TEXT NOT NULL,
    snapshot TEXT,
    kept INTEGER NOT NULL DEFAULT 0
);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Copy:
    """A file that is ``kept`` in ``files/``, and published at the ``path`` of the job's ``key``."""

    key: str
    path: str | None
    kept: str
    digest: str | None

    def __post_init__(self) -> None:
        # 0.2.0 stored "TABLE in URL" with the URL's options, which `Job.place` now omits.
        if self.path and (match := re.fullmatch(r"(.+? in )([\w+]+://.*)", self.path)):
            object.__setattr__(self, "path", match[1] + format_redacted(match[2]))


@dataclass(frozen=True)
class Snapshot:
    """What a published run left in ``files/``, by name."""

    number: int
    fingerprint: str
    label_files: list[str | None]  # their digests
    settings: dict[str, Any]
    n_texts: int  # the rows that have text
    n_examples: int  # the human labels that the model learned from
    model: str
    ledger: str
    features: list[str]
    published: list[Copy]
    # By key, the digests of the edited files whose answers it took in, and that may now go.
    taken: dict[str, str] = field(default_factory=dict)
    n_odd: int = 0  # the odd texts in which a trial refit last found no topic
    examples: str | None = None  # the file of the examples whose rows have left the input
    examples_digest: str | None = None  # of all the examples' ids and labels

    def without_sheet(self) -> Snapshot:
        """A sheet that may have been answered must not come back blank: that would withdraw."""
        return replace(self, published=[copy for copy in self.published if copy.key != "review"])


class State:
    """A state folder. Reading one that does not exist finds no runs, and creates nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.files, self.history = folder, folder / "files", folder / "history.sqlite"
        self.answers = folder / "answers.csv"  # a spare copy of the log
        self.unread = folder / "unread"  # the digests of edited outputs that a rollback replaced

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Have the job to oneself. The system frees the lock when its process dies."""
        self._create_folder()
        lock = FileLock(self.folder / "lock", timeout=0, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            raise BusyError(f"Another run is using {self.folder}. Try again later.") from None
        try:
            with self._transaction() as database:
                if _version(database) < SCHEMA_VERSION:
                    database.executescript(_MIGRATION)
            self.sweep()  # first, since a killed run's files may be what fills the disk
            with self._transaction() as database:
                database.execute("UPDATE runs SET status = 'interrupted' WHERE status = 'running'")
            try:
                yield
            finally:
                with suppress(OSError):
                    self.sweep()
        finally:
            lock.release()

    def snapshots(self) -> list[Snapshot]:
        """Return the kept runs, the current one first."""
        rows = self._select("SELECT snapshot FROM runs WHERE kept ORDER BY number DESC")
        return [msgspec.json.decode(snapshot, type=Snapshot) for (snapshot,) in rows]

    def current(self) -> Snapshot | None:
        return next(iter(self.snapshots()), None)

    def runs(self, most: int) -> list[Run]:
        rows = self._select("SELECT * FROM runs ORDER BY number DESC LIMIT ?", most)
        return [Run(**json.loads(row[2]) | {"number": row[0], "status": row[1]}) for row in rows]

    def wrote(self, digest: str) -> bool:
        """Tell whether some run published a file with this content."""
        # A snapshot also has the digests of files that people wrote.
        rows = self._select("SELECT snapshot FROM runs WHERE instr(snapshot, ?)", digest)
        published = (file for (row,) in rows for file in json.loads(row)["published"])
        return any(file["digest"] == digest for file in published)

    def list_unread_copies(self, edited_directory: Path) -> list[Path]:
        """Return the copies of the edited outputs that a rollback replaced and no run has read."""
        digests = self.unread.read_text().split() if self.unread.exists() else []
        return [path for digest in digests for path in edited_directory.glob(f"{digest:.8}-*")]

    def record(self, run: Run) -> None:
        with self._transaction() as database:
            _record(database, run)

    def commit(self, run: Run, snapshot: Snapshot, keep: int) -> None:
        """Make ``snapshot`` the current one."""
        with self._transaction() as database:
            _record(database, run)
            database.execute(
                "UPDATE runs SET snapshot = ?, kept = 1 WHERE number = ?",
                (json.dumps(asdict(snapshot)), run.number),
            )
            _keep(database, keep)

    def undo(self, run: Run, snapshot: Snapshot) -> None:
        """Make the snapshot before ``snapshot`` the current one."""
        with self._transaction() as database:
            _record(database, run)
            database.execute(
                "UPDATE runs SET status = 'rolled back', kept = 0 WHERE number = ?",
                (snapshot.number,),
            )

    def prune(self) -> None:
        """Let go of all but the current run."""
        with self._transaction() as database:
            _keep(database, 1)

    def sweep(self) -> None:
        """Delete what no kept run needs. Features can be computed again, so only one run's stay."""
        snapshots = self.snapshots()
        needed: set[str | None] = set(snapshots[0].features if snapshots else [])
        for each in snapshots:
            needed |= {
                each.model,
                each.ledger,
                each.examples,
                *(copy.kept for copy in each.published),
            }
        self.files.mkdir(exist_ok=True)
        for path in self.files.iterdir():
            if path.name not in needed:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def size(self) -> int:
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):  # a run may be sweeping
                total += path.stat().st_size if path.is_file() else 0
        return total

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"The job's state is damaged ({cause}). Try textviews rollback, or delete "
            f"{self.folder} to start afresh."
        )

    def _create_folder(self) -> None:
        if self.folder.is_file() or not (
            self.history.exists()
            or {p.name for p in self.folder.glob("*")} <= {"lock", ".gitignore"}
        ):
            raise InputError(
                f"{self.folder} is not empty, and has no {self.history.name}: delete it, or set "
                "state to a folder of the job's own."
            )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # it holds the users' texts, and a copy may have lost its mode
        if not self.history.exists():
            (self.folder / ".gitignore").write_text("*\n")

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self.history.exists():
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall() if _version(database) else []

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.history)) as database, database:
                if (version := _version(database)) > SCHEMA_VERSION:
                    raise InputError(
                        f"{self.folder} is in state format {version}, and this textviews reads "
                        f"format {SCHEMA_VERSION}: upgrade textviews."
                    )
                if version < 1 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise InputError(
                        f"{self.folder} is in an old or unknown format: move it away to start "
                        "afresh, or set state to another folder."
                    )
                yield database
        except sqlite3.OperationalError as error:  # the disk's fault, such as being full
            raise OSError(f"Cannot use {self.history}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(error) from error


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _record(database: sqlite3.Connection, run: Run) -> None:
    if run.number is None:
        run.number = database.execute(
            "INSERT INTO runs (status, summary) VALUES ('running', '')"
        ).lastrowid
    # The ids of deleted documents stay out of the history, so that purging can remove them.
    run = replace(run, notes=[n for n in run.notes if getattr(n, "kind", "") != "set aside"])
    # What has been committed stands, even if Ctrl-C came the next instant.
    database.execute(
        "UPDATE runs SET status = :status, summary = :summary "
        "WHERE number = :number AND status IN ('running', :status)",
        {"status": run.status, "summary": json.dumps(asdict(run)), "number": run.number},
    )
    database.execute(
        "DELETE FROM runs WHERE NOT kept AND number <= ? - ?", (run.number, HISTORY_LENGTH)
    )


def _keep(database: sqlite3.Connection, keep: int) -> None:
    database.execute(
        "UPDATE runs SET kept = 0 WHERE number IN "
        "(SELECT number FROM runs WHERE kept ORDER BY number DESC LIMIT -1 OFFSET ?)",
        (keep,),
    )
