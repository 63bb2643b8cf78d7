"""Work spread through joblib, with the same bits for any number of workers."""

import numbers
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders: list[Any] = []


def check_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, numbers.Integral)):
        raise TypeError(f"n_jobs must be a whole number or None, got {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for no workers or -1 for one on each core")


def parallel_map(function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None) -> list[Any]:
    """`function` of each item, in order. With `n_jobs=None`, `joblib.parallel_config` decides."""
    check_jobs(n_jobs)
    with one_blas_thread():
        return Parallel(n_jobs=n_jobs)(delayed(reproducibly)(function, item) for item in items)


def reproducibly(function: Callable[..., Any], *arguments: Any) -> Any:
    with one_blas_thread():
        return function(*arguments)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS sums in an order that depends on its thread count, which joblib sets by the number of workers."""
    with _lock:  # the limit is the whole process's, so the last thread to leave lifts it
        _holders.append(_holders[0] if _holders else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _holders.pop()
            if not _holders:
                limit.restore_original_limits()


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()
