"""Block coordinate descent on ‖r‖² + 2μ·Σ w_g‖b_g‖, with Anderson's extrapolation."""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.vectors import add, clear, copy, dot, lean, solve_lower, solve_upper
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

_MEMORY = 6  # sweeps that an extrapolation combines


class Columns(NamedTuple):
    """What a step in b does to the state, which is one of three things.

    With a Gram matrix it is the change in the correlations. With dense columns it is the change in the
    residual. With sparse columns that is followed by its coordinates along the basis to be projected out.
    Holding changes, beside exact first correlations, lets single-precision columns refine an answer.
    """

    dense: Floats
    values: Floats
    rows: Indices
    indptr: Indices
    along_basis: Floats
    is_gram: bool


class Stop(NamedTuple):
    """When to stop. A miss is the share by which a correlation differs from what its bound μw asks."""

    target: float  # at this miss,
    reduction: float  # or at this share of the first sweep's,
    budget: float  # or once it seems that more sweeps than this are still needed,
    limit: int  # or after this many


def descend(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    starts: Indices,
    bounds: Floats,
    curvature: Floats,
    stop: Stop,
) -> tuple[bool, int]:
    """Whether the target was met, and the sweeps made. `c` holds the correlations where `state` is zero."""
    points, states = np.empty((2 * _MEMORY + 3, len(b))), np.empty((_MEMORY + 2, len(state)), state.dtype)
    small = np.empty((2 * _MEMORY + 2, _MEMORY))
    return _descend(columns, c, state, b, starts, bounds, curvature, stop, points, states, small)


@kernel(reorder=True)
def _descend(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    starts: Indices,
    bounds: Floats,
    curvature: Floats,
    stop: Stop,
    points: Floats,
    states: Floats,
    small: Floats,
) -> tuple[bool, int]:
    target, reduction, budget, limit = stop
    moves, trial, work, wake = points[_MEMORY:], points[-1], points[-2], points[-3]
    clear(wake)
    drift = 0.0
    trial_state, mix = states[-1], small[-1]
    _fill_curvature(columns, starts, curvature, trial_state, trial, work)
    stored, sweeps, miss, earlier, rate = 0, 0, math.inf, math.inf, 1.0
    while sweeps < limit:
        slot = stored % _MEMORY
        last = miss
        miss = _sweep(columns, c, state, b, starts, bounds, curvature, moves[slot], work, wake, drift)
        drift += miss
        rate = miss / last if sweeps else 1.0
        sweeps += 1
        if sweeps == 1:
            target = max(target, reduction * miss)
        if not miss * min(2 * rate, 1.0) > target:  # the sweep has mended much of what it found
            return True, sweeps
        if sweeps == limit:
            break
        if sweeps % 4 == 2:
            if sweeps > 2 and 4 * math.log(miss / target) > budget * max(math.log(earlier / miss), 0.05):
                break
            earlier = miss
        if rate < 0.2 and not stored:  # too quick to gain from extrapolation
            continue
        copy(b, points[slot])
        copy(state, states[slot])
        stored += 1
        count = min(stored, _MEMORY)
        for i in range(count):
            small[slot, i] = small[i, slot] = dot(moves[slot], moves[i])
        if count < 2 or not _mixture(small, count, small[_MEMORY:], mix):
            continue
        clear(trial)
        clear(trial_state)
        for i in range(count):
            add(mix[i], points[i], trial)
            add(mix[i], states[i], trial_state)
        if _is_better(columns, c, state, b, trial_state, trial, starts, bounds):
            copy(trial, b)
            copy(trial_state, state)
            for g in range(len(bounds)):  # the mixture may have moved a sleeping block off zero
                wake[g] *= b[starts[g]] == 0
    return False, sweeps


@lean(forceinline=True)
def _correlation(columns: Columns, state: Floats, j: int) -> float:
    if columns.is_gram:
        return state[j]
    if not len(columns.indptr):
        return dot(columns.dense[j], state)
    values, rows, along, total = columns.values, columns.rows, columns.along_basis, 0.0
    for k in range(np.uintp(columns.indptr[j]), np.uintp(columns.indptr[j + 1])):
        total += values[k] * state[rows[k]]
    for i in range(along.shape[1]):
        total -= along[j, i] * state[len(state) - along.shape[1] + i]
    return total


@lean(forceinline=True)
def _move(columns: Columns, state: Floats, j: int, step: float) -> None:
    if not len(columns.indptr):
        add(-step, columns.dense[j], state)
        return
    values, rows, along = columns.values, columns.rows, columns.along_basis
    for k in range(np.uintp(columns.indptr[j]), np.uintp(columns.indptr[j + 1])):
        state[rows[k]] -= step * values[k]
    for i in range(along.shape[1]):
        state[len(state) - along.shape[1] + i] -= step * along[j, i]


