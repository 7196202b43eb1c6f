"""Extract the text of Word and PDF documents. Both need the ``documents`` extra."""

import logging
import os
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from textviews.errors import InputError
from textviews.tables import limits
from textviews.tables.table import make_damage_error

# Paragraphs and runs at any depth: in tables, text boxes, content controls and tracked insertions.
# `Fallback` and `moveFrom` elements hold second copies of text.
_WORD_CONTENT = (
    "(.//w:p | .//w:r)[not(ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])]"
)
# Typesetting replaces letters such as "fi" with one character, which a search would not find.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}

# Without a handler, pypdf's warnings go to standard error and name no file.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def extract_word_text(file: IO[bytes], name: str) -> str:
    """Return the document's body, with a line for each paragraph."""
    with _translate_errors(name):
        import docx

        with zipfile.ZipFile(file) as archive:
            limits.check_archive_size(name, archive)
        elements = docx.Document(file).element.xpath(_WORD_CONTENT)
        return "".join("\n" if e.tag.endswith("}p") else e.text for e in elements).strip()


def extract_pdf_text(file: IO[bytes], name: str) -> str:
    """Return the text layer of all pages."""
    with _translate_errors(name):
        import pypdf

        file_size = file.seek(0, os.SEEK_END)
        page_texts, content_size, character_count = [], 0, 0
        for page in pypdf.PdfReader(file).pages:
            content = page.get_contents()
            content_size += 0 if content is None else len(content.get_data())
            limits.check_unpacked_size(name, file_size, content_size)
            page_texts.append(page.extract_text())
            character_count += len(page_texts[-1])
            if character_count > limits.MAX_DOCUMENT_CHARACTERS:
                raise limits.too_long(name)
        text = "\n".join(page_texts).strip().translate(_LIGATURES)
        # A font's character map can yield lone surrogates, which no output can hold.
        return text.encode(errors="replace").decode()


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(
            f"Reading {name} needs the documents extra: pip install 'textviews[documents]'."
        ) from None
    except InputError:
        raise
    except Exception as error:  # both libraries raise many built-in types on malformed files
        raise make_damage_error(name, error) from None
