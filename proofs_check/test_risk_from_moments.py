"""R(β) = γᵀ(E ZZᵀ)γ with γ = (−1, β), whether or not E[Y | X] is linear.

Proof. Y − Xᵀβ = −γᵀZ, so its square is γᵀZZᵀγ. Take expectations.
"""

import numpy as np

from lassoref.theory import Population
from proofs_check.harness import assert_close, holds, is_refuted


def check(X, y, rng, centred=False):
    Z = np.column_stack([y, X])  # Z is uniform on these rows
    moments = np.cov(Z.T, bias=True) if centred else Z.T @ Z / len(Z)
    coef = rng.normal(size=X.shape[1]) * np.abs(y).max() / np.abs(X).max()
    assert_close(Population.from_moments(moments).risk(coef), np.mean((y - X @ coef) ** 2), y**2)


def test_claim():
    holds(check)


def test_control_covariances_in_place_of_moments():
    is_refuted(check, centred=True)
