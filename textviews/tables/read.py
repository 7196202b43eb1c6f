"""From any source to tables."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from textviews._utils.addresses import is_database
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.cells import as_text
from textviews.tables.columns import find_respelled_columns
from textviews.tables.directories import list_files, read_directory
from textviews.tables.files import read_file
from textviews.tables.frames import are_texts, read_frame, read_texts
from textviews.tables.lists import with_lists
from textviews.tables.patterns import expand_pattern
from textviews.tables.table import STANDARD_STREAM, Table


def split_source(source: Any, settings: Settings) -> list[Any]:
    """Return the sources in a list or a glob pattern, or a list of texts as one table."""
    if isinstance(source, pa.Array | pa.ChunkedArray):
        source = source.to_pandas()
    if not isinstance(source, dict) and len(getattr(source, "shape", ())) == 1:  # a column
        index = source.index if isinstance(source, pd.Series) else None
        return [read_texts(list(source), settings, index)]
    if isinstance(source, str) or not isinstance(source, Sequence):
        return expand_pattern(source)
    if not (items := list(source)):
        raise InputError("There are no files or texts to read. Give at least one.")
    return [read_texts(items, settings)] if are_texts(items) else items


def read_tables(source: Any, settings: Settings, rows: int | None = None) -> Iterator[Table]:
    """Yield a source's rows: in batches of ``rows`` where its kind allows, else all at once.

    A source is a file, a directory, "-", a database's URL with ``settings.query``, a pandas,
    Polars, Arrow or Hugging Face table, or a `Table` that has been read already.
    """
    if isinstance(source, Table):
        yield source
        return
    if is_database(source):
        from textviews.tables.databases.read import read_query

        tables = read_query(source, settings, rows)
    elif not isinstance(source, str | os.PathLike):
        tables = iter([read_frame(source)])
    elif source != STANDARD_STREAM and os.path.isdir(source):  # noqa: PTH112
        tables = read_directory(Path(source), settings, rows)
    else:
        tables = read_file(source, settings, rows)
    for table in tables:
        if names := find_respelled_columns(table.frame.columns):
            table = replace(table, frame=table.frame.rename(columns=names))
        yield with_lists(table, settings)


def fingerprint(source: Any, settings: Settings) -> str:
    """Return a digest that changes when a source's content does.

    It is of a file's bytes, of a directory's files, and else of the rows in any order, since a
    database keeps none.
    """
    if is_database(source) or not isinstance(source, str | os.PathLike):
        (table,) = read_tables(source, settings)
        cells = {n: as_text(c).to_pandas() for n, (_, c) in enumerate(table.frame.items())}
        rows = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False, categorize=False)
        content = repr(list(table.frame)).encode() + np.sort(rows).tobytes()
    elif (path := Path(source)).is_dir():
        files = [(f.relative_to(path).parts, fingerprint(f, settings)) for f in list_files(path)]
        content = repr(files).encode()
    else:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(content).hexdigest()
