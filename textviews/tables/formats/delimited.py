"""CSV and its relatives.

The standard parser is used because it is the strict one: pandas and Arrow let a stray quote
swallow the rows that follow it.
"""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.cells import TEXT, as_text, escape, text_series, unescape
from textviews.tables.columns import is_ours
from textviews.tables.formats import dialect as dialects
from textviews.tables.formats.decoding import Text, UndecodableError
from textviews.tables.formats.header import (
    HEADER_ROWS,
    Body,
    Record,
    check_header,
    find_header,
    numbered,
)
from textviews.tables.table import Table, batched, column_names, empty_rows

# Rows written at a time: more take more memory, fewer take more calls.
_CHUNK_ROWS = 5_000


def read_delimited(text: Text, settings: Settings, rows: int | None) -> Iterator[Table]:
    """Read every cell as text, exactly as typed."""
    name, top = text.name, dialects.first_lines(text)
    dialect: dict[str, Any] = {"delimiter": dialects.find_delimiter(top, settings)}
    head = dialects.parse(top, **dialect)
    known, _, position = find_header(head, settings)
    header = head[position] if head else []
    ours = is_ours(header)
    if dialect["delimiter"] == "\t" and not ours:
        start = 0 if settings.no_header else position
        if dialects.is_unquoted(text, start, len(header)):
            dialect["quoting"] = csv.QUOTE_NONE
    if len(header) == 1:
        dialect["delimiter"] = dialects.NO_DELIMITER
    elif not settings.no_header:
        dialect["skipinitialspace"] = all(cell.startswith(" ") for cell in header[1:] if cell)
    head = dialects.parse(top, **dialect)

    if settings.no_header:
        position, header = -1, numbered(max(map(len, head), default=1), settings)
        fields = len(header)
    else:
        check_header(head, known, name, settings)
        header, fields = _header(text, dialect, head, position)
    names = column_names(unescape(pa.array(header)).to_pylist() if ours else header, settings, name)

    notes = [*text.notes, _reading_note(text, dialect, position)]
    empty: list[int] = []
    records = _filled(islice(_records(text, dialect), position + 1, None), empty)
    body = Body(header, name, settings)
    for batch in batched(records if ours else body.documents(records), rows):
        frame, remarks = _frame(batch, names, fields, name)
        if ours:
            frame = frame.apply(lambda cells: text_series(unescape(as_text(cells)), cells.index))
        yield Table(name, frame, notes + empty_rows(name, len(empty)) + body.take_notes() + remarks)
        notes = []
        empty.clear()


def _header(
    text: Text, dialect: dict[str, Any], head: list[list[str]], position: int
) -> tuple[list[str], int]:
    """Return the header's cells, and how many fields a row may have.

    Some exports end every line with a delimiter, which adds a field but not a column.
    """
    header = [[], *(cells for _, cells in islice(_records(text, dialect), position + 1))][-1]
    below = [len(row) for row in head[position + 1 : HEADER_ROWS] if any(row)]
    fields = max(len(header), min(below) if len(below) > 1 else 0)
    if header and not header[-1].strip():
        rest = islice(_records(text, dialect), position, None)
        used = (
            n for _, row in rest for n, cell in enumerate(row[: len(header)], 1) if cell.strip()
        )
        header = header[: max(used, default=0)]
    return header, fields


def _reading_note(text: Text, dialect: dict[str, Any], position: int) -> Note:
    return Note(
        "format",
        "{file}: {encoding}, separated by {separator}, "
        + ("quotes as typed, " if "quoting" in dialect else "")
        + ("header in row {header}." if position >= 0 else "no header."),
        file=text.name,
        encoding=text.encoding,
        separator=dialects.DELIMITERS.get(dialect["delimiter"], "line ends"),
        header=position + 1,
    )


def _records(text: Text, dialect: dict[str, Any]) -> Iterator[Record]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(text.lines(), strict=True, **dialect), 1):
            yield number, cells
    except UndecodableError as error:
        raise text.make_decoding_error(f"row {number + 1}", error.invalid_byte) from None
    except csv.Error as error:
        where = f"{text.name}, row {number + 1}"
        if "field limit" in str(error):
            raise limits.too_long(where) from None
        raise InputError(
            f"{where} has an unclosed quote, or text after a closing one. "
            'Put the whole cell in quotes, and double each quote inside it ("").'
        ) from None


def _filled(records: Iterable[Record], empty: list[int]) -> Iterator[Record]:
    for record in records:
        if record[1] and (record[1][0].strip() or any(map(str.strip, record[1]))):
            yield record
        else:
            empty.append(record[0])


def _frame(
    records: Iterable[Record], names: list[str], fields: int, name: str
) -> tuple[pd.DataFrame, list[Note]]:
    """Make rows as wide as the header: pad short ones, and refuse long ones."""
    width = len(names)
    numbers, short = [], []
    flat: list[str] = []
    for number, cells in records:
        if len(cells) < width:
            short.append(number)
            cells += [""] * (width - len(cells))
        elif len(cells) > width:
            if len(cells) > fields or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{name}, row {number} has {len(cells)} fields, but the header has "
                    f"{fields if len(cells) > fields else width}. Put quotes around a cell that "
                    "holds the separator, or name the column."
                )
            del cells[width:]
        numbers.append(number)
        flat += cells

    template = (
        "{file}: {rows:#row} had fewer fields than the header (first: row {first_row}); "
        "the missing cells are empty."
    )
    notes = [
        Note("short rows", template, file=name, rows=len(short), first_row=n) for n in short[:1]
    ]
    index = pd.Index(numbers, dtype=int)
    columns = {
        start: text_series(pa.array(flat[start::width], TEXT), index) for start in range(width)
    }
    return pd.DataFrame(columns, index).set_axis(names, axis="columns"), notes


def write_delimited(
    frames: Iterable[pd.DataFrame], file: IO[bytes], delimiter: str, escape_formulas: bool
) -> None:
    """Write UTF-8, with quotes only around the cells that need them.

    Arrow's own writer quotes every text, and the standard one is up to five times slower.
    """

    def write(columns: list[pa.Array]) -> None:
        cells = [_quote(escape(column) if escape_formulas else column) for column in columns]
        cells[-1] = _join(cells[-1], "\n")
        rows = _join(*cells, separator=delimiter)
        # Arrow keeps the rows end to end in one buffer, which is the file's content.
        file.write(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()])

    for number, frame in enumerate(frames):
        if number == 0:
            write([pa.array([str(column)], TEXT) for column in frame.columns])
        for start in range(0, len(frame), _CHUNK_ROWS):
            write([as_text(cells) for _, cells in frame.iloc[start : start + _CHUNK_ROWS].items()])


def _quote(cells: pa.Array) -> pa.Array:
    # Every delimiter counts, since a spreadsheet may split on another one than ours.
    special = pc.match_substring_regex(cells, r'[",;|\t\r\n\x1f]|^ ')
    if not special.true_count:
        return cells
    return pc.if_else(special, _join('"', pc.replace_substring(cells, '"', '""'), '"'), cells)


def _join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    typed = [pa.scalar(p, TEXT) if isinstance(p, str) else p for p in (*parts, separator)]
    return pc.binary_join_element_wise(*typed)
