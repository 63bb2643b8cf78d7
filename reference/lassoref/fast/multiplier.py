"""The search for the μ at which a penalised answer has a given norm."""

import math
from collections.abc import Callable
from typing import NamedTuple


class Ball(NamedTuple):
    """Asks for the μ ≥ floor at which the norm is within the share `slack` of the radius."""

    radius: float
    floor: float
    slack: float


def find_multiplier(norm_at: Callable[[float], float], ball: Ball, mu: float, noise: float) -> float:
    """By guarded secants on a decreasing norm. The result is the last μ tried.

    The search also ends on stalling within the share `noise` of the radius, or when the norm is NaN.
    """
    radius, floor, slack = ball
    low, high, previous, stride, surprises = 0.0, math.inf, None, 0.0, 0
    for attempt in range(60):
        excess = norm_at(mu) / radius - 1
        if not abs(excess) > slack or (excess < 0 and mu <= floor):
            break
        low, high = (mu, high) if excess > 0 else (low, mu)
        if previous is not None and abs(excess) > 0.5 * abs(previous[1]) and abs(excess) < noise:
            surprises += 1
        if high - low <= 4e-16 * low or attempt == 59 or surprises == 3:
            break
        stride = min(max(3 * stride, min(abs(excess), 0.5)), 9.0)
        guess = mu * (1 + stride) if excess > 0 else mu / (1 + stride)
        if previous is not None and (excess - previous[1]) * (mu - previous[0]) < 0:
            secant = mu - excess * (mu - previous[0]) / (excess - previous[1])
            guess = min(max(secant, mu / 10), mu * 10)
        if not low < guess < high or (attempt > 8 and attempt % 3 == 0 and 0 < low < high < math.inf):
            guess = 2 * low if high == math.inf else math.sqrt(low) * math.sqrt(high) if low else high / 2
        previous, mu = (mu, excess), max(guess, floor)
    return mu
