"""The compiled loop of branch and bound.

Its choices (of lines, points and cuts) decide only how long it runs: a box is dropped by md_bounds alone.
They too avoid the system's exp and log, so that every machine visits the same boxes.
"""

from contextlib import suppress

import numba
import numpy as np

from lassoref.certificates.md_bounds import (
    excludes,
    exponential,
    inlined,
    line_height,
    relative_error,
    residual_ranges,
    spend_penalty,
)
from lassoref.problems.inputs import Floats

SEARCHING, FOUND_LOWER, STUCK = range(3)
_STEPS = 6
_SWEEPS = 2


def _touching_points(count: int = 256) -> Floats:
    """Where a line through (h, exp(−h²/2)) touches the bell curve, for 1/h from 0 to 1, on a coarse grid."""
    h, t = count / np.arange(1, count), np.zeros(count - 1)
    for bit in range(1, 25):
        trial = t + 0.5**bit
        t = np.where(np.exp(-trial * trial / 2) * (1 - trial * (h - trial)) > np.exp(-h * h / 2), trial, t)
    return np.concatenate([[0.0], t, [1.0, 1.0]])


_TOUCHING = _touching_points()


@inlined
def _last_touch(end: float) -> float:
    """Beyond this point, the concave envelope on a range that stops at `end` is a straight line."""
    if end <= 1:
        return end
    place = (len(_TOUCHING) - 2) / end
    below = int(place)
    return _TOUCHING[below] + (place - below) * (_TOUCHING[below + 1] - _TOUCHING[below])


@inlined
def _log(excess: float, offset: float) -> float:
    """About log(excess + offset), kept within [−600, 0]."""
    total, halvings = max(excess + offset, 1e-260), 0
    while total < 0.7:
        total, halvings = 2 * total, halvings + 1
    z = (total - 1 if halvings or not offset else excess) / (total + 1)
    series = 0.0
    for power in range(15, 0, -2):
        series = series * z * z + 2 / power
    return min(z * series - halvings * 0.6931471805599453, 0.0)


@inlined
def _dot(one: Floats, other: Floats) -> float:
    """Four running sums, since the compiler may not reorder one."""
    a = b = c = d = 0.0
    whole = len(one) // 4 * 4
    for i in range(0, whole, 4):
        a += one[i] * other[i]
        b += one[i + 1] * other[i + 1]
        c += one[i + 2] * other[i + 2]
        d += one[i + 3] * other[i + 3]
    for i in range(whole, len(one)):
        a += one[i] * other[i]
    return (a + b) + (c + d)


@inlined
def _newton_step(
    hessian: Floats,
    gradient: Floats,
    price: float,
    penalised: int,
    low: Floats,
    high: Floats,
    u: Floats,
    sweeps: int,
) -> None:
    """Move u towards the minimiser of a quadratic model plus the penalty on the box. Overwrites `gradient`."""
    for _ in range(sweeps):
        for j in range(len(u)):
            cost = price if j < penalised else 0.0
            pull = u[j] * hessian[j, j] - gradient[j]
            target = (max(pull - cost, 0.0) + min(pull + cost, 0.0)) / (hessian[j, j] + 1e-300)
            target = min(target, high[j]) if target > low[j] else low[j]
            if target != u[j]:
                for k in range(len(u)):
                    gradient[k] += hessian[j, k] * (target - u[j])
                u[j] = target


