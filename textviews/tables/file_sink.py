"""A file, or standard output, as the place of a result."""

import codecs
import errno
import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import pandas as pd

from textviews._utils.addresses import format_redacted, get_local_path, is_database
from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.saving.atomic import replacing
from textviews.settings import Settings
from textviews.tables.cells import broken_character
from textviews.tables.files import read_file
from textviews.tables.formats.delimited import write_delimited
from textviews.tables.formats.parquet import write_parquet
from textviews.tables.formats.records import write_json_lines
from textviews.tables.formats.workbook_writer import write_workbook
from textviews.tables.table import STANDARD_STREAM, FilePath, Table

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson")
_FORMATS = (*_TEXT_FORMATS, ".xlsx", ".parquet")
# A full or failing disk is not an input error, and has an exit code of its own.
_SYSTEM_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


@dataclass(frozen=True)
class FileSink:
    """A file in the format that its name gives. With ``classes``, it is a review sheet."""

    path: FilePath
    settings: Settings
    classes: Sequence[object] | None = None

    def check(self, frame: pd.DataFrame | None) -> None:
        _format(self.path)

    def read(self) -> Table | None:
        if self.path == STANDARD_STREAM or not Path(self.path).is_file():
            return None
        (table,) = read_file(self.path, self.settings, None)
        return table

    @contextmanager
    def staged(
        self, frames: Iterable[pd.DataFrame], before_commit: Callable[[], object]
    ) -> Iterator[list[Note]]:
        kind, notes = _format(self.path), []
        with _created(self.path) as file:
            if kind == ".xlsx":
                notes = write_workbook(frames, file, self.classes)
            elif kind == ".parquet":
                write_parquet(frames, file)
            elif kind in (".jsonl", ".ndjson"):
                write_json_lines(frames, file)
            else:
                escape = self.settings.escape_formulas
                if escape and self.path != STANDARD_STREAM:
                    file.write(codecs.BOM_UTF8)  # by which Excel knows UTF-8
                write_delimited(frames, file, "\t" if kind == ".tsv" else ",", escape)
            file.flush()
            yield notes
            before_commit()


def check_destination(path: FilePath, inputs: Iterable[object] = ()) -> None:
    """Refuse a place where a file cannot be made, or where it would spoil one of the inputs."""
    if path == STANDARD_STREAM or (file := get_local_path(path)) is None:
        return
    target, name = Path(os.path.realpath(file)), format_redacted(path)
    if target.is_dir():
        raise InputError(f"The output {name} is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"The folder for {name} does not exist. Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(
            f"Cannot write in {format_redacted(target.parent)}. Choose another folder."
        )
    for given in inputs:
        if isinstance(given, list | tuple):
            check_destination(path, given)
        # Unlike Path.exists, this takes a name of any length: an input may be a text.
        if (source := get_local_path(given)) is None or not os.path.exists(source):  # noqa: PTH110
            continue
        if target.exists() and target.samefile(source):
            raise InputError(
                f"The output {name} is the input {format_redacted(given)}. Choose another name."
            )
        if given != "" and any(folder.samefile(source) for folder in target.parents):
            raise InputError(
                f"The output {name} is inside the input directory {format_redacted(given)}. "
                "Write it elsewhere."
            )


def _format(path: FilePath) -> str:
    if path == STANDARD_STREAM:
        return ".csv"
    name = Path(path).name.lower()
    kind = Path(name.removesuffix(".gz")).suffix
    if is_database(path) or kind not in (_TEXT_FORMATS if name.endswith(".gz") else _FORMATS):
        raise InputError(
            f"Cannot tell which format to write to {format_redacted(path)}. End a file's name "
            "with .csv, .tsv, .jsonl (each may add .gz), .xlsx or .parquet."
        )
    return kind


@contextmanager
def _created(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a file whose content reaches ``path`` only if the block succeeds."""
    if path == STANDARD_STREAM:
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            sys.stdout.flush()
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            if Path(path).suffix.lower() != ".gz":
                yield file
                return
            # No name or time in the header, so that the same table gives the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
                yield cast(IO[bytes], packed)
    except UnicodeEncodeError:
        raise broken_character(f"A cell for {format_redacted(path)}") from None
    except OSError as error:
        if error.errno in _SYSTEM_ERRORS:
            raise OSError(error.errno, error.strerror, format_redacted(path)) from None
        raise InputError(
            f"Cannot write {format_redacted(path)}: {error.strerror or error}. "
            "Close it in other programs, and check its directory."
        ) from None
