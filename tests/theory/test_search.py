import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import lassoref as lr
from lassoref.fast.interpolation import least_norm_interpolant
from lassoref.fast.solver import solve_quietly
from lassoref.theory.group_fits import end_of_path
from lassoref.theory.ridge_folds import refit_ridge
from lassoref.theory.search import Search
from tests.theory.data import direct_errors, regression, unequal_folds


def test_a_narrow_dip_beats_a_broad_one_that_looks_better_on_the_grid():
    def residuals(x):
        return np.column_stack([np.interp(x, [0, 0.3, 0.7, 0.83, 0.95, 1], [2, 1, 2, 0.9, 2, 2])])

    grid = np.linspace(0, 1, 11)
    assert grid[residuals(grid).argmin()] == pytest.approx(0.3)
    search = Search(residuals, grid, 1e-6, 0.0)
    assert search.minimise() == pytest.approx(0.83, abs=1e-6) and search.converged
    assert search.first_at_most(1.5**2) == pytest.approx(0.15, abs=1e-6)


def test_a_search_on_noise_stops_and_says_so():
    rng = np.random.default_rng(0)
    search = Search(lambda x: 1 + rng.random((len(x), 1)), np.linspace(0, 1, 9), 1e-6, 0.0)
    search.minimise()
    assert not search.converged


