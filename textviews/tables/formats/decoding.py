"""Decode a binary file as text."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import chardet

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.tables import limits

# Bounds the memory and time of detection, whatever the file size.
_SAMPLE_BYTES = 1 << 23
# The encodings that common programs save. Each further candidate makes short files more ambiguous.
_CANDIDATE_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *("iso8859-1", "iso8859-2", "iso8859-5", "koi8-r", "koi8-u", "mac-roman"),
    *("big5hkscs", "euc-jp", "gb18030", "iso2022-jp"),
)


def detect_encoding(content: bytes) -> str | None:
    """Return the most likely encoding of ``content``, or None if it looks binary."""
    if _is_utf8(content):
        return "utf-8"
    result = chardet.detect(
        content, max_bytes=_SAMPLE_BYTES, include_encodings=_CANDIDATE_ENCODINGS
    )
    # Non-ASCII characters may follow an ASCII sample.
    return "utf-8" if result["encoding"] == "ascii" else result["encoding"]


def _is_utf8(content: bytes) -> bool:
    """Return whether ``content`` has at least as many valid non-ASCII UTF-8 sequences as invalid.

    chardet excludes UTF-8 at the first invalid byte, and then reports a code page with about the
    confidence that it has in a real one. That would garble every other non-ASCII character.
    """
    # UTF-16, UTF-32 and ISO-2022-JP can consist of ASCII bytes, but need NUL or ESC among them.
    if b"\0" in content:
        return False
    if content.isascii():
        return b"\x1b" not in content
    valid_text = content.decode(errors="ignore")
    valid_count = len(valid_text) - len(valid_text.encode("ascii", "ignore"))
    invalid_count = len(content.decode(errors="replace")) - len(valid_text)
    return valid_count >= invalid_count


class UndecodableError(InputError):
    """A file has a byte, ``invalid_byte``, that its encoding cannot decode."""

    invalid_byte: int


class _NonClosingWrapper(io.TextIOWrapper):
    def __del__(self) -> None:
        """Leave the underlying file open: the caller owns it."""


class Text:
    """A file's text, with its original line endings and without a byte-order mark.

    Every method reads from the start. ``notes`` has a warning if a code page was detected.
    """

    def __init__(self, file: IO[bytes], name: str, encoding: str | None) -> None:
        self.name = name
        sample = file.read(_SAMPLE_BYTES)
        has_bom = sample.startswith(codecs.BOM_UTF8)
        selected = "utf-8" if has_bom else encoding or detect_encoding(sample)
        # A short UTF-8 text with a control character also looks binary.
        if selected is None and "\ufffd" in sample.decode(errors="replace"):
            raise InputError(f"{name} is in an unsupported binary format. Export it as CSV.")
        try:
            self.encoding = codecs.lookup(selected or "utf-8").name
            file.seek(len(codecs.BOM_UTF8) if has_bom else 0)
            self._stream = _NonClosingWrapper(file, self.encoding, "surrogateescape", newline="")
        except LookupError:
            raise InputError(
                f"{encoding!r} is not an encoding. Give --encoding a name such as utf-8 or cp1252."
            ) from None
        self._start_offset = self._stream.tell()
        is_certain = encoding or self.encoding.startswith("utf")
        self.notes = [] if is_certain else [self._describe_encoding(sample)]

    def read(self, size: int = -1) -> str:
        """Return up to ``size`` characters, or raise if they include undecodable bytes."""
        if _find_invalid_byte(content := self.peek(size)) is not None:
            list(self.lines())  # raises with the line number
        return content

    def peek(self, size: int) -> str:
        """Return up to ``size`` characters without validating them."""
        self._stream.seek(self._start_offset)
        return self._stream.read(size)

    def lines(self, *, checked: bool = True) -> Iterator[str]:
        """Yield lines, without loading one that exceeds `limits.MAX_DOCUMENT_CHARACTERS`."""
        self._stream.seek(self._start_offset)
        limit = limits.MAX_DOCUMENT_CHARACTERS
        for number, line in enumerate(iter(partial(self._stream.readline, limit + 1), ""), 1):
            if len(line) > limit:
                raise limits.too_long(f"Line {number} of {self.name}")
            if checked and (invalid_byte := _find_invalid_byte(line)) is not None:
                raise self.make_decoding_error(f"line {number}", invalid_byte)
            yield line

    def make_decoding_error(self, location: str, invalid_byte: int) -> UndecodableError:
        error = UndecodableError(
            f"{self.name}, {location} cannot be decoded: the byte 0x{invalid_byte:02X} is not "
            f"{self.encoding}. Correct it, or name the file's encoding with --encoding, such as "
            "cp1252 (Western), cp1251 (Cyrillic), gbk, cp932 or cp949."
        )
        error.invalid_byte = invalid_byte
        return error

    def _describe_encoding(self, sample: bytes) -> Note:
        content = sample.decode(self.encoding, "replace")
        excerpt = re.search(r"[^\0-\x7f].{0,19}", content)
        return Note(
            "guessed encoding",
            "{file}: guessed {encoding}. If {sample!r} is garbled, give --encoding.",
            warns=True,
            file=self.name,
            encoding=self.encoding,
            sample=excerpt[0] if excerpt else "",
        )


def _find_invalid_byte(content: str) -> int | None:
    """Return the first byte that the ``surrogateescape`` handler replaced with a surrogate."""
    try:
        content.encode()
    except UnicodeEncodeError as error:
        return ord(content[error.start]) & 0xFF
    return None
