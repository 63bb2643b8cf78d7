"""Ridge regression."""

from dataclasses import dataclass
from functools import cached_property

from lassoref.problems.base import Penalized
from lassoref.problems.norms import SquaredL2


@dataclass(frozen=True, eq=False, repr=False)
class Ridge(Penalized):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² + lam·Σ wⱼβⱼ²"""

    @cached_property
    def norm(self) -> SquaredL2:
        return SquaredL2(self._weights_or_ones())
