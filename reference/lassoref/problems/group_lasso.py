"""The group lasso, in its two forms."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.problems.base import Ball, Penalized, Problem
from lassoref.problems.groups import Partition, partition
from lassoref.problems.norms import GroupL2


@dataclass(frozen=True, eq=False, repr=False)
class Grouped(Problem):
    """A problem whose columns are penalised in groups, by √|g| unless `weights` replace that."""

    groups: Any = field(kw_only=True)

    @cached_property
    def norm(self) -> GroupL2:
        groups, sizes, _, group_of = self.partition
        return GroupL2(np.sqrt(sizes) if self.weights is None else self.weights, groups, group_of)

    @cached_property
    def partition(self) -> Partition:
        return partition(self.groups, self.shape[1])

    def _check(self) -> None:
        self._set(groups=self.partition.groups)
        super()._check()

    def _still_valid(self, changes: dict[str, Any]) -> dict[str, Any]:
        same_columns = "X" not in changes or getattr(changes["X"], "shape", ())[1:] == self.shape[1:]
        return {"partition": self.partition} if same_columns and "groups" not in changes else {}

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
