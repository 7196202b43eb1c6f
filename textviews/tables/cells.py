"""A column's cells as text, and text that a spreadsheet will not run."""

import datetime
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textviews.errors import InputError

TEXT = pa.large_string()

# Leading apostrophes count as part of a formula, so that adding one can always be undone.
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠](?s:.))"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
# Arrow spells numbers from here up with an exponent, which would spoil an id.
_EXPONENT_FROM = 1e10


def values(column: pd.Series) -> list[object]:
    """Return a column as Python values, with None for every kind of missing value."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series(pa.array(column).to_pylist(), dtype=object)
    return column.astype(object).where(column.notna(), None).tolist()


def as_text(column: pd.Series) -> pa.Array:
    """Spell a column's cells as a person would type them: "" if missing, and 7 for 7.0."""
    kind = pd.api.types.infer_dtype(column)
    try:
        if column.dtype == bool:
            cells = pc.if_else(column.to_numpy(), "True", "False").cast(TEXT)
        elif kind == "string" or _is_spelled_alike(column, kind):
            cells = pa.array(column, from_pandas=True).cast(TEXT)
        else:
            cells = pa.array(map(cell_text, values(column)), TEXT)
    except UnicodeEncodeError as error:
        row = next(row for row, cell in column.items() if cell_text(cell) == error.object)
        raise broken_character(f"Column {column.name!r}, row {row}") from None
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    return cells.fill_null("")


def as_stripped(column: pd.Series) -> pd.Series:
    """Return `as_text` without the spaces around each cell, on the column's own index."""
    return text_series(pc.utf8_trim_whitespace(as_text(column)), column.index)


def text_series(cells: pa.Array, index: pd.Index) -> pd.Series:
    """Wrap Arrow strings without copying them."""
    return pd.Series(cells, index=index, dtype=pd.StringDtype("pyarrow"))


def cell_text(value: object) -> str:
    """Spell one value."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case bytes():
            return value.decode(errors="backslashreplace")
        case dict() | list() | tuple() | np.ndarray():
            return to_json(value)
    return str(value)


def _jsonable(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value.isoformat() if isinstance(value, datetime.date) else cell_text(value)


_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_jsonable).encode


def to_json(value: object) -> str:
    """Return valid JSON, which has no NaN (it becomes null) or infinity (it becomes text)."""
    try:
        return _strict_json(value)
    except ValueError:
        loose = json.dumps(value, default=_jsonable)
        return _strict_json(json.loads(loose, parse_constant=lambda c: None if c == "NaN" else c))


def broken_character(where: str) -> InputError:
    """Return the error for text that no Unicode file can hold."""
    return InputError(
        f"{where} holds half of a character (a lone surrogate), as when an emoji is cut in two. "
        "Remove it."
    )


def escape(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would take for a formula."""
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not risky.true_count:
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def unescape(cells: pa.Array) -> pa.Array:
    """Undo `escape`."""
    escaped = pc.match_substring_regex(cells, f"^'{_FORMULA}")
    if not escaped.true_count:
        return cells
    return pc.if_else(escaped, pc.utf8_replace_slice(cells, 0, 1, ""), cells)


def _is_spelled_alike(column: pd.Series, kind: str) -> bool:
    """Tell numbers that Arrow spells as `cell_text` does, and many times faster."""
    if kind == "integer" and column.dtype == object:
        return all(type(cell) is int and abs(cell) < 2**63 for cell in column.to_numpy())
    if column.dtype.kind == "f":
        return not (column.abs() >= _EXPONENT_FROM).any()
    return column.dtype.kind in "iu"
