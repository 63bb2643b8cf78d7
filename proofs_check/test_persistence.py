"""With p = n^α and t_n⁴ = o(n/log n), the lasso at t_n is persistent. With a larger t_n it need not be.

Only simulated here; the bound in test_excess_risk_bound.py is the proof's first step. The failure takes
t_n = √n, where the ball holds a fit that interpolates the noise. It does not show that the rate is sharp.
"""

import numpy as np
import pytest

import lassoref as lr
from lassoref.theory.examples import SubGaussian
from lassoref.theory.persistence import radius
from proofs_check.harness import assert_falls
from proofs_check.trends import excess_risks


def check(t_n):
    def fit(X, y, groups):
        return lr.path(X, y).at(t=t_n(len(y))).coef

    assert_falls(*excess_risks(SubGaussian, 1.1, fit, t_n))


def test_claim():
    check(radius)


def test_control_and_failure_beyond_the_rate():
    with pytest.raises(AssertionError):
        check(np.sqrt)
