"""Robust sizes of residuals, and rows of X that lie far from the rest."""

import numpy as np
from numpy.typing import NDArray

from lassoref.fast.md_block import weighted_median
from lassoref.problems import Problem, inputs
from lassoref.problems.inputs import Floats, Matrix

_MAD_TO_SD = 1.4826  # for Gaussian noise
_FAR = 3.0  # robust standard deviations
_CELLS = 2**20  # of X, standardised at a time


def robust_scale(residual: Floats, weights: Floats) -> float:
    """The standard deviation that the median |r| implies. If most rows fit exactly, that of the others."""
    sizes = np.abs(residual)
    median = weighted_median(sizes, weights)
    if median == 0 and (others := weights * (sizes > 0)).any():
        median = weighted_median(sizes, others) * float(others.sum() / weights.sum())
    return _MAD_TO_SD * median


def leverage_rows(problem: Problem) -> NDArray[np.bool_]:
    """Rows whose robustly standardised entries are unusually large, on the whole or in a single column."""
    rows = np.flatnonzero(problem.row_weights)
    far = np.zeros(problem.shape[0], bool)
    for sizes in _row_sizes(problem.X, rows):
        sizes = np.sqrt(sizes)  # nearer to symmetric
        excess = sizes - np.median(sizes)
        spread = _MAD_TO_SD * np.median(np.abs(excess))
        far[rows] |= excess > max(_FAR * spread, 0.1 * np.median(sizes))
    return far


def _row_sizes(X: Matrix, rows: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Each row's Euclidean length and largest entry, in robust standard deviations of each column."""
    if inputs.is_sparse(X) and 3 * X.nnz < X.shape[0] * X.shape[1]:
        return _sparse_row_sizes(X[rows].tocsc())
    squares, largest = np.zeros(len(rows)), np.zeros(len(rows))
    width = max(1, _CELLS // len(rows))
    for first in range(0, X.shape[1], width):
        part = X[:, first : first + width][rows]
        part = np.array(part.toarray().T if inputs.is_sparse(X) else part.T, order="C")
        part = np.abs(part - _row_medians(part))
        spread = _row_medians(part)
        # A column that is mostly one value, such as an indicator, is measured by its other values.
        others = part.sum(axis=1, keepdims=True) / np.count_nonzero(part, axis=1, keepdims=True).clip(1)
        part /= np.where(spread > 0, _MAD_TO_SD * spread, np.where(others > 0, others, 1.0))
        squares += np.einsum("ji,ji->i", part, part)
        largest = np.maximum(largest, part.max(axis=0))
    return np.sqrt(squares), largest


def _row_medians(table: Floats) -> Floats:
    ordered, count = np.sort(table, axis=1), table.shape[1]  # several times faster than np.median
    return (ordered[:, [(count - 1) // 2]] + ordered[:, [count // 2]]) / 2


def _sparse_row_sizes(X: Matrix) -> tuple[Floats, Floats]:
    """Zero is each column's centre, and its unit the median size of its other entries."""
    X.eliminate_zeros()
    counts = np.diff(X.indptr)
    column = np.repeat(np.arange(X.shape[1]), counts)
    sizes = np.abs(X.data)
    sizes /= sizes[np.lexsort((sizes, column))][(X.indptr[:-1] + (counts - 1) // 2)[column]]
    largest = np.zeros(X.shape[0])
    np.maximum.at(largest, X.indices, sizes)
    return np.sqrt(np.bincount(X.indices, sizes**2, X.shape[0])), largest
