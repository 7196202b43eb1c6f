from datetime import UTC, datetime, time, timedelta, timezone

import pandas as pd
import pytest

from textviews.errors import InputError, UnavailableError
from textviews.settings import Settings
from textviews.tables.databases import connection
from textviews.tables.databases.write import TableSink
from textviews.tables.read import read_tables
from textviews.tables.write import (
    check_output,
    output_fingerprint,
    read_output,
    staged,
    write_batches,
    write_table,
)

OUT = Settings.of(output_table="labels")
ROWS = "SELECT id, predicted_label FROM labels ORDER BY id"


def create_result(**labels):
    columns = {"id": list(labels), "predicted_label": list(labels.values())}
    return pd.DataFrame(columns).assign(confidence=0.123, needs_review=True)


def get_counts(notes):
    return tuple(notes[0].facts[verb] for verb in ("added", "changed", "removed"))


def test_only_the_rows_that_differ_are_written(database):
    assert get_counts(
        write_table(create_result(a="x", b="x", c=None, d="x"), database.url, OUT)
    ) == (4, 0, 0)
    if database.is_sqlite:
        database(
            "CREATE TABLE seen (id TEXT)",
            "CREATE TRIGGER u AFTER UPDATE ON labels BEGIN INSERT INTO seen VALUES (new.id); END",
            "CREATE TRIGGER i AFTER INSERT ON labels BEGIN INSERT INTO seen VALUES (new.id); END",
        )
    else:
        [(first,)] = database("SELECT DISTINCT xmin::text FROM labels")
        database(f"CREATE VIEW seen AS SELECT id FROM labels WHERE xmin::text <> '{first}'")
    second_result = create_result(a="x", b=None, c=None, e="y")
    assert TableSink(database.url, OUT).differences(second_result) == 3
    assert get_counts(write_table(second_result, database.url, OUT)) == (1, 1, 1)
    assert get_counts(write_table(second_result, database.url, OUT)) == (0, 0, 0)
    assert database(ROWS) == [("a", "x"), ("b", None), ("c", None), ("e", "y")]
    assert database("SELECT id FROM seen ORDER BY id") == [("b",), ("e",)]


def test_a_reader_sees_the_whole_old_result_until_the_commit(database):
    write_table(create_result(a="x", b="x"), database.url, OUT)
    many = create_result(**{f"n{number}": "y" * 500 for number in range(10_000)})
    with staged([many], database.url, OUT):
        assert database(ROWS) == [("a", "x"), ("b", "x")]
    assert database("SELECT count(*) FROM labels") == [(10_000,)]


@pytest.mark.parametrize("exists", [False, True])
def test_a_failure_changes_nothing(database, exists):
    if exists:
        write_table(create_result(a="x"), database.url, OUT)
    before = output_fingerprint(database.url, OUT)
    with (
        pytest.raises(KeyboardInterrupt),
        staged([create_result(b="y").assign(n=1)], database.url, OUT),
    ):
        raise KeyboardInterrupt
    with pytest.raises(InputError):  # an id that is repeated in another batch
        write_batches([create_result(b="y"), create_result(b="z")], database.url, OUT)
    assert output_fingerprint(database.url, OUT) == before
    assert database.list_tables() == ["labels"] * exists


def test_views_and_a_persons_own_column_survive_new_columns(database):
    write_table(
        create_result(a="x").assign(label_source="model", runner_up="y", deciding_words="w"),
        database.url,
        OUT,
    )
    database(
        "CREATE VIEW mine AS SELECT id, predicted_label FROM labels",
        "ALTER TABLE labels ADD COLUMN remark TEXT",
        "UPDATE labels SET remark = 'seen'",
    )
    write_table(create_result(a="y").assign(channel="mail"), database.url, OUT)
    assert database("SELECT * FROM mine") == [("a", "y")]
    assert database("SELECT remark, channel, runner_up FROM labels") == [("seen", "mail", None)]


@pytest.mark.extra
def test_grants_survive_and_a_schema_can_be_named(postgres):
    settings = Settings.of(output_table="reports.labels")
    postgres("CREATE SCHEMA reports")
    write_table(create_result(a="x"), postgres.url, settings)
    postgres("CREATE ROLE analyst", "GRANT SELECT ON reports.labels TO analyst")
    write_table(create_result(a="y"), postgres.url, settings)
    assert postgres("SELECT has_table_privilege('analyst', 'reports.labels', 'select')") == [
        (True,)
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE theirs (id TEXT PRIMARY KEY, predicted_label TEXT)",
        "CREATE TABLE theirs AS SELECT * FROM labels",
        "CREATE VIEW theirs AS SELECT * FROM labels",
    ],
)
def test_a_table_that_we_did_not_create_is_refused(database, statement):
    write_table(create_result(a="x"), database.url, OUT)
    database(statement)
    settings, before = Settings.of(output_table="theirs"), database("SELECT * FROM theirs")
    with pytest.raises(InputError, match="did not create"):
        check_output(database.url, settings=settings)
    with pytest.raises(InputError, match="did not create"):
        write_table(create_result(b="y"), database.url, settings)
    assert database("SELECT * FROM theirs") == before


