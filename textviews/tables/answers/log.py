"""The append-only log, in which answers outlast the files that they were typed in."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from textviews._utils.addresses import format_redacted
from textviews.saving.atomic import LockedError, as_private_as, restrict
from textviews.settings import Settings
from textviews.tables.answers.corpus import Corpus
from textviews.tables.answers.history import History
from textviews.tables.answers.log_file import (
    append_records,
    drop_undone,
    get_next_time,
    parse_log,
    read_log_table,
    sort_records,
)
from textviews.tables.answers.records import (
    ANSWER,
    CARRIED,
    CLASS,
    LABEL_COLUMN,
    LOG_COLUMNS,
    NOTE,
    RENAME,
    SEEN,
    UNDO,
    LabelFile,
    Record,
    digest_text,
)
from textviews.tables.labels import label_text
from textviews.tables.table import FilePath

_DEFAULT_SETTINGS = Settings()


class AnswerLog(os.PathLike[str]):
    """A CSV file that only grows. Several processes may write it, and people may edit it.

    A method that writes returns once the file is synced. Its result identifies the action for
    `undo`.

    Parameters
    ----------
    path : path
    deferred : bool, default=False
        Keep new records in ``pending`` until `flush`.

    Examples
    --------
    >>> from textviews.tables import read_corpus
    >>> corpus = read_corpus(pd.DataFrame({"text": ["It crashes", "Refund me"]}))
    >>> log = AnswerLog(getfixture("tmp_path") / "tickets.answers.csv")
    >>> first_action = log.append(corpus, [0, 1], ["bug", "billing"], reason="random")
    >>> second_action = log.append(corpus, [1], ["bug"])
    >>> _ = log.undo(second_action)
    >>> corpus.with_answers(log).labels.tolist()
    ['bug', 'billing']
    """

    def __init__(self, path: FilePath, *, deferred: bool = False) -> None:
        self.path, self.deferred = Path(path), deferred
        self.pending: list[Record] = []
        self._retired_paths: list[Path] = []
        self._lock = FileLock(self.path.resolve().with_name(f".{self.path.name}.lock"))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def read_label_file(self, settings: Settings = _DEFAULT_SETTINGS) -> LabelFile:
        records = parse_log(read_log_table(self.path).frame, settings) if self.path.exists() else []
        records = sort_records(records + self.pending)
        return LabelFile(format_redacted(self.path), records, is_log=True, log_path=self.path)

    def read(self) -> pd.DataFrame:
        """Return all the lines as text, oldest first. A log that does not exist has none."""
        return _to_frame(self.read_label_file().records)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other writers during the block. The lock is reentrant."""
        try:
            with self._lock:
                with suppress(PermissionError):  # another user's file
                    restrict(Path(self._lock.lock_file))
                yield
        except PermissionError:
            raise LockedError.of(self.path) from None

    def append(
        self, corpus: Corpus, rows: Sequence[int], labels: Iterable[Any], **details: Any
    ) -> str:
        """Log a class, a tuple of tags or None (a withdrawal) for each of ``rows``.

        ``details`` are ``annotator``, ``reason``, ``guess``, ``confidence``, ``audit_size`` and
        ``audit_draw``, each a single value or a list with one for each row. None with the reason
        "audit" records that the row was drawn, and withdraws nothing.
        """
        columns = [
            value
            if pd.api.types.is_list_like(value) and type(value) is not tuple
            else repeat(value)
            for value in details.values()
        ]
        answers = [
            Record(row=row, replaces=label_text(corpus.labels[row]))._replace(
                **dict(zip(["label", *details], map(label_text, values), strict=True))  # type: ignore[arg-type]
            )
            for row, *values in zip(rows, labels, *columns, strict=False)
        ]
        return self.append_answers(corpus, answers)

    def append_answers(self, corpus: Corpus, answers: Sequence[Record]) -> str:
        """Log matched answers, after what the other sources say about the same rows.

        A label that a source gives later is then known to be newer than these answers.
        """
        rows = {corpus.documents.first_copy[answer.row] for answer in answers if answer.row >= 0}
        # An answer about an edited text may later be matched by its id.
        unmatched_ids = [answer.id for answer in answers if answer.row < 0]
        if unmatched_ids:
            rows |= set(corpus.documents.rows_of(unmatched_ids).tolist()) - {-1}
        observations = [
            record._replace(kind=SEEN, time="")
            for row in sorted(rows)
            for record in corpus.resolution.get_history(row).find_unlogged((ANSWER, CARRIED, SEEN))
            if not record.time
        ]
        return self.write(_identify([*observations, *answers], corpus), corpus.origins)

    def add_note(self, corpus: Corpus, row: int, note: str, annotator: str = "") -> str:
        """Set the free-text note of a document. An empty ``note`` removes it."""
        record = Record(kind=NOTE, row=row, note=note, annotator=annotator)
        return self.write(_identify([record], corpus), corpus.origins)

    def describe(self, name: str, description: str = "", annotator: str = "") -> str:
        """Add a class that has no example yet, or describe one."""
        return self.write(
            [Record(kind=CLASS, label=name, description=description, annotator=annotator)]
        )

    def rename(self, old: str, new: str, annotator: str = "") -> str:
        """Rename or merge a class, in the answers so far and in every other source of labels."""
        return self.write([Record(kind=RENAME, label=new, replaces=old, annotator=annotator)])

    def undo(self, action: str) -> str:
        """Cancel all the records of ``action``. Undoing the returned action restores them."""
        return self.write([Record(kind=UNDO, replaces=action)])

    def get_last_action(self, annotator: str | None = None) -> pd.DataFrame:
        """Return the lines of the newest action by a person that is in force and can be undone."""
        records = [
            record
            for record in drop_undone(self.read_label_file().records)
            if record.action and not record.source and annotator in (None, record.annotator)
            if record.kind in (ANSWER, NOTE, CLASS, RENAME)
        ]
        return _to_frame([record for record in records if record.action == records[-1].action])

    def record_sources(self, corpus: Corpus, *, keep_labels: bool = False) -> Corpus:
        """Log what is new in the sources of ``corpus``, which has this log, and return it updated.

        That is each text edit, the texts of row-number ids, and the labels of documents that also
        have a logged answer. With ``keep_labels``, as in a job, it is every label and every cleared
        cell, and the labels then outlast their files.
        """
        resolution, row_count = corpus.resolution, len(corpus.texts)
        rows = {r.row for records in resolution.records for r in records if r.row >= 0}
        if keep_labels:
            is_labeled = np.asarray(corpus.documents.input_labels != "")
            rows.update(corpus.documents.first_copy[is_labeled].tolist())
        blank_questions = _find_blank_questions(corpus) if keep_labels else set()
        new_records: list[Record] = []
        for row in sorted(rows):
            history = resolution.get_history(row)
            if keep_labels:
                new_records += _find_cleared(history, corpus, blank_questions)
                unlogged = history.find_unlogged((ANSWER, CARRIED))
                new_records += [record for record in unlogged if row < row_count or record.reason]
            elif history.anchor is not None:
                unlogged = history.find_unlogged((ANSWER, CARRIED, SEEN))
                new_records += [record._replace(kind=SEEN) for record in unlogged]
        new_records = [*dict.fromkeys(resolution.new_text_records), *_identify(new_records, corpus)]
        if not new_records:
            return corpus
        self.write(new_records, corpus.origins)
        updated = corpus.with_answers(self)
        updated.notes += [note for note in corpus.notes if note.kind == "edited texts"]
        return updated

    def merge(self, path: Path, *, retire: bool = False) -> int:
        """Copy the records of another log that this one lacks, and return their number.

        With ``retire``, that log gets the suffix ``.migrated`` once they are written.
        """
        known = {(r.time, r.id, r.label) for r in self.read_label_file().records}
        records = AnswerLog(path).read_label_file().records
        records = [r for r in records if (r.time, r.id, r.label) not in known]
        self._retired_paths += [path] * retire
        self._store(records, [path])
        return len(records)

    def write(self, records: Sequence[Record], origins: Sequence[object] = ()) -> str:
        """Log ``records`` as one action, in a file that is no more readable than ``origins``."""
        action, time = f"action-{secrets.token_hex(6)}", get_next_time(self.path)
        self._store([r._replace(time=r.time or time, action=action) for r in records], origins)
        return action

    def flush(self) -> None:
        """Write the pending records, and stop deferring."""
        records, self.pending, self.deferred = self.pending, [], False
        self._store(records, ())

    def _store(self, records: list[Record], origins: Sequence[object]) -> None:
        if self.deferred:
            self.pending += records
            return
        if records:
            with as_private_as(origins), self.lock():
                append_records(self.path, records)
                with suppress(PermissionError):  # another user's file
                    restrict(self.path)
        while self._retired_paths:
            path = self._retired_paths.pop()
            path.replace(path.with_name(f"{path.name}.migrated"))


