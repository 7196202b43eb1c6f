"""Execute a user's query so that it cannot write.

There are two safeguards for each database: the connection is read-only, and the database's own
parser accepts only a single query, so no other statement can make the connection writable again.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import sqlalchemy as sa

from textviews._utils.addresses import format_redacted, parse_url
from textviews.errors import InputError
from textviews.tables.databases.connection import (
    MYSQL_BACKENDS,
    get_existing_path,
    open_connection,
)
from textviews.tables.databases.errors import create_missing_driver_error, translate_error

type QueryResult = tuple[list[str], Iterator[Sequence[Any]]]

_FETCH_ROW_COUNT = 20_000
_MYSQL_SYNTAX_ERROR = 1064
# A final semicolon and the comments after it. Without a quote, it cannot be inside a literal.
_TERMINATOR = re.compile(r""";(?:[\s;]|(?:--|#)[^\n'"`]*+|/\*[^*'"`]*+\*/)*+\Z""")


def execute_query(url: str, query: str) -> AbstractContextManager[QueryResult]:
    """Return a context manager for the column names of ``query`` and an iterator of its rows."""
    is_duckdb = parse_url(url).get_backend_name() == "duckdb"
    return _execute_duckdb(url, query) if is_duckdb else _execute_sqlalchemy(url, query)


@contextmanager
def _execute_sqlalchemy(url: str, query: str) -> Iterator[QueryResult]:
    with open_connection(url, read_only=True) as connection:
        driver_connection = connection.connection.driver_connection
        if isinstance(driver_connection, sqlite3.Connection):
            # The sqlite3 module itself rejects a second statement.
            driver_connection.set_authorizer(_authorize_sqlite_action)
        elif connection.dialect.name in MYSQL_BACKENDS:
            query = _TERMINATOR.sub("", query)
            _check_mysql_query(connection, url, query)
        # psycopg streams with DECLARE CURSOR in the extended protocol, which takes one SELECT.
        connection.execution_options(stream_results=True, no_parameters=True)
        with connection.exec_driver_sql(query) as result:
            if not result.returns_rows:
                raise _create_statement_error(url)
            yield list(result.keys()), chain.from_iterable(result.partitions(_FETCH_ROW_COUNT))


def _authorize_sqlite_action(action: int, _: str | None, value: str | None, *__: object) -> int:
    """Deny what ``PRAGMA query_only`` allows: attaching a new file, and setting a pragma."""
    is_denied = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and value)
    return sqlite3.SQLITE_DENY if is_denied else sqlite3.SQLITE_OK


def _check_mysql_query(connection: sa.Connection, url: str, query: str) -> None:
    """Have the server parse ``query`` as a subquery, without executing it.

    Disabling multiple statements in the driver is not enough: a single ``SET STATEMENT`` or
    ``BEGIN NOT ATOMIC`` can end the read-only mode, and ``INTO OUTFILE`` writes in spite of it.
    """
    try:
        connection.exec_driver_sql(
            "PREPARE textviews_check FROM %s", (f"SELECT EXISTS ({query}\n)",)
        )
    except sa.exc.DBAPIError as error:
        if error.orig and error.orig.args[0] == _MYSQL_SYNTAX_ERROR:
            raise InputError(f"{translate_error(error, url)} Expected a single SELECT.") from None
        raise


@contextmanager
def _execute_duckdb(url: str, query: str) -> Iterator[QueryResult]:
    path = get_existing_path(url)
    try:
        import duckdb
    except ImportError:
        raise create_missing_driver_error(url, "duckdb") from None
    try:
        with duckdb.connect(path.absolute(), read_only=True) as connection:
            # A read-only connection would still run COPY TO and EXPORT DATABASE.
            statements = connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise _create_statement_error(url)
            connection.execute(statements[0])
            batches = iter(partial(connection.fetchmany, _FETCH_ROW_COUNT), [])
            yield [column[0] for column in connection.description], chain.from_iterable(batches)
    except duckdb.Error as error:
        raise translate_error(error, url) from None


def _create_statement_error(url: str) -> InputError:
    return InputError(f"The query for {format_redacted(url)} must be a single SELECT statement.")
