"""The homotopy's factorisation QᵀR of the active columns, as they enter and leave.

On a large sparse design Q would be far larger than the columns themselves. There the factor is *implicit*: it
holds R⁻ᵀ in place of R, whose row i gives row i of Q as a combination of the active columns. That costs
digits where they are close to dependent, so `is_sound` must be asked on every segment.
"""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast.path_design import Design, add_columns, correlate
from lassoref.fast.vectors import (
    add,
    clear,
    copy,
    delete_column,
    dot,
    lean,
    rotate,
    rotate_entries,
    solve_upper,
)
from lassoref.problems.inputs import Floats, Indices

_FIRST_ROOM = 500  # columns that Q and R hold until they are enlarged
_MOST_GROWTH = 1e5  # of an implicit row of Q: its terms' length over its own
_MOST_DRIFT = 1e-10  # of an active column's correlation from its bound, as a share


class Factor(NamedTuple):
    """On a segment the coefficients are end − μ·slope, and the residual is r + μu."""

    implicit: bool
    Q: Floats  # if implicit, only the row that is entering or leaving
    R: Floats
    active: Indices
    signs: Floats
    q: Floats  # R·end; not kept if implicit
    z: Floats  # R·slope; likewise
    end: Floats
    slope: Floats
    r: Floats
    u: Floats
    work: Floats  # four rows


def empty_factor(y: Floats, room: int, implicit: bool) -> Factor:
    held = min(room, _FIRST_ROOM)
    Q, R = np.empty((1 if implicit else held, len(y))), np.zeros((held, held))
    signs, q, z, end, slope = np.zeros((5, room))
    active, work = np.empty(room, np.intp), np.zeros((4, room))
    return Factor(implicit, Q, R, active, signs, q, z, end, slope, y.copy(), np.zeros(len(y)), work)


def enlarged(factor: Factor) -> Factor:
    more = min(len(factor.R), len(factor.active) - len(factor.R))
    Q = factor.Q if factor.implicit else np.pad(factor.Q, ((0, more), (0, 0)))
    return factor._replace(Q=Q, R=np.pad(factor.R, (0, more)))


@lean
def prepare_entry(design: Design, factor: Factor, size: int, column: int, y_noise: float) -> bool:
    """Write the next row of Q and column of R. False if the column would only fit rounding errors."""
    if size + 1 == len(factor.active):
        return False
    x, taken, active = factor.Q[0 if factor.implicit else size], factor.work[0], factor.active
    active[size], taken[size] = column, 1.0
    clear(x)
    add_columns(design, active[size : size + 1], 1.0, taken[size:], x)
    clear(taken[:size])
    length = design.lengths[column]
    for _ in range(3):
        before = length
        orthogonalise(design, factor, size, x, taken)
        length = math.sqrt(dot(x, x))
        if length > 0.5 * before:
            break
    if factor.implicit:
        for i in range(size):
            factor.R[size, i] = -taken[i] / length
        factor.R[size, size] = 1 / length
    else:
        for i in range(size):
            factor.R[i, size] = taken[i]
        factor.R[size, size] = length
    noise = design.noise[column]
    if length < 1e8 * noise:
        if not factor.implicit:
            solve_upper(factor.R, size, taken)
        for i in range(size):
            noise = math.hypot(noise, taken[i] * design.noise[active[i]])
    if length <= noise:
        return False
    for i in range(len(x)):
        x[i] /= length
    return abs(dot(x, factor.r)) > y_noise


@lean
def enter(factor: Factor, size: int, sign: float, weight: float, b: float) -> None:
    """Add the prepared column, whose product with u is b."""
    x, R = factor.Q[0 if factor.implicit else size], factor.R
    factor.signs[size], q = sign, dot(x, factor.r)
    if factor.implicit:
        z = (sign * weight - b) * R[size, size]
        factor.end[size] = factor.slope[size] = 0.0
        add(q, R[size, : size + 1], factor.end)
        add(z, R[size, : size + 1], factor.slope)
    else:
        z = sign * weight
        for i in range(size):
            z -= R[i, size] * factor.z[i]
        z /= R[size, size]
        factor.q[size], factor.z[size] = q, z
        _solve_segment(factor, size + 1)
    add(-q, x, factor.r)
    add(z, x, factor.u)


@lean
def leave(design: Design, factor: Factor, size: int, place: int) -> None:
    x = factor.Q[0 if factor.implicit else size - 1]
    q, z = _drop_implicit(design, factor, size, place) if factor.implicit else _drop(factor, size, place)
    add(q, x, factor.r)
    add(-z, x, factor.u)
    for i in range(place, size - 1):
        factor.active[i], factor.signs[i] = factor.active[i + 1], factor.signs[i + 1]


@lean
def find_coefficients(design: Design, factor: Factor, size: int, mu: float, coef: Floats) -> None:
    terms = total = 0.0
    for i in range(size):
        coef[i] = factor.end[i] - mu * factor.slope[i]
        terms += abs(factor.end[i]) * design.lengths[factor.active[i]]
        total += abs(coef[i]) * design.lengths[factor.active[i]]
    if terms > 2 * total and not factor.implicit:  # the difference has lost digits
        copy(factor.q[:size], coef)
        add(-mu, factor.z[:size], coef)
        solve_upper(factor.R, size, coef)


