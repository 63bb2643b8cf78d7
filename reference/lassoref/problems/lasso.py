"""The lasso (Tibshirani 1996), in its two forms."""

from dataclasses import dataclass
from functools import cached_property

from lassoref.problems.base import Ball, Penalized
from lassoref.problems.norms import L1


@dataclass(frozen=True, eq=False, repr=False)
class Lasso(Penalized):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² + lam·Σ wⱼ|βⱼ|

    There is no ½ and no 1/n: scikit-learn's `alpha` is lam/(2n). `sample_weight` gives s and `weights`
    gives w, both 1 by default; β₀ is zero unless `fit_intercept`, and is never penalised.
    """

    @cached_property
    def norm(self) -> L1:
        return L1(self._weights_or_ones())


@dataclass(frozen=True, eq=False, repr=False)
class LassoBall(Ball):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² subject to Σ wⱼ|βⱼ| ≤ t"""

    t: float
    tuning = "t"

    @cached_property
    def norm(self) -> L1:
        return L1(self._weights_or_ones())
