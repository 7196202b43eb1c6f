"""What every reader returns."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import pandas as pd

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.columns import find_column, fold, get_content_names, missing_column

FilePath = str | os.PathLike[str]
Row = dict[str, Any]
STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Table:
    """Rows of one source. The frame's index holds the row numbers that messages quote."""

    name: str
    frame: pd.DataFrame
    notes: list[Note] = field(default_factory=list)


def column_names(header: Sequence[str], settings: Settings, where: str) -> list[str]:
    """Name blank header cells, and make repeated ones unique.

    Text and label columns keep their repeated names, for `merge_repeated_columns`.
    """
    id_name = fold(settings.id_column or "id")
    names: list[str] = []
    used_names = set()
    for number, cell in enumerate(header, 1):
        name = cell if cell.strip() else f"column {number}"
        if name in used_names and fold(name) == id_name:
            raise InputError(f"{where} has two columns named {name!r}. Rename one.")
        while name in used_names and fold(name) not in get_content_names(settings):
            name += f" ({number})"
        names.append(name)
        used_names.add(name)
    return names


def concatenate_tables(tables: Sequence[Table], settings: Settings) -> pd.DataFrame:
    """Stack tables, matching columns by folded name and keeping each name's first spelling."""
    if len(tables) == 1:
        return tables[0].frame
    columns: list[Hashable] = []
    frames = []
    for table in tables:
        for text in settings.text_column or ["text"]:
            if find_column(table.frame.columns, text, where=table.name) is None:
                raise missing_column(table.frame.columns, text, "text", table.name)
        earlier = {fold(column): column for column in columns if column not in table.frame}
        frames.append(table.frame.rename(columns=lambda c, e=earlier: e.pop(fold(c), c)))
        columns += [column for column in frames[-1] if column not in columns]
    return pd.concat(frames)


def make_damage_error(name: str, error: Exception) -> InputError:
    """Return the error for a file that its format's library cannot read."""
    cause = str(error).partition("\n")[0] or type(error).__name__
    return InputError(
        f"{name} is damaged or incomplete, or has a password ({cause}). Export it again."
    )


def batched[T](items: Iterable[T], size: int | None) -> Iterator[Iterator[T]]:
    """Yield ``size`` items at a time, or all; one batch even if there are no items."""
    items = iter(items)
    yield islice(items, size)
    for first in items:
        yield islice(chain([first], items), size)


def empty_rows(name: str, rows: int) -> list[Note]:
    """Return the note, if one is due, that rows without content were skipped."""
    template = "{file}: skipped {rows:#empty row}."
    return [Note("empty rows", template, file=name, rows=rows)] if rows else []
