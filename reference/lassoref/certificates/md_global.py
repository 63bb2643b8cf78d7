"""Branch and bound for the MD-Lasso: that objective + c·log Σsᵢ is nowhere below c·level."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import exact, exacts, nearest
from lassoref.certificates.errors import NotProved
from lassoref.certificates.md_balls import design
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats

MAX_COLUMNS = 64
MAX_WORK = 2 * 10**11  # nodes × cost of a node: the most that a search, or a file, can ask for
_WORK_AT_ONCE = 2 * 10**7  # Python sees Ctrl-C between such runs
_MAX_DEPTH = 4096


@dataclass(frozen=True, eq=False)
class Outcome:
    closed: bool  # no point is below the level
    nodes: int
    lower_point: tuple[Floats, float] | None = None  # one that seems to be


def obstacle(problem: MDLasso) -> str | None:
    """Why there can be no search, if so."""
    if problem.lam == 0 or not problem.norm.weights.all():
        return "with lam = 0 or a penalty weight of 0, no box is known to hold the minimiser"
    if problem.shape[1] > MAX_COLUMNS:
        return f"X has {problem.shape[1]} columns, and the limit is {MAX_COLUMNS}"
    return None


def node_cost(problem: MDLasso) -> int:
    columns = problem.shape[1]
    return (len(problem.loss.rows) + 10) * (columns + 4 + columns**2 // 32)


def most_nodes(problem: MDLasso) -> int:
    return MAX_WORK // node_cost(problem)


def search(
    problem: MDLasso, level: float, budget: int | None, progress: Callable[[str], object] | None = None
) -> Outcome:
    """Visit at most `budget` boxes. The outcome depends on the problem and the level alone."""
    if reason := obstacle(problem):
        raise NotProved(reason)
    if level <= 0:
        return Outcome(True, 0)
    from lassoref.certificates.md_branching import FOUND_LOWER, ROW_VALUES, SEARCHING, branch

    limit = most_nodes(problem) if budget is None else min(budget, most_nodes(problem))
    unit = _UnitProblem(problem)
    stack = np.empty((_MAX_DEPTH, 3, len(unit.A)))
    stack[0] = unit.first_box(level)
    scratch = np.empty((ROW_VALUES, len(unit.b))), np.empty((len(unit.A) + 1, len(unit.A)))
    state, depth, nodes = SEARCHING, 1, 0
    while depth and nodes < limit and state == SEARCHING:
        if progress:
            progress(f"searching for a lower minimum: {nodes:,} of at most {limit:,} boxes, {depth} waiting")
        count = min(_WORK_AT_ONCE // node_cost(problem) + 1, limit - nodes)
        state, depth, visited = branch(
            unit.A, unit.b, unit.s, len(unit.columns), level, stack, depth, count, *scratch
        )
        nodes += visited
    if state == FOUND_LOWER:
        return Outcome(False, nodes, unit.answer(stack[depth - 1, 2]))
    return Outcome(state == SEARCHING and depth == 0, nodes)


class _UnitProblem:
    """The problem with c = 1 and the penalty Σ|uⱼ|, whose residuals are b − Aᵀu.

    Each entry of A, b and s is within five roundings of the exact one. The intercept is u's last entry.
    """

    @np.errstate(all="ignore")  # `first_box` refuses whatever overflows
    def __init__(self, problem: MDLasso) -> None:
        self.problem, self.root = problem, math.sqrt(problem.c)
        X, y = design(problem, np.arange(problem.shape[1])), problem.y[problem.loss.rows]
        self.columns = _distinct_columns(problem, X)
        X = X[:, self.columns]
        # A free intercept absorbs any shift exactly, and this one keeps the residuals' terms small.
        self.x_centre, self.y_centre = (
            np.sort(v, axis=0)[len(y) // 2] * problem.fit_intercept for v in (X, y)
        )
        prices = (exact(problem.lam) * exact(weight) for weight in problem.norm.weights[self.columns])
        self.factors = np.array([nearest(exact(self.root) / price) for price in prices])
        A = (X - self.x_centre) * self.factors
        self.A = np.ascontiguousarray(np.vstack([A.T, np.ones((int(problem.fit_intercept), len(y)))]))
        self.b = (y - self.y_centre) / self.root
        s = problem.row_weights[problem.loss.rows]
        self.s = s / s.max() / math.fsum(s / s.max())

    @np.errstate(all="ignore")
    def first_box(self, level: float) -> Floats:
        """It holds a point below `level` if any is: the best intercept is in the range of y − Xβ."""
        from lassoref.certificates.md_bounds import LARGEST

        steepest = np.abs(self.A[: len(self.columns)]).max(axis=0, initial=0.0)
        swing = 2 * level * steepest + 2.0**-40 * np.abs(self.b) + 1 / LARGEST
        sizes = np.concatenate([[level, 1 / level], steepest, np.abs(self.b) + swing])
        if not ((sizes < LARGEST / 256).all() and (self.factors > 2.0**-1000).all()):
            raise NotProved(
                "the data span too many orders of magnitude: the limit is 2^±292, for the minimum above its "
                "floor in units of c, and for the residuals in units of √c"
            )
        box = np.outer([-level, level, 0.0], np.ones(len(self.A)))
        if self.problem.fit_intercept:
            box[:2, -1] = (self.b - swing).min(), (self.b + swing).max()
        return box

    def answer(self, u: Floats) -> tuple[Floats, float]:
        coef = np.zeros(self.problem.shape[1])
        coef[self.columns] = u[: len(self.columns)] * self.factors * self.root
        if not self.problem.fit_intercept:
            return coef, 0.0
        return coef, float(u[-1] * self.root + self.y_centre - self.x_centre @ coef[self.columns])


def _distinct_columns(problem: MDLasso, X: Floats) -> list[int]:
    """The cheapest of each set of exact multiples. An intercept absorbs a constant in any column."""
    cheapest: dict[tuple[fmpq, ...], tuple[fmpq, int]] = {}
    for j, weight in enumerate(exacts(problem.norm.weights)):
        column = exacts(X[:, j]) - exact(X[0, j] * problem.fit_intercept)
        if pivot := next(filter(None, column), None):
            direction, offer = tuple(column / pivot), (weight / abs(pivot), j)
            cheapest[direction] = min(offer, cheapest.get(direction, offer))
    return sorted(j for _, j in cheapest.values())
