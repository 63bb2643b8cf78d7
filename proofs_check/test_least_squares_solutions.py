"""β⁰ + η is a least-squares solution exactly when η is in the null space of X.

Proof. The residual y − Xβ⁰ is orthogonal to every column, so the loss at β⁰ + η is that at β⁰ plus ‖Xη‖².
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, space=lambda g: g.null_space):
    g = lr.geometry(X, y)
    least = proved(lr.Lasso(X, y, lam=0)).objective
    basis, size = space(g), np.abs(g.beta0).max()
    eta = basis @ rng.normal(size=basis.shape[1]) * size
    assert_close(g.problem.objective(g.beta0 + eta), least, y @ y)
    assert basis.shape[1] == X.shape[1] - np.linalg.matrix_rank(X)
    other = rng.normal(size=X.shape[1])
    other -= basis @ (basis.T @ other)
    assert g.problem.objective(g.beta0 + eta + size * other / np.linalg.norm(other)) > least + 1e-12 * (y @ y)


def test_claim():
    holds(check)


def test_control_a_smaller_space():
    is_refuted(check, space=lambda g: g.null_space[:, 1:])


def test_control_another_space():
    is_refuted(check, space=lambda g: np.roll(g.null_space, 1, axis=0))
