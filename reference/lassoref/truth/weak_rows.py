"""Wide data whose rows are dependent to within rounding, as columns centred in floats make them.

An unhindered fit also matches y along the direction in which X is mere rounding error, and floats cannot see
that direction. But any invertible mixture of the rows has the same interpolants, and in one of them that
direction is a row of its own, of ordinary size.
"""

from typing import Any

import numpy as np

from lassoref.certificates.arithmetic import nearest
from lassoref.certificates.linear import to_array
from lassoref.certificates.moments import ExactData
from lassoref.certificates.products import exact_product
from lassoref.problems import Ball, Grouped, Problem
from lassoref.problems.inputs import Floats, is_sparse
from lassoref.truth.float_search import search_in_floats
from lassoref.truth.progress import Progress
from lassoref.truth.reduction import FloatView

_FEW_ROWS = 12  # on which the search in high precision is quick anyway
_WEAK = 2.0**-24  # of the largest singular value
_MOST_WEAK = 64
_YIELDING = 2.0**-8


@np.errstate(all="ignore")
def search_weak_rows(data: ExactData, coef: Floats, solver: str, progress: Progress) -> Floats | None:
    """A better point than `coef`, if that is unhindered and some direction was too faint for it."""
    problem, (rows, columns) = data.problem, data.problem.shape
    if isinstance(problem, Grouped) or is_sparse(problem.X) or not _FEW_ROWS < rows <= columns:
        return None
    left, total = (np.abs(FloatView(data).pulls(point)).max() for point in (coef, 0 * coef))
    unhindered = left < 1e-5 * total if isinstance(problem, Ball) else problem.strength == 0
    if not unhindered or (mixed := _magnified(problem)) is None:
        return None
    progress("magnifying the rounding errors on which the fit depends")
    return search_in_floats(ExactData(mixed), None, solver, progress)[0][:columns]


def _magnified(problem: Problem) -> Problem | None:
    """The problem on mixed rows, with its intercept as a last column."""
    X, y, s = _distinct_rows(problem)
    root = np.sqrt(s)[:, None]
    scales = np.abs(X).max(axis=0) + 2.0**-1000
    mixtures, sizes, _ = np.linalg.svd(root * (X / scales), full_matrices=False)
    weak = sizes < _WEAK * sizes[0]
    if not 0 < weak.sum() <= _MOST_WEAK or not np.isfinite(y).all():
        return None
    Z, mixtures = np.column_stack([X, y]), root * mixtures
    mixed = mixtures.T @ Z
    mixed[weak] = np.vectorize(nearest)(to_array(exact_product(mixtures[:, weak], Z)))
    mixed /= np.linalg.norm(mixed[:, :-1] / scales, axis=1)[:, None]
    X, y = mixed[:, :-1], mixed[:, -1]
    if not np.isfinite(mixed).all() or np.linalg.cond(X / scales) > 1 / _WEAK:  # exactly dependent rows
        return None
    if isinstance(problem, Ball):
        # What the ball cannot afford is given up on the weak rows, and how far it falls short is no matter.
        reach = 2 * problem.strength * np.abs(X[weak]).max() / problem.norm.weights.max()
        X[weak], y[weak] = _YIELDING * X[weak], _YIELDING * np.clip(y[weak], -reach, reach)
    weights = np.append(problem.norm.weights, [0.0] * problem.fit_intercept)
    return problem.replace(
        X=X, y=y, weights=weights, fit_intercept=False, sample_weight=None, feature_names=None
    )


def _distinct_rows(problem: Problem) -> tuple[Floats, Any, Any]:
    """Each row of X once, with its mean y and its total weight."""
    rows = np.flatnonzero(problem.row_weights)
    X, copy_of = np.unique(problem.X[rows], axis=0, return_inverse=True)
    s, copy_of = problem.row_weights[rows] / problem.row_weights.max(), copy_of.ravel()
    totals = np.bincount(copy_of, s)
    y = np.bincount(copy_of, s / totals[copy_of] * problem.y[rows])
    return np.column_stack([X, *[np.ones(len(X))] * problem.fit_intercept]), y, totals
