"""Find, create and extend the output table, and choose the SQL types of its columns."""

import re
import secrets
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from textviews._utils.addresses import format_redacted
from textviews.errors import InputError
from textviews.tables.arrow import is_list

# The name of the primary key marks a table as created by textviews. It survives a dump, a restore
# and a rename, and CREATE TABLE AS does not copy it.
_KEY_PREFIX = "textviews_key_"
_POSTGRESQL_MAX_IDENTIFIER_BYTES = 63  # PostgreSQL silently truncates a longer identifier


def find_table(connection: sa.Connection, name: str, url: str) -> sa.Table | None:
    """Return the output table ``name``, or None if no table or view has that name."""
    schema, table_name = _split_name(connection, name)
    inspector = sa.inspect(connection)
    if not inspector.has_table(table_name, schema):
        return None
    if connection.dialect.name == "sqlite":  # its names ignore case, but reflection does not
        existing_names = {existing.lower(): existing for existing in inspector.get_table_names()}
        table_name = existing_names.get(table_name.lower(), table_name)
    key_name = inspector.get_pk_constraint(table_name, schema)["name"]
    if not re.fullmatch(_KEY_PREFIX + "[0-9a-f]{12}", key_name or ""):
        raise InputError(
            f"{format_redacted(url)} has a table or view {name!r} that textviews did not create. "
            "Give --output-table a new name."
        )
    return sa.Table(table_name, sa.MetaData(), schema=schema, autoload_with=connection)


def create_table(connection: sa.Connection, name: str, columns: pa.Schema, key: str) -> sa.Table:
    schema, table_name = _split_name(connection, name)
    table = sa.Table(
        table_name,
        sa.MetaData(),
        *(_create_column(connection, field) for field in columns),
        # Random, because the name must be unique in the schema, and a renamed table keeps its own.
        sa.PrimaryKeyConstraint(key, name=_KEY_PREFIX + secrets.token_hex(6)),
        schema=schema,
    )
    table.create(connection)
    return table


def extend_table(connection: sa.Connection, table: sa.Table, columns: pa.Schema, key: str) -> None:
    """Add the missing ``columns``. None is dropped or retyped, because views may depend on it."""
    if (existing_keys := table.primary_key.columns.keys()) != [key]:
        raise InputError(
            f"Table {table.name!r} is keyed by {existing_keys[0]!r}, not {key!r}. "
            "Check --id-column, or give --output-table a new name."
        )
    for field in columns:
        column = _create_column(connection, field)
        if field.name not in table.c:
            table.append_column(column)
            name = connection.dialect.identifier_preparer.format_table(table)
            definition = sa.schema.CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN {definition}", ())
        elif field.type != pa.null() and not _can_store(connection, table.c[field.name], column):
            existing_type = table.c[field.name].type.compile(connection.dialect)
            raise InputError(
                f"Column {field.name!r} of table {table.name!r} is {existing_type}, but now has to "
                f"hold {column.type.compile(connection.dialect)}. "
                "Alter it, or give --output-table a new name."
            )


def _can_store(connection: sa.Connection, existing: sa.Column, new: sa.Column) -> bool:
    """Return whether the ``existing`` column stores values of the ``new`` one without loss."""
    if isinstance(existing.type, sa.DateTime) and isinstance(new.type, sa.DateTime):
        return existing.type.timezone == new.type.timezone
    existing_type, new_type = existing.type.python_type, new.type.python_type
    if {existing_type, new_type} == {int, float}:
        return existing_type is float or connection.dialect.name == "sqlite"
    return existing_type in (str, new_type)


def _split_name(connection: sa.Connection, name: str) -> tuple[str | None, str]:
    """Return the schema, if ``name`` has one, and the table name."""
    if connection.dialect.name == "sqlite":
        return None, name
    schema, _, table_name = name.rpartition(".")
    if not schema:
        table_name = name
    _check_identifier(connection, schema)
    _check_identifier(connection, table_name)
    return schema or None, table_name


def _check_identifier(connection: sa.Connection, name: str) -> None:
    if "\0" in name:
        raise InputError(f"The name {name!r} has a NUL character, which SQL forbids. Rename it.")
    byte_count = len(name.encode())
    if connection.dialect.name == "postgresql" and byte_count > _POSTGRESQL_MAX_IDENTIFIER_BYTES:
        raise InputError(
            f"The name {name!r} has {byte_count} bytes, and PostgreSQL allows "
            f"{_POSTGRESQL_MAX_IDENTIFIER_BYTES}. Shorten it."
        )


def _create_column(connection: sa.Connection, field: pa.Field) -> sa.Column:
    _check_identifier(connection, field.name)
    dtype = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    candidates: list[tuple[bool, Any]] = [
        (pa.types.is_boolean(dtype), sa.Boolean),
        (pa.types.is_integer(dtype) and dtype != pa.uint64(), sa.BigInteger),
        (pa.types.is_floating(dtype), sa.Double),
        (pa.types.is_binary(dtype) or pa.types.is_large_binary(dtype), sa.LargeBinary),
    ]
    if connection.dialect.name == "postgresql":
        is_text_list = is_list(dtype) and bool(re.search(r": (\w*string|null)>$", str(dtype)))
        candidates += [
            (pa.types.is_decimal(dtype), sa.Numeric),
            (pa.types.is_date(dtype), sa.Date),
            (pa.types.is_timestamp(dtype), sa.DateTime(bool(getattr(dtype, "tz", None)))),
            (str(dtype) == "extension<arrow.uuid>", sa.Uuid),
            (is_text_list, ARRAY(sa.Text)),
            (pa.types.is_nested(dtype), JSONB),
        ]
    sql_type = next((candidate for matches, candidate in candidates if matches), sa.Text)
    return sa.Column(field.name, sql_type, autoincrement=False)
