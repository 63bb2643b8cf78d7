"""The few columns that the solver is working on: copied out, rescaled, with a Gram matrix on demand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lassoref.fast import storage
from lassoref.fast.descent import Columns
from lassoref.fast.scaled import NO_INDICES, Scaled, ranges
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

_NO_MATRIX, _NO_VALUES = np.empty((0, 0)), np.empty(0)
_NO_ROWS: Any = np.empty(0, np.uint32)


class WorkingSet:
    """Blocks (columns, or groups of them) in order of arrival. Coefficient j of the problem is scale·b.

    In `single` precision the copy and the Gram matrix are only a model, from which the solver takes steps.
    Residuals and correlations then come from X itself.
    """

    def __init__(self, data: Scaled, single: bool) -> None:
        self.data, self.single = data, single
        self.grouped = len(data.group_of) > 0
        self.blocks = self.columns = NO_INDICES
        self.starts = np.zeros(1, np.intp)
        self.b = self.scale = self.weights = self.curvature = _NO_VALUES
        self.noise = data.lengths * (data.rounding * data.blur)  # of a correlation with a unit vector
        self._rows = np.empty((0, data.n), np.float32 if single else np.float64)
        self._matrix: Any = None  # the sparse copy, in three guises
        self._transposed: Any = None
        self._sparse: Any = None
        self._gram = _NO_MATRIX
        self._in_gram = NO_INDICES  # where the leading columns are in `_gram`
        if self.grouped:
            self._sizes = np.bincount(data.group_of)
            self._firsts = np.cumsum(self._sizes) - self._sizes
            self._members = np.argsort(data.group_of, kind="stable")
        if not data.is_dense:
            X = data.X
            self._counts = (
                np.bincount(X.indices, minlength=data.p) if X.format == "csr" else np.diff(X.indptr)
            )

    def add(self, blocks: Indices) -> None:
        data, old = self.data, len(self.columns)
        columns = blocks
        if self.grouped:
            sizes = self._sizes[blocks]
            columns = self._members[ranges(self._firsts[blocks], sizes)]
        means, raw = data.means[columns], data.lengths[columns]
        lengths = np.sqrt(np.maximum(raw * raw - data.total * means * means, 1e-14 * raw * raw)) + 1e-150
        if self.grouped:
            ends = np.cumsum(sizes)
            block_scale = 1 / np.maximum.reduceat(lengths, ends - sizes)
            scale = np.repeat(block_scale, sizes)
            self.starts = np.concatenate([self.starts, old + ends])
        else:
            block_scale = scale = 1 / lengths
            self.starts = np.arange(old + len(blocks) + 1)
        self.blocks = np.concatenate([self.blocks, blocks])
        self.columns = np.concatenate([self.columns, columns])
        self.scale = np.concatenate([self.scale, scale])
        self.weights = np.concatenate([self.weights, data.weights[blocks] * block_scale])
        self.curvature = np.concatenate([self.curvature, np.zeros(len(blocks))])
        self.b = np.concatenate([self.b, np.zeros(len(columns))])
        if not data.is_dense:
            self._gather_sparse()
            return
        self._reserve(old)
        storage.gather_dense(data.memory, columns, means, scale, data.root, data.basis, self.rows[old:])
        if data.intercept and not self.single:
            self.noise[columns] = lengths * (data.rounding * data.blur)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget the blocks where the mask is False. `add` must follow."""
        places = np.flatnonzero(kept)
        if self.grouped:
            sizes = np.diff(self.starts)[kept]
            places = ranges(self.starts[:-1][kept], sizes)
            self.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.noise[self.columns] = self.data.lengths[self.columns] * (self.data.rounding * self.data.blur)
        self.blocks, self.weights, self.curvature = (
            self.blocks[kept],
            self.weights[kept],
            self.curvature[kept],
        )
        self.columns, self.scale, self.b = self.columns[places], self.scale[places], self.b[places]
        self._in_gram = self._in_gram[places[: np.searchsorted(places, len(self._in_gram))]]
        if self.data.is_dense:
            _compact(self._rows, places)
            if not self.single:
                self.noise[self.columns] = (self.data.rounding * self.data.blur) / self.scale

    @property
    def rows(self) -> Floats:
        """The dense copy, a row for each column."""
        return self._rows[: len(self.columns)]

    @property
    def gram_size(self) -> int:
        return len(self._in_gram)

    def sizes(self) -> Floats:
        """The length of each block of b."""
        if self.grouped and len(self.b):
            return np.sqrt(np.add.reduceat(self.b * self.b, self.starts[:-1]))
        return np.abs(self.b)

    def coef(self) -> Floats:
        coef = np.zeros(self.data.p)
        coef[self.columns] = self.b * self.scale
        return coef

    def residual(self, rough: bool = False) -> Floats:
        data = self.data
        if self.single and rough:
            return data.project(data.target - self.b.astype(np.float32) @ self.rows)
        if self.single:
            return data.residual(self.coef())
        return data.project(data.target - (self.b @ self.rows if data.is_dense else self._matrix @ self.b))

    def correlate(self, residual: Floats) -> Floats:
        """The correlations of the rescaled columns with a residual."""
        return self.rows @ residual if self.data.is_dense else self._transposed @ self.data.project(residual)

    def as_columns(self) -> Columns:
        if self.data.is_dense:
            return Columns(self.rows, _NO_VALUES, _NO_ROWS, NO_INDICES, _NO_MATRIX, False)
        return self._sparse

    def as_gram(self) -> Columns:
        return Columns(self.gram(), _NO_VALUES, _NO_ROWS, NO_INDICES, _NO_MATRIX, True)

    def gram(self) -> Floats:
        size, old = len(self.columns), self.gram_size
        if old == size == len(self._gram):
            return self._gram
        if self.data.is_dense and not old:
            self._gram, self._in_gram = np.asarray(self.rows @ self.rows.T, np.float64), np.arange(size)
            return self._gram
        if self.data.is_dense:
            new = self.rows[old:]
            cross, corner = new @ self.rows[:old].T, new @ new.T
        else:
            along = self._sparse.along_basis
            both = (self._transposed[old:] @ self._matrix).toarray()
            if along.size:
                both -= along[old:] @ along.T
            cross, corner = both[:, :old], both[:, old:]
        gram = np.empty((size, size))
        copy_submatrix(self._gram, self._in_gram, gram)
        gram[old:, :old], gram[:old, old:], gram[old:, old:] = cross, cross.T, corner
        self._gram, self._in_gram = gram, np.arange(size)
        return gram

    def _reserve(self, old: int) -> None:
        size, data = len(self.columns), self.data
        if size > len(self._rows):
            room = data.p if self.single else max(size, min(max(2 * size, 2 * data.n), data.p // 3))
            rows = np.empty((room, data.n), self._rows.dtype)
            rows[:old] = self._rows[:old]
            self._rows = rows

    def _gather_sparse(self) -> None:
        data, size = self.data, len(self.columns)
        self._matrix = self._transposed = self._sparse = None  # free the old copy first
        indptr = np.zeros(size + 1, np.intp)
        np.cumsum(self._counts[self.columns], out=indptr[1:])
        place = np.full(data.p if data.memory.by_rows else 0, -1, np.int32)
        if data.memory.by_rows:
            place[self.columns] = np.arange(size)
        rows, values = np.empty(indptr[-1], np.uint32), np.empty(indptr[-1])
        ends = indptr[:-1].copy()
        storage.gather_sparse(data.memory, self.columns, place, self.scale, data.root, ends, rows, values)
        pointers = indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr
        self._matrix = sparse.csc_array((values, rows.view(np.int32), pointers), shape=(data.n, size))
        self._transposed = self._matrix.T
        along = (
            np.ascontiguousarray(self._transposed @ data.basis.T) if len(data.basis) else np.empty((size, 0))
        )
        self._sparse = Columns(_NO_MATRIX, values, rows, indptr, along, False)


@kernel
def copy_submatrix(matrix: Floats, places: Indices, target: Floats) -> None:
    """Into the top left of `target`."""
    for i in range(len(places)):
        source, row = matrix[places[i]], target[i]
        for j in range(len(places)):
            row[j] = source[np.uintp(places[j])]


@kernel
def _compact(rows: Floats, places: Indices) -> None:
    for i in range(len(places)):
        if places[i] != i:
            source, row = rows[places[i]], rows[i]
            for j in range(len(row)):
                row[j] = source[j]
