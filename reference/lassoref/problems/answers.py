"""Reading an answer: a vector, a pair (coef, intercept), or an object with those attributes."""

from typing import Any

import numpy as np

from lassoref.problems import inputs
from lassoref.problems.base import Problem
from lassoref.problems.inputs import Floats


class WrongShape(ValueError):
    """The answer does not have one coefficient per column and at most one intercept."""


def read_answer(problem: Problem, answer: Any) -> tuple[Floats, float | None]:
    """The coefficients, and the intercept if one was given. They may be non-finite."""
    coef, intercept = _parts(answer, problem.shape[1])
    coef = inputs.numeric("coef", _in_column_order(problem, coef)).astype(np.float64)
    columns = problem.shape[1]
    if coef.size != columns or coef.squeeze().ndim > 1:
        raise WrongShape(f"expected {columns} coefficients, got shape {coef.shape}")
    if intercept is None:
        return coef.ravel(), None
    intercept = inputs.numeric("intercept", intercept)
    if intercept.size != 1:
        raise WrongShape(f"expected one intercept, got shape {intercept.shape}")
    return coef.ravel(), float(intercept.item())


def read_start(problem: Problem, start: Any) -> tuple[Floats, float | None]:
    """An answer to begin from, which must be finite."""
    coef, intercept = read_answer(problem, start)
    if not np.isfinite(coef).all() or not np.isfinite(intercept or 0.0):
        raise ValueError("start must be finite")
    return coef, intercept


def _parts(answer: Any, columns: int) -> tuple[Any, Any]:
    if not hasattr(answer, "iloc"):  # a pandas Series offers its labels as attributes
        for coef, intercept in (("coef", "intercept"), ("coef_", "intercept_")):
            if hasattr(answer, coef):
                return getattr(answer, coef), getattr(answer, intercept, None)
    if isinstance(answer, tuple | list) and len(answer) == 2:
        first, second = answer
        first_is_vector = np.ndim(first) > 0
        a_column = columns == 2 and np.shape(first) == np.shape(second) == (1,)
        scalar_pair = columns == 1 and isinstance(answer, tuple)
        if (first_is_vector and not a_column) or scalar_pair:
            return first, second
    return answer, None


def _in_column_order(problem: Problem, coef: Any) -> Any:
    if inputs.is_sparse(coef):
        return coef.toarray()
    if problem.feature_names and hasattr(coef, "iloc") and coef.ndim == 1:
        labels = tuple(map(str, coef.index))
        if labels != problem.feature_names and sorted(set(labels)) == sorted(problem.feature_names):
            return coef.set_axis(labels).loc[list(problem.feature_names)]
    return coef
