"""A primal active-set method for the lasso on a Gram matrix, with Cholesky updates.

The factor is of the Gram matrix with a slightly larger diagonal. A dependent column then gives a long step
along the null space, which ends where another column leaves, so it needs no case of its own.
"""

import math

import numpy as np
from scipy.linalg import lapack

from lassoref.fast.vectors import (
    add,
    clear,
    delete_column,
    dot,
    lean,
    rotate_entries,
    solve_lower,
    solve_upper,
)
from lassoref.fast.working_set import copy_submatrix
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

BATCH = 24  # most columns that enter between two updates of the correlations
_WORK = 1e9  # operations between chances for Ctrl-C


def pivot(
    gram: Floats,
    c: Floats,
    b: Floats,
    weights: Floats,
    mu: float,
    target: float,
    *,
    radius: float = math.inf,
    positive: bool = False,
    damping: float = 1e-12,
) -> float:
    """Minimise loss + 2μ·Σ w|b| within Σ w|b| ≤ radius, from a feasible b with correlations c.

    Both are updated, until no correlation misses its bound by more than the share `target`. Returns μ plus
    the ball's multiplier.
    """
    width, size = len(b), int(np.count_nonzero(b))
    active = np.argsort(-np.abs(b))  # the likeliest to leave come last, where that is cheap
    factor = np.empty((size, size))
    while size:
        copy_submatrix(gram, active[:size], factor)
        factor.reshape(-1)[:: size + 1] *= 1 + damping
        if not lapack.dpotrf(factor.T, lower=True, overwrite_a=True, clean=False)[1]:
            break
        damping *= 100
        if damping > 1:
            return mu
    signs, scratch = np.sign(b), np.empty((7, width))
    state = np.array([size, mu, 0.0, math.inf])  # size, multiplier, rounds, the last miss
    while True:
        if len(factor) < min(size + BATCH, width):
            room = min(size + size // 4 + 2 * BATCH, width)
            factor, old = np.empty((room, room)), factor
            factor[:size, :size] = old[:size, :size]
        settings = float(mu), float(radius), float(target), damping, positive
        if advance(gram, c, b, weights, factor, active, signs, state, scratch, settings):
            return float(state[1])
        size = int(state[0])


@kernel(reorder=True)
def advance(
    gram: Floats,
    c: Floats,
    b: Floats,
    weights: Floats,
    R: Floats,
    active: Indices,
    signs: Floats,
    state: Floats,
    scratch: Floats,
    settings: tuple[float, float, float, float, bool],
) -> bool:
    """Rounds of solving on the active set and admitting violators. False asks to be called again."""
    floor, radius, target, damping, positive = settings
    size, mu, moved, excess, column = int(state[0]), state[1], scratch[0], scratch[1], scratch[2]
    work = 0.0
    while work < _WORK and min(size + BATCH, len(b)) <= len(R):
        before = size
        size, mu, settled = _settle(c, b, weights, R, active, signs, size, mu, floor, radius, scratch)
        for j in range(len(b)):
            if moved[j] != 0:
                add(-moved[j], gram[j, : len(c)], c)
        work += (before - size + BATCH) * size * size
        state[0], state[1] = size, mu
        if not settled:
            return False
        miss = 0.0
        for j in range(len(b)):
            bound = mu * weights[j]
            over = (c[j] if positive else abs(c[j])) - bound
            excess[j] = over / bound if signs[j] == 0 and gram[j, j] > 0 else 0.0
            if signs[j] != 0:
                miss = max(miss, abs(c[j] - signs[j] * bound) / bound)
        entered, least = 0, max(target, 2 * miss)
        while entered < min(BATCH, 4 + size // 8):
            best, largest = -1, least
            for j in range(len(b)):
                if excess[j] > largest:
                    best, largest = j, excess[j]
            if best < 0:
                break
            for i in range(size):
                column[i] = gram[best, active[i]]
            solve_lower(R, size, column)
            for i in range(size):
                R[i, size] = column[i]
            rest = gram[best, best] - dot(column[:size], column)
            R[size, size] = math.sqrt(max(rest, 0.0) + damping * gram[best, best])
            active[size], signs[best], excess[best] = best, math.copysign(1.0, c[best]), 0.0
            size += 1
            entered += 1
            least = max(least, 0.2 * largest)
        state[0], state[2] = size, state[2] + 1
        if state[2] > 50 + 3 * len(b) or (not entered and not target < miss < 0.5 * state[3]):
            return True
        state[3] = math.inf if entered else miss
    return False


@lean
def _settle(
    c: Floats,
    b: Floats,
    weights: Floats,
    R: Floats,
    active: Indices,
    signs: Floats,
    size: int,
    mu: float,
    floor: float,
    radius: float,
    scratch: Floats,
) -> tuple[int, float, bool]:
    """Go to the minimum on the active set, dropping each coefficient that reaches zero on the way."""
    moved, slope, normal, step = scratch[0], scratch[1], scratch[2], scratch[3]
    cosines, sines = scratch[4], scratch[5]
    clear(moved)
    for i in range(size):
        normal[i] = signs[active[i]] * weights[active[i]]
        slope[i] = c[active[i]] - mu * normal[i]
    solve_lower(R, size, slope)
    if radius < math.inf:
        solve_lower(R, size, normal)
    work = 0.0
    while size and work < _WORK:
        if radius < math.inf:
            over = dot(normal[:size], slope) - radius
            for i in range(size):
                over += weights[active[i]] * abs(b[active[i]])
            rise = max(over / dot(normal[:size], normal), floor - mu)
            add(-rise, normal[:size], slope)
            mu = max(mu + rise, floor)
        for i in range(size):
            step[i] = slope[i]
        solve_upper(R, size, step)
        share, leaving = 1.0, -1
        for i in range(size):
            j = active[i]
            if signs[j] * step[i] < 0 and abs(b[j]) <= share * abs(step[i]):
                share, leaving = abs(b[j] / step[i]), i
        for i in range(size):
            j = active[i]
            new = b[j] + share * step[i]
            if i == leaving or new * signs[j] < 0:
                new = 0.0
            moved[j] += new - b[j]
            b[j] = new
            slope[i] *= 1 - share
        if leaving < 0:
            return size, mu, True
        signs[active[leaving]] = 0.0
        delete_column(R, size, leaving, cosines, sines)
        rotate_entries(slope, size, leaving, cosines, sines)
        rotate_entries(normal, size, leaving, cosines, sines)
        size -= 1
        for i in range(leaving, size):
            active[i] = active[i + 1]
        work += size * size
    return size, mu, size == 0
