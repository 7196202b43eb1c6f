"""The check column, which records in each row what was written there.

A check reads ``model:873~1c291ca3e07b55d1:billing``: the label's source, the confidence in
thousandths, checksums of the text and of the row's other cells, and the label. ``<<`` and the label
column's cell follow if that was filled. No spreadsheet converts such a value to a number.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textviews.tables.cells import TEXT, as_stripped, as_text, text_series

# The checksums are optional, because version 0.2 wrote none.
_CHECK_PATTERN = (
    r"(?s)^(?P<source>[a-z ]+):(?P<confidence>\d*)"
    r"(?:~(?P<text_checksum>[0-9a-f]{8})(?P<row_checksum>[0-9a-f]{8}))?"
    r":(?P<prediction>[^<]*)<?<?(?P<label>.*)$"
)
# Timestamps and JSON, which each format and database spells in its own way.
_SERIALIZED_PATTERN = r"^(?:\d{4}-\d\d-\d\d[ t][\d:.+z-]+|\[.*\]|\{.*\})$"


def format_checks(
    source: pd.Series,
    confidence: pd.Series,
    prediction: pd.Series,
    label: pd.Series,
    texts: list[str],
    other_cells: pd.DataFrame,
) -> pd.Series:
    """Return the check of each row. ``other_cells`` has the columns that hold no answer."""

    def quote(cells: pd.Series) -> pa.Array:
        return pc.replace_substring(as_text(cells), "<", "%3C")

    def join(separator: str, *parts: pa.Array) -> pa.Array:
        return pc.binary_join_element_wise(*parts, pa.scalar(separator, TEXT))

    checksums = (pa.array(c, TEXT) for c in (checksum_texts(texts), checksum_rows(other_cells)))
    numbers = join("~", as_text((confidence * 1000).round()), join("", *checksums))
    checks, labels = join(":", as_text(source), numbers, quote(prediction)), quote(label)
    checks = pc.if_else(pc.equal(labels, ""), checks, join("<<", checks, labels))
    return text_series(checks, source.index)


def parse_checks(cells: pd.Series) -> pd.DataFrame:
    """Return a column for each field of the checks, with "" where a cell is not a check."""
    groups = pc.extract_regex(as_text(cells), _CHECK_PATTERN)
    fields = pd.DataFrame(
        {
            field.name: text_series(
                pc.replace_substring(group.fill_null(""), "%3C", "<").cast(TEXT), cells.index
            )
            for field, group in zip(groups.type, groups.flatten(), strict=True)
        }
    )
    return fields.assign(confidence=parse_numbers(fields["confidence"]) / 1000)


def checksum_texts(texts: Iterable[str]) -> list[str]:
    return [f"{zlib.crc32(text.encode()):08x}" for text in texts]


def checksum_rows(frame: pd.DataFrame) -> list[str]:
    """Return a checksum of each row that ignores column order, empty cells and letter case."""
    sums = np.zeros(len(frame), np.uint64)
    for _, column in frame.items():
        codes, distinct = as_stripped(column).str.lower().factorize()
        values = distinct.where(~distinct.str.contains(_SERIALIZED_PATTERN), "").to_numpy(object)
        sums += (pd.util.hash_array(values, categorize=False) * (values != ""))[codes]
    return [f"{value:08x}" for value in (sums >> 32).tolist()]


def parse_numbers(cells: pd.Series) -> np.ndarray:
    codes, distinct = cells.factorize()
    return np.array([parse_number(cell) for cell in distinct], float)[codes]


def parse_number(cell: str) -> float:
    """Parse 0.85 however a spreadsheet saved it, also as 0,85 or 85%. Return NaN on failure."""
    with suppress(ValueError):
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    return np.nan
