import pickle
import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import lassoref as lr
from tests.theory.data import exact_pseudoinverse_solution, low_rank, regression


def least_l1(X, fitted, weights=1.0):
    cost = np.tile(weights * np.ones(X.shape[1]), 2)
    return linprog(cost, A_eq=np.hstack([X, -X]), b_eq=fitted).fun


def test_a_case_by_hand():
    g = lr.geometry([[1, 2]], [5])
    assert g.rank == 1
    assert_allclose([*g.beta0, g.t_max, g.t0], [1, 2, 3, 2.5], rtol=1e-11)
    assert_allclose(np.abs(g.null_space[:, 0]), np.array([2, 1]) / 5**0.5)
    assert_allclose(g.to_cvxpy().solve(solver="CLARABEL"), 2.5, rtol=1e-7)
    assert "t₀ = 2.5" in str(g) and "rank=1" in repr(g) and "<pre" in g._repr_html_()
    assert pickle.loads(pickle.dumps(g)).t0 == g.t0


@pytest.mark.parametrize("shape", [(30, 8, 8), (30, 12, 5), (10, 25, 10), (12, 40, 6), (15, 130, 15)])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix, pd.DataFrame])
def test_weights_and_intercept_against_pinv_and_a_linear_programme(shape, intercept, form):
    X, y = low_rank(*shape)
    rng = np.random.default_rng(1)
    s, w = rng.integers(0, 4, len(y)), rng.choice([0.5, 1, 3], X.shape[1])
    w[1] = 0
    g = lr.geometry(form(X), y, fit_intercept=intercept, sample_weight=s, weights=w)
    A = np.sqrt(s)[:, None] * (X - intercept * np.average(X, axis=0, weights=s))
    b = np.sqrt(s) * (y - intercept * np.average(y, weights=s))
    beta0 = np.linalg.pinv(A, rcond=1e-11) @ b
    assert g.rank == np.linalg.matrix_rank(A, rtol=1e-11)
    assert_allclose(g.beta0, beta0, atol=1e-11)
    assert_allclose(g.intercept, intercept * np.average(y - X @ beta0, weights=s), atol=1e-10)
    assert_allclose([g.t_max, g.t0], [w @ np.abs(beta0), least_l1(A, A @ beta0, w)], rtol=1e-9)
    assert_allclose(A @ g.null_space, 0, atol=1e-11)
    assert_allclose(g.null_space.T @ g.null_space, np.eye(X.shape[1] - g.rank), atol=1e-13)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1e9), (1e12, 1e-7), (1e-170, 1e-170), (1e170, 1e160)])
def test_units_change_nothing(x_unit, y_unit):
    X, y = regression(12, 30)
    for keywords in {}, {"groups": np.arange(30) // 3, "fit_intercept": True}:
        plain, scaled = lr.geometry(X, y, **keywords), lr.geometry(X * x_unit, y * y_unit, **keywords)
        assert scaled.rank == plain.rank
        assert_allclose(np.array([scaled.t0, scaled.t_max]) * x_unit / y_unit, [plain.t0, plain.t_max], 1e-8)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", [(20, 6, 6), (20, 9, 5), (6, 14, 6), (9, 14, 4)])
def test_columns_in_very_different_units_against_exact_arithmetic(shape, seed):
    X, y = low_rank(*shape, seed)
    X = np.column_stack([X, X[:, 0]]) * 2.0 ** np.random.default_rng(seed).integers(-30, 30, shape[1] + 1)
    beta0, rank = exact_pseudoinverse_solution(X, y)
    g = lr.geometry(X, y)
    assert g.rank == rank
    assert_allclose(g.beta0, beta0, atol=1e-9 * np.abs(beta0).max())
    assert_allclose(X @ g.beta0, X @ beta0, atol=1e-7)


def test_centring_creates_no_rank():
    X, y = regression(20, 3)
    X = np.column_stack([X + 1e6, np.full(20, 0.1), (X[:, 0] + 1e6) + (X[:, 1] + 1e6)])
    for form in np.asarray, scipy.sparse.csc_array:
        g = lr.geometry(form(X), y, fit_intercept=True)
        assert g.rank == 3 and g.beta0[3] == 0
    wide, y = regression(10, 30)
    assert lr.geometry(wide + 1e6, y, fit_intercept=True).rank == 9


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csc_array])
def test_nothing_to_fit(form):
    for X, y, rank in (np.zeros((3, 2)), [1, 2, 3], 0), (np.eye(3), [0.1] * 3, 2), (np.ones((1, 2)), [4], 0):
        g = lr.geometry(form(X), y, fit_intercept=True)
        assert (g.rank, g.t0, g.t_max) == (rank, 0, 0)
        assert g.null_space.shape[1] == X.shape[1] - rank
    assert lr.geometry(form(np.ones((2, 3))), [1, 2], weights=[0, 1, 1]).t0 == 0


