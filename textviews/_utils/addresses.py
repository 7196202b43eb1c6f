"""Distinguish database URLs from paths, and format either without credentials.

SQLAlchemy is slow to import, so it is imported only when a URL has to be parsed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from textviews.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

FILE_BACKENDS = ("sqlite", "duckdb")

_SCHEME = re.compile(r"(?!https?:|s3a?:|gs:|ftp:|file:|hf:)[a-z][a-z0-9_+]+://", re.IGNORECASE)
# The start of the credentials in a string that is not a database URL: another kind of URL, one
# with a typo in "://" or normalized by `Path`, or a connection string of keywords and values.
_CREDENTIALS_PREFIX = re.compile(
    r"[a-z][\w+](?::[/\\]+(?=.*[:@=])|//(?=.*:.*@))|\b(?:password|pwd)\s*=",
    re.IGNORECASE | re.DOTALL,
)


def is_database(name: object) -> bool:
    """Return whether ``name`` is a string that starts with the scheme of a database URL."""
    return isinstance(name, str) and _SCHEME.match(name) is not None


def parse_url(text: str) -> URL:
    """Parse a database URL with SQLAlchemy.

    Raises
    ------
    InputError
        The URL does not parse, or part of a password may have been parsed as another component.
        The message contains only the scheme.
    """
    import sqlalchemy as sa

    try:
        url = sa.make_url(text)
    except (ValueError, sa.exc.ArgumentError):
        url = None
    if url is None or _is_ambiguous(url, text):
        raise InputError(
            f"The {text.partition(':')[0]} URL is not valid. Expected a URL such as "
            "postgresql://user:password@host:5432/database or sqlite:///tickets.db. "
            "Percent-encode special characters in the password and options: @ is %40, ? is %3F."
        )
    return url


def _is_ambiguous(url: URL, text: str) -> bool:
    """Return whether a delimiter is in a component that cannot contain it."""
    if url.get_backend_name() in FILE_BACKENDS:
        return False
    if url.password is not None:
        raw_password, _, remainder = text.split(":", 2)[2].partition("@")
        # The parser ends a password at its first "@", and takes the remainder for the host. In
        # host:5432/db?password=a@b, it takes everything from the port to the "@" for the password.
        if "@" in remainder or re.search(r"\?.*=", raw_password, re.DOTALL):
            return True
    return bool(
        re.search(r"[:;=?]", url.username or "")
        or re.search(r"[^\w.:,%-]", url.host or "")
        or re.search(r"[:;=@]", url.database or "")
    )


def format_redacted(name: object) -> str:
    """Return a path or URL as text that is safe to print and to store.

    Of a database URL, only the driver, user, host, port and database are kept.

    Examples
    --------
    >>> format_redacted("postgresql://ann:secret@db/support?sslpassword=other")
    'postgresql://ann:***@db/support'
    >>> format_redacted("postgresql:///ann:secret@db/support")
    'postgresql://***'
    """
    text = os.fspath(name) if isinstance(name, os.PathLike) else str(name)
    # Python decodes the bytes of a file name that is not in the system encoding to surrogates.
    text = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    if is_database(text):
        return _format_url(text)
    prefix = _CREDENTIALS_PREFIX.search(text)
    return f"{text[: prefix.end()]}***" if prefix else text


def _format_url(text: str) -> str:
    try:
        url = parse_url(text)
    except InputError:
        return f"{text.partition(':')[0]}://***"

    def encode_component(value: str) -> str:
        # Job state and the names of answer logs depend on the spelling that the user chose.
        return value if value in text else quote(value)

    result = f"{url.drivername}://"
    if url.get_backend_name() not in FILE_BACKENDS:
        if url.username is not None:
            result += encode_component(url.username) + ("@" if url.password is None else ":***@")
        if url.host:
            result += f"[{url.host}]" if ":" in url.host else url.host
        if url.port:
            result += f":{url.port}"
    if url.database is None:
        return result
    return f"{result}/{encode_component(url.database)}"


def redact_message(message: str, values: Iterable[str]) -> str:
    """Replace each of ``values`` that has credentials with its redacted form in ``message``.

    Examples
    --------
    >>> redact_message("Cannot read 'mysql://ann:a b@db/x'.", ["-o", "mysql://ann:a b@db/x"])
    "Cannot read 'mysql://ann:***@db/x'."
    """
    for value in sorted(values, key=len, reverse=True):
        if (redacted := format_redacted(value)) != value:
            for spelling in (value, repr(value)[1:-1], str(Path(value))):
                message = message.replace(spelling, redacted)
    return message


def check_path(option: str, value: object) -> None:
    """Reject a URL as the value of an option that takes a path, which would store its password."""
    if is_database(value) or _CREDENTIALS_PREFIX.search(str(value)):
        raise InputError(
            f"{option} must be a path, not {format_redacted(value)}. Only the documents and the "
            "output can be in a database, with a URL such as postgresql://user@host/database."
        )


def get_local_path(name: object) -> Path | None:
    """Return the file or directory that a path, or a SQLite or DuckDB URL, refers to."""
    if not isinstance(name, str | os.PathLike):
        return None
    if not is_database(name):
        return Path(name)
    url = parse_url(str(name))
    is_file = url.get_backend_name() in FILE_BACKENDS and not url.host
    return Path(url.database) if is_file and url.database not in (None, "", ":memory:") else None


def resolve_url(url: str, directory: Path) -> str:
    """Return ``url`` with the relative path of a database file resolved against ``directory``."""
    if (path := get_local_path(url)) is None:
        return url
    escaped_path = str(directory / path).replace("%", "%25").replace("?", "%3F")
    return f"{parse_url(url).drivername}:///{escaped_path}"
