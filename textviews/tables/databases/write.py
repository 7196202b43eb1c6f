"""Synchronize the output table with a result, in one transaction."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import sqlalchemy as sa

from textviews._utils.addresses import format_redacted, get_local_path, parse_url
from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.saving.atomic import replacing
from textviews.settings import Settings
from textviews.tables.arrow import to_table, unified
from textviews.tables.cells import as_stripped, as_text
from textviews.tables.columns import find_column
from textviews.tables.databases.connection import (
    POSTGRESQL_SCHEMES,
    SQLITE_SCHEMES,
    open_connection,
)
from textviews.tables.databases.read import to_frame
from textviews.tables.databases.rows import TableDiff, insert_rows
from textviews.tables.databases.schema import create_table, extend_table, find_table
from textviews.tables.table import Table


@dataclass(frozen=True)
class TableSink:
    """The table ``settings.output_table``, with the columns of an output file, keyed by id.

    With ``keep_other_rows=True``, a row whose id is not in the new result is not removed.
    """

    url: str
    settings: Settings
    keep_other_rows: bool = False

    def __post_init__(self) -> None:
        if not self.settings.output_table:
            raise InputError(
                f"Name the table to write in {format_redacted(self.url)} with --output-table."
            )
        url = parse_url(self.url)
        is_sqlite_file = url.drivername in SQLITE_SCHEMES and get_local_path(self.url)
        if not (is_sqlite_file or url.drivername in POSTGRESQL_SCHEMES):
            raise InputError(
                f"Cannot write to {format_redacted(self.url)}: "
                "an output table needs a postgresql:// or sqlite:/// URL."
            )

    @property
    def table(self) -> str:
        return str(self.settings.output_table)

    @property
    def name(self) -> str:
        return f"Table {self.table!r} of {format_redacted(self.url)}"

    def check(self, frame: pd.DataFrame | None) -> None:
        if frame is not None:
            self._validate_rows(frame)
        if self._has_database():
            with open_connection(self.url, read_only=True) as connection:
                find_table(connection, self.table, self.url)

    def read(self) -> Table | None:
        if not self._has_database():
            return None
        with open_connection(self.url, read_only=True) as connection:
            if (table := find_table(connection, self.table, self.url)) is None:
                return None
            rows = connection.execute(table.select().order_by(*table.primary_key))
            return Table(self.name, to_frame(rows, table.c.keys()))

    @contextmanager
    def staged(
        self, frames: Iterable[pd.DataFrame], guard: Callable[[], object]
    ) -> Iterator[list[Note]]:
        # Consume all batches before locking, because they may come from the same database.
        with unified(map(self._validate_rows, frames)) as (columns, batches):
            key = self._find_key_column(columns.names)
            if not self._has_database():
                with replacing(str(get_local_path(self.url))):
                    pass  # an empty file is an empty database; this sets its permissions
            with open_connection(self.url, read_only=False) as connection:
                table = self._lock_table(connection)
                guard()
                if table is None:
                    table = create_table(connection, self.table, columns, key)
                    row_count = insert_rows(connection, table, batches)
                    counts = {"added": row_count, "changed": 0, "removed": 0}
                else:
                    extend_table(connection, table, columns, key)
                    diff = TableDiff(
                        connection, table, columns.names, batches, self.keep_other_rows
                    )
                    counts = diff.apply_changes()
                template = "{table}: {added:#row} added, {changed:,} changed, {removed:,} removed."
                yield [Note("table written", template, warns=False, table=self.name, **counts)]
                connection.commit()

    def differences(self, frame: pd.DataFrame) -> int:
        """Count the rows that writing ``frame`` would change, without blocking other writers."""
        if not self._has_database():
            return len(frame)
        with open_connection(self.url, read_only=False) as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            table, rows = find_table(connection, self.table, self.url), to_table(frame)
            if table is None or not set(rows.column_names) <= set(table.c.keys()):
                return len(frame)
            diff = TableDiff(connection, table, rows.column_names, [rows], self.keep_other_rows)
            return diff.count_changes()

    def _lock_table(self, connection: sa.Connection) -> sa.Table | None:
        """Lock the table against other writers. Readers continue to see the old rows."""
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_spill = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return find_table(connection, self.table, self.url)
        if (table := find_table(connection, self.table, self.url)) is not None:
            name = connection.dialect.identifier_preparer.format_table(table)
            connection.exec_driver_sql(f"LOCK TABLE {name} IN EXCLUSIVE MODE", ())
        return table

    def _has_database(self) -> bool:
        return (path := get_local_path(self.url)) is None or path.exists()

    def _find_key_column(self, columns: Iterable[Any]) -> Any:
        key = find_column(columns, self.settings.id_column or "id", where="The input")
        if key is None:
            raise InputError(
                f"{self.name} is keyed by id, and the input has no such column. "
                "Add one, or name it with --id-column."
            )
        return key

    def _validate_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        ids = as_stripped(frame[self._find_key_column(frame.columns)])
        if (is_invalid := ((ids == "") | ids.duplicated()).to_numpy(bool)).any():
            raise InputError(
                f"{self.name} is keyed by id, but document {is_invalid.argmax() + 1:,} has a blank "
                "or repeated one. Give each row an id of its own."
            )
        if parse_url(self.url).drivername in POSTGRESQL_SCHEMES:
            for name, column in frame.items():
                if (index := _find_nul_index(column)) is not None:
                    raise InputError(
                        f"Column {name!r} of the row with id {ids.iloc[index]!r} has a NUL "
                        "character (U+0000), which PostgreSQL cannot store. Remove it from the "
                        "input, or write to a file or to SQLite."
                    )
        return frame


def _find_nul_index(column: pd.Series) -> int | None:
    """Return the index of the first value that has a NUL character in any of its strings."""
    if column.dtype.kind in "biufmM":
        return None
    # A vectorized search finds the candidates. Nested values are JSON there, with NUL escaped.
    is_candidate = pc.match_substring_regex(as_text(column), r"\x00|\\u0000")
    indices = np.flatnonzero(is_candidate).tolist()
    return next((index for index in indices if _contains_nul(column.iloc[index])), None)


def _contains_nul(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_contains_nul, value.items()))
    if isinstance(value, list | tuple | np.ndarray):
        return any(map(_contains_nul, value))
    return isinstance(value, str) and "\0" in value
