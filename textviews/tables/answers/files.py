"""Read label files, sheets, outputs and logs into records."""

import os
import re
import zipfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from textviews._utils.addresses import get_local_path
from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.answers.check import parse_checks, parse_numbers
from textviews.tables.answers.edits import find_typed_labels
from textviews.tables.answers.log_file import has_log_header, parse_log, read_log_table
from textviews.tables.answers.outputs import parse_table, read_texts
from textviews.tables.answers.paths import label_paths
from textviews.tables.answers.records import (
    ANSWER,
    CARRIED,
    CORRECTION,
    LabelFile,
    Record,
    digest_text,
    format_time,
)
from textviews.tables.codes import unite_label_rows
from textviews.tables.columns import (
    AUDIT_DRAW,
    AUDIT_SIZE,
    GUESS_CHECK,
    find_column,
    fold,
    is_log,
    is_review_sheet,
    own_results,
)
from textviews.tables.labels import (
    check_classes,
    check_markers,
    label_key,
    typed_cells,
    without_markers,
)
from textviews.tables.read import read_tables
from textviews.tables.table import Table

_DIGEST_PATTERN = re.compile(r"doc-[0-9a-f]{16}")


def read_label_files(sources: Iterable[Any], settings: Settings) -> list[LabelFile]:
    """Read files, directories, patterns, tables and logs, in order."""
    return [file for source in label_paths(sources) for file in _read_source(source, settings)]


def _read_source(source: Any, settings: Settings) -> list[LabelFile]:
    if isinstance(source, LabelFile):
        return [source]
    if hasattr(source, "read_label_file"):  # an AnswerLog
        return [source.read_label_file(settings)]
    path, settings_without_layout = _get_file(source), settings.replace(no_header=False, query=None)
    tabs = {
        tab: table
        for tab, table in read_tabs(source, settings_without_layout)
        if _has_labels(table, settings)
    }
    if path and has_log_header(path):
        files = [read_label_file([read_log_table(path)], settings)]
    elif tabs:
        selected = [tab for tab in tabs if fold(tab) == fold(settings.sheet)] or list(tabs)
        file = read_label_file([tabs[tab] for tab in selected], settings)
        skipped = [tab for tab in list_tabs(source) if tab not in selected]
        template = "{file}: read {read:list}" + ("; not read: {left:list}." if skipped else ".")
        facts = {"file": file.name, "read": selected, "left": skipped}
        note = Note("tabs", template, warns=len(selected) < len(tabs), **facts)
        files = [replace(file, notes=[note, *(other for other in file.notes if other.warns)])]
    else:
        tables = read_tables(source, settings_without_layout.replace(sheet=None))
        files = [read_label_file([table], settings) for table in tables]
    modified_time = format_time(datetime.fromtimestamp(path.stat().st_mtime, UTC)) if path else ""
    return [replace(file, modified_time=modified_time) for file in files]


