"""Normalize label columns: parse serialized lists, and reduce label objects to their names."""

import ast
import json
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.cells import as_text, values
from textviews.tables.codes import combine_label_columns, merge_repeated_columns
from textviews.tables.columns import RESULT_PREFIX, fold
from textviews.tables.formats.exports import convert_label_sleuth
from textviews.tables.table import Table

_LIST = r'^\s*(?:\[|\{\s*"(?:choices|nodes)")'
_MAX_LENGTH = 100_000  # characters; no list of labels is longer, and `literal_eval` is slow
_NON_LABEL_KEYS = {"start", "end", "score", "confidence", "probability"}


def with_lists(table: Table, settings: Settings) -> Table:
    """Return the table with one label column, in which serialized lists are parsed."""
    table = _parse_label_columns(convert_label_sleuth(table), settings)
    return combine_label_columns(merge_repeated_columns(table, settings), settings)


def _parse_label_columns(table: Table, settings: Settings) -> Table:
    label_names = {fold(settings.label_column or "label"), *map(fold, settings.label_columns)}
    list_names = label_names | {"label", "predicted_label", "guess"}
    frame = table.frame
    for position, name in enumerate(table.frame.columns):
        if fold(name).removeprefix(RESULT_PREFIX) not in list_names:
            continue
        column = frame.iloc[:, position]
        if column.dtype.kind in "iufbM":
            continue
        if not pc.match_substring_regex(as_text(column), r"^\s*[\[{]").true_count:
            continue
        cells = [_parse_cell(cell, settings.tag_separator != "") for cell in values(column)]
        if fold(name) in label_names:
            _check_flat(cells, column, table.name)
        frame = frame.copy(deep=False)
        frame.isetitem(position, pd.Series(cells, column.index, object))
    return replace(table, frame=frame)


def _parse_cell(cell: object, parse_text: bool) -> object:
    if parse_text and isinstance(cell, str) and re.match(_LIST, cell) and len(cell) < _MAX_LENGTH:
        cell = _parse_literal(cell)
    # Label Studio's flat exports and GraphQL wrap the list in an object.
    if isinstance(cell, dict) and cell.keys() in ({"choices"}, {"nodes"}):
        [cell] = cell.values()
    if isinstance(cell, list | tuple | np.ndarray):
        return list(map(_get_label_name, cell))
    return _get_label_name(cell)


def _get_label_name(label: object) -> object:
    """Return a label object's ``name``. A span or a score is not a label, and is left as it is."""
    if isinstance(label, dict) and "name" in label and _NON_LABEL_KEYS.isdisjoint(label):
        return label["name"]
    return label


@lru_cache(maxsize=4096)
def _parse_literal(text: str) -> object:
    """Parse a list in JSON, Python or numpy syntax. Return other text, such as [other], as is."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            # numpy leaves out the commas, and Python would join the strings.
            found = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ",", text.strip()))
        if isinstance(found, list):
            return found
    return text


def _check_flat(cells: list[object], column: pd.Series, name: str) -> None:
    lists = [cell for cell in cells if isinstance(cell, list) and cell]
    # Copies of one list, such as a lone [0, 1], may well be tags.
    is_even = len(set(map(len, lists))) == 1 and len(lists[0]) > 1
    is_even = is_even and lists.count(lists[0]) < len(lists)
    numbers = (isinstance(n, Real) and 0 <= float(n) <= 1 for cell in lists for n in cell)
    if is_even and all(numbers):
        raise InputError(
            f"Column {column.name!r} of {name} holds a 0 or 1, or a score, for each class. "
            "List the names of a row's classes instead."
        )
    for row, cell in zip(column.index, cells, strict=True):
        parts = cell if isinstance(cell, list) else [cell]
        if any(isinstance(part, dict | list | tuple | np.ndarray) for part in parts):
            raise InputError(
                f"{name}, row {row}: column {column.name!r} holds nested values, such as spans or "
                "scores. Give --label-column a column with a class or a list of classes a row."
            )
