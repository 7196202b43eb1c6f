"""The paths of label files and logs. This imports no pandas, so an unchanged job is quick."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from textviews._utils.addresses import format_redacted, get_local_path, is_database
from textviews.errors import InputError
from textviews.settings import Settings

_TABLE_SUFFIX_PATTERN = re.compile(
    r"\.(csv|tsv|xlsx|xlsm|json|jsonl|ndjson|parquet)(\.gz)?$", re.IGNORECASE
)
# Hidden files, and the lock file that Excel leaves beside an open workbook.
_HIDDEN_PREFIXES = (".", "~$")
_DEVICE_DIRECTORIES = (Path("/dev"), Path("/dev/fd"))


def natural_order(path: str | os.PathLike[str]) -> list[tuple[int, str]]:
    """Return a sort key that compares the numbers in a name by their value.

    Examples
    --------
    >>> sorted(["round10.csv", "Round9.csv"], key=natural_order)
    ['Round9.csv', 'round10.csv']
    """
    # Without the extension, so that "round.csv" comes before "round (2).csv".
    pieces = re.findall(r"(\d*)(\D*)", _TABLE_SUFFIX_PATTERN.sub("", os.fspath(path)).casefold())
    return [(int(number or 0), words) for number, words in pieces]


def label_paths(sources: Iterable[Any]) -> list[Any]:
    """Expand each directory and pattern to its files, in natural order."""
    found: list[Any] = []
    for source in sources:
        if not isinstance(source, str | Path) or is_database(source):
            found.append(source)
        elif Path(source).is_dir():
            found += _list_tables(Path(source))
        elif Path(source).exists() or not set(str(source)) & set("*?["):
            found.append(source)
        else:
            # Not Path.glob, which takes no absolute pattern.
            names = glob.glob(os.path.expanduser(source), recursive=True)  # noqa: PTH111, PTH207
            if not (files := _sort_visible(map(Path, names))):
                raise InputError(f"No label file matches {source}. Check the pattern.")
            found += label_paths(files)
    return found


def default_log(source: str | os.PathLike[str]) -> Path:
    """Return the answer log that belongs beside a file, a directory or a job file."""
    return sibling(source, "answers", ".csv")


def locate_log(source: object, output: object, settings: Settings) -> Path:
    """Return the path of the answer log for a command that reads ``source``.

    It is ``settings.answers``, or beside the input, or else beside the output file, or else in
    the working directory.
    """
    if settings.answers:
        return Path(settings.answers)
    input_path, output_path = (
        None if name == "-" else get_local_path(name) for name in (source, output)
    )
    if input_path and input_path.exists() and input_path.parent not in _DEVICE_DIRECTORIES:
        log = default_log(input_path)
        if os.access(log if log.exists() else log.parent, os.W_OK):
            return log
        name = log.name
    elif is_database(source):
        name = default_log(get_database_name(str(source))).name
    else:
        name = default_log(output_path or "documents").name
    return (output_path.parent if output_path else Path()) / name


def get_database_name(url: str) -> Path:
    """Return a SQLite database's file, or a server database's name in the working directory."""
    return get_local_path(url) or Path(Path(urlsplit(format_redacted(url)).path).name or "database")


def get_side_path(output: object, settings: Settings, role: str, extension: str | None) -> Path:
    """Return the path of a file that belongs to an output file or table, such as a kept copy."""
    if not is_database(output):
        return sibling(str(output), role, extension)
    database = get_database_name(str(output))
    name = re.sub(r"[^\w.-]", "_", f"{database.stem}.{settings.output_table}")
    return database.with_name(f"{name}.{role}.csv")


def sibling(path: str | os.PathLike[str], role: str, extension: str | None = None) -> Path:
    """Return the path with ``role`` before its extension, or before another one."""
    full_path = Path(os.path.abspath(path) if Path(path).name in ("", "..") else path)  # noqa: PTH100
    own = (
        ""
        if full_path.is_dir()
        else "".join(full_path.suffixes[-2 if full_path.suffix == ".gz" else -1 :])
    )
    return full_path.with_name(f"{full_path.name.removesuffix(own)}.{role}{extension or own}")


def _list_tables(directory: Path) -> list[Path]:
    """A directory of text files, or of Parquet partitions, is one table."""
    entries = _sort_visible(directory.iterdir())
    if any(entry.is_dir() and "=" in entry.name for entry in entries):
        return [directory]
    tables = [
        file
        for file in _sort_visible(directory.rglob("*"))
        if _TABLE_SUFFIX_PATTERN.search(file.name)
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(directory).parts)
    ]
    return tables or ([directory] if any(entry.is_dir() for entry in entries) else [])


def _sort_visible(paths: Iterable[Path]) -> list[Path]:
    visible = sorted(path for path in paths if not path.name.startswith(_HIDDEN_PREFIXES))
    return sorted(visible, key=natural_order)