def _branch(
    A: Floats, b: Floats, s: Floats, penalised: int, level: float, stack: Floats, depth: int, nodes: int
) -> tuple[int, int, int]:
    """Work through at most `nodes` boxes. Returns the state, the depth of the stack and the boxes visited.

    Each entry of `stack` is a box's lower corner, its upper corner and a point to begin from.
    """
    columns, rows = A.shape
    r_low, r_high, sizes, at_low, at_high, first, last, r, heights, slopes, bends, spare = np.empty(
        (12, rows)
    )
    gradient, hessian = np.empty(columns), np.empty((columns, columns))
    offset = 1.0 if level < 0.5 else 0.0
    base_eta = relative_error(A, 0.0)
    for visited in range(nodes):
        if depth == 0:
            return SEARCHING, 0, visited
        depth -= 1
        low, high, u = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        least_penalty = spend_penalty(low, high, penalised, level, base_eta)
        least_loss = residual_ranges(A, b, low, high, base_eta, r_low, r_high, sizes)
        if (least_penalty + least_loss) * (1 - base_eta) >= level:
            continue
        shift = 0.0 if offset else least_loss
        eta = relative_error(A, shift)
        for i in range(rows):
            at_low[i] = exponential(shift - r_low[i] * r_low[i] / 2, offset)[0]
            at_high[i] = exponential(shift - r_high[i] * r_high[i] / 2, offset)[0]
            first[i], last[i] = -_last_touch(-r_low[i]), _last_touch(r_high[i])

        excluded, penalty = False, 0.0
        for step in range(_STEPS):
            penalty = 0.0
            for i in range(rows):
                r[i] = b[i]
            for j in range(columns):
                value = u[j] = min(max(u[j], low[j]), high[j])
                penalty += abs(value) if j < penalised else 0.0
                for i in range(rows):
                    r[i] -= A[j, i] * value
            height = magnitude = 0.0
            for i in range(rows):
                lo, hi = r_low[i], r_high[i]
                if first[i] < last[i]:
                    touch = min(max(min(max(r[i], first[i]), last[i]), lo), hi)
                    at_touch, mass = exponential(shift - touch * touch / 2, offset)
                    slope = tangent = -touch * mass
                    bend = (
                        mass * (1 - touch * touch / 2) if touch == r[i] else min(abs(slope / r[i]), mass) / 2
                    )
                else:
                    touch, at_touch = (lo, at_low[i]) if lo + hi > 0 else (hi, at_high[i])
                    slope, tangent, bend = (
                        (at_high[i] - at_low[i]) / (hi - lo),
                        -touch * (at_touch + offset),
                        0.0,
                    )
                heights[i] = line_height(
                    r[i], slope, lo, at_low[i], hi, at_high[i], touch, at_touch, tangent, eta
                )
                slopes[i], bends[i] = s[i] * slope, s[i] * bend
                height += s[i] * heights[i]
                magnitude += s[i] * (abs(heights[i]) + abs(slope) * sizes[i])
            for j in range(columns):
                gradient[j] = _dot(A[j], slopes)
            exponent = _log(height, offset)
            excluded = excludes(
                low, high, u, penalised, gradient, height, magnitude, exponent, level, shift, offset, eta
            )
            if excluded or step == _STEPS - 1 or (step > 0 and penalty - exponent + shift < level):
                break
            price = exponential(exponent, offset)[1]
            if step == 0:
                for j in range(columns):
                    for i in range(rows):
                        spare[i] = A[j, i] * bends[i]
                    for k in range(j + 1):
                        hessian[j, k] = hessian[k, j] = _dot(spare, A[k]) + gradient[j] * gradient[k] / price
            _newton_step(hessian, gradient, price, penalised, low, high, u, _SWEEPS)
        if excluded:
            continue

        # Cut the coordinate that does most to widen the ranges of the rows whose lines are furthest off.
        height = 0.0
        for i in range(rows):
            actual = exponential(shift - r[i] * r[i] / 2, offset)[0]
            height += s[i] * actual
            width = r_high[i] - r_low[i]
            spare[i] = (s[i] * max(heights[i] - actual, 0.0) + 1e-200) / width
        if penalty + shift < level and height > exponential(penalty + shift - level, offset)[0]:
            return FOUND_LOWER, depth, visited + 1
        cut, best = 0, -1.0
        for j in range(columns):
            score = 0.0
            for i in range(rows):
                score += spare[i] * abs(A[j, i])
            if score * (high[j] - low[j]) > best:
                cut, best = j, score * (high[j] - low[j])
        middle = (low[cut] + high[cut]) / 2
        if not low[cut] < middle < high[cut] or depth + 1 == len(stack):
            return STUCK, depth, visited + 1
        for j in range(columns):
            stack[depth + 1, 0, j], stack[depth + 1, 1, j], stack[depth + 1, 2, j] = low[j], high[j], u[j]
        lower_half, upper_half = (depth + 1, depth) if u[cut] < middle else (depth, depth + 1)
        stack[lower_half, 1, cut] = stack[upper_half, 0, cut] = middle
        depth += 2
    return SEARCHING, depth, nodes


branch = numba.njit(_branch, fastmath=False, error_model="numpy", nogil=True)
with suppress(RuntimeError):  # no folder is writable, so each process compiles
    branch.enable_caching()
