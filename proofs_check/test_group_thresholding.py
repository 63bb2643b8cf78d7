"""If XᵀX = I, the group lasso is z_g·max(1 − lam·√|g|/2‖z_g‖₂, 0) with z = Xᵀy.

Proof. The objective splits into ‖β_g − z_g‖² + lam·√|g|·‖β_g‖. Among vectors of one length the best points
along z_g, and the length is then found by soft thresholding.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, labels, proved


def check(X, y, rng, power=0.5):
    Q = np.linalg.qr(X + rng.normal(size=X.shape) * np.abs(X).max())[0]
    z, groups = Q.T @ y, labels(Q, rng)
    lam = rng.uniform(0, 2) * np.abs(z).max()
    cuts = [lam * np.sum(groups == g) ** power / (2 * np.linalg.norm(z[groups == g])) for g in groups]
    assert_close(proved(lr.GroupLasso(Q, y, lam=lam, groups=groups)).coef, z * (1 - np.minimum(cuts, 1)), y)


def test_claim():
    holds(check)


def test_control_groups_without_their_sizes():
    is_refuted(check, power=0)
