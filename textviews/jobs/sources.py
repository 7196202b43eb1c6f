"""What a job reads, and whether it has changed."""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Iterator
from itertools import permutations
from operator import attrgetter
from pathlib import Path
from typing import Any

from textviews._utils.addresses import get_local_path, is_database
from textviews._utils.version import __version__
from textviews.errors import InputError
from textviews.jobs.job import Job
from textviews.tables.answers.paths import natural_order
from textviews.tables.patterns import is_content_name


class Sources:
    """The inputs and label files, as they stood when they were found.

    Attributes
    ----------
    names : list
        The inputs' paths and URLs.
    inputs : list
        The same, with the rows that the query gave in place of each URL.
    labels : list of Path
    """

    def __init__(self, job: Job) -> None:
        self.job, (self.names, self.labels) = job, _named(job)
        if not self.names:
            raise InputError(f"No file matches input = {job.typed['input']} in {job.file.parent}.")
        self._stamps = _stamps(job)
        digests = {file: file_digest(file) for _, file, _ in self._stamps}
        self._digests = [(name, digests[file]) for name, file, _ in self._stamps]
        self.label_digests = [digests[file] for path in self.labels for file in _files(path, job)]
        self.inputs = [self._query(name) if is_database(name) else name for name in self.names]

    def have_changed(self) -> bool:
        try:
            return self._stamps != _stamps(self.job)
        except (InputError, FileNotFoundError):
            return True

    def fingerprint(self, *others: object) -> str:
        """Sum up the settings and the content, wherever the job's folder is."""
        summary = json.dumps([__version__, self.job.typed, self._digests, others])
        return hashlib.sha256(summary.encode()).hexdigest()

    def _query(self, url: Any) -> Any:
        from textviews.tables.read import fingerprint, read_tables  # slow to import

        [table] = read_tables(url, self.job)
        self._digests.append(("", fingerprint(table, self.job)))
        return table


def file_digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_read(job: Job) -> list[Path]:
    inputs, labels = _named(job)
    return [*filter(None, map(get_local_path, inputs)), *labels]


def check_apart(job: Job) -> None:
    """Refuse a job that would write over one of its own files."""
    written = {key: _real(path) for key, path in job.destinations.items()}
    for (key, path), (other_key, other) in permutations(written.items(), 2):
        if path.is_relative_to(other):
            raise InputError(f"The job's {key} is, or is inside, its {other_key}: rename one.")
    for source in [job.file, *files_read(job)]:
        real = _real(source)
        for key, path in written.items():
            if path.is_relative_to(real) or (
                path.exists() and real.exists() and path.samefile(real)
            ):
                raise InputError(
                    f"The job reads {source}, so cannot write its {key} there: set {key} to "
                    "another place."
                )


def _named(job: Job) -> tuple[list[Any], list[Path]]:
    """Return the inputs and label files. No pattern matches what the job itself writes."""
    ours = [_real(path) for path in [*job.destinations.values(), job.file]]
    read_anyway = job.typed["review"], job.typed["answers"]
    labels = _expand(job, [name for name in job.labels if name not in read_anyway], ours)
    return _expand(job, list(job.input), ours + [_real(path) for path in labels]), labels


def _expand(job: Job, patterns: list[str], spared: list[Path]) -> list[Any]:
    found: list[str | Path] = []
    for pattern in patterns:
        if is_database(pattern):
            found.append(job.locate(pattern))
        elif (path := Path(job.locate(pattern))).exists() or not set(pattern) & set("*?["):
            found.append(path)
        else:
            # Not Path.glob, which takes no absolute pattern and matches hidden files.
            names = glob.glob(os.path.expanduser(pattern), root_dir=job.file.parent, recursive=True)  # noqa: PTH111, PTH207
            paths = [job.file.parent / name for name in sorted(sorted(names), key=natural_order)]
            found += [
                path
                for path in filter(_is_visible, paths)
                if not any(map(_real(path).is_relative_to, spared))
            ]
    return list(dict.fromkeys(found))


def _stamps(job: Job) -> list[tuple[Any, ...]]:
    """Return each file's name and path, and what tells that it has been written to."""
    inputs, labels = _named(job)
    stamp = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
    return [
        (file.relative_to(path.parent).as_posix(), file, stamp(file.stat()))
        for path in inputs + labels
        if not is_database(path)
        for file in _files(path, job)
    ]


def _files(path: Path, job: Job) -> Iterator[Path]:
    if path.is_dir():
        for entry in filter(_is_visible, sorted(path.iterdir())):
            yield from _files(entry, job)
    elif path.is_file():
        yield path
    elif path.exists():
        raise InputError(f"{path} is not a plain file, so a job cannot tell when it has changed.")
    else:
        raise InputError(f"{path} does not exist. Paths are relative to {job.file}.")


def _is_visible(path: Path) -> bool:
    return is_content_name(path.name)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
