"""Limits that no real corpus meets, so that a wrong or damaged file is refused quickly."""

from zipfile import ZipFile

from textviews.errors import InputError

MAX_DOCUMENT_CHARACTERS = 20_000_000
MAX_CLASSES = 2_000
MAX_JSON_DEPTH = 32
# The time to parse HTML is quadratic in the depth of its containers.
MAX_HTML_DEPTH = 5_000
# A table is a full rectangle, so keys that few rows share make it far larger than their file.
MAX_KEYS = 1_000
ALWAYS_FILLED_CELLS = 2_000_000
MAX_CELLS_A_VALUE = 100
# A sheet is loaded as a full rectangle, at 32 bytes a cell, however few cells are filled.
MAX_SHEET_CELLS = 30_000_000
# Text shrinks about five times, so only a large file that also shrank far more is refused.
ALWAYS_UNPACKED_BYTES = 256_000_000
MAX_COMPRESSION_RATIO = 100


def check_unpacked_size(name: str, packed: int, unpacked: int) -> None:
    """Refuse a compressed file that swells out of all proportion."""
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than {ALWAYS_UNPACKED_BYTES // 10**6} MB and "
            f"{MAX_COMPRESSION_RATIO} times its size. If it is valid, pass it as CSV or plain text."
        )


def check_archive_size(name: str, archive: ZipFile) -> None:
    """Apply `check_unpacked_size` to all members of a zip file together."""
    members = archive.infolist()
    compressed_size = sum(member.compress_size for member in members)
    check_unpacked_size(name, compressed_size, sum(member.file_size for member in members))


def too_long(where: str) -> InputError:
    """Return the error for a document, cell or line past the limit."""
    return InputError(
        f"{where} is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. "
        "Split it, or look for an unclosed quote."
    )
