"""The usual route for the lasso and the group lasso: working sets, stopped by the residual's duality gap.

The dual point is θ = αr. It is orthogonal to the free columns because r is, and α makes it feasible after
each correlation has been enlarged by its rounding error.
"""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.kernels import kernel
from lassoref.fast.reduction import EPS
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.fast.subproblem import Subproblem
from lassoref.fast.working_set import WorkingSet
from lassoref.problems.inputs import Floats, Indices

_SMALLEST_MU = 1e-9  # as a share of the largest; below it the residual cannot give a dual point
_PATIENCE = 3  # rounds with nothing to add and no progress


class _Standing(NamedTuple):
    objective: float
    gap: float
    stretch: float  # the factor that takes b to the ball's surface


def solve_quickly(data: Scaled, start: Floats | None, single: bool) -> Estimate:
    """The best that this route can do, which may fall short."""
    working = WorkingSet(data, single)
    subproblem, scores = Subproblem(working), np.empty(len(data.weights))
    residual, c = data.target, data.first_correlations
    largest = _score(c, working.noise, 0.0, data.group_of, data.weights, scores)
    mu = largest if data.is_ball else data.strength / 2
    if start is not None and mu <= largest and _warm_up(working, start):
        residual, c = _refresh(working)
        if data.is_ball:
            mu = min(largest, _score(c, working.noise, 0.0, data.group_of, data.weights, scores))
    best, idle = math.inf, 0
    for _ in range(500):
        loss = float(residual @ residual)
        dual_norm = _score(c, working.noise, math.sqrt(loss), data.group_of, data.weights, scores)
        sizes = working.sizes()
        norm = float(working.weights @ sizes)
        objective, gap, stretch = _measure(working, residual, c, loss, norm, dual_norm)
        allowed = data.allowance(objective, gap)
        if gap <= allowed or not mu > _SMALLEST_MU * largest > 0 or not gap < math.inf:
            break
        floor = min(mu, dual_norm) / 8
        entering, violators, worst = _choose(
            working, scores, sizes, mu if norm or not data.is_ball else floor
        )
        idle = 0 if violators or gap < 0.7 * best else idle + 1
        best = min(best, gap)
        if idle == _PATIENCE or not len(working.b) + len(entering):
            break
        if len(entering):
            working.add(entering)
        # The gap is about 2·miss·penalty + miss²·loss, when correlations miss their bounds by a share `miss`.
        wanted = data.allowance(objective, 0.0)
        target = min(wanted / (4 * mu * norm + 1e-300), math.sqrt(wanted / (2 * loss + 1e-300)), 0.1)
        target = max(target * 0.5 * 0.1**idle, 1e-15)
        if violators > 0.05 * np.count_nonzero(sizes):
            target = max(target, min(0.02 * (worst - 1), 0.1))
        subproblem.begin(residual, c[working.columns] * working.scale)
        if data.is_ball:
            slack = max(0.3 * math.sqrt(wanted / data.null_loss), min(target, 0.02))
            mu = subproblem.ball(data.strength, mu if norm else mu / 2, floor, target, slack)
        else:
            subproblem.penalised(mu, target)
        residual, c = _refresh(working)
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


def _refresh(working: WorkingSet) -> tuple[Floats, Floats]:
    data, residual = working.data, working.residual()
    c = data.correlate(residual)
    if data.is_dense and data.intercept and not working.single:  # centred copies lose nothing to an offset
        c[working.columns] = working.correlate(residual) / working.scale
    return residual, c


