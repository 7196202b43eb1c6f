import socket
import subprocess
import sys
from pathlib import Path

import pytest

from textviews._utils.addresses import get_local_path
from textviews.cli import main
from textviews.errors import InputError, UnavailableError
from textviews.settings import Settings
from textviews.tables import read_corpus
from textviews.tables.databases import connection
from textviews.tables.read import fingerprint, read_tables

ALL = Settings.of(query="SELECT * FROM tickets")


@pytest.fixture
def tickets(readable_database):
    readable_database(
        "CREATE TABLE tickets (id BIGINT, text TEXT, label TEXT)",
        "INSERT INTO tickets VALUES (9007199254740993, '환불 100%', 'billing'), "
        "(NULL, 'at 10:30 :x', NULL), (3, NULL, NULL)",
    )
    return readable_database


def test_query_result_is_a_corpus(tickets):
    corpus = read_corpus(tickets.url, ALL)
    assert corpus.texts == ["환불 100%", "at 10:30 :x", ""]
    assert corpus.labels.tolist() == ["billing", None, None]
    assert corpus.ids[0] == "9007199254740993"


def test_query_is_executed_unchanged(tickets, subtests):
    for query, expected in {
        "SELECT text FROM tickets WHERE text LIKE '%0 :x' OR text = '?%s'; ": ["at 10:30 :x"],
        "SELECT text FROM tickets WHERE id > 0 ORDER BY id": ["", "환불 100%"],
        "SELECT text FROM tickets WHERE id > 0 ORDER BY id DESC LIMIT 1": ["환불 100%"],
        "WITH t AS (SELECT 'a' AS text) SELECT * FROM t UNION ALL SELECT 'b'": ["a", "b"],
        "SELECT 'a' AS text, 1 AS n, 2 AS n": ["a"],
        "-- first\nSELECT 'a' AS text -- last": ["a"],
        "SELECT 'a' AS text; -- last\n/* end */\n": ["a"],
        "SELECT * FROM (SELECT 'it''s; -- b' AS text) t WHERE text = 'it''s; -- b'": ["it's; -- b"],
    }.items():
        with subtests.test(query):
            assert read_corpus(tickets.url, Settings.of(query=query)).texts == expected


def test_rows_are_batched_and_an_empty_result_keeps_its_columns(tickets):
    assert [list(t.frame.index) for t in read_tables(tickets.url, ALL, 2)] == [[1, 2], [3]]
    (table,) = read_tables(tickets.url, Settings.of(query="SELECT * FROM tickets WHERE id = 0"), 2)
    assert (list(table.frame), len(table.frame)) == (["id", "text", "label"], 0)


def test_fingerprint_depends_on_rows_but_not_their_order(tickets):
    before = fingerprint(tickets.url, ALL)
    assert fingerprint(tickets.url, Settings.of(query=f"{ALL.query} ORDER BY id DESC")) == before
    assert fingerprint(next(read_tables(tickets.url, ALL)), ALL) == before
    tickets("UPDATE tickets SET label = 'bug' WHERE id = 3")
    assert fingerprint(tickets.url, ALL) != before


def test_query_error_is_one_line(tickets):
    with pytest.raises(InputError, match="--query"):
        read_corpus(tickets.url)
    with pytest.raises(InputError, match=r"^[^\n]*refused: [^\n]*tikets[^\n]*\Z") as caught:
        read_corpus(tickets.url, Settings.of(query="SELECT * FROM tikets"))
    assert not isinstance(caught.value, UnavailableError)


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_missing_file_is_not_created(scheme, tmp_path):
    with pytest.raises(InputError, match="there is no file"):
        read_corpus(f"{scheme}:///{tmp_path}/missing.db", ALL)
    with pytest.raises(InputError, match="names no file"):
        read_corpus(f"{scheme}://missing.db", ALL)
    assert not list(tmp_path.iterdir())


