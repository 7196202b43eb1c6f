"""Read a directory of documents, of tables or of Parquet partitions as one corpus."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from textviews._utils.addresses import format_redacted
from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.columns import find_column, is_ours, missing_column
from textviews.tables.files import TABLE_SUFFIXES, get_format_suffix, open_source, read_file
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.documents import (
    DocumentFile,
    is_document_file,
    read_all,
    read_documents,
)
from textviews.tables.formats.parquet import is_parquet, parquet_columns
from textviews.tables.lists import with_lists
from textviews.tables.patterns import is_content_name
from textviews.tables.table import Table, concatenate_tables

# These formats keep deleted rows in their files, and only their transaction logs say which.
_TRANSACTION_LOGS = {
    "_delta_log": "Delta",
    ".hoodie": "Hudi",
    "metadata/*.metadata.json": "Iceberg",
}
# Subdirectories that belong to a Maildir's structure, and so are not classes.
_MAILDIR_NAMES = ("cur", "new")


def read_directory(directory: Path, settings: Settings, rows: int | None) -> Iterator[Table]:
    """Read the Parquet files, the documents or the tables, whichever are the most numerous."""
    paths, name = list_files(directory), format_redacted(directory)
    data_paths = _exclude_metadata(directory, paths)
    partitions = _select_parquet_files(data_paths)
    suffixes = {path: get_format_suffix(path.name) for path in paths}
    suffixes |= dict.fromkeys(partitions, ".parquet")
    documents = [path for path in paths if is_document_file(path, suffixes[path])]
    tables = [path for path in data_paths if suffixes[path] in TABLE_SUFFIXES]
    document_count = sum(
        path.stem.lower() not in ("readme", "license") for path in {*documents} & {*data_paths}
    )

    if partitions and len(partitions) >= max(document_count, len(tables) - len(partitions)):
        selected, noun = partitions, "Parquet file"
        batches = read_partitions(directory, partitions, settings, rows)
    elif len(tables) > document_count:
        selected, noun = tables, "table"
        batches = iter([_read_table_files(directory, tables, settings)])
    elif documents:
        selected, noun = documents, "document file"
        batches = iter([_read_document_files(directory, documents, settings)])
    else:
        raise InputError(f"{name} holds no documents or tables in a supported format.")

    notes = [Note("folder", f"{{folder}}: {{files:#{noun}}}.", folder=name, files=len(selected))]
    if skipped := [
        format_redacted(path.name) for path in sorted(set(data_paths).difference(selected))
    ]:
        template = "Skipped files of other kinds: {files:list}."
        notes.append(Note("skipped files", template, files=skipped))
    for table in batches:
        yield Table(table.name, table.frame, notes + table.notes)
        notes = []


def list_files(directory: Path) -> list[Path]:
    """Return the files under ``directory``, sorted, without hidden and system files."""
    paths = []
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if is_content_name(entry.name):
            path = directory / entry.name
            paths += list_files(path) if entry.is_dir() else [path]
    return paths


def list_parquet_files(directory: Path) -> list[Path]:
    """Return a directory's partitions, in the order of reading."""
    return _select_parquet_files(_exclude_metadata(directory, list_files(directory)))


def _select_parquet_files(paths: list[Path]) -> list[Path]:
    partitions = list(filter(is_parquet, paths))
    for parent in {parent for path in partitions for parent in path.resolve().parents}:
        for pattern, table_format in _TRANSACTION_LOGS.items():
            if any(parent.glob(pattern)):
                raise InputError(
                    f"{format_redacted(parent)} is a table of {table_format}, whose files also "
                    "hold deleted rows. Export its current rows, or read it in Python and pass "
                    "the table."
                )
    return partitions


def _exclude_metadata(directory: Path, paths: list[Path]) -> list[Path]:
    # Spark and Hive start the names of their metadata files with an underscore.
    depth = len(directory.parts)
    return [path for path in paths if not any(part[0] == "_" for part in path.parts[depth:])]


