"""A float matrix that multiplies vectors of balls at the speed of BLAS. docs/proofs.md has the argument."""

from collections import defaultdict

import numpy as np
from flint import arb, ctx

from lassoref.certificates.arithmetic import Numbers, balls, objects, powers_of_two
from lassoref.certificates.errors import TooCoarse
from lassoref.certificates.products import Digits, carried, column_exponents, digit_length, matrix_digits
from lassoref.problems.columns import row_blocks
from lassoref.problems.inputs import Floats, Matrix

_FLOAT32_BITS = 24
_MOST_PLACES = 8  # each is kept, and takes half as much memory as X


class DigitMatrix:
    """X = D·diag(2^exponents), where D has entries below 1 and is held as digits."""

    def __init__(self, X: Matrix) -> None:
        self.shape, self.bits = X.shape, min(digit_length(max(X.shape), None), _FLOAT32_BITS)
        exponents = column_exponents(X)
        self.scales = powers_of_two(exponents)
        self.blocks: list[tuple[slice, Digits]] = []
        self.row_counts, self.column_counts = np.zeros(X.shape[0]), np.zeros(X.shape[1])
        for block in row_blocks(X.T):
            part = X[:, block]
            digits = matrix_digits(part, exponents[block], self.bits)
            if max(digits, default=0) > _MOST_PLACES:
                raise TooCoarse("a column spans too many orders of magnitude")
            self.blocks.append((block, {place: digit.astype(np.float32) for place, digit in digits.items()}))
            nonzero = part != 0
            self.row_counts += nonzero @ np.ones(part.shape[1])
            self.column_counts[block] = np.ones(part.shape[0]) @ nonzero

    def times(self, v: Numbers) -> Numbers:
        """Balls that hold Xv."""
        vector, sums = _FixedPoint(v * self.scales, self.bits), self._zeros(self.shape[0])
        for block, digits in self.blocks:
            for place, digit in digits.items():
                sums[place] += digit @ vector.digits[block]
        return vector.product(sums, self.row_counts)

    def transposed_times(self, v: Numbers) -> Numbers:
        """Balls that hold Xᵀv."""
        vector, sums = _FixedPoint(v, self.bits), self._zeros(self.shape[1])
        for block, digits in self.blocks:
            for place, digit in digits.items():
                sums[place][block] = digit.T @ vector.digits
        return vector.product(sums, self.column_counts) * self.scales

    def _zeros(self, length: int) -> dict[int, Floats]:
        return defaultdict(lambda: np.zeros((length, _places(self.bits))))


class _FixedPoint:
    """Each entry of v is within `error` of unit·Σₖ digits[:, k]·2^(k·bits), with no digit above 2^bits."""

    def __init__(self, v: Numbers, bits: int) -> None:
        if not all(value.is_finite() for value in v):
            raise TooCoarse("a ball is unbounded")
        mantissa, exponent = max(value.abs_upper() for value in v).man_exp()
        self.bits, places = bits, _places(bits)
        self.exponent = int(exponent) + mantissa.bit_length() - places * bits
        whole = objects(_floor(value, self.exponent) for value in v)
        self.error = max(value.rad() for value in v) + (arb((1, self.exponent)) if mantissa else 0)
        lower = [(whole >> k * bits) & (2**bits - 1) for k in range(places - 1)]
        self.digits = np.column_stack([*lower, whole >> (places - 1) * bits]).astype(float)

    def product(self, sums: dict[int, Floats], counts: Floats) -> Numbers:
        """From each place of D times `digits`. `counts` are the terms in each sum, and so bound Σ|D|."""
        totals: Digits = defaultdict(int)
        for place, terms in sums.items():
            for k, column in enumerate(terms.T):
                totals[place - k] += column.astype(np.int64)
        whole, last = carried(totals, self.bits, counts.shape)
        unit = arb((1, self.exponent - last * self.bits))
        return balls(whole) * unit + balls(counts) * self.error * arb(0, 1)


def _places(bits: int) -> int:
    return int(ctx.prec) // bits + 1


def _floor(value: arb, unit: int) -> int:
    """⌊its middle / 2^unit⌋"""
    mantissa, exponent = map(int, value.mid().man_exp())
    return mantissa << exponent - unit if exponent >= unit else mantissa >> unit - exponent
