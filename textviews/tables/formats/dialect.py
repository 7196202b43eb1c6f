"""Which character separates a file's cells, and whether its quotes mean anything."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.header import HEADER_ROWS, find_header

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# For a table of one column, whose commas are just text.
NO_DELIMITER = "\x1f"


def first_lines(text: Text) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_DOCUMENT_CHARACTERS))
    return list(islice(text.lines(checked=False), 2 * HEADER_ROWS))


def parse(top: Sequence[str], **dialect: Any) -> list[list[str]]:
    """Parse the first lines leniently, to see how a dialect fits."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(top, **dialect))
    return rows


def find_delimiter(top: Sequence[str], settings: Settings) -> str:
    """Go by the header, as `csv.Sniffer` falls for the commas and quotes of prose."""
    if settings.no_header:
        return even_delimiter(top) or NO_DELIMITER
    headers = {d: find_header(parse(top, delimiter=d), settings) for d in DELIMITERS}
    best = max(DELIMITERS, key=lambda d: headers[d][:2])
    return best if headers[best].known else even_delimiter(top) or best


def even_delimiter(top: Sequence[str]) -> str | None:
    """Return the delimiter that gives the most rows one width, if it does so for most."""

    def share(delimiter: str) -> float:
        widths = [len(row) for row in parse(top, delimiter=delimiter) if row]
        return max((widths.count(w) / len(widths) for w in set(widths) - {1}), default=0)

    # Of equals the rarest in prose wins, and a few tabs are no accident unless another fits all.
    best = max("\t|;,", key=lambda d: (share(d) == 1, share(d) * (3 if d == "\t" else 1)))
    return best if share(best) > (0.15 if best == "\t" else 0.5) else None


def is_unquoted(text: Text, position: int, width: int) -> bool:
    """Tell whether a TSV file takes quotes as typed, as most programs but spreadsheets write it.

    It does if reading them as quoting fails, or makes rows that every line is not.
    """
    # Only quoting puts a line break in a row that has all its tabs, and none to spare.
    for row in parse(first_lines(text), delimiter="\t", strict=True):
        if len(row) == width > 1 and "\n" in (cells := "".join(row)) and "\t" not in cells:
            return False
    # Only a line with a quote can open or close a cell, and most files have no more to settle.
    quoted = (line for line in text.lines(checked=False) if '"' in line)
    with suppress(csv.Error):
        joined = map("".join, csv.reader(quoted, "excel-tab", strict=True))
        if not any("\t" in row or "\n" in row or "\r" in row for row in joined):
            return False
    lines = islice(text.lines(checked=False), position, None)
    is_full = all(line.count("\t") == width - 1 for line in lines if line.strip())
    reader = csv.reader(islice(text.lines(checked=False), position, None), "excel-tab", strict=True)
    try:
        # Rows may be missing where a quoted cell holds tabs, unless it doubles a quote too.
        suspects = [
            (number, cell)
            for number, row in enumerate(reader, position + 1)
            for cell in row
            if "\t" in cell and '"' not in cell
        ]
    except csv.Error as error:
        # No writer puts text after a closing quote, but a file that was cut short ends in a cell.
        return is_full or "expected after" in str(error)
    for number, cell in [] if is_full else suspects:
        if cell.count("\n") > 1 and all("\t" in line for line in cell.split("\n")[1:-1]):
            raise InputError(
                f"{text.name}, row {number} opens a quote that takes in the rows below it. If they "
                "are rows, give each all its tabs; if they are one cell, save the file as CSV."
            )
    return is_full and bool(suspects)
