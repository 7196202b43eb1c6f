"""Read class names and descriptions from a file."""

import re
from collections.abc import Sequence
from statistics import median

from textviews._utils.addresses import format_redacted
from textviews._utils.wording import split_assignment
from textviews.errors import InputError
from textviews.settings import Settings
from textviews.tables.cells import as_stripped
from textviews.tables.columns import fold
from textviews.tables.files import TABLE_SUFFIXES, get_format_suffix, open_source, read_file
from textviews.tables.formats.decoding import Text
from textviews.tables.table import FilePath

_NAME_HEADING = re.compile(r"(class|code|tag|label|category|theme|topic)([ _]?name|e?s)?|name")
_DESCRIPTION_HEADING = re.compile(r".{0,12}(description|definition|meaning|keyword)s?")


def read_codebook(path: FilePath) -> dict[str, str]:
    """Return descriptions by class name, from a table or from lines of ``NAME[=DESCRIPTION]``."""
    name = format_redacted(path)
    suffix = get_format_suffix(name)
    if suffix in (".csv", ".tsv") or suffix not in TABLE_SUFFIXES:
        with open_source(path, name) as file:
            lines = [line.strip() for line in Text(file, name, None).lines() if line.strip()]
        first_cells = [re.split(r"[,;\t]", line)[0] for line in lines]
        is_table = suffix in TABLE_SUFFIXES or all("\t" in line for line in lines)
        if not lines or not is_table or any(split_assignment(c)[1] for c in first_cells):
            return dict(map(split_assignment, lines))

    # Naming a text column keeps a .txt file from being read as one document a line.
    [table] = read_file(path, Settings(no_header=True, text_column=("1",)), None)
    columns = [as_stripped(cells).tolist() for _, cells in table.frame.items()]
    rows = list(zip(*filter(any, columns), strict=True))
    if "1" not in table.frame and "2" not in table.frame:  # a format that names its columns
        header, header_length = list(map(str, table.frame.columns)), 0
    else:
        header_length = _count_header_rows(rows)
        header = list(rows[header_length - 1]) if header_length else []
    indices = [i for i, cell in enumerate(header) if _DESCRIPTION_HEADING.fullmatch(fold(cell))]
    name_index = 1 if indices == [0] and len(header) > 1 else 0
    if indices:  # "Code, Label, Definition": the label is the wording of the code
        wording_indices = [i for i, cell in enumerate(header) if fold(cell) in ("label", "name")]
        indices = [index for index in wording_indices if index > name_index] + indices
    classes = {
        row[name_index]: " ".join([row[index] for index in indices] or row[1:2]).strip()
        for row in rows[header_length:]
        if row[name_index]
    }
    if not classes:
        raise InputError(f"{name} names no class. Put the class names in its first column.")
    return classes


def _count_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """Return the number of rows up to and including the header, or 0 if there is no header."""
    for index, row in enumerate(rows):
        if len(row) > 1 and not any(row[1:]) and any(any(later[1:]) for later in rows[index:]):
            continue  # a title, or a class without a description
        is_named = _NAME_HEADING.fullmatch(fold(row[0])) or any(
            _DESCRIPTION_HEADING.fullmatch(fold(cell)) for cell in row if len(row) > 1
        )
        # In any language, a heading is one word where most descriptions are several.
        word_counts = [len(" ".join(later[1:2]).split()) for later in rows[index:]]
        is_short = word_counts[0] == 1 and median(word_counts[1:] or [0]) > 1
        return index + 1 if is_named or is_short else 0
    return 0