@pytest.mark.parametrize("kind", [lr.GroupBall, lr.GroupLasso, lr.Ridge])
@pytest.mark.parametrize("shape", [(25, 6), (13, 18)])
def test_the_search_is_never_beaten_on_a_grid_of_proved_fits(kind, shape):
    X, y = regression(*shape, seed=4)
    rng = np.random.default_rng(0)
    keywords = {"fit_intercept": True, "sample_weight": rng.uniform(0.5, 2, len(y))}
    if kind is lr.Ridge:
        keywords["weights"] = np.append(0, rng.uniform(0.5, 2, shape[1] - 1))
    else:
        keywords["groups"] = np.arange(shape[1]) % (shape[1] // 3)
    folds = unequal_folds(len(y))
    cv = lr.cross_validate(kind, X, y, folds=folds, **keywords)
    best, top = cv.best[kind.tuning], min(cv.curve[kind.tuning][-1], 1e4)
    # The grid stops short of slack group balls, where `solve` may return any minimiser.
    grid = np.append(top * np.geomspace(1e-4, 0.3, 9), np.minimum(top, best * np.array([0.99, 1.01, 1])))
    errors = direct_errors(kind, X, y, folds, grid, lr.solve, **keywords)
    assert_allclose(cv.errors(**{kind.tuning: grid}), errors, rtol=1e-6)
    assert cv.best_risk <= errors.mean(axis=1).min() * (1 + 1e-6)
    simplest = cv.curve["risk"][0 if kind is lr.GroupBall else -1]
    assert_allclose(
        cv.risk(**cv.one_standard_error), min(cv.best_risk + cv.standard_error, simplest), rtol=2e-6
    )
    assert "to within 1e-06" in cv.method


@pytest.mark.parametrize(("grouped", "exact"), [(lr.GroupBall, lr.LassoBall), (lr.GroupLasso, lr.Lasso)])
@pytest.mark.parametrize("seed", range(4))
def test_groups_of_one_find_the_exact_minimum(grouped, exact, seed):
    X, y = regression(20, 8 + 8 * seed, seed)
    cv = lr.cross_validate(grouped, X, y, folds=4, groups=np.arange(X.shape[1]))
    expected = lr.cross_validate(exact, X, y, folds=4)
    assert_allclose(cv.best_risk, expected.best_risk, rtol=1e-6)
    # This reaches slack balls and lam = 0, where the tie-break decides the risk.
    assert_allclose(cv.curve["risk"], expected.risk(**{exact.tuning: cv.curve[grouped.tuning]}), rtol=1e-6)


@pytest.mark.parametrize("shape", [(24, 7), (12, 20)])
def test_ridge_with_columns_in_very_different_units(shape):
    X, y = regression(*shape)
    X, folds, lams = X * np.geomspace(1e-7, 1e7, shape[1]), unequal_folds(len(y)), [0, 1e-13, 1e-4, 1e9]
    cv = lr.cross_validate(lr.Ridge, X, y, folds=folds)
    assert_allclose(cv.errors(lam=lams), direct_errors(lr.Ridge, X, y, folds, lams, lr.solve), rtol=1e-7)


def test_ridge_on_a_wide_sparse_design():
    rng = np.random.default_rng(0)
    X, y = scipy.sparse.random_array((60, 60_000), density=0.05, rng=rng, format="csr"), rng.normal(size=60)
    cv = lr.cross_validate(lr.Ridge, X, y, folds=[range(12)])
    gram = (X @ X.T).toarray()
    fitted = gram[:12, 12:] @ np.linalg.solve(gram[12:, 12:] + 0.8 * 50 * np.eye(48), y[12:])
    assert_allclose(cv.risk(lam=50), np.mean((y[:12] - fitted) ** 2))


def test_ridge_at_zero_is_the_limit_of_its_path():
    X, y = regression(5, 9)
    problem = lr.Ridge(X * 2.0 ** np.arange(9), y, lam=0, fit_intercept=True, weights=np.arange(9))
    fit, limit = refit_ridge(problem), lr.solve(problem.replace(lam=1e-12))
    assert_allclose([*fit.coef, fit.intercept], [*limit.coef, limit.intercept], atol=1e-10)


@pytest.mark.parametrize(("kind", "keyword"), [(lr.GroupBall, "u_max"), (lr.GroupLasso, "lam_min")])
def test_a_group_range_that_is_ended_early_spares_the_least_squares_fits(kind, keyword, monkeypatch):
    X, y = regression(24, 36)
    keywords = {"folds": 4, "groups": np.arange(36) // 3, "fit_intercept": True}
    whole = lr.cross_validate(kind, X, y, **keywords)
    best = whole.best[kind.tuning]
    if kind is lr.GroupBall:  # past some folds' ends, where the least-squares fit is found when it is needed
        beyond = lr.cross_validate(kind, X, y, **keywords, u_max=whole.curve["u"][-1])
        assert_allclose(beyond.curve["risk"][-1], whole.curve["risk"][-1])
        assert beyond.best_risk == pytest.approx(whole.best_risk, rel=2e-6)
    monkeypatch.delattr("lassoref.theory.group_folds.end_of_path")
    end = best / 2 if kind is lr.GroupBall else best * 2
    tight = lr.cross_validate(kind, X, y, **keywords, **{keyword: end})
    assert tight.best == {kind.tuning: end} and "may fall further" in tight.method
    assert tight.best_risk == pytest.approx(whole.risk(**tight.best)) and tight.best_risk > whole.best_risk


@pytest.mark.parametrize("shape", ["wide", "repeated rows", "tall", "tall with copies"])
def test_the_least_squares_end_of_a_sparse_design_is_found_without_making_it_dense(shape, monkeypatch):
    X, y = regression(*((40, 12) if "tall" in shape else (20, 60)))
    X *= np.random.default_rng(0).random(X.shape) < 0.5
    if shape == "repeated rows":
        X[10:14] = X[5]
    if shape == "tall with copies":
        X[:, 4] = X[:, 0] + X[:, 8]
    keywords = {"groups": np.arange(X.shape[1]) // 3, "fit_intercept": True}
    expected = solve_quietly(lr.GroupLasso(X, y, lam=0, **keywords), 1e-10, None)[0].coef
    monkeypatch.delattr("lassoref.fast.careful.solve_carefully")
    assert_allclose(
        end_of_path(lr.GroupBall(scipy.sparse.csr_array(X), y, 1, **keywords)), expected, atol=1e-8
    )


def test_a_faint_row_changes_no_perfect_fit():
    problem = lr.GroupBall(*regression(12, 30), u=1, groups=np.arange(30) // 3)
    faint = problem.replace(sample_weight=np.append(1e-23, np.ones(11)))
    assert np.abs(least_norm_interpolant(faint) - end_of_path(problem)).max() > 0.1  # it overlooks the row
    # The last resort stops at a μ of 1e-26 of the first, which leaves such a row three digits.
    assert_allclose(end_of_path(faint), end_of_path(problem), atol=1e-3)


def test_a_constant_response_on_sparse_data_too_large_to_factor(monkeypatch):
    X = scipy.sparse.csr_array(regression(20, 60)[0])
    monkeypatch.setattr("lassoref.fast.scaled.LARGEST_BLOCK", 100)
    cv = lr.cross_validate(lr.GroupLasso, X, np.ones(20), groups=np.arange(60) // 3, fit_intercept=True)
    assert not cv.coef.any() and cv.intercept == pytest.approx(1)


def test_an_end_that_cannot_be_found_is_refused(monkeypatch):
    X, y = regression(20, 60)
    X[0] = X[1] + 1e-9 * X[0]
    monkeypatch.setattr("lassoref.fast.scaled.LARGEST_BLOCK", 100)
    with pytest.raises(ValueError, match="end the range earlier"):
        lr.cross_validate(lr.GroupLasso, scipy.sparse.csr_array(X), y, groups=np.arange(60) // 3)
