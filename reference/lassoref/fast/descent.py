"""Block coordinate descent on ‖r‖² + 2μ·Σ w_g‖b_g‖, with Anderson's extrapolation."""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.columns import Columns, residual_length
from lassoref.fast.sweeps import Blocks, compare_penalties, sweep
from lassoref.fast.vectors import add, clear, copy, dot, lean, solve_lower, solve_upper
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats

DEPTH = 6  # the most sweeps that an extrapolation combines


class Stop(NamedTuple):
    """When to stop."""

    target: float  # at this miss,
    reduction: float  # or at this share of the first sweep's,
    enough: float  # or at this larger miss
    spare: float  # if this many sweeps are made,
    budget: float  # or once it seems that more sweeps than this are still needed,
    limit: int  # or after this many


def descend(
    blocks: Blocks, columns: Columns, c: Floats, state: Floats, b: Floats, stop: Stop, depth: int
) -> tuple[bool, int]:
    """Whether the target was met, and the sweeps made. `c` holds the correlations where `state` is zero."""
    points, states = np.empty((2 * depth + 3, len(b))), np.empty((depth + 1, len(state)), state.dtype)
    return _descend(blocks, columns, c, state, b, stop, points, states, np.empty((2 * depth + 2, depth)))


@kernel(reorder=True)
def _descend(
    blocks: Blocks,
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    stop: Stop,
    points: Floats,
    states: Floats,
    small: Floats,
) -> tuple[bool, int]:
    target, reduction, enough, spare, budget, limit = stop
    depth = len(states) - 1
    moves, trial, wake, trial_state, mix = points[depth:], points[-1], points[-3], states[-1], small[-1]
    clear(wake)
    stored, miss, drift, floor = 0, math.inf, 0.0, 0.0
    record, record_at, lowest, earlier, looked = math.inf, 0, math.inf, math.inf, -2
    for sweeps in range(1, limit + 1):
        slot, last = stored % depth, miss
        miss = sweep(blocks, columns, c, state, b, moves[slot], wake, drift, (points[-2], trial, trial_state))
        drift, lowest, rate = drift + miss, min(lowest, miss), miss / last if sweeps > 1 else 1.0
        if sweeps == 1:
            floor = reduction * miss
        # The sweep has mended much of what it found.
        if not miss * min(2 * rate, 1.0) > max(target, floor, enough if sweeps >= spare else 0.0):
            return True, sweeps
        if miss < 0.7 * record:
            record, record_at = miss, sweeps
        elif miss < 300 * floor and sweeps > 1.25 * record_at + 6:  # rounding has the upper hand
            return True, sweeps
        if sweeps >= looked + max(4, looked // 4):  # the rate is judged over ever longer stretches
            left, gained = math.log(lowest / max(target, floor, enough)), math.log(earlier / lowest)
            if (sweeps - looked) * left > budget * max(gained, 0.05):
                return False, sweeps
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
            for j in range(len(b)):  # the weights can be huge, and would magnify the rounding of b itself
                trial[j] += mix[i] * (points[i, j] - b[j])
            add(mix[i], states[i], trial_state)
        add(1.0, b, trial)
        penalty, change = compare_penalties(blocks, b, trial)
        if _change_in_loss(columns, c, state, b, trial_state, trial) + 2 * change <= 1e-14 * penalty:
            copy(trial, b)
            copy(trial_state, state)
    return False, limit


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
def _change_in_loss(
    columns: Columns, c: Floats, state: Floats, b: Floats, trial_state: Floats, trial: Floats
) -> float:
    change = 0.0
    for j in range(len(b)):
        change -= 2 * (trial[j] - b[j]) * c[j]
    if columns.is_gram:
        for j in range(len(b)):
            change -= (trial[j] - b[j]) * (state[j] + trial_state[j])
    else:
        n = residual_length(columns)
        for i in range(len(state)):
            change += (1.0 if i < n else -1.0) * (trial_state[i] - state[i]) * (trial_state[i] + state[i])
    return change
