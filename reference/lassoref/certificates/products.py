"""Aᵀ·diag(s)·B for float matrices, exactly.

Each column is cut into digits so short that every sum of their products is an integer below 2⁵³.
Floating-point multiplication then makes no error, in whatever order BLAS adds.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from lassoref.certificates.arithmetic import TWO, exacts
from lassoref.certificates.errors import Undecided
from lassoref.problems.columns import column_peaks, dense, row_blocks
from lassoref.problems.inputs import Floats, Matrix, is_sparse

MAX_PRODUCT_BITS = 2**31  # entries × bits of a product with several columns: a few gigabytes of memory
_FEW_ENTRIES = 300  # below this, plain rationals are quicker than digits
Digits = dict[int, Any]  # place d holds the multiples of 2^(exponent − d·bits)


def exact_product(A: Matrix, B: Matrix, s: Floats | None = None) -> fmpq_mat:
    rows = A.shape[0]
    if rows * max(A.shape[1], B.shape[1]) <= _FEW_ENTRIES:
        left = exacts(dense(A))
        right = left if B is A else exacts(dense(B))
        right = right if s is None else right * exacts(s)[:, None]
        return fmpq_mat(left.T.tolist()) * fmpq_mat(right.tolist())

    bits = digit_length(rows, s)
    a_exponents, b_exponents = column_exponents(A), column_exponents(B)
    s_exponent = 0 if s is None else int(np.frexp(s.max())[1])
    exponents = np.add.outer(a_exponents, b_exponents) + s_exponent
    totals: Digits = defaultdict(int)
    for block in row_blocks(A, B):
        left_digits = matrix_digits(A[block], a_exponents, bits)
        symmetric = B is A and s is None
        s_digits = None if s is None else _digits(s[block], s_exponent, bits)
        right_digits = left_digits if symmetric else matrix_digits(B[block], b_exponents, bits, s_digits)
        _require_room(exponents, bits * (max(left_digits, default=0) + max(right_digits, default=0)))
        for i, left in left_digits.items():
            for j, right in right_digits.items():
                if j >= i or not symmetric:
                    term = dense(left.T @ right).astype(np.int64)
                    # At most 2¹⁰ pairs of places share a total, so int64 holds it.
                    totals[i + j] += term + term.T if symmetric and j > i else term
    return _assemble(totals, bits, exponents)


def column_exponents(M: Matrix) -> NDArray[Any]:
    peaks = column_peaks(M)
    if not np.isfinite(peaks).all():  # its digits would never end
        raise ValueError("X was changed after the problem was built, and is no longer finite")
    return np.frexp(peaks)[1]


def _require_room(exponents: NDArray[Any], depth: int) -> None:
    bits = depth + int(np.ptp(exponents))
    if exponents.shape[1] > 1 and exponents.size * bits > MAX_PRODUCT_BITS:
        raise Undecided(
            f"the data span so many orders of magnitude that the proof needs {exponents.size:,} inner "
            f"products of {bits:,} bits, and the limit is {MAX_PRODUCT_BITS:,} bits in all"
        )


def digit_length(rows: int, s: Floats | None) -> int:
    """The most bits for which terms·2^(factors·bits) ≤ 2⁵³. It is at least 4 for up to 2³¹ rows."""
    if s is None:
        return (53 - rows.bit_length()) // 2
    exponents = np.frexp(s[s > 0])[1]
    places_of_s = (int(np.ptp(exponents)) + 53) // 4 + 1
    return (53 - (rows * places_of_s).bit_length()) // 3


def _digits(values: Floats, exponents: Any, bits: int) -> Digits:
    """Integers below 2^bits such that values = Σ digits[d]·2^(exponents − d·bits)."""
    digits, place = {}, 0
    while values.any():
        place += 1
        shift = place * bits - exponents
        digit = np.trunc(np.ldexp(values, shift))
        if digit.any():
            digits[place] = digit
            values = values - np.ldexp(digit, -shift)  # removes leading bits, so it is exact
    return digits


def matrix_digits(M: Matrix, exponents: NDArray[Any], bits: int, s_digits: Digits | None = None) -> Digits:
    """The digits of M or, multiplied out but not carried, those of diag(s)·M."""
    sparse = is_sparse(M)
    M = M.tocsr() if sparse else M
    digits = _digits(M.data, exponents[M.indices], bits) if sparse else _digits(M, exponents, bits)
    if s_digits is not None:
        weighted: Digits = defaultdict(int)
        for i, s_digit in s_digits.items():
            factor = np.repeat(s_digit, np.diff(M.indptr)) if sparse else s_digit[:, None]
            for j, digit in digits.items():
                weighted[i + j] += factor * digit
        digits = weighted
    if sparse:
        return {place: type(M)((digit, M.indices, M.indptr), M.shape) for place, digit in digits.items()}
    return digits


def carried(totals: Digits, bits: int, shape: tuple[int, ...]) -> tuple[NDArray[Any], int]:
    """Python integers `whole` and a place `last`, with Σ totals[d]·2^(−d·bits) = whole·2^(−last·bits)."""
    whole, last = np.zeros(shape, object), min(totals, default=0)
    for place in sorted(totals):
        whole, last = (whole << bits * (place - last)) + totals[place], place
    return whole, last


def _assemble(totals: Digits, bits: int, exponents: NDArray[Any]) -> fmpq_mat:
    """Σ totals[d]·2^(exponents − d·bits)."""
    whole, last = carried(totals, bits, exponents.shape)
    lowest = int(exponents.min())
    whole <<= exponents - lowest
    return fmpq_mat(fmpz_mat(*whole.shape, whole.ravel().tolist())) * TWO ** (lowest - bits * last)
