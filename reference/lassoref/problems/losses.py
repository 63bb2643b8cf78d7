"""Losses: functions of the residual r = y − Xβ − β₀."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lassoref.problems.inputs import Floats
from lassoref.problems.norms import scaled_by

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    sample_weight: Floats  # defaults filled in

    @abstractmethod
    def value(self, residual: Floats) -> float: ...

    @abstractmethod
    def derivative(self, residual: Floats) -> Floats:
        """∂loss/∂rᵢ, so that the loss's gradient in β is −Xᵀ times this."""

    @abstractmethod
    def expression(self, residual: "cp.Expression") -> "cp.Expression":
        """The loss in CVXPY."""

    @abstractmethod
    def text(self, residual: str, weighted: bool) -> str:
        """The loss as a formula in `residual`; `weighted` says whether the user gave sample weights."""


class SquaredLoss(Loss):
    """Σ sᵢrᵢ²"""

    def value(self, residual: Floats) -> float:
        return float((self.sample_weight * residual) @ residual)

    def derivative(self, residual: Floats) -> Floats:
        return 2 * self.sample_weight * residual

    def expression(self, residual: "cp.Expression") -> "cp.Expression":
        import cvxpy as cp

        return cp.sum_squares(scaled_by(np.sqrt(self.sample_weight), residual))

    def text(self, residual: str, weighted: bool) -> str:
        return f"Σ sᵢ({residual})ᵢ²" if weighted else f"‖{residual}‖₂²"
