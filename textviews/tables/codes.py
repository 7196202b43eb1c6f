"""Combine the columns or rows over which a survey spreads one document's tags."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

import pandas as pd

from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import NONE, Settings
from textviews.tables.classes import class_key
from textviews.tables.columns import find_column, fold, get_content_names, is_ours, missing_column
from textviews.tables.labels import as_list, label_text, names_in, typed_cells, without_markers
from textviews.tables.table import Table

_TRUE_VALUES = {"1", "true", "yes", "y", "x"}
_FALSE_VALUES = {"0", "false", "no", "n"}


def merge_repeated_columns(table: Table, settings: Settings) -> Table:
    """Merge text columns that share a name into one text, and label columns into tags."""
    frame = table.frame
    text_names = set(map(fold, settings.text_column or ["text"]))
    for name in frame.columns[frame.columns.duplicated()].unique():
        if fold(name) not in get_content_names(settings):
            continue
        copies = frame[name].set_axis(range(frame[name].shape[1]), axis="columns")
        columns = [typed_cells(copies, column) for column in copies]
        if fold(name) in text_names:
            merged: list = ["\n".join(filter(None, row)) for row in zip(*columns, strict=True)]
        else:
            merged = _collect_tags([without_markers(c, settings) for c in columns], settings)
        frame = frame.loc[:, ~(frame.columns.duplicated() & (frame.columns == name))].copy()
        frame[name] = pd.Series(merged, frame.index, object)
    return replace(table, frame=frame)


def combine_label_columns(table: Table, settings: Settings) -> Table:
    """Add the column ``settings.label_column``, with the tags of all ``settings.label_columns``.

    A column of 0 and 1 gives its own name. A row with 0 in all of them has the label `NONE`.
    """
    frame = table.frame
    found = {name: find_column(frame, name, where=table.name) for name in settings.label_columns}
    if all(column is None for column in found.values()):  # the labels may be in another file
        return table
    for name in (name for name, column in found.items() if column is None):
        raise missing_column(frame.columns, name, "label", table.name)
    columns = {c: without_markers(typed_cells(frame, c), settings) for c in found.values()}
    is_negative = pd.concat(columns.values(), axis="columns").ne("").all(axis="columns")
    for column in _find_indicator_columns(columns, table.name):
        is_true = columns[column].map(class_key).isin(_TRUE_VALUES)
        columns[column] = is_true.map({True: label_text([str(column).strip()]), False: ""})
    tags = _collect_tags(columns.values(), settings)
    labels = [row or [NONE] * negative for row, negative in zip(tags, is_negative, strict=True)]
    combined = {str(settings.label_column): pd.Series(labels, frame.index, object)}
    return replace(table, frame=frame.assign(**combined))


def unite_label_rows(table: Table, settings: Settings) -> Table:
    """Apply `unite_tags` to the rows of a label file that share their id, text and annotator."""
    frame, name = table.frame, table.name
    label_column = find_column(frame, settings.label_column, "label", where=name)
    key_columns = [
        find_column(frame, settings.id_column, "id", where=name),
        find_column(frame, "annotator", where=name),
        *(find_column(frame, text, where=name) for text in settings.text_column or ["text"]),
    ]
    if label_column is None or is_ours(frame):
        return table
    labels = without_markers(typed_cells(frame, label_column), settings)
    keys = zip(*(typed_cells(frame, column) for column in key_columns), strict=True)
    if (united := unite_tags(labels, keys, settings)).equals(labels):
        return table
    frame = frame.copy()
    frame[label_column] = united
    return replace(table, frame=frame)


def unite_tags(labels: pd.Series, keys: Iterable[Hashable], settings: Settings) -> pd.Series:
    """Give each labelled row the tags of all rows that share its key, if the labels are tags."""
    if not has_tags(labels, settings):
        return labels
    rows = list(zip(keys, labels.tolist(), strict=True))
    cells_by_key = defaultdict(list)
    for key, cell in rows:
        if cell:
            cells_by_key[key].append(cell)
    united = {
        key: label_text(_merge_names(cells, settings))
        for key, cells in cells_by_key.items()
        if len(set(cells)) > 1
    }
    cells = [cell and united.get(key, cell) for key, cell in rows]
    return pd.Series(cells, labels.index, labels.dtype)


def has_tags(labels: pd.Series, settings: Settings) -> bool:
    """Return whether a document may have several labels."""
    separator = settings.tag_separator
    return bool(separator) or any(len(as_list(c, separator) or ()) > 1 for c in labels.unique())


def _collect_tags(columns: Iterable[pd.Series], settings: Settings) -> list[list[str]]:
    return [_merge_names(cells, settings) for cells in zip(*columns, strict=True)]


def _merge_names(cells: Iterable[str], settings: Settings) -> list[str]:
    names = (name for cell in cells if cell for name in names_in(cell, settings.tag_separator))
    return list(dict.fromkeys(names))


def _find_indicator_columns(columns: dict[Hashable, pd.Series], table_name: str) -> list[Hashable]:
    """Return the columns of 0 and 1. Refuse a column that is only nearly one."""
    indicators, has_numeric_codes = [], False
    for column, cells in columns.items():
        counts = cells[cells != ""].value_counts().rename(class_key)
        is_indicator_value = counts.index.isin(_TRUE_VALUES | _FALSE_VALUES)
        others = counts.index[~is_indicator_value]
        if others.empty:
            indicators.append(column)
        elif 2 * counts[is_indicator_value].sum() > counts.sum() and _FALSE_VALUES & {
            *counts.index
        }:
            raise InputError(
                f"Column {column!r} of {table_name} holds mostly 0 and 1, but also "
                f"{listing(others)}. Correct those cells, or give --unlabeled for each value that "
                "means no code."
            )
        has_numeric_codes |= any(value.isdigit() for value in others)
    # Beside numeric codes, a column that holds only 1 holds the code 1.
    return [] if has_numeric_codes else indicators
