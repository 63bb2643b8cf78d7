"""A rational point of a group problem, and bounds on the lengths that its proof compares."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import Interval, Numbers, exact, objects, root_bounds, round_down
from lassoref.certificates.linear import ExactSystem, dot
from lassoref.certificates.moments import ExactData, not_cleared
from lassoref.problems import Problem
from lassoref.problems.columns import batches
from lassoref.problems.inputs import Floats, Indices


class GroupPoint:
    """Penalised coefficients with the best unpenalised ones, so that r is orthogonal to those columns."""

    def __init__(self, data: ExactData, support: Indices, values: Numbers) -> None:
        self.data, self.problem = data, data.problem
        self.active = np.union1d(support, data.unpenalised)
        self.nonzero_groups = sorted(set(self.problem.norm.block_of[support].tolist()))
        self.moments = moments = data.moments(self.active)
        free = self.problem.norm.column_weights[self.active] == 0
        system = ExactSystem(moments.gram[np.ix_(free, free)])
        self.unpenalised_independent = system.nonsingular
        self.null_value = moments.yy - moments.target[free] @ system.solve(moments.target[free])
        self.coef = np.full(len(self.active), fmpq(0))
        self.coef[~free] = values
        self.coef[free] = system.solve(moments.target[free] - dot(moments.gram[free], self.coef))
        self.intercept = moments.intercept(self.coef)

        pulls = moments.target - dot(moments.gram, self.coef)
        self.pulls = dict(zip(self.active.tolist(), pulls, strict=True))  # Xⱼᵀr, by column
        self.ry = moments.yy - moments.target @ self.coef
        self.loss = self.ry - pulls @ self.coef

    def levels(self, groups: list[int]) -> dict[int, Interval]:
        """Bounds on ‖X_gᵀr‖/w_g."""
        columns = columns_of(self.problem, groups)
        for batch in batches(np.array([j for j in columns.tolist() if j not in self.pulls], np.intp)):
            gram, target = self.data.cross_moments(batch, self.active)
            self.pulls.update(zip(batch.tolist(), target - dot(gram, self.coef), strict=True))
        squares = objects(self.pulls[j] ** 2 for j in columns.tolist())
        levels = {}
        for group, (short, long) in group_roots(self.problem, columns, squares).items():
            light, heavy = weight_bounds(self.problem, group)
            levels[group] = short / heavy, long / light
        return levels

    def aligned(self, cosine: fmpq) -> bool:
        """Whether, in each nonzero group, the angle between β_g and X_gᵀr has more than this cosine."""
        pulls = objects(self.pulls[j] for j in self.active.tolist())
        inner, pull_squares, coef_squares = (
            _group_sums(self.problem, self.active, terms)
            for terms in (pulls * self.coef, pulls * pulls, self.coef * self.coef)
        )
        return all(
            inner[group] > cosine * root_bounds(pull_squares[group] * coef_squares[group])[1]
            for group in self.nonzero_groups
        )

    def doubtful(self, level: fmpq, margins: Floats | float = 0.0) -> list[int]:
        """The penalised groups for which floats do not show that ‖X_gᵀr‖ + margin < level·w_g."""
        with np.errstate(over="ignore"):  # 2⁻²⁰ covers the rounding in a group's length, margin and weight
            bounds = (self._length_bounds + margins) * (1 + 2.0**-20)
        return not_cleared(bounds, round_down(level), self.problem.norm.weights).tolist()

    @cached_property
    def _length_bounds(self) -> Floats:
        with np.errstate(over="ignore"):
            return self.problem.norm.sizes(
                self.data.correlation_bounds(self.active, self.coef, self.intercept)
            )


def norm_bounds(problem: Problem, columns: Indices, values: Numbers) -> Interval:
    """Bounds on Σ w_g‖β_g‖ for the β that has these values in these columns."""
    low = high = fmpq(0)
    for group, (short, long) in group_roots(problem, columns, values * values).items():
        light, heavy = weight_bounds(problem, group)
        low, high = low + light * short, high + heavy * long
    return low, high


def weight_bounds(problem: Problem, group: int) -> Interval:
    """A default weight's bounds hold both √|g| and its float, so a proof serves either reading."""
    weight = exact(problem.norm.weights[group])
    if problem.weights is not None:
        return weight, weight
    low, high = root_bounds(fmpq(len(problem.norm.members(group))))
    return min(low, weight), max(high, weight)


def group_roots(problem: Problem, columns: Indices, squares: Numbers) -> dict[int, Interval]:
    """Bounds on the root of each group's sum of `squares`, which belong to `columns`."""
    return {group: root_bounds(total) for group, total in _group_sums(problem, columns, squares).items()}


def _group_sums(problem: Problem, columns: Indices, terms: Numbers) -> dict[int, fmpq]:
    sums: dict[int, fmpq] = defaultdict(fmpq)
    for group, term in zip(problem.norm.block_of[columns].tolist(), terms, strict=True):
        sums[group] += term
    return sums


def columns_of(problem: Problem, groups: list[int]) -> Indices:
    return np.concatenate([np.empty(0, np.intp), *map(problem.norm.members, groups)])
