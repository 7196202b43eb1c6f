"""Read bibliographic references in the RIS, Web of Science and PubMed tagged formats."""

import io
import re
from collections.abc import Iterator

from textviews.errors import InputError
from textviews.tables.formats.decoding import Text
from textviews.tables.table import Row

# Some databases write a few lines about themselves above the first RIS record.
_SIGNATURES = {
    "RIS": re.compile(r"\s*(?:.*\n){0,10}?TY {1,2}- "),
    "Web of Science": re.compile(r"\s*(?:FN .*\s+VR \d|PT [A-Z] *\r?\n[A-Z]{2} )"),
    "PubMed": re.compile(r"\s*PMID- *\d"),
}
_SUFFIXES = {".ris": "RIS", ".ciw": "Web of Science", ".nbib": "PubMed"}
# A tag or an indented continuation. In RIS, any line may continue a field.
_VALID_LINES = {
    "Web of Science": re.compile(r"[A-Z][A-Z\d]( |$)| {3}"),
    "PubMed": re.compile(r"[A-Z][A-Z\d ]{3}-| {6}"),
}
# A word processor may put a dash after a tag.
_TAG_SEPARATOR = re.compile(r"^([A-Z][A-Z\d])  [–—]")
_PUBMED_COLUMNS = {
    "PMID": "pubmed_id",
    "TI": "title",
    "AB": "abstract",
    "AU": "authors",
    "DP": "date",
    "JT": "journal_name",
    "MH": "mesh_terms",
    "OT": "keywords",
}
# RIS ids repeat between exports, and its labels are often citation keys, so neither is used as
# the id or label column by default.
_RENAMED_COLUMNS = {"id": "reference_id", "label": "reference_label"}
_TITLE_COLUMNS = ("title", "primary_title", "document_title", "BTI")
_ABSTRACT_COLUMNS = ("abstract", "notes_abstract", "OAB")


def detect_reference_format(text: Text, suffix: str) -> str | None:
    """Return the name of the file's reference format, or None if it has none."""
    start = re.sub(r"\r+\n?", "\n", text.peek(4096))
    matches = (name for name, signature in _SIGNATURES.items() if signature.match(start))
    return next(matches, _SUFFIXES.get(suffix))


def read_references(text: Text, format_name: str) -> list[Row]:
    """Return a row for each reference, whose ``text`` is its title and abstract."""
    lines = list(_normalize_lines(text, format_name))
    if format_name == "PubMed":
        records = _parse_pubmed(lines)
    else:
        records = _parse_ris(lines, format_name, text.name)
    if not (rows := list(map(_make_row, records))):
        raise InputError(f"{text.name} has no {format_name} reference. Export it again.")
    return rows


def _normalize_lines(text: Text, format_name: str) -> Iterator[str]:
    """Yield the non-blank lines, and refuse one that the parser would take for an unknown tag."""
    pattern = _VALID_LINES.get(format_name)
    for number, line in enumerate(text.lines(), 1):
        # Concatenated exports have a byte-order mark at the start of each.
        line = _TAG_SEPARATOR.sub(r"\1  -", line.lstrip("\ufeff").replace("\xa0", " ").rstrip())
        if line and pattern and not pattern.match(line):
            raise InputError(
                f"{text.name}, line {number} has neither a {format_name} tag nor the indent of a "
                "continued field. Export the references again."
            )
        if line:
            yield line


def _parse_ris(lines: list[str], format_name: str, name: str) -> Iterator[Row]:
    import rispy

    parser = rispy.RisParser if format_name == "RIS" else rispy.WokParser
    # rispy fails on a tag that its mapping lacks, and keeps only the first value of a repeated tag
    # unless it is a list tag. So the mapping has every possible tag, and each is a list tag.
    # None is the tag of a line that directly continues the start tag.
    mapping = {None: "remark"} | {line[:2]: line[:2] for line in lines} | parser.DEFAULT_MAPPING
    records = rispy.loads(
        "\n".join(lines),
        implementation=parser,
        mapping=mapping,
        list_tags=set(mapping),
        delimiter_tags_mapping={},
    )
    start_count = sum(line.startswith(f"{parser.START_TAG} ") for line in lines)
    if len(records) < start_count:
        raise InputError(
            f"{name} is damaged or incomplete: {start_count:,} references start, but only "
            f"{len(records):,} end with a valid ER line. Export it again."
        )
    list_columns = {mapping[tag] for tag in parser.DEFAULT_LIST_TAGS}
    for record in records:
        yield {
            column: _join_values(values, "; " if column in list_columns else " ")
            for column, values in record.items()
        }


def _parse_pubmed(lines: list[str]) -> Iterator[Row]:
    from Bio import Medline

    # Biopython ends a record at a blank line, which concatenated exports may lack.
    content = "\n".join(lines).replace("\nPMID-", "\n\nPMID-")
    for record in Medline.parse(io.StringIO(content)):
        yield {_PUBMED_COLUMNS.get(tag, tag): _join_values(v, "; ") for tag, v in record.items()}


def _join_values(values: str | list[str], separator: str) -> str:
    return values if isinstance(values, str) else separator.join(values)


def _make_row(record: Row) -> Row:
    title, abstract = (
        next((record.pop(column) for column in columns if record.get(column)), "")
        for columns in (_TITLE_COLUMNS, _ABSTRACT_COLUMNS)
    )
    row = {"text": f"{title}\n{abstract}".strip(), "title": title, "abstract": abstract}
    return row | {_RENAMED_COLUMNS.get(c, c): v for c, v in record.items() if c not in row}
