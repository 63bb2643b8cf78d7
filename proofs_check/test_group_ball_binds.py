"""The group ball binds exactly when u < u₀, the least group norm of a least-squares solution.

Proof. That of the ℓ1 ball uses only that the loss and the ball are convex.
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, labels, proved


def check(X, y, rng, threshold="u0"):
    g = lr.geometry(X, y, groups=labels(X, rng))
    edge = getattr(g, threshold)
    least = proved(lr.Lasso(X, y, lam=0)).objective
    for share in rng.uniform(0.1, 0.9), 0.999:
        fit = proved(g.problem.replace(u=share * edge))
        assert fit.objective > least and fit.multiplier > 0
        assert_close(g.problem.norm.value(fit.coef), share * edge, edge)
    assert_close(proved(g.problem.replace(u=1.001 * edge)).objective, least, y @ y, rtol=1e-12)


def test_claim():
    holds(check)


def test_control_binding_up_to_u_max():
    is_refuted(check, threshold="u_max")
