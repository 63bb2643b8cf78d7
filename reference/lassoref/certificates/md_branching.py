"""The compiled loop of branch and bound.

Its choices (of lines, points and cuts) decide only how long it runs: a box is dropped by md_bounds alone.
But a saved certificate states its number of boxes, so they must never change, down to the order of a sum.
For the same reason they avoid the system's exp and log, but for one table that is too coarse to feel their
rounding.
"""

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
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats

SEARCHING, FOUND_LOWER, STUCK, _EXCLUDED = range(4)
ROW_VALUES = 13  # what is kept for each row, in these lines of `rows`:
_LOW, _HIGH, _SIZE = range(3)  # its residual's range over the box, and the size of that residual's terms
_AT_LOW, _AT_HIGH = range(3, 5)  # the bell curve at those ends
_FIRST, _LAST = range(5, 7)  # between these, the curve is its own concave envelope
_R, _HEIGHT, _SLOPE = range(7, 10)  # the residual at the current point, and a line above the curve there
_BEND, _ACTUAL, _SPARE = range(10, ROW_VALUES)  # a weight in the Hessian, the curve at _R, and scratch
_STEPS = 6  # points at which a box's lines are drawn, at most
_SWEEPS = 2  # of coordinate descent, from one point to the next


def _touching_points(count: int = 256) -> Floats:
    """Where a line through (h, exp(−h²/2)) touches the bell curve, for 1/h from 0 to 1, on a coarse grid."""
    h, t = count / np.arange(1, count), np.zeros(count - 1)
    for bit in range(1, 25):
        trial = t + 0.5**bit
        t = np.where(np.exp(-trial * trial / 2) * (1 - trial * (h - trial)) > np.exp(-h * h / 2), trial, t)
    return np.concatenate([[0.0], t, [1.0, 1.0]])


_TOUCHING = _touching_points()
_TOUCHING_RISES = np.diff(_TOUCHING)


@inlined
def _last_touch(end: float) -> float:
    """Beyond this point, the concave envelope on a range that stops at `end` is a straight line."""
    place = (len(_TOUCHING) - 2) / max(end, 1.0)
    below = np.uint32(place)
    return min(end, _TOUCHING[below] + (place - below) * _TOUCHING_RISES[below])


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
) -> None:
    """Move u towards the box's minimiser of a quadratic model plus the penalty. Overwrites `gradient`."""
    for _ in range(_SWEEPS):
        for j in range(len(u)):
            cost = price if j < penalised else 0.0
            pull = u[j] * hessian[j, j] - gradient[j]
            target = (max(pull - cost, 0.0) + min(pull + cost, 0.0)) / (hessian[j, j] + 1e-300)
            target = min(target, high[j]) if target > low[j] else low[j]
            if target != u[j]:
                for k in range(len(u)):
                    gradient[k] += hessian[j, k] * (target - u[j])
                u[j] = target


@inlined
def _residuals(A: Floats, b: Floats, low: Floats, high: Floats, u: Floats, r: Floats) -> None:
    """Bring u into the box, and set r to b − Aᵀu."""
    for i in range(len(b)):
        r[i] = b[i]
    for j in range(len(u)):
        value = u[j] = min(max(u[j], low[j]), high[j])
        for i in range(len(b)):
            r[i] -= A[j, i] * value


@inlined
def _draw_lines(s: Floats, rows: Floats, shift: float, offset: float, eta: float) -> tuple[float, float]:
    """Each row's tangent to its concave envelope at r. Returns their weighted height, and its terms' size."""
    for i in range(len(s)):
        r, low, high = rows[_R, i], rows[_LOW, i], rows[_HIGH, i]
        first, last, at_low, at_high = rows[_FIRST, i], rows[_LAST, i], rows[_AT_LOW, i], rows[_AT_HIGH, i]
        wish = min(max(r, first), last) if first < last else 0.0
        touch = min(max(min(max(wish, -1.0), 1.0), low), high)
        at_touch, mass = exponential(shift - touch * touch / 2, offset)
        tangent = -touch * mass
        slope = tangent if first < last else (at_high - at_low) / (high - low)
        rows[_HEIGHT, i] = line_height(r, slope, low, at_low, high, at_high, touch, at_touch, tangent, eta)
        rows[_SLOPE, i] = s[i] * slope
        # Between the envelope's curvature, which can be zero, and that of a parabola below it.
        bend = 1 - touch * touch / 2 if touch == r else abs(touch) / (2 * max(abs(r), abs(touch)))
        rows[_BEND, i] = s[i] * mass * bend if first < last else 0.0
    magnitude = 0.0
    for i in range(len(s)):
        magnitude += s[i] * abs(rows[_HEIGHT, i]) + abs(rows[_SLOPE, i]) * rows[_SIZE, i]
    return _dot(s, rows[_HEIGHT]), magnitude


@inlined
def _set_hessian(A: Floats, rows: Floats, gradient: Floats, price: float, hessian: Floats) -> None:
    for j in range(len(A)):
        for i in range(A.shape[1]):
            rows[_SPARE, i] = A[j, i] * rows[_BEND, i]
        for k in range(j + 1):
            hessian[j, k] = hessian[k, j] = _dot(rows[_SPARE], A[k]) + gradient[j] * gradient[k] / price


