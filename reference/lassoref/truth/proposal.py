"""A conic solver's proposal, from the estimator's own CVXPY formula on the reduced data."""

import os
import threading
import warnings

import numpy as np

from lassoref.problems import Grouped, Problem
from lassoref.problems.inputs import Floats
from lassoref.truth.reduction import Reduced

SOLVERS = ("CLARABEL", "ECOS", "SCS")
_ITERATION_LIMITS = {"CLARABEL": {"max_iter": 50}, "ECOS": {"max_iters": 50}, "SCS": {"max_iters": 2000}}
_warnings_lock = threading.Lock()  # the filters are global, and threads could restore each other's
if hasattr(os, "register_at_fork"):  # an audit forks, and its child must not inherit a held lock
    _release = _warnings_lock.release
    os.register_at_fork(before=_warnings_lock.acquire, after_in_parent=_release, after_in_child=_release)


def known_solver(solver: object) -> str:
    if not isinstance(solver, str) or solver.upper() not in SOLVERS:
        raise ValueError(f"solver must be one of {', '.join(SOLVERS)}, got {solver!r}")
    return solver.upper()


def propose(problem: Problem, reduced: Reduced, solver: str) -> Floats:
    """An approximate x from `solver` or, if that fails, from another; zero if they all fail."""
    formula = _small_problem(problem, reduced).to_cvxpy()
    for name in dict.fromkeys([solver, *SOLVERS]):
        try:
            # The status is ignored, and with it CVXPY's warning: a proposal is never trusted anyway.
            with _warnings_lock, warnings.catch_warnings():
                warnings.filterwarnings(
                    "ignore", message=r"Solution may be inaccurate|\s*The problem is either"
                )
                formula.solve(solver=name, **_ITERATION_LIMITS[name])
        except Exception:  # each solver fails in its own way
            continue
        x = formula.var_dict["coef"].value
        if x is not None and np.isfinite(x).all():
            # Interior points have no exact zeros.
            sizes = np.bincount(reduced.blocks, x * x) ** 0.5
            return x * (sizes > 1e-5 * max(sizes.max(), 1e-2))[reduced.blocks]
    return np.zeros(len(reduced.columns))


def _small_problem(problem: Problem, reduced: Reduced) -> Problem:
    """The same estimator on as few rows as give the same Gram matrix. Centring has removed the intercept."""
    values, vectors = np.linalg.eigh(reduced.gram)
    kept = values >= max(values[-1] * 1e-14, 1e-200)
    roots, rows = np.sqrt(values[kept]), vectors.T[kept]
    X, y = (
        (roots[:, None] * rows, rows @ reduced.target / roots)
        if kept.any()
        else (vectors[:1] * 0, np.zeros(1))
    )
    strength = reduced.strength if reduced.is_ball else 2 * reduced.strength
    arguments = {problem.tuning: min(strength, 1e6), "weights": reduced.weights}
    if isinstance(problem, Grouped):
        arguments["groups"] = [
            np.flatnonzero(reduced.blocks == block) for block in range(len(reduced.weights))
        ]
    return type(problem)(X, y, **arguments)
