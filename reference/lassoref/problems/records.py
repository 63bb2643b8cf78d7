"""A problem as plain JSON values, shared by certificates, test vectors and the audit protocol."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from lassoref.problems import ESTIMATORS
from lassoref.problems.base import Problem
from lassoref.problems.inputs import is_sparse

_NUMBERS_AT_ONCE = 2**16


def to_record(problem: Problem) -> dict[str, Any]:
    """`estimator` and the constructor's arguments. X is a list of rows or, if sparse, a CSC object."""
    return _plain(_fields(problem))


def record_text(problem: Problem) -> Iterator[str]:
    """`json.dumps(to_record(problem))` in pieces, so that neither the text nor the lists are held whole."""
    return _pieces(_fields(problem))


def estimated_bytes(problem: Problem) -> int:
    """The length of X's values in that text, from a sample of them."""
    values = problem.X.data if is_sparse(problem.X) else problem.X
    if values.size <= _NUMBERS_AT_ONCE:
        return len(json.dumps(values.tolist()))
    sample = values.flat[np.random.default_rng(0).integers(values.size, size=_NUMBERS_AT_ONCE)]
    return len(json.dumps(sample.tolist())) * values.size // _NUMBERS_AT_ONCE


def from_record(record: Any) -> Problem:
    """The inverse of `to_record`. Raises ValueError or TypeError on anything that is not a problem."""
    if not isinstance(record, dict):
        raise ValueError(f"a problem must be a JSON object, got {type(record).__name__}")
    arguments = dict(record)
    name = arguments.pop("estimator", None)
    if not isinstance(name, str) or name not in ESTIMATORS:
        raise ValueError(f"estimator must be one of {', '.join(ESTIMATORS)}, got {name!r:.80}")
    if isinstance(arguments.get("X"), dict):
        arguments["X"] = _sparse(arguments["X"])
    return ESTIMATORS[name](**arguments)


def _fields(problem: Problem) -> dict[str, Any]:
    fields: dict[str, Any] = {"estimator": type(problem).__name__, **problem.arguments()}
    if is_sparse(problem.X):
        X = problem.X.tocsc()
        fields["X"] = {name: getattr(X, name) for name in ("shape", "indptr", "indices", "data")}
    return fields


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for place, (key, item) in enumerate(value.items()):
            yield f"{', ' if place else '{'}{json.dumps(key)}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, np.ndarray) and value.size:
        step = max(1, _NUMBERS_AT_ONCE * len(value) // value.size)
        for start in range(0, len(value), step):
            yield ", " if start else "["
            yield json.dumps(value[start : start + step].tolist(), allow_nan=False)[1:-1]
        yield "]"
    else:
        yield json.dumps(_plain(value), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _sparse(record: dict[str, Any]) -> Any:
    from scipy.sparse import csc_array

    try:
        indices, indptr = (_whole_numbers(record[name]) for name in ("indices", "indptr"))
        if np.any(np.diff(indptr) < 0) or indptr[-1] != len(indices):
            raise ValueError("indptr must rise to the number of entries")
        X = csc_array((np.array(record["data"]) * 1.0, indices, indptr), shape=tuple(record["shape"]))
        X.check_format(full_check=True)
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"a sparse X needs shape, indptr, indices and data in CSC form: {error}") from None
    return X


def _whole_numbers(values: Any) -> Any:
    if not all(type(value) is int for value in values):
        raise ValueError("indices must be whole numbers")
    return np.array(values, dtype=np.int64)