def _identify(records: Iterable[Record], corpus: Corpus) -> list[Record]:
    """Give each record the current id, text digest and input label of its row."""
    label_column = "" if corpus.label_column is None else str(corpus.label_column)
    return [
        record._replace(
            id=corpus.ids[record.row],
            text_digest=digest_text(corpus.texts[record.row]),
            input_label=(
                record.input_label
                if record.kind == CARRIED
                else corpus.documents.input_labels[record.row]
            ),
            label_column=label_column,
            text="",
        )
        if 0 <= record.row < len(corpus.texts)
        else record._replace(id=record.id or record.text_digest, label_column=label_column, text="")
        for record in records
    ]


def _find_blank_questions(corpus: Corpus) -> set[tuple[str | int, ...]]:
    """Return the source, row and question of each unanswered row of a sheet.

    A sheet also counts under the source of any logged answer that it repeats, since it may have
    been moved. Another sheet that merely asks the same question does not.
    """
    resolution, blank_questions = corpus.resolution, set[tuple[str | int, ...]]()
    for file, source, records in zip(
        corpus.files, resolution.sources, resolution.records, strict=True
    ):
        sheet_rows = [] if file.is_log else [record for record in records if record.reason]
        sources = {source} | {
            logged.source
            for record in sheet_rows
            for logged in resolution.get_history(record.row).logged
            if record.label and (logged.label, logged.question) == (record.label, record.question)
        }
        blank_questions |= {
            (name, r.row, *r.question) for r in sheet_rows if not r.label for name in sources
        }
    return blank_questions


