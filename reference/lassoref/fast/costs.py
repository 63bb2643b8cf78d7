"""What each way of solving on the working set would cost, in rough nanoseconds and in memory.

Only ratios matter, and only to speed and memory.
"""

import math

import numpy as np

from lassoref.fast.active_set import room_for
from lassoref.fast.descent import DEPTH
from lassoref.fast.working_set import WorkingSet

_STREAMED, _SCATTERED, _BLOCKED, _CALL = 0.13, 0.8, 0.025, 1000.0
_LARGEST_FACTOR = 6000
_LITTLE = 2**16  # entries that nobody would miss
_RELUCTANCE = 5  # how many times slower we would rather be than use more memory than X does


class Costs:
    def __init__(self, working: WorkingSet) -> None:
        self.working, self.data = working, working.data
        self.size, self.nonzero = len(working.b), int(np.count_nonzero(working.b))
        data, halved = self.data, working.precision is np.float32
        streamed, self._blocked = (0.7 * _STREAMED, 0.5 * _BLOCKED) if halved else (_STREAMED, _BLOCKED)
        self.gram_sweep = streamed * self.size * (self.size + 200)
        if data.is_dense:
            self.column_sweep = 2 * streamed * self.size * (data.n + 100)
        else:
            self.column_sweep = _SCATTERED * (2 * working.copy.entries + 20 * self.size + 2 * data.n)
        self._spare = math.inf  # entries. A dense double copy is for small problems, and for very hard ones
        if halved:
            self._spare = (0.86 * data.X.nbytes - working.copy.nbytes) / 4
        elif not data.is_dense:
            self._spare = max(data.X.size / 3, _LITTLE)

    def depth(self) -> int:
        """Of the extrapolation, whose history can outweigh a very sparse X."""
        data = self.data
        if data.is_dense or data.n <= data.p:
            return DEPTH
        return min(max(data.X.size // (3 * data.n), 3), DEPTH)

    def gram_can_grow(self) -> bool:
        """Whether there is room for the old Gram matrix beside the new one."""
        return self.working.gram_size == self.size or 2 * self.size**2 + self.nonzero**2 <= self._spare

    def sweeps_on_gram(self) -> bool:
        if not self._gram_fits() or self.size > 1.5 * self.data.n + 100 * (not self.working.grouped):
            return False
        if not self.data.is_dense:
            return self.working.gram_size > 0 and self.gram_sweep < self.column_sweep
        return self.working.gram_size > 0 or self._gram() < 14 * self.column_sweep

    def pivots_on_gram(self) -> bool:
        return self._pivots_with_gram() < self._pivots_without_gram(self.nonzero)

    def by_rows(self) -> bool:
        """Whether Newton's systems should be as large as the rows, not as the active columns."""
        n = self.data.n
        if not self.data.is_dense:
            return n < min(self.nonzero, _LARGEST_FACTOR)
        return self.nonzero > 0.8 * n or (n < self.size and not self._gram_fits())

    def entering(self, count: int) -> float:
        """Of more columns in the active set's factor, with those that they will displace."""
        return count * (
            4 * _STREAMED * min(self.nonzero + count / 2, self.data.n) ** 2 + self.column_sweep / 4
        )

    def spare_side(self, beside_gram: bool) -> float:
        """Of the largest factor that fits in memory."""
        return math.sqrt(max(self._spare - beside_gram * self.size**2, 0))

    def finish(self, solves: int = 1) -> float:
        """Of the second-order method from scratch, shared among the solves by descent that it replaces."""
        size, n = self.size, self.data.n
        active = (size + self.nonzero) / 2
        if not self.working.grouped:
            active = min(active, 1.2 * n)
            pivots = min(self._pivots_with_gram(), self._pivots_without_gram(active))
            cost = self._blocked * active**3 + 20 * _CALL + pivots if active <= _LARGEST_FACTOR else math.inf
            fits = self._factor_entries() <= self._spare
        elif self.by_rows():
            groups = min(active * len(self.working.blocks) / size, n)
            formed = 1.5 * active if self.data.is_dense else 2 * groups
            cost = 4 * (self._blocked * n * n * (formed + n / 2) + 1.5 * active * n + 150 * _CALL)
            fits = max(n * n + groups * n, 6 * groups**2) <= self._spare
        else:
            cost = 4 * (self._blocked * active**3 + 6 * active * size + 150 * _CALL) + self._gram()
            fits = self._gram_fits()
        return cost / solves if fits or self.working.was_factored else cost * _RELUCTANCE

    def _factor_entries(self) -> float:
        if self.working.grouped:
            return self.nonzero * (self.nonzero + 2 * len(self.working.blocks))
        return room_for(self.nonzero, min(self.data.n, self.data.p)) ** 2

    def _gram_fits(self) -> bool:
        return self.size <= _LARGEST_FACTOR and self.size**2 + self._factor_entries() <= self._spare

    def _gram(self) -> float:
        if self.size > _LARGEST_FACTOR:
            return math.inf
        return self._products(self.size**2 - self.working.gram_size**2 * self.gram_can_grow())

    def _pivots_with_gram(self) -> float:
        return self._gram() + 10 * self.gram_sweep if self._gram_fits() else math.inf

    def _pivots_without_gram(self, active: float) -> float:
        return self._products(active * active) + 10 * self.column_sweep

    def _products(self, count: float) -> float:
        """Of so many inner products of columns."""
        n = self.data.n
        if self.data.is_dense or not count:
            return count * (self._blocked * n + 1)
        filled = self.working.copy.entries / (self.size * n)
        return count * (4 + 4 * filled * filled * n) + 600 * _CALL
