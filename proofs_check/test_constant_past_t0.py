"""For t ≥ t₀ the fitted values are Xβ⁰, so [0, t_max] leaves out no fit.

Proof. The minimisers are then least-squares solutions β⁰ + η, and Xη = 0. The one of least ℓ1 norm, which
lassoref reports, lies in the ball of radius t₀ already, so it does not move either.
"""

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, start=1 + 1e-8):
    g = lr.geometry(X, y)
    fits = [proved(lr.LassoBall(X, y, t=t)).coef for t in (start * g.t0, 1.1 * g.t_max, 100 * g.t_max)]
    for coef in fits:
        assert_close(X @ coef, X @ g.beta0, y)
        assert_close(coef, fits[0], coef)


def test_claim():
    holds(check)


def test_control_constant_a_little_sooner():
    is_refuted(check, start=0.99)