def _find_cleared(
    history: History, corpus: Corpus, blank_questions: set[tuple[str | int, ...]]
) -> Iterator[Record]:
    """Yield a withdrawal for each logged label whose cell still exists and is now empty."""
    files = dict(zip(corpus.resolution.sources, corpus.files, strict=True))
    for index in history.in_force:
        record = history.logged[index]
        if not record.source or index in history.logged_indices:
            continue
        if record.source == LABEL_COLUMN:
            is_cleared = (
                corpus.label_column is not None
                and record.row < len(corpus.texts)
                and not corpus.documents.input_labels[record.row]
                and corpus.documents.rows_of([record.id])[0] >= 0
            )
        elif record.reason:
            is_repeated = any(other.question == record.question for other in history.current)
            key = record.source, record.row, *record.question
            is_cleared = not is_repeated and key in blank_questions
        else:
            blank_keys = files[record.source].blank_keys if record.source in files else set()
            is_cleared = record.id in blank_keys or record.text_digest in blank_keys
        if is_cleared:
            fields: dict[str, Any] = {n: getattr(record, n) for n in ("id", "text_digest", "row")}
            yield Record(source=record.source, replaces=record.label, **fields)


def _to_frame(records: Sequence[Record]) -> pd.DataFrame:
    lines = [record[: len(LOG_COLUMNS)] for record in records]
    return pd.DataFrame(lines, columns=LOG_COLUMNS, dtype="string")
