"""Select the reader for a file of mail, references or a single document."""

import codecs
import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from textviews._utils.notes import Note
from textviews.tables import limits
from textviews.tables.formats.decoding import Text
from textviews.tables.formats.mail import is_mail, read_mail
from textviews.tables.formats.markup import extract_html_text
from textviews.tables.formats.office import extract_pdf_text, extract_word_text
from textviews.tables.formats.references import detect_reference_format, read_references
from textviews.tables.table import Row

_MAIL_SUFFIXES = (".eml", ".mbox", ".mbx")
_HTML_SUFFIXES = (".htm", ".html", ".xhtml")
_DOCUMENT_SUFFIXES = {
    *("", ".", ".txt", ".text", ".md", ".rst", ".log"),
    *(".docx", ".pdf", ".ris", ".nbib", ".ciw"),
    *_MAIL_SUFFIXES,
    *_HTML_SUFFIXES,
}
# A message's "From" header may follow many kilobytes of routing headers.
_SIGNATURE_BYTES = 1 << 16


class DocumentFile(NamedTuple):
    """The documents of one file. Each row has a ``text``."""

    format_name: str
    rows: list[Row]
    notes: list[Note]


def is_document_file(path: Path, suffix: str) -> bool:
    """Return whether a file in a directory holds documents. Mail may have any extension."""
    if suffix in _DOCUMENT_SUFFIXES:
        return True
    with suppress(OSError), path.open("rb") as file:
        return is_mail(file.read(_SIGNATURE_BYTES))
    return False


def read_documents(
    file: IO[bytes], name: str, suffix: str, encoding: str | None
) -> DocumentFile | Text:
    """Return a file's documents, or its undivided text if it is in none of these formats."""
    start = file.read(_SIGNATURE_BYTES)
    # Windows programs may save mail as UTF-16, which the mail parser does not take.
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_utf16 and is_mail(start.decode("utf-16", "replace").encode()):
        transcoded = io.BytesIO((start + file.read()).decode("utf-16").encode())
        return DocumentFile("mail", *read_mail(transcoded, name, "utf-8"))
    content = start.removeprefix(codecs.BOM_UTF8).lstrip()
    if suffix == ".pdf" or start.startswith(b"%PDF-"):
        return _wrap_text("PDF", extract_pdf_text(file, name), name)
    if is_word_document(file, start, suffix):
        return _wrap_text("Word", extract_word_text(file, name), name)
    if suffix in _MAIL_SUFFIXES or is_mail(content):
        file.seek(len(start) - len(content))
        return DocumentFile("mail", *read_mail(file, name, encoding))

    file.seek(0)
    text = Text(file, name, encoding)
    if suffix in _HTML_SUFFIXES or content[:14].lower().startswith((b"<!doctype html", b"<html")):
        return DocumentFile("HTML", [{"text": extract_html_text(read_all(text), name)}], text.notes)
    if format_name := detect_reference_format(text, suffix):
        return DocumentFile(format_name, read_references(text, format_name), text.notes)
    return text


def read_all(text: Text) -> str:
    """Return the whole text, or raise if it exceeds `limits.MAX_DOCUMENT_CHARACTERS`."""
    content = text.read(limits.MAX_DOCUMENT_CHARACTERS + 1)
    if len(content) > limits.MAX_DOCUMENT_CHARACTERS:
        raise limits.too_long(text.name)
    return content


def is_word_document(file: IO[bytes], start: bytes, suffix: str) -> bool:
    if suffix == ".docx" or not start.startswith(b"PK\x03\x04"):
        return suffix == ".docx"
    with zipfile.ZipFile(file) as archive:
        return any(member.startswith("word/") for member in archive.namelist())


def _wrap_text(format_name: str, text: str, name: str) -> DocumentFile:
    template = "{file} has no text. If it is a scan, run text recognition (OCR) on it first."
    notes = [] if text else [Note("no text", template, warns=True, file=name)]
    return DocumentFile(format_name, [{"text": text}], notes)
