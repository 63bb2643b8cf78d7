"""Work spread through joblib, with the same bits for any number of workers."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

from joblib import Parallel, delayed

from lassoref.blas_threads import one_blas_thread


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
