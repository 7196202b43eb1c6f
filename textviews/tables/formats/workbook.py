"""Read Excel's and OpenDocument's workbooks."""

import re
import zipfile
from typing import IO, Any

import pandas as pd
from python_calamine import (
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.cells import cell_text
from textviews.tables.columns import fold, is_ours
from textviews.tables.formats.header import HEADER_ROWS, Body, check_header, find_header, numbered
from textviews.tables.table import Table, column_names, empty_rows


def read_workbook(file: IO[bytes], name: str, settings: Settings) -> Table:
    """Read one sheet, keeping its numbers and dates as such."""
    _check_size(file, name)
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    title, others = _choose_sheet(book, name, settings)
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    known, _, position = find_header(rows, settings)
    header = [cell_text(_value(cell)) for row in rows[position : position + 1] for cell in row]
    if settings.no_header:
        position, header = -1, numbered(len(header), settings)
    else:
        check_header(rows, known, name, settings)
    filled = {n: row for n, row in enumerate(rows, 1) if n > position + 1 and _is_filled(row)}
    _fill_merged(filled, merged)

    body = Body(header, name, settings)
    records = ((number, list(map(_value, row))) for number, row in filled.items())
    documents = dict(records if is_ours(header) else body.documents(records))
    names = column_names(header, settings, name)
    frame = pd.DataFrame(list(documents.values()), list(documents), names, dtype=object)
    used = frame.notna().any().to_numpy() | [bool(cell.strip()) for cell in header]

    template = "{file}: sheet {sheet!r}, "
    template += "no header." if settings.no_header else "header in row {header}."
    template += " Not read: {others:list}; choose with --sheet." if others else ""
    notes = [Note("format", template, file=name, sheet=title, header=position + 1, others=others)]
    notes += empty_rows(name, len(rows[position + 1 :]) - len(filled)) + body.notes
    notes += _errors({number: filled[number] for number in documents}, names, name, settings)
    return Table(name, frame.loc[:, used] if header else frame, notes)


def _top(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    return sheet.to_python(skip_empty_area=False, nrows=HEADER_ROWS)


def _is_filled(row: list[Any]) -> bool:
    return any(str(cell).strip() for cell in row)


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, CellError):
        return cell.value
    return None if cell == "" else cell


def _fill_merged(rows: dict[int, list[Any]], ranges: list[Any]) -> None:
    """Give each row the value that a merged cell shows beside it."""
    for (top, left), (bottom, _) in ranges:
        if left < len(first := rows.get(top + 1, [])):
            for number in filter(rows.__contains__, range(top + 2, bottom + 2)):
                rows[number][left] = first[left]


def _errors(
    rows: dict[int, list[Any]], columns: list[str], name: str, settings: Settings
) -> list[Note]:
    """Refuse a failed formula that would become a class or an id, and point out the others."""
    errors = [
        (number, column, cell.value)
        for number, row in rows.items()
        if CellError in map(type, row)
        for column, cell in zip(columns, row, strict=True)
        if isinstance(cell, CellError)
    ]
    label, id_ = fold(settings.label_column or "label"), fold(settings.id_column or "id")
    others = []
    for number, column, error in errors:
        where = f"{name}, row {number}: column {column!r} holds the error {error}. Mend its formula"
        if fold(column) == id_:
            raise InputError(f"{where}.")
        if fold(column) != label:
            others.append(f"row {number}, {column}")
        elif settings.unlabeled is None or error not in settings.unlabeled:
            raise InputError(f"{where} or, if it means no label, add --unlabeled '{error}'.")
    template = "{file}: a formula's error, such as #N/A, is read as text in {cells:list}."
    return [Note("error cells", template, warns=True, file=name, cells=others)] if others else []


def _check_size(file: IO[bytes], name: str) -> None:
    from xlsxwriter.utility import xl_cell_to_rowcol

    if not zipfile.is_zipfile(file):  # .xls, whose sheets are small
        return
    with zipfile.ZipFile(file) as archive:
        limits.check_archive_size(name, archive)
        for part in archive.infolist():
            with archive.open(part) as xml:
                extent = re.search(rb'dimension ref="\w+:([A-Z]+\d+)"', xml.read(4096))
            corner = extent[1].decode() if extent else "A1"
            row, column = xl_cell_to_rowcol(corner)
            if (row + 1) * (column + 1) > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches cell {corner}, past the limit of "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _choose_sheet(book: CalamineWorkbook, name: str, settings: Settings) -> tuple[str, list[str]]:
    """Return the sheet to read, and the visible ones that the user may not know were left."""
    if settings.sheet is not None:
        for title in book.sheet_names:
            if fold(title) == fold(settings.sheet):
                return title, []
        raise InputError(
            f"{name} has no sheet {settings.sheet!r}. "
            f"Give --sheet one of {listing(book.sheet_names, 30)}."
        )
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(titles) < 2:
        return (titles or book.sheet_names)[0], []
    headers = [find_header(_top(book, title), settings) for title in titles]
    fits = [(header.known > 0, header.filled > 0) for header in headers]
    best = [title for title, fit in zip(titles, fits, strict=True) if fit == max(fits)]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listing(best, 30)}. "
            "Choose one with --sheet, or save it as a file of its own."
        )
    return best[0], [title for title in titles if title not in best]
