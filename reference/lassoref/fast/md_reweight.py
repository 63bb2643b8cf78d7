"""The MD-Lasso's compiled inner loop: reweight the rows, then take coordinate passes on a weighted lasso.

With π = softmax(log s − r²/2c), ½ Σ πᵢrᵢ² lies above the loss (up to a constant) and touches it at r, so
whatever lowers the weighted lasso lowers the objective.

Columns come as (values, rows, starts) in CSC form. Dense ones leave `rows` empty, so that both kinds share
one compilation.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lassoref.fast.vectors import lean
from lassoref.kernels import helper, kernel
from lassoref.problems.inputs import Floats, Indices

Columns = tuple[Floats, NDArray[np.uint32], Indices]

_PASSES = 4  # coordinate passes for each reweighting
_SCREEN_EVERY = 4  # reweightings between looks at the zero coefficients

# Counting references to the arrays would cost more than the arithmetic on a short column.
_column_helper = lean(forceinline=True)


@_column_helper
def _dot(columns: Columns, j: int, vector: Floats) -> float:
    values, rows, starts = columns
    column, total = values[starts[j] : starts[j + 1]], 0.0
    if len(rows):
        rows = rows[starts[j] :]
        for i in range(len(column)):
            total += column[i] * vector[rows[i]]
    else:
        for i in range(len(column)):
            total += column[i] * vector[i]
    return total


@_column_helper
def _subtract(columns: Columns, j: int, amount: float, weight: Floats, vector: Floats) -> None:
    """vector −= amount·weight·column"""
    values, rows, starts = columns
    column = values[starts[j] : starts[j + 1]]
    if len(rows):
        rows = rows[starts[j] :]
        for i in range(len(column)):
            vector[rows[i]] -= amount * weight[rows[i]] * column[i]
    else:
        for i in range(len(column)):
            vector[i] -= amount * weight[i] * column[i]


@_column_helper
def _moments(columns: Columns, j: int, weight: Floats) -> tuple[float, float]:
    values, rows, starts = columns
    column, first, second = values[starts[j] : starts[j + 1]], 0.0, 0.0
    if len(rows):
        rows = rows[starts[j] :]
        for i in range(len(column)):
            term = weight[rows[i]] * column[i]
            first += term
            second += term * column[i]
    else:
        for i in range(len(column)):
            term = weight[i] * column[i]
            first += term
            second += term * column[i]
    return first, second


@kernel
def softmax(residual: Floats, log_weight: Floats, c: float, pi: Floats) -> None:
    least, top, total = math.inf, -math.inf, 0.0
    for i in range(len(pi)):
        if log_weight[i] > -math.inf and abs(residual[i]) < least:
            least = abs(residual[i])
    for i in range(len(pi)):
        size = abs(residual[i])
        pi[i] = log_weight[i]
        if size > least:
            pi[i] -= (size - least) / c * (size / 2 + least / 2)
        if pi[i] > top:
            top = pi[i]
    for i in range(len(pi)):
        # Denormal weights would slow every product that they enter.
        pi[i] = math.exp(pi[i] - top) if pi[i] - top > -300 else 0.0
        total += pi[i]
    for i in range(len(pi)):
        pi[i] /= total


@helper
def coordinate_move(value: float, downhill: float, curvature: float, penalty: float) -> float:
    """To the minimum of the weighted lasso in one coefficient."""
    if not curvature > 0:
        return 0.0 if penalty == 0 else -value
    target = value * curvature + downhill
    excess = abs(target) - penalty
    return (math.copysign(excess, target) / curvature if excess > 0 else 0.0) - value


@helper
def _set_residual(columns: Columns, y: Floats, point: Floats, ones: Floats, residual: Floats) -> None:
    for i in range(len(y)):
        residual[i] = y[i]
    for j in range(len(point)):
        if point[j] != 0:
            _subtract(columns, j, point[j], ones, residual)


@kernel
def reweight(
    columns: Columns,
    y: Floats,
    log_weight: Floats,
    penalty: Floats,
    c: float,
    intercept: bool,
    point: Floats,
    tol: float,
    rounds: int,
    work: NDArray[np.float64],
    active: Indices,
) -> bool:
    """Improve `point` in place, and say whether its moves fell below tol·‖r‖ within `rounds` reweightings.

    With `intercept`, the last column is all ones. A log weight of −inf leaves a row out. `work` has six rows
    of scratch space, of which the first ends as the residual; `active` has room for every column.
    """
    n, p = len(y), len(point) - intercept
    residual, pi, pull, ones = work[0][:n], work[1][:n], work[2][:n], work[3][:n]
    means, curvatures = work[4], work[5]
    for i in range(n):
        ones[i] = 1.0
    count, settled = 0, False
    _set_residual(columns, y, point, ones, residual)
    for turn in range(rounds):
        softmax(residual, log_weight, c, pi)
        shift, spread = 0.0, 0.0
        if intercept:
            for i in range(n):
                shift += pi[i] * residual[i]
            point[p] += shift
        for i in range(n):
            pull[i] = pi[i] * (residual[i] - shift)
            spread += pull[i] * (residual[i] - shift)
        screened = settled or turn % _SCREEN_EVERY == 0
        if screened:
            count = 0
            for j in range(p):
                if point[j] != 0 or abs(_dot(columns, j, pull)) > penalty[j]:
                    active[count] = j
                    count += 1
        for j in active[:count]:
            mean, square = _moments(columns, j, pi)
            means[j] = mean if intercept else 0.0
            # Overstating a curvature is safe, and keeps rounding from moving a constant column.
            curvatures[j] = square - means[j] * means[j] + 1e-10 * square
        # The intercept follows each move, so the columns act as if centred: π·r = pull + π·drift.
        drift, largest = 0.0, shift * shift
        for _ in range(_PASSES):
            for j in active[:count]:
                downhill = _dot(columns, j, pull) + drift * means[j]
                move = coordinate_move(point[j], downhill, curvatures[j], penalty[j])
                if move != 0:
                    point[j] += move
                    _subtract(columns, j, move, pi, pull)
                    drift += move * means[j]
                    largest = max(largest, curvatures[j] * move * move)
        if intercept:
            point[p] -= drift
        _set_residual(columns, y, point, ones, residual)
        settled = largest <= tol * tol * spread
        if settled and screened:
            return True
    return False
