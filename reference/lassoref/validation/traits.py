"""Properties of a problem on which a fault may depend."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lassoref.problems import Grouped, Problem
from lassoref.problems.inputs import is_sparse


def order_of(X: Any) -> str:
    by_columns = X.format == "csc" if is_sparse(X) else not X.flags.c_contiguous
    return "F" if by_columns else "C"


def _has_zero(weights: Any) -> bool:
    return weights is not None and not weights.all()


def _scattered(problem: Problem) -> bool:
    return isinstance(problem, Grouped) and bool((np.diff(problem.norm.block_of) < 0).any())


# What a problem is called with the property, and without it; None where that goes without saying.
_TRAITS: list[tuple[str, str | None, Callable[[Any], Any]]] = [
    ("an intercept", "no intercept", lambda problem: problem.fit_intercept),
    ("penalty weights", "no penalty weights", lambda problem: problem.weights is not None),
    ("a penalty weight of zero", None, lambda problem: _has_zero(problem.weights)),
    ("sample weights", "no sample weights", lambda problem: problem.sample_weight is not None),
    ("a sample weight of zero", None, lambda problem: _has_zero(problem.sample_weight)),
    ("sparse X", "dense X", lambda problem: is_sparse(problem.X)),
    ("integer X", None, lambda problem: problem.X.dtype.kind == "i"),
    ("integer y", None, lambda problem: problem.y.dtype.kind == "i"),
    ("float32 data", None, lambda problem: problem.X.dtype == np.float32),
    ("X stored by columns", "X stored by rows", lambda problem: order_of(problem.X) == "F"),
    ("one column", None, lambda problem: problem.shape[1] == 1),
    ("one row", None, lambda problem: problem.shape[0] == 1),
    ("more columns than rows", None, lambda problem: problem.shape[1] > problem.shape[0]),
    ("as many columns as rows", None, lambda problem: problem.shape[1] == problem.shape[0]),
    ("groups out of order", None, _scattered),
]


def traits(problem: Problem) -> frozenset[str]:
    names = (yes if holds(problem) else no for yes, no, holds in _TRAITS)
    return frozenset(name for name in names if name)


def conditions(failed: list[Problem], everything: list[Problem]) -> tuple[str, ...]:
    """The traits that all failures share, where chance would hardly have it so."""
    shared = frozenset.intersection(*map(traits, failed))
    among, found = list(map(traits, everything)), []
    for name in sorted(shared, key=lambda name: (sum(name in held for held in among), name)):
        having = [held for held in among if name in held]
        if (len(having) / len(among)) ** len(failed) < 1e-3 and len(having) < 0.8 * len(among):
            found.append(name)
            among = having
    return tuple(found)
