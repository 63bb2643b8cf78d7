"""If XᵀX = I, the lasso is sign(z)·max(|z| − lam/2, 0) with z = Xᵀy.

Proof. The objective is then Σ (βⱼ − zⱼ)² + lam·|βⱼ| plus a constant, and each term is minimised alone.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, share=0.5):
    Q = np.linalg.qr(X)[0]
    z = Q.T @ y
    lam = rng.uniform(0, 2) * np.abs(z).max()
    assert_close(proved(lr.Lasso(Q, y, lam=lam)).coef, np.sign(z) * np.maximum(np.abs(z) - share * lam, 0), y)


def test_claim():
    holds(check)


def test_control_a_threshold_of_lam():
    is_refuted(check, share=1)
