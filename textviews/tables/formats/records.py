"""Read and write JSON. Values stay Python objects, so each keeps its own type."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import IO, Any

import pandas as pd

from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables import limits
from textviews.tables.cells import broken_character, to_json, values
from textviews.tables.columns import fold, header_names
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.exports import Rows, find_export
from textviews.tables.table import Row, Table, batched

_SUFFIXES = {".json", ".jsonl", ".ndjson"}
# Within one JSON value, only a comma or a closing bracket can follow an object.
_SECOND_VALUE = re.compile(r"\}[ \t]*[\r\n]\s*[^\s,\]}]")
# An object with one of these is a labelling tool's record or a label, and wraps no records.
_RECORD_KEYS = {"annotations", "completions", "label"}
# Not strict: a raw tab inside a string is unambiguous.
_from_json = json.JSONDecoder(strict=False).decode


def is_json(text: Text, suffix: str) -> bool:
    return suffix in _SUFFIXES or re.match(r'[\[\s]*\{\s*"', text.peek(4096)) is not None


def read_json(text: Text, settings: Settings, rows: int | None) -> Iterator[Table]:
    """Read one row from each object, and one column from each key that any of them has."""
    name, notes = text.name, []
    form, array_path = "JSON Lines", ""
    records: Rows = partial(_parse_lines, text)
    if _is_single_value(text):
        form, items = "a JSON array", _parse_value(text.read(), name, 1)
        if not isinstance(items, list):
            array_path, items = _unwrap_records(items, name, settings)
            form = f"the JSON array {array_path!r}" if array_path else "a JSON object"
        records = [(n, _validate_record(r, name, n)) for n, r in enumerate(items, 1)].__iter__
    elif not rows:
        records = list(records()).__iter__
    # Batches must agree on their columns, and a key may first appear in the last row.
    keys = _collect_keys(records(), name)
    if export := find_export(records, keys, name, settings):
        records = partial(_map_records, export.convert, records)
        keys = _collect_keys(records(), name)
        form, notes = f"an export of {export.tool}", export.notes
    names = header_names(settings) | set(map(fold, settings.feature_columns))
    if array_path or any("." in column for column in names - set(map(fold, keys))):
        records = partial(_map_records, partial(_flatten_record, kept_names=names), records)
        keys = _drop_null_parents(_collect_keys(records(), name), records)
    read = Note(
        "format", "{file}: {encoding}, {form}.", file=name, encoding=text.encoding, form=form
    )
    notes = [*text.notes, read, *notes]
    for batch in map(dict, batched(records(), rows)):
        frame = pd.DataFrame(list(batch.values()), list(batch), keys, dtype=object)
        yield Table(name, frame, notes)
        notes = []


def _is_single_value(text: Text) -> bool:
    """Return whether the file is one JSON value, as opposed to one value on each of many lines."""
    if text.peek(4096).lstrip().startswith("["):
        return True
    # The small sample settles most files. The large one holds any line that is within the limit.
    sample_sizes = (1 << 16, limits.MAX_DOCUMENT_CHARACTERS + 4096)
    return not any(_SECOND_VALUE.search(text.peek(size)) for size in sample_sizes)


def _unwrap_records(value: object, name: str, settings: Settings) -> tuple[str, list[Any]]:
    """Return the dotted path and the items of the array that holds the documents.

    The path is empty if ``wrapper`` is itself the only record.
    """
    wrapper = _validate_record(value, name, 1, check_unicode=False)
    text_names = set(map(fold, settings.text_column or ["text"]))

    def has_text(record: Row) -> bool:
        return text_names <= set(map(fold, _flatten_record(record, text_names)))

    arrays = {
        path: value
        for path, value in _flatten_record(wrapper).items()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    }
    paths = [path for path, items in arrays.items() if any(map(has_text, items))]
    if not paths and _RECORD_KEYS.isdisjoint(wrapper):
        paths = list(arrays)
    if not paths or has_text(wrapper):
        return "", [wrapper]
    if len(paths) > 1:
        raise InputError(
            f"{name} has several arrays of objects: {listing(paths)}. Give a --text-column that "
            "only one of them has, or save that array as a file of its own."
        )
    return paths[0], arrays[paths[0]]


def _flatten_record(record: Row, kept_names: Collection[str] = (), prefix: str = "") -> Row:
    """Give nested fields dotted names. An object whose name is in ``kept_names`` stays whole."""
    flat: Row = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and fold(prefix + key) not in kept_names:
            flat |= _flatten_record(value, kept_names, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _drop_null_parents(keys: list[str], records: Rows) -> list[str]:
    """Drop a key such as ``a`` beside ``a.b`` if it only marks the rows whose object is null."""
    parents = {key[: dot.start()] for key in keys for dot in re.finditer(r"\.", key)} & set(keys)
    if parents:
        parents -= {
            key for _, record in records() for key in parents if record.get(key) not in (None, {})
        }
    return [key for key in keys if key not in parents]


def _map_records(convert: Callable[[Row], Row], records: Rows) -> Iterator[tuple[int, Row]]:
    return ((number, convert(record)) for number, record in records())


def _parse_lines(text: Text) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.lines(), 1):
        if not line.isspace():
            record = _parse_value(line.rstrip(), text.name, number)
            has_surrogates = "\\ud" in line or "\\uD" in line
            is_flat = type(record) is dict and "[" not in line and line.find("{", 1) < 0
            if has_surrogates or not is_flat:
                _validate_record(record, text.name, number, has_surrogates)
            yield number, record


def _collect_keys(records: Iterable[tuple[int, Row]], name: str) -> list[str]:
    keys: Row = {}
    value_count = 0
    for row_count, (number, record) in enumerate(records, 1):
        keys |= record
        value_count += len(record)
        max_cells = limits.ALWAYS_FILLED_CELLS + limits.MAX_CELLS_A_VALUE * value_count
        if row_count * len(keys) > max_cells:
            raise InputError(
                f"{name} has {len(keys):,} different keys by row {number}, and each would be a "
                "column that is nearly empty. Keep the keys that rows share, or nest the others."
            )
    return list(keys)


def _parse_value(source: str, name: str, line: int) -> Any:
    try:
        return _from_json(source)
    except json.JSONDecodeError as error:
        excerpt = source[max(error.pos - 10, 0) : error.pos + 10]
        raise InputError(
            f"{name}, line {line + error.lineno - 1} is not valid JSON near {excerpt!r} "
            f"({error.msg}: column {error.colno}). Give one object a line, or one array of objects."
        ) from None
    except ValueError:  # Python's limit on digits
        raise InputError(f"{name}, line {line} has a huge number. Put it in quotes.") from None
    except RecursionError:
        raise _make_depth_error(name, line) from None


def _validate_record(record: object, name: str, number: int, check_unicode: bool = True) -> Row:
    if not isinstance(record, dict):
        raise InputError(f'{name}, row {number} is not an object such as {{"text": "..."}}.')
    level: list[Any] = [record]
    for _ in range(limits.MAX_JSON_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
        if not level:
            break
    else:
        raise _make_depth_error(name, number)
    if check_unicode:
        try:
            to_json(record).encode()
        except UnicodeEncodeError:
            raise broken_character(f"{name}, row {number}") from None
    return record


def _make_depth_error(name: str, number: int) -> InputError:
    return InputError(
        f"{name}, row {number} is nested more than {limits.MAX_JSON_DEPTH} deep. Flatten it."
    )


def write_json_lines(frames: Iterable[pd.DataFrame], file: IO[bytes]) -> None:
    """Write one object a line, with null for what is missing."""
    for frame in frames:
        keys = list(map(str, frame.columns))
        columns = [values(cells) for _, cells in frame.items()]
        for row in zip(*columns, strict=True):
            file.write(f"{to_json(dict(zip(keys, row, strict=True)))}\n".encode())
