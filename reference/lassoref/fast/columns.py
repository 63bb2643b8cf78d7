"""The working set's columns as compiled code sees them: dense, sparse or through their Gram matrix."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lassoref.fast.vectors import add, dot, lean
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices, read_only


class Columns(NamedTuple):
    """What a step in b does to the state, which is one of three things.

    With a Gram matrix it is the change in the correlations. With dense columns it is the change in the
    residual. With sparse columns that is followed by its coordinates along the basis to be projected out.
    Holding changes, beside exact first correlations, lets single-precision columns refine an answer.
    """

    dense: Floats  # a row for each column, or the Gram matrix
    values: Floats
    rows: Indices
    spans: Indices  # where each sparse column starts and ends in `values`
    scale: Floats
    along_basis: Floats
    length: int  # of the state
    is_gram: bool


@cache
def _nothing(precision: Any) -> tuple[Any, ...]:
    """Empty sparse parts, of the usual types so that one compilation serves both."""
    values, rows = read_only(np.empty(0, precision)), read_only(np.empty(0, np.uint32))
    return values, rows, np.empty((0, 2), np.uintp), np.empty(0), np.empty((0, 0))


def dense_columns(matrix: Floats, is_gram: bool) -> Columns:
    return Columns(matrix, *_nothing(matrix.dtype), matrix.shape[1], is_gram)  # type: ignore[call-arg]


@lean(forceinline=True)
def correlation(columns: Columns, state: Floats, j: int) -> float:
    """The change in column j's correlation."""
    if columns.is_gram:
        return state[j]
    if not len(columns.spans):
        return dot(columns.dense[j], state)
    values, rows, along, total = columns.values, columns.rows, columns.along_basis, state.dtype.type(0)
    for k in range(columns.spans[j, 0], columns.spans[j, 1]):
        total += values[k] * state[rows[k]]
    change = total * columns.scale[j]
    for i in range(along.shape[1]):
        change -= along[j, i] * state[len(state) - along.shape[1] + i]
    return change


@lean(forceinline=True)
def move(columns: Columns, state: Floats, j: int, step: float) -> None:
    if not len(columns.spans):
        add(-step, columns.dense[j, : len(state)], state)
        return
    values, rows, along = columns.values, columns.rows, columns.along_basis
    factor = state.dtype.type(step * columns.scale[j])
    for k in range(columns.spans[j, 0], columns.spans[j, 1]):
        state[rows[k]] -= factor * values[k]
    for i in range(along.shape[1]):
        state[len(state) - along.shape[1] + i] -= step * along[j, i]


@lean
def squared_length(columns: Columns, j: int) -> float:
    if columns.is_gram:
        return columns.dense[j, j]
    if not len(columns.spans):
        return dot(columns.dense[j], columns.dense[j])
    values, along = columns.values[columns.spans[j, 0] : columns.spans[j, 1]], columns.along_basis[j]
    return dot(values, values) * columns.scale[j] * columns.scale[j] - dot(along, along)


@kernel(reorder=True)
def add_correlations(columns: Columns, state: Floats, c: Floats) -> None:
    for j in range(len(c)):
        c[j] += correlation(columns, state, j)
