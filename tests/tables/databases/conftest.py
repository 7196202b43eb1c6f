"""An empty database for each test: a file, or one on a server that the tests start on loopback."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

PASSWORD = "s3cret-Pa55"
MYSQL_MODULES = {"pymysql": "pymysql", "mysqldb": "MySQLdb", "mysqlconnector": "mysql.connector"}
# Both servers refuse to run as root.
SERVER_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def create_server_directory():
    """Yield a directory outside pytest's own, which SERVER_USER cannot enter."""
    with tempfile.TemporaryDirectory() as directory:
        if SERVER_USER:
            shutil.chown(directory, SERVER_USER)
        yield Path(directory)


class PostgresServer:
    password = PASSWORD

    def __init__(self, program_directory, directory):
        self.program_directory, self.directory = program_directory, directory
        self.port = find_free_port()
        (directory / "password").write_text(PASSWORD)
        (directory / "password").chmod(0o644)
        self._run("initdb", "-Uowner", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "-N")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def get_url(self, database):
        return f"postgresql://owner:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self.program_directory / program, *arguments, "-D", "data"],
            cwd=self.directory,
            user=SERVER_USER,
            env=os.environ | {"LC_ALL": "C"},
            check=True,
            capture_output=True,
        )


class MariaDBServer:
    """A server whose one account has every privilege, so that only textviews can stop a write."""

    password = PASSWORD

    def __init__(self, program, directory):
        self.directory, self.port = directory, find_free_port()
        options = ["--no-defaults", f"--datadir={directory}/data", "--innodb-log-file-size=4M"]
        subprocess.run(
            ["mariadb-install-db", *options, "--skip-test-db", "--skip-name-resolve"],
            cwd=directory,
            user=SERVER_USER,
            check=True,
            capture_output=True,
        )
        (init_file := directory / "init.sql").write_text(
            f"GRANT ALL ON *.* TO owner@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        init_file.chmod(0o644)
        options += [
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={directory}/socket",
            f"--log-error={directory}/log.err",
            f"--init-file={init_file}",
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
        ]
        self.process = subprocess.Popen([program, *options], cwd=directory, user=SERVER_USER)

    def wait_until_ready(self, timeout=60):
        log, deadline = self.directory / "log.err", time.monotonic() + timeout
        while not (log.exists() and "ready for connections" in log.read_text()):
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def get_url(self, driver, database):
        return f"mysql+{driver}://owner:{PASSWORD}@127.0.0.1:{self.port}/{database}"


class Database:
    """A URL for textviews, and a connection with which a test can write."""

    def __init__(self, url):
        self.url, self.is_sqlite = url, url.startswith("sqlite")
        engine_url = sa.make_url(url)
        if engine_url.get_backend_name() == "postgresql":
            engine_url = engine_url.set(drivername="postgresql+psycopg")
        self.engine = sa.create_engine(
            engine_url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
        )

    def __call__(self, *statements):
        """Execute the statements, and return the rows of the last."""
        with self.engine.connect().execution_options(no_parameters=True) as connection:
            *_, result = map(connection.exec_driver_sql, statements)
            return list(map(tuple, result)) if result.returns_rows else None

    def list_tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())


class DuckDatabase:
    def __init__(self, path):
        self.path, self.url = path, f"duckdb:///{path}"
        self.duckdb = pytest.importorskip("duckdb")

    def __call__(self, *statements):
        with self.duckdb.connect(self.path) as connection:
            return connection.execute(";".join(statements)).fetchall()

    def list_tables(self):
        return [name for (name,) in self("SHOW TABLES")]


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("psycopg")
    initdb = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")][0]
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    with create_server_directory() as directory:
        server = PostgresServer(Path(initdb).resolve().parent, directory)
        yield server
        server.stop()


@pytest.fixture(scope="session")
def mariadb_server():
    program = shutil.which("mariadbd") or shutil.which("/usr/sbin/mariadbd")
    if not (program and shutil.which("mariadb-install-db")):
        pytest.skip("MariaDB is not installed")
    with create_server_directory() as directory:
        server = MariaDBServer(program, directory)
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.stop()


@pytest.fixture
def postgres(server):
    name = f"test_{secrets.token_hex(4)}"
    Database(server.get_url("postgres"))(f"CREATE DATABASE {name}")
    return Database(server.get_url(name))


@pytest.fixture
def psycopg2(postgres):
    return Database(postgres.url.replace("postgresql:", "postgresql+psycopg2:"))


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "support.db")):
        return Database(f"sqlite:///{tmp_path / 'support.db'}")


@pytest.fixture
def duckdb(tmp_path):
    return DuckDatabase(tmp_path / "support.duckdb")


def create_database(request):
    if request.param not in MYSQL_MODULES:
        return request.getfixturevalue(request.param)
    pytest.importorskip(MYSQL_MODULES[request.param])
    server, name = request.getfixturevalue("mariadb_server"), f"test_{secrets.token_hex(4)}"
    Database(server.get_url(request.param, "mysql"))(f"CREATE DATABASE {name}")
    return Database(server.get_url(request.param, name))


def mark_extra(*names):
    return [pytest.param(name, marks=pytest.mark.extra) for name in names]


@pytest.fixture(params=["sqlite", *mark_extra("postgres")])
def database(request):
    """Each database that can hold an output table."""
    return create_database(request)


@pytest.fixture(params=["sqlite", *mark_extra("duckdb", "postgres", "psycopg2", *MYSQL_MODULES)])
def readable_database(request):
    return create_database(request)


@pytest.fixture(params=mark_extra("postgres", "psycopg2", *MYSQL_MODULES))
def server_database(request):
    return create_database(request)


@pytest.fixture(params=mark_extra(*MYSQL_MODULES))
def mariadb(request):
    return create_database(request)


@pytest.fixture
def shared_directory():
    """An empty directory in which the servers and the test process can all write."""
    with create_server_directory() as directory:
        yield directory


@pytest.fixture
def closed_port():
    """A loopback port that is reserved for the test, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
