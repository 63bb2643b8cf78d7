"""The inequalities by which branch and bound drops a box. docs/md-lasso.md accounts for each rounding.

Units are such that c = 1 and the penalty is Σ|uⱼ| over the first `penalised` coordinates. A point is no lower
than `level` exactly if exp(penalty − level) ≥ Σ sᵢ exp(−rᵢ²/2). Both sides are multiplied by exp(`shift`)
against underflow, and have `offset` (0 or 1) taken off against cancellation.

Only +, −, ×, ÷ and comparisons are used, never fused or reordered, so every machine computes the same bits.
"""

import math

import numpy as np
from flint import arb

from lassoref.certificates.arithmetic import precision
from lassoref.kernels import helper
from lassoref.problems.inputs import Floats

LARGEST = 2.0**300  # no input is larger, so nothing here overflows
_UNDERFLOW = 2.0**-350
# Nothing compiled here allocates, and without reference counts (_nrt) a slice costs nothing.
inlined = helper(forceinline=True, _nrt=False)

with precision(128):
    _EXPONENTIALS = np.array([float((arb(-i) / 8).exp()) for i in range(8 * 700)] + [0.0])
_TAYLOR = tuple(1 / math.factorial(power) for power in range(9, 0, -1))


@inlined
def exponential(x: float, offset: float) -> tuple[float, float]:
    """exp(x) − offset and exp(x), for x ≤ 0, each within 2⁻⁴⁶ of itself or within exp(−699)."""
    x = min(max(x, -700.0), 0.0)
    place = np.int32(0.5 - 8.0 * x)
    rest = x + place / 8.0
    series = 0.0
    for coefficient in _TAYLOR:
        series = (series + coefficient) * rest
    power = _EXPONENTIALS[np.uint32(place)]
    return (power - offset) + power * series, power + power * series


@inlined
def relative_error(A: Floats, shift: float) -> float:
    """η, at least four times the relative error of any term in these bounds."""
    return (A.shape[0] + A.shape[1] + 4096 + shift) * 2.0**-50


@inlined
def spend_penalty(low: Floats, high: Floats, penalised: int, level: float, eta: float) -> float:
    """Shrink the box to where the penalty alone is below `level`. Returns a lower bound on the penalty."""
    least = 0.0
    for j in range(penalised):
        least += max(low[j], -high[j], 0.0)
    spare = max(level * (1 + eta) - least, 0.0)
    for j in range(penalised):
        reach = max(low[j], -high[j], 0.0) + spare
        low[j], high[j] = max(low[j], -reach), min(high[j], reach)
    return least


@inlined
def residual_ranges(
    A: Floats, b: Floats, low: Floats, high: Floats, eta: float, r_low: Floats, r_high: Floats, sizes: Floats
) -> float:
    """Enclose each residual b − Aᵀu over the box. Returns the least r²/2 in those ranges."""
    for i in range(len(b)):
        r_low[i], r_high[i], sizes[i] = b[i], b[i], abs(b[i]) + _UNDERFLOW
    for j in range(len(A)):
        one_end, other_end = low[j], high[j]
        for i in range(len(b)):
            one, other = A[j, i] * one_end, A[j, i] * other_end
            r_low[i] -= max(one, other)
            r_high[i] -= min(one, other)
            sizes[i] += max(abs(one), abs(other))
    nearest = math.inf
    for i in range(len(b)):
        r_low[i] -= eta * sizes[i]
        r_high[i] += eta * sizes[i]
        nearest = min(nearest, max(r_low[i], -r_high[i], 0.0))
    return nearest * nearest / 2


@inlined
def line_height(
    r: float,
    slope: float,
    low: float,
    at_low: float,
    high: float,
    at_high: float,
    touch: float,
    at_touch: float,
    tangent: float,
    eta: float,
) -> float:
    """The height at r of a line of any `slope` that lies above the bell curve on [low, high].

    The curve is convex outside [−1, 1], where the range's ends decide. Inside it lies below its `tangent` at
    `touch`, which may be any point of both intervals.
    """
    height = max(_upper_sum(at_low, slope * (r - low), eta), _upper_sum(at_high, slope * (r - high), eta))
    left, right = max(low, -1.0), min(high, 1.0)
    overhang = max((tangent - slope) * (left - touch), (tangent - slope) * (right - touch))
    overhang += eta * abs(tangent) * (right - left)
    inside = _upper_sum(at_touch, slope * (r - touch), eta) + overhang
    return max(height, inside) if left <= right else height


@inlined
def _upper_sum(one: float, other: float, eta: float) -> float:
    return one + other + eta * (abs(one) + abs(other))


@inlined
def excludes(
    low: Floats,
    high: Floats,
    u: Floats,
    penalised: int,
    gradient: Floats,
    height: float,
    magnitude: float,
    exponent: float,
    level: float,
    shift: float,
    offset: float,
    eta: float,
) -> bool:
    """Whether no point of the box is below `level`. If not, the box loses the parts of which that is true.

    The rows' side is at most height − gradient·(v − u) at any v in the box, within η·`magnitude`. The other
    side is convex, and so above its tangent at any `exponent` ≤ 0.
    """
    if not eta < 2.0**-20:
        return False
    start, price = exponential(exponent, offset)
    margin = start + price * (shift - level - exponent) - height
    magnitude += abs(start) + price * (shift + level - exponent)
    for j in range(len(u)):
        cost = price if j < penalised else 0.0
        margin += _least(low[j], high[j], gradient[j], cost) - gradient[j] * u[j]
        magnitude += cost * max(-low[j], high[j])
    margin -= eta * magnitude + _UNDERFLOW
    if margin >= 0:
        return True
    for j in range(len(u)):
        cost = price if j < penalised else 0.0
        enough = _least(low[j], high[j], gradient[j], cost) - margin
        if gradient[j] + cost > 0:
            high[j] = max(low[j], min(high[j], enough / (gradient[j] + cost)))
        if gradient[j] - cost < 0:
            low[j] = min(high[j], max(low[j], enough / (gradient[j] - cost)))
    return False


@inlined
def _least(low: float, high: float, slope: float, cost: float) -> float:
    """The minimum of slope·v + cost·|v| on [low, high]."""
    ends = min(slope * low + cost * abs(low), slope * high + cost * abs(high))
    return min(ends, 0.0) if low < 0 < high else ends
