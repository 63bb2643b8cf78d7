"""Newton's method for the group problems, in floats or in arbitrary precision.

Since ‖x‖ = min over η ≥ 0 of (‖x‖²/η + η)/2, the group lasso is a ridge problem with one unknown η_g a group.
Its value is smooth and convex in η, also at η_g = 0, so Newton's method with bounds gives exact zero groups.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from lassoref.certificates.arithmetic import Numbers
from lassoref.truth.pivoting import pivot
from lassoref.truth.reduction import Reduced, middles, solve_definite, times

_MAX_STEPS = 200


def descend(problem: Reduced, x: Numbers, rank_limit: int) -> Numbers:
    """The minimiser, from the start x."""
    groups = _Groups(problem, rank_limit)
    sizes = groups.lengths(x) * groups.penalised
    if not problem.is_ball:
        return groups.minimise(sizes, max(problem.strength, problem.floor)).x

    # Newton's method on the level for norm(x) = radius, within a bracket.
    empty = _Fit(groups, sizes * 0, problem.floor)
    low, high = None, groups.highest_level(empty.pulls)
    if not high > problem.floor:
        return empty.x
    level = groups.highest_level(problem.target - times(problem.gram, x), among=sizes > 0)
    level = max(level, problem.floor) if 0 < level < high else high / 2
    for _ in range(_MAX_STEPS):
        fit = groups.minimise(sizes, level)
        sizes = fit.lengths
        overshoot = problem.weights @ sizes - problem.strength
        if abs(overshoot) <= groups.tolerance * problem.strength or (
            overshoot < 0 and level <= problem.floor
        ):
            break
        low, high = (level, high) if overshoot > 0 else (low, level)
        slope = fit.norm_slope()
        after = _plain(level - overshoot / slope) if slope < 0 else high
        if abs(after - level) <= problem.noise * level and slope < 0:
            break
        if low is None and after <= problem.floor:
            after = max(_plain(level * min(level, 2.0**-6)), problem.floor)
        elif not (low or 0) < after < high:
            after = _plain((low * high) ** 0.5 if low else high / 2)
        level = after
    return fit.x


class _Groups:
    def __init__(self, problem: Reduced, rank_limit: int) -> None:
        self.problem, self.rank_limit = problem, rank_limit
        self.penalised = problem.weights > 0
        self.order = np.argsort(problem.blocks, kind="stable")
        self.starts = np.searchsorted(problem.blocks[self.order], np.arange(len(problem.weights)))
        self.tolerance = 2.0**-40 if problem.in_floats else problem.ridge.max()

    def sums(self, values: Numbers) -> Numbers:
        """Within each group, along the first axis."""
        return np.add.reduceat(values[self.order], self.starts)

    def lengths(self, x: Numbers) -> Numbers:
        return middles(middles(self.sums(x * x)) ** 0.5)

    def highest_level(self, pulls: Numbers, among: Any = True) -> Any:
        chosen = self.penalised & among
        return middles(self.lengths(pulls)[chosen] / self.problem.weights[chosen]).max(initial=0)

    def minimise(self, sizes: Numbers, level: Any) -> "_Fit":
        fit = _Fit(self, sizes, level)
        for _ in range(_MAX_STEPS):
            if fit.violation <= self.tolerance:
                break
            # η = ‖x‖ is the best η for this x. It mends sizes that are wrong by orders of magnitude.
            if fit.violation > 0.25:
                fit = _Fit(self, fit.lengths, level)
            better = self._newton_step(fit)
            if better is None:
                break
            fit = better
        return fit

    def _newton_step(self, fit: "_Fit") -> "_Fit | None":
        goal, step = fit.newton_goal(), 1.0
        while step > 2.0**-30:
            trial = _Fit(
                self, middles(fit.sizes + step * (goal - fit.sizes)) if step < 1 else goal, fit.level
            )
            # Close to the minimum, values no longer differ, but the gradient still shrinks.
            fuzz = self.problem.noise * (1 + abs(fit.x).sum()) ** 2
            if trial.value < fit.value - fuzz or (
                trial.value <= fit.value + fuzz and trial.violation < fit.violation * 0.75
            ):
                return trial
            if abs(trial.value - fit.value) <= fuzz and step < 1:
                break
            step /= 2
        return None


class _Fit:
    """The best x for given sizes η, with the derivatives in η of the value there."""

    def __init__(self, groups: _Groups, sizes: Numbers, level: Any) -> None:
        self.groups, self.sizes, self.level = groups, sizes, level
        problem, blocks = groups.problem, groups.problem.blocks
        self.nonzero = sizes > 0
        self.active = active = np.flatnonzero((self.nonzero | ~groups.penalised)[blocks])
        limits = level * problem.weights
        stiffness = (limits / np.where(self.nonzero, sizes, 1))[blocks[active]]
        free = ~groups.penalised[blocks[active]]
        self.matrix = problem.gram[np.ix_(active, active)] + np.diag(
            np.where(free, problem.ridge[active], stiffness)
        )
        self.x = problem.zeros(len(blocks))
        self.x[active] = solve_definite(self.matrix, problem.target[active, None])[:, 0]
        self.value = limits @ sizes - problem.target @ self.x

        self.pulls = problem.target - times(problem.gram[:, active], self.x[active])
        self.pulls[active] = stiffness * self.x[active]  # equal, and free of cancellation
        self.directions = middles(self.pulls / np.where(groups.penalised, limits, 1)[blocks])
        self.ratios = groups.lengths(self.directions)  # one where a group is nonzero, at most one elsewhere
        self.lengths = middles(self.ratios * sizes)
        self.violation = middles(np.where(self.nonzero, abs(self.ratios - 1), self.ratios - 1)).max(initial=0)

    def newton_goal(self) -> Numbers:
        """The minimiser over η ≥ 0 of the quadratic model."""
        problem = self.groups.problem
        entering = np.flatnonzero(~self.nonzero & (self.ratios > 1 + self.groups.tolerance))
        entering = entering[np.argsort(-self.ratios[entering], kind="stable")[: 4 + self.nonzero.sum() // 2]]
        moving = np.append(np.flatnonzero(self.nonzero), entering)
        goal = self.sizes.copy()
        if not moving.size:
            return goal
        hessian, scale = self._half_hessian(moving)
        descent = self.level * problem.weights[moving] * (self.ratios[moving] ** 2 - 1) / 2 / scale
        now = middles(self.sizes[moving] * scale)
        target = middles(descent + times(hessian, now))
        size = max(abs(target).max(), problem.noise)
        count, zeros = len(moving), problem.zeros(len(moving))
        model = replace(problem, gram=hessian, target=middles(target / size), ridge=zeros)
        model = replace(model, blocks=np.arange(count), weights=zeros + 1, is_ball=False, strength=0, floor=0)
        goal[moving] = middles(
            pivot(model, middles(now / size), 2 * count + 2, nonnegative=True) * size / scale
        )
        return goal

    def norm_slope(self) -> Any:
        """d norm(x)/d level, along the minimisers."""
        moving = np.flatnonzero(self.nonzero)
        if not moving.size:
            return 0
        hessian, scale = self._half_hessian(moving)
        weights = self.groups.problem.weights[moving]
        scaled = middles(weights / scale)
        return (
            weights @ self.sizes[moving] / self.level
            - scaled @ solve_definite(hessian, scaled[:, None])[:, 0]
        )

    def _half_hessian(self, moving: Numbers) -> tuple[Numbers, Numbers]:
        """VᵀPV, scaled to a unit diagonal and damped, and that scale. V holds each group's direction."""
        groups, problem = self.groups, self.groups.problem
        gram_v = groups.sums(problem.gram * self.directions[:, None])[moving].T
        fitted = gram_v[self.active]
        whole = groups.sums(gram_v * self.directions[:, None])[moving]
        hessian = middles(whole - times(fitted.T, solve_definite(self.matrix, fitted)))
        least = problem.noise * (whole.diagonal() + problem.noise)
        scale = middles(np.maximum(hessian.diagonal(), middles(least)) ** 0.5)
        hessian = middles(hessian / np.outer(scale, scale))
        np.fill_diagonal(hessian, 1 + (2.0**-24 if problem.in_floats else groups.tolerance))
        return hessian, scale


def _plain(value: Any) -> Any:
    return value.mid() if hasattr(value, "mid") else value
