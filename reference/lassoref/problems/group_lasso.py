"""The group lasso, in its two forms."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.problems.base import Ball, Penalized, Problem
from lassoref.problems.groups import partition
from lassoref.problems.inputs import Indices
from lassoref.problems.norms import GroupL2


@dataclass(frozen=True, eq=False, repr=False)
class Grouped(Problem):
    """A problem whose columns are penalised in groups, by √|g| unless `weights` replace that."""

    groups: Any = field(kw_only=True)

    @cached_property
    def norm(self) -> GroupL2:
        groups, group_of = self._partition
        return GroupL2(
            np.sqrt(np.bincount(group_of)) if self.weights is None else self.weights, groups, group_of
        )

    @cached_property
    def _partition(self) -> tuple[tuple[Indices, ...], Indices]:
        return partition(self.groups, self.shape[1])

    def _check(self) -> None:
        self._set(groups=self._partition[0])
        super()._check()

    def _blocks(self) -> tuple[int, str]:
        return len(self.groups), "group"


@dataclass(frozen=True, eq=False, repr=False)
class GroupLasso(Grouped, Penalized):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² + lam·Σ w_g‖β_g‖₂"""


@dataclass(frozen=True, eq=False, repr=False)
class GroupBall(Grouped, Ball):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² subject to Σ w_g‖β_g‖₂ ≤ u"""

    u: float
    tuning = "u"
