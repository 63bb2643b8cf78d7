"""The constraint ‖β‖₁ ≤ t binds exactly when t < t₀.

Proof. For t ≥ t₀ the ball holds a least-squares solution, so it costs nothing. For t < t₀ it holds none, so
the loss is higher; and a minimiser inside the ball would be a local, hence global, minimiser of the loss.
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, threshold="t0"):
    g = lr.geometry(X, y)
    edge = getattr(g, threshold)
    least = proved(lr.Lasso(X, y, lam=0)).objective
    for share in rng.uniform(0.1, 0.9), 0.999:
        fit = proved(g.problem.replace(t=share * edge))
        assert fit.objective > least and fit.multiplier > 0
        assert_close(g.problem.norm.value(fit.coef), share * edge, edge)
    assert_close(proved(g.problem.replace(t=1.001 * edge)).objective, least, y @ y, rtol=1e-12)


def test_claim():
    holds(check)


def test_control_binding_up_to_t_max():
    is_refuted(check, threshold="t_max")
