"""The answer log on disk: a CSV file of whole lines, of which a truncated last one is ignored."""

import codecs
import io
import os
import re
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from textviews._utils.addresses import format_redacted
from textviews.errors import InputError
from textviews.saving.atomic import replacing
from textviews.settings import Settings
from textviews.tables.answers.records import (
    ANSWER,
    CLASS,
    LOG_COLUMNS,
    RENAME,
    UNDO,
    Record,
    format_time,
)
from textviews.tables.columns import fold
from textviews.tables.formats.delimited import write_delimited
from textviews.tables.labels import typed_cells, without_markers
from textviews.tables.read import read_tables
from textviews.tables.table import Table

_HEADER = codecs.BOM_UTF8 + ",".join(LOG_COLUMNS).encode()
_HEADER_PREFIX = _HEADER[: _HEADER.index(b",kind")]  # common to this format and version 0.2's
# A line starts with its time and ends with its action, or with a MinHash of 40 letters in version
# 0.2. That distinguishes a truncated line from one that a person typed without a line break.
_TIME_PATTERN = rb"\d{4}-\d\d-\d\dT[\d:.]+Z(?=,)"
_LINE_START_PATTERN = re.compile(rb"\n(?=%b|\d[\d\-T:.Z]*\Z)" % _TIME_PATTERN)
_LINE_END_PATTERN = re.compile(rb",(action-[0-9a-f]{12}|[a-z]{40}),*\r?\Z")
_TAIL_BYTES = 2**16


def has_log_header(path: Path, header: bytes = _HEADER_PREFIX) -> bool:
    with path.open("rb") as file:
        return file.read(len(header)) == header


def read_log_table(path: Path) -> Table:
    """Read a log's complete lines, even while another process appends. A missing log is empty."""
    if not path.exists() or not (content := path.read_bytes()).strip():
        return Table(format_redacted(path), pd.DataFrame(columns=LOG_COLUMNS, dtype="string"))
    if content.startswith(_HEADER_PREFIX):
        content = _drop_truncated_line(content)
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, path.name)
        copy.write_bytes(content)
        [table] = read_tables(copy, Settings(tag_separator=""))
    frame = table.frame.rename(columns=lambda n: fold(n) if fold(n) in LOG_COLUMNS else n)
    if missing := [name for name in ("id", "label") if name not in frame]:
        raise InputError(
            f"Cannot use {format_redacted(path)} as the answer log: the columns {missing} are "
            "missing. Move or rename the file."
        )
    return Table(format_redacted(path), frame)


def parse_log(frame: pd.DataFrame, settings: Settings) -> list[Record]:
    """Return the records of a log, which a person may have sorted or extended."""
    present = {fold(name): name for name in frame.columns}
    cells = {name: typed_cells(frame, present.get(name)) for name in LOG_COLUMNS}
    cells["label"] = without_markers(cells["label"], settings)
    cells["reason"] = reasons = cells["reason"].str.lower()
    # Version 0.2 has no kind, and gives that of a class record as its reason.
    kinds = reasons.where((cells["id"] == "") & reasons.isin([CLASS, RENAME]), ANSWER)
    cells["kind"] = cells["kind"].mask(cells["kind"] == "", kinds)
    # A line without a valid time is as new as the newest line above it.
    times = pd.to_datetime(cells["time"], errors="coerce", utc=True, format="ISO8601")
    times = times.fillna(times.cummax().ffill()).fillna(pd.Timestamp(0, tz=UTC))
    cells["time"] = times.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return sort_records(list(map(Record, *(column.tolist() for column in cells.values()))))


def sort_records(records: list[Record]) -> list[Record]:
    """Sort by time. At equal times, an answer that has no source file is the later one."""
    return sorted(records, key=lambda record: (record.time, not record.source))


def drop_undone(records: list[Record]) -> list[Record]:
    """Return the records that are in force. An undo record can itself be undone."""
    undone_actions, kept = set(), []
    for record in reversed(records):
        if record.action and record.action in undone_actions:
            continue
        if record.kind == UNDO:
            undone_actions.add(record.replaces)
        else:
            kept.append(record)
    return kept[::-1]


def get_next_time(path: Path) -> str:
    """Return the current time, or a later one if the clock is behind the log's last lines."""
    tail = b""
    if path.exists():
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            tail = file.read()
    now = datetime.now(UTC)
    if latest := max(re.findall(rb"\n(%b)" % _TIME_PATTERN, tail), default=None):
        now = max(now, datetime.fromisoformat(latest.decode()) + timedelta(microseconds=1))
    return format_time(now)


def append_records(path: Path, records: Sequence[Record]) -> None:
    """Append all of the records or none, and sync the file. The caller holds the lock."""
    if not path.exists() or not has_log_header(path, _HEADER):
        # Create the file, or convert one from version 0.2 or from a spreadsheet.
        frame = read_log_table(path).frame.drop(columns="text_sketch", errors="ignore")
        frame = frame.reindex(columns=list(dict.fromkeys([*LOG_COLUMNS, *frame.columns])))
        with replacing(path) as temporary_path:
            temporary_path.write_bytes(codecs.BOM_UTF8 + _format_csv(frame))
    with path.open("rb+", buffering=0) as file:
        column_count = file.read(_TAIL_BYTES).partition(b"\n")[0].count(b",") + 1
        lines = pd.DataFrame([record[: len(LOG_COLUMNS)] for record in records])
        body = _format_csv(lines.reindex(columns=range(column_count))).partition(b"\n")[2]
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = _drop_truncated_line(file.read())
        end = file.seek(start + len(tail))
        try:
            file.truncate()
            remaining = memoryview(body if tail.endswith(b"\n") else b"\n" + body)
            while remaining:
                remaining = remaining[file.write(remaining) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(end)
            raise


def _format_csv(frame: pd.DataFrame) -> bytes:
    content = io.BytesIO()
    write_delimited([frame], content, ",", escape_formulas=True)
    return content.getvalue()


def _drop_truncated_line(content: bytes) -> bytes:
    matches = list(_LINE_START_PATTERN.finditer(content, len(content) - _TAIL_BYTES))
    if not matches:
        return content
    start = matches[-1].end()
    unquoted = re.sub(rb'"[^"]*("|\Z)', b"", content[start:])
    return content if b"\n" in unquoted or _LINE_END_PATTERN.search(unquoted) else content[:start]
