"""No part of a password is printed or stored, however its URL is written."""

import json
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textviews
from textviews._utils.addresses import format_redacted, get_local_path, is_database, resolve_url
from textviews.cli import main
from textviews.errors import InputError, UnavailableError
from textviews.settings import Settings
from textviews.tables import read_corpus

QUERY = "SELECT 'hello' AS text"
# Every fragment of each password contains "hush".
URL_TEMPLATES = [
    "postgresql://ann:hush@{address}/support",
    "postgresql://CORP\\ann:hush@{address}/support",
    "postgresql://ann@corp:hush@{address}/support",
    "postgresql://ann:hush;pwd=hush@{address}/support",
    "postgresql://ann:hush@hush@{address}/support",
    "postgresql://ann:hush@hush/hush@{address}/support",
    "postgresql://ann:hush@hush?hush@{address}/support",
    "postgresql://ann:hush 'hush\" \\hush@{address}/support",
    "postgresql://ann%3Ahush@{address}/support",
    "postgresql://{address}/support?password=hush&hush",
    "postgresql://{address}/support?password=hush&hush1=hush2",
    "postgresql://{address}/support?password=hush@hush",
    "postgresql://{address}/support?sslmode=require;password=hush",
    "postgresql://{address}/support&password=hush",
    "postgresql://{address};PWD=hush",
    "postgresql:///ann:hush@{address}/support",
    "postgresql://ann:hush/support",
    "postgresql:/ann:hush@{address}/support",
    "postgresql//ann:hush@{address}/support",
    " postgresql://ann:hush@{address}/support",
    "jdbc:postgresql://{address}/support?user=ann&password=hush",
    "host=127.0.0.1 user=ann password=hush",
    "mysql+pymysql://ann:hush@{address}/support?passwd=hush&hush1=hush2",
    "mssql+pyodbc:///?odbc_connect=PWD%3Dhush",
    "sqlite+pysqlcipher://:hush@/support.db",
    "https://ann:hush@{address}/tickets.csv",
]


@pytest.fixture(params=URL_TEMPLATES)
def url(request, closed_port, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("id,text,label\n1,app crashes,bug\n2,refund me,billing\n")
    return request.param.format(address=f"127.0.0.1:{closed_port}")


def run_command(*arguments):
    try:
        return main(arguments)
    except SystemExit as error:
        return error.code


def format_traceback(url):
    with pytest.raises(InputError) as caught:
        read_corpus(url, Settings.of(query=QUERY))
    return "".join(traceback.format_exception(caught.value))


def test_exception_has_no_password(url):
    assert "hush" not in format_traceback(url)
    if is_database(url):
        assert "hush" not in format_traceback(Path(url))


def test_command_prints_no_password(url, capsys):
    for arguments in [
        ["label", url, f"--query={QUERY}", "-o", "out.csv"],
        ["label", "in.csv", f"-o{url}", "--output-table=labels"],
        ["label", "in.csv", "-o", "out.csv", f"--labels={url}"],
        ["label", "in.csv", "-o", "out.csv", "--report", url],
        ["label", "in.csv", "-o", "out.csv", "--save-model", url],
        ["label", "in.csv", "-o", "out.csv", "--min-confidence", url],
        ["label", "in.csv", "-o", "out.csv", url],
        ["predict", url, "in.csv", "-o", "out.csv"],
        ["run", url],
        [url],
    ]:
        assert run_command(*arguments) in (2, 4), arguments
        assert "hush" not in "".join(capsys.readouterr()), arguments


@pytest.fixture(scope="module")
def model():
    return textviews.MultiViewClassifier(["tfidf"]).fit(["app crashes", "refund"], ["bug", "pay"])


@pytest.mark.parametrize("path_type", [str, Path])
def test_python_refuses_a_url_as_a_path(url, model, path_type):
    if path_type is Path and "://" not in url:
        pytest.skip("Path turns this mistyped URL into an ordinary relative path")
    path, texts = path_type(url), ["app crashes", "refund"]
    files_before = set(Path().iterdir())
    for call in [
        lambda: textviews.label(texts, report=path),
        lambda: textviews.label(texts, save_model=path),
        lambda: textviews.label(texts, answers=path),
        lambda: textviews.label(texts, cache_dir=path),
        lambda: textviews.predict(model, texts, answers=path),
        lambda: textviews.predict(path, texts),
        lambda: textviews.load(path),
        lambda: model.save(path),
        lambda: textviews.MultiViewClassifier(["tfidf"], cache_dir=path).fit(texts, ["a", "b"]),
    ]:
        with pytest.raises(InputError, match="must be a path") as caught:
            call()
        assert "hush" not in str(caught.value)
    assert set(Path().iterdir()) == files_before


@pytest.mark.parametrize("key", ["input", "output", "labels", "report", "n_jobs"])
def test_job_prints_and_stores_no_password(url, key, capsys):
    options = {"input": "in.csv", "output": "out.csv", key: url}
    options |= {"input": {"query": QUERY}, "output": {"output_table": "labels"}}.get(key, {})
    lines = [f"{name} = {json.dumps(value)}" for name, value in options.items()]
    Path("job.toml").write_text("\n".join(lines))
    assert run_command("run", "job.toml", "--json") in (2, 4)
    run_command("status", "job.toml", "--json")
    assert "hush" not in "".join(capsys.readouterr())
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert [path.name for path in files if b"hush" in bytes(path) + path.read_bytes()] == [
        "job.toml"
    ]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.sampled_from(
        [
            "postgresql://ann:{}@db/support",
            "postgresql://ann:{}@db:5432/support?sslmode=require",
            "postgresql:///ann:{}@db/support",
            "postgresql://db?password={}",
            "postgresql://db:5432/support?password={}",
            "postgresql://ann@db:5432/support?password={}",
            "postgresql://ann@db?password={}",
        ]
    ),
    st.lists(st.sampled_from(["hush", *"@:/?&;=#%\\[] \n"]), min_size=1).map("".join),
)
def test_redacted_url_has_no_fragment_of_any_password(template, password):
    assert "hush" not in format_redacted(template.format(password))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://CORP\\ann:hush@db:5432/고객", "postgresql://CORP\\ann:***@db:5432/고객"),
        ("postgresql://ann@[::1]/my%20db?sslmode=require", "postgresql://ann@[::1]/my%20db"),
        ("postgresql:///support?host=/run/postgresql", "postgresql:///support"),
        ("sqlite:///C:/data/a@b.db", "sqlite:///C:/data/a@b.db"),
    ],
)
def test_redacted_url_identifies_the_database(url, expected):
    assert format_redacted(url) == format_redacted(expected) == expected


