"""Write a table to a file or a database, whole or not at all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

import pandas as pd

from textviews._utils.addresses import is_database
from textviews._utils.notes import Note
from textviews.settings import Settings
from textviews.tables.file_sink import FileSink, check_destination
from textviews.tables.lists import with_lists
from textviews.tables.read import fingerprint
from textviews.tables.table import FilePath, Table

Callback = Callable[[], object]

_DEFAULTS = Settings()


class Sink(Protocol):
    """Where a result goes."""

    def check(self, frame: pd.DataFrame | None) -> None:
        """Refuse what is bound to fail, or to replace what is not ours."""

    def read(self) -> Table | None:
        """Return what is there now, if anything."""

    def staged(
        self, frames: Iterable[pd.DataFrame], before_commit: Callback
    ) -> AbstractContextManager[list[Note]]:
        """Write everything out of sight, and show it when the block succeeds."""


def open_sink(
    output: FilePath,
    settings: Settings,
    classes: Sequence[object] | None = None,
    keep_other_rows: bool = False,
) -> Sink:
    if classes is not None or not is_database(output):
        return FileSink(output, settings, classes)
    from textviews.tables.databases.write import TableSink

    return TableSink(str(output), settings, keep_other_rows)


def write_table(
    frame: pd.DataFrame,
    output: FilePath,
    settings: Settings = _DEFAULTS,
    before_commit: Callback | None = None,
) -> list[Note]:
    """Write a frame without its index, and return notes on how that went.

    Parameters
    ----------
    frame : DataFrame
    output : path or URL
        A path's extension gives the format, and "-" is CSV on standard output. A database's URL
        goes with ``settings.output_table``.
    settings : Settings
    before_commit : callable, optional
        Called just before an earlier output is changed, when a table is already locked against
        other writers. It may read the output, or raise.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "out.csv"
    >>> write_table(pd.DataFrame({"text": ["=1+1"], "label": [-1]}), path)
    []
    >>> path.read_text("utf-8-sig").splitlines()
    ['text,label', "'=1+1,-1"]
    """
    return write_batches([frame], output, settings, before_commit)


def write_batches(
    frames: Iterable[pd.DataFrame],
    output: FilePath,
    settings: Settings = _DEFAULTS,
    before_commit: Callback | None = None,
) -> list[Note]:
    """Write one or more frames with the same columns as `write_table` would write them stacked."""
    with staged(frames, output, settings, before_commit) as notes:
        return notes


def staged(
    frames: Iterable[pd.DataFrame],
    output: FilePath,
    settings: Settings = _DEFAULTS,
    before_commit: Callback | None = None,
    classes: Sequence[object] | None = None,
    keep_other_rows: bool = False,
) -> AbstractContextManager[list[Note]]:
    """Do `write_batches`, but commit only when the ``with`` block succeeds.

    With ``classes``, the output is a review sheet that offers them. With ``keep_other_rows``, a
    table keeps the rows whose ids ``frames`` lack.
    """
    sink = open_sink(output, settings, classes, keep_other_rows)
    return sink.staged(_check_columns(frames), before_commit or (lambda: None))


def write_sheet(frame: pd.DataFrame, path: FilePath, classes: Sequence[object]) -> list[Note]:
    """Write a review sheet, whose empty ``label`` column offers ``classes`` in a workbook."""
    with staged([frame.assign(label=None)], path, classes=classes) as notes:
        return notes


def check_output(
    output: FilePath,
    inputs: Iterable[object] = (),
    settings: Settings = _DEFAULTS,
    frame: pd.DataFrame | None = None,
) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written.

    ``frame`` has the input's rows, if they have been read: a database needs their ids.
    """
    open_sink(output, settings).check(frame)
    check_destination(output, () if is_database(output) else inputs)


def read_output(output: FilePath, settings: Settings = _DEFAULTS) -> Table | None:
    """Return an output as it stands now, or None if there is none."""
    plain = settings.replace(sheet=None, encoding=None, no_header=False)
    table = open_sink(output, plain).read()
    return table and with_lists(table, settings)


def output_fingerprint(output: FilePath, settings: Settings = _DEFAULTS) -> str | None:
    """Return a digest of an output's rows, or None if there is no output."""
    table = read_output(output, settings)
    return None if table is None else fingerprint(table, settings)


def _check_columns(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    columns = None
    for frame in frames:
        if columns is not None and list(frame.columns) != columns:
            raise ValueError(f"A batch has the columns {list(frame.columns)}, not {columns}.")
        columns = list(frame.columns)
        yield frame
    if columns is None:
        raise ValueError("There is no batch to write.")
