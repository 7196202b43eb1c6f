"""The job file."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from textviews._utils.addresses import (
    check_path,
    format_redacted,
    is_database,
    parse_url,
    redact_message,
    resolve_url,
)
from textviews.errors import InputError
from textviews.saving.atomic import restrict
from textviews.settings import DEFAULT_SUGGESTIONS, Name, Names, Settings

PUBLISHED = ("output", "changes", "report", "review", "save_model")
DESTINATIONS = (*PUBLISHED, "answers", "edited", "state")


def _between(low: int, high: int) -> Meta:
    return Meta(ge=low, le=high, description=f"a whole number from {low} to {high:,}")


class Job(Settings, frozen=True, kw_only=True):
    """The settings of a job file. What it writes is found from any working folder.

    Attributes
    ----------
    file : Path
    typed : dict
        Every key, with paths as they were typed and no password.
    """

    input: Names
    output: Name
    changes: Name
    answers: Name
    edited: Name
    state: Name
    review: Annotated[Name | None, Meta(description="a name in quotes")] = None
    review_rows: Annotated[int, _between(1, 100_000)] = DEFAULT_SUGGESTIONS
    keep_runs: Annotated[int, _between(2, 100)] = 3

    # In Python these may also be objects.
    labels: Names = ()
    views: Annotated[tuple[Name, ...] | None, Meta(description="a list of views")] = None
    random_state: Annotated[int, _between(0, 2**32 - 1)] = 0

    file: Path = Path()
    typed: dict[str, Any] = {}  # noqa: RUF012  (msgspec copies it)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        file = Path(path).expanduser()
        options = _parse(file)
        for key in ("input", "output"):
            if not options.get(key):
                raise InputError(f'{file} names no {key}: add a line like {key} = "{key}.csv".')
        output = str(options["output"]).removesuffix(".gz")
        stem = file.stem if is_database(output) else os.path.splitext(output)[0]  # noqa: PTH122
        defaults = {
            "changes": f"{stem}.changes.csv",
            "answers": f"{file.stem}.answers.csv",
            "edited": f"{file.stem}.edited",
            "state": f"{file.stem}.state",
        }
        try:
            _check_urls(options)
            job = cls.of(**defaults | options)
        except InputError as error:
            message = redact_message(str(error), _find_strings(options))
            raise InputError(f"In {file}, {message}") from None
        typed = {key: msgspec.json.decode(msgspec.json.encode(getattr(job, key))) for key in KEYS}
        typed |= {
            "input": list(map(format_redacted, job.input)),
            "output": format_redacted(job.output),
        }
        job = job.replace(file=file, typed=typed)
        places = [key for key in (*DESTINATIONS, "cache_dir") if typed[key]]
        return job.replace(
            views=job.views and tuple(map(job._view, job.views)),
            **{key: job.locate(getattr(job, key)) for key in places},
        )

    def locate(self, name: str) -> str:
        if is_database(name):
            return resolve_url(name, self.file.parent)
        return str(self.file.parent / os.path.expanduser(name))  # noqa: PTH111  (Path's can raise)

    @property
    def destinations(self) -> dict[str, Path]:
        """The files and folders that the job writes, by key."""
        names = {key: getattr(self, key) for key in DESTINATIONS}
        return {key: Path(name) for key, name in names.items() if name and not is_database(name)}

    def place(self, key: str) -> str | None:
        """Return the name by which the state knows where ``key`` was published."""
        is_table = key == "output" and is_database(self.output)
        return f"{self.output_table} in {self.typed[key]}" if is_table else self.typed[key]

    def edited_copy(self, name: str, digest: str | None) -> Path:
        """Return where to keep a person's version of a file."""
        Path(self.edited).mkdir(exist_ok=True)
        restrict(Path(self.edited))
        return Path(self.edited, f"{digest:.8}-{name}")

    def _view(self, name: str) -> str:
        """An encoder's folder is relative to the job file too."""
        kind, _, model = name.partition(":")
        folder = Path(self.locate(model))
        return f"{kind}:{folder.absolute()}" if model and folder.is_dir() else name


KEYS = [key for key in Job.__struct_fields__ if key not in ("file", "typed", "classifiers")]


def is_job_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".toml")


def in_job_terms(message: str) -> str:
    """Name the job file's key where a message names the command's option."""

    def key(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        keys = [name + plural for plural in ("", "s", "es") if name + plural in KEYS]
        return f"the key {keys[0]}" if keys else option[0]

    return re.sub(r"(?<!\S)--([a-z][a-z-]+)", key, message)


def _check_urls(options: dict[str, Any]) -> None:
    """Reject an invalid or misplaced URL, before its password can reach the job's history."""
    for key in ("input", "labels", "cache_dir", *DESTINATIONS):
        for value in _find_strings(options.get(key)):
            if key in ("input", "output") and is_database(value):
                parse_url(value)
            else:
                check_path(key, value)


def _find_strings(value: object) -> Iterator[str]:
    """Yield every string in a TOML value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_strings(item)


def _check_whitespace(file: Path, text: str, error: tomllib.TOMLDecodeError) -> None:
    """Name the character at which parsing failed, if it is invisible or looks like a space."""
    # TOMLDecodeError has the attributes lineno and colno only from Python 3.14.
    if position := re.search(r"line (\d+), column (\d+)\)$", str(error)):
        line_number, column = map(int, position.groups())
        character = text.split("\n")[line_number - 1][column - 1 : column] or " "
        if character != " " and unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cf"):
            raise InputError(
                f"{file} has a {unicodedata.name(character).lower()} (U+{ord(character):04X}) at "
                f"line {line_number}, column {column}, which TOML does not allow outside quotes. "
                "Delete it, or replace it with an ordinary space."
            ) from None


def _parse(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text("utf-8-sig")
        options = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Name a job file.") from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8, as TOML must be: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        _check_whitespace(file, text, error)
        raise InputError(
            f'{file} is not valid TOML: {error}. Write each key once, as key = "value" with '
            "straight quotes, and / in paths."
        ) from None
    for key in options.keys() - KEYS:
        nearest = difflib.get_close_matches(key.lower(), KEYS, n=1, cutoff=0)[0]
        if isinstance(options[key], dict):
            raise InputError(
                f"{file} has a section [{key}]: remove that line. Only [classes] and [rename] "
                "may be sections."
            )
        raise InputError(f"{file} has an unknown key {key!r}. Did you mean {nearest!r}?")
    return options
