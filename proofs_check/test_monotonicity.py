"""As lam grows, the fit's norm never rises and its loss never falls. A single coefficient may still grow.

Proof. For a < b, add L_a + a·N_a ≤ L_b + a·N_b to L_b + b·N_b ≤ L_a + b·N_a: (b − a)(N_b − N_a) ≤ 0. The
first inequality then gives L_a ≤ L_b. Any norm will do.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import holds, is_refuted, labels, proved


def check(X, y, rng, each_coefficient=False):
    lams = 2 * np.abs(X.T @ y).max() * np.array([0.002, 0.03, 0.2, 0.6])
    for problem in lr.Lasso(X, y, lam=0), lr.GroupLasso(X, y, lam=0, groups=labels(X, rng)):
        coefs = np.array([proved(problem.replace(lam=lam)).coef for lam in lams])
        norms = np.abs(coefs) if each_coefficient else np.array([problem.norm.value(coef) for coef in coefs])
        assert np.diff(norms, axis=0).max() <= 1e-9 * norms.max()
        assert np.diff([problem.objective(coef) for coef in coefs]).min() >= -1e-12 * (y @ y)


def test_claim():
    holds(check)


def test_control_every_coefficient_shrinks():
    is_refuted(check, each_coefficient=True)
