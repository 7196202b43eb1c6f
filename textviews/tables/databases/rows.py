"""Bulk-insert rows, and change only the rows of a table that differ from a new result."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from textviews.tables.arrow import cast_cells
from textviews.tables.columns import EXPLANATION_COLUMNS, own_results

_INSERT_ROW_COUNT = 20_000


class TableDiff:
    """The difference between ``table`` and new rows, which are loaded into a temporary table.

    A column that is not in ``column_names`` may have been added by the user, and is left as it is.
    """

    def __init__(
        self,
        connection: sa.Connection,
        table: sa.Table,
        column_names: list[str],
        batches: Iterable[pa.Table],
        keep_other_rows: bool,
    ) -> None:
        # An earlier run's explanations do not apply to the new predictions, so they become NULL.
        stale_columns = map(own_results(table.c.keys()).get, EXPLANATION_COLUMNS)
        names = list(dict.fromkeys([*column_names, *map(str, filter(None, stale_columns))]))
        (self.key,) = table.primary_key.columns.keys()
        new = sa.Table(
            f"new_{table.primary_key.name}",
            sa.MetaData(),
            *(sa.Column(name, table.c[name].type, autoincrement=False) for name in names),
            sa.PrimaryKeyConstraint(self.key),
            prefixes=["TEMPORARY"],
        )
        new.create(connection)
        insert_rows(connection, new, batches)
        self.connection, self.old, self.new = connection, table, new
        has_same_key = table.c[self.key] == new.c[self.key]
        differs = sa.or_(*(table.c[name].is_distinct_from(new.c[name]) for name in names))
        self.is_changed = sa.and_(has_same_key, differs)
        is_unmatched = ~sa.exists().where(has_same_key)
        self.is_added = is_unmatched
        self.is_removed = sa.false() if keep_other_rows else is_unmatched

    def apply_changes(self) -> dict[str, int]:
        """Update the table, and return the counts of removed, changed and added rows."""
        values = {self.old.c[new.name]: new for new in self.new.c if new.name != self.key}
        added_rows = self.new.select().where(self.is_added)
        statements: dict[str, Any] = {
            "removed": self.old.delete().where(self.is_removed),
            "changed": self.old.update().where(self.is_changed).values(values),
            "added": self.old.insert().from_select(self.new.c.keys(), added_rows),
        }
        connection = self.connection.execution_options(preserve_rowcount=True)
        counts = {name: connection.execute(sql).rowcount for name, sql in statements.items()}
        self.new.drop(connection)  # a connection pooler would keep the temporary table
        return counts

    def count_changes(self) -> int:
        count = sa.select(sa.func.count())
        queries = [
            count.select_from(self.old).where(self.is_removed),
            count.select_from(self.new).where(self.is_added),
            count.where(self.is_changed),
        ]
        return sum(self.connection.execute(query).scalar_one() for query in queries)


def insert_rows(connection: sa.Connection, table: sa.Table, batches: Iterable[pa.Table]) -> int:
    """Insert with the driver's bulk call, which is several times faster than SQLAlchemy's."""
    preparer, row_count = connection.dialect.identifier_preparer, 0
    for batch in (part for whole in batches for part in whole.to_batches(_INSERT_ROW_COUNT)):
        columns = [table.c[name] for name in batch.column_names]
        column_list = ", ".join(map(preparer.format_column, columns))
        target = f"{preparer.format_table(table)} ({column_list})"
        rows = zip(*map(_convert_values, batch.columns, columns), strict=True)
        cursor: Any = connection.connection.cursor()
        if connection.dialect.name == "sqlite":
            placeholders = ", ".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", rows)
        else:
            # SQLAlchemy escapes "%" in identifiers for parameter substitution, which COPY skips.
            with cursor.copy(f"COPY {target.replace('%%', '%')} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        row_count += len(batch)
    return row_count


def _convert_values(values: pa.Array, column: sa.Column) -> list[Any]:
    is_text = isinstance(column.type, sa.String | sa.JSON)
    return (cast_cells(values, pa.string()) if is_text else values).to_pylist()
