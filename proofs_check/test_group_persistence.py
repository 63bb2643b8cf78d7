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


def check(largest):
    def fit(X, y, groups):
        cv = lr.cross_validate(lr.GroupBall, X, y, groups=groups, folds=3, tol=1e-2)
        return lr.fast.solve(cv.problem.replace(u=min(largest, cv.best["u"]))).coef

    assert_falls(*np.maximum(list(excess_risks(GroupedSubGaussian, 0.5, fit, radius)), 0))


def test_claim():
    check(np.inf)


def test_control_a_u_max_so_small_that_it_excludes_good_fits():
    with pytest.raises(AssertionError):
        check(0.2)
