"""The same least-squares problem with no sample weights, intercept or unpenalised columns, and few rows.

Every step is orthogonal or exact, so this is what the path and the careful solvers work on.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, Matrix

EPS = float(np.finfo(float).eps)
_CHUNK = 2**17  # entries of X that are made dense at a time


def units_for(largest: Any) -> Any:
    """Powers of two that bring these magnitudes near 1."""
    return np.ldexp(1.0, -np.clip(np.frexp(largest)[1], -1000, 1000))


class Table:
    """The columns [X, 1, y], each rescaled and shifted towards mean zero, with rows times √s.

    `matrix` has the inner products of that table. It is a triangle for tall data, and sparse for wide
    sparse data. `noise` is the length by which rounding may have moved each column.
    """

    def __init__(self, X: Matrix, y: Floats, s: Floats, intercept: bool) -> None:
        if not s.all():
            X, y, s = X[s > 0], y[s > 0], s[s > 0]
        n, p = X.shape
        self._X, self._y, self._root, self._intercept = X, y, np.sqrt(s), intercept
        low, high = np.ravel(dense(X.min(axis=0))), np.ravel(dense(X.max(axis=0)))
        self.units = units_for(np.append(np.maximum(high, -low), [1.0, np.abs(y).max()]))
        self.units[p] = 1.0
        self.shift = np.zeros(p + 2)
        if intercept:
            share = s / s.sum()
            self.shift[:p] = np.clip(share @ X, low, high)
            self.shift[-1] = np.clip(share @ y, y.min(), y.max())
            if sparse.issparse(X):  # a column with a zero in it has no large offset
                self.shift[:p] *= (low > 0) | (high < 0)
            self.shift *= self.units
        if sparse.issparse(X):
            self._X = self._sparse_table()
        self.matrix: Matrix
        if n > 1.25 * p + 2:
            self.matrix = self._triangle()
        else:
            self.matrix = self._X if sparse.issparse(X) else self._rows(slice(None))
        self.lengths = column_lengths(self.matrix)
        self.noise = EPS * ((8 + 2 * np.sqrt(n)) * self.lengths + np.sqrt(s.sum()) * np.abs(self.shift))

    def _sparse_table(self) -> Matrix:
        extra = np.column_stack([np.full(len(self._y), float(self._intercept)), self._y])
        extra = (extra * self.units[-2:] - self.shift[-2:]) * self._root[:, None]
        table = sparse.csc_array(self._X, copy=True)
        counts = np.diff(table.indptr)
        table.data *= np.repeat(self.units[:-2], counts)
        table.data -= np.repeat(self.shift[:-2], counts)
        table.data *= self._root[table.indices]
        return sparse.hstack([table, sparse.csc_array(extra)], format="csc")

    def _rows(self, rows: slice) -> Floats:
        block = np.empty((len(self._y[rows]), len(self.units)), order="F")
        block[:, :-2], block[:, -2], block[:, -1] = self._X[rows], self._intercept, self._y[rows]
        block *= self.units
        if self._intercept:
            block -= self.shift
        if (self._root != 1).any():
            block *= self._root[rows, None]
        return block

    def _chunks(self) -> Iterator[Floats]:
        step = max(_CHUNK // len(self.units), 2 * len(self.units))
        by_row = self._X.tocsr() if sparse.issparse(self._X) else None
        for start in range(0, len(self._y), step):
            rows = slice(start, start + step)
            yield self._rows(rows) if by_row is None else by_row[rows].toarray()

    def _triangle(self) -> Floats:
        width = len(self.units)
        if len(self._y) * width**2 > 2e5 and (R := self._cholesky()) is not None:
            return R
        triangle: Matrix = np.empty((0, width))
        for chunk in self._chunks():
            triangle = np.linalg.qr(np.vstack([triangle, chunk]), mode="r")
        return np.asfortranarray(triangle)

    def _cholesky(self) -> Floats | None:
        """Several times quicker than QR, and as good where the columns are far from dependent."""
        X = self._X
        gram: Matrix = (X.T @ X).toarray() if sparse.issparse(X) else sum(C.T @ C for C in self._chunks())
        lengths = np.sqrt(gram.diagonal())
        safe = np.where(lengths > 0, lengths, 1.0)
        gram = gram / safe / safe[:, None]
        np.fill_diagonal(gram, 1.0)
        R, failed = lapack.dpotrf(gram)
        return None if failed or lapack.dtrcon(R)[0] < 2e-4 else R * lengths


class Reduction:
    """minimise ‖y − Zb‖², where βⱼ = bⱼ·units[j]/y_unit, after the free columns have taken what they can.

    Z is `matrix` with the orthonormal rows of `basis` projected out. In a dense `matrix` that has been done.
    It has two more columns than X; these and the unpenalised ones have infinite `noise`.
    """

    def __init__(self, X: Matrix, y: Floats, s: Floats, intercept: bool, free: Indices) -> None:
        table = Table(X, y, s, intercept)
        self.matrix, self.noise, self.lengths = table.matrix, table.noise, table.lengths
        self.units, self.y_unit, self.free = table.units, float(table.units[-1]), free
        self.basis = np.empty((0, self.matrix.shape[0]))
        self.means = table.shift
        if intercept:
            ones = self.columns([-2]).T / self.lengths[-2]
            self.means = table.shift + self._project_out(ones)[0] / self.lengths[-2]
        self.free_map = self._fit_free() if len(free) else np.empty((0, len(self.units)))
        self.y = self.columns([-1])[:, 0]
        self.y_noise = EPS * (8 + 2 * np.sqrt(len(y))) * self.lengths[-1]
        self.column_noise = self.noise.copy()
        self.noise[free] = self.noise[-2:] = np.inf

    def columns(self, which: Any) -> Floats:
        """Columns of Z."""
        block = self.matrix[:, which]
        if sparse.issparse(block):
            block = block.toarray()
            for _ in range(2):
                block -= self.basis.T @ (self.basis @ block)
        return block

    def scale_weights(self, weights: Floats) -> Floats:
        """The penalty weights of b, infinite for the columns that take no part."""
        return np.append(np.where(weights > 0, weights, np.inf), [np.inf, np.inf]) * self.units

    def restore(self, columns: Indices, b: Floats) -> tuple[Floats, Floats, Floats]:
        """From rows of b on `columns`: their coefficients, those of the free columns, and the intercepts."""
        free = self.free_map[:, -1] - b @ self.free_map[:, columns].T
        intercepts = self.means[-1] - b @ self.means[columns] - free @ self.means[self.free]
        ratio = self.units / self.y_unit
        return b * ratio[columns], free * ratio[self.free], intercepts / self.y_unit

    def _project_out(self, rows: Floats) -> Floats:
        coordinates = rows @ self.matrix
        if len(rows) and not sparse.issparse(self.matrix):
            self.matrix = blas.dgemm(-1.0, rows.T, coordinates, 1.0, self.matrix, overwrite_c=True)
        self.basis = np.vstack([self.basis, rows])
        return coordinates

    def _fit_free(self) -> Floats:
        """The least-norm regression of every column on the free ones."""
        noise = self.noise[self.free]
        U, inverse, null = split_by_rank(self.columns(self.free), noise)
        fitted = inverse @ self._project_out(U.T)
        # A column in the span of the free ones is left with their rounding as well as its own.
        self.noise = self.noise + noise @ np.abs(fitted)
        if null.size:
            metric = (self.units[self.free] / self.units[self.free].max())[:, None]
            share_by_least_norm(fitted, null, metric)
        return fitted


def share_by_least_norm(solutions: Floats, null: Floats, metric: Floats | float = 1.0) -> None:
    """Move each column of `solutions` along the null space, until metric·solution is shortest."""
    null = null / np.abs(metric * null).max(axis=0)
    solutions -= null @ np.linalg.lstsq(metric * null, metric * solutions)[0]


def split_by_rank(block: Floats, noise: Floats, *, null: bool = True) -> tuple[Floats, Floats, Floats]:
    """An orthonormal basis U of the columns' span, W with block·W = U, and a basis of the null space.

    A combination of columns that is no longer than their `noise` counts as zero.
    """
    # A column of zeros is scaled like the others, or the basis of the null space would be nearly dependent.
    scale = 1 / np.where(noise > 0, noise, noise.max(initial=0.0) or 1.0)
    if block.shape[0] >= block.shape[1] > 30:  # QR is several times quicker, where the rank is plainly full
        Q, R = np.linalg.qr(block * scale)
        inverse, singular = lapack.dtrtri(R)
        if not singular and np.linalg.norm(inverse) < 1e-2:
            return Q, inverse * scale[:, None], np.empty((len(scale), 0))
    U, values, Vt = np.linalg.svd(block * scale, full_matrices=null and block.shape[0] < block.shape[1])
    rank = int(np.count_nonzero(values > max(1.0, 2 * EPS * values[0])))
    kernel = Vt[rank:].T if null else Vt[:0].T
    if kernel.size and rank:
        kernel = np.where(np.abs(kernel) > min(1 / values[rank - 1], 1e-12), kernel, 0.0)
    return U[:, :rank], Vt[:rank].T / values[:rank] * scale[:, None], kernel * scale[:, None]


def column_span(block: Floats, noise: Floats) -> Floats:
    """The U of `split_by_rank`. On a wide block that takes a fraction of the time."""
    if block.shape[1] > 2 * block.shape[0] > 60:
        block = np.transpose(np.linalg.qr((block / np.where(noise > 0, noise, np.inf)).T, mode="r"))
        noise = np.ones(len(block))
    return split_by_rank(block, noise, null=False)[0]


def column_lengths(matrix: Matrix) -> Floats:
    if sparse.issparse(matrix):
        return np.sqrt(np.ravel(matrix.power(2).sum(axis=0)))
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
