"""The penalties: each a weighted sum over blocks of coefficients, a block being a column or a group."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lassoref.problems.inputs import Floats, Indices

if TYPE_CHECKING:
    import cvxpy as cp


def scaled_by(weights: Floats, vector: "cp.Expression") -> "cp.Expression":
    """Entry by entry. Weights of one are left out, as a paper leaves them out."""
    import cvxpy as cp

    return vector if (weights == 1).all() else cp.multiply(weights, vector)


@dataclass(frozen=True, eq=False)
class Norm(ABC):
    weights: Floats  # one per block, defaults filled in

    @abstractmethod
    def expression(self, coef: "cp.Expression") -> "cp.Expression":
        """The penalty in CVXPY."""

    @abstractmethod
    def text(self, weighted: bool) -> str:
        """The penalty as a formula; `weighted` says whether the user gave weights."""

    @property
    def block_of(self) -> Indices:
        """The block of each column."""
        return np.arange(len(self.weights))

    def members(self, block: int) -> Indices:
        return np.array([block])

    @property
    def column_weights(self) -> Floats:
        return self.weights[self.block_of]

    def sizes(self, vector: Floats) -> Floats:
        """The Euclidean length of each block of `vector`."""
        return np.abs(vector)

    def value(self, coef: Floats) -> float:
        return float(self.weights @ self.sizes(coef))

    def dual(self, vector: Floats) -> float:
        """max ‖vector_g‖ / w_g over the penalised blocks: the dual norm of L1 and GroupL2."""
        penalised = self.weights > 0
        return float(np.max(self.sizes(vector)[penalised] / self.weights[penalised], initial=0.0))


class L1(Norm):
    """Σ wⱼ|βⱼ|"""

    def expression(self, coef: "cp.Expression") -> "cp.Expression":
        import cvxpy as cp

        return cp.norm1(scaled_by(self.weights, coef))

    def text(self, weighted: bool) -> str:
        return "Σ wⱼ|βⱼ|" if weighted else "‖β‖₁"


class SquaredL2(Norm):
    """Σ wⱼβⱼ²"""

    def expression(self, coef: "cp.Expression") -> "cp.Expression":
        import cvxpy as cp

        return cp.sum_squares(scaled_by(np.sqrt(self.weights), coef))

    def text(self, weighted: bool) -> str:
        return "Σ wⱼβⱼ²" if weighted else "‖β‖₂²"

    def value(self, coef: Floats) -> float:
        return float((self.weights * coef) @ coef)


@dataclass(frozen=True, eq=False)
class GroupL2(Norm):
    """Σ w_g‖β_g‖₂"""

    groups: tuple[Indices, ...]
    group_of: Indices

    def expression(self, coef: "cp.Expression") -> "cp.Expression":
        import cvxpy as cp

        # Groups of one size are the rows of one matrix: an atom for each takes quadratic time to compile.
        counts = np.bincount(self.group_of)
        alike = [np.flatnonzero(counts == count) for count in np.unique(counts)]
        tables = [coef[np.array([self.groups[g] for g in groups])] for groups in alike]
        lengths = cp.hstack([cp.norm(table, 2, axis=1) for table in tables])
        return self.weights[np.concatenate(alike)] @ lengths

    def text(self, weighted: bool) -> str:
        return "Σ w_g‖β_g‖₂" if weighted else "Σ √|g|·‖β_g‖₂"

    @property
    def block_of(self) -> Indices:
        return self.group_of

    def members(self, block: int) -> Indices:
        return self.groups[block]

    def sizes(self, vector: Floats) -> Floats:
        sizes = np.zeros(len(self.weights))
        np.hypot.at(sizes, self.group_of, vector)  # a sum of squares would overflow at 1e155
        return sizes
