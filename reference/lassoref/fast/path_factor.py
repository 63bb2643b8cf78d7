"""The homotopy's linear algebra: products with the design, and a QR factorisation of the active columns."""

import math
from typing import NamedTuple

from lassoref.fast.vectors import (
    add,
    clear,
    delete_column,
    dot,
    lean,
    rotate,
    rotate_entries,
    solve_upper,
)
from lassoref.problems.inputs import Floats, Indices


class Design(NamedTuple):
    dense: Floats  # empty if the design is sparse
    data: Floats
    indices: Indices
    indptr: Indices
    basis: Floats
    weights: Floats
    lengths: Floats
    noise: Floats


class Factor(NamedTuple):
    Q: Floats
    R: Floats
    active: Indices
    signs: Floats
    q: Floats  # Qy
    z: Floats
    r: Floats
    u: Floats


@lean
def correlate(design: Design, r: Floats, u: Floats, a: Floats, b: Floats) -> None:
    Z = design.dense
    if len(design.indptr):
        for j in range(len(a)):
            first = second = 0.0
            for k in range(design.indptr[j], design.indptr[j + 1]):
                first += design.data[k] * r[design.indices[k]]
                second += design.data[k] * u[design.indices[k]]
            a[j], b[j] = first, second
        return
    clear(a)
    clear(b)
    whole = len(Z) - len(Z) % 4
    for i in range(0, whole, 4):
        r0, r1, r2, r3, u0, u1, u2, u3 = (
            r[i],
            r[i + 1],
            r[i + 2],
            r[i + 3],
            u[i],
            u[i + 1],
            u[i + 2],
            u[i + 3],
        )
        z0, z1, z2, z3 = Z[i], Z[i + 1], Z[i + 2], Z[i + 3]
        for j in range(len(a)):
            x0, x1, x2, x3 = z0[j], z1[j], z2[j], z3[j]
            a[j] += r0 * x0 + r1 * x1 + r2 * x2 + r3 * x3
            b[j] += u0 * x0 + u1 * x1 + u2 * x2 + u3 * x3
    for i in range(whole, len(Z)):
        add(r[i], Z[i], a)
        add(u[i], Z[i], b)


@lean
def orthogonalise(basis: Floats, Q: Floats, size: int, x: Floats, coordinates: Floats) -> None:
    for i in range(len(basis)):
        add(-dot(basis[i], x), basis[i], x)
    for i in range(size):
        along = dot(Q[i], x)
        add(-along, Q[i], x)
        coordinates[i] += along


@lean
def prepare_entry(
    design: Design, factor: Factor, size: int, column: int, y_noise: float, work: Floats
) -> bool:
    """Write the next row of Q and column of R. False if the column would only fit rounding errors."""
    if size + 1 == len(factor.Q):
        return False
    x = factor.Q[size]
    clear(x)
    for i in range(len(design.dense)):
        x[i] = design.dense[i, column]
    if len(design.indptr):
        for k in range(design.indptr[column], design.indptr[column + 1]):
            x[design.indices[k]] = design.data[k]
    clear(work[:size])
    length = design.lengths[column]
    for _ in range(3):
        before = length
        orthogonalise(design.basis, factor.Q, size, x, work)
        length = math.sqrt(dot(x, x))
        if length > 0.5 * before:
            break
    for i in range(size):
        factor.R[i, size] = work[i]
    factor.R[size, size] = length
    noise = design.noise[column]
    if length < 1e8 * noise:
        solve_upper(factor.R, size, work)
        for i in range(size):
            noise = math.hypot(noise, work[i] * design.noise[factor.active[i]])
    if length <= noise:
        return False
    for i in range(len(x)):
        x[i] /= length
    return abs(dot(x, factor.r)) > y_noise


@lean
def enter(factor: Factor, size: int, column: int, sign: float, weight: float) -> None:
    rest = sign * weight
    for i in range(size):
        rest -= factor.R[i, size] * factor.z[i]
    factor.active[size], factor.signs[size] = column, sign
    factor.q[size], factor.z[size] = dot(factor.Q[size], factor.r), rest / factor.R[size, size]
    add(-factor.q[size], factor.Q[size], factor.r)
    add(factor.z[size], factor.Q[size], factor.u)


@lean
def leave(factor: Factor, size: int, place: int, cosines: Floats, sines: Floats) -> None:
    delete_column(factor.R, size, place, cosines, sines)
    rotate_entries(factor.q, size, place, cosines, sines)
    rotate_entries(factor.z, size, place, cosines, sines)
    for i in range(place, size - 1):
        rotate(cosines[i], sines[i], factor.Q[i], factor.Q[i + 1])
        factor.active[i], factor.signs[i] = factor.active[i + 1], factor.signs[i + 1]
    add(factor.q[size - 1], factor.Q[size - 1], factor.r)
    add(-factor.z[size - 1], factor.Q[size - 1], factor.u)