@pytest.mark.parametrize("shape", [(10, 24), (20, 240)])
@pytest.mark.parametrize("row_unit", [1.0, 1e-7])
def test_group_radii(shape, row_unit):
    """A faint row changes no solution, but leaves a wide design to the conic solver."""
    X, y = regression(*shape)
    units = np.append(row_unit, np.ones(shape[0] - 1))
    labels = np.random.default_rng(0).integers(0, shape[1] // 3, shape[1])
    g = lr.geometry(X * units[:, None], y * units, groups=labels)
    coef = cp.Variable(shape[1])
    norm = sum(np.sqrt(np.sum(labels == k)) * cp.norm(coef[labels == k]) for k in set(labels))
    assert_allclose(g.u0, cp.Problem(cp.Minimize(norm), [X @ coef == y]).solve(solver="CLARABEL"), rtol=1e-7)
    coef.value = np.linalg.pinv(X) @ y
    assert_allclose(g.u_max, norm.value)


def test_u0_pays_for_a_residual_however_small():
    X, y = regression(8, 120)
    groups, faint = np.arange(120) // 3, np.append(1e-25, np.ones(7))
    expected = lr.geometry(X, y, groups=groups).u0
    assert_allclose(lr.geometry(X, y, groups=groups, sample_weight=faint).u0, expected, rtol=1e-3)
    mild, huge = (np.column_stack([X[:, 0] * size, X[:, 1:]]) for size in (1e7, 1e13))
    assert_allclose(*(lr.geometry(Z, y + Z[:, 0], groups=groups).u0 for Z in (mild, huge)), rtol=1e-2)


def test_a_wide_sparse_design_is_never_made_dense():
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((99, 120_000), density=0.002, rng=rng, format="csr")
    X, y = scipy.sparse.vstack([X, X[:1]]), rng.normal(size=100)
    tracemalloc.start()
    g = lr.geometry(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert g.rank == 99 and peak < 8 * 100 * 120_000
    assert_allclose(g.beta0, X.T @ np.linalg.pinv((X @ X.T).toarray(), rcond=1e-12) @ y, atol=1e-12)
    assert_allclose(lr.geometry(X, y, groups=np.arange(120_000)).u0, g.t0, rtol=1e-7)
    with pytest.raises(ValueError, match="at most 15000 columns"):
        _ = g.null_space


def test_a_sparse_design_too_large_on_both_sides_is_refused():
    with pytest.raises(ValueError, match="at most 10000"):
        lr.geometry(scipy.sparse.eye_array(10_001), np.ones(10_001))


def test_columns_that_are_zero_in_all_weighted_rows_do_not_count_towards_the_limit():
    X = scipy.sparse.vstack([scipy.sparse.eye_array(10_001) * (np.arange(10_001) < 3), np.ones((1, 10_001))])
    assert lr.geometry(X, np.ones(10_002), sample_weight=np.append(np.ones(10_001), 0)).rank == 3
