"""The working set's columns as compiled code sees them: what a step in b does to a state, and back.

The state is a change, beside exact first correlations. That lets single-precision columns refine an answer.
"""

from typing import Any, NamedTuple

from lassoref.fast.vectors import add, dot, lean_by_class
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices


class DenseColumns(NamedTuple):
    """The state is the change in the residual or, with a Gram matrix, in the correlations."""

    matrix: Floats  # a row for each column
    is_gram: bool


class SparseColumns(NamedTuple):
    """The state is the change in the residual, then its coordinates along the basis to project out."""

    values: Floats
    rows: Indices
    spans: Indices  # where each column starts and ends in `values`
    scale: Floats
    along_basis: Floats
    n: int
    is_gram: bool = False


Columns = Any  # either of the two


def state_length(columns: Columns) -> int:
    dense = isinstance(columns, DenseColumns)
    return columns.matrix.shape[1] if dense else columns.n + columns.along_basis.shape[1]


@lean_by_class
def correlation(columns: DenseColumns, state: Floats, j: int) -> float:
    """The change in column j's correlation."""
    return state[j] if columns.is_gram else dot(columns.matrix[j], state)


@correlation.register
def _(columns: SparseColumns, state: Floats, j: int) -> float:
    values, rows, along, total = columns.values, columns.rows, columns.along_basis, 0.0
    for k in range(columns.spans[j, 0], columns.spans[j, 1]):
        total += values[k] * state[rows[k]]
    total *= columns.scale[j]
    for i in range(along.shape[1]):
        total -= along[j, i] * state[columns.n + i]
    return total


@lean_by_class
def move(columns: DenseColumns, state: Floats, j: int, step: float) -> None:
    add(-step, columns.matrix[j, : len(state)], state)


@move.register
def _(columns: SparseColumns, state: Floats, j: int, step: float) -> None:
    values, rows, along, factor = columns.values, columns.rows, columns.along_basis, step * columns.scale[j]
    for k in range(columns.spans[j, 0], columns.spans[j, 1]):
        state[rows[k]] -= factor * values[k]
    for i in range(along.shape[1]):
        state[columns.n + i] -= step * along[j, i]


@lean_by_class
def squared_length(columns: DenseColumns, j: int) -> float:
    return columns.matrix[j, j] if columns.is_gram else dot(columns.matrix[j], columns.matrix[j])


@squared_length.register
def _(columns: SparseColumns, j: int) -> float:
    values, along = columns.values[columns.spans[j, 0] : columns.spans[j, 1]], columns.along_basis[j]
    return dot(values, values) * columns.scale[j] * columns.scale[j] - dot(along, along)


@lean_by_class
def residual_length(columns: DenseColumns) -> int:
    """How much of the state is the residual, where that is not a Gram matrix's."""
    return columns.matrix.shape[1]


@residual_length.register
def _(columns: SparseColumns) -> int:
    return columns.n


@kernel(reorder=True)
def add_correlations(columns: Columns, state: Floats, c: Floats) -> None:
    for j in range(len(c)):
        c[j] += correlation(columns, state, j)
