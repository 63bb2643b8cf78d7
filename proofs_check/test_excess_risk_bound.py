"""0 ≤ R(β̂_t) − R(β*_t) ≤ 2(1 + t)²·ε, where ε is the largest error in the sample's second moments of (Y, X).

Proof. β̂_t is in the ball, on which β*_t is best. With γ = (−1, β), R and the sample's risk R̂ differ by
γᵀ(E ZZᵀ − mean ZZᵀ)γ, which is at most ε‖γ‖₁² ≤ ε(1 + t)² in size. As R̂(β̂_t) ≤ R̂(β*_t), the excess is at most
that difference at two points. Under C3, ε is of the order √(log p/n), which gives t⁴ = o(n/log n).
"""

import numpy as np

import lassoref as lr
from lassoref.theory import Population
from proofs_check.harness import holds, is_refuted, proved


def check(X, y, rng, bound=lambda t, error: 2 * (1 + t) ** 2 * error):
    X, y = X / np.abs(X).max(), y / np.abs(y).max()  # (Y, X) is uniform on these rows
    Z, drawn, t = np.column_stack([y, X]), rng.integers(len(y), size=4), 10 ** rng.uniform(-1, 2)
    error = np.abs(Z.T @ Z / len(Z) - Z[drawn].T @ Z[drawn] / len(drawn)).max()
    coef = proved(lr.LassoBall(X[drawn], y[drawn], t=t)).coef
    excess = Population.from_sample(X, y).excess_risk(coef, t, solver=proved)
    assert -1e-12 <= excess <= bound(t, error) + 1e-12


def test_claim():
    holds(check)


def test_control_a_bound_that_ignores_t():
    is_refuted(check, bound=lambda t, error: 2 * error)
