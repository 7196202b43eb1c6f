"""Read email messages and mbox mailboxes."""

import email
import email.policy
import io
import mailbox
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage, MIMEPart
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any, cast

from textviews._utils.notes import Note
from textviews.errors import InputError
from textviews.tables.formats.decoding import detect_encoding
from textviews.tables.formats.markup import extract_html_text
from textviews.tables.table import Row

_HEADER_FIELD = re.compile(rb"[\w-]+:")
# A memo may also start with "From:" and "Subject:", but has none of these.
_TRANSPORT_HEADERS = ("Content-Type", "Message-ID", "MIME-Version", "Received", "Return-Path")
_HEADER_COLUMNS = {"sender": "from", "recipients": "to", "message_id": "message-id"}

# The structured parsers rewrite or reject malformed addresses, such as "pat at example.org".
_HEADER_REGISTRY = HeaderRegistry()
for _header in _HEADER_COLUMNS.values():
    _HEADER_REGISTRY.map_to_type(_header, cast(Any, UnstructuredHeader))
_POLICY = email.policy.default.clone(header_factory=_HEADER_REGISTRY)


def is_mail(start: bytes) -> bool:
    """Return whether a file that begins with ``start`` is a message or a mailbox."""
    if not (start.startswith(b"From ") or _HEADER_FIELD.match(start)):
        return False
    message = email.message_from_string(re.split(r"\n\r?\n", start.decode("latin-1"))[0])
    has_envelope = message.get_unixfrom() is not None
    return "From" in message and (has_envelope or any(h in message for h in _TRANSPORT_HEADERS))


def read_mail(file: IO[bytes], name: str, encoding: str | None) -> tuple[list[Row], list[Note]]:
    """Return a row for each message from the file's current position, and any warning.

    ``encoding`` applies to the bodies that declare no valid charset.
    """
    rows, unreadable_numbers = [], []
    for number, content in enumerate(_split_messages(file), 1):
        try:
            message = email.message_from_bytes(content, policy=_POLICY)
            body = _extract_body(message, f"{name}, message {number}", encoding)
            rows.append(_make_row(message, body or ""))
        except InputError:
            raise
        except (ValueError, LookupError, RecursionError) as error:
            raise InputError(f"{name}, message {number} cannot be parsed: {error}.") from None
        if not message.keys():
            raise InputError(f"{name}, message {number} has no mail headers. Export it again.")
        if body is None or any(part.defects for part in message.walk()):
            unreadable_numbers.append(number)
    template = (
        "{file}: the body of message {numbers:list} is encrypted, damaged or not text, "
        "so its text may be incomplete."
    )
    note = Note("unreadable mail", template, warns=True, file=name, numbers=unreadable_numbers)
    return rows, [note] if unreadable_numbers else []


def _split_messages(file: IO[bytes]) -> Iterator[bytes]:
    first_line = file.readline()
    if b"\r" in first_line and b"\n" not in first_line:  # the line endings of classic Mac OS
        file = io.BytesIO(first_line.replace(b"\r", b"\n"))
        first_line = file.readline()
    if not first_line.startswith(b"From "):
        yield first_line + file.read()
        return
    # `mailbox` needs a path, and splits at every "From " line. Mailing list archives leave those
    # in a body unescaped, so the copy escapes the ones that no header field follows.
    with tempfile.TemporaryDirectory() as directory:
        with (path := Path(directory, "mbox")).open("wb") as copy:
            copy.write(first_line)
            for line, next_line in pairwise(chain(file, [b""])):
                is_body = line.startswith(b"From ") and not _HEADER_FIELD.match(next_line)
                copy.write(b">" + line if is_body else line)
        with closing(mailbox.mbox(path, create=False)) as messages:
            for key in messages.iterkeys():
                yield re.sub(rb"(?m)^>(>*From )", rb"\1", messages.get_bytes(key))


def _extract_body(message: EmailMessage, name: str, encoding: str | None) -> str | None:
    """Return the plain-text body, else the text of the HTML body, else None."""
    body = None
    for subtype in ("plain", "html"):
        if not body and (part := message.get_body([subtype])) is not None:
            content = _decode_part(part, encoding)
            body = extract_html_text(content, name) if subtype == "html" else content.strip()
    return body and body.replace("\r\n", "\n")


def _decode_part(part: MIMEPart, encoding: str | None) -> str:
    payload = cast(bytes, part.get_payload(decode=True))
    try:
        return payload.decode(part.get_content_charset("ascii"))
    except (LookupError, UnicodeError):
        return payload.decode(encoding or detect_encoding(payload) or "utf-8", "replace")


def _make_row(message: EmailMessage, body: str) -> Row:
    subject = " ".join(message.get("subject", "").split())
    date = getattr(message["date"], "datetime", None)
    return {
        "text": f"{subject}\n{body}".strip(),
        "subject": subject,
        "body": body,
        "date": date.isoformat() if date else str(message.get("date", "")),
        **{column: message.get(header, "").strip() for column, header in _HEADER_COLUMNS.items()},
    }
