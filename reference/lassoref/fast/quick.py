"""The usual route for the lasso and the group lasso: working sets, stopped by the residual's duality gap."""

import math

import numpy as np

from lassoref.fast.gap import SMALLEST_MU, measure, score
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.fast.subproblem import Subproblem
from lassoref.fast.working_set import WorkingSet
from lassoref.problems.inputs import Floats, Indices

_PATIENCE = 3  # rounds with nothing to add and no progress


def solve_quickly(data: Scaled, start: Floats | None, single: bool) -> Estimate:
    """The best that this route can do, which may fall short."""
    working = WorkingSet(data, single)
    subproblem, scores = Subproblem(working), np.empty(len(data.weights))
    residual, c = data.target, data.first_correlations
    largest = score(data, c, working.noise, 0.0, scores)
    mu = largest if data.is_ball else data.strength / 2
    if start is not None and mu <= largest and _warm_up(working, start):
        residual, c = _refresh(working)
        if data.is_ball:
            mu = min(largest, score(data, c, working.noise, 0.0, scores))
    best, floor, idle, early, tidied = math.inf, 0.0, 0, False, False
    for _ in range(500):
        loss = float(residual @ residual)
        dual_norm = score(data, c, working.noise, math.sqrt(loss), scores)
        sizes = working.sizes()
        norm = float(working.weights @ sizes)
        objective, gap, stretch = measure(
            data, working.columns, working.b * working.scale, norm, residual, c, working.noise, dual_norm
        )
        allowed = data.allowance(objective, gap)
        if gap <= allowed and early and single:  # the residual was only a model
            early, (residual, c) = False, _refresh(working)
            continue
        # Stretching to the ball's surface hardly moves the objective, but the new residual would show it.
        untidy = abs(stretch - 1) * largest * norm > allowed and not tidied
        if gap <= allowed and untidy:
            tidied = True
        elif gap <= allowed or not mu > SMALLEST_MU * largest > 0 or not gap < math.inf:
            break
        descending = data.is_ball and mu <= floor  # the gap need not fall while μ is on its way down
        floor = min(mu, dual_norm) / 8
        entering, violators, worst = _choose(
            working, scores, sizes, mu if norm or not data.is_ball else floor
        )
        idle = 0 if violators or descending or gap < 0.7 * best else idle + 1
        best = gap if descending else min(best, gap)
        if idle == _PATIENCE or not len(working.b) + len(entering):
            break
        if len(entering):
            working.add(entering)
        # The gap is about 2·miss·penalty + miss²·loss, when correlations miss their bounds by a share `miss`.
        wanted = data.allowance(objective, 0.0)
        penalty = 2 * mu * norm or objective
        target = min(wanted / (2 * penalty + 1e-300), math.sqrt(wanted / (2 * loss + 1e-300)), 0.1)
        target = max(target * 0.5 * 0.1**idle, 1e-15)
        # No accuracy is wasted on a working set that is sure to grow again.
        early = violators > len(entering) or bool(
            violators > 0.1 * np.count_nonzero(sizes) and 200 < len(working.b) < 0.99 * data.p
        )
        if early:
            target = max(target, min(0.02 * (worst - 1), 0.1))
        subproblem.begin(c[working.columns] * working.scale)
        if data.is_ball:
            slack = min(target, 0.02) if early else max(target * mu / largest, 1e-14)
            mu = subproblem.ball(data.strength, mu if norm else mu / 2, floor, target, slack)
        else:
            subproblem.penalised(mu, target)
        residual, c = _refresh(working, rough=early)
    else:
        gap = objective = math.inf
    coef = working.coef() * stretch
    return Estimate(coef, data.complete(coef), objective, gap, allowed)


def _warm_up(working: WorkingSet, start: Floats) -> bool:
    """Adopt `start` if it is better than zero."""
    data = working.data
    blocks = np.flatnonzero((data.norm.sizes(start) > 0) & (data.weights > 0))
    if not len(blocks) or len(blocks) > 2 * data.n:
        return False
    working.add(blocks)
    working.b = start[working.columns] / working.scale
    norm = float(working.weights @ working.sizes())
    if data.is_ball and norm > data.strength:
        working.b *= data.strength / norm
    residual = working.residual()
    if residual @ residual + (0.0 if data.is_ball else data.strength * norm) < data.null_loss:
        return True
    working.b[:] = 0.0
    return False


def _refresh(working: WorkingSet, rough: bool = False) -> tuple[Floats, Floats]:
    data, residual = working.data, working.residual(rough)
    c = data.correlate(residual)
    if data.is_dense and data.intercept and not working.single:  # centred copies lose nothing to an offset
        c[working.columns] = working.correlate(residual) / working.scale
    return residual, c


def _choose(working: WorkingSet, scores: Floats, sizes: Floats, mu: float) -> tuple[Indices, int, float]:
    """Drop idle blocks. Returns those to add, how many outside break their bound, and the worst ratio."""
    data, own = working.data, scores[working.blocks]
    scores[working.blocks] = 0.0
    near = np.flatnonzero(scores > (0.9 if data.p > data.n else 0.7) * mu)
    values = scores[near]
    violators = int(np.count_nonzero(values > mu))
    if not violators:
        return near[:0], 0, 1.0
    active, width = int(np.count_nonzero(sizes)), data.p / len(scores)
    first = (
        max(min(math.sqrt(8 * data.p), data.n / 2), 4 * width, min(data.p, 64) * (data.n >= data.p)) / width
    )
    count = max(first, active * (3 if active > 0.8 * len(sizes) else 1))
    if data.p > data.n:
        count = min(count, max(first, data.n / (2 * math.sqrt(width))))
    elif values.max() > 20 * mu or not data.is_dense:  # most columns will be needed, so spare the rounds
        count = max(count, 400 / width if data.is_dense else data.n / (8 * width))
    count = int(min(count, 2 * violators + 10))
    if data.p <= data.n and len(sizes) + min(count, len(near)) > 0.8 * len(scores):
        near = np.flatnonzero(scores)  # taking the rest as well is cheaper than another round
    elif len(near) > count:
        near = np.sort(near[np.argpartition(values, -count)[-count:]])
    if data.p > data.n:
        kept = (sizes > 0) | (own > 0.9 * mu)
        if np.count_nonzero(kept) < 0.8 * len(kept):
            working.keep(kept)
    return near, violators, float(values.max()) / mu