@inlined
def _best_cut(A: Floats, s: Floats, rows: Floats, low: Floats, high: Floats, u: Floats) -> int:
    """The coordinate that most widens the rows whose lines are furthest off, best if u is at its edge."""
    for i in range(len(s)):  # the visit is over, so _BEND is free to hold each row's say in the cut
        gap = s[i] * max(rows[_HEIGHT, i] - rows[_ACTUAL, i], 0.0) + 1e-200
        rows[_BEND, i] = gap / (rows[_HIGH, i] - rows[_LOW, i]) + abs(rows[_SLOPE, i])
    cut, best = 0, -1.0
    for j in range(len(u)):
        for i in range(len(s)):
            rows[_SPARE, i] = abs(A[j, i])
        score = _dot(rows[_BEND], rows[_SPARE]) * max(u[j] - low[j], high[j] - u[j])
        if score > best:
            cut, best = j, score
    return cut


@inlined
def _visit(
    A: Floats, b: Floats, s: Floats, penalised: int, level: float, box: Floats, rows: Floats, square: Floats
) -> int:
    """Try to exclude one box. Returns _EXCLUDED, FOUND_LOWER or SEARCHING."""
    low, high, u, gradient, hessian = box[0], box[1], box[2], square[0], square[1:]
    eta = relative_error(A, 0.0)
    least_penalty = spend_penalty(low, high, penalised, level, eta)
    least_loss = residual_ranges(A, b, low, high, eta, rows[_LOW], rows[_HIGH], rows[_SIZE])
    if (least_penalty + least_loss) * (1 - eta) >= level:
        return _EXCLUDED
    offset, shift = (1.0, 0.0) if level < 0.5 else (0.0, least_loss)
    eta = relative_error(A, shift)
    for i in range(len(b)):
        r_low, r_high = rows[_LOW, i], rows[_HIGH, i]
        rows[_AT_LOW, i] = exponential(shift - r_low * r_low / 2, offset)[0]
        rows[_AT_HIGH, i] = exponential(shift - r_high * r_high / 2, offset)[0]
        rows[_FIRST, i], rows[_LAST, i] = -_last_touch(-r_low), _last_touch(r_high)

    penalty = 0.0
    for step in range(_STEPS):
        _residuals(A, b, low, high, u, rows[_R])
        height, magnitude = _draw_lines(s, rows, shift, offset, eta)
        penalty, exponent = 0.0, _log(height, offset)
        for j in range(len(u)):
            gradient[j] = _dot(A[j], rows[_SLOPE])
            penalty += abs(u[j]) if j < penalised else 0.0
        if excludes(
            low, high, u, penalised, gradient, height, magnitude, exponent, level, shift, offset, eta
        ):
            return _EXCLUDED
        if step == _STEPS - 1 or (step > 0 and penalty - exponent + shift < level):
            break
        price = exponential(exponent, offset)[1]
        if step == 0:
            _set_hessian(A, rows, gradient, price, hessian)
        _newton_step(hessian, gradient, price, penalised, low, high, u)

    for i in range(len(b)):
        rows[_ACTUAL, i] = exponential(shift - rows[_R, i] * rows[_R, i] / 2, offset)[0]
    room = penalty + shift - level
    return FOUND_LOWER if room < 0 and _dot(s, rows[_ACTUAL]) > exponential(room, offset)[0] else SEARCHING


@kernel
def branch(
    A: Floats,
    b: Floats,
    s: Floats,
    penalised: int,
    level: float,
    stack: Floats,
    depth: int,
    nodes: int,
    rows: Floats,
    square: Floats,
) -> tuple[int, int, int]:
    """Work through at most `nodes` boxes. Returns the state, the depth of the stack and the boxes visited.

    Each entry of `stack` is a box's lower corner, its upper corner and a point to begin from. `rows` and
    `square` are scratch space, of shapes (ROW_VALUES, len(b)) and (len(A) + 1, len(A)).
    """
    for visited in range(nodes):
        if depth == 0:
            return SEARCHING, 0, visited
        if depth == len(stack):
            return STUCK, depth, visited
        box, other = stack[depth - 1], stack[depth]
        for j in range(len(A)):  # the free entry holds the widths from before the visit
            other[0, j] = box[1, j] - box[0, j]
        state = _visit(A, b, s, penalised, level, box, rows, square)
        if state == FOUND_LOWER:
            return state, depth, visited + 1
        if state == _EXCLUDED:
            depth -= 1
            continue
        if not len(A):  # the box is a point
            return STUCK, depth, visited + 1
        shrinkage = 0.0
        for j in range(len(A)):
            shrinkage += (other[0, j] - (box[1, j] - box[0, j])) / (other[0, j] + 1e-300)
            other[0, j], other[1, j], other[2, j] = box[0, j], box[1, j], box[2, j]
        if shrinkage > 0.6:  # as good as a cut, so it is tried again as it is
            continue
        cut = _best_cut(A, s, rows, box[0], box[1], box[2])
        middle = (box[0, cut] + box[1, cut]) / 2
        if not box[0, cut] < middle < box[1, cut]:
            return STUCK, depth, visited + 1
        lower_half, upper_half = (other, box) if box[2, cut] < middle else (box, other)
        lower_half[1, cut] = upper_half[0, cut] = middle
        depth += 1
    return SEARCHING, depth, nodes
