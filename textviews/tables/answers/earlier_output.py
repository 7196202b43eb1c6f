"""Read an existing output, to find what replacing it would lose."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from textviews._utils.addresses import format_redacted, is_database
from textviews.errors import InputError
from textviews.saving.atomic import LockedError
from textviews.settings import Settings
from textviews.tables.answers.check import checksum_rows, format_checks, parse_checks, parse_numbers
from textviews.tables.answers.files import list_tabs, read_label_file, read_tabs
from textviews.tables.answers.outputs import ANSWER_COLUMNS, find_result_columns, read_texts
from textviews.tables.answers.records import LabelFile, Record
from textviews.tables.columns import (
    AUDIT_DRAW,
    AUDIT_SIZE,
    GUESS_CHECK,
    PREDICTION_CHECK,
    find_column,
    is_log,
    is_review_sheet,
)
from textviews.tables.labels import typed_cells
from textviews.tables.read import fingerprint, read_tables
from textviews.tables.table import FilePath, Table
from textviews.tables.write import read_output

_BATCH_ROWS = 100_000
# The workbook writer sets this fixed date, which any program that saves the file replaces.
_UNSAVED_WORKBOOK_PATTERN = re.compile(rb"<dcterms:modified[^>]*>2000-01-01T")


@dataclass
class EarlierOutput:
    """The content of a file or table that is about to be replaced.

    Attributes
    ----------
    digest : str or None
        Of the file's bytes; None for a table, or if there is no file.
    answers : LabelFile
        The corrections and the carried human labels.
    has_other_edits : bool
        Whether a file differs from what was written in anything but its answers.
    is_label_file : bool
        Whether it is a review sheet or a log.
    columns : tuple of str
    table : Table or None
        The rows of a database table.
    """

    digest: str | None
    answers: LabelFile
    has_other_edits: bool = False
    is_label_file: bool = False
    columns: tuple[str, ...] = ()
    table: Table | None = None

    @property
    def records(self) -> list[Record]:
        return self.answers.records


def digest_file(path: FilePath) -> str | None:
    try:
        has_content = Path(path).is_file() and Path(path).stat().st_size
        return fingerprint(path, Settings()) if has_content else None
    except PermissionError:
        raise LockedError.of(path) from None


def read_earlier_output(
    output: FilePath, settings: Settings, original: Path | None = None
) -> EarlierOutput:
    """Read ``output``. ``original`` is a copy as it was written, in case it has lost its checks."""
    settings = settings.replace(sheet=None, encoding=None, no_header=False)
    earlier = EarlierOutput(None, LabelFile(format_redacted(output), []))
    if is_database(output):
        if table := read_output(output, settings):
            earlier.answers, earlier.table = read_label_file([table], settings), table
        return earlier
    if not (digest := digest_file(output)):
        return earlier

    def select_tables() -> Iterator[Table]:
        try:
            tabs = [table for _, table in read_tabs(output, settings)]
            for table in tabs or read_tables(output, settings, _BATCH_ROWS):
                earlier.columns = columns = tuple(map(str, table.frame.columns))
                earlier.is_label_file |= is_log(columns) or is_review_sheet(columns)
                is_edited = find_edited_rows(table, settings).any()
                has_keys = read_texts(table, settings) or _find_id_column(table, settings)
                table = (
                    _restore_checks(table, original, settings) if original and has_keys else table
                )
                is_ours = earlier.is_label_file or find_result_columns(table.frame)
                earlier.has_other_edits |= bool(is_edited or not is_ours)
                if is_ours and has_keys:
                    yield table
        except InputError:  # not a table, so it can only be kept
            earlier.has_other_edits = True

    earlier.digest, earlier.answers = digest, read_label_file(select_tables(), settings)
    if list_tabs(output):  # a workbook may also have comments, colours and formulas
        with zipfile.ZipFile(output) as workbook:
            names = [name for name in workbook.namelist() if name == "docProps/core.xml"]
            properties = b"".join(map(workbook.read, names))
        is_unsaved = _UNSAVED_WORKBOOK_PATTERN.search(properties)
        earlier.has_other_edits = not is_unsaved
    return earlier


def find_edited_rows(table: Table, settings: Settings) -> np.ndarray:
    """Return a mask of the rows whose cells, answers aside, do not match their row checksum."""
    frame, results = table.frame, find_result_columns(table.frame)
    if results:
        check_column = results.get(PREDICTION_CHECK)
        label_column = find_column(frame, settings.label_column or "label", where=table.name)
        excluded = [label_column, *map(results.get, ANSWER_COLUMNS)]
    else:
        check_column = find_column(frame, GUESS_CHECK, where=table.name)
        excluded = ["label", "guess", AUDIT_SIZE, AUDIT_DRAW]
    written = parse_checks(typed_cells(frame, check_column))["row_checksum"].to_numpy(object)
    cells = frame.drop(columns=[check_column, *excluded], errors="ignore")
    return written != np.array(checksum_rows(cells), object)


def _find_id_column(table: Table, settings: Settings) -> object:
    return find_column(table.frame.columns, settings.id_column, "id", where=table.name)


def _restore_checks(table: Table, original: Path, settings: Settings) -> Table:
    """Give an output that has no check column the checks of the same rows in ``original``."""
    if PREDICTION_CHECK in find_result_columns(table.frame) or is_review_sheet(table.frame.columns):
        return table
    [written] = read_tables(original, settings)
    frame, results = written.frame, find_result_columns(written.frame)
    checks = format_checks(
        typed_cells(frame, results["label_source"]),
        pd.Series(parse_numbers(typed_cells(frame, results["confidence"]))),
        typed_cells(frame, results["predicted_label"]),
        typed_cells(frame, find_column(frame, settings.label_column, "label", where=written.name)),
        read_texts(written, settings),
        frame[[]],
    )

    def list_keys(part: Table) -> list[str]:
        id_column = _find_id_column(part, settings)
        return (
            typed_cells(part.frame, id_column).tolist() if id_column else read_texts(part, settings)
        )

    check_by_key = dict(zip(list_keys(written), checks.tolist(), strict=True))
    name = str(results["predicted_label"]).replace("predicted_label", PREDICTION_CHECK)
    restored = list(map(check_by_key.get, list_keys(table)))
    return replace(table, frame=table.frame.assign(**{name: restored}))
