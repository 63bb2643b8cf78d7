"""t₀ ≤ t_max, with equality at full column rank. The inequality can be strict. So too for u₀ and u_max.

Proof. t₀ minimises ‖β⁰ + η‖ over a space that holds η = 0, and at full column rank holds nothing else.
For X = (1 2) and y = 5, β⁰ = (1, 2) has ℓ1 norm 3, and the solution (0, 2.5) has 2.5.
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, labels, proved


def check(X, y, rng, always_equal=False):
    for groups in None, labels(X, rng):
        g = lr.geometry(X, y, groups=groups)
        t0 = g.problem.norm.value(proved(g.problem).coef)
        if groups is None:  # for the ℓ1 ball, the proved answer is the one of least norm
            assert_close(g.t0, t0, g.t_max)
        assert g.t0 <= t0 * (1 + 1e-8) <= g.t_max * (1 + 2e-8)
        if always_equal or g.rank == X.shape[1]:
            assert_close(t0, g.t_max, g.t_max)


def test_a_strict_case():
    g = lr.geometry([[1, 2]], [5])
    assert_close([g.t0, g.t_max], [2.5, 3], 1)


def test_claim():
    holds(check)


def test_control_equality_at_any_rank():
    is_refuted(check, always_equal=True)
