"""Compiled vector and triangular-matrix operations, for sizes at which a BLAS call costs more than its work.

Loops run from zero over slices, because Numba does not vectorise an index that might be negative.
"""

import math
from functools import partial

from lassoref.kernels import helper, helper_by_class
from lassoref.problems.inputs import Floats

# For helpers that allocate nothing: without reference counts, taking a slice is free.
lean = partial(helper, reorder=True, _nrt=False)
lean_by_class = partial(helper_by_class, reorder=True, _nrt=False, forceinline=True)


@lean
def dot(a: Floats, b: Floats) -> float:
    """Over the length of `a`."""
    total = b.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@lean
def add(factor: float, source: Floats, target: Floats) -> None:
    """target += factor·source, over the length of `source`."""
    rounded = target.dtype.type(factor)
    for i in range(len(source)):
        target[i] += rounded * source[i]


@lean
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@lean
def clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0.0


@lean
def rotate(cosine: float, sine: float, a: Floats, b: Floats) -> None:
    for i in range(len(a)):
        a[i], b[i] = cosine * a[i] + sine * b[i], cosine * b[i] - sine * a[i]


@lean
def solve_upper(R: Floats, size: int, x: Floats) -> None:
    """x ← R⁻¹x, for the leading `size` rows and columns of an upper triangle."""
    for i in range(size - 1, -1, -1):
        x[i] = (x[i] - dot(R[i, i + 1 : size], x[i + 1 :])) / R[i, i]


@lean
def solve_lower(R: Floats, size: int, x: Floats) -> None:
    """x ← R⁻ᵀx."""
    for i in range(size):
        x[i] /= R[i, i]
        add(-x[i], R[i, i + 1 : size], x[i + 1 :])


@lean
def delete_column(R: Floats, size: int, column: int, cosines: Floats, sines: Floats) -> None:
    """Delete a column of an upper triangle. Rotation i, from `column` on, mixed rows i and i + 1."""
    for i in range(size):
        row = R[i, max(column, i - 1) : size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(column, size - 1):
        length = math.hypot(R[i, i], R[i + 1, i])
        cosines[i], sines[i] = R[i, i] / length, R[i + 1, i] / length
        rotate(cosines[i], sines[i], R[i, i : size - 1], R[i + 1, i:])


@lean
def rotate_entries(x: Floats, size: int, column: int, cosines: Floats, sines: Floats) -> None:
    """Give a vector the rotations of `delete_column`."""
    for i in range(column, size - 1):
        x[i], x[i + 1] = cosines[i] * x[i] + sines[i] * x[i + 1], cosines[i] * x[i + 1] - sines[i] * x[i]
