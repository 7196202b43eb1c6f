"""Open SQLAlchemy connections, with timeouts, to the databases that can be made read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from textviews._utils.addresses import format_redacted, get_local_path, parse_url
from textviews.errors import InputError
from textviews.tables.databases.errors import create_missing_driver_error, translate_error

# The longest wait for a connection or a lock, after which UnavailableError is raised.
TIMEOUT_SECONDS = 20

# All of these connect through psycopg. psycopg2 takes the same libpq options, but cannot itself
# be used: it sends every statement of a string, and one of them can end the read-only mode.
POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg", "postgresql+psycopg2")
SQLITE_SCHEMES = ("sqlite", "sqlite+pysqlite", "sqlite+aiosqlite")
MYSQL_BACKENDS = ("mysql", "mariadb")
# The package to install for each of SQLAlchemy's driver names.
_DRIVER_PACKAGES = {
    "psycopg": "'psycopg[binary]'",
    "pymysql": "PyMySQL",
    "mysqldb": "mysqlclient",
    "mysqlconnector": "mysql-connector-python",
}


@contextmanager
def open_connection(url: str, *, read_only: bool) -> Iterator[sa.Connection]:
    """Yield a connection. Whatever the block does not commit is rolled back.

    With ``read_only=True``, the database rejects writes in every transaction of the connection.
    """
    try:
        engine = _create_engine(url)
        connection = engine.connect()
    except InputError:
        raise
    except Exception as error:  # drivers raise TypeError and others for an invalid URL option
        raise translate_error(error, url) from None
    try:
        with connection:
            _configure_session(connection, read_only)
            yield connection
    except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise translate_error(error, url) from None


def get_existing_path(url: str) -> Path:
    """Return the file of a SQLite or DuckDB URL. Their drivers would create a missing one."""
    path = get_local_path(url)
    if path is None:
        scheme = parse_url(url).drivername
        raise InputError(
            f"The {scheme} URL names no file. Expected {scheme}:///relative/path or "
            f"{scheme}:////absolute/path."
        )
    if not path.is_file():
        raise InputError(
            f"Cannot read {format_redacted(url)}: there is no file {format_redacted(path)}."
        )
    return path


def _create_engine(url: str) -> sa.Engine:
    parsed_url = parse_url(url)
    backend, _, driver = parsed_url.drivername.partition("+")
    if parsed_url.drivername in SQLITE_SCHEMES:
        # Not mode=ro, which cannot roll back the journal of a killed writer. The caller begins
        # transactions, because the driver would run CREATE TABLE outside them.
        connect = partial(
            sqlite3.connect, get_existing_path(url), timeout=TIMEOUT_SECONDS, isolation_level=None
        )
        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)

    options = {"connect_timeout": str(TIMEOUT_SECONDS)}
    if parsed_url.drivername in POSTGRESQL_SCHEMES:
        parsed_url = parsed_url.set(drivername="postgresql+psycopg")
        options["client_encoding"] = "utf8"
    elif backend not in MYSQL_BACKENDS or driver not in (
        "",
        "mysqldb",
        "pymysql",
        "mysqlconnector",
    ):
        raise InputError(
            f"textviews cannot ensure that a {parsed_url.drivername} connection is read-only. "
            "Use postgresql://, mysql+pymysql://, sqlite:/// or duckdb:///, "
            "or export the rows to a file."
        )
    parsed_url = parsed_url.set(query={**options, **parsed_url.query})
    try:
        engine = sa.create_engine(parsed_url, poolclass=sa.NullPool)
    except ImportError:
        package = _DRIVER_PACKAGES[parsed_url.get_driver_name()]
        raise create_missing_driver_error(url, package) from None
    if driver == "pymysql" and "read_timeout" not in parsed_url.query:
        sa.event.listen(engine, "do_connect", _connect_with_handshake_timeout)
    return engine


def _connect_with_handshake_timeout(
    dialect: Any, _record: object, arguments: list[Any], options: dict[str, Any]
) -> Any:
    """Extend PyMySQL's ``connect_timeout``, which covers only the socket, to the handshake."""
    connection = dialect.connect(*arguments, **options, read_timeout=options["connect_timeout"])
    # A query may take any time, and PyMySQL has no public way to remove the timeout.
    connection._read_timeout = None
    return connection


def _configure_session(connection: sa.Connection, read_only: bool) -> None:
    """Set the lock timeout and the access mode."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA query_only = {read_only}")
    elif connection.dialect.name == "postgresql":
        # The driver begins each transaction READ ONLY. A session setting would outlive this
        # connection in a pooler such as PgBouncer.
        if read_only:
            connection.execution_options(postgresql_readonly=True)
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s'")
    else:
        connection.exec_driver_sql(
            f"SET SESSION lock_wait_timeout = {TIMEOUT_SECONDS}, "
            f"innodb_lock_wait_timeout = {TIMEOUT_SECONDS}"
        )
        if read_only:  # for the session, because DDL commits and so ends a read-only transaction
            connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
