"""A folder of Parquet files, each of which can be read without the others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import Corpus
from textviews.tables.columns import find_column
from textviews.tables.corpus import assemble, without_results
from textviews.tables.directories import list_parquet_files, read_partitions
from textviews.tables.read import read_tables
from textviews.tables.table import FilePath, Table

# A worker holds this many rows at once, however large the partition.
BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Partition:
    """One file, read as it would be with the rest of its folder, whose columns it is given."""

    folder: Path
    path: Path
    columns: list[str]
    settings: Settings
    version: tuple[int, int]

    def tables(self) -> Iterator[Table]:
        for table in read_partitions(self.folder, [self.path], self.settings, BATCH_ROWS):
            absent = {column: None for column in self.columns if column not in table.frame}
            yield Table(table.name, table.frame.assign(**absent)[self.columns])
        # Labels are matched to rows by position, from one reading to the next.
        if _version(self.path) != self.version:
            raise InputError(f"{self.path} changed during the run. Run again once it is written.")

    def corpora(self) -> Iterator[Corpus]:
        # One partition cannot tell whether a value such as NA is a class.
        settings = self.settings.replace(unlabeled=self.settings.unlabeled or ())
        return (assemble([table], settings) for table in self.tables())

    def unlabeled(self, table: Table) -> Corpus:
        """Return a batch's documents. Labels can be judged only with every other partition's."""
        table, name = without_results(table, self.settings), self.settings.label_column or "label"
        column = find_column(self.columns, name, where=table.name)
        blank = table.frame.assign(**{str(column or name): None})
        corpus = assemble([replace(table, frame=blank)], self.settings)
        corpus.frame, corpus.label_column = table.frame, column
        return corpus


def find_partitions(source: FilePath, settings: Settings) -> tuple[Table, list[Partition]]:
    """Return a table of the folder's columns and notes, and its files in the order of reading."""
    folder = Path(source).absolute()
    files = list_parquet_files(folder) if folder.is_dir() else []
    first = next(read_tables(source, settings, rows=1)) if files else None
    if first is None or Path(first.name).absolute() != files[0]:
        raise InputError(
            f"{source} is not a folder of Parquet files, which --scheduler needs. "
            "Name one that every worker has mounted, or leave out --scheduler."
        )
    columns = list(first.frame)
    partitions = [Partition(folder, file, columns, settings, _version(file)) for file in files]
    return Table(str(source), first.frame[:0], first.notes), partitions


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