def test_path_of_a_sqlite_file_gets_an_error_with_its_url(sqlite):
    sqlite("CREATE TABLE tickets (text TEXT)")
    with pytest.raises(InputError, match=r"sqlite:///.*support\.db, with --query"):
        read_corpus(get_local_path(sqlite.url))


@pytest.mark.parametrize(
    ("scheme", "module", "package"),
    [
        ("postgresql", "psycopg", "'psycopg[binary]'"),
        ("postgresql+psycopg2", "psycopg", "'psycopg[binary]'"),
        ("mysql", "MySQLdb", "mysqlclient"),
        ("mariadb", "MySQLdb", "mysqlclient"),
        ("mysql+pymysql", "pymysql", "PyMySQL"),
        ("mysql+mysqlconnector", "mysql", "mysql-connector-python"),
        ("duckdb", "duckdb", "duckdb"),
    ],
)
def test_missing_driver_names_its_package(scheme, module, package, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    location = f"/{Path(__file__)}" if scheme == "duckdb" else f"127.0.0.1:{closed_port}/db"
    with pytest.raises(InputError) as caught:
        read_corpus(f"{scheme}://{location}", ALL)
    assert str(caught.value).endswith(f"pip install {package}")


def run_suggest(url, tmp_path):
    return main(["suggest", url, f"--query={ALL.query}", "-o", str(tmp_path / "sheet.csv")])


def test_unknown_url_option_exits_2(server_database, tmp_path, capsys):
    assert run_suggest(f"{server_database.url}?colour=red", tmp_path) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "colour" in line
    assert run_suggest(f"{server_database.url}?connect_timeout=soon", tmp_path) == 2


def test_wrong_password_or_database_exits_2(server_database, tmp_path):
    assert run_suggest(server_database.url.replace("owner:", "owner:x"), tmp_path) == 2
    assert run_suggest(f"{server_database.url}_missing", tmp_path) == 2


def test_refused_connection_exits_4(server_database, closed_port, tmp_path):
    url = server_database.url.replace(f":{server_database.engine.url.port}/", f":{closed_port}/")
    assert run_suggest(url, tmp_path) == 4


def test_lock_timeout_exits_4(server_database, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 1)
    server_database("CREATE TABLE tickets (text TEXT)")
    is_postgres = server_database.url.startswith("postgres")
    with server_database.engine.connect() as blocker:
        blocker.exec_driver_sql(
            "BEGIN; LOCK TABLE tickets" if is_postgres else "LOCK TABLES tickets WRITE"
        )
        assert run_suggest(server_database.url, tmp_path) == 4
    assert "timeout" in capsys.readouterr().err


def test_timeout_does_not_limit_a_slow_query(mariadb, monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 1)
    settings = Settings.of(query="SELECT 'a' AS text, SLEEP(1.5) AS slept")
    assert read_corpus(mariadb.url, settings).texts == ["a"]


@pytest.mark.extra
def test_duckdb_file_with_a_writer_exits_4(duckdb, tmp_path):
    program = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", program, duckdb.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        exit_code = run_suggest(duckdb.url, tmp_path)
        writer.communicate(b"\n")
    assert exit_code == 4


@pytest.mark.extra
@pytest.mark.parametrize(
    ("scheme", "module"),
    [
        ("postgresql", "psycopg"),
        ("mysql+pymysql", "pymysql"),
        ("mysql+mysqldb", "MySQLdb"),
        ("mysql+mysqlconnector", "mysql.connector"),
    ],
)
def test_server_that_sends_no_handshake_times_out(monkeypatch, scheme, module):
    pytest.importorskip(module)
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"{scheme}://ann@127.0.0.1:{listener.getsockname()[1]}/support"
        with pytest.raises(UnavailableError, match="is not available"):
            read_corpus(url, ALL)


def test_connection_timeout_does_not_limit_a_query(mariadb, monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 1)
    settings = Settings.of(query="SELECT 'slow' AS text, SLEEP(1.5) AS result")
    assert read_corpus(mariadb.url, settings).texts == ["slow"]