def test_sqlite_knows_a_table_whatever_the_case_of_its_name(sqlite):
    sqlite("CREATE TABLE theirs (id TEXT)")
    with pytest.raises(InputError, match="did not create"):
        write_table(create_result(a="x"), sqlite.url, Settings.of(output_table="Theirs"))
    write_table(create_result(a="x"), sqlite.url, OUT)
    write_table(
        create_result(a="y"), sqlite.url, OUT.replace(output_table=OUT.output_table.upper())
    )
    assert sqlite(ROWS) == [("a", "y")]


def test_names_and_values_stay_text(database):
    database("CREATE TABLE kept (id TEXT)")
    special_text = "x\"; DROP TABLE kept; -- 5% %s %% :a ? 'é'"
    settings = Settings.of(output_table=special_text)
    write_table(create_result(a=special_text), database.url, settings)
    for text in [special_text, "\\N\t\\.\r\n"]:
        frame = create_result(a=special_text, b="").assign(
            **{special_text: text, "Order": "select"}
        )
        write_table(frame, database.url, settings)
        assert read_output(database.url, settings).frame.values.tolist() == frame.values.tolist()
    assert database.list_tables() == ["kept", special_text]


def test_tags_come_back_as_lists(database):
    frame = create_result(a=["x", 'y,"z"'], b=[], c=None)
    write_table(frame, database.url, OUT)
    tags = read_output(database.url, OUT).frame["predicted_label"]
    assert tags.tolist() == [["x", 'y,"z"'], [], None]
    assert get_counts(write_table(frame, database.url, OUT)) == (0, 0, 0)


@pytest.mark.extra
def test_a_querys_types_are_kept_so_that_the_table_joins_it(postgres, tmp_path):
    postgres(
        "CREATE TABLE tickets AS SELECT gen_random_uuid() AS id, now() AS at, current_date AS day, "
        "1.10 AS price, 0.1::float8 AS score, ARRAY['a'] AS tags, '{\"k\": [1]}'::jsonb AS meta, "
        "'\\x00ff'::bytea AS raw, true AS open"
    )
    (table,) = read_tables(postgres.url, Settings.of(query="SELECT * FROM tickets"))
    write_table(table.frame, postgres.url, OUT)
    assert postgres("SELECT count(*) FROM tickets NATURAL JOIN labels") == [(1,)]
    write_table(table.frame, kept := tmp_path / "kept.parquet")
    (again,) = read_tables(kept, Settings())
    assert get_counts(write_table(again.frame, postgres.url, OUT)) == (0, 0, 0)


def test_what_does_not_fit_the_table_is_refused(database):
    write_table(create_result(a=1), database.url, OUT)
    for frame, settings, message in [
        (create_result(a="007"), OUT, "now has to hold TEXT"),
        (create_result(a=1).assign(key=1), OUT.replace(id_column="key"), "keyed by 'id'"),
        (create_result(a=1).drop(columns="id"), OUT, "--id-column"),
        (create_result(a=1).assign(id=None), OUT, "blank or repeated"),
        (create_result(a=1), Settings(), "--output-table"),
    ]:
        with pytest.raises(InputError, match=message):
            write_table(frame, database.url, settings)
    assert database(ROWS) == [("a", 1)]


def test_batches_may_be_read_from_the_database_that_is_written(database):
    database("CREATE TABLE t (id INT, n INT)", "INSERT INTO t VALUES (1, NULL), (2, NULL), (3, 7)")
    tables = read_tables(database.url, Settings.of(query="SELECT * FROM t"), 1)
    write_batches((table.frame for table in tables), database.url, OUT)
    assert database("SELECT * FROM labels ORDER BY id") == [(1, None), (2, None), (3, 7)]


def test_the_guard_sees_a_correction_while_other_writers_time_out(database, monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 2 if not database.is_sqlite else 0.1)
    write_table(create_result(a="x"), database.url, OUT)
    database("UPDATE labels SET predicted_label = 'typed'")
    seen = []

    def guard():
        seen.extend(read_output(database.url, OUT).frame["predicted_label"])
        with pytest.raises(UnavailableError):
            write_table(create_result(a="other"), database.url, OUT)

    write_table(create_result(a="y"), database.url, OUT, guard)
    assert (seen, database(ROWS)) == (["typed"], [("a", "y")])


