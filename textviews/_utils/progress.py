"""Tell whoever is listening how far the work has come. By default, only a notebook is."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# Takes the steps of a stage, its name and their number, and yields the same steps.
Reporter = Callable[[Iterable[Any], str, int | None], Iterable[Any]]


def _in_notebook(steps: Iterable[Any], name: str, total: int | None) -> Iterable[Any]:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if not hasattr(shell, "kernel"):
        return steps
    with warnings.catch_warnings(action="ignore"):  # that there are no widgets: text will do
        from tqdm.auto import tqdm
    return tqdm(steps, name, total, leave=False, unit="step")


_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=_in_notebook)


def track[Item](steps: Iterable[Item], name: str, total: int | None = None) -> Iterable[Item]:
    """Yield the steps, reporting each."""
    reporter = _reporter.get()
    return steps if reporter is None else reporter(steps, name, total)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Report the enclosed work as a single step."""
    for _ in track([None], name, 1):
        yield


@contextmanager
def reporting(reporter: Reporter | None) -> Iterator[None]:
    """Send the progress of the enclosed work to ``reporter``."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)