@lean
def is_sound(design: Design, factor: Factor, size: int, thorough: bool) -> bool:
    """Whether an implicit factor's last row is accurate and, if `thorough`, u still meets the bounds."""
    b, active, growth = factor.work[1], factor.active[:size], 0.0
    if thorough:
        correlate(design, active, factor.u, factor.u, b, b)
    for i, j in enumerate(active):
        growth += (factor.R[size - 1, i] * design.lengths[j]) ** 2
        if thorough and abs(factor.signs[i] * b[i] - design.weights[j]) > _MOST_DRIFT * design.weights[j]:
            return False
    return growth < _MOST_GROWTH**2


@lean
def orthogonalise(design: Design, factor: Factor, size: int, x: Floats, taken: Floats) -> None:
    """Take from x its part in the span. `taken` gains its amounts of Q's rows or, if implicit, of columns."""
    _remove_basis(design, x)
    products, amounts, active = factor.work[1], factor.work[2], factor.active[:size]
    if not factor.implicit:
        _sweep(factor.Q, size, factor.implicit, x, x, products)
        add(1.0, products[:size], taken)
        return
    correlate(design, active, x, x, products, products)
    length, needed = math.sqrt(dot(x, x)), False
    for i, j in enumerate(active):
        needed |= abs(products[i]) > 0.5 * design.noise[j] * length
    if needed:
        clear(amounts[:size])
        _sweep(factor.R, size, factor.implicit, products, amounts, factor.work[3])
        add_columns(design, active, 1.0, amounts, x)
        _remove_basis(design, x)
        add(-1.0, amounts[:size], taken)


@lean
def _remove_basis(design: Design, x: Floats) -> None:
    for i in range(len(design.basis)):
        add(-dot(design.basis[i], x), design.basis[i], x)


@lean
def _sweep(M: Floats, size: int, lower: bool, source: Floats, target: Floats, products: Floats) -> None:
    """products = M·source and target −= Mᵀ·products, by fours of rows, so that M is fetched once."""
    whole = size - size % 4
    for i in range(0, whole, 4):
        m0, m1, m2, m3 = M[i], M[i + 1], M[i + 2], M[i + 3]
        width = i + 4 if lower else len(m0)
        p0 = p1 = p2 = p3 = 0.0
        for j in range(width):
            p0 += m0[j] * source[j]
            p1 += m1[j] * source[j]
            p2 += m2[j] * source[j]
            p3 += m3[j] * source[j]
        for j in range(width):
            target[j] -= p0 * m0[j] + p1 * m1[j] + p2 * m2[j] + p3 * m3[j]
        products[i], products[i + 1], products[i + 2], products[i + 3] = p0, p1, p2, p3
    for i in range(whole, size):
        row = M[i, : i + 1 if lower else M.shape[1]]
        products[i] = dot(row, source)
        add(-products[i], row, target)


@lean
def _solve_segment(factor: Factor, size: int) -> None:
    """Two back substitutions in one pass over R."""
    for i in range(size - 1, -1, -1):
        row, ends, slopes = factor.R[i, i + 1 : size], factor.end[i + 1 :], factor.slope[i + 1 :]
        first = second = 0.0
        for j in range(len(row)):
            first += row[j] * ends[j]
            second += row[j] * slopes[j]
        factor.end[i] = (factor.q[i] - first) / factor.R[i, i]
        factor.slope[i] = (factor.z[i] - second) / factor.R[i, i]


@lean
def _drop(factor: Factor, size: int, place: int) -> tuple[float, float]:
    """Rotate the direction that is lost into Q's last row, and return its entries of q and z."""
    cosines, sines = factor.work[1], factor.work[2]
    delete_column(factor.R, size, place, cosines, sines)
    rotate_entries(factor.q, size, place, cosines, sines)
    rotate_entries(factor.z, size, place, cosines, sines)
    for i in range(place, size - 1):
        rotate(cosines[i], sines[i], factor.Q[i], factor.Q[i + 1])
    _solve_segment(factor, size - 1)
    return factor.q[size - 1], factor.z[size - 1]


@lean
def _drop_implicit(design: Design, factor: Factor, size: int, place: int) -> tuple[float, float]:
    """The same, by rotating all rows' shares of the leaving column into one row, `lost`."""
    R, lost = factor.R, factor.work[0, :size]
    clear(lost)
    copy(R[place, : place + 1], lost)
    for i in range(place + 1, size):
        pivot = math.hypot(lost[place], R[i, place])
        cosine, sine = lost[place] / pivot, R[i, place] / pivot
        _rotate_into(cosine, sine, lost[:place], R[i], R[i - 1])
        _rotate_into(cosine, sine, lost[place + 1 : i + 1], R[i, place + 1 :], R[i - 1, place:])
        lost[place] = pivot
    clear(factor.Q[0])
    add_columns(design, factor.active[:size], 1.0, lost, factor.Q[0])
    _remove_basis(design, factor.Q[0])
    q, z = factor.end[place] / lost[place], factor.slope[place] / lost[place]
    add(-q, lost, factor.end)
    add(-z, lost, factor.slope)
    for i in range(place, size - 1):
        factor.end[i], factor.slope[i] = factor.end[i + 1], factor.slope[i + 1]
    return q, z


@lean
def _rotate_into(cosine: float, sine: float, a: Floats, b: Floats, new_b: Floats) -> None:
    for i in range(len(a)):
        a[i], new_b[i] = cosine * a[i] + sine * b[i], cosine * b[i] - sine * a[i]
