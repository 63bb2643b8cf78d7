"""Ridge regression: conjugate gradients while they are cheaper, then Cholesky on the shorter side of X.

For any θ orthogonal to the free columns, the gap is ‖r − θ‖² + Σ(Xⱼᵀθ − lam·wⱼβⱼ)²/(lam·wⱼ).
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy import sparse

from lassoref.fast.matrices import cholesky, solve_factored
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.problems.inputs import Floats, Matrix

_LARGEST_SYSTEM = 8000
_CHUNK = 2**18


def solve_ridge(data: Scaled, start: Floats | None) -> Estimate:
    """The best that plain floats can do, which may fall short."""
    ridge = _Ridge(data)
    best = ridge.measure(np.zeros(data.p), data.target, data.target, data.first_correlations)
    for estimate in () if best.converged else ridge.estimates(start):
        if estimate.converged or estimate.gap < best.gap:
            best = estimate
        if estimate.converged:
            break
    return best._replace(intercept=data.complete(best.coef))


class _Ridge:
    def __init__(self, data: Scaled) -> None:
        self.data, self.penalties = data, data.strength * data.weights
        self.inverse = np.divide(1.0, self.penalties, out=np.zeros(data.p), where=data.weights > 0)

    def estimates(self, start: Floats | None) -> Iterator[Estimate]:
        data = self.data
        side = min(data.n, data.p)
        # The price of a factorisation, in iterations of conjugate gradients.
        entries = data.X.size
        forming = (
            0.025 * entries * side if data.is_dense else 4 * entries**2 / max(data.n, data.p) + 5 * side**2
        )
        budget = (forming + 0.01 * side**3) / ((0.8 if data.is_dense else 2.5) * entries + 30000)
        if side > _LARGEST_SYSTEM:
            budget = 20000
        if budget > (25 if data.is_dense else 8):
            yield from self._conjugate_gradients(start, budget)
        if side > _LARGEST_SYSTEM:
            return
        # A single-precision factor takes half the time, and refinement mends it unless the system is hard.
        mild = data.is_dense and side >= 200 and 1e-12 < data.lengths.max() < 1e12
        mild = mild and (
            data.n >= 2 * data.p or data.p >= 2 * data.n or data.lengths**2 @ self.inverse < 1e5 * side
        )
        for precision in (np.float32, np.float64) if mild else (np.float64,):
            with suppress(np.linalg.LinAlgError):
                yield from self._by_columns(precision) if data.p <= data.n else self._by_rows(precision)

    def measure(self, coef: Floats, residual: Floats, theta: Floats, c: Floats) -> Estimate:
        data, shrunk = self.data, self.penalties * coef
        miss = np.abs(c - shrunk) + data.lengths * data.correlation_error(theta)
        apart = residual - theta
        distance = math.sqrt(apart @ apart) + data.residual_error(float(np.abs(coef) @ data.lengths))
        gap = distance * distance + float((miss * self.inverse) @ miss)
        objective = float(residual @ residual + shrunk @ coef)
        return Estimate(coef, 0.0, objective, gap, data.allowance(objective, gap))

    def _at(self, coef: Floats) -> tuple[Estimate, Floats, Floats]:
        residual = self.data.residual(coef)
        c = self.data.correlate(residual)
        return self.measure(coef, residual, residual, c), residual, c

    def _conjugate_gradients(self, start: Floats | None, budget: float) -> Iterator[Estimate]:
        data, penalised = self.data, self.data.weights > 0
        coef, residual, c = np.zeros(data.p), data.target, data.first_correlations
        if start is not None:
            warm, *state = self._at(start * penalised)
            if warm.objective < data.null_loss:
                coef, (residual, c) = warm.coef, state
        scaling = self.inverse  # on wide data this keeps every step in the row space, where the answer is
        if data.p <= data.n:
            scaling = penalised / (
                np.maximum(data.lengths**2 - data.total * data.means**2, 0) + self.penalties
            )
            scaling[~penalised] = 0.0
        direction, previous, gaps = np.zeros(data.p), math.inf, []
        for step in range(int(1.5 * budget)):
            gradient = c - self.penalties * coef
            gaps.append(float((gradient * self.inverse) @ gradient))
            wanted = 0.5 * data.allowance(
                float(residual @ residual + (self.penalties * coef) @ coef), gaps[-1]
            )
            if not gaps[-1] > wanted:
                break
            if step >= 6 and step > budget / 8:
                rate = math.log(gaps[step // 2] / gaps[-1]) / (step - step // 2)
                if math.log(gaps[-1] / max(wanted, data.tol * 1e-3 * data.null_loss)) > budget * rate:
                    break
            size = float((gradient * scaling) @ gradient)
            direction, previous = gradient * scaling + size / previous * direction, size
            image = data.project(data.X @ direction * data.root)
            length = size / (image @ image + (self.penalties * direction) @ direction)
            coef, residual = coef + length * direction, residual - length * image
            c = data.correlate(residual)
        yield self._at(coef)[0]

    def _by_columns(self, precision: type) -> Iterator[Estimate]:
        """Iterative refinement, which also makes up for centring the Gram matrix and not X."""
        data = self.data
        matrix = _gram(data.X, data.s if data.weighted else None, precision)
        if len(data.basis):
            along = data.along_basis(np.arange(data.p))
            matrix -= along @ along.T
        matrix[data.free], matrix[:, data.free] = 0.0, 0.0
        matrix.reshape(-1)[:: data.p + 1] += np.where(data.weights > 0, self.penalties, 1.0)
        L, coef, c = cholesky(matrix), np.zeros(data.p), data.first_correlations
        for _ in range(4):
            coef = coef + solve_factored(L, (c - self.penalties * coef) * (data.weights > 0))
            estimate, _, c = self._at(coef)
            yield estimate

    def _by_rows(self, precision: type) -> Iterator[Estimate]:
        data = self.data
        if (self.inverse == self.inverse[0]).all():
            matrix = _gram(data.transposed, None, precision)
            matrix *= self.inverse[0]
        else:
            matrix = _gram(data.transposed, self.inverse, precision)
        if data.weighted:
            matrix *= data.root
            matrix *= data.root[:, None]
        for _ in range(2 if len(data.basis) else 0):
            matrix -= data.basis.T @ (data.basis @ matrix)
            matrix = matrix.T
        matrix.reshape(-1)[:: data.n + 1] += 1
        L, theta, residual = cholesky(matrix), np.zeros(data.n), data.target
        for _ in range(4):
            theta = data.project(theta + solve_factored(L, residual - theta))
            c = data.correlate(theta)
            coef = c * self.inverse
            residual = data.residual(coef)
            if precision is np.float32:  # refine until the answer's own residual closes the gap
                yield self.measure(coef, residual, residual, data.correlate(residual))
            else:
                yield self.measure(coef, residual, theta, c)


def _gram(X: Matrix, weights: Floats | None, precision: type) -> Floats:
    """Xᵀ·diag(weights)·X, in row-major order."""
    if sparse.issparse(X):
        return (X.T @ (X if weights is None else sparse.diags_array(weights) @ X)).toarray(order="C")
    if weights is None and precision is np.float64:
        return X.T @ X
    step = min(max(_CHUNK // X.shape[1], 2048), len(X) // 3 + 1)
    total = np.zeros((X.shape[1], X.shape[1]))
    for first in range(0, len(X), step):
        chunk: Floats = X[first : first + step].astype(precision)
        if weights is not None:
            chunk *= np.sqrt(weights[first : first + step, None])
        total += chunk.T @ chunk
    return total
