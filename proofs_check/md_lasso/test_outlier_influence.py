"""A far outlier in y has no influence at all, while its pull on the lasso grows without limit."""

import numpy as np

import lassoref as lr
from tests.md_proofs.cases import regression

X, Y = regression(0, 30, 3, outliers=0)


def influence(problem, size):
    spoilt = problem.replace(X=np.vstack([X, np.ones(3)]), y=np.append(Y, size))
    return np.abs(lr.solve(spoilt).coef - lr.solve(problem).coef).max()


def test_the_influence_falls_to_nothing():
    influences = [influence(lr.MDLasso(X, Y, lam=0.1, c=4.0), size) for size in (6, 10, 14, 100, 1e8)]
    assert influences[0] > influences[1] > influences[2] > 0
    assert influences[3:] == [0, 0]


def test_on_the_lasso_it_grows_with_the_outlier():
    assert all(influence(lr.Lasso(X, Y, lam=6.0), size) > size / 100 for size in (100, 1e8))
