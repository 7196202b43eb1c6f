"""The annotation record, into which label files, sheets, outputs and logs are all read."""

import hashlib
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from textviews._utils.notes import Note

# The values of `Record.kind`. docs/labels.md describes each.
ANSWER, CARRIED, SEEN, TEXT, EDIT = "answer", "carried", "seen", "text", "edit"
NOTE, CLASS, RENAME, UNDO = "note", "class", "rename", "undo"

# The values of `Record.reason` that affect how a record is resolved.
AUDIT, CORRECTION = "audit", "correction"
# The `Record.source` of a label in the input table.
LABEL_COLUMN = "label column"


class Record(NamedTuple):
    """One statement about a document or a class. The fields up to ``action`` are logged."""

    time: str = ""
    id: str = ""
    label: str = ""
    reason: str = ""
    guess: str = ""
    confidence: str = ""
    audit_size: str = ""
    audit_draw: str = ""
    kind: str = ANSWER
    annotator: str = ""
    note: str = ""
    source: str = ""  # the file that gave the label; "" if it was typed on the page or an output
    replaces: str = ""
    description: str = ""
    label_column: str = ""
    input_label: str = ""  # the row's cell in the label column, which distinguishes duplicates
    text_digest: str = ""
    action: str = ""  # shared by the records of one write

    text: str = ""
    text_checksum: str = ""  # of the text as written, from the check column
    row: int = -1
    file_index: int = -1
    rename_count: int = 0  # the number of renames that preceded the label

    @property
    def question(self) -> tuple[str, ...]:
        """The fields that identify who was asked what, whatever the name of the file."""
        return self.reason, self.guess, self.confidence, self.audit_draw, self.annotator


LOG_COLUMNS = Record._fields[: Record._fields.index("action") + 1]


@dataclass(frozen=True)
class LabelFile:
    """The records of one source of labels.

    Attributes
    ----------
    label_column : hashable or None
    blank_keys : set of str
        The ids, or else the text digests, of the rows whose label cell is empty.
    modified_time : str
        In the format of `Record.time`; "" if the source is not a file.
    log_path : Path or None
        Set for the corpus's own answer log only. Any other log is an ordinary label file.
    allow_unmatched : bool
        Whether it is acceptable that no record matches a document.
    """

    name: str
    records: list[Record]
    label_column: Hashable | None = None
    notes: list[Note] = field(default_factory=list)
    blank_keys: set[str] = field(default_factory=set)
    modified_time: str = ""
    is_log: bool = False
    log_path: Path | None = None
    allow_unmatched: bool = False

    @property
    def keys(self) -> list[str]:
        """The ids and text digests of all the documents that a record may match."""
        return list({key for r in self.records for key in (r.id, r.text_digest) if key})


def digest_text(text: str) -> str:
    """Return a digest of the normalized text. It is also the id of a document that has no other."""
    return digest_raw_text(normalize_text(text))


def normalize_text(text: str) -> str:
    """Return ``text`` in Unicode NFC, with a plain space for each no-break space."""
    if text.isascii():
        return text
    for no_break_space in "\u00a0\u2007\u202f":
        text = text.replace(no_break_space, " ")
    return unicodedata.normalize("NFC", text)


def digest_raw_text(text: str) -> str:
    """Return a digest that ignores line endings and that Excel keeps as text."""
    content = text.strip().replace("\r", "").encode()
    return f"doc-{hashlib.sha256(content).hexdigest()[:16]}"


def format_time(time: datetime) -> str:
    """Format a UTC time so that string order is chronological order."""
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