def _read_document_files(directory: Path, paths: list[Path], settings: Settings) -> Table:
    """Return a row for each document, labelled by its top-level subdirectory."""
    rows, row_names, notes, guessed_names = [], [], [], []
    is_maildir = all((directory / name).is_dir() for name in _MAILDIR_NAMES)
    for path in paths:
        with open_source(path, name := format_redacted(path)) as file:
            content = read_documents(file, name, get_format_suffix(name), settings.encoding)
            if isinstance(content, Text):
                content = DocumentFile("text", [{"text": read_all(content)}], content.notes)
        relative_name = format_redacted("/".join(path.parts[len(directory.parts) :]))
        subdirectory, separator, _ = relative_name.partition("/")
        is_class = separator and not (is_maildir and subdirectory in _MAILDIR_NAMES)
        label = subdirectory if is_class else None
        # Positions in a mailbox or an export shift, so those documents get ids from their text.
        source = {"id": relative_name} if len(content.rows) == 1 else {"file": relative_name}
        rows += [{"id": None, "text": "", "label": label} | source | row for row in content.rows]
        row_names += [relative_name] * len(content.rows)
        notes += [note for note in content.notes if note.kind != "guessed encoding"]
        guessed_names += [relative_name for n in content.notes if n.kind == "guessed encoding"]
    if guessed_names:
        template = "Guessed the encoding of {ids:list}. If they look garbled, give --encoding."
        notes.append(Note("guessed encoding", template, warns=True, ids=guessed_names))
    return Table(format_redacted(directory), pd.DataFrame(rows, row_names, dtype=object), notes)


def _read_table_files(directory: Path, paths: list[Path], settings: Settings) -> Table:
    """Stack the tables that have the text columns. Earlier outputs are read only on their own."""
    tables = {
        path: with_lists(table, settings)
        for path in paths
        if path.stat().st_size
        for table in read_file(path, settings, None)
    }
    selected = tables
    for column in settings.text_column or ["text"]:
        selected = {
            path: table
            for path, table in selected.items()
            if find_column(table.frame, column, where=table.name) is not None
        }
        if not selected:
            columns = dict.fromkeys(c for table in tables.values() for c in table.frame)
            raise missing_column(columns, column, "text", format_redacted(directory))
    selected = {p: table for p, table in selected.items() if not is_ours(table.frame)} or selected

    notes = [note for table in selected.values() for note in table.notes if note.kind != "format"]
    if skipped := [
        format_redacted(path.relative_to(directory)) for path in paths if path not in selected
    ]:
        template = "Skipped tables that lack the text column or are earlier outputs: {files:list}."
        notes.append(Note("skipped tables", template, warns=True, files=skipped))
    row_names = [
        f"{row} of {format_redacted(path.relative_to(directory))}"
        for path, table in selected.items()
        for row in table.frame.index
    ]
    frame = concatenate_tables(list(selected.values()), settings)
    return Table(format_redacted(directory), frame.set_axis(row_names), notes)


def read_partitions(
    directory: Path, paths: list[Path], settings: Settings, rows: int | None
) -> Iterator[Table]:
    """Read each file, with a text column for each ``key=value`` directory above it."""
    columns: dict[str, None] = {}
    for path in paths:
        with open_source(path, format_redacted(path)) as file:
            columns |= dict.fromkeys([*parquet_columns(file), *_parse_partition(directory, path)])
    for path in paths:
        for table in read_file(path, settings, rows):
            frame = table.frame.assign(**_parse_partition(directory, path))
            frame = frame.assign(**{column: None for column in columns if column not in frame})
            yield with_lists(Table(table.name, frame[list(columns)]), settings)


def _parse_partition(directory: Path, file: Path) -> dict[str, str | None]:
    # The keys are declared as text, or Arrow would read the id 007 as 7.
    path = Path(format_redacted(file.relative_to(directory)))
    keys = {unquote(part.partition("=")[0]) for part in path.parent.parts if "=" in part}
    hive = ds.HivePartitioning(pa.schema(dict.fromkeys(keys, pa.string())))
    found = ds.get_partition_keys(hive.parse(quote(path.as_posix(), safe="/=%")))
    return {key: found[key] for key in sorted(found, key=unquote(str(path)).find)}
