"""How compiled functions are declared: they release the GIL, and are cached on disk where that is possible.

`@kernel` is for functions that Python calls. `@helper` is for those that only compiled code calls: it gets no
Python wrapper and no cache entry, which shortens the first compilation. Division by zero gives inf or nan.

Arithmetic is strict IEEE unless `reorder=True`, which lets sums be reordered and fused so that they
vectorise. Nothing ever assumes that numbers are finite. Never reorder a compensated sum.
"""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache, partial, singledispatch
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core import caching
from numba.extending import is_jitted, overload

_explained = False


def kernel(function: Callable[..., Any] | None = None, *, reorder: bool = False) -> Any:
    if function is None:
        return partial(kernel, reorder=reorder)
    compiled = _compile(function, reorder)
    if is_jitted(compiled):  # not so under NUMBA_DISABLE_JIT
        try:
            compiled._cache = _Cache(function)
        except (RuntimeError, OSError):
            _explain("no cache folder is writable")
    return compiled


def helper(function: Callable[..., Any] | None = None, *, reorder: bool = False, **options: Any) -> Any:
    if function is None:
        return partial(helper, reorder=reorder, **options)
    compiled = _compile(function, reorder, no_cpython_wrapper=True, **options)
    if is_jitted(compiled):
        # Numba would compile a second copy for an argument that it first met as a constant, such as -1.
        template = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    return compiled


def helper_by_class(function: Callable[..., Any], *, reorder: bool = False, **options: Any) -> Any:
    """`functools.singledispatch` on named tuples, for compiled callers. Unused versions cost nothing."""
    generic = singledispatch(function)
    overload(generic, _options(reorder) | options, strict=False)(
        lambda first, *rest: generic.dispatch(first.instance_class)
    )
    return generic


def _compile(function: Callable[..., Any], reorder: bool, **options: Any) -> Any:
    return numba.njit(function, **_options(reorder), **options)


def _options(reorder: bool) -> dict[str, Any]:
    # Always given, because a function that leaves fastmath unset inherits its first caller's.
    fastmath = {"reassoc", "contract", "nsz"} if reorder else False
    return {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}


def _explain(cause: object) -> None:
    global _explained
    if not _explained:
        _explained = True
        logging.getLogger("lassoref").warning(
            "lassoref cannot keep its compiled code on disk (%s), so each process compiles it again. "
            "Set NUMBA_CACHE_DIR to a writable folder with free space.",
            cause,
        )


@cache
def _sources(name: str) -> frozenset[bytes]:
    """Digests of a module and of those whose compiled functions it imports; Numba watches only the first."""
    module = sys.modules[name]
    digests = {hashlib.sha256(Path(inspect.getfile(module)).read_bytes()).digest()}
    for value in list(vars(module).values()):
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        if isinstance(home, str) and home != name and home.startswith(f"{__package__}."):
            near = home == __name__ or home.rpartition(".")[0] == module.__package__
            if near or is_jitted(value) or inspect.ismodule(value):
                digests |= _sources(home)
    return frozenset(digests)


class _LabelledFiles(caching.IndexDataCacheFile):
    """Numba writes its index before its data, so after a failed write the index can point at other code."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[2] if entry and entry[:2] == (self._source_stamp, key) else None


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _sources(function.__module__)
        self._cache_file = _LabelledFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, UnpicklingError):
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            try:
                super().save_overload(sig, data)
            except (EOFError, UnpicklingError):  # a damaged index
                self.flush()
                super().save_overload(sig, data)
        except OSError as error:
            _explain(error)
