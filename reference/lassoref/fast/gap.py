"""The duality gap that a residual r gives, for the lasso and the group lasso.

The dual point is θ = αr. It is orthogonal to the free columns because r is, and α makes it feasible after
each correlation has been enlarged by a bound on its error, `doubt`.
"""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.reduction import EPS
from lassoref.fast.scaled import Scaled
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

SMALLEST_MU = 1e-9  # as a share of the largest; below it the residual cannot give a dual point


class Standing(NamedTuple):
    objective: float
    gap: float
    stretch: float  # the factor that takes the coefficients to the ball's surface


def score(data: Scaled, c: Floats, doubt: Floats, scores: Floats) -> float:
    return _score(c, doubt, data.group_of, data.weights, scores)


def measure(
    data: Scaled,
    columns: Indices,
    coef: Floats,
    norm: float,
    residual: Floats,
    c: Floats,
    doubt: Floats,
    dual_norm: float,
) -> Standing:
    """The gap is ‖r − θ‖² + 2(μ·norm − βᵀXᵀθ), where for a ball μ is θ's dual norm and `norm` its radius."""
    loss = float(residual.dot(residual))
    length = math.sqrt(loss)
    inner, unsure, spread = _sums(coef, columns, c, doubt, data.lengths)
    inner -= unsure + 4 * EPS * abs(inner)
    error = data.residual_error(spread)
    if not data.is_ball:
        mu = data.strength / 2
        alpha = mu / dual_norm if dual_norm > mu else 1.0
        gap = ((1 - alpha) * length + error) ** 2 + 2 * max(mu * norm - alpha * inner, 0.0)
        return Standing(loss + 2 * mu * norm, gap, 1.0)
    radius = data.strength
    inside = Standing(loss, error * error + 2 * max(radius * dual_norm - inner, 0.0), 1.0)
    if not norm > radius / 2:
        return inside
    stretch, fitted = radius / norm, data.target - residual
    moved = abs(1 - stretch) * math.sqrt(fitted @ fitted)
    gap = (moved + 2 * error) ** 2 + 2 * max(radius * dual_norm - stretch * inner, 0.0)
    if norm <= radius and inside.gap < gap:
        return inside
    residual = residual + (1 - stretch) * fitted
    return Standing(float(residual @ residual), gap, stretch)


@kernel(reorder=True)
def _score(c: Floats, doubt: Floats, group_of: Indices, weights: Floats, scores: Floats) -> float:
    """The least μ at which each penalised block surely meets its bound, and the largest of these."""
    if len(group_of):
        peaks = np.zeros(len(scores))  # dividing by them keeps the squares in range
        for j in range(len(c)):
            peaks[group_of[j]] = max(peaks[group_of[j]], abs(c[j]) + doubt[j], 1e-300)
            scores[group_of[j]] = 0.0
        for j in range(len(c)):
            scores[group_of[j]] += ((abs(c[j]) + doubt[j]) / peaks[group_of[j]]) ** 2
        for g in range(len(scores)):
            scores[g] = math.sqrt(scores[g]) * peaks[g] / weights[g] if weights[g] > 0 else 0.0
    else:
        for j in range(len(c)):
            scores[j] = (abs(c[j]) + doubt[j]) / weights[j] if weights[j] > 0 else 0.0
    largest = 0.0
    for g in range(len(scores)):
        if not scores[g] <= largest:
            largest = scores[g] if scores[g] > largest else math.inf
    return largest


@kernel
def _sums(
    coef: Floats, columns: Indices, c: Floats, doubt: Floats, lengths: Floats
) -> tuple[float, float, float]:
    inner = unsure = spread = 0.0
    for k in range(len(coef)):
        inner += coef[k] * c[columns[k]]
        unsure += abs(coef[k]) * doubt[columns[k]]
        spread += abs(coef[k]) * lengths[columns[k]]
    return inner, unsure, spread
