"""Holding BLAS to one thread. The setting is the whole process's, so the last holder to leave lifts it."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_lock = threading.Lock()
_holders: Counter[Any] = Counter()
_original: dict[Any, int] = {}


def one_blas_thread() -> AbstractContextManager[None]:
    """BLAS sums in an order that depends on its thread count, so this makes results reproducible."""
    return _held(_libraries())


def one_blas_pool() -> AbstractContextManager[None]:
    """NumPy's and SciPy's wheels each bring a BLAS, whose idle threads spin.

    Code that calls them by turns runs up to five times slower than on one thread, unless SciPy's is held.
    """
    return _held(_scipy_s_own())


@contextmanager
def _held(libraries: tuple[Any, ...]) -> Iterator[None]:
    with _lock:
        for library in libraries:
            if not _holders[library]:
                _original[library] = library.get_num_threads()
                library.set_num_threads(1)
            _holders[library] += 1
    try:
        yield
    finally:
        with _lock:
            for library in libraries:
                _holders[library] -= 1
                if not _holders[library]:
                    library.set_num_threads(_original[library])


@cache
def _libraries() -> tuple[Any, ...]:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return tuple(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _scipy_s_own() -> tuple[Any, ...]:
    return tuple(
        one for one in _libraries() if {"scipy", "scipy.libs"} & set(Path(one.filepath).parts[-3:-1])
    )
