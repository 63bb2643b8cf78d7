"""As c grows the estimator tends to the lasso with penalty 2n·lam, at the rate 1/c."""

import numpy as np
import pytest

import lassoref as lr
from tests.md_proofs.cases import regression


def test_the_distance_to_the_lasso_falls_as_one_over_c():
    (X, y), lam = regression(0, 30, 6, outliers=0), 0.2
    lasso = lr.solve(lr.Lasso(X, y, lam=2 * 30 * lam, fit_intercept=True))
    distances = []
    for c in (1e3, 1e6, 1e9, 1e12):
        problem = lr.MDLasso(X, y, lam=lam, c=c, fit_intercept=True)
        truth = lr.solve(problem)
        distances.append(np.abs(truth.coef - lasso.coef).max() * c)
        assert problem.above_floor(truth.coef, truth.intercept) == pytest.approx(
            lasso.objective / 60, rel=2 / c
        )
    assert distances == pytest.approx([distances[1]] * 4, rel=0.01)
    assert distances[1] > 0
