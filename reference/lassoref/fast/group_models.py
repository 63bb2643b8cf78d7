"""Ridge fits with a penalty 1/η on each column, for Newton's method on groups, in several forms."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from lassoref.fast.copies import CHUNK
from lassoref.fast.matrices import cholesky, copy_submatrix, solve_factored, sum_of_squares, whiten
from lassoref.fast.vectors import add
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices, Matrix

_CHOLESKY_FROM = 60  # rows, below which QR costs no more


class Point(NamedTuple):
    b: Floats
    c: Floats  # the correlations with its residual
    value: float = 0.0  # loss + Σ b²/η, up to a constant
    loss: float = 0.0  # up to the same constant


class Model(ABC):
    """The loss, held in the way that suits its shape. It keeps the factor of its last fit."""

    _factor: Any = None

    @abstractmethod
    def fit(self, eta: Floats, near: Point) -> Point:
        """Raises LinAlgError if rounding prevents it."""

    @abstractmethod
    def curvature(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        """Half the Hessian in η at the last fit, whose factor it uses up.

        It is for the groups that begin at `starts` within `columns`.
        """


class _SteppingModel(Model):
    """Solves for the step from a nearby point, so that single precision loses digits of the step only."""

    def fit(self, eta: Floats, near: Point) -> Point:
        self._factor, used = None, eta.nonzero()[0]
        step, c = -near.b, near.c
        step[used] = 0.0
        if step.any():
            c = c - self._image(step)
        step[used] = self._solve(used, eta[used], c[used] - near.b[used] / eta[used])
        b, c = near.b + step, near.c - self._image(step)
        loss = near.loss - float(step @ (near.c + c))
        return Point(b, c, loss + float((b[used] / eta[used]) @ b[used]), loss)

    @abstractmethod
    def _image(self, step: Floats) -> Floats:
        """The Gram matrix times `step`."""

    @abstractmethod
    def _solve(self, used: Indices, eta: Floats, slope: Floats) -> Floats:
        """(Gram + 1/η)⁻¹·slope on the used columns."""


class GramModel(_SteppingModel):
    """For fewer active columns than rows."""

    def __init__(self, gram: Floats) -> None:
        self.gram = gram

    def _image(self, step: Floats) -> Floats:
        return self.gram @ step.astype(self.gram.dtype, copy=False)

    def _solve(self, used: Indices, eta: Floats, slope: Floats) -> Floats:
        matrix = np.empty((len(used), len(used)), self.gram.dtype)
        copy_submatrix(self.gram, used, matrix)
        matrix.reshape(-1)[:: len(used) + 1] += 1 / eta
        self._factor = cholesky(matrix), used
        return solve_factored(self._factor[0], slope)

    def curvature(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        (L, used), self._factor = self._factor, None
        images = _combine(self.gram, c, columns, starts)
        hessian = _combine(np.ascontiguousarray(images.T), c, columns, starts)
        images = whiten(L, images.take(used, axis=1))
        hessian -= images.T @ images
        return hessian.astype(np.float64, copy=False)


class RowModel(_SteppingModel):
    """For more active columns than rows. `rows` has a row for each column of the design."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows

    def _image(self, step: Floats) -> Floats:
        return self.rows @ self._fitted(step)

    def _solve(self, used: Indices, eta: Floats, slope: Floats) -> Floats:
        """By Woodbury's identity."""
        pull = np.zeros(self.rows.shape[0])
        self._factor, pull[used] = cholesky(self._system(used, eta)), eta * slope
        return eta * (slope - (self.rows @ solve_factored(self._factor, self._fitted(pull)))[used])

    def curvature(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        whitened, self._factor = whiten(self._factor, self._sums(c, columns, starts)), None
        return (whitened.T @ whitened).astype(np.float64, copy=False)

    def _fitted(self, b: Floats) -> Floats:
        return b.astype(self.rows.dtype, copy=False) @ self.rows

    def _system(self, used: Indices, eta: Floats) -> Floats:
        return _row_system(self.rows, used, eta)

    def _sums(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        return _combine(self.rows, c, columns, starts)


class SparseRowModel(RowModel):
    """The same for sparse `rows`, from which the orthonormal rows of `basis` are yet to be projected out."""

    def __init__(self, rows: Matrix, basis: Floats) -> None:
        self.rows, self.basis = rows, basis

    def _project(self, vectors: Floats) -> Floats:
        vectors -= vectors @ self.basis.T @ self.basis
        return vectors

    def _fitted(self, b: Floats) -> Floats:
        return self._project(self._project(b @ self.rows))

    def _system(self, used: Indices, eta: Floats) -> Floats:
        rows = self.rows[used]
        matrix = (rows.T @ (sparse.diags_array(eta) @ rows)).toarray(order="C")
        self._project(self._project(matrix).T)
        matrix.reshape(-1)[:: len(matrix) + 1] += 1
        return matrix

    def _sums(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        by_group = sparse.csr_array((c[columns], columns, starts), (len(starts) - 1, len(c)))
        return self._project((by_group @ self.rows).toarray(order="C"))


class StableModel(Model):
    """Straight from y, which stays accurate however large η is and however much it varies."""

    def __init__(self, rows: Floats, y: Floats) -> None:
        self.rows, self.y = rows, y

    def fit(self, eta: Floats, near: Point | None = None) -> Point:
        with suppress(np.linalg.LinAlgError):
            if len(self.y) >= _CHOLESKY_FROM:
                return self._by_cholesky(eta)
        return self._by_qr(eta)

    def _by_cholesky(self, eta: Floats) -> Point:
        """Ten times quicker. Refinement gives it QR's accuracy, provided that it is well conditioned."""
        used, m = np.flatnonzero(eta), len(self.y)
        matrix = _row_system(self.rows, used, eta[used])
        size, L = float(matrix.trace()), cholesky(matrix)
        if not lapack.dpocon(L, size, "L")[0] > 1e-10:
            raise np.linalg.LinAlgError("ill conditioned")
        rows, residual, own = self.rows[used], np.zeros(m), np.zeros(len(used))
        for _ in range(3):
            step = solve_factored(L, self.y - residual - (eta[used] * own) @ rows)
            residual, own = residual + step, own + rows @ step
        c = self.rows @ residual
        self._factor, c[used] = (L, np.arange(m)), own
        return Point(eta * c, c, float(residual @ residual + (eta * c) @ c))

    def _by_qr(self, eta: Floats) -> Point:
        """With sorted rows and pivoted columns."""
        used, m = np.flatnonzero(eta), len(self.y)
        root = np.sqrt(eta[used])
        stack = np.vstack([self.rows[used] * root[:, None], np.eye(m)])
        if not np.isfinite(stack).all():
            raise np.linalg.LinAlgError
        by_size = np.argsort(-np.abs(stack).max(axis=1))
        Q, R, order = linalg.qr(stack[by_size], mode="economic", pivoting=True, check_finite=False)
        whitened = linalg.solve_triangular(R, self.y[order], trans="T", check_finite=False)
        solution, b = np.empty(len(stack)), np.zeros(len(eta))
        solution[by_size] = Q @ whitened
        b[used] = root * solution[: len(used)]
        c = self.rows @ solution[len(used) :]
        c[used] = solution[: len(used)] / root
        self._factor = R.T, order
        return Point(b, c, float(whitened @ whitened))

    def curvature(self, c: Floats, columns: Indices, starts: Indices) -> Floats:
        L, order = self._factor
        whitened = whiten(L, _combine(self.rows, c, columns, starts).take(order, axis=1))
        return whitened.T @ whitened


def _row_system(rows: Floats, used: Indices, eta: Floats) -> Floats:
    """I + Σ η·rowᵀ·row over the used rows."""
    matrix, roots = np.empty((rows.shape[1],) * 2, rows.dtype), np.sqrt(eta).astype(rows.dtype)[:, None]
    size = max(CHUNK, len(used) // 12)
    sum_of_squares(
        (rows[used[i : i + size]] * roots[i : i + size] for i in range(0, len(used), size)), matrix
    )
    matrix.reshape(-1)[:: len(matrix) + 1] += 1
    return matrix


def _combine(rows: Floats, c: Floats, columns: Indices, starts: Indices) -> Floats:
    """Σ cⱼ·rows[j] over each group."""
    sums = np.zeros((len(starts) - 1, rows.shape[1]), rows.dtype)
    _add_rows(rows, c, columns, starts, sums)
    return sums


@kernel(reorder=True)
def _add_rows(rows: Floats, c: Floats, columns: Indices, starts: Indices, sums: Floats) -> None:
    for g in range(len(sums)):
        for k in range(starts[g], starts[g + 1]):
            add(c[columns[k]], rows[columns[k]], sums[g])
