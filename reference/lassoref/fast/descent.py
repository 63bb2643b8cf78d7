"""Block coordinate descent on ‖r‖² + 2μ·Σ w_g‖b_g‖, with Anderson's extrapolation."""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.columns import Columns, correlation, move, residual_length, squared_length
from lassoref.fast.vectors import add, clear, copy, dot, lean, solve_lower, solve_upper
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

DEPTH = 6  # the most sweeps that an extrapolation combines


class Stop(NamedTuple):
    """When to stop. A miss is the share by which a correlation differs from what its bound μw asks."""

    target: float  # at this miss,
    reduction: float  # or at this share of the first sweep's,
    enough: float  # or at this larger miss
    spare: float  # if this many sweeps are made,
    budget: float  # or once it seems that more sweeps than this are still needed,
    limit: int  # or after this many


def descend(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    starts: Indices | None,
    bounds: Floats,
    curvature: Floats,
    stop: Stop,
    depth: int,
) -> tuple[bool, int]:
    """Whether the target was met, and the sweeps made. `c` holds the correlations where `state` is zero.

    `starts` is None for the lasso, whose compiled code then leaves the groups' out.
    """
    points, states = np.empty((2 * depth + 3, len(b))), np.empty((depth + 1, len(state)), state.dtype)
    small = np.empty((2 * depth + 2, depth))
    return _descend(columns, c, state, b, starts, bounds, curvature, stop, points, states, small)


@kernel(reorder=True)
def _descend(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    starts: Indices | None,
    bounds: Floats,
    curvature: Floats,
    stop: Stop,
    points: Floats,
    states: Floats,
    small: Floats,
) -> tuple[bool, int]:
    target, reduction, enough, spare, budget, limit = stop
    depth = len(states) - 1
    moves, trial, work, wake = points[depth:], points[-1], points[-2], points[-3]
    clear(wake)
    drift, floor, least, least_at = 0.0, 0.0, math.inf, 0
    lowest, looked = math.inf, -2
    trial_state, mix = states[-1], small[-1]
    if starts is None:
        for j in range(len(b)):
            if not curvature[j] > 0:
                curvature[j] = max(squared_length(columns, j), 1e-14)
    stored, sweeps, miss, earlier, rate = 0, 0, math.inf, math.inf, 1.0
    while sweeps < limit:
        slot = stored % depth
        last = miss
        if starts is None:
            miss = _sweep(columns, c, state, b, bounds, curvature, moves[slot], wake, drift)
        else:
            miss = _sweep_groups(
                columns, c, state, b, starts, bounds, curvature, moves[slot], work, wake, drift, trial_state
            )
        drift += miss
        rate = miss / last if sweeps else 1.0
        sweeps += 1
        if sweeps == 1:
            floor = reduction * miss
            target = max(target, floor)
        if sweeps >= spare:
            target = max(target, enough)
        if not miss * min(2 * rate, 1.0) > target:  # the sweep has mended much of what it found
            return True, sweeps
        if miss < 0.7 * least:
            least, least_at = miss, sweeps
        elif miss < 300 * floor and sweeps > 1.25 * least_at + 6:  # rounding has the upper hand
            return True, sweeps
        if sweeps == limit:
            break
        lowest = min(lowest, miss)
        if sweeps >= looked + max(4, looked // 4):  # the rate is judged over ever longer stretches
            left, gained = math.log(lowest / max(target, enough)), math.log(earlier / lowest)
            if (sweeps - looked) * left > budget * max(gained, 0.05):
                break
            earlier, looked = lowest, sweeps
        if rate < 0.3 and not stored:  # too quick to gain from extrapolation
            continue
        copy(b, points[slot])
        copy(state, states[slot])
        stored += 1
        count = min(stored, depth)
        for i in range(count):
            small[slot, i] = small[i, slot] = dot(moves[slot], moves[i])
        if count < 2 or not _mixture(small, count, small[depth:], mix):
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
                wake[g] *= b[g if starts is None else starts[g]] == 0
    return False, sweeps


@lean
def _sweep(
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    bounds: Floats,
    curvature: Floats,
    moves: Floats,
    wake: Floats,
    drift: float,
) -> float:
    """A zero well inside its bound is passed over until the sweeps' misses add up to its slack."""
    miss = 0.0
    for j in range(len(b)):
        moves[j] = 0.0
        if wake[j] > drift:
            continue
        pull, inverse, share = curvature[j] * b[j] + c[j], 1 / curvature[j], 1 / bounds[j]
        pull += correlation(columns, state, j)
        new = (pull - min(max(pull, -bounds[j]), bounds[j])) * inverse
        step = new - b[j]
        if step != 0:
            move(columns, state, j, step)
            b[j], moves[j], miss = new, step, max(miss, abs(step) * curvature[j] * share)
        elif new == 0:
            wake[j] = drift + 1 - abs(pull) * share
    return miss


@lean
def _sweep_groups(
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
    spare_state: Floats,
) -> float:
    """The same, with a proximal gradient step for each group."""
    miss = 0.0
    for g in range(len(bounds)):
        first, last, size, length = np.uintp(starts[g]), np.uintp(starts[g + 1]), 0.0, 0.0
        for j in range(first, last):
            moves[j], size = 0.0, size + abs(b[j])
        if wake[g] > drift:
            continue
        for j in range(first, last):
            work[j] = c[j] + correlation(columns, state, j)
            length += work[j] * work[j]
        if not size and length <= bounds[g] * bounds[g]:
            wake[g] = drift + 1 - math.sqrt(length) / bounds[g]
            continue
        if not curvature[g] > 0:
            curvature[g] = _largest_eigenvalue(columns, first, last, spare_state, moves)
        length = moved = 0.0
        for j in range(first, last):
            work[j] += curvature[g] * b[j]
            length += work[j] * work[j]
        length = math.sqrt(length)
        shrink = (length - bounds[g]) / (length * curvature[g]) if length > bounds[g] else 0.0
        for j in range(first, last):
            step = moves[j] = shrink * work[j] - b[j]
            move(columns, state, j, step)
            b[j], moved = shrink * work[j], moved + step * step
        miss = max(miss, moved * (curvature[g] / bounds[g]) ** 2)
    return math.sqrt(miss)


@lean
def _largest_eigenvalue(columns: Columns, first: int, last: int, state: Floats, image: Floats) -> float:
    """Of a block's Gram matrix, by power iteration. Half of it would do."""
    for j in range(first, last):
        image[j] = 0.4 + j * 0.6180339887 % 1
    length = math.sqrt(dot(image[first:last], image[first:last]))
    for _ in range(1 if last - first == 1 else 3 if last - first < 30 else 5):
        clear(state)
        for j in range(first, last):
            move(columns, state, j, -image[j] / length)
        for j in range(first, last):
            image[j] = correlation(columns, state, j)
        length = math.sqrt(dot(image[first:last], image[first:last])) + 1e-14
    return length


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
    starts: Indices | None,
    bounds: Floats,
) -> bool:
    change = penalty = 0.0
    for j in range(len(b)):
        change -= 2 * (trial[j] - b[j]) * c[j]
    if columns.is_gram:
        for j in range(len(b)):
            change -= (trial[j] - b[j]) * (state[j] + trial_state[j])
    else:
        n = residual_length(columns)
        for i in range(len(state)):
            change += (1.0 if i < n else -1.0) * (trial_state[i] - state[i]) * (trial_state[i] + state[i])
    if starts is None:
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
