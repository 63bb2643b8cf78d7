"""A problem as plain JSON values, shared by certificates, test vectors and the audit protocol."""

from typing import Any

import numpy as np

from lassoref.problems import ESTIMATORS
from lassoref.problems.base import Problem
from lassoref.problems.inputs import is_sparse


def to_record(problem: Problem) -> dict[str, Any]:
    """`estimator` and the constructor's arguments. X is a list of rows or, if sparse, a CSC object."""
    arguments = {name: _plain(value) for name, value in problem.arguments().items()}
    return {"estimator": type(problem).__name__, **arguments}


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


def _plain(value: Any) -> Any:
    if is_sparse(value):
        X = value.tocsc()
        parts = {name: getattr(X, name).tolist() for name in ("indptr", "indices", "data")}
        return {"shape": list(X.shape), **parts}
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
