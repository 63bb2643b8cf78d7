"""Exact rationals (`fmpq`), balls (`arb`), and the roundings between them and floats.

Vectors and matrices of either are NumPy arrays of objects, so that a proof reads like its formulas.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from lassoref.certificates.errors import TooCoarse

Number = Any  # an fmpq, or an arb that holds the true value
Numbers = NDArray[Any]
Interval = tuple[fmpq, fmpq]

TWO = fmpq(2)
TINY = 2.0**-1022  # more than any one operation loses to underflow
_ROOT_BITS = 128
_precision_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute balls to `bits` bits. FLINT's precision is one global, so threads take turns."""
    with _precision_lock:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def objects(values: Iterable[Any]) -> Numbers:
    return np.fromiter(values, dtype=object)


def exact(value: float) -> fmpq:
    return fmpq(*float(value).as_integer_ratio())


def exacts(values: NDArray[Any]) -> Numbers:
    return objects(fmpq(*value.as_integer_ratio()) for value in values.ravel().tolist()).reshape(values.shape)


def balls(values: NDArray[Any]) -> Numbers:
    return objects(map(arb, values.ravel().tolist())).reshape(values.shape)


def powers_of_two(exponents: NDArray[Any]) -> Numbers:
    return objects(arb((1, exponent)) for exponent in exponents.tolist())


def ends(value: Number) -> tuple[fmpq, fmpq]:
    """Rationals below and above `value`."""
    if not isinstance(value, arb):
        return fmpq(value), fmpq(value)
    if not value.is_finite():
        raise TooCoarse("a ball is unbounded")
    middle, radius = (m * TWO ** int(e) for m, e in (value.mid().man_exp(), value.rad().man_exp()))
    return middle - radius, middle + radius


def sign(value: Number) -> int:
    """−1, 0 or 1. A comparison of balls is true only if it holds throughout them."""
    if value > 0:
        return 1
    if value < 0:
        return -1
    if value == 0:
        return 0
    raise TooCoarse("a ball holds zero")


def nearest(value: fmpq) -> float:
    """The nearest float64, ties to even, which is how Python divides integers. Never −0.0."""
    try:
        return int(value.p) / int(value.q) + 0.0
    except OverflowError:
        return math.inf * sign(value)


def round_down(value: fmpq) -> float:
    near = nearest(value)
    too_high = near == math.inf or (near != -math.inf and exact(near) > value)
    return math.nextafter(near, -math.inf) if too_high else near


def round_up(value: fmpq) -> float:
    return 0.0 - round_down(-value)


def rounded(value: Number, rounding: Callable[[fmpq], float] = nearest) -> float:
    """The rounding of the true value. Roundings are monotone, so a ball's two ends settle it."""
    if not isinstance(value, arb):
        return rounding(fmpq(value))
    low, high = map(rounding, ends(value))
    if low != high:
        raise TooCoarse("a ball holds a rounding boundary")
    return low


def root_bounds(square: fmpq) -> tuple[fmpq, fmpq]:
    """Rationals below and above √square, within 2⁻¹²⁰ of it relatively, and equal if it is a short dyadic."""
    unit = TWO ** ((square.p.bit_length() - square.q.bit_length()) // 2 - _ROOT_BITS)
    low = (square / unit**2).floor().isqrt() * unit
    return low, low if low**2 == square else low + unit
