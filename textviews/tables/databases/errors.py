"""Translate the exceptions of database drivers into errors that contain no credentials."""

import re
from itertools import dropwhile

import sqlalchemy as sa

from textviews._utils.addresses import format_redacted, parse_url
from textviews.errors import InputError, UnavailableError

# SQLSTATE prefixes: connection failure, deadlock, too many connections, lock timeout, shutdown.
_POSTGRESQL_TRANSIENT_STATES = ("08", "40", "53300", "55P03", "57P0")
# libpq reports a failure to connect without a SQLSTATE. A retry cannot fix these.
_POSTGRESQL_PERMANENT_MESSAGES = re.compile(
    r"password|authentication|does not exist|pg_hba|denied|not permitted|invalid"
)
_MYSQL_TRANSIENT_CODES = {
    *(1040, 1203, 1226),  # too many connections
    *(1205, 1213, 3024),  # lock timeout, deadlock, read timeout
    *(1053, 1927, 4031),  # the server closed the connection
    *(2002, 2003, 2005, 2006, 2013, 2055),  # the client cannot connect, or lost the connection
}


def translate_error(error: Exception, url: str) -> InputError:
    """Return an `UnavailableError` if a retry may succeed, and otherwise an `InputError`."""
    # SQLAlchemy's message, and the driver's after its first line, quote statements and rows.
    cause = getattr(error, "orig", None) or error
    name, parsed_url = format_redacted(url), parse_url(url)
    if isinstance(cause, UnicodeEncodeError):  # its message quotes a character of the password
        return InputError(
            f"The driver for {name} cannot encode the URL or query as {cause.encoding}."
        )
    reason = _redact_options(str(cause), parsed_url).partition("\n")[0].rstrip(".")
    if _is_transient(cause, parsed_url.get_backend_name()):
        return UnavailableError(f"{name} is not available ({reason}). Try again later.")
    return InputError(f"{name} refused: {reason}.")


def create_missing_driver_error(url: str, package: str) -> InputError:
    return InputError(f"{format_redacted(url)} needs a driver: pip install {package}")


def _is_transient(error: Exception, backend: str) -> bool:
    match backend:
        case "sqlite":
            return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        case "duckdb":
            return "Could not set lock" in str(error)
        case "mysql" | "mariadb":
            return next(iter(error.args), None) in _MYSQL_TRANSIENT_CODES
    if state := getattr(error, "sqlstate", None):
        return state.startswith(_POSTGRESQL_TRANSIENT_STATES)
    is_operational = any(base.__name__ == "OperationalError" for base in type(error).__mro__)
    return is_operational and not _POSTGRESQL_PERMANENT_MESSAGES.search(str(error))


def _redact_options(message: str, url: sa.URL) -> str:
    """Remove the URL's option values from ``message``. Drivers quote the ones that they reject."""
    options = url.normalized_query
    # After an unescaped "&" in a password option, the rest of the password is parsed as keys.
    _, *later_keys = [*dropwhile(lambda key: not re.search("pass|pwd", key, re.I), options)] or [""]
    secrets = [*later_keys, *(value for values in options.values() for value in values)]
    for secret in sorted(secrets, key=len, reverse=True):
        for spelling in (secret, repr(secret)[1:-1]):
            message = re.sub(rf"(?<![\w.]){re.escape(spelling)}(?!\.?\w)", "***", message)
    return message