@lean
def _sweep(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    starts: Indices,
    bounds: Floats,
    curvature: Floats,
    moves: Floats,
    work: Floats,
    wake: Floats,
    drift: float,
) -> float:
    """A zero block well inside its bound is passed over until the sweeps' misses add up to its slack."""
    miss = 0.0
    for g in range(len(bounds)):
        first, last, length = np.uintp(starts[g]), np.uintp(starts[g + 1]), 0.0
        if wake[g] > drift:
            for j in range(first, last):
                moves[j] = 0.0
            continue
        for j in range(first, last):
            work[j] = curvature[g] * b[j] + c[j] + _correlation(columns, state, j)
            length += work[j] * work[j]
        length = abs(work[first]) if last - first == 1 else math.sqrt(length)
        shrink = (length - bounds[g]) / (length * curvature[g]) if length > bounds[g] else 0.0
        moved = 0.0
        for j in range(first, last):
            new = shrink * work[j]
            step = moves[j] = new - b[j]
            if step != 0:
                _move(columns, state, j, step)
                b[j] = new
                moved += step * step
        if moved > 0:
            miss = max(miss, moved * (curvature[g] / bounds[g]) ** 2)
        elif length < bounds[g]:
            wake[g] = drift + 1 - length / bounds[g]
    return math.sqrt(miss)


@lean
def _squared_length(columns: Columns, j: int) -> float:
    if columns.is_gram:
        return columns.dense[j, j]
    if not len(columns.indptr):
        return dot(columns.dense[j], columns.dense[j])
    values, along = columns.values[columns.indptr[j] : columns.indptr[j + 1]], columns.along_basis[j]
    return dot(values, values) - dot(along, along)


@lean
def _fill_curvature(
    columns: Columns, starts: Indices, curvature: Floats, state: Floats, x: Floats, image: Floats
) -> None:
    """The largest eigenvalue of each new block's Gram matrix, by power iteration. Half of it would do."""
    clear(state)
    for g in range(len(curvature)):
        if curvature[g] > 0:
            continue
        first, last = np.uintp(starts[g]), np.uintp(starts[g + 1])
        if last - first == 1:
            curvature[g] = max(_squared_length(columns, first), 1e-14)
            continue
        for j in range(first, last):
            x[j], image[j] = 0.0, 0.4 + j * 0.6180339887 % 1
        length = math.sqrt(dot(image[first:last], image[first:last]))
        for _ in range(3 if last - first < 30 else 5):
            for j in range(first, last):
                _move(columns, state, j, x[j] - image[j] / length)
                x[j] = image[j] / length
            for j in range(first, last):
                image[j] = _correlation(columns, state, j)
            length = math.sqrt(dot(image[first:last], image[first:last])) + 1e-14
        for j in range(first, last):
            _move(columns, state, j, x[j])
        curvature[g] = length


@lean
def _mixture(products: Floats, count: int, R: Floats, mix: Floats) -> bool:
    """The weights, summing to 1, of the shortest combination of the recent moves."""
    for i in range(count):
        for j in range(i, count):
            total = products[i, j] * (1 + 1e-9 * (i == j))
            for k in range(i):
                total -= R[k, i] * R[k, j]
            if i == j and not total > 0:
                return False
            R[i, j] = math.sqrt(total) if i == j else total / R[i, i]
        mix[i] = 1.0
    solve_lower(R, count, mix)
    total = dot(mix[:count], mix)
    solve_upper(R, count, mix)
    for i in range(count):
        mix[i] /= total
    return True


@lean
def _is_better(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    trial_state: Floats,
    trial: Floats,
    starts: Indices,
    bounds: Floats,
) -> bool:
    change = penalty = 0.0
    for j in range(len(b)):
        change -= 2 * (trial[j] - b[j]) * c[j]
    if columns.is_gram:
        for j in range(len(b)):
            change -= (trial[j] - b[j]) * (state[j] + trial_state[j])
    else:
        n = len(state) - columns.along_basis.shape[1]
        for i in range(len(state)):
            change += (1.0 if i < n else -1.0) * (trial_state[i] - state[i]) * (trial_state[i] + state[i])
    if len(bounds) == len(b):
        for j in range(len(b)):
            change += 2 * bounds[j] * (abs(trial[j]) - abs(b[j]))
            penalty += bounds[j] * abs(b[j])
    else:
        for g in range(len(bounds)):
            old, new = b[starts[g] : starts[g + 1]], trial[starts[g] : starts[g + 1]]
            length = math.sqrt(dot(old, old))
            change += 2 * bounds[g] * (math.sqrt(dot(new, new)) - length)
            penalty += bounds[g] * length
    return change <= 1e-14 * penalty
