"""The usual route for the lasso and the group lasso: working sets, stopped by the residual's duality gap."""

import math
from collections.abc import Callable

import numpy as np

from lassoref.fast.correlations import Correlations
from lassoref.fast.gap import SMALLEST_MU, measure
from lassoref.fast.multiplier import Ball
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.fast.subproblem import Subproblem
from lassoref.fast.working_set import WorkingSet
from lassoref.problems.inputs import Floats, Indices

_ROUNDS = 500
_PATIENCE = 3  # rounds with nothing to add and no progress
_SMALLEST_SINGLE_MU = 1e-6
_DEAR_MU = 4e-5  # below this share of the largest, rounds with as many nonzeros as rows grow dear


def solve_quickly(
    data: Scaled, start: Floats | None, single: bool, shortcut: Callable[[], Estimate | None] = lambda: None
) -> Estimate:
    """The best that this route can do, which may fall short. `shortcut` is tried near a perfect fit."""
    working = WorkingSet(data, single)
    subproblem, now = Subproblem(working), Correlations(working)
    largest, nearness = now.dual_norm, 0.9 if data.p > data.n else 0.7
    mu = largest if data.is_ball else data.strength / 2
    least_mu = _SMALLEST_SINGLE_MU if single else SMALLEST_MU
    if start is not None and mu <= largest and _warm_up(working, start):
        now.refresh(0.0)
        if data.is_ball:
            mu = min(largest, now.dual_norm)
    best, floor, idle, rough, tidied = math.inf, 0.0, 0, False, False
    for number in range(_ROUNDS):
        if len(working.b) or mu >= 0.99 * largest:
            loss, sizes = float(now.residual.dot(now.residual)), working.sizes()
            norm, values = float(working.weights.dot(sizes)), working.b * working.scale
            objective, gap, stretch = measure(
                data, working.columns, values, norm, now.residual, now.c, now.doubt, now.dual_norm
            )
        else:  # zero is plainly not the answer, so the gap at θ = 0 will do
            loss = objective = gap = data.null_loss
            sizes, norm, stretch = working.b, 0.0, 1.0
        allowed = data.allowance(objective, gap)
        if gap <= allowed and rough:
            rough = False
            now.refresh(nearness * mu)
            continue
        # Stretching to the ball's surface hardly moves the objective, but the new residual would show it.
        untidy = abs(stretch - 1) * largest * norm > allowed and not tidied
        workable = mu > least_mu * largest > 0 and gap < math.inf and data.strength > 0
        if gap <= allowed and (untidy or (data.polish and norm and not number)):
            tidied = True
        elif gap <= allowed or not workable or subproblem.lacks_digits:
            break
        descending = data.is_ball and mu <= floor  # the gap need not fall while μ is on its way down
        faint = mu < _DEAR_MU * largest and (descending if data.is_ball else start is None)
        if faint and np.count_nonzero(working.b) > 0.9 * data.n and (answer := shortcut()) is not None:
            return answer
        floor = min(mu, now.dual_norm) / 8
        entering, violators, worst = _choose(
            working, now.scores, sizes, mu if norm or not data.is_ball else floor, nearness
        )
        idle = 0 if violators or descending or gap < 0.7 * best else idle + 1
        best = gap if descending else min(best, gap)
        if idle == _PATIENCE or not len(working.b) + len(entering):
            break
        if len(entering):
            working.add(entering)
        final = max(_miss_allowed(data, objective, loss, 2 * mu * norm) * 0.5 * 0.1**idle, 1e-15)
        # No accuracy is wasted on a working set that is sure to grow again.
        early = violators > len(entering) or bool(
            violators > 0.1 * np.count_nonzero(sizes) and 200 < len(working.b) < 0.99 * data.p
        )
        target = max(final, min(0.02 * (worst - 1), 0.1)) if early else final
        if not early and not number and data.is_ball and 0 < norm < 0.999 * data.strength:
            early, target = True, max(final, 0.1 * (1 - norm / data.strength))  # a smaller ball's answer
        subproblem.begin(now.c[working.columns] * working.scale)
        if data.is_ball:
            slack = min(target, 0.02) if early else max(target * mu / largest, 1e-14)
            mu = subproblem.ball(Ball(data.strength, floor, slack), mu if norm else mu / 2, target)
        else:
            subproblem.penalised(mu, target, hope=final)
        rough = early and single and data.is_dense and data.memory.by_rows  # there a true residual is dear
        now.refresh(nearness * mu if mu > floor and np.count_nonzero(working.b) else 0.0, rough)
    else:
        gap = objective = math.inf
    coef = working.coef()
    if stretch != 1:
        coef *= stretch
    return Estimate(coef, data.complete(coef), objective, math.inf if rough else gap, allowed)


def _miss_allowed(data: Scaled, objective: float, loss: float, penalty: float) -> float:
    """The gap is about 2·miss·penalty + miss²·loss, if correlations miss their bounds by that share."""
    wanted = data.allowance(objective, 0.0)
    return min(wanted / (2 * (penalty or objective) + 1e-300), math.sqrt(wanted / (2 * loss + 1e-300)), 0.1)


def _warm_up(working: WorkingSet, start: Floats) -> bool:
    """Adopt `start` if it is better than zero."""
    data = working.data
    blocks = np.flatnonzero((data.norm.sizes(start) > 0) & (data.weights > 0))
    if not len(blocks) or len(blocks) > 2 * data.n:
        return False
    working.add(blocks)
    working.b = start[working.columns] / working.scale
    norm = working.norm()
    if data.is_ball and norm > data.strength:
        working.b *= data.strength / norm
    residual = working.residual()
    if residual @ residual + (0.0 if data.is_ball else data.strength * norm) < data.null_loss:
        return True
    working.b[:] = 0.0
    return False


def _choose(
    working: WorkingSet, scores: Floats, sizes: Floats, mu: float, nearness: float
) -> tuple[Indices, int, float]:
    """Drop idle blocks. Returns those to add, how many outside break their bound, and the worst ratio."""
    data, own = working.data, sizes
    if len(sizes):
        own, scores[working.blocks] = scores[working.blocks], 0.0
    near = (scores > nearness * mu).nonzero()[0]
    values = scores[near]
    violators = int(np.count_nonzero(values > mu))
    if not violators:
        return near[:0], 0, 1.0
    worst = float(values[values.argmax()]) / mu
    active, width = int(np.count_nonzero(sizes)), data.p / len(scores)
    first = (
        max(min(math.sqrt(8 * data.p), data.n / 2), 4 * width, min(data.p, 64) * (data.n >= data.p)) / width
    )
    count = max(first, active * (3 if active > 0.8 * len(sizes) else 1))
    if data.p > data.n:
        count = min(count, max(first, data.n / (2 * math.sqrt(width))))
    elif not data.is_dense:
        count = max(count, data.n / (8 * width))
    elif worst > 20:  # most columns will be needed, so spare the rounds
        count = max(count, len(scores) if violators > len(scores) / 2 else 400 / width)
    count = int(min(count, 2 * violators + 10))
    if data.p <= data.n and len(sizes) + min(count, len(near)) > 0.8 * len(scores):
        near = np.flatnonzero(scores)  # taking the rest as well is cheaper than another round
    elif len(near) > count:
        near = near[values.argpartition(-count)[-count:]]
        near.sort()
    if data.p > data.n and len(sizes):
        kept = (sizes > 0) | (own > nearness * mu)
        if np.count_nonzero(kept) < 0.8 * len(kept):
            working.keep(kept)
    return near, violators, worst
