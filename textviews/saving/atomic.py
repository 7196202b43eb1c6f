"""Replace a file whole or not at all, and no more readable than what it came from."""

import os
import secrets
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from textviews._utils.addresses import get_local_path
from textviews.errors import InputError

# The distinct modes and groups of the files that the present work reads.
_origins: ContextVar[frozenset[tuple[int, int]]] = ContextVar("origins", default=frozenset())


class LockedError(InputError):
    """A file cannot be changed, as on Windows while another program has it open."""

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "LockedError":
        return cls(
            f"Cannot write {path}: it is read-only, or open in a program such as Excel. "
            "If so, close it and try again."
        )


@contextmanager
def replacing(path: str | os.PathLike[str], like: Iterable[object] = ()) -> Iterator[Path]:
    """Yield an empty, hidden sibling of ``path`` that takes its place if the block succeeds.

    An existing file keeps its permissions, unless they are wider than those of ``like`` or of
    `as_private_as`. A symbolic link is written through.

    Examples
    --------
    >>> target = getfixture("tmp_path") / "note.txt"
    >>> with replacing(target) as draft:
    ...     _ = draft.write_text("whole")
    >>> target.read_text()
    'whole'
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    with exiting_on_sigterm():
        try:
            draft.touch(exist_ok=False)
            # Before any content, so that a private file's successor is never readable by others.
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            with as_private_as(*like):
                restrict(draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            move_into_place(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def move_into_place(draft: Path, target: Path) -> None:
    """Rename a finished file over its target."""
    try:
        draft.replace(target)
    except PermissionError:
        raise LockedError.of(target) from None


@contextmanager
def as_private_as(*sources: object) -> Iterator[None]:
    """Keep what the block writes from those who cannot read ``sources``. Only paths count."""
    found = {(status.st_mode, status.st_gid) for status in _statuses(sources)}
    token = _origins.set(_origins.get() | found)
    try:
        yield
    finally:
        _origins.reset(token)


def restrict(path: Path) -> None:
    """Narrow a file's or a folder's permissions to what `as_private_as` allows."""
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    for origin, group in _origins.get():
        if not origin & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
            if not origin & stat.S_IRGRP or group != status.st_gid:
                mode &= ~stat.S_IRWXG
    if mode != stat.S_IMODE(status.st_mode):
        path.chmod(mode)


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Let ``finally`` blocks remove their drafts when the process is told to stop."""
    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _statuses(sources: Iterable[object]) -> Iterator[os.stat_result]:
    for source in sources:
        if isinstance(source, list | tuple):
            yield from _statuses(source)
        elif (path := get_local_path(source)) and source:
            with suppress(OSError, ValueError):  # an invalid path, or a deleted file
                yield path.stat()
                if path.is_dir():
                    yield from _statuses(path.glob("[!.]*"))