@pytest.mark.extra
def test_a_lost_connection_is_a_temporary_failure_and_changes_nothing(postgres):
    write_table(create_result(a="x"), postgres.url, OUT)
    with pytest.raises(UnavailableError), staged([create_result(a="y")], postgres.url, OUT):
        postgres(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert postgres(ROWS) == [("a", "x")]


def test_a_new_sqlite_file_is_made_and_an_input_database_is_never_replaced(tmp_path):
    url = f"sqlite:///{tmp_path / 'new.csv'}"
    check_output(url, [url], OUT)
    assert read_output(url, OUT) is None
    write_table(create_result(a="x"), url, OUT)
    assert len(read_output(url, OUT).frame) == 1
    with pytest.raises(InputError, match="is the input"):
        check_output(tmp_path / "new.csv", [url])


def test_keep_other_rows_removes_nothing(database):
    write_table(create_result(a="x", b="x"), database.url, OUT)
    sink, frame = TableSink(database.url, OUT, keep_other_rows=True), create_result(b="y", c="y")
    assert sink.differences(frame) == 2
    with sink.staged([frame], lambda: None) as notes:
        assert get_counts(notes) == (1, 1, 0)
    assert database(ROWS) == [("a", "x"), ("b", "y"), ("c", "y")]


def test_table_can_be_created_again_after_a_rename(database):
    write_table(create_result(a="x"), database.url, OUT)
    database("ALTER TABLE labels RENAME TO labels_2026")
    write_table(create_result(b="y"), database.url, OUT)
    write_table(create_result(a="z"), database.url, OUT.replace(output_table="labels_2026"))
    assert database(ROWS) == [("b", "y")]
    assert database("SELECT id, predicted_label FROM labels_2026") == [("a", "z")]


@pytest.mark.extra
def test_psycopg2_url_is_writable(psycopg2):
    write_table(create_result(a="x"), psycopg2.url, OUT)
    write_table(create_result(a="y"), psycopg2.url, OUT)
    assert psycopg2(ROWS) == [("a", "y")]


@pytest.mark.parametrize("url", ["duckdb:///out.db", "mysql://127.0.0.1:{port}/db", "sqlite://"])
def test_unsupported_output_database_is_rejected(url, closed_port, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="needs a postgresql:// or sqlite:/// URL"):
        write_table(create_result(a="x"), url.format(port=closed_port), OUT)
    assert not list(tmp_path.iterdir())


SEOUL = timezone(timedelta(hours=9))
NAIVE, AWARE = datetime(2026, 3, 1, 9), datetime(2026, 3, 1, 9, tzinfo=SEOUL)


@pytest.mark.extra
@pytest.mark.parametrize(("first", "second"), [(NAIVE, AWARE), (AWARE, NAIVE)])
def test_timestamp_column_rejects_a_change_of_time_zone_awareness(postgres, first, second):
    write_table(create_result(a="x").assign(at=first), postgres.url, OUT)
    with pytest.raises(InputError, match=r"'at'.* is TIMESTAMP WITH.*hold TIMESTAMP WITH"):
        write_table(create_result(a="x").assign(at=second), postgres.url, OUT)
    assert postgres("SELECT at FROM labels") == [(first,)]


@pytest.mark.parametrize(
    "values",
    [
        [AWARE, AWARE.astimezone(UTC)],
        [NAIVE, AWARE],
        [AWARE, NAIVE],
        [time(9, tzinfo=SEOUL), time(9, tzinfo=UTC)],
    ],
)
def test_times_keep_their_offsets(database, values):
    write_table(
        create_result(a="x", b="x").assign(at=pd.Series(values, dtype=object)), database.url, OUT
    )
    stored = [str(value) for (value,) in database("SELECT at FROM labels ORDER BY id")]
    assert list(map(type(values[0]).fromisoformat, stored)) == values


@pytest.mark.extra
@pytest.mark.parametrize(
    ("valid", "invalid"),
    [("\\u0000", "a\0b"), (["\\u0000"], ["a\0"]), ({"k": "\\u0000"}, {"k": "\0"})],
)
def test_nul_character_is_reported_with_its_row_and_column(postgres, valid, invalid):
    frame = create_result(a="x", b="x").assign(body=[valid, invalid])
    message = "Column 'body' of the row with id 'b' has a NUL"
    with pytest.raises(InputError, match=message):
        check_output(postgres.url, settings=OUT, frame=frame)
    with pytest.raises(InputError, match=message):
        write_table(frame, postgres.url, OUT)
    write_table(frame[:1], postgres.url, OUT)
    assert postgres("SELECT body FROM labels") == [(valid,)]


def test_sqlite_stores_nul_characters_and_long_names(sqlite):
    name = "질문" * 40
    write_table(
        create_result(a="x").assign(**{name: "a\0b"}), sqlite.url, OUT.replace(output_table=name)
    )
    assert sqlite(f'SELECT "{name}" FROM "{name}"') == [("a\0b",)]


@pytest.mark.extra
def test_postgres_rejects_names_that_it_would_truncate(postgres):
    name = "n" * 64
    with pytest.raises(InputError, match="64 bytes, and PostgreSQL allows 63"):
        check_output(postgres.url, settings=OUT.replace(output_table=name))
    with pytest.raises(InputError, match="64 bytes, and PostgreSQL allows 63"):
        write_table(create_result(a="x").assign(**{name: 1}), postgres.url, OUT)
    assert postgres.list_tables() == []
