"""A problem's data as plain least squares, ‖b − Aγ‖², with weights and free terms taken out."""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
import scipy.sparse

from lassoref.problems import Problem
from lassoref.problems.columns import dense, require_short_side
from lassoref.problems.inputs import Floats, Matrix, is_sparse

BLOCK_ENTRIES = 2**21


def require_least_squares_in_reach(problem: Problem) -> None:
    if is_sparse(problem.X):
        require_short_side(problem.X, problem.row_weights, "least squares on a sparse X")


class Design:
    """A = (I − ZZᵀ)·√s·X / divisors and b = (I − ZZᵀ)·√s·y, each scaled to entries of at most about 1.

    Z spans the intercept and the columns whose divisor is 0. Rows of no weight and columns of zeros are
    left out. A is never formed whole from a sparse X.
    """

    def __init__(self, problem: Problem, divisors: Floats | None = None) -> None:
        require_least_squares_in_reach(problem)
        self.width = problem.shape[1]
        divisors = np.ones(self.width) if divisors is None else divisors
        X, y, weights = problem.X, problem.y, problem.row_weights
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        self.weight_unit = float(weights.max())
        weights = weights / self.weight_unit
        self.root = root = np.sqrt(weights)
        self.noise = np.finfo(float).eps * max(*X.shape, 16)  # of a column, relative to its `sizes` entry

        X = scipy.sparse.csc_array(X) if is_sparse(X) else X
        sizes = _column_lengths(_scale(X, rows=root))
        y_size = scipy.linalg.norm(root * y)
        if problem.fit_intercept:
            mean = weights / weights.sum()
            X, y = X if is_sparse(X) else X - mean @ X, y - mean @ y
        X, y = _scale(X, rows=root), root * y
        alive = _column_lengths(X) > self.noise * sizes  # centring leaves a constant column as rounding

        self.free_columns = np.flatnonzero(alive & (divisors == 0))
        self.free = _span(root, problem.fit_intercept, X, self.free_columns, sizes, self.noise)
        self.columns = np.flatnonzero(alive & (divisors > 0))
        self.shape = len(y), len(self.columns)
        sizes = sizes[self.columns] / divisors[self.columns]
        self.x_unit = power_of_two(sizes.max(initial=0.0))
        self.sizes = sizes / self.x_unit  # each column's length before centring, which sets its rounding
        self.factors = 1 / (divisors[self.columns] * self.x_unit)
        self.matrix = self.scaled(X)
        self.removed = self.free.T @ self.matrix
        y = self.project(y)
        self.y_unit = power_of_two(y_size)
        self.b = y / self.y_unit * (scipy.linalg.norm(y) > 4 * np.finfo(float).eps * y_size)

    @property
    def is_wide(self) -> bool:
        return self.shape[1] > self.shape[0]

    def scaled(self, X: Matrix) -> Matrix:
        """The columns of X that A keeps, in A's units."""
        return _scale(X if len(self.columns) == self.width else X[:, self.columns], columns=self.factors)

    def project(self, vectors: Floats) -> Floats:
        return vectors - self.free @ (self.free.T @ vectors)

    def times(self, vector: Floats) -> Floats:
        return self.project(self.matrix @ vector)

    def transpose_times(self, vector: Floats) -> Floats:
        return self.matrix.T @ self.project(vector)

    def block(self, columns: slice | np.ndarray) -> Floats:
        """Those columns of A."""
        return dense(self.matrix[:, columns]) - self.free @ self.removed[:, columns]

    def column_blocks(self) -> Iterator[tuple[slice, Floats]]:
        return ((part, self.block(part)) for part in parts(*self.shape[::-1]))

    def row_blocks(self) -> Iterator[tuple[slice, Floats]]:
        matrix = self.matrix.tocsr() if is_sparse(self.matrix) else self.matrix
        return ((part, dense(matrix[part]) - self.free[part] @ self.removed) for part in parts(*self.shape))

    def coef(self, scaled: Floats) -> Floats:
        """The β that γ stands for, with zeros in the columns left out."""
        coef = np.zeros(self.width)
        coef[self.columns] = scaled * self.factors * self.y_unit
        return coef


def best_intercept(problem: Problem, coef: Floats) -> float:
    if not problem.fit_intercept:
        return 0.0
    residual = problem.residual(coef)
    first = np.average(residual, weights=problem.row_weights)
    return float(first + np.average(residual - first, weights=problem.row_weights))


def parts(length: int, other_side: int, at_least: int | None = None) -> list[slice]:
    """Slices that cut a matrix into blocks small enough to hold, by default no thinner than a square."""
    step = max(at_least or other_side, BLOCK_ENTRIES // max(other_side, 1))
    return [slice(start, start + step) for start in range(0, length, step)]


def power_of_two(size: float) -> float:
    return float(np.ldexp(1.0, np.frexp(size)[1] - 1)) if size else 1.0


def _scale(X: Matrix, rows: Floats | None = None, columns: Floats | None = None) -> Matrix:
    if rows is not None and rows.min() < 1:
        X = (scipy.sparse.diags_array(rows) @ X).tocsc() if is_sparse(X) else X * rows[:, None]
    if columns is not None:
        X = (X @ scipy.sparse.diags_array(columns)).tocsc() if is_sparse(X) else X * columns
    return X


def _column_lengths(X: Matrix) -> Floats:
    if is_sparse(X):
        lengths = np.zeros(X.shape[1])
        np.hypot.at(lengths, np.repeat(np.arange(X.shape[1]), np.diff(X.indptr)), X.data)
        return lengths
    with np.errstate(over="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->j", X, X))
    extreme = ~((lengths > 1e-140) & (lengths < 1e140))  # where the squares left the range of floats
    lengths[extreme] = np.hypot.reduce(X[:, extreme], axis=0, initial=0.0)
    return lengths


def _span(
    root: Floats, intercept: bool, X: Matrix, columns: np.ndarray, sizes: Floats, noise: float
) -> Floats:
    """An orthonormal basis of the intercept and of those columns."""
    first = (root / np.linalg.norm(root))[:, None][:, : int(intercept)]
    if not columns.size:
        return first
    rest = dense(X[:, columns]) / sizes[columns]
    q, r, _ = scipy.linalg.qr(rest - first @ (first.T @ rest), mode="economic", pivoting=True)
    return np.linalg.qr(np.hstack([first, q[:, np.abs(np.diag(r)) > noise]]))[0]
