"""A folder of built views, keyed by content, that processes can share."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from textviews._utils.addresses import check_path
from textviews.saving.archive import DAMAGE, open_arrays, read_archive, write_archive
from textviews.saving.cache_folder import MAX_BYTES, SUFFIX, prune

UNREADABLE = (OSError, RuntimeError, *DAMAGE)

Folder = str | os.PathLike[str] | None


class ViewCache:
    """Entries are whole or absent; the least recently used leave when it outgrows ``max_bytes``.

    With no folder, it keeps nothing.
    """

    def __init__(self, folder: Folder, max_bytes: int = MAX_BYTES) -> None:
        check_path("cache_dir", folder)
        self.folder = None if folder is None else Path(folder).expanduser()
        self.max_bytes = max_bytes

    def get(self, key: str) -> Any:
        """Return the entry, or None if it is absent or damaged."""
        if self.folder is None:
            return None
        path = self.folder / f"{key}{SUFFIX}"
        try:
            value = read_archive(path)
        except UNREADABLE:
            return None
        with suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: str, value: Any) -> None:
        """Store an entry. A full or read-only disk costs time on the next run, not this result."""
        if self.folder is None:
            return
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_archive(self.folder / f"{key}{SUFFIX}", value)
            prune(self.folder, self.max_bytes)

    def memoize(self, compute: Callable[[], Any], *parts: Any) -> Any:
        """Return the entry that depends on ``parts``. If one is None, nothing is kept."""
        if None in parts:
            return compute()
        if (value := self.get(key := cache_key(*parts))) is None:
            self.put(key, value := compute())
        return value


def read_digests(path: Path) -> np.ndarray:
    """Read only an archive's first array, which says whose vectors or features it holds."""
    with open_arrays(path) as arrays:
        return arrays[next((name for name in arrays if not name.startswith("layout")), "")]


def cache_key(*parts: Any) -> str:
    """Return a name for everything that an entry depends on."""
    return sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]
