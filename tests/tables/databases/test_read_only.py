"""No query can change a database or write a file, through any supported driver."""

import pytest
import sqlalchemy as sa

from textviews.errors import InputError, UnavailableError
from textviews.settings import Settings
from textviews.tables import read_corpus
from textviews.tables.databases.connection import open_connection

ROWS = [(1, "first"), (2, "second")]
WRITE_QUERIES = [
    "DELETE FROM t",
    "DELETE FROM t RETURNING text",
    "UPDATE t SET text = 'changed'",
    "INSERT INTO t VALUES (3, 'third')",
    "DROP TABLE t",
    "TRUNCATE TABLE t",
    "ALTER TABLE t RENAME TO renamed",
    "CREATE TABLE copied AS SELECT * FROM t",
    "SELECT * INTO copied FROM t",
    "WITH deleted AS (DELETE FROM t RETURNING text) SELECT * FROM deleted",
    # Several statements.
    "SELECT * FROM t; SELECT * FROM t",
    "SELECT * FROM t; DROP TABLE t",
    "SELECT * FROM t; COMMIT; DELETE FROM t; COMMIT",
    "SELECT * FROM t; COMMIT; BEGIN READ WRITE; DELETE FROM t; COMMIT",
    "SELECT * FROM t; SET SESSION TRANSACTION READ WRITE; COMMIT; DROP TABLE t",
    "SELECT * FROM t; -- comment\nDROP TABLE t",
    "SELECT * FROM t); DROP TABLE t; SELECT (1",
    # One statement that ends the read-only mode.
    "SET STATEMENT tx_read_only = 0 FOR DROP TABLE t",
    "/*M! SET STATEMENT tx_read_only = 0 FOR DROP TABLE t */",
    "BEGIN NOT ATOMIC SET SESSION TRANSACTION READ WRITE; COMMIT; DROP TABLE t; END",
    "EXECUTE IMMEDIATE 'SET STATEMENT tx_read_only = 0 FOR DROP TABLE t'",
    "DO $$ BEGIN COMMIT; SET TRANSACTION READ WRITE; DELETE FROM t; COMMIT; END $$",
    "PRAGMA journal_mode = WAL",
    # Statements that write a file.
    "SELECT * FROM t INTO OUTFILE '{path}'",
    "COPY t TO '{path}'",
    "EXPORT DATABASE '{path}'",
    "VACUUM INTO '{path}'",
    "ATTACH '{path}' AS other",
]


def create_rows(database):
    database(
        "CREATE TABLE t (id INT, text TEXT)", "INSERT INTO t VALUES (1, 'first'), (2, 'second')"
    )


def test_query_cannot_write(readable_database, shared_directory, subtests):
    create_rows(readable_database)
    for query in WRITE_QUERIES:
        with subtests.test(query):
            settings = Settings.of(query=query.format(path=shared_directory / "written"))
            with pytest.raises(InputError) as caught:
                read_corpus(readable_database.url, settings)
            assert not isinstance(caught.value, UnavailableError)
            assert readable_database.list_tables() == ["t"]
            assert readable_database("SELECT * FROM t ORDER BY id") == ROWS
            assert not list(shared_directory.iterdir())


@pytest.mark.extra
@pytest.mark.parametrize("statement", ["DROP TABLE t", "DELETE FROM t"])
def test_connection_stays_read_only_after_commit(server_database, statement):
    create_rows(server_database)
    with open_connection(server_database.url, read_only=True) as connection:
        connection.commit()
        with pytest.raises(sa.exc.DBAPIError, match=r"(?i)read.only"):
            connection.exec_driver_sql(statement)


def test_mariadb_function_cannot_write_to_a_table_without_transactions(mariadb):
    create_rows(mariadb)
    mariadb(
        "ALTER TABLE t ENGINE = MyISAM",
        "CREATE FUNCTION clear_rows() RETURNS TEXT BEGIN DELETE FROM t; RETURN 'done'; END",
    )
    with pytest.raises(InputError, match="READ ONLY"):
        read_corpus(mariadb.url, Settings.of(query="SELECT clear_rows() AS text"))
    assert mariadb("SELECT * FROM t ORDER BY id") == ROWS


@pytest.mark.extra
@pytest.mark.parametrize("fixture_name", ["postgres", "psycopg2", "duckdb"])
def test_function_cannot_advance_a_sequence(request, fixture_name):
    database = request.getfixturevalue(fixture_name)
    database("CREATE SEQUENCE numbers")
    with pytest.raises(InputError, match="read-only"):
        read_corpus(database.url, Settings.of(query="SELECT nextval('numbers') AS text"))
    assert database("SELECT nextval('numbers')") == [(1,)]


@pytest.mark.parametrize(
    "scheme", ["postgresql+pg8000", "mariadb+mariadbconnector", "mssql+pyodbc", "oracle", "typo"]
)
def test_unverified_driver_is_rejected_with_alternatives(scheme, closed_port):
    with pytest.raises(InputError, match=r"cannot ensure.*read-only.*mysql\+pymysql://"):
        read_corpus(f"{scheme}://127.0.0.1:{closed_port}/db", Settings.of(query="SELECT 1"))
