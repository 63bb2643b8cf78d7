"""The few blocks that the solver is working on, rescaled to unit length, with a Gram matrix on demand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lassoref.fast.copies import DenseCopy, SparseCopy
from lassoref.fast.matrices import copy_submatrix
from lassoref.fast.scaled import NO_INDICES, Scaled, group_lengths, ranges
from lassoref.fast.sweeps import Groups, Singles
from lassoref.problems.inputs import Floats, Indices

_NO_VALUES, _NO_MATRIX = np.empty(0), np.empty((0, 0))


class WorkingSet:
    """Blocks (columns, or groups of them) in order of arrival. Coefficient j of the problem is scale·b.

    In `single` precision the copy and the Gram matrix are only a model, from which the solver takes steps.
    Residuals and correlations then come from X itself.
    """

    _gram: Floats
    _in_gram: Indices  # where the leading columns are in `_gram`

    def __init__(self, data: Scaled, single: bool) -> None:
        self.data, self.single = data, single
        stored: Any = np.float32 if single else np.float64
        self.copy: Any = (DenseCopy if data.is_dense else SparseCopy)(data, stored)
        # Sparse sums gain no speed from fewer digits.
        self.precision = stored if data.is_dense else np.float64
        self.was_factored = False  # by Newton's method, so that its memory is spent already
        self.grouped = data.partition is not None
        self.blocks = self.columns = NO_INDICES
        self.starts = np.zeros(1, np.intp)  # of the groups
        self.b = self.scale = self.weights = self.curvature = self.diagonal = _NO_VALUES
        self.forget_gram()
        if data.partition is not None:
            self._sizes, self._members = data.partition.sizes, data.partition.order
            self._firsts = self._sizes.cumsum() - self._sizes

    def columns_of(self, blocks: Indices) -> Indices:
        return self._members[ranges(self._firsts[blocks], self._sizes[blocks])] if self.grouped else blocks

    def add(self, blocks: Indices) -> None:
        data, columns = self.data, self.columns_of(blocks)
        squares = data.lengths[columns] ** 2
        if data.intercept:
            squares = np.maximum(squares - data.total * data.means[columns] ** 2, 1e-14 * squares)
        if self.grouped:
            sizes = self._sizes[blocks]
            ends = sizes.cumsum()
            squares = np.maximum.reduceat(squares, ends - sizes)
            self.starts = np.concatenate([self.starts, len(self.columns) + ends])
            self.curvature = _joined(self.curvature, np.zeros(len(blocks)))
        scale = 1 / (np.sqrt(squares) + 1e-150)
        self.blocks = _joined(self.blocks, blocks)
        self.columns = _joined(self.columns, columns) if self.grouped else self.blocks
        self.scale = _joined(self.scale, scale.repeat(sizes) if self.grouped else scale)
        self.weights = _joined(self.weights, data.weights[blocks] * scale)
        self.b = _joined(self.b, np.zeros(len(columns)))
        self.diagonal = _joined(self.diagonal, np.zeros(len(columns)))
        self.copy.hold(self.columns, self.scale)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget the blocks where the mask is False. `add` must follow."""
        blocks = places = kept.nonzero()[0]
        if self.grouped:
            sizes = self._sizes[self.blocks[blocks]]
            places = ranges(self.starts[blocks], sizes)
            self.starts = np.concatenate([self.starts[:1], sizes.cumsum()])
            self.curvature = self.curvature[blocks]
        self.blocks, self.weights = self.blocks[blocks], self.weights[blocks]
        self.columns, self.scale, self.b = self.columns[places], self.scale[places], self.b[places]
        self._in_gram = self._in_gram[places[: places.searchsorted(len(self._in_gram))]]
        self.diagonal = self.diagonal[places]
        self.copy.keep(places)

    def blocks_at(self, mu: float) -> Singles | Groups:
        if self.grouped:
            return Groups(mu * self.weights, self.diagonal, self.starts, self.curvature)
        return Singles(mu * self.weights, self.diagonal)

    def sizes(self) -> Floats:
        """The length of each block of b."""
        if self.grouped and len(self.b):
            return group_lengths(self.b, self.starts)
        return np.abs(self.b)

    def norm(self) -> float:
        return float(self.weights.dot(self.sizes()))

    def coef(self) -> Floats:
        coef = np.zeros(self.data.p)
        coef[self.columns] = self.b * self.scale
        return coef

    def residual(self, rough: bool = False) -> Floats:
        """A `rough` one may come from the model."""
        data = self.data
        if data.is_dense and (rough or not self.single):
            return data.project(data.target - self.b.astype(self.precision, copy=False) @ self.copy.rows)
        return data.residual(self.coef())

    @property
    def gram_size(self) -> int:
        return len(self._in_gram)

    def gram(self) -> Floats:
        size, old = len(self.columns), self.gram_size
        if not old == size == len(self._gram):
            gram = np.empty((size, size), self.precision)
            if old:
                copy_submatrix(self._gram, self._in_gram, gram)
            self._gram, self._in_gram = gram, np.arange(size)
            self.copy.complete_gram(gram, old)
            if old:
                gram[:old, old:] = gram[old:, :old].T
        return self._gram

    def gram_of(self, places: Indices, gram: Floats) -> None:
        """The upper triangle for these columns, without forming the rest."""
        if self.gram_size == len(self.columns):
            copy_submatrix(self._gram, self._in_gram[places], gram)
        else:
            self.copy.gram_of(places, gram)

    def forget_gram(self) -> None:
        self._gram, self._in_gram = _NO_MATRIX, NO_INDICES


def _joined(old: Any, new: Any) -> Any:
    return np.concatenate([old, new]) if len(old) else new
