"""The minimum distance lasso (Lozano, Meinshausen and Yang 2016), which is robust and not convex."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lassoref.problems import inputs
from lassoref.problems.base import Penalized, Problem
from lassoref.problems.inputs import Floats, Indices
from lassoref.problems.losses import Loss
from lassoref.problems.norms import L1

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True, eq=False)
class MDLoss(Loss):
    """−c·log Σ sᵢ exp(−rᵢ²/2c)"""

    c: float

    @cached_property
    def rows(self) -> Indices:
        """The rows that count: those of positive weight."""
        return np.flatnonzero(self.sample_weight)

    @cached_property
    def floor(self) -> float:
        """−c·log Σsᵢ, the loss of a perfect fit."""
        return -self.c * self._log_total

    def value(self, residual: Floats) -> float:
        return self._values(residual)[0]

    def above_floor(self, residual: Floats) -> float:
        """The loss minus `floor`, without cancellation. It tends to Σsᵢrᵢ²/2Σsᵢ as c grows."""
        return self._values(residual)[1]

    def softmax(self, residual: Floats) -> Floats:
        """πᵢ ∝ sᵢ exp(−rᵢ²/2c), summing to 1: how much each row counts at this residual."""
        exponents = self._log_weights - self._decay(residual)[1]
        weights = np.zeros(len(residual))
        weights[self.rows] = np.exp(exponents - exponents.max())
        return weights / weights.sum()

    def derivative(self, residual: Floats) -> Floats:
        return self.softmax(residual) * residual

    def expression(self, residual: "cp.Expression") -> "cp.Expression":
        return self.of_squares(residual[self.rows] ** 2)

    def of_squares(self, squares: "cp.Expression") -> "cp.Expression":
        """The loss as a concave function of the squared residuals of `rows`."""
        import cvxpy as cp

        return -self.c * cp.log_sum_exp(self._log_weights - squares / (2 * self.c))

    def text(self, residual: str, weighted: bool) -> str:
        return f"−{self.c:.12g}·log Σ {'sᵢ ' * weighted}exp(−({residual})ᵢ²/(2·{self.c:.12g}))"

    @cached_property
    def _log_weights(self) -> Floats:
        return np.log(self.sample_weight[self.rows])

    @cached_property
    def _log_total(self) -> float:
        largest = self.sample_weight.max()
        return math.log(largest) + math.log(np.sum(self.sample_weight / largest))

    def _decay(self, residual: Floats) -> tuple[float, Floats]:
        """The least rᵢ²/2, and how far each rᵢ²/2c lies above the least."""
        sizes = np.abs(residual[self.rows])
        least = float(sizes.min())
        with np.errstate(over="ignore"):  # an infinite decay is a weight of zero
            return least * least / 2, (sizes - least) / self.c * (sizes / 2 + least / 2)

    def _values(self, residual: Floats) -> tuple[float, float]:
        least, decay = self._decay(residual)
        lost = float(np.exp(self._log_weights - self._log_total) @ np.expm1(-decay))
        if lost > -0.5:
            above = least - self.c * math.log1p(lost)
            return above + self.floor, above
        exponents = self._log_weights - decay
        top = float(exponents.max())
        value = least - self.c * (top + math.log(np.exp(exponents - top).sum()))
        return value, value - self.floor


@dataclass(frozen=True, eq=False, repr=False)
class MDLasso(Penalized):
    """minimise −c·log Σ sᵢ exp(−(y − Xβ − β₀)ᵢ²/2c) + lam·Σ wⱼ|βⱼ|

    c is in the units of y²: a row whose residual is several times √c has almost no influence. As c grows,
    the objective plus c·log Σsᵢ tends to Σsᵢrᵢ²/2Σsᵢ + lam·Σ wⱼ|βⱼ|, so lam is scikit-learn's `alpha`.
    """

    c: float

    @cached_property
    def loss(self) -> MDLoss:
        return MDLoss(self.row_weights, self.c)

    @cached_property
    def norm(self) -> L1:
        return L1(self._weights_or_ones())

    def above_floor(self, coef: Floats, intercept: float = 0.0) -> float:
        """The objective plus c·log Σsᵢ, which is never negative and keeps its digits for any c."""
        return self.loss.above_floor(self.residual(coef, intercept)) + self._penalty(coef)

    def step_to_cvxpy(self) -> "cp.Problem":
        """One convex step: minimise ½ Σ πᵢrᵢ² + lam·Σ wⱼ|βⱼ|, with π as the parameter "pi".

        With π = `loss.softmax(residual)` at any point, its minimiser is no worse than that point.
        """
        import cvxpy as cp

        data = self.as_float64()
        coef = cp.Variable(self.shape[1], name="coef")
        pi = cp.Parameter(self.shape[0], name="pi", nonneg=True)
        residual = data.y - data.X @ coef
        if self.fit_intercept:
            residual -= cp.Variable(name="intercept")
        return cp.Problem(cp.Minimize(pi @ residual**2 / 2 + self.lam * self.norm.expression(coef)))

    def _formula(self, residual: "cp.Expression", coef: "cp.Variable") -> "cp.Problem":
        """A concave objective in "q" ≥ r² and "tau" ≥ the norm, which is DCCP but not DCP."""
        import cvxpy as cp

        q, tau = cp.Variable(len(self.loss.rows), name="q"), cp.Variable(name="tau")
        return cp.Problem(
            cp.Minimize(self.loss.of_squares(q) + self.lam * tau),
            [residual[self.loss.rows] ** 2 <= q, self.norm.expression(coef) <= tau],
        )

    def _check(self) -> None:
        super()._check()
        self._set(c=inputs.scalar("c", self.c, positive=True))


class RowWeighted:
    """What an answer's `row_weights`, πᵢ ∝ sᵢ exp(−rᵢ²/2c), say about the rows."""

    problem: Problem
    row_weights: Floats

    @property
    def effective_sample_size(self) -> float:
        """1/Σπᵢ², from 1 when one row has all the weight to n when all have the same."""
        return float(1 / (self.row_weights @ self.row_weights))

    @property
    def outliers(self) -> Indices:
        """The rows whose residual leaves them under 1% of the best-fitted row's exp(−r²/2c)."""
        rows = np.flatnonzero(self.problem.row_weights)
        with np.errstate(divide="ignore"):
            fits = np.log(self.row_weights[rows]) - np.log(self.problem.row_weights[rows])
        return rows[fits < fits.max() + np.log(0.01)]
