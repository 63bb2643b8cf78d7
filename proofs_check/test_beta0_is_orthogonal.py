"""β⁰ = X⁺y is orthogonal to the null space, and so is the least-squares solution of least ℓ2 norm.

Proof. X⁺ = Xᵀ(XXᵀ)⁺, so β⁰ = Xᵀv for some v, and ηᵀβ⁰ = (Xη)ᵀv = 0. Then ‖β⁰ + η‖² = ‖β⁰‖² + ‖η‖².
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, solution=lambda g: g.beta0):
    g = lr.geometry(X, y)
    assert_close(g.null_space.T @ solution(g), 0, g.beta0)
    assert_close(solution(g), proved(lr.Ridge(X, y, lam=0)).coef, g.beta0)


def test_claim():
    holds(check)


def test_control_the_solution_of_least_l1_norm():
    is_refuted(check, solution=lambda g: proved(g.problem).coef)
