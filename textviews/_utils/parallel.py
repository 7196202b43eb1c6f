"""Parallel work whose results do not depend on the number of workers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from textviews.errors import InputError

_lock, _limit, _n_callers = Lock(), ExitStack(), 0


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Map in order. Threads suffice: numpy, scipy, Arrow and gensim all release the GIL."""
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of threads, or -1 for one a core, not 0.")
    items = list(items)
    workers = min(effective_n_jobs(n_jobs), len(items))
    if workers <= 1:
        return map(function, items)
    run = Parallel(workers, backend="threading", return_as="generator", batch_size=1)
    return run(delayed(function)(item) for item in items)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from fighting the workers, and from summing in an order that varies.

    The limit is the whole process's, so the first caller in sets it and the last one out lifts it.
    """
    global _n_callers
    with _lock:
        if not _n_callers:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _n_callers += 1
    try:
        yield
    finally:
        with _lock:
            _n_callers -= 1
            if not _n_callers:
                _limit.close()


def slices(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive pieces."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (a library is controlled only if it is already loaded)

    return ThreadpoolController()
