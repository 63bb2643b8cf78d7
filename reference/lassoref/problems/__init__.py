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
]
