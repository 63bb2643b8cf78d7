"""A residual and its correlations with every column, renewed without reading more of X than needed."""

import math

import numpy as np

from lassoref.fast.gap import score
from lassoref.fast.storage import correlate_columns
from lassoref.fast.working_set import WorkingSet

_WORTH_SKIPPING = 2**19  # entries of X


class Correlations:
    """True correlations are within `doubt` of `c`. A block's score is the least μ that surely bounds it."""

    def __init__(self, working: WorkingSet) -> None:
        data = working.data
        self.working, self.data = working, data
        self.residual, self.c = data.target, data.first_correlations
        self.doubt, self.scores = (
            data.lengths * data.correlation_error(data.target),
            np.empty(len(data.weights)),
        )
        self.dual_norm = score(data, self.c, self.doubt, self.scores)

    def refresh(self, relevant: float, rough: bool = False) -> None:
        """For the working set's b. Blocks whose scores are surely below `relevant` may be left stale."""
        data, working = self.data, self.working
        residual = working.residual(rough)
        error = data.correlation_error(residual)
        may_skip = relevant and data.is_dense and data.X.size > _WORTH_SKIPPING
        if not (may_skip and self._renew_some(residual, error, relevant)):
            self.c = data.correlate(residual)
            np.multiply(data.lengths, error, out=self.doubt)
        # Centred copies lose nothing to an offset.
        if data.is_dense and data.intercept and not working.single:
            self.c[working.columns] = working.copy.rows @ residual / working.scale
            self.doubt[working.columns] = error / working.scale
        self.residual = residual
        self.dual_norm = score(data, self.c, self.doubt, self.scores)

    def _renew_some(self, residual: np.ndarray, error: float, relevant: float) -> bool:
        data, change = self.data, residual - self.residual
        self.doubt += data.lengths * (1.001 * math.sqrt(change @ change))  # Cauchy and Schwarz, rounded up
        score(data, self.c, self.doubt, self.scores)
        self.scores[self.working.blocks] = math.inf
        blocks = (~(self.scores < relevant)).nonzero()[0]
        if not data.reads_quickly(len(blocks) * data.p // len(self.scores)):
            return False
        columns = self.working.columns_of(blocks)
        self.c = self.c.copy()  # the first correlations are shared
        correlate_columns(data.memory, columns, data.weigh(residual), self.c)
        self.doubt[columns] = data.lengths[columns] * error
        return True
