"""The estimators: checked data, the CVXPY formula and the objective. Nothing here solves anything."""

from lassoref.problems.base import Ball, Penalized, Problem
from lassoref.problems.group_lasso import GroupBall, Grouped, GroupLasso
from lassoref.problems.lasso import Lasso, LassoBall
from lassoref.problems.md_lasso import MDLasso, MDLoss
from lassoref.problems.ridge import Ridge

ESTIMATORS: dict[str, type[Problem]] = {
    kind.__name__: kind for kind in (Lasso, LassoBall, GroupLasso, GroupBall, Ridge, MDLasso)
}

__all__ = [
    "ESTIMATORS",
    "Ball",
    "GroupBall",
    "GroupLasso",
    "Grouped",
    "Lasso",
    "LassoBall",
    "MDLasso",
    "MDLoss",
    "Penalized",
    "Problem",
    "Ridge",
    "require_estimator",
    "require_problem",
]


def require_problem(problem: object) -> None:
    """By exact type: a subclass may change the formula, and would then be solved as something else."""
    if type(problem) not in ESTIMATORS.values():
        raise TypeError(f"expected a problem built by one of {', '.join(ESTIMATORS)}, got {problem!r:.80}")


def require_estimator(kind: object) -> None:
    if not any(kind is known for known in ESTIMATORS.values()):
        names = ", ".join(f"lr.{name}" for name in ESTIMATORS)
        raise TypeError(f"kind must be one of the classes {names}, got {kind!r:.80}")
