"""Robust sizes of residuals and of columns, and the rows of X that lie far from the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lassoref.fast.md_block import weighted_median
from lassoref.problems import Problem, inputs
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, Matrix

_MAD_TO_SD = 1.4826  # for Gaussian noise
_FAR = 3.0  # robust standard deviations
_CELLS = 2**20  # of X, standardised at a time


@dataclass(frozen=True, eq=False)
class Screening:
    far: NDArray[np.bool_]  # rows that are unusually large, on the whole or in a single column
    imbalance: float  # the largest ratio between two penalised columns' spreads per unit of penalty weight


def robust_scale(residual: Floats, weights: Floats) -> float:
    """The standard deviation that the median |r| implies. If most rows fit exactly, that of the others."""
    sizes = np.abs(residual)
    median = weighted_median(sizes, weights)
    if median == 0 and (others := weights * (sizes > 0)).any():
        median = weighted_median(sizes, others) * float(others.sum() / weights.sum())
    return _MAD_TO_SD * median


def screen(problem: Problem) -> Screening:
    X, rows, weights = problem.X, np.flatnonzero(problem.row_weights), problem.norm.weights
    mostly_zero = inputs.is_sparse(X) and 3 * X.nnz < X.shape[0] * X.shape[1]
    spreads, lengths, largest = _sparse_sizes(X, rows) if mostly_zero else _dense_sizes(X, rows)
    far = np.zeros(problem.shape[0], bool)
    far[rows] = _stands_out(lengths) | _stands_out(largest)
    counted = (spreads > 0) & (weights > 0)
    units = spreads[counted] / weights[counted]
    return Screening(far, float(units.max() / units.min()) if len(units) else 1.0)


def _stands_out(sizes: Floats) -> NDArray[np.bool_]:
    sizes = np.sqrt(sizes)  # nearer to symmetric
    usual = sizes[sizes > 0]  # empty rows say nothing about how large the others should be
    if not len(usual):
        return sizes > 0
    middle = np.median(usual)
    return sizes - middle > max(_FAR * _MAD_TO_SD * np.median(np.abs(usual - middle)), 0.15 * middle)


def _dense_sizes(X: Matrix, rows: Indices) -> tuple[Floats, Floats, Floats]:
    """Each column's robust spread, and in those units each row's Euclidean length and largest entry."""
    spreads, squares, largest = [], np.zeros(len(rows)), np.zeros(len(rows))
    width = max(1, _CELLS // len(rows))
    for first in range(0, X.shape[1], width):
        part = np.array(dense(X[:, first : first + width][rows]).T, order="C")
        part = np.abs(part - _row_medians(part))
        mad = _row_medians(part)
        # A column that is mostly one value, such as an indicator, is measured by its other values.
        others = part.sum(axis=1, keepdims=True) / np.count_nonzero(part, axis=1, keepdims=True).clip(1)
        spread = np.where(mad > 0, _MAD_TO_SD * mad, others)
        part /= np.where(spread > 0, spread, 1.0)
        spreads.append(spread[:, 0])
        squares += np.einsum("ji,ji->i", part, part)
        largest = np.maximum(largest, part.max(axis=0))
    return np.concatenate(spreads), np.sqrt(squares), largest


def _row_medians(table: Floats) -> Floats:
    ordered, count = np.sort(table, axis=1), table.shape[1]  # several times faster than np.median
    return (ordered[:, [(count - 1) // 2]] + ordered[:, [count // 2]]) / 2


def _sparse_sizes(X: Matrix, rows: Indices) -> tuple[Floats, Floats, Floats]:
    """The same, with zero as each column's centre and the median size of its other entries as its spread."""
    X = X[rows].tocsc()
    X.eliminate_zeros()
    counts = np.diff(X.indptr)
    column = np.repeat(np.arange(X.shape[1]), counts)
    sizes, spreads, largest = np.abs(X.data), np.zeros(X.shape[1]), np.zeros(len(rows))
    spreads[counts > 0] = sizes[np.lexsort((sizes, column))][(X.indptr[:-1] + counts // 2)[counts > 0]]
    sizes /= spreads[column]
    np.maximum.at(largest, X.indices, sizes)
    return spreads, np.sqrt(np.bincount(X.indices, sizes**2, len(rows))), largest
