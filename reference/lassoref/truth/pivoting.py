"""An active-set method for the lasso in either form, in floats or in arbitrary precision."""

from typing import Any

import numpy as np

from lassoref.certificates.arithmetic import Numbers
from lassoref.truth.reduction import Breakdown, Reduced, middles, solve_definite, times

_MANY_CROSSING = 4


def pivot(problem: Reduced, x: Numbers, rank_limit: int, *, nonnegative: bool = False) -> Numbers:
    """The minimiser, from the start x. Each step lowers the objective, so no set of signs returns."""
    gram, target, weights = (
        problem.gram + np.diag(problem.ridge),
        problem.target,
        problem.weights[problem.blocks],
    )
    penalised = weights > 0
    x = x.copy()
    if problem.is_ball and (norm := weights @ abs(x)) > problem.strength:
        x = middles(x * (problem.strength / norm))
    signs = _signs(x) * penalised
    seen = set()
    while True:
        active = np.flatnonzero((signs != 0) | ~penalised)
        goal, level = _minimise_on_face(problem, gram, active, weights[active] * signs[active])
        crossing = np.flatnonzero((_signs(goal) != signs[active]) & penalised[active])
        if crossing.size > _MANY_CROSSING and not problem.is_ball:
            # Dropping them all saves a solve for each, and is as good a step if it is lower.
            trial = problem.zeros(len(x))
            trial[np.delete(active, crossing)] = np.delete(goal, crossing)
            before, after = (
                v @ (times(gram, v) - 2 * target) + 2 * level * (weights @ abs(v)) for v in (x, trial)
            )
            if after < before:
                x, signs[active[crossing]] = trial, 0
                continue
        if crossing.size:
            now, change = abs(x[active][crossing]), abs(goal - x[active])[crossing]
            steps = middles(now / np.where(change > 0, change, 1))
            step = steps.min()
            x[active] = middles(x[active] + step * (goal - x[active]))
            leaving = active[crossing[steps <= step]]
            if not leaving.size:  # NaN
                raise Breakdown
            x[leaving], signs[leaving] = problem.zeros(len(leaving)), 0
            continue

        x[active] = goal
        pulls = target - times(gram[:, active], goal)
        excess = (pulls if nonnegative else abs(pulls)) - level * weights
        entering = np.flatnonzero((signs == 0) & penalised & (excess > problem.noise * (1 + abs(goal).sum())))
        if not entering.size or signs.tobytes() in seen:  # only rounding can bring signs back
            return x
        seen.add(signs.tobytes())
        # Several enter at once: those whose sign is wrong leave again at no cost, and one at least stays.
        room = max(1, min(8 + len(active) // 4, (rank_limit - len(active)) // 2))
        entering = entering[np.argsort(middles(-excess[entering] / weights[entering]), kind="stable")[:room]]
        signs[entering] = _signs(pulls[entering])


def _minimise_on_face(problem: Reduced, gram: Numbers, active: Numbers, push: Numbers) -> tuple[Numbers, Any]:
    """The minimiser where norm(x) = push·x, and half its multiplier."""
    fit, slope = solve_definite(
        gram[np.ix_(active, active)], np.column_stack([problem.target[active], push])
    ).T
    level = problem.floor
    if not problem.is_ball:
        level = problem.strength if problem.strength > level else level
    elif (overshoot := push @ fit - problem.strength) > level * (curvature := push @ slope) and curvature > 0:
        level = overshoot / curvature
    return middles(fit - level * slope), level


def _signs(x: Numbers) -> Numbers:
    return (x > 0).astype(np.intp) - (x < 0)
