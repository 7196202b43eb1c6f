"""Read a corpus from any source."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from textviews._utils.addresses import get_local_path
from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.answers.corpus import Corpus
from textviews.tables.answers.files import read_label_files
from textviews.tables.answers.matching import Documents
from textviews.tables.answers.outputs import find_result_columns, join_texts, parse_table
from textviews.tables.answers.records import LabelFile
from textviews.tables.codes import has_tags, unite_tags
from textviews.tables.columns import find_column, fold, missing_column
from textviews.tables.labels import check_classes, check_markers, typed_cells
from textviews.tables.read import read_tables, split_source
from textviews.tables.table import Table, concatenate_tables

# A path or a URL, a list of them, a list of texts, or a table of any library that Arrow can read.
type Source = Any

_DEFAULTS = Settings()


def read_corpus(
    source: Source, settings: Settings = _DEFAULTS, labels: Sequence[Any] = ()
) -> Corpus:
    """Read documents and their labels.

    Parameters
    ----------
    source : table, path or list of paths
        A path is a file, a directory, a glob pattern, or "-" for standard input.
    settings : Settings
    labels : sequence of tables or paths
        Label files after those of ``settings``. A later one overrides an earlier one.

    Examples
    --------
    >>> tickets = pd.DataFrame({"id": ["007", "8"], "Text": ["It crashes", "Refund me"]})
    >>> corpus = read_corpus(tickets, labels=[pd.DataFrame({"id": [8], "label": ["billing"]})])
    >>> corpus.ids, corpus.labels.tolist()
    (['007', '8'], [None, 'billing'])
    """
    parts = split_source(source, settings)
    tables = [table for part in parts for table in read_tables(part, settings)]
    corpus = assemble(tables, settings, read_label_files([*settings.labels, *labels], settings))
    return corpus if isinstance(source, pd.DataFrame | pd.Series) else _from_files(corpus, parts, 0)


def read_batches(
    source: Source, settings: Settings = _DEFAULTS, rows: int = 20_000
) -> Iterator[Corpus]:
    """Read a source ``rows`` at a time. Ids and labels are compared within each batch only.

    A DataFrame, a workbook, a directory of documents or a list of several files is one batch.
    """
    parts = split_source(source, settings)
    if len(parts) > 1 or isinstance(source, pd.DataFrame | pd.Series) or settings.labels:
        yield read_corpus(source, settings)
        return
    start, counts = 0, Counter[str]()
    for table in read_tables(parts[0], settings, rows):
        # Whether a value means "no label" can be judged only on all the rows.
        corpus = assemble([table], settings.replace(unlabeled=settings.unlabeled or ()), (), start)
        counts.update(corpus.documents.input_labels.value_counts().to_dict())
        yield _from_files(corpus, parts, start)
        start += len(table.frame)
    if counts:
        check_markers(
            pd.Series(counts), settings, f"Column {corpus.label_column!r} of {table.name}"
        )


def _from_files(corpus: Corpus, parts: Sequence[Any], start: int) -> Corpus:
    corpus.frame.index = pd.RangeIndex(start, start + len(corpus.frame))
    corpus.origins = list(filter(None, map(get_local_path, parts)))
    return corpus


def assemble(
    tables: list[Table], settings: Settings, files: Sequence[LabelFile] = (), row_offset: int = 0
) -> Corpus:
    """Make one corpus of tables that have been read, with the labels of ``files``."""
    returned = [parse_table(table, settings) for table in tables]
    tables = [part.table for part in returned]
    frame, name = concatenate_tables(tables, settings), tables[0].name

    def where(position: int) -> str:
        ends = np.cumsum([len(table.frame) for table in tables])
        return f"{tables[ends.searchsorted(position, 'right')].name}, row {frame.index[position]}"

    def column(role: str, given: str | None, required: bool = True) -> Hashable | None:
        found = find_column(frame.columns, given or role, where=name)
        if found is None and required:
            names = settings.label_columns if role == "label" else ()
            raise missing_column(frame.columns, names[0] if names else given or role, role, name)
        return found

    text_columns = tuple(column("text", given) for given in settings.text_column or ["text"])
    features = [column("feature", given) for given in settings.feature_columns]
    id_column = column("id", settings.id_column, settings.id_column is not None)
    in_files = fold(settings.label_column) in {fold(file.label_column) for file in files}
    label_column = column(
        "label", settings.label_column, not (in_files or not settings.label_column)
    )
    label_columns = [label_column, *(column("label", c, False) for c in settings.label_columns)]
    for role, columns in {"text": text_columns, "feature": features}.items():
        for conflict in filter(columns.__contains__, label_columns):
            raise InputError(
                f"Column {conflict!r} cannot be both {role} and label. "
                f"Check --{role}-column and --label-column."
            )

    own, ids = pd.concat([part.labels for part in returned]), typed_cells(frame, id_column)
    check_markers(own.value_counts(), settings, f"Column {label_column!r} of {name}")
    check_classes(own, settings, f"Column {label_column!r} of {name}")
    texts = join_texts(frame, text_columns)
    # With tags, a document may have a row for each. An output's rows are already united.
    is_row_per_tag = has_tags(own, settings)
    if is_row_per_tag and all(part.checks is None for part in returned):
        own = unite_tags(own, zip(ids, texts, strict=True), settings)
    if id_column is not None:
        _check_unique(ids, texts if is_row_per_tag else None, where)
    if max(map(len, texts), default=0) > limits.MAX_DOCUMENT_CHARACTERS:
        raise limits.too_long(where(int(np.argmax(list(map(len, texts))))))

    documents = Documents(ids, texts, pd.Categorical.from_codes(*own.factorize()), row_offset)
    written = [part.checks for part in returned if len(part.labels)]
    columns_used = (
        f"text from {listing(text_columns)}, "
        + ("no label column, " if label_column is None else f"labels from {label_column!r}, ")
        + ("ids from the text" if id_column is None else f"ids from {id_column!r}")
    )
    read = Note("read", "Read {rows:#row}: {columns}.", rows=len(frame), columns=columns_used)
    notes = [*(note for table in tables for note in table.notes), read]
    if texts and not any(texts):
        template = "{file}: the text column {columns:list} is empty in {rows:#row}."
        notes.append(Note("empty text", template, file=name, columns=text_columns, rows=len(texts)))
    return Corpus(
        frame,
        documents,
        text_columns,
        label_column,
        id_column,
        features,
        settings,
        pd.concat(written) if written and all(rows is not None for rows in written) else None,
        list(files),
        notes,
    )


def without_results(table: Table, settings: Settings) -> Table:
    """Return a table without our columns, if it is our output."""
    return parse_table(table, settings).table if find_result_columns(table.frame) else table


def _check_unique(ids: pd.Series, texts: list[str] | None, where: Callable[[int], str]) -> None:
    """Refuse a repeated id. If ``texts`` is given, rows with the same text may share one."""
    is_repeat = ids.duplicated().to_numpy() & (ids != "").to_numpy(bool)
    if texts is not None and is_repeat.any():
        is_repeat &= ~pd.MultiIndex.from_arrays([ids, texts]).duplicated()
    if len(repeats := np.flatnonzero(is_repeat)):
        id_ = ids.iloc[repeats[0]]
        raise InputError(
            f"{where(int(repeats[0]))} repeats the id {id_!r} of {where(ids.tolist().index(id_))}. "
            "Make the ids unique, or name another column with --id-column."
        )
