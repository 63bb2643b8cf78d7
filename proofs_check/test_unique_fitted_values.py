"""All minimisers have the same fitted values and, for lam > 0, the same norm. Their coefficients may differ.

Proof. The loss is strictly convex in Xβ and the penalty is convex, so halfway between two minimisers with
different fits the objective would be lower. Equal objectives and equal losses leave equal penalties.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, coefficients_too=False):
    # Rescaling a column and its weight alike changes only the tie-break, and so finds another minimiser.
    lam, units = rng.uniform(0.1, 1) * np.abs(X.T @ y).max(), 2.0 ** rng.integers(-2, 3, X.shape[1])
    problem = lr.Lasso(X, y, lam=lam)
    first, second = proved(problem).coef, units * proved(lr.Lasso(X * units, y, lam=lam, weights=units)).coef
    assert lr.check(problem, second, rtol=1e-12).status == "pass"
    assert_close(X @ first, X @ second, y)
    assert_close(np.abs(first).sum(), np.abs(second).sum(), first)
    if coefficients_too:
        assert_close(first, second, first)


def test_claim():
    holds(check)


def test_control_unique_coefficients():
    is_refuted(check, coefficients_too=True)
