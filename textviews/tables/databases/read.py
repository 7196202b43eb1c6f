"""Read the rows of a query as tables. Values stay Python objects, so each keeps its own type."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from textviews._utils.addresses import format_redacted
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.databases.query import execute_query
from textviews.tables.table import Table, batched, column_names


def read_query(url: str, settings: Settings, batch_size: int | None) -> Iterator[Table]:
    """Yield the rows of ``settings.query`` in batches of ``batch_size``, or all in one table."""
    name = format_redacted(url)
    if not settings.query or settings.query.isspace():
        raise InputError(f"Reading {name} needs --query 'SELECT id, text, label FROM ...'")
    with execute_query(url, settings.query) as (header, rows):
        columns = column_names(header, settings, f"The query for {name}")
        first_row_number = 1
        for batch in batched(rows, batch_size):
            frame = to_frame(batch, columns, first_row_number)
            yield Table(name, frame)
            first_row_number += len(frame)


def to_frame(
    rows: Iterable[Sequence[Any]], columns: list[str], first_row_number: int = 1
) -> pd.DataFrame:
    frame = pd.DataFrame(list(map(tuple, rows)), columns=columns, dtype=object)
    return frame.set_axis(range(first_row_number, first_row_number + len(frame)))
