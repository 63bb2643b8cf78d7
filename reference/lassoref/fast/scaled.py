"""A problem rescaled by powers of two, with its intercept and unpenalised columns set aside."""

import math
from typing import NamedTuple

import numpy as np

from lassoref.fast import storage
from lassoref.fast.reduction import EPS, split_by_rank
from lassoref.problems import Ball, Grouped, Problem, Ridge
from lassoref.problems.inputs import Floats, Indices

NO_INDICES = np.empty(0, np.intp)
LARGEST_BLOCK = 4e7  # entries of a sparse X that may be made dense
_HUGE = 1e300


class Estimate(NamedTuple):
    """An answer to the rescaled problem."""

    coef: Floats
    intercept: float
    objective: float
    gap: float
    allowed: float  # the gap that the tolerance allows

    @property
    def converged(self) -> bool:
        return bool(self.gap <= self.allowed < math.inf)


class Scaled:
    """Vectors over the rows are multiplied by √s, and are orthogonal to the rows of `basis`.

    `basis` spans the intercept and the free (unpenalised) columns, so `target`, which is y so treated, has
    squared length F₀. X itself is only read.
    """

    def __init__(self, problem: Problem, tol: float) -> None:
        self.tol, self.intercept, self.norm = tol, problem.fit_intercept, problem.norm
        self.is_ball, self.is_ridge = isinstance(problem, Ball), isinstance(problem, Ridge)
        self.n, self.p = problem.shape
        self.X, self.memory = storage.in_place(problem.X)
        self.is_dense = isinstance(self.memory, storage.Dense)
        self.weights = self.norm.weights
        self.group_of = self.norm.block_of if isinstance(problem, Grouped) else NO_INDICES
        self.weighted = problem.sample_weight is not None
        self.s = self.root = np.ones(self.n)
        y, self.s_unit, self.x_unit = problem.y, 1.0, 1.0
        if self.weighted:
            self.s_unit = _unit(problem.sample_weight)
            self.s = problem.sample_weight * self.s_unit
            self.root, y = np.sqrt(self.s), np.where(self.s > 0, y, 0.0)
        self.y_unit = _unit(y)
        self.y = y * self.y_unit
        self.total = float(self.s.sum()) if self.weighted else float(self.n)
        self.y_length = math.sqrt((self.s * self.y) @ self.y)
        self.rounding = EPS * (
            2 + 0.5 * math.sqrt(self.n)
        )  # of an inner product, relative to the two lengths
        self.free = NO_INDICES
        if problem.weights is not None:
            self.free = np.flatnonzero(self.norm.column_weights == 0)
        self._survey()
        if not 1e-120 < self.lengths.max() < 1e120:
            self.x_unit = _unit(self.X if self.is_dense else np.append(self.X.data, 0.0))
            if self.x_unit != 1:
                self.X, self.memory = storage.in_place(self.X * self.x_unit)
                self._survey()
        x, y, s = (round(math.log2(unit)) for unit in (self.x_unit, self.y_unit, self.s_unit))
        self.coef_power, self.objective_power = y - x, 2 * y + s
        power = y - x if self.is_ball else s + 2 * x if self.is_ridge else s + x + y
        self.strength = min(float(np.ldexp(problem.strength, power)), _HUGE)

    def _survey(self) -> None:
        self._set_aside_free()
        self.target = self.project((self.y - self._y_mean) * self.root)
        self.null_loss = float(self.target @ self.target)
        sums, squares, self.first_correlations = np.zeros((3, self.p))
        survey = storage.survey_dense if self.is_dense else storage.survey_sparse
        survey(self.memory, self.s, self.target * self.root, sums, squares, self.first_correlations)
        self.lengths = np.sqrt(squares)
        self.means = sums / self.total if self.intercept else np.zeros(self.p)
        self.transposed = self.X.T

    def _set_aside_free(self) -> None:
        self.basis, self._y_mean = np.empty((0, self.n)), 0.0
        self.blur = (
            1.0  # how much the free columns' conditioning magnifies rounding; inf if they are dependent
        )
        if self.intercept:
            self.basis = self.root[None] / math.sqrt(self.total)
            self._y_mean = float(self.s @ self.y) / self.total
        if not len(self.free):
            return
        self.blur = math.inf
        too_many = not self.is_dense and self.n * len(self.free) > LARGEST_BLOCK
        if too_many or len(self.free) >= min(self.n, self.p):
            return
        block = self.X[:, self.free] if self.is_dense else self.X[:, self.free].toarray()
        raw = np.sqrt(self.s @ block**2)
        if not 1e-140 < raw.min() <= raw.max() < 1e140:
            return
        if self.intercept:
            block = block - self.s @ block / self.total
        block = self.project(block * self.root[:, None])
        U, self._free_inverse, _ = split_by_rank(block, 8 * self.rounding * raw, null=False)
        if U.shape[1] == len(self.free):
            self.blur = 1 + float(np.linalg.norm(np.linalg.norm(block, axis=0)[:, None] * self._free_inverse))
            self.basis = np.ascontiguousarray(np.vstack([self.basis, self.project(U).T]))

    def project(self, vector: Floats) -> Floats:
        """Twice, so that what is left along `basis` is small beside the result and not just the input."""
        for _ in range(2 if len(self.basis) else 0):
            vector = vector - np.dot(np.dot(self.basis, vector).T, self.basis).T
        return vector

    def correlate(self, residual: Floats) -> Floats:
        return self.transposed @ (residual * self.root if self.weighted else residual)

    def residual(self, coef: Floats) -> Floats:
        if self.is_dense and np.count_nonzero(coef) < (0.1 if self.memory.by_rows else 0.7) * self.p:
            fitted = np.zeros(self.n)
            storage.add_columns(self.memory, np.flatnonzero(coef), coef, fitted)
        else:
            fitted = self.X @ coef
        return self.project(self.target - (fitted * self.root if self.weighted else fitted))

    def complete(self, coef: Floats) -> float:
        """Fill in the best free coefficients, which come in as zeros, and return the best intercept."""
        if len(self.free):
            rest = (self.y - self._y_mean - self.X @ coef + self.means @ coef) * self.root
            coef[self.free] = self._free_inverse @ (self.basis[int(self.intercept) :] @ rest)
        return self._y_mean - float(self.means @ coef) if self.intercept else 0.0

    def residual_error(self, spread: float) -> float:
        """How far rounding can move a residual, given Σ|βⱼ|‖Xⱼ‖."""
        return 2 * self.rounding * self.blur * (self.y_length + spread)

    def allowance(self, objective: float, gap: float) -> float:
        """The pass rule's allowance, with a lower bound for F* and the part of its rounding term due to y."""
        least = max(objective - gap, 0.0)
        return self.tol * (least + self.tol * self.null_loss) + (2.0**-48 * self.y_length) ** 2


def _unit(values: Floats) -> float:
    return math.ldexp(1.0, min(-math.frexp(max(values.max(), -values.min()))[1], 1000))


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """The concatenation of range(start, start + size)."""
    ends = np.cumsum(sizes)
    return np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0)
