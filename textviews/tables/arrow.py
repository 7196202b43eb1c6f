"""Between frames and Arrow tables, whose typed columns Parquet and databases need."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textviews.tables import limits
from textviews.tables.cells import as_text

_MISMATCH = (pa.ArrowException, OverflowError, UnicodeEncodeError, TypeError)


def to_frame(table: pa.Table | pa.RecordBatch, first: int = 1) -> pd.DataFrame:
    """Return a frame whose rows count from ``first``, and whose columns keep their Arrow types."""
    plain = pa.schema([field.with_type(_computable(field.type)) for field in table.schema])
    frame = table.cast(plain).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return frame.set_axis(range(first, first + len(frame)))


def _computable(kind: pa.DataType) -> pa.DataType:
    """Replace the types that Arrow can store, but that most of its functions do not take."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _computable(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_computable(field.type)) for field in kind])
    if is_list(kind):
        inner = _computable(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return {
        "string_view": pa.large_string(),
        "binary_view": pa.large_binary(),
        "halffloat": pa.float32(),
    }.get(str(kind), kind)


def is_list(kind: pa.DataType) -> bool:
    return re.match(r"(large_|fixed_size_)?list<", str(kind)) is not None


def to_table(frame: pd.DataFrame) -> pa.Table:
    """Give each column the narrowest type that holds it; text if none does."""
    return pa.table([_typed(cells) for _, cells in frame.items()], list(map(str, frame.columns)))


@contextmanager
def unified(frames: Iterable[pd.DataFrame]) -> Iterator[tuple[pa.Schema, Iterator[pa.Table]]]:
    """Take in every batch, then yield types that hold them all, and the batches in those types."""
    tables: Iterator[pa.Table] = map(to_table, frames)
    head = list(islice(tables, 2))
    if len(head) == 1:
        schema = _for_pandas(head[0].schema, _with_gaps(head[0]))
        yield schema, iter([head[0].cast(schema)])
        return
    # A writer needs the types first, but a column may be empty until the last batch.
    with tempfile.TemporaryFile() as spool:
        schemas, gaps = [], set()
        for table in chain(head, tables):
            schemas.append(table.schema)
            gaps |= _with_gaps(table)
            with pa.ipc.new_stream(spool, table.schema) as stream:
                stream.write(table)
        schema = widest_schema(schemas, gaps)
        spool.seek(0)
        batches = (pa.ipc.open_stream(spool).read_all().columns for _ in schemas)
        yield (
            schema,
            (pa.table(list(map(cast_cells, b, schema.types)), schema=schema) for b in batches),
        )


def widest_schema(schemas: list[pa.Schema], gaps: set[str]) -> pa.Schema:
    """Return types that hold every batch, given the columns in which a cell may be missing."""
    return _for_pandas(pa.schema(map(_widest, zip(*schemas, strict=True))), gaps)


def cast_cells(cells: pa.ChunkedArray, wanted: pa.DataType) -> pa.Array:
    if wanted == pa.string() and cells.type not in (wanted, pa.large_string()):
        return _spelled(pd.Series(cells.to_pylist(), dtype=object))
    return cells.cast(wanted)


def _typed(column: pd.Series) -> pa.Array:
    with suppress(*_MISMATCH):
        kinds = set(map(type, column.to_numpy())) if column.dtype == object else set()
        if kinds & {time, datetime, pd.Timestamp} and _would_lose_offset(column):
            return _spelled(column)
        if {date, datetime} <= kinds:
            column = column.map(pd.Timestamp)  # or Arrow would cut the times off
        if kinds & {list, tuple} and str in kinds:
            return _spelled(column)  # or Arrow would make a list of each string's letters
        if kinds & {dict, list} and len(set(_keys(column))) > limits.MAX_KEYS:
            return _spelled(column)  # or each row would hold every other row's keys
        cells = pa.array(column, from_pandas=True)
        if "struct<>" not in str(cells.type):  # Parquet cannot hold an object without keys
            return cells
    return _spelled(column)


def _would_lose_offset(column: pd.Series) -> bool:
    """Arrow has no time of day with a UTC offset, and no mix of naive and aware timestamps."""
    values = column.dropna()
    is_aware = [getattr(value, "tzinfo", None) is not None for value in values]
    return any(is_aware) and (not all(is_aware) or isinstance(values.iloc[0], time))


def _keys(cells: Iterable[object]) -> Iterator[object]:
    for cell in cells:
        if isinstance(cell, dict):
            yield from chain(cell, _keys(cell.values()))
        elif isinstance(cell, list):
            yield from _keys(cell)


def _spelled(column: pd.Series) -> pa.Array:
    return pc.if_else(column.isna().to_numpy(), None, as_text(column)).cast(pa.string())


def _with_gaps(table: pa.Table) -> set[str]:
    return {name for name in table.column_names if table[name].null_count}


def _for_pandas(schema: pa.Schema, gaps: set[str]) -> pa.Schema:
    """Mark integer columns that have gaps, which pandas would otherwise round to floats."""
    integers = pa.schema([f for f in schema if f.name in gaps and pa.types.is_integer(f.type)])
    empty = integers.empty_table().to_pandas().convert_dtypes()
    return schema.with_metadata(pa.Schema.from_pandas(empty, preserve_index=False).metadata)


def _widest(fields: tuple[pa.Field, ...]) -> pa.Field:
    with suppress(*_MISMATCH):
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    return fields[0].with_type(pa.string())
