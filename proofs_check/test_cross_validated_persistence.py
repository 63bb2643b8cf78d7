"""The first theorem: under C1 to C3, the lasso at the cross-validated t̂ is persistent.

Only simulated: the mean excess risk over the oracle at t_n falls with n, and by Markov's inequality so does
a bound on the chance that it exceeds δ. Neither the limit nor the rate can be seen at two sizes.
"""

import numpy as np
import pytest

import lassoref as lr
from lassoref.theory.examples import EXAMPLES
from lassoref.theory.persistence import radius
from proofs_check.harness import assert_falls
from proofs_check.trends import excess_risks


def check(example, alpha, choose):
    def fit(X, y, groups):
        return lr.path(X, y).at(t=choose(X, y)).coef

    assert_falls(*np.maximum(list(excess_risks(EXAMPLES[example], alpha, fit, radius, sizes=(20, 640))), 0))


@pytest.mark.parametrize("example", ["sub-gaussian", "kernel", "orthogonal"])
def test_claim(example):
    check(example, 0.5, lambda X, y: lr.cross_validate(lr.LassoBall, X, y).best["t"])


def test_control_a_radius_so_small_that_it_excludes_good_fits():
    with pytest.raises(AssertionError):
        check("sub-gaussian", 0.5, lambda X, y: 0.2)
