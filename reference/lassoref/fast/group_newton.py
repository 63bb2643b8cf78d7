"""Newton's method for the group lasso, on one variable a group.

With η_g = ‖b_g‖/(μw_g), the minimiser is the ridge fit with penalties 1/η. The least objective of that fit,
plus Σ(μw_g)²η_g, is smooth and convex in η ≥ 0, so groups enter and leave as plain bounds do.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

from lassoref.fast.active_set import pivot
from lassoref.fast.scaled import ranges
from lassoref.fast.working_set import copy_submatrix
from lassoref.problems.inputs import Floats, Indices


class RidgeFit(NamedTuple):
    value: float  # up to a constant
    b: Floats
    c: Floats  # the correlations with its residual
    factor: Any


class Model(ABC):
    """The loss, held in the way that suits its shape."""

    @abstractmethod
    def fit(self, eta: Floats) -> RidgeFit:
        """The ridge fit with penalty 1/η on each column. Raises LinAlgError if rounding prevents it."""

    @abstractmethod
    def curvature(self, fit: RidgeFit, columns: Indices, starts: Indices) -> Floats:
        """Half the Hessian in η, for the groups that begin at `starts` within `columns`."""


class GramModel(Model):
    """For fewer active columns than rows."""

    def __init__(self, gram: Floats, products: Floats) -> None:
        self.gram, self.products = gram, products

    def fit(self, eta: Floats) -> RidgeFit:
        used = np.flatnonzero(eta)
        matrix = np.empty((len(used), len(used)))
        copy_submatrix(self.gram, used, matrix)
        matrix.reshape(-1)[:: len(used) + 1] += 1 / eta[used]
        L, b = cholesky(matrix), np.zeros(len(eta))
        if len(used):
            b[used] = lapack.dpotrs(L, self.products[used], lower=True)[0]
        return RidgeFit(-float(self.products @ b), b, self.products - self.gram @ b, (L, used))

    def curvature(self, fit: RidgeFit, columns: Indices, starts: Indices) -> Floats:
        L, used = fit.factor
        images = _combine(self.gram, fit.c, columns, starts)
        hessian = np.add.reduceat(images[:, columns] * fit.c[columns], starts, axis=1)
        if not len(used):
            return hessian
        explained = blas.dtrsm(1.0, L, images[:, used].T, lower=True, overwrite_b=True)
        return hessian - explained.T @ explained


class RowModel(Model):
    """For more active columns than rows. `rows` has a row for each column of the design."""

    def __init__(self, rows: Floats, y: Floats) -> None:
        self.rows, self.y = rows, y

    def fit(self, eta: Floats) -> RidgeFit:
        used = np.flatnonzero(eta)
        weighted = self.rows[used]
        weighted *= np.sqrt(eta[used, None])
        matrix = weighted.T @ weighted
        matrix.reshape(-1)[:: len(matrix) + 1] += 1
        L = cholesky(matrix)
        residual = lapack.dpotrs(L, self.y, lower=True)[0]
        c = self.rows @ residual
        return RidgeFit(float(self.y @ residual), eta * c, c, (L, slice(None)))

    def curvature(self, fit: RidgeFit, columns: Indices, starts: Indices) -> Floats:
        L, order = fit.factor
        images = _combine(self.rows, fit.c, columns, starts)[:, order]
        whitened = blas.dtrsm(1.0, L, images.T, lower=True, overwrite_b=True)
        return whitened.T @ whitened


class StableModel(RowModel):
    """The same by QR with sorted rows and pivoted columns, which stays accurate however much η varies."""

    def fit(self, eta: Floats) -> RidgeFit:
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
        return RidgeFit(float(whitened @ whitened), b, c, (R.T, order))


def newton(
    model: Model, eta: Floats, starts: Indices, bounds: Floats, target: float, steps: int = 30
) -> tuple[Floats, RidgeFit, float]:
    """Improve η until no group's correlation misses its bound μw by more than the share `target`."""
    sizes = np.diff(starts)

    def evaluate(eta: Floats) -> tuple[RidgeFit, float, Floats, float]:
        fit = model.fit(np.repeat(eta, sizes))
        ratios = np.sqrt(np.add.reduceat(fit.c * fit.c, starts[:-1])) / bounds
        miss = np.where(eta > 0, np.abs(ratios - 1), ratios - 1).max()
        return fit, fit.value + float((bounds * eta) @ bounds), ratios, miss

    fit, value, ratios, miss = evaluate(eta)
    for _ in range(steps):
        if not miss > target:
            break
        groups = np.flatnonzero((eta > 0) | (ratios > 1))
        counts = sizes[groups]
        hessian = model.curvature(fit, ranges(starts[groups], counts), np.cumsum(counts) - counts)
        direction = np.zeros(len(eta))
        direction[groups] = _direction(hessian, eta[groups], ratios[groups], bounds[groups])
        for share in 0.25 ** np.arange(12):
            trial = np.maximum(eta + share * direction, 0.0)
            result = evaluate(trial)
            rise = (result[1] - value) / (abs(value) + 1e-300)
            if rise < 1e-15 or (rise < 1e-9 and result[3] < 0.7 * miss):
                break
        else:
            break
        stalled = rise > -1e-15 and result[3] > 0.7 * miss
        eta, (fit, value, ratios, miss) = trial, result
        if stalled:
            break
    return eta, fit, miss


def _direction(hessian: Floats, eta: Floats, ratios: Floats, bounds: Floats) -> Floats:
    """To the minimum of the quadratic model over η ≥ 0."""
    diagonal = hessian.diagonal()
    flat = ~(diagonal > 0)
    scale = 1 / np.sqrt(np.where(flat, 1.0, diagonal))
    hessian = hessian * scale * scale[:, None]
    np.fill_diagonal(hessian, 1.0)
    weights, downhill = bounds * scale * bounds, 0.5 * (ratios * ratios - 1)
    # Newton's step for 1/ratio = 1 is exact for a lone group, but need not go downhill.
    for pull in (np.where(ratios > 1, ratios * ratios * (ratios - 1), downhill), downhill):
        x = np.where(flat, 0.0, eta / scale)
        pivot(hessian, weights * (1 + pull), x, weights, 1.0, 1e-14, positive=True)
        direction = x * scale - eta
        if (bounds * downhill) @ (bounds * direction) > 0:
            break
    return direction


def _combine(rows: Floats, c: Floats, columns: Indices, starts: Indices) -> Floats:
    """Σ cⱼ·rows[j] over each group."""
    return csr_array((c[columns], columns, np.append(starts, len(columns))), (len(starts), len(rows))) @ rows


def cholesky(matrix: Floats) -> Floats:
    """The lower factor of a symmetric matrix, in its place. The other triangle is left as it was."""
    L, failed = (
        lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False) if len(matrix) else (matrix, 0)
    )
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    return L
