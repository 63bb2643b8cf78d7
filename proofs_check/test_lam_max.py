"""Zero is the minimiser exactly when lam ≥ 2·max |Xⱼᵀy|, or for groups 2·max ‖X_gᵀy‖₂/√|g|.

Proof. Zero is optimal when minus the loss's gradient there, 2Xᵀy, lies in lam times the subdifferential of
the norm at zero, which is the unit ball of the dual norm.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import holds, is_refuted, labels, proved


def check(X, y, rng, factor=2, power=0.5):
    groups = labels(X, rng)
    pulls = [np.linalg.norm(y @ X[:, groups == g]) / np.sum(groups == g) ** power for g in set(groups)]
    for problem in (
        lr.Lasso(X, y, lam=factor * np.abs(X.T @ y).max()),
        lr.GroupLasso(X, y, lam=factor * max(pulls), groups=groups),
    ):
        assert not proved(problem.replace(lam=problem.lam * (1 + 1e-6))).coef.any()
        assert proved(problem.replace(lam=problem.lam * (1 - 1e-6))).coef.any()


def test_claim():
    holds(check)


def test_control_the_factor_2_left_out():
    is_refuted(check, factor=1)


def test_control_groups_without_their_sizes():
    is_refuted(check, power=0)
