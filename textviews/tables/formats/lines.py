"""One document a line, with or without fastText's labels."""

import re
from collections.abc import Iterator

import pandas as pd

from textviews._utils.notes import Note
from textviews.settings import Settings
from textviews.tables.formats import dialect
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.header import find_header
from textviews.tables.table import Table, batched

_PLAIN_SUFFIXES = (".txt", ".text")
# To fastText, any word with this prefix is a label, wherever it stands in the line.
# Files made from CSV have a comma after it.
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)[\s,]*")


def read_lines(
    text: Text, suffix: str, settings: Settings, rows: int | None
) -> Iterator[Table] | None:
    """Return the documents of a file that is not a table, and None for one that is."""
    top = dialect.first_lines(text)
    headers = [find_header(dialect.parse(top, delimiter=d), settings) for d in dialect.DELIMITERS]
    # Among documents, a line with the word "text" is one of them.
    if any(h.known > 1 or (h.known and not h.position) for h in headers):
        return None
    if not any(map(_LABEL.search, top)):
        is_plain = suffix in _PLAIN_SUFFIXES or (
            settings.no_header and suffix in ("", ".gz", ".zip")
        )
        if not is_plain or not set(settings.text_column) <= {"text"}:
            return None
        if not settings.no_header and _is_table(top):
            return None
    return _read(text, settings, rows)


def _is_table(top: list[str]) -> bool:
    if (delimiter := dialect.even_delimiter(top)) in (None, "\t"):
        return delimiter is not None
    # Prose has a space after its commas.
    spaced = [line.partition(str(delimiter))[2].startswith(" ") for line in top]
    return sum(spaced) < len(top) / 2


def _read(text: Text, settings: Settings, rows: int | None) -> Iterator[Table]:
    most = max((len(set(_LABEL.findall(line))) for line in text.lines()), default=0)
    form = "fastText's format" if most else "one document a line"
    template = "{file}: {encoding}, {form}."
    notes = [
        *text.notes,
        Note("format", template, file=text.name, encoding=text.encoding, form=form),
    ]
    lines = ((n, line.rstrip("\r\n")) for n, line in enumerate(text.lines(), 1) if line.strip())
    for batch in map(dict, batched(lines, rows)):
        columns: dict[str, list] = {"text": [_LABEL.sub("", line) for line in batch.values()]}
        if most:
            labels = [list(dict.fromkeys(_LABEL.findall(line))) for line in batch.values()]
            columns["label"] = labels if most > 1 else [next(iter(row), None) for row in labels]
        yield Table(text.name, pd.DataFrame(columns, list(batch), dtype=object), notes)
        notes = []
