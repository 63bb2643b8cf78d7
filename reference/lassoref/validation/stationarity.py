"""A quick look, in floats, at how nearly a point solves a problem. It finds leads and proves nothing."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.problems import Ball, MDLasso, Problem, Ridge
from lassoref.problems.inputs import Floats, is_sparse

_NEGLIGIBLE = 1e-6  # interior-point solvers leave coefficients this small, relatively, for zeros


def squares(X: Any, row_weights: Floats) -> Floats:
    """Σᵢ sᵢXᵢⱼ² for each column."""
    return X.multiply(X).T @ row_weights if is_sparse(X) else np.einsum("i,ij,ij->j", row_weights, X, X)


@dataclass(frozen=True, eq=False)
class Point:
    """An answer to a float64 problem. With no intercept given, it has its best one."""

    problem: Problem
    coef: Floats
    intercept: float | None

    def on(self, **changes: Any) -> "Point":
        """The same answer to an altered problem."""
        return Point(self.problem.replace(**changes), self.coef, self.intercept)

    @property
    def answer(self) -> Any:
        return self.coef if self.intercept is None else (self.coef, self.intercept)

    @cached_property
    def residual(self) -> Floats:
        problem = self.problem
        residual = problem.residual(self.coef, self.intercept or 0.0)
        if self.intercept is not None or not problem.fit_intercept:
            return residual
        if not isinstance(problem, MDLasso):
            return residual - problem.row_weights @ residual / problem.row_weights.sum()
        residual = residual - np.median(residual[problem.loss.rows])
        for _ in range(20):
            residual = residual - problem.loss.softmax(residual) @ residual
        return residual

    @cached_property
    def curvature(self) -> Floats:
        """Row weights h such that the loss lies below its tangent plus ½ Σ hᵢΔrᵢ²."""
        problem = self.problem
        return (
            problem.loss.softmax(self.residual) if isinstance(problem, MDLasso) else 2 * problem.row_weights
        )

    @cached_property
    def pull(self) -> Floats:
        """Minus the loss's gradient in β, which the penalty must balance."""
        return self.problem.X.T @ (self.curvature * self.residual)

    @cached_property
    def stiffness(self) -> Floats:
        return squares(self.problem.X, self.curvature)

    @cached_property
    def size(self) -> float:
        return self.problem.norm.value(self.coef)

    @cached_property
    def multiplier(self) -> float:
        """The lam that suits this point best, by Euler's identity for the penalty."""
        if not self.size:
            return self.problem.norm.dual(self.pull)
        penalised = self.problem.norm.column_weights > 0
        degree = 2 if isinstance(self.problem, Ridge) else 1
        return max(0.0, float(self.pull[penalised] @ self.coef[penalised]) / (degree * self.size))

    @cached_property
    def active(self) -> Any:
        effect = np.abs(self.coef) * np.sqrt(self.stiffness)
        return effect > _NEGLIGIBLE * max(effect.max(), np.sqrt(self.curvature @ self.residual**2))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The weighted mean square and variance of each column."""
        X, s = self.problem.X, self.problem.row_weights / self.problem.row_weights.sum()
        mean_square = squares(X, s)
        variance = mean_square - (X.T @ s) ** 2 if is_sparse(X) else squares(X - s @ X, s)
        return mean_square, np.where(variance > (1e-13 if is_sparse(X) else 1e-28) * mean_square, variance, 0)

    @property
    def constant(self) -> Any:
        """Which columns are constant and not zero."""
        mean_square, variance = self.moments
        return (variance == 0) & (mean_square > 0)

    @cached_property
    def evidence(self) -> int:
        """The nonzero penalised coefficients, copies of a column counting once."""
        X, s = self.problem.X, self.problem.row_weights
        columns = np.flatnonzero(self.active & (self.problem.norm.column_weights > 0))
        if len(columns) < 2:
            return len(columns)
        probe = np.cos(np.arange(1.0, len(s) + 1) ** 2)
        part = X[:, columns]
        return len(np.unique(np.round(np.abs(part.T @ (s * probe)) / np.sqrt(squares(part, s)), 9)))

    @cached_property
    def misfit(self) -> float:
        """What moving one block would gain, over the objective. It is about the squared relative error."""
        problem = self.problem
        if self.intercept and not problem.fit_intercept:
            return 1.0
        if not isinstance(problem, Ball):
            return self._gain(problem.strength)
        largest = max(self.size, problem.strength)
        miss = (self.size - problem.strength) / largest if largest else 0.0
        binding = self._gain(self.multiplier) + miss**2
        return binding if miss > 0 else min(binding, self._gain(0.0))

    @property
    def fits_without_penalty(self) -> bool:
        return self._gain(0.0) < 1e-9

    @property
    def has_best_intercept(self) -> bool:
        return bool(abs(self.curvature @ self.residual) <= 1e-6 * (self.curvature @ np.abs(self.residual)))

    def _gain(self, lam: float) -> float:
        problem, norm = self.problem, self.problem.norm
        bound = np.bincount(norm.block_of, self.stiffness)
        if isinstance(problem, Ridge):
            gains = (self.pull - 2 * lam * norm.weights * self.coef) ** 2 / (
                2 * bound + 4 * lam * norm.weights
            )
        else:
            bound[bound == 0] = bound.max() * 1e-12 or 1e-300
            target = self.coef + self.pull / bound[norm.block_of]
            lengths = norm.sizes(target)
            kept = np.maximum(lengths - lam * norm.weights / bound, 0)
            step = target * (kept / np.where(lengths > 0, lengths, 1))[norm.block_of] - self.coef
            by_loss = np.bincount(norm.block_of, (self.pull - bound[norm.block_of] * step / 2) * step)
            gains = by_loss + lam * norm.weights * (norm.sizes(self.coef) - kept)
        gain = float(np.fmax.reduce(gains, initial=0.0))
        if problem.fit_intercept:
            gain = max(gain, (self.curvature @ self.residual) ** 2 / (2 * self.curvature.sum()))
        spent = 0.0 if isinstance(problem, Ball) else lam * self.size
        scale = self.curvature @ (self.residual**2 + 1e-12 * problem.y**2) / 2 + spent
        ratio = float(gain / scale) if gain else 0.0
        return ratio if math.isfinite(ratio) else 1.0