def test_path_is_not_a_url_and_a_sqlite_url_has_a_path(tmp_path):
    for path in ["docs.csv", "C://docs.csv", r"C:\a:b@c.csv", "mail/ann@home: notes.txt"]:
        assert not is_database(path) and format_redacted(path) == path
    url = resolve_url("sqlite:///a.db", tmp_path / "50%25?")
    assert get_local_path(url) == tmp_path / "50%25?/a.db"


@pytest.mark.extra
def test_percent_encoded_password_connects(postgres, server):
    password = "hush@:/?&;pwd= %"
    postgres(f"CREATE ROLE \"CORP\\ann\" LOGIN PASSWORD '{password}'")
    url = postgres.url.replace(f"owner:{server.password}", f"CORP\\ann:{quote(password, safe='')}")
    corpus = read_corpus(url, Settings.of(query=QUERY))
    assert corpus.texts == ["hello"]
    assert "hush" not in str(corpus.notes)


@pytest.mark.extra
def test_password_can_come_from_the_environment(postgres, server, monkeypatch):
    url = postgres.url.replace(f":{server.password}", "")
    monkeypatch.setenv("PGPASSWORD", server.password)
    assert read_corpus(url, Settings.of(query=QUERY)).texts == ["hello"]
    monkeypatch.setenv("PGPASSWORD", "hush")
    message = format_traceback(url)
    assert "authentication failed" in message and UnavailableError.__name__ not in message
    assert "hush" not in message


def test_server_errors_have_no_password(server_database):
    url, password = server_database.url, server_database.engine.url.password
    for invalid_url in [f"{url}_missing", url.replace("owner:", "owner:x"), f"{url}?colour=red"]:
        assert password not in format_traceback(invalid_url)


def test_password_can_come_from_a_mysql_option_file(mariadb, tmp_path):
    password = mariadb.engine.url.password
    (option_file := tmp_path / "my.cnf").write_text(f"[client]\npassword={password}\n")
    option = "option_files" if "mysqlconnector" in mariadb.url else "read_default_file"
    url = f"{mariadb.url.replace(f':{password}', '')}?{option}={option_file}"
    assert read_corpus(url, Settings.of(query=QUERY)).texts == ["hello"]


@pytest.mark.extra
def test_encoding_error_quotes_no_character_of_the_password(closed_port):
    pytest.importorskip("pymysql")
    message = format_traceback(f"mysql+pymysql://ann:x암@127.0.0.1:{closed_port}/support")
    assert "암" not in message and "c554" not in message
