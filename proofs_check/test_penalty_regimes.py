"""In a linear model with fixed p, the lasso tends to β if lam/n → 0, and to 0 if lam/n → ∞.

If lam/n → a it does not tend to β ≠ 0, but to the minimiser of (b − β)ᵀΣ(b − β) + a‖b‖₁.

Proof. The objective over n is convex and tends almost surely to that function plus a constant; it has one
minimiser when Σ is regular, and minimisers of convex functions follow their limits. Once lam/n passes
2‖Xᵀy‖∞/n, which converges, the fit is exactly 0. The check simulates two sizes.
"""

import numpy as np
import pytest

import lassoref as lr
from proofs_check.harness import assert_falls, proved

BETA = np.array([1.0, -0.5, 0.0])
ROOT = np.linalg.cholesky(0.5 + 0.5 * np.eye(3)).T


def check(power, limit):
    """With lam/n = 0.3·n^power, the distance to `limit` falls fourfold from n = 20 to 20,000."""
    rng = np.random.default_rng(0)

    def distance(n):
        X = rng.normal(size=(n, 3)) @ ROOT
        fit = lr.path(X, X @ BETA + rng.normal(size=n)).at(lam=0.3 * n ** (1 + power))
        return np.linalg.norm(fit.coef - limit)

    assert_falls(*([distance(n) for _ in range(60)] for n in (20, 20_000)), factor=4)


def test_a_small_penalty_is_consistent():
    check(-0.4, BETA)


def test_a_proportional_penalty_has_a_biased_limit():
    check(0, proved(lr.Lasso(ROOT, ROOT @ BETA, lam=0.3)).coef)


def test_a_large_penalty_gives_zero():
    check(0.25, 0)


@pytest.mark.parametrize(("power", "limit"), [(0, BETA), (0.25, BETA), (-0.4, 0)])
def test_control_other_limits(power, limit):
    with pytest.raises(AssertionError):
        check(power, limit)
