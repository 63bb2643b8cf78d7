"""The data as a proof sees them: exact weighted inner products, with the intercept eliminated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import TINY, Number, Numbers, ends, nearest, round_up
from lassoref.certificates.errors import Undecided
from lassoref.certificates.linear import to_array, to_matrix
from lassoref.certificates.products import exact_product
from lassoref.problems import Problem
from lassoref.problems.columns import column_peaks, take_columns
from lassoref.problems.inputs import Floats, Indices, Matrix

MAX_SUPPORT = 2000  # columns in one exact Gram matrix


@dataclass(frozen=True)
class Moments:
    """With the best intercept, the loss of β on these columns is yy − 2·target·β + β·gram·β."""

    gram: Numbers
    target: Numbers
    yy: fmpq
    means: Numbers  # all zero without an intercept
    y_mean: fmpq

    def intercept(self, coef: Numbers) -> Number:
        return self.y_mean - self.means @ coef


class ExactData:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem.as_float64()
        self.unpenalised = np.flatnonzero(problem.norm.column_weights == 0)
        self._last: tuple[bytes, Moments] | None = None

    @cached_property
    def rank_limit(self) -> int:
        """The dimension of the space in which the centred, weighted columns lie."""
        return int(np.count_nonzero(self.problem.row_weights)) - self.problem.fit_intercept

    @cached_property
    def peaks(self) -> Floats:
        return column_peaks(self.problem.X)

    def moments(self, columns: Indices) -> Moments:
        require_provable(len(columns))
        if self._last is None or self._last[0] != columns.tobytes():
            Z = self._with_y_and_ones(columns)
            products, means = self._centred_products(Z, Z)
            moments = Moments(products[:-1, :-1], products[:-1, -1], products[-1, -1], means[:-1], means[-1])
            self._last = columns.tobytes(), moments
        return self._last[1]

    def total_squares(self) -> fmpq:
        """The loss at β = 0."""
        return (self._last[1] if self._last else self.moments(np.empty(0, np.intp))).yy

    def cross_moments(self, others: Indices, columns: Indices) -> tuple[Numbers, Numbers]:
        """The inner products of `others` with `columns`, and with y."""
        products, _ = self._centred_products(self._with_y_and_ones(others), self._with_y_and_ones(columns))
        return products[:-1, :-1], products[:-1, -1]

    def correlation_bounds(
        self, columns: Indices, coef: Numbers, intercept: Number, y_times: int = 1
    ) -> Floats:
        """Upper bounds on every |Xⱼᵀ·diag(s)·r|, where r = y_times·y − X[:, columns]·coef − intercept.

        In any order, a float sum of m products errs by at most m·2⁻⁵² times the sum of their magnitudes.
        """
        X, s = self.problem.X, self.problem.row_weights
        rows, terms = len(s), len(columns) + 2
        intervals = [ends(value) for value in (*-coef, y_times, -intercept)]
        theta = np.array([nearest(low) for low, _ in intervals])
        widths = np.array([round_up(high - low) for low, high in intervals])
        peaks = np.append(self.peaks[columns], [np.abs(self.problem.y).max(), 1.0])
        with np.errstate(all="ignore"):
            weighted = s * (self._with_y_and_ones(columns) @ theta)
            per_row = peaks @ ((terms + 1) * 2.0**-52 * np.abs(theta) + widths + TINY) + terms * TINY
            in_all_rows = s.sum() * per_row + (rows + 1) * 2.0**-52 * np.abs(weighted).sum() + rows * TINY
            # The factors 2 and 1 + 2⁻⁵⁰ cover the rounding of the bound itself.
            bounds = (np.abs(X.T @ weighted) + 2 * self.peaks * in_all_rows + rows * TINY) * (1 + 2.0**-50)
        return np.where(np.isnan(bounds), np.inf, bounds)

    def _with_y_and_ones(self, columns: Indices) -> Matrix:
        return take_columns(self.problem.X, columns, self.problem.y, np.ones(self.problem.shape[0]))

    def _centred_products(self, A: Matrix, B: Matrix) -> tuple[Numbers, Numbers]:
        """Inner products about the weighted means, and B's means. The last column of each is ones."""
        matrix = exact_product(A, B, self.problem.sample_weight)
        if not self.problem.fit_intercept:
            return to_array(matrix)[:-1, :-1], np.full(B.shape[1] - 1, fmpq(0))
        rows, columns = matrix.nrows(), matrix.ncols()
        sums = np.array([[matrix[i, columns - 1]] for i in range(rows)])
        means = np.array([[matrix[rows - 1, j] for j in range(columns)]]) / sums[-1, 0]
        return to_array(matrix - to_matrix(sums) * to_matrix(means))[:-1, :-1], means[0, :-1]


def require_provable(columns: int) -> None:
    if columns > MAX_SUPPORT:
        raise Undecided(f"the proof would span {columns} columns, and the limit is {MAX_SUPPORT}")


def not_cleared(bounds: Floats, level: float, weights: Floats) -> Indices:
    """Where `bounds` < level·weights is not certain, the most doubtful first. `level` is rounded down."""
    with np.errstate(all="ignore"):
        limits = np.minimum(level * weights, 2.0**1023) * (1 - 2.0**-50) - TINY
        doubtful = np.flatnonzero(~(bounds < limits) & (weights > 0))
        return doubtful[np.argsort(-bounds[doubtful] / weights[doubtful], kind="stable")]
