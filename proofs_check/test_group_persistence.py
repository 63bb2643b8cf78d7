"""The second theorem: under the like conditions, the group ball at the cross-validated û is persistent.

Only simulated, as the first theorem is, with groups of a_n = 4 features.
"""

import numpy as np
import pytest

import lassoref as lr
from lassoref.theory.examples import GroupedSubGaussian
from lassoref.theory.persistence import radius
from proofs_check.harness import assert_falls
from proofs_check.trends import excess_risks


def check(choose):
    def fit(X, y, groups):
        return lr.fast.solve(lr.GroupBall(X, y, u=choose(X, y, groups), groups=groups)).coef

    assert_falls(*np.maximum(list(excess_risks(GroupedSubGaussian, 0.5, fit, radius, sizes=(20, 640))), 0))


def test_claim():
    check(
        lambda X, y, groups: lr.cross_validate(lr.GroupBall, X, y, groups=groups, folds=3, tol=0.01).best["u"]
    )


def test_control_a_radius_so_small_that_it_excludes_good_fits():
    with pytest.raises(AssertionError):
        check(lambda X, y, groups: 0.2)