def _measure(
    working: WorkingSet, residual: Floats, c: Floats, loss: float, norm: float, dual_norm: float
) -> _Standing:
    """The gap is ‖r − θ‖² + 2(μ·norm − βᵀXᵀθ), where for a ball μ is θ's dual norm and `norm` its radius."""
    data, length = working.data, math.sqrt(loss)
    inner, doubt, spread = _sums(working.b, working.scale, working.columns, c, working.noise, data.lengths)
    inner -= doubt * length + 4 * EPS * abs(inner)
    error = data.residual_error(spread)
    if not data.is_ball:
        mu = data.strength / 2
        alpha = mu / dual_norm if dual_norm > mu else 1.0
        gap = ((1 - alpha) * length + error) ** 2 + 2 * max(mu * norm - alpha * inner, 0.0)
        return _Standing(loss + 2 * mu * norm, gap, 1.0)
    radius = data.strength
    inside = _Standing(loss, error * error + 2 * max(radius * dual_norm - inner, 0.0), 1.0)
    if not norm > radius / 2:
        return inside
    stretch, fitted = radius / norm, data.target - residual
    moved = abs(1 - stretch) * math.sqrt(fitted @ fitted)
    gap = (moved + 2 * error) ** 2 + 2 * max(radius * dual_norm - stretch * inner, 0.0)
    if norm <= radius and inside.gap < gap:
        return inside
    residual = residual + (1 - stretch) * fitted
    return _Standing(float(residual @ residual), gap, stretch)


def _choose(working: WorkingSet, scores: Floats, sizes: Floats, mu: float) -> tuple[Indices, int, float]:
    """The blocks to add, how many outside violate their bound, and the worst one's ratio. Makes room for them."""
    data, own = working.data, scores[working.blocks]
    scores[working.blocks] = 0.0
    near = np.flatnonzero(scores > 0.9 * mu)
    values = scores[near]
    violators = int(np.count_nonzero(values > mu))
    if not violators:
        return near[:0], 0, 1.0
    active, width = np.count_nonzero(sizes), data.p / len(scores)
    first = min(math.sqrt(8 * data.p), data.n / 2) / width
    count = int(max(first, active, 4))
    if data.p > data.n:
        count = min(count, int(max(first, data.n / (2 * math.sqrt(width)), 4)))
    count = min(count, 2 * violators + 10)
    if len(near) > count:
        near = np.sort(near[np.argpartition(values, -count)[-count:]])
    if data.p > data.n:
        kept = (sizes > 0) | (own > 0.9 * mu)
        if np.count_nonzero(kept) < 0.8 * len(kept):
            working.keep(kept)
    return near, violators, float(values.max()) / mu


@kernel(reorder=True)
def _score(
    c: Floats, noise: Floats, length: float, group_of: Indices, weights: Floats, scores: Floats
) -> float:
    """The least μ at which each penalised block surely meets its bound, and the largest of these."""
    if len(group_of):
        peaks = np.zeros(len(scores))  # dividing by them keeps the squares in range
        for j in range(len(c)):
            peaks[group_of[j]] = max(peaks[group_of[j]], abs(c[j]) + noise[j] * length, 1e-300)
            scores[group_of[j]] = 0.0
        for j in range(len(c)):
            scores[group_of[j]] += ((abs(c[j]) + noise[j] * length) / peaks[group_of[j]]) ** 2
        for g in range(len(scores)):
            scores[g] = math.sqrt(scores[g]) * peaks[g] / weights[g] if weights[g] > 0 else 0.0
    else:
        for j in range(len(c)):
            scores[j] = (abs(c[j]) + noise[j] * length) / weights[j] if weights[j] > 0 else 0.0
    largest = 0.0
    for g in range(len(scores)):
        if not scores[g] <= largest:
            largest = scores[g] if scores[g] > largest else math.inf
    return largest


@kernel
def _sums(
    b: Floats, scale: Floats, columns: Indices, c: Floats, noise: Floats, lengths: Floats
) -> tuple[float, float, float]:
    inner = doubt = spread = 0.0
    for k in range(len(b)):
        j, coef = columns[k], b[k] * scale[k]
        inner += coef * c[j]
        doubt += abs(coef) * noise[j]
        spread += abs(coef) * lengths[j]
    return inner, doubt, spread
