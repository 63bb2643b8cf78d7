"""The predictive risk R(β) = E(Y − Xᵀβ)², the oracle on a ball, and the excess risk.

All three depend on a distribution only through its second moments, so E[Y | X] need not be linear.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lassoref.problems import GroupBall, LassoBall, Problem, inputs
from lassoref.problems.inputs import Floats, Matrix

_ROUNDING = 1e-10  # allowed in a matrix of moments with unit diagonal


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """A distribution of (Y, X), held as R(β) = ‖response − root·β‖² + noise.

    For an intercept, give X a constant column, and give that column the penalty weight 0.
    """

    root: Matrix  # rootᵀ·root = E XXᵀ
    response: Floats  # rootᵀ·response = E XY
    noise: float = 0.0

    @classmethod
    def from_moments(cls, moments: ArrayLike) -> "Population":
        """From the matrix E ZZᵀ, where Z = (Y, X₁, …, X_p). It may be singular."""
        matrix = inputs.numeric("moments", moments).astype(np.float64)
        if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1] or not np.isfinite(matrix).all():
            raise ValueError(f"moments must be a finite square matrix for Y and X, got shape {matrix.shape}")
        lengths = np.sqrt(np.abs(np.diag(matrix)))
        if matrix[lengths == 0].any():
            raise ValueError("moments must be positive semidefinite, but a variable of size 0 has a moment")
        divisors = np.where(lengths > 0, lengths, 1.0)
        scaled = matrix / divisors / divisors[:, None]
        if (skew := np.abs(scaled - scaled.T).max()) > _ROUNDING:
            raise ValueError(f"moments must be symmetric, got a relative difference of {skew:.3g}")
        values, vectors = np.linalg.eigh(scaled)
        if values[0] < -_ROUNDING * len(values):
            raise ValueError(
                f"moments must be positive semidefinite, got a scaled eigenvalue {values[0]:.3g}"
            )
        values[values < np.finfo(float).eps * len(values) * values[-1]] = 0.0
        factor = np.sqrt(values)[:, None] * vectors.T * lengths
        return cls(factor[:, 1:], factor[:, 0])

    @classmethod
    def from_sample(cls, X: Any, y: Any, sample_weight: Any = None) -> "Population":
        """The distribution that draws one of these rows, with chances in proportion to `sample_weight`."""
        data = LassoBall(X, y, t=0.0, sample_weight=sample_weight).as_float64()
        roots = np.sqrt(data.row_weights / data.row_weights.sum())
        rows = (
            data.X.multiply(roots[:, None]).tocsr() if inputs.is_sparse(data.X) else data.X * roots[:, None]
        )
        return cls(rows, roots * data.y)

    def risk(self, coef: ArrayLike) -> float:
        """R(β) = E(Y − Xᵀβ)²"""
        residual = self.response - self.root @ inputs.vector("coef", coef, self.root.shape[1], "feature")
        return float(residual @ residual + self.noise)

    def oracle_problem(self, radius: float, *, groups: Any = None, weights: Any = None) -> Problem:
        """min R(β) − noise over the ℓ1 ball, or the group ball. `.to_cvxpy()` states it in CVXPY."""
        if groups is None:
            return LassoBall(self.root, self.response, t=radius, weights=weights)
        return GroupBall(self.root, self.response, u=radius, groups=groups, weights=weights)

    def oracle(
        self,
        radius: float,
        *,
        groups: Any = None,
        weights: Any = None,
        solver: Callable[[Problem], Any] | None = None,
    ) -> Floats:
        """β*, the coefficients of least risk in the ball, by `lassoref.solve` unless `solver` is given."""
        if solver is None:
            from lassoref.truth import solve

            solver = solve
        return solver(self.oracle_problem(radius, groups=groups, weights=weights)).coef

    def excess_risk(self, coef: ArrayLike, radius: float, **keywords: Any) -> float:
        """R(β) − R(β*), with the keywords of `oracle`. It can be negative only for β outside the ball."""
        coef = inputs.vector("coef", coef, self.root.shape[1], "feature")
        oracle = self.oracle(radius, **keywords)
        shift = self.root @ (oracle - coef)  # subtracting two risks would lose a small excess
        return float(shift @ (shift + 2 * (self.response - self.root @ oracle)))

    def __repr__(self) -> str:
        features = self.root.shape[1]
        return f"Population(features={features}, risk_at_zero={self.risk(np.zeros(features)):.6g})"
