"""What a label cell says: nothing, a class or several tags.

Cells are handled as text, a list as JSON, so that each distinct one is looked at once.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from textviews._utils.wording import count, listing
from textviews.errors import InputError
from textviews.settings import NONE, Settings
from textviews.tables import limits
from textviews.tables.cells import as_stripped, cell_text, to_json
from textviews.tables.classes import class_key

type Label = str | tuple[str, ...] | None

# What databases and libraries write for a missing value.
_MARKER = re.compile(
    r"[(\[<#]?(null|nil|nan?|n/a)[)\]>]?|none|undefined|unlabell?ed|unsup|-1|\\n|[?-]"
)
_LIST_SEPARATORS = ",;|#\n"
_SEPARATORS = _LIST_SEPARATORS + "/+& "
# Between the tags that a person types where the input has lists.
_TYPED_SEPARATORS = re.compile(r"[;,|]")


def typed_cells(frame: pd.DataFrame, column: Hashable | None) -> pd.Series:
    """Return a column as stripped text; a missing one is all ""."""
    if column is None:
        return pd.Series("", frame.index, dtype="string[pyarrow]")
    return as_stripped(frame[column])


def without_markers(cells: pd.Series, settings: Settings) -> pd.Series:
    """Return the cells with "" for each one that means unlabelled."""
    markers = {"", "[]", *map(class_key, settings.unlabeled or ())}
    distinct = cells.unique()[: 100 * limits.MAX_CLASSES]  # more is free text, and is refused
    blank = [cell for cell in distinct if cell and class_key(cell) in markers]
    return cells.mask(cells.isin(blank), "") if blank else cells


def as_list(cell: str, separator: str | None) -> list[str] | None:
    """Return the items of a cell that holds a list, and None for any other."""
    with suppress(ValueError, RecursionError):
        if cell.startswith("["):
            items = json.loads(cell)
            # With an empty separator, [0, 5] is a class.
            if separator != "" or all(isinstance(item, str) for item in items):
                return [cell_text(item).strip() for item in items]
    return None


def names_in(cell: str, separator: str | None, tags: Collection[str] | None = None) -> list[str]:
    """Return the names in a cell. ``tags`` holds the keys of those that lists have shown.

    Examples
    --------
    >>> names_in("bug | ui", "|"), names_in('["bug", "ui"]', None), names_in("Sci/Tech", None)
    (['bug', 'ui'], ['bug', 'ui'], ['Sci/Tech'])
    """
    names = as_list(cell, separator)
    if names is None and separator:
        names = cell.split(separator)
    elif names is None and separator is None and tags is not None and class_key(cell) not in tags:
        names = _TYPED_SEPARATORS.split(cell)
    return [name.strip() for name in ([cell] if names is None else names) if class_key(name)]


def label_key(cell: str, separator: str | None) -> frozenset[str]:
    """Return what all ways to write one label have in common."""
    # A workbook saved from our CSV keeps the apostrophe that we put before a formula.
    return frozenset(map(class_key, names_in(cell.lstrip("'"), separator, ())))


def label_text(label: Any) -> str:
    """Return the cell that reads back as this label under any settings."""
    if isinstance(label, str) or not isinstance(label, Iterable):
        return "" if pd.isna(label) else cell_text(label)
    return to_json(list(label))


def tags_to_type(tags: Iterable[str], separator: str | None) -> str:
    """Return tags as a person would type them."""
    tags = list(tags)
    if separator:
        return separator.join(tags)
    plain = separator is None and not any(map(_TYPED_SEPARATORS.search, tags))
    return "; ".join(tags) if plain else to_json(tags)


def check_markers(counts: pd.Series, settings: Settings, where: str) -> None:
    """Refuse a column with no empty cell whose most frequent value is a missing-value marker.

    ``counts`` has the number of rows for each cell.
    """
    if settings.unlabeled is not None or counts.empty or "" in counts.index:
        return
    declared = set(map(class_key, [*settings.classes, *settings.rename]))
    # A cell may be a list of one name.
    frequent = counts.nlargest(10).rename(lambda cell: ", ".join(names_in(cell, None)))
    keys = map(class_key, frequent.index)
    is_marker = np.array([bool(_MARKER.fullmatch(key)) and key not in declared for key in keys])
    if settings.label_columns:  # rows with 0 in every label column
        is_marker |= frequent.index == NONE
    markers, classes = frequent[is_marker], frequent[~is_marker]
    if markers.sum() > max(classes, default=0) or 2 * markers.sum() >= counts.sum():
        marker = "0" if markers.index[0] == NONE else markers.index[0]
        flag = f"--unlabeled={marker}" if marker.startswith("-") else f"--unlabeled {marker}"
        raise InputError(
            f"{where} has no empty cell, and {marker!r} in {markers.iloc[0]:,} of "
            f"{count(counts.sum(), 'row')}. If that means no label, give {flag}; "
            "if it is a class, give --unlabeled ''."
        )


def check_classes(cells: pd.Series, settings: Settings, where: str) -> None:
    """Refuse a label column that holds free text or ids."""
    counts: Counter[str] = Counter()
    for cell, rows in cells[cells != ""].value_counts().items():
        counts.update(dict.fromkeys(names_in(str(cell), settings.tag_separator), rows))
        if len(counts) > 10 * limits.MAX_CLASSES:
            break
    distinct, rows = len(counts), counts.total()
    wordy = (distinct >= 20 and distinct > 0.8 * rows) and (
        sum(len(label.split()) for label in counts) >= 5 * distinct
        or sum(map(len, counts)) >= 50 * distinct
    )
    if wordy or len(set(map(class_key, counts))) > limits.MAX_CLASSES:
        if settings.tag_separator is None:
            check_not_joined(counts, settings.classes)
        raise InputError(
            f"{where} looks like free text, not classes: {cells.nunique():,} different values in "
            f"{count(len(cells), 'row')} (at most {limits.MAX_CLASSES:,} classes, with short "
            "names). Name the label column with --label-column."
        )


def check_not_joined(names: Collection[str], named: Collection[str]) -> None:
    """Refuse a class that is other classes with a separator between them, unless it was named."""
    keys = set(map(class_key, [*names, *named]))
    for separator in _SEPARATORS:
        cells = {name: names_in(name, separator) for name in sorted(names) if separator in name}
        uses = Counter(key for parts in cells.values() for key in set(map(class_key, parts)))
        # A tag need not stand alone. But "very good" and "very bad" are no sign of a tag "very".
        recurring = {key for key, n in uses.items() if n > 1 and separator in _LIST_SEPARATORS}
        for name, parts in cells.items():
            found = set(map(class_key, parts))
            if name not in named and len(found) > 1 and found & keys and found <= keys | recurring:
                raise InputError(
                    f"The label {name!r} is made of {listing(parts)}, which label other rows. "
                    f"If they are tags, give --tag-separator {separator!r}; if it is one class, "
                    "give --tag-separator ''."
                )
