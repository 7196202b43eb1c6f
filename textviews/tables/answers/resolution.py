"""Resolve the label column, the label files and the log to one label for each document."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.answers.check import parse_numbers
from textviews.tables.answers.history import History, has_conflict
from textviews.tables.answers.label_parser import LabelParser, count_classes
from textviews.tables.answers.log_file import drop_undone
from textviews.tables.answers.matching import Documents, Match, match_records
from textviews.tables.answers.records import (
    ANSWER,
    AUDIT,
    CARRIED,
    EDIT,
    LABEL_COLUMN,
    NOTE,
    RENAME,
    SEEN,
    TEXT,
    LabelFile,
    Record,
)

# A file of bare ids is one that was read before if it has this fraction of those ids and labels.
MIN_SAME_FILE_FRACTION = 0.9


class Resolution:
    """The labels of a corpus, and the records behind them. `Corpus` describes the results.

    A document that a record describes but the corpus lacks gets a row index past the last row.

    Attributes
    ----------
    log : LabelFile or None
        The corpus's own log.
    sources : list of str
        Each file's name as the log stores it.
    records : list of list of Record
        Each file's matched records.
    ranked : dict
        `History.ranked` for each row that a label file or the log has an answer for.
    edits : list of Record
        The text edits that are logged or that any file has shown.
    new_text_records : list of Record
        The text edits, and the texts of row-number ids, that the log lacks.
    """

    def __init__(
        self,
        documents: Documents,
        files: Sequence[LabelFile],
        other_columns: set[str],
        settings: Settings,
    ) -> None:
        self.documents, self.files = documents, files
        self.log = next((file for file in files if file.log_path), None)
        directory = self.log.log_path.parent if self.log and self.log.log_path else Path()
        self.sources = [_get_source_name(file.name, directory) for file in files]
        own_records = self.log.records if self.log else []
        self._unread_sources = {
            source
            for source in {record.source for record in own_records}.difference(self.sources)
            if os.path.isfile(directory / source)  # noqa: PTH113  (Path.is_file may raise)
        }
        self.edits = [r for file in files for r in file.records if r.kind == EDIT]
        self.new_text_records: list[Record] = []
        self._absent_rows: dict[str, int] = {}
        self._current: dict[int, list[Record]] = defaultdict(list)
        self._logged: dict[int, list[Record]] = defaultdict(list)
        self.document_notes: dict[int, str] = {}
        self.has_notes = False
        self._input_labels = np.asarray(documents.input_labels, object)

        log_records: list[Record] = []
        self.matches = [
            self._match(index, log_records, other_columns) for index in range(len(files))
        ]
        self.records = [match.records for match in self.matches]
        for index in range(len(files)):
            self._group_by_row(index)
        self.ranked = ranked = {
            row: answers
            for row in sorted({*self._current, *self._logged})
            if (answers := self.get_history(row).ranked)
        }

        cells, codes = documents.input_labels.categories.tolist(), documents.input_labels.codes
        totals = np.bincount(codes, minlength=len(cells)).tolist()
        counts = Counter({(cell, 0): n for cell, n in zip(cells, totals, strict=True) if cell})
        counts.update(
            (record.label, record.rename_count)
            for answers in ranked.values()
            for record in answers
            if record.file_index >= 0 and (record.source or record is answers[-1])
        )
        self.parser = LabelParser(counts, log_records, settings)
        self.parse = cache(self.parser)
        cell_labels = self.parser.parse_cells(cells)
        self.input_classes = count_classes(zip(cell_labels, totals, strict=True))
        self._assign_labels(cell_labels[codes], ranked)
        self.answers = self._build_answers()

    def get_history(self, row: int) -> History:
        """Return the history of the document whose first row is ``row``."""
        label = self._input_labels[row] if row < len(self._input_labels) else ""
        in_table = [Record(label=label, source=LABEL_COLUMN, row=row)] if label else []
        current, logged = self._current.get(row, []), self._logged.get(row, [])
        return History(in_table + current, logged, self._unread_sources)

    def _match(self, index: int, log_records: list[Record], other_columns: set[str]) -> Match:
        """Match a file's records, and add those of a log to ``log_records``."""
        file, records = self.files[index], self.files[index].records
        if file.is_log:
            rename_count, records = sum(record.kind == RENAME for record in log_records), []
            for record in drop_undone(file.records):
                rename_count += record.kind == RENAME
                if record.label_column not in other_columns:  # or it belongs to another task
                    has_count = rename_count and not record.source
                    records.append(
                        record._replace(rename_count=rename_count) if has_count else record
                    )
            log_records += records
            records = [record for record in records if record.kind in (ANSWER, CARRIED, SEEN, NOTE)]
        elif records and not any(record.text_digest for record in records):
            records = self._restore_texts(records, self.sources[index])
        match = match_records(records, self.documents, self.edits)
        self.new_text_records += match.edits
        self.edits += match.edits

        labeled = [record for record in match.records if record.label]
        is_unmatched = labeled and all(r.row < 0 and not r.text_digest for r in labeled)
        if is_unmatched and not (file.is_log or file.allow_unmatched):
            raise InputError(
                f"No id in {file.name} ({listing((r.id for r in labeled), 3)}) is among the "
                f"documents' ({listing(self.documents.ids, 3)}). Check --id-column, and that the "
                "files belong together."
            )
        # Where the other ids still hold, a text under a new id is a duplicate of a deleted row.
        is_duplicate = not (file.is_log or match.has_shifted_ids) and any(
            record.row >= 0 and record.id not in match.moved_ids for record in labeled
        )
        for position, record in enumerate(match.records):
            changes: dict[str, object] = {"file_index": index}
            if record.row < 0 and record.text_digest:
                next_row = len(self.documents.texts) + len(self._absent_rows)
                changes["row"] = self._absent_rows.setdefault(record.text_digest, next_row)
            elif is_duplicate and record.id in match.moved_ids:
                changes |= {"kind": CARRIED, "input_label": ""}
            match.records[position] = record._replace(**changes)  # type: ignore[arg-type]
        return match

    def _restore_texts(self, records: list[Record], source: str) -> list[Record]:
        """Give a file of bare ids the texts that its ids had when it was first read."""
        readings: dict[str, dict[str, Record]] = defaultdict(dict)
        for record in self.log.records if self.log else ():
            # Version 0.2 logged the texts as part of a job's answers.
            is_legacy = record.kind == ANSWER and not record.action and record.source == source
            if record.kind == TEXT or is_legacy:
                readings[record.source][record.id] = record
        digests: dict[str, str] = {}
        source = f"{source} #{len(readings) + 1}"  # a file exported again may have other ids
        for name, known in readings.items():
            same_count = sum(r.id in known and known[r.id].label == r.label for r in records)
            size = min(len(known), len(records))
            if same_count > size / 2 and same_count + 1 >= MIN_SAME_FILE_FRACTION * size:
                source, digests = name, {id_: r.text_digest for id_, r in known.items()}
        if self.log and self.documents.has_row_numbers:
            rows = self.documents.rows_of([record.id for record in records]).tolist()
            self.new_text_records += [
                Record(
                    kind=TEXT,
                    id=record.id,
                    label=record.label,
                    source=source,
                    text_digest=self.documents.digests[row],
                )
                for record, row in zip(records, rows, strict=True)
                if row >= 0 and record.id not in digests
            ]
        return [record._replace(text_digest=digests.get(record.id, "")) for record in records]

    def _group_by_row(self, index: int) -> None:
        file, by_row = self.files[index], defaultdict(list)
        for record in self.records[index]:
            if record.kind == NOTE:
                self.has_notes, self.document_notes[record.row] = True, record.note
            elif record.row >= 0:
                by_row[record.row].append(record)
        if file is self.log:
            self._logged = by_row
            return
        for row, records in by_row.items():
            if file.is_log:  # another corpus's log contributes only its final label
                records = History([], records).ranked[-1:]
                records = [r._replace(kind=CARRIED) if r.source else r for r in records]
            distinct = {(r.kind, r.question): r for r in records if r.label}  # the last of repeats
            self._current[row] += [
                record._replace(source=self.sources[index], time=file.modified_time)
                for record in distinct.values()
            ]

    def _assign_labels(self, labels: np.ndarray, ranked: dict[int, list[Record]]) -> None:
        row_count, absent = len(labels), []
        reasons, conflicts = np.full(row_count, "", object), np.zeros(row_count, bool)
        for row, answers in ranked.items():
            last = answers[-1]
            label = self.parse(last.label, last.rename_count)
            # An answer that is repeated without a reason keeps its earlier one.
            agreeing = (r for r in answers[::-1] if self.parse(r.label, r.rename_count) == label)
            reason = next((record.reason for record in agreeing if record.reason), "")
            if row < row_count:
                labels[row], reasons[row] = label, reason
                conflicts[row] = has_conflict(answers, self.parse)
            else:
                text = next((r.text for r in self._current.get(row, ()) if r.text), "")
                absent.append((last.id, last.text_digest, text, label, reason, last.file_index))
        rows = self.documents.first_copy if ranked else slice(None)
        self.labels, self.reasons, self.conflicts = labels[rows], reasons[rows], conflicts[rows]
        columns = ["id", "text_digest", "text", "label", "reason", "file_index"]
        self.absent = pd.DataFrame(absent, columns=columns, dtype=object)
        self.document_notes = {
            row: note for row, note in self.document_notes.items() if note and 0 <= row < row_count
        }

    def _build_answers(self) -> pd.DataFrame:
        records = [
            record
            for records in self.records
            for record in records
            if 0 <= record.row < len(self.labels) and record.kind in (ANSWER, CARRIED)
            if record.time or record.reason == AUDIT or (record.reason and record.label)
        ]

        def collect(values: Iterable[object]) -> pd.Series:
            return pd.Series(np.fromiter(values, object, len(records)), dtype=object)

        fields = "reason", "confidence", "audit_size", "audit_draw", "time", "source"
        answers = pd.DataFrame(
            {n: collect(getattr(r, n) for r in records) for n in (*fields, "annotator", "action")}
        )
        return answers.assign(
            row=np.array([record.row for record in records], int),
            label=collect(self.parse(r.label, r.rename_count) for r in records),
            guess=collect(self.parse(r.guess, r.rename_count) for r in records),
            confidence=parse_numbers(answers["confidence"]),
            audit_size=parse_numbers(answers["audit_size"]),
            sheet=collect(
                r.audit_draw.rpartition("-")[0] or f"{r.file_index} {r.source}" for r in records
            ),
        )


def _get_source_name(name: str, log_directory: Path) -> str:
    """Name a file relative to the log, so that moving their directory changes nothing."""
    with suppress(ValueError, OSError):  # on another drive, or not a path
        if Path(name).exists():
            return Path(os.path.relpath(name, log_directory)).as_posix()
    return name
