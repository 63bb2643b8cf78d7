"""The MD-Lasso's reweighting for a run of nearby fits to the same rows.

The row weights change little from one step to the next. So on tall data the weighted lasso is modelled by
its exact gradient and a Gram matrix from earlier weights, and a step takes two passes over X, not a dozen.
The matrix is made afresh when the weights have moved on, or when it misjudges the curvature along a step.
"""

import numpy as np

from lassoref.fast.md_block import Block
from lassoref.fast.md_reweight import coordinate_move, softmax
from lassoref.fast.storage import add_columns, in_place
from lassoref.fast.vectors import add
from lassoref.kernels import kernel
from lassoref.problems.columns import row_blocks
from lassoref.problems.inputs import Floats, Matrix

_STALE = 0.5  # the most by which the weights may have changed any diagonal entry, as a share
_MISJUDGED = 1.5  # a ratio of curvatures; a step descends if it is below 2
_PASSES = 30


class Descent:
    def __init__(self, block: Block, log_weight: Floats) -> None:
        self.block, self.log_weight = block, log_weight
        self.pi: Floats | None = None  # the weights that `gram` has
        self.point, self.residual = np.zeros(block.X.shape[1]), block.y  # where the last call ended

    def __call__(self, point: Floats, penalty: Floats, c: float, tol: float, rounds: int) -> Floats:
        """As `Block.descend`."""
        if not _gram_pays(self.block, point):
            return self.block.descend(point, penalty, c, self.log_weight, tol, rounds)
        (X, memory), pi = in_place(self.block.X), np.empty(len(self.residual))
        residual = self.residual if np.array_equal(point, self.point) else self.block.y - X @ point
        for _ in range(rounds):
            softmax(residual, self.log_weight, c, pi)
            pull = pi * residual
            downhill = pull @ X
            stale = self.pi is None or not np.abs(pi - self.pi) @ self.leverage <= _STALE
            for afresh in (True,) if stale else (False, True):
                if afresh:
                    self._weigh(pi)
                step, modelled, largest = self._step(point, penalty, downhill, tol**2 * (pull @ residual))
                change = np.zeros(len(X))
                add_columns(memory, step.nonzero()[0], step, change)
                if modelled / _MISJUDGED <= pi * change @ change <= modelled * _MISJUDGED:
                    break
            point += step
            residual = residual - change
            if largest <= tol**2 * (pull @ residual):
                break
        self.point, self.residual = point.copy(), residual
        return residual

    def _weigh(self, pi: Floats) -> None:
        """With an intercept, `gram` is that of the centred columns, and the intercept's entry is 1."""
        X, intercept, self.pi = self.block.X, self.block.problem.fit_intercept, pi.copy()
        root = np.sqrt(pi)[:, None]
        gram: Matrix = sum((part := X[rows] * root[rows]).T @ part for rows in row_blocks(X))
        squares = gram.diagonal().copy()
        self.means = np.append(gram[-1, :-1] * intercept, 0.0)
        self.gram = gram - np.outer(self.means, self.means)
        if intercept:
            self.gram[-1, :-1] = self.gram[:-1, -1] = 0.0
        # Overstating a curvature is safe, and keeps rounding from moving a constant column.
        self.gram += np.diag(1e-10 * squares)
        # Each row's largest share of a diagonal entry, for a unit of weight.
        self.leverage = np.zeros(len(X))
        _largest_squares(X.T, self.gram, self.leverage)

    def _step(
        self, point: Floats, penalty: Floats, downhill: Floats, small: float
    ) -> tuple[Floats, float, float]:
        """The model's step, and the squared change that it makes to the fit: in all, and by one column."""
        new = point.copy()
        _descend(self.gram, downhill - downhill[-1] * self.means, penalty, new, small / 100)
        step = new - point
        modelled, largest = step @ self.gram @ step, (self.gram.diagonal() * step**2).max()
        step[-1] -= self.means @ step
        return step, modelled, largest


def _gram_pays(block: Block, point: Floats) -> bool:
    """By timings: coordinate passes cost only for the columns in use, and a Gram matrix for all pairs."""
    rows, columns = block.X.shape
    tall = not block.sparse and rows >= max(1e5 / columns, 20 * columns)
    return tall and bool(np.count_nonzero(point) >= columns * max(0.15, columns / 500))


@kernel(reorder=True)
def _largest_squares(columns: Floats, gram: Floats, largest: Floats) -> None:
    for j in range(len(columns)):
        scale = 1 / gram[j, j] if gram[j, j] > 0 else 1e300
        for i in range(len(largest)):
            share = columns[j, i] * columns[j, i] * scale
            largest[i] = share if share > largest[i] else largest[i]


@kernel
def _descend(gram: Floats, downhill: Floats, penalty: Floats, point: Floats, small: float) -> None:
    for _ in range(_PASSES):
        largest = 0.0
        for j in range(len(point)):
            move = coordinate_move(point[j], downhill[j], gram[j, j], penalty[j])
            if move != 0:
                point[j] += move
                add(-move, gram[j], downhill)
                largest = max(largest, gram[j, j] * move * move)
        if largest <= small:
            break
