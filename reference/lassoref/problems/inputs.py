"""Checks that turn users' arguments into read-only arrays, or say what is wrong and where."""

import math
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Matrix = Any  # a two-dimensional array, or a SciPy sparse matrix in CSR or CSC form
Names = Sequence[str] | None


def is_sparse(X: Any) -> bool:
    # Nobody can hold a sparse matrix before SciPy is imported, and dense callers save the import.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def scalar(name: str, value: Any, *, positive: bool = False) -> float:
    """A finite number that is at least zero, or above it."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    is_number = isinstance(value, float | numbers.Real) and not isinstance(value, bool)
    if not is_number:
        raise TypeError(f"{name} must be a number, got {value!r}")
    if not 0 <= value <= sys.float_info.max or (positive and value == 0):
        raise ValueError(f"{name} must be finite and {'above' if positive else 'at least'} 0, got {value}")
    return float(value) + 0.0


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def design(X: Any, names: Names = None) -> Matrix:
    """A read-only view of X. Integer and float32 arrays keep their type, for solvers under audit."""
    if is_sparse(X):
        return _sparse_design(X, names)
    array = numeric("X", X, names)
    _require_table(array.shape)
    _require_finite("X", array, names)
    return read_only(array)


def vector(name: str, values: Any, size: int, per: str) -> NDArray[Any]:
    """A read-only copy of `size` finite numbers, one `per` row, column or group."""
    array = numeric(name, values)
    if array.shape not in ((size,), (size, 1)):
        raise ValueError(f"{name} must have one value per {per} ({size}), got shape {array.shape}")
    array = array.flatten()
    _require_finite(name, array)
    return read_only(array)


def weights(name: str, values: Any, size: int, per: str) -> Floats:
    array = vector(name, values, size, per)
    if array.min() < 0:
        index = int(np.argmax(array < 0))
        raise ValueError(f"{name} must not be negative, got {array[index]} at index {index}")
    return read_only(array + 0.0 if array.dtype == np.float64 else array.astype(np.float64))


def require_same_order(name: str, values: Any, labels: Any, what: str) -> None:
    """Values pair up by position, so a pandas Series with the same labels reordered is ambiguous."""
    index: Any = getattr(values, "index", None)
    labelled = hasattr(index, "equals") and hasattr(labels, "equals")
    if labelled and not index.equals(labels) and set(index) == set(labels):
        raise ValueError(
            f"{name} has the labels of X's {what} in another order; reindex it, or pass {name}.to_numpy()"
        )


def numeric(name: str, values: Any, names: Names = None) -> NDArray[Any]:
    """An array whose every entry converts to float64 exactly."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        where = _place(tuple(np.argwhere(values.mask)[0]), names)
        raise ValueError(f"{name} has a masked value at {where}")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "biuf":
        return _from_objects(name, np.asarray(values, dtype=object), names)
    if isinstance(values, np.ndarray) and _keeps_its_type(array):
        return array
    return array.astype(np.float64, copy=False)


def _keeps_its_type(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iu":
        return array.size > 0 and int(array.min()) >= -(2**53) and int(array.max()) <= 2**53
    return array.dtype in (np.float32, np.float64)


def _from_objects(name: str, array: NDArray[Any], names: Names) -> Floats:
    if array.ndim == 0:
        raise TypeError(f"{name} must be an array of numbers, got {array.item()!r:.80}")
    result = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        try:
            if isinstance(value, str | bytes | complex | np.complexfloating):
                raise TypeError
            result[index] = float(value)
        except (TypeError, ValueError, OverflowError):
            where = _place(index, names)
            raise ValueError(f"{name} must hold real numbers, got {value!r:.80} at {where}") from None
    return result


def _sparse_design(X: Any, names: Names) -> Matrix:
    _require_table(X.shape)
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, got dtype {X.dtype}")
    if not _keeps_its_type(X.data if X.format in ("csr", "csc") else np.empty(0, X.dtype)):
        X = X.astype(np.float64)
    if X.format not in ("csr", "csc"):
        X = X.tocsc()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if not _all_finite(X.data):
        entries = X.tocoo()
        first = int(np.argmin(np.isfinite(entries.data)))
        where = _place((entries.row[first], entries.col[first]), names)
        raise ValueError(f"X must be finite, got {entries.data[first]} at {where}")
    view = type(X)(X)
    view.data, view.indices, view.indptr = read_only(X.data), read_only(X.indices), read_only(X.indptr)
    view.has_canonical_format = True
    return view


def _require_table(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"X must be a table with at least one row and one column, got shape {shape}")


def _all_finite(array: NDArray[Any]) -> bool:
    if array.dtype.kind != "f" or array.size == 0:
        return True
    if array.flags.forc:  # one BLAS pass and no temporary settles all but overflowing data
        flat = array.ravel("K")
        if math.isfinite(np.vdot(flat, flat)):
            return True
    return math.isfinite(array.min()) and math.isfinite(array.max())


def _require_finite(name: str, array: NDArray[Any], names: Names = None) -> None:
    if not _all_finite(array):
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise ValueError(f"{name} must be finite, got {array[index]} at {_place(index, names)}")


def _place(index: tuple[Any, ...], names: Names) -> str:
    if len(index) != 2:
        return f"index {index[0]}"
    row, column = index
    return f"row {row}, column {repr(names[column]) if names and column < len(names) else column}"
