"""The homotopy's products with the design, and the screening that spares it most of them.

Column j can enter only where |zⱼᵀθ| reaches wⱼ, with θ the residual over μ. So a column that falls short by s
needs no further look until θ has travelled s/‖zⱼ‖. That is Cauchy-Schwarz, and misses nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lassoref.fast.reduction import Reduction
from lassoref.fast.vectors import add, lean
from lassoref.problems.inputs import Floats, Indices

_NEAR = 0.999  # the share of its bound from which a column is looked at on every segment


class Design(NamedTuple):
    """The columns of a `Reduction` in CSC form. Dense ones leave `rows` empty."""

    values: Floats
    rows: NDArray[np.uint32]
    starts: Indices
    basis: Floats
    weights: Floats
    lengths: Floats
    noise: Floats


class Watch(NamedTuple):
    """The columns that matter on this segment, the active ones first, and when the others will."""

    columns: Indices
    a: Floats  # a listed column's correlation is a + μb
    b: Floats
    events: Floats  # the μ at which it would enter or leave; negative if it was turned away
    due: Floats  # for every column, the travel of θ at which to list it; nan if it is listed or never enters


def lay_out(data: Reduction, weights: Floats) -> tuple[Design, Watch]:
    Z = data.matrix
    m, p = Z.shape
    if sparse.issparse(Z):
        columns = Z.data, Z.indices.astype(np.uint32), Z.indptr.astype(np.intp)
    else:
        columns = Z.ravel("F"), np.empty(0, np.uint32), m * np.arange(p + 1)
    design = Design(*columns, np.ascontiguousarray(data.basis), weights, data.lengths, data.noise)
    due = np.where(data.noise < math.inf, -math.inf, math.nan)
    return design, Watch(np.empty(p + 1, np.intp), np.empty(p), np.empty(p), np.empty(p), due)


@lean
def correlate(design: Design, columns: Indices, r: Floats, u: Floats, a: Floats, b: Floats) -> None:
    """The products of these columns with r and u."""
    for place in range(len(columns)):
        start, stop = design.starts[columns[place]], design.starts[columns[place] + 1]
        values, first, second = design.values[start:stop], 0.0, 0.0
        if len(design.rows):
            rows = design.rows[start:stop]
            for i in range(len(values)):
                first += values[i] * r[rows[i]]
                second += values[i] * u[rows[i]]
        else:
            for i in range(len(values)):
                first += values[i] * r[i]
                second += values[i] * u[i]
        a[place], b[place] = first, second


@lean
def add_columns(design: Design, columns: Indices, factor: float, amounts: Floats, x: Floats) -> None:
    """x += factor·Σ amount·column."""
    for place in range(len(columns)):
        start, stop = design.starts[columns[place]], design.starts[columns[place] + 1]
        values, amount = design.values[start:stop], factor * amounts[place]
        if len(design.rows):
            rows = design.rows[start:stop]
            for i in range(len(values)):
                x[rows[i]] += amount * values[i]
        else:
            add(amount, values, x)


@lean
def list_due(design: Design, watch: Watch, count: int, travel: float, r: Floats, u: Floats) -> int:
    """Lengthen the list by the columns that may reach their bound within this travel."""
    columns, due, first = watch.columns, watch.due, count
    for j in range(len(due)):
        columns[count] = j
        count += due[j] <= travel
    for j in columns[first:count]:
        due[j] = math.nan
    correlate(design, columns[first:count], r, u, watch.a[first:], watch.b[first:])
    return count


@lean
def postpone(design: Design, watch: Watch, first: int, count: int, mu: float, travel: float) -> None:
    """Give these listed columns their next turn, from where they stand at μ."""
    for place in range(first, count):
        j = watch.columns[place]
        slack = _NEAR * design.weights[j] - abs(watch.a[place] / mu + watch.b[place])
        far = slack > 0 and watch.events[place] >= 0
        watch.due[j] = travel + slack / design.lengths[j] if far else -math.inf
