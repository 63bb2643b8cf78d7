import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import lassoref as lr
from lassoref.fast.interpolation import least_norm_interpolant
from tests.fast.awkward import regression


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_it_is_the_conic_solvers_answer(form, weighted, seed):
    X, y = regression(20, 60, seed=seed)
    rng = np.random.default_rng(seed)
    s, w = rng.integers(0, 4, 20), np.append(0, rng.uniform(0.5, 2, 14))
    keywords = {"fit_intercept": True, "sample_weight": s, "weights": w} if weighted else {}
    problem = lr.GroupBall(form(X * 1e5), y, u=1, groups=np.arange(60) % 15, **keywords)
    coef = cp.Variable(60)
    perfect = (y - X @ coef - weighted * cp.Variable())[problem.row_weights > 0] == 0
    least = cp.Problem(cp.Minimize(problem.norm.expression(coef)), [perfect]).solve(solver="CLARABEL")
    found = least_norm_interpolant(problem) * 1e5
    assert_allclose(problem.norm.value(found), least, rtol=1e-7)
    assert_allclose(found, coef.value, atol=1e-3)
    assert np.ptp((y - X @ found)[problem.row_weights > 0]) < 1e-10


def test_a_response_that_cannot_be_fitted_gives_none():
    X, y = regression(20, 60)
    X[0], y[0] = X[1], y[1] + 1e-9
    assert least_norm_interpolant(lr.GroupBall(X, y, u=1, groups=np.arange(60) // 3)) is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_extrapolation_keeps_the_digits_that_a_faint_penalty_needs(form):
    """Catches descent whose mixing weights magnify the rounding of the coefficients."""
    for seed in range(50):
        X, y = regression(20, 60, seed=seed)
        problem = lr.GroupBall(form(X * 1e5), y, u=1, groups=np.arange(60) % 15, fit_intercept=seed % 2 == 0)
        assert least_norm_interpolant(problem) is not None, seed