def list_tabs(source: object) -> list[str]:
    """Return the names of a workbook's visible tabs, and an empty list for any other source."""
    if (path := _get_file(source)) and zipfile.is_zipfile(path):
        with suppress(CalamineError), path.open("rb") as file:
            tabs = CalamineWorkbook.from_filelike(file).sheets_metadata
            return [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
    return []


def read_tabs(source: Any, settings: Settings) -> Iterator[tuple[str, Table]]:
    """Yield the tabs that are tables, if ``source`` is a workbook with several tabs."""
    tabs = list_tabs(source)
    for tab in tabs if len(tabs) > 1 else ():
        with suppress(InputError):
            [table] = read_tables(source, settings.replace(sheet=tab))
            frame = table.frame.set_axis([f"{row} of {tab!r}" for row in table.frame.index])
            yield tab, replace(table, frame=frame)


def _get_file(source: object) -> Path | None:
    path = get_local_path(source)
    return path if path and os.access(path, os.R_OK) and path.is_file() else None


def _has_labels(table: Table, settings: Settings) -> bool:
    names = set(map(fold, table.frame.columns))
    labels = names & {"label", GUESS_CHECK, fold(settings.label_column or "label")}
    keys = names & {"id", "text", *map(fold, [settings.id_column or "id", *settings.text_column])}
    return bool((labels or own_results(names)) and keys)


def read_label_file(tables: Iterable[Table], settings: Settings) -> LabelFile:
    """Read the tabs or batches of one file. Refuse a file that gives a document two labels."""
    records: list[Record] = []
    notes: list[Note] = []
    blank_keys: set[str] = set()
    first_answers: dict[tuple[str, ...], tuple[Hashable, Record]] = {}
    name, label_column = "", None
    for table in (unite_label_rows(table, settings) for table in tables):
        name, frame = table.name, table.frame
        if is_log(frame.columns):
            return LabelFile(name, parse_log(frame, settings), is_log=True)
        label_column = _find_column(table, "label", settings.label_column)
        read_fields = _read_sheet if is_review_sheet(frame.columns) else _read_table
        fields, table_notes = read_fields(table, label_column, settings)
        notes += table_notes
        check_classes(fields["label"], settings, f"Column {label_column!r} of {name}")

        texts, id_column = (
            read_texts(table, settings),
            _find_column(table, "id", settings.id_column),
        )
        if id_column is None and len(texts) < len(frame):
            raise _make_missing_column_error(table, "id", settings.id_column)
        fields = fields.assign(
            id=typed_cells(frame, id_column).array,
            text=pd.array(texts or [""] * len(frame), "string"),
            annotator=typed_cells(frame, _find_column(table, "annotator")).array,
        )
        is_blank = ((fields["label"] == "") & (fields["reason"] == "")).to_numpy(bool)
        if not own_results(frame.columns):
            keys = fields.loc[is_blank, "text" if id_column is None else "id"].tolist()
            blank_keys.update(map(digest_text, keys) if id_column is None else keys)
        for row, record in zip(frame.index[~is_blank], _to_records(fields[~is_blank]), strict=True):
            records.append(record)
            if record.label and record.kind == ANSWER and (record.id or record.reason):
                key = record.id, record.text_digest, record.input_label, record.annotator
                first_row, first = first_answers.setdefault(key, (row, record))
                if first is not record and (
                    label_key(first.label, settings.tag_separator)
                    != label_key(record.label, settings.tag_separator)
                ):
                    raise InputError(
                        f"{name}, rows {first_row} and {row} give the id "
                        f"{record.id or record.text_digest!r} different labels: "
                        f"{first.label!r}, {record.label!r}. Keep one."
                    )
    return LabelFile(name, records, label_column, notes, blank_keys)


def _to_records(fields: pd.DataFrame) -> Iterator[Record]:
    columns = {str(name): cells.tolist() for name, cells in fields.items()}
    # An id that is a digest identifies the text, whatever a spreadsheet did to the text cell.
    columns["text_digest"] = [
        id_ if _DIGEST_PATTERN.fullmatch(id_) else text and digest_text(text)
        for id_, text in zip(columns["id"], columns["text"], strict=True)
    ]
    defaults = Record._field_defaults
    return map(Record, *(columns.get(name, repeat(defaults[name])) for name in Record._fields))


def _find_column(table: Table, default: str, configured: str | None = None) -> Hashable | None:
    names = (default, configured) if is_review_sheet(table.frame.columns) else (configured, default)
    return find_column(table.frame.columns, *names, where=table.name)


def _make_missing_column_error(table: Table, role: str, configured: str | None) -> InputError:
    """Advise renaming the column, because the column options also apply to the input."""
    names = " or ".join(map(repr, dict.fromkeys([configured or role, role])))
    return InputError(
        f"{table.name} has no column {names}; its columns are "
        f"{listing(table.frame.columns, 30) or 'none'}. Rename its {role} column to {names}."
    )


def _read_table(
    table: Table, label_column: Hashable | None, settings: Settings
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the record fields of a plain label file or an output."""
    if label_column is None and not own_results(table.frame.columns):
        raise _make_missing_column_error(table, "label", settings.label_column)
    parsed = parse_table(table, settings, "label")
    check_markers(
        parsed.labels.value_counts(), settings, f"Column {label_column!r} of {table.name}"
    )
    notes = [note for note in parsed.table.notes if note.kind != "earlier output"]
    fields = pd.DataFrame({"label": parsed.labels.array, "reason": ""})
    if (checks := parsed.checks) is None:
        return fields, notes
    is_corrected = (checks["typed"] != "") | checks["is_withdrawn"]
    was_human = checks["source"] == "human"
    is_guess = is_corrected & ~was_human
    return fields.assign(
        label=fields["label"].mask(checks["is_withdrawn"], ""),
        kind=np.where(is_corrected, ANSWER, CARRIED),
        reason=np.where(is_corrected, CORRECTION, ""),
        guess=checks["prediction"].where(is_guess, ""),
        confidence=typed_cells(checks, "confidence").where(is_guess, ""),
        replaces=checks["prediction"].where(is_corrected & was_human, ""),
        input_label=checks["label"],
        text_checksum=checks["text_checksum"],
    ), notes


def _read_sheet(
    table: Table, label_column: Hashable | None, settings: Settings
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the record fields of a review sheet, with each question as it was written."""
    names = "reason", "guess", "confidence", AUDIT_SIZE, AUDIT_DRAW, GUESS_CHECK
    cells = pd.DataFrame({n: typed_cells(table.frame, _find_column(table, n)).array for n in names})
    reasons, written = cells["reason"].str.lower(), parse_checks(cells[GUESS_CHECK])
    has_check = written["source"] != ""
    # Without a check, a guess is known to be typed only where none can have been written.
    unchecked_guesses = cells["guess"].mask(reasons == "representative", "")
    written = written.assign(
        prediction=written["prediction"].where(has_check, unchecked_guesses),
        confidence=np.where(has_check, written["confidence"], parse_numbers(cells["confidence"])),
    )
    labels = without_markers(typed_cells(table.frame, label_column), settings).array
    current = cells.assign(label=labels, prediction=cells["guess"], source=written["source"])
    fields = cells[[AUDIT_SIZE, AUDIT_DRAW]].assign(
        label=find_typed_labels(current, written, read_texts(table, settings), settings, table),
        guess=written["prediction"],
        confidence=typed_cells(written, "confidence"),
        reason=written["source"].where(has_check, reasons),
        text_checksum=written["text_checksum"],
    )
    is_ambiguous = ~has_check & (fields["label"] == "") & (fields["guess"] != "")
    rows = table.frame.index[is_ambiguous.to_numpy(bool)]
    if rows.empty:
        return fields, table.notes
    template = (
        "{file} has no guess_check, so a class typed over a guess cannot be told from ours: "
        "{rows:#row} without a label (first: row {first_row}) stay unanswered."
    )
    note = Note(
        "no check", template, warns=True, file=table.name, rows=len(rows), first_row=rows[0]
    )
    return fields, [*table.notes, note]
