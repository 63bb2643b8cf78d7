"""Products with X in double-double arithmetic, about 32 digits. A vector is two rows, high and low."""

from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from lassoref.kernels import helper, kernel
from lassoref.problems.inputs import Floats, Indices, Matrix, read_only


def widen(vector: Floats) -> Floats:
    return np.array([vector, np.zeros(len(vector))])


def add_product(X: Matrix, vector: Floats, total: Floats) -> None:
    """total += X·vector"""
    if isinstance(X, np.ndarray):
        by_rows = abs(X.strides[1]) <= abs(X.strides[0])
        _add_dense(read_only(X if by_rows else X.T), by_rows, vector, total)
    else:
        _add_sparse(*map(read_only, (X.data, X.indices, X.indptr)), X.format == "csr", vector, total)


@kernel
def add_scaled(factors: Floats, vector: Floats, total: Floats) -> None:
    """total += factors∘vector"""
    for i in range(len(factors)):
        total[0, i], total[1, i] = _add(total[0, i], total[1, i], factors[i], vector[0, i], vector[1, i])


@intrinsic
def _fused(_context: Any, a: Any, b: Any, c: Any) -> Any:
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda _context, builder, _signature, arguments: builder.fma(*arguments)


if config.DISABLE_JIT:
    from fractions import Fraction

    def _fused(a: float, b: float, c: float) -> float:
        return float(Fraction(a) * Fraction(b) + Fraction(c)) if np.isfinite([a, b, c]).all() else np.nan


@helper(forceinline=True)
def _add(high: float, low: float, x: float, v_high: float, v_low: float) -> tuple[float, float]:
    product = x * v_high
    total = high + product
    part = total - high
    low += (high - (total - part)) + (product - part) + (_fused(x, v_high, -product) + x * v_low)
    high = total + low
    part = high - total
    return high, (total - (high - part)) + (low - part)


@kernel
def _add_dense(lines: Floats, by_rows: bool, vector: Floats, total: Floats) -> None:
    for line in range(lines.shape[0]):
        if by_rows:
            high, low = total[0, line], total[1, line]
            for j in range(lines.shape[1]):
                if vector[0, j] != 0:
                    high, low = _add(high, low, lines[line, j], vector[0, j], vector[1, j])
            total[0, line], total[1, line] = high, low
        elif vector[0, line] != 0:
            high, low = vector[0, line], vector[1, line]
            for i in range(lines.shape[1]):
                total[0, i], total[1, i] = _add(total[0, i], total[1, i], lines[line, i], high, low)


@kernel
def _add_sparse(
    data: Floats, indices: Indices, indptr: Indices, by_rows: bool, vector: Floats, total: Floats
) -> None:
    for line in range(len(indptr) - 1):
        for k in range(indptr[line], indptr[line + 1]):
            i, j = (line, np.intp(indices[k])) if by_rows else (np.intp(indices[k]), line)
            total[0, i], total[1, i] = _add(total[0, i], total[1, i], data[k], vector[0, j], vector[1, j])
