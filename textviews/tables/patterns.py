"""Expand glob patterns. Jobs use this before they know of any work, so it imports no pandas."""

import glob
import os
from pathlib import Path
from typing import Any

from textviews._utils.addresses import format_redacted, is_database
from textviews.errors import InputError


def is_content_name(name: str) -> bool:
    """Return False for hidden files, Office's lock files, and Finder's and Mail's metadata."""
    return not name.startswith((".", "~$")) and name not in ("Icon\r", "table_of_contents")


def expand_pattern(source: Any) -> list[Any]:
    """Return the paths that a glob pattern matches, sorted, or any other source in a list."""
    if not isinstance(source, str | os.PathLike) or is_database(source):
        return [source]
    pattern = os.fspath(source)
    if not set(pattern) & set("*?[") or os.path.lexists(pattern):
        return [source]
    # Path.glob takes no absolute pattern.
    names = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
    paths = [path for path in map(Path, sorted(names)) if is_content_name(path.name)]
    if not paths:
        raise InputError(f"No file matches {format_redacted(pattern)}. Check the pattern.")
    # "in/**" matches directories as well as the files in them.
    return [path for path in paths if not path.is_dir()] if "**" in pattern else paths
