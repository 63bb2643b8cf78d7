"""A ball's minimiser β minimises the penalised form at lam = 2‖Xᵀ(y − Xβ)‖_*, and conversely at t = ‖β‖.

Here ‖·‖ is the ℓ1 or the group norm, and ‖·‖_* its dual.

Proof. For t > 0 the ball has an inner point, so there is a multiplier lam with 2Xᵀ(y − Xβ) ∈ lam·∂‖β‖. That
is the penalised form's optimality condition, and subgradients at β ≠ 0 have dual norm 1. Conversely, a point
of no greater norm and lower loss would have a lower penalised objective.
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, labels, proved


def check(X, y, rng, factor=2):
    for penalised, keywords in (lr.Lasso, {}), (lr.GroupLasso, {"groups": labels(X, rng)}):
        g = lr.geometry(X, y, **keywords)
        ball = g.problem.replace(**{g.problem.tuning: rng.uniform(0.1, 0.9) * g.t0})
        coef = proved(ball).coef
        lam = factor * ball.norm.dual(X.T @ (y - X @ coef))
        other = proved(penalised(X, y, lam=lam, **keywords)).coef
        assert_close(X @ other, X @ coef, y)
        assert_close(ball.norm.value(other), ball.strength, g.t0, rtol=1e-7)


def test_claim():
    holds(check)


def test_control_the_factor_2_left_out():
    is_refuted(check, factor=1)
