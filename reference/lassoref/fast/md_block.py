"""An MD-Lasso problem on some of its columns, laid out for the solvers.

A *point* holds the block's coefficients and then, if there is one, the intercept of the centred data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lassoref.fast.md_reweight import Columns, reweight
from lassoref.fast.reduction import EPS
from lassoref.problems import MDLasso, inputs
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, Matrix

_ANCHORS = 9
_RANGE = 1e100
_SMALL = 2**16  # a sparse block with no more cells than this is held dense
_WORK_PER_CALL = 10**8  # entries × reweightings, so that Ctrl-C is seen within a second or so


def weighted_median(values: Floats, weights: Floats) -> float:
    """The lower weighted median, which is always one of the values of positive weight."""
    if weights.min() == weights.max():
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    order = np.argsort(values)
    running = np.cumsum(weights[order] / weights.max())
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])


def log_weights(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(weights)


class Block:
    """With an intercept, y and dense columns are centred on the rows that fit `residual` best.

    A median of a few such rows takes off an offset without rounding, and no wild row can spoil it.
    """

    def __init__(self, problem: MDLasso, columns: Indices, residual: Floats) -> None:
        self.problem, self.columns = problem, columns
        n, k = problem.shape[0], len(columns)
        X = problem.X if k == problem.shape[1] else problem.X[:, columns]
        self.sparse = inputs.is_sparse(X) and n * k > max(_SMALL, 3 * X.nnz)
        self.centres, self.level = np.zeros(k), 0.0
        if problem.fit_intercept:
            rows = problem.loss.rows
            anchors = rows[np.argsort(np.abs(residual[rows]))[:_ANCHORS]]
            middle = len(anchors) // 2
            self.level = float(np.sort(problem.y[anchors])[middle])
            if not self.sparse:
                self.centres = np.sort(dense(X[anchors]), axis=0)[middle]
        self.y = problem.y - self.level
        self.X, self._columns = self._sparse_layout(X) if self.sparse else self._dense_layout(dense(X))
        self.weights = np.zeros(self.X.shape[1])
        self.weights[:k] = problem.norm.weights[columns]
        self.penalty = problem.lam * self.weights
        self.log_weight = log_weights(problem.row_weights)

    def _dense_layout(self, X: Floats) -> tuple[Matrix, Columns]:
        n, k = X.shape
        table = np.empty((n, k + self.problem.fit_intercept), order="F")
        np.subtract(X, self.centres, out=table[:, :k])
        table[:, k:] = 1.0
        return table, (table.ravel("F"), np.empty(0, np.uint32), n * np.arange(table.shape[1] + 1))

    def _sparse_layout(self, X: Matrix) -> tuple[Matrix, Columns]:
        from scipy import sparse

        ones = sparse.csc_array(np.ones((X.shape[0], int(self.problem.fit_intercept))))
        table = sparse.hstack([sparse.csc_array(X), ones], format="csc")
        return table, (table.data, table.indices.astype(np.uint32), table.indptr.astype(np.intp))

    def point(self, coef: Floats, intercept: float) -> Floats:
        """The point for an answer whose nonzero coefficients are all in this block."""
        own = coef[self.columns]
        return (
            np.append(own, intercept - self.level + self.centres @ own) if self.problem.fit_intercept else own
        )

    def answer(self, point: Floats) -> tuple[Floats, float]:
        own = point[: len(self.columns)]
        coef = np.zeros(self.problem.shape[1])
        coef[self.columns] = own + 0.0
        return coef, float(point[-1] - self.centres @ own + self.level) if self.problem.fit_intercept else 0.0

    def descend(
        self, point: Floats, penalty: Floats, c: float, log_weight: Floats, tol: float, rounds: int
    ) -> Floats:
        """Improve `point` in place by at most `rounds` reweightings, and return its residual."""
        work = np.empty((6, max(self.X.shape)))
        active = np.empty(len(point), np.intp)
        each = max(1, _WORK_PER_CALL // max(1, len(self._columns[0])))
        data = (self._columns, self.y, log_weight, penalty, c, self.problem.fit_intercept)
        for done in range(0, rounds, each):
            if reweight(*data, point, tol, min(each, rounds - done), work, active):
                break
        return work[0, : len(self.y)]

    @cached_property
    def magnitudes(self) -> Matrix:
        return abs(self.X)

    def require_in_range(self) -> None:
        """Refuse data whose squares would overflow, or underflow and make a wrong answer look stationary."""
        sizes = dense(self.magnitudes.max(axis=0)).ravel()
        if (wrong := np.flatnonzero((sizes > 0) & ((sizes < 1 / _RANGE) | (sizes > _RANGE)))).size:
            name = self.problem.name(self.columns[wrong[0]])
            raise _out_of_range(f"column {name} of X", sizes[wrong[0]])
        # Any number of wild rows is harmless while the bulk of y is in range.
        sizes = np.abs(self.y[self.problem.loss.rows])
        if 0 < sizes.max() < 1 / _RANGE or (sizes.max() > _RANGE and np.median(sizes) > _RANGE):
            raise _out_of_range("y", sizes.max())


def _out_of_range(name: str, size: float) -> ValueError:
    limits = f"{1 / _RANGE:g} to {_RANGE:g}"
    return ValueError(f"{name} is of size {size:.3g}, outside the MD-Lasso solver's {limits}; rescale it")


@dataclass(frozen=True, eq=False)
class State:
    """What is known at one point of a block."""

    block: Block
    point: Floats
    updated_residual: Floats | None = None  # if given, that of the point before it was rounded

    @cached_property
    def residual(self) -> Floats:
        if self.updated_residual is not None:
            return self.updated_residual
        return self.block.y - self.block.X @ self.point

    @cached_property
    def value(self) -> float:
        """The objective above its floor."""
        loss = self.block.problem.loss.above_floor(self.residual)
        return loss + float(self.block.penalty @ np.abs(self.point))

    @cached_property
    def pi(self) -> Floats:
        return self.block.problem.loss.softmax(self.residual)

    @cached_property
    def pull(self) -> Floats:
        return self.pi * self.residual

    @cached_property
    def gradient(self) -> Floats:
        """Of the loss."""
        return -(self.pull @ self.block.X)

    @cached_property
    def face(self) -> Indices:
        """The coordinates in which the objective is smooth here."""
        return np.flatnonzero((self.point != 0) | (self.block.penalty == 0))

    @cached_property
    def slope(self) -> Floats:
        """The least subgradient of the objective."""
        gradient, penalty = self.gradient, self.block.penalty
        at_zero = np.sign(gradient) * np.maximum(np.abs(gradient) - penalty, 0)
        return np.where(self.point == 0, at_zero, gradient + np.copysign(penalty, self.point))

    @cached_property
    def blur(self) -> Floats:
        """How much rounding there is in each residual."""
        sizes = np.abs(self.block.y) + self.block.magnitudes @ np.abs(self.point)
        return 2 * EPS * (sizes + EPS * (self.pi @ sizes))  # a row of zeros inherits a trace from the others

    @cached_property
    def noise(self) -> float:
        """How much rounding there is in `value`."""
        return 8 * EPS * self.value + float((np.abs(self.pull) + self.pi * self.blur) @ self.blur)

    @cached_property
    def violations(self) -> Floats:
        """Each |slope| beyond rounding, over its penalty or, if that is zero or larger, over Σ πᵢ|xᵢrᵢ|."""
        block = self.block
        beyond = np.abs(self.slope) - 2 * ((self.pi * self.blur) @ block.magnitudes)
        scale = np.abs(self.pull) @ block.magnitudes
        scale = np.where(block.penalty > 0, np.minimum(block.penalty, np.maximum(scale, beyond)), scale)
        return np.where(beyond <= 0, 0.0, beyond / scale)

    def moved(self, coordinates: Indices, step: Floats) -> "State":
        point = self.point.copy()
        point[coordinates] += step
        return State(self.block, point)
