"""The constraint ‖β‖₁ ≤ t binds exactly when t < t₀, and the group ball when u < u₀.

Proof. For t ≥ t₀ the ball holds a least-squares solution, so it costs nothing. For t < t₀ it holds none, so
the loss is higher; and a minimiser inside the ball would be a local, hence global, minimiser of the loss.
"""

import pytest

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, labels, proved


def check(X, y, rng, grouped, threshold="t0"):
    g = lr.geometry(X, y, groups=labels(X, rng) if grouped else None)
    edge, least = getattr(g, threshold), proved(lr.Lasso(X, y, lam=0)).objective

    def fit_at(share):
        return proved(g.problem.replace(**{g.problem.tuning: share * edge}))

    for share in rng.uniform(0.1, 0.9), 0.999:
        fit = fit_at(share)
        assert fit.objective > least and fit.multiplier > 0
        assert_close(g.problem.norm.value(fit.coef), share * edge, edge)
    assert_close(fit_at(1.001).objective, least, y @ y, rtol=1e-12)


@pytest.mark.parametrize("grouped", [False, True])
def test_claim(grouped):
    holds(check, grouped=grouped)


@pytest.mark.parametrize("grouped", [False, True])
def test_control_binding_up_to_t_max(grouped):
    is_refuted(check, grouped=grouped, threshold="t_max")
