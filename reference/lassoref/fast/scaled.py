"""A problem rescaled by powers of two, with its intercept and unpenalised columns set aside."""

import copy
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from lassoref.fast import storage
from lassoref.fast.reduction import EPS, share_by_least_norm, split_by_rank
from lassoref.problems import Ball, Grouped, Problem, Ridge
from lassoref.problems.columns import column_peaks
from lassoref.problems.inputs import Floats, Indices, Matrix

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

    def __init__(self, problem: Problem, tol: float, polish: bool = False) -> None:
        self.tol, self.polish, self.intercept, self.norm = tol, polish, problem.fit_intercept, problem.norm
        self.is_ball, self.is_ridge = isinstance(problem, Ball), isinstance(problem, Ridge)
        self.n, self.p = problem.shape
        self.X, self.memory = storage.in_place(problem.X)
        self.is_dense = isinstance(self.memory, storage.Dense)
        self.weights = self.norm.weights
        self.partition = problem.partition if isinstance(problem, Grouped) else None
        self.group_of = NO_INDICES if self.partition is None else self.partition.group_of
        self.weighted = problem.sample_weight is not None
        self.s = self.root = np.empty(self.n)
        self.s.fill(1.0)  # a third of the time of np.ones
        y, self.s_unit, self.x_unit = problem.y, 1.0, 1.0
        if self.weighted:
            self.s_unit = _unit(peak(problem.sample_weight))
            self.s = problem.sample_weight * self.s_unit
            self.root, y = np.sqrt(self.s), np.where(self.s > 0, y, 0.0)
        self.y_unit = _unit(peak(y))
        self.y = y * self.y_unit
        self.total = float(self.s.sum()) if self.weighted else float(self.n)
        self.y_length = math.sqrt((self.s * self.y if self.weighted else self.y).dot(self.y))
        self.rounding = EPS * (
            2 + 0.5 * math.sqrt(self.n)
        )  # of an inner product, relative to the two lengths
        self.free = NO_INDICES
        if problem.weights is not None:
            self.free = np.flatnonzero(self.norm.column_weights == 0)
        self._survey()
        if not 1e-120 < self.lengths[self.lengths.argmax()] < 1e120:
            self.x_unit = _unit(column_peaks(self.X).max())
            if self.x_unit != 1:
                self.X, self.memory = storage.in_place(self.X * self.x_unit)
                self._survey()
        x, y, s = round(math.log2(self.x_unit)), round(math.log2(self.y_unit)), round(math.log2(self.s_unit))
        self.coef_power, self.objective_power = y - x, 2 * y + s
        power = y - x if self.is_ball else s + 2 * x if self.is_ridge else s + x + y
        self.strength = min(float(np.ldexp(problem.strength, power)), _HUGE)

    def _survey(self) -> None:
        self._set_aside_free()
        self.target = self.project(self.weigh(self.y - self._y_mean if self.intercept else self.y))
        self.null_loss = float(self.target.dot(self.target))
        sums, squares, self.first_correlations = np.zeros(self.p), np.zeros(self.p), np.zeros(self.p)
        survey = storage.survey_dense if self.is_dense else storage.survey_sparse
        s = self.s if self.weighted or self.is_dense else None
        survey(self.memory, s, self.weigh(self.target), sums, squares, self.first_correlations)
        if self.intercept:
            sums /= self.total
        else:
            sums.fill(0.0)
        self.means, self.lengths = sums, np.sqrt(squares, out=squares)

    def variant(self, target: Floats, mu: float, tol: float) -> "Scaled":
        """The penalised problem on the same X. `complete` still fits the free columns to the first y."""
        other = copy.copy(self)
        other.is_ball, other.strength, other.tol = False, 2 * mu, tol
        if target is not self.target:
            other.target, other.null_loss = target, float(target @ target)
            other.first_correlations = self.correlate(target)
        return other

    @cached_property
    def transposed(self) -> Matrix:
        return self.X.T

    def _set_aside_free(self) -> None:
        self.basis, self._y_mean = np.empty((0, self.n)), 0.0
        # How much the free columns' conditioning magnifies rounding. It is infinite if they seem dependent,
        # until they are shown to be so.
        self.blur = self.blur_if_dependent = 1.0
        if self.intercept:
            self.basis = self.root[None] / math.sqrt(self.total)
            self._y_mean = float(self.s @ self.y) / self.total
        if not len(self.free):
            return
        self.blur = self.blur_if_dependent = math.inf
        too_many = not self.is_dense and self.n * len(self.free) > LARGEST_BLOCK
        if too_many or len(self.free) >= min(self.n, self.p):
            return
        block = self.X[:, self.free] if self.is_dense else self.X[:, self.free].toarray()
        raw = np.sqrt(self.s @ block**2)
        if not (raw.min(where=raw > 0, initial=1.0) > 1e-140 and raw.max() < 1e140):
            return
        if self.intercept:
            block = block - self.s @ block / self.total
        block = self.project(block * self.root[:, None])
        U, inverse, null = split_by_rank(block, 8 * self.rounding * raw)
        self.blur_if_dependent = 1 + float(np.linalg.norm(np.linalg.norm(block, axis=0)[:, None] * inverse))
        self.basis = np.ascontiguousarray(np.vstack([self.basis, self.project(U).T]))
        if null.size:
            share_by_least_norm(inverse, null)
        else:
            self.blur = self.blur_if_dependent
        self._free_inverse = inverse

    def project(self, vector: Floats) -> Floats:
        """Twice, so that what is left along `basis` is small beside the result and not just the input."""
        for _ in range(2 if len(self.basis) else 0):
            vector = vector - np.dot(np.dot(self.basis, vector).T, self.basis).T
        return vector

    def weigh(self, vector: Floats) -> Floats:
        return vector * self.root if self.weighted else vector

    def along_basis(self, columns: Indices) -> Floats:
        """The coordinates in `basis` of these columns, a row each."""
        if len(self.free):
            X = self.X if len(columns) == self.p else self.X[:, columns]
            return X.T @ (self.basis * self.root).T
        return np.outer(self.means[columns], np.full(len(self.basis), math.sqrt(self.total)))

    def reads_quickly(self, count: int) -> bool:
        """Whether picking out this many columns of X beats a pass over all of it."""
        if self.memory.by_rows:
            return self.is_dense and count < 0.05 * self.p
        return count < 0.8 * self.p

    def correlate(self, residual: Floats) -> Floats:
        if self.is_dense or self.memory.by_rows:
            return self.transposed @ self.weigh(residual)
        c = np.empty(self.p)
        storage.correlate_sparse(self.memory, self.weigh(residual), c)
        return c

    def residual(self, coef: Floats) -> Floats:
        if self.reads_quickly(len(support := coef.nonzero()[0])):
            fitted = np.zeros(self.n)
            add = storage.add_columns if self.is_dense else storage.add_sparse_columns
            add(self.memory, support, coef, fitted)
        else:
            fitted = self.X @ coef
        return self.project(np.subtract(self.target, self.weigh(fitted), out=fitted))

    def complete(self, coef: Floats) -> float:
        """Fill in the best free coefficients, which come in as zeros, and return the best intercept."""
        if len(self.free):
            rest = (self.y - self._y_mean - self.X @ coef + self.means @ coef) * self.root
            coef[self.free] = self._free_inverse @ (self.basis[int(self.intercept) :] @ rest)
        return self._y_mean - float(self.means @ coef) if self.intercept else 0.0

    def is_well_inside(self, coef: Floats) -> bool:
        return self.is_ball and self.norm.value(coef) < 0.99 * self.strength

    def correlation_error(self, residual: Floats) -> float:
        """How far rounding can move the correlation of a column of unit length."""
        return self.rounding * self.blur * math.sqrt(residual.dot(residual))

    def residual_error(self, spread: float) -> float:
        """How far rounding can move a residual, given Σ|βⱼ|‖Xⱼ‖."""
        return 2 * self.rounding * self.blur * (self.y_length + spread)

    def allowance(self, objective: float, gap: float) -> float:
        """The pass rule's allowance, with a lower bound for F* and the part of its rounding term due to y."""
        least = max(objective - gap, 0.0)
        allowed = self.tol * (least + self.tol * self.null_loss) + (2.0**-48 * self.y_length) ** 2
        if self.polish and self.is_ball:  # the rounding in its gap does not shrink with its loss
            allowed += min(1e-13 * self.null_loss, 1e-8 * least)
        return allowed


def can_factor(rows: int, columns: int) -> bool:
    """Whether a sparse block of this shape may be made dense, or reduced to a triangle."""
    return min(rows, 1.25 * columns) * columns <= LARGEST_BLOCK


def _unit(largest: float) -> float:
    return math.ldexp(1.0, min(-math.frexp(largest)[1], 1000))


def peak(vector: Floats) -> float:
    return abs(vector[blas.idamax(vector)])


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """The concatenation of range(start, start + size)."""
    ends = sizes.cumsum()
    return (starts - ends + sizes).repeat(sizes) + np.arange(ends[-1] if len(ends) else 0)


def group_lengths(vector: Floats, starts: Indices) -> Floats:
    """Of the runs of `vector` between successive `starts`."""
    return np.sqrt(np.add.reduceat(vector * vector, starts[:-1]))
