"""Tables and texts that are already in memory."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.arrow import to_frame, to_table
from textviews.tables.table import Table


def read_frame(source: Any) -> Table:
    """Read a pandas frame as it is, and any other through Arrow."""
    if isinstance(source, pd.DataFrame):
        return Table("The DataFrame", source)
    if hasattr(source, "with_format") and not isinstance(source, dict):
        # A Hugging Face dataset, whose stored table ignores its shuffles and filters.
        source = pa.concat_tables(source.with_format("arrow").iter(batch_size=100_000))
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        advice = " Choose one, such as data['train']." if hasattr(source, "with_format") else ""
        raise InputError(
            "Expected a path, a database URL, a list of texts, or a pandas, Polars, Arrow or "
            f"Hugging Face table, not a {type(source).__name__}.{advice}"
        )
    try:
        return Table("The table", to_frame(pa.table(frame), first=0))
    except pa.ArrowException as error:
        raise InputError(f"The table has a type that Arrow lacks ({error}). Cast it.") from None


def in_kind(frame: pd.DataFrame, source: Any) -> Any:
    """Return a result as Polars if the source was Polars, as Arrow if Arrow, else as it is."""
    if isinstance(source, pa.RecordBatch | pa.RecordBatchReader | pa.Array | pa.ChunkedArray):
        return to_table(frame)
    given = nw.from_native(source, pass_through=True, allow_series=True)
    given = given.to_frame() if isinstance(given, nw.Series) else given
    kind = getattr(given, "implementation", None)
    if kind not in (nw.Implementation.POLARS, nw.Implementation.PYARROW):
        return frame
    result = nw.from_arrow(to_table(frame), backend=kind)
    # Arrow does not carry all of a type, such as the categories of Polars' Enum.
    enums = {n: t for n, t in given.collect_schema().items() if t == nw.Enum and n in frame}
    return result.with_columns(nw.col(n).cast(t) for n, t in enums.items()).to_native()


def are_texts(items: Sequence[object]) -> bool:
    """Return whether ``items`` are texts, as opposed to sources such as paths and tables.

    A string is always a text, whatever it spells, so that untrusted text cannot select a file.
    """
    if all(isinstance(item, str) or _is_missing(item) for item in items):
        return True
    if any(isinstance(item, str) for item in items):
        index = next(i for i, x in enumerate(items) if not (isinstance(x, str) or _is_missing(x)))
        raise InputError(
            f"The list mixes strings, which are texts, with a {type(items[index]).__name__} at "
            f"index {index}. Pass only strings, or wrap every file name in pathlib.Path."
        )
    return False


def read_texts(texts: Sequence[object], settings: Settings, index: pd.Index | None = None) -> Table:
    """Make a table in which the texts fill the first text column."""
    first, *others = settings.text_column or ["text"]
    frame = pd.DataFrame({first: texts} | dict.fromkeys(others), index, dtype=object)
    return Table("The list of texts", frame)


def _is_missing(item: Any) -> bool:
    return pd.api.types.is_scalar(item) and pd.isna(item)
