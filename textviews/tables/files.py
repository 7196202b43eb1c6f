"""Open a file, and select its reader by its extension or signature."""

import gzip
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

import chardet
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from textviews._utils.addresses import format_redacted
from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.delimited import read_delimited
from textviews.tables.formats.documents import DocumentFile, is_word_document, read_documents
from textviews.tables.formats.lines import read_lines
from textviews.tables.formats.parquet import read_parquet
from textviews.tables.formats.records import is_json, read_json
from textviews.tables.formats.stata import read_stata
from textviews.tables.formats.workbook import read_workbook
from textviews.tables.table import STANDARD_STREAM, FilePath, Table, make_damage_error

TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".dta"),
}
# Unsupported formats that would be mistaken for a workbook or for text, and their replacements.
_REPLACEMENT_SUFFIXES = {
    **dict.fromkeys([".doc", ".odt", ".rtf"], ".docx"),
    **dict.fromkeys([".ppt", ".pptx", ".odp"], ".pdf"),
    **dict.fromkeys([".msg", ".pst"], ".eml or .mbox"),
    **dict.fromkeys([".pickle", ".pkl", ".rds", ".sas7bdat", ".sav"], ".csv"),
}
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_READABLE_MIME_TYPES = ("text/", "application/octet-stream", "application/pdf")
_DAMAGE_ERRORS = (CalamineError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error)


def read_file(path: FilePath, settings: Settings, rows: int | None) -> Iterator[Table]:
    """Yield a file's rows: in batches of ``rows`` where its format allows, else all at once."""
    name = "Standard input" if path == STANDARD_STREAM else format_redacted(path)
    suffix = get_format_suffix(name)
    with open_source(path, name) as file:
        start = file.read(4096)
        is_word = is_word_document(file, start, suffix)
        file.seek(0)
        mime_type = chardet.detect(start)["mime_type"] or "text/plain"
        if not start.strip():
            raise InputError(f"{name} is empty. Give a table with a header row.")
        if replacement := _REPLACEMENT_SUFFIXES.get(suffix):
            raise InputError(f"{name} is in an unsupported format. Save it as {replacement}.")
        if mime_type == "application/vnd.apache.parquet" or suffix == ".parquet":
            yield from read_parquet(file, name, rows)
        elif start.startswith(b"<stata_dta>") or suffix == ".dta":
            yield read_stata(file, name)
        elif start.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)) and not is_word:
            yield read_workbook(file, name, settings)
        elif mime_type == "application/x-sqlite3":
            raise InputError(
                f"{name} is a SQLite database. Name it as sqlite:///{name}, with --query."
            )
        elif not (is_word or mime_type.startswith(_READABLE_MIME_TYPES)):
            raise InputError(
                f"{name} is not a table, but {mime_type}. Save it as .csv or .parquet."
            )
        elif suffix in TABLE_SUFFIXES:
            yield from _read_text(Text(file, name, settings.encoding), suffix, settings, rows)
        elif isinstance(content := read_documents(file, name, suffix, settings.encoding), Text):
            yield from _read_text(content, suffix, settings, rows)
        else:
            yield _make_document_table(content, name)


def get_format_suffix(name: str) -> str:
    """Return the extension in lower case, looking past ``.gz`` and ``.zip``."""
    stem, suffix = os.path.splitext(name.lower())  # noqa: PTH122 - much faster than Path
    inner_suffix = Path(stem).suffix if suffix in (".gz", ".zip") else ""
    return inner_suffix or suffix


def _read_text(text: Text, suffix: str, settings: Settings, rows: int | None) -> Iterator[Table]:
    if is_json(text, suffix):
        return read_json(text, settings, rows)
    return read_lines(text, suffix, settings, rows) or read_delimited(text, settings, rows)


def _make_document_table(documents: DocumentFile, name: str) -> Table:
    frame = pd.DataFrame(documents.rows, range(1, len(documents.rows) + 1), dtype=object)
    note = Note("format", "{file}: read as {form}.", file=name, form=documents.format_name)
    return Table(name, frame.assign(file=Path(name).name), [note, *documents.notes])


@contextmanager
def open_source(path: FilePath, name: str) -> Iterator[IO[bytes]]:
    """Open a source as a seekable, uncompressed file, and convert read errors to `InputError`."""
    try:
        with ExitStack() as stack:
            is_stdin = path == STANDARD_STREAM
            file = sys.stdin.buffer if is_stdin else stack.enter_context(Path(path).open("rb"))
            if is_stdin or not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            size = file.seek(0, os.SEEK_END)
            if member := _open_compressed(file, name):
                stack.enter_context(member)
                file = stack.enter_context(tempfile.TemporaryFile())
                while file.write(member.read(1 << 20)):
                    limits.check_unpacked_size(name, size, file.tell())
            file.seek(0)
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{name} cannot be decoded ({error}). Name its encoding with --encoding."
        ) from None
    except (OSError, *_DAMAGE_ERRORS) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {name}: {reason}. Check the path.") from None
        raise make_damage_error(name, error) from None


def _open_compressed(file: IO[bytes], name: str) -> IO[bytes] | None:
    """Open the content of a gzip file, or the only member of a zip file that is no Office file."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(file))
    if start != _ZIP_SIGNATURE:
        return None
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not n.endswith("/") and Path(n).name[0] != "."]
    if _OFFICE_MEMBERS.intersection(names):
        return None
    try:
        (member_name,) = names
        return archive.open(member_name)
    except (ValueError, RuntimeError):  # several members, or a password
        raise InputError(f"{name} is a zip file of {listing(names)}. Unpack it first.") from None
