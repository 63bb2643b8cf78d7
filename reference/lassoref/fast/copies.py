"""Chosen columns of X, rescaled, weighted and with the basis projected out, and their inner products."""

from typing import Any, cast

import numpy as np
from scipy import sparse

from lassoref.fast import storage
from lassoref.fast.columns import DenseColumns, SparseColumns
from lassoref.fast.matrices import keep_rows, sum_of_squares
from lassoref.fast.scaled import Scaled
from lassoref.problems.inputs import Floats, Indices, Matrix

CHUNK = 96  # lines of a matrix that are copied at a time


class DenseCopy:
    """A row for each column."""

    def __init__(self, data: Scaled, precision: type) -> None:
        self.data = data
        self._room: Floats = np.empty((0, data.n), precision)
        self.rows = self._room

    @property
    def nbytes(self) -> int:
        return self._room.nbytes

    def hold(self, columns: Indices, scale: Floats) -> None:
        """These start with the columns already held."""
        data, size, old = self.data, len(columns), len(self.rows)
        if size > len(self._room):
            precision, old = self._room.dtype, 0
            del self.rows, self._room  # reading X again is cheap, and never holds two copies
            self._room = np.empty((min(max(2 * size, 2 * data.n), data.p), data.n), precision)
        self.rows, new = self._room[:size], columns[old:]
        storage.gather_dense(
            data.memory, new, data.means[new], scale[old:], data.root, data.basis, self.rows[old:]
        )

    def keep(self, places: Indices) -> None:
        keep_rows(self._room, places)
        self.rows = self._room[: len(places)]

    def as_columns(self) -> DenseColumns:
        return DenseColumns(self.rows, is_gram=False)

    def complete_gram(self, gram: Floats, old: int) -> None:
        """Fill in the rows from `old` on."""
        new = self.rows[old:]
        np.matmul(new, new.T, out=gram[old:, old:])
        if old:
            np.matmul(new, self.rows[:old].T, out=gram[old:, :old])

    def gram_of(self, places: Indices, gram: Floats) -> None:
        step = max(CHUNK, self.data.n // 24)
        sum_of_squares((self.rows[places, i : i + step].T for i in range(0, self.data.n, step)), gram)


class SparseCopy:
    """In CSC form. An X that is in that form already, and has no sample weights, is read where it lies."""

    def __init__(self, data: Scaled, precision: type) -> None:
        self.data, self.precision = data, precision
        self._memory, self._counts = cast("storage.Compressed", data.memory), None
        if data.memory.by_rows:
            self._counts = np.zeros(data.p, np.intp)
            storage.count_entries(self._memory.indices, self._counts)

    @staticmethod
    def is_needed(data: Scaled) -> bool:
        return data.memory.by_rows or data.weighted

    def hold(self, columns: Indices, scale: Floats) -> None:
        data, memory = self.data, self._memory
        self._held: Any = None  # free the old copy first
        self._columns, self._scale = columns, scale
        spans: Any = np.empty((len(columns), 2), np.uintp)
        if self._counts is None:
            spans[:, 0], spans[:, 1] = memory.indptr[columns], memory.indptr[columns + 1]
        values, rows, left_to_scale = memory.data, memory.indices, scale
        if self.is_needed(data):
            counts = spans[:, 1] - spans[:, 0] if self._counts is None else self._counts[columns]
            ends = counts.cumsum(dtype=np.intp)
            values, rows = np.empty(ends[-1], self.precision), np.empty(ends[-1], np.uint32)
            spans[0, 0], spans[1:, 0], spans[:, 1] = 0, ends[:-1], ends
            place = np.full(data.p if memory.by_rows else 0, -1, np.int32)
            if memory.by_rows:
                place[columns] = np.arange(len(columns))
            firsts = spans[:, 0].astype(np.intp)
            storage.gather_sparse(memory, columns, place, scale, data.root, firsts, rows, values)
            left_to_scale = np.ones(len(columns))
        along = np.ascontiguousarray(data.along_basis(columns) * scale[:, None])
        self._held = SparseColumns(values, rows, spans, left_to_scale, along, data.n)
        self.entries = int((spans[:, 1] - spans[:, 0]).sum())

    def keep(self, places: Indices) -> None:
        """`hold` starts afresh."""

    def as_columns(self) -> SparseColumns:
        return self._held

    def complete_gram(self, gram: Floats, old: int) -> None:
        self._products(np.arange(len(gram)), old, gram)

    def gram_of(self, places: Indices, gram: Floats) -> None:
        self._products(places, 0, gram)

    def block(self, places: Indices | slice = slice(None)) -> Matrix:
        """In double precision, with the basis not projected out."""
        block = sparse.csc_array(self.data.X[:, self._columns[places]])
        block.data = block.data * self._scale[places].repeat(np.diff(block.indptr))
        block.data *= self.data.root[block.indices]
        return block

    def _products(self, places: Indices, old: int, gram: Floats) -> None:
        block = self.block(places)
        by_columns, by_rows, along = block.T, block.tocsr(), self._held.along_basis[places]
        for first in range(old, len(places), CHUNK):
            lines = slice(first, first + CHUNK)
            gram[lines] = (by_columns[lines] @ by_rows).toarray() - along[lines] @ along.T
