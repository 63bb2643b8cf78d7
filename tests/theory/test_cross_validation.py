import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path
from sklearn.model_selection import KFold, TimeSeriesSplit

import lassoref as lr
from lassoref.theory.training import TrainingSets
from tests.theory.data import direct_errors, regression, unequal_folds


def weighted(X):
    rng = np.random.default_rng(5)
    weights = rng.choice([0.5, 1.0, 2.0], X.shape[1])
    weights[1] = 0
    return {"fit_intercept": True, "weights": weights, "sample_weight": rng.choice([0, 1, 1, 2.5], len(X))}


def zero_one(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((rows, columns)) < 0.25).astype(int)
    return X, X[:, :3] @ [3, -2, 2] + rng.integers(0, 2, rows)


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Lasso])
@pytest.mark.parametrize(
    ("data", "options"),
    [(regression(23, 6), weighted), (regression(17, 30), weighted), (zero_one(14, 25, 0), lambda X: {})],
    ids=["tall", "wide", "ties"],
)
def test_the_choice_is_never_beaten_on_a_grid_of_proved_fits(kind, data, options):
    (X, y), keywords = data, options(data[0])
    folds = unequal_folds(len(y))
    cv = lr.cross_validate(kind, X, y, folds=folds, **keywords)
    best, top = cv.best[kind.tuning], cv.curve[kind.tuning][-1]
    grid = np.append(top * np.linspace(0, 1, 25) ** 2, np.minimum(top, best * np.array([0.999, 1.001, 1])))
    errors = direct_errors(kind, X, y, folds, grid, lr.solve, **keywords)
    assert_allclose(cv.errors(**{kind.tuning: grid}), errors, rtol=1e-9)
    assert_allclose(cv.fold_errors, errors[-1], rtol=1e-9)
    assert cv.best_risk <= errors.mean(axis=1).min() * (1 + 1e-12)
    assert lr.check(cv.problem, cv.solution, rtol=1e-9).status == "pass"
    assert_allclose(cv.coef, lr.solve(cv.problem).coef, atol=1e-8)


@pytest.mark.parametrize("shape", [(61, 12), (31, 70)])
def test_the_curve_agrees_with_one_built_from_lars_path(shape):
    X, y = regression(*shape, seed=2)
    cv = lr.cross_validate(lr.LassoBall, X, y)
    t_max = np.abs(np.linalg.pinv(X) @ y).sum()
    grid, risk = np.linspace(0, t_max, 20_001), 0
    for training, held_out in KFold(5).split(X):
        coefs = lars_path(X[training], y[training], method="lasso")[2]
        fitted = [np.interp(grid, np.abs(coefs).sum(axis=0), row) for row in X[held_out] @ coefs]
        risk += np.mean((y[held_out, None] - fitted) ** 2, axis=0) / 5
    assert_allclose(cv.risk(t=grid), risk, rtol=1e-7)
    assert abs(cv.best["t"] - grid[risk.argmin()]) <= grid[1]
    assert (
        abs(cv.one_standard_error["t"] - grid[np.argmax(risk <= cv.best_risk + cv.standard_error)]) <= grid[1]
    )
    assert_allclose(cv.standard_error, cv.fold_errors.std(ddof=1) / 5**0.5)
    assert_allclose([cv.curve["t"][-1], cv.curve["risk"].min()], [t_max, cv.best_risk])
    assert cv.c_n == shape[0] // 5


def test_the_radius_stops_at_t_max_even_if_the_risk_falls_beyond():
    cv = lr.cross_validate(lr.LassoBall, [[1.0], [1], [1], [1]], [3.0, 3, 3, -5], folds=[[0]])
    assert cv.best["t"] == pytest.approx(1 / 3)  # the fold's own t₀, after which the risk is flat
    cv = lr.cross_validate(lr.LassoBall, [[1.0], [1], [1]], [3.0, 3, -3], folds=[([0], [1])])
    assert cv.best["t"] == pytest.approx(1) and cv.risk(t=3) == pytest.approx(0)


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Lasso, lr.GroupBall, lr.GroupLasso, lr.Ridge])
def test_ties_go_to_the_simplest_fit(kind):
    keywords = {"groups": [0, 0, 1, 1]} if "Group" in kind.__name__ else {}
    cv = lr.cross_validate(kind, np.eye(4), [1, -2, 3, 4], folds="loo", **keywords)
    assert cv.best_risk == pytest.approx(7.5)
    assert_allclose(cv.coef, 0, atol=1e-8 if kind is lr.Ridge else 0)
    for X, y in (regression(8, 4)[0], np.full(8, 0.1)), (np.ones((8, 4)), np.arange(8.0)):
        cv = lr.cross_validate(kind, X, y, fit_intercept=True, **keywords)
        assert_allclose([*cv.coef, cv.intercept], [0, 0, 0, 0, y.mean()], atol=1e-14)


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Lasso, lr.GroupBall, lr.GroupLasso, lr.Ridge])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e40, 1e-90), (1e-60, 1e120)])
def test_units_change_nothing(kind, x_unit, y_unit):
    X, y = regression(20, 6)
    keywords = {"groups": np.arange(6) // 2} if "Group" in kind.__name__ else {}
    plain = lr.cross_validate(kind, X, y, fit_intercept=True, **keywords)
    scaled = lr.cross_validate(kind, (X + 100) * x_unit, (y - 50) * y_unit, fit_intercept=True, **keywords)
    # A search fixes the risk to 1e-6, and so the place of a smooth minimum to the square root of that.
    assert_allclose(scaled.coef * x_unit / y_unit, plain.coef, atol=1e-9 if "exact" in plain.method else 1e-3)
    assert_allclose(
        np.array([scaled.best_risk, scaled.standard_error]) / y_unit**2,
        [plain.best_risk, plain.standard_error],
        rtol=1e-6,
    )


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Lasso, lr.GroupLasso, lr.Ridge])
@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.csc_array, pd.DataFrame, np.float32])
def test_the_form_of_X_changes_nothing(kind, form):
    X, y = zero_one(24, 8, 1)
    keywords = weighted(X) | ({"groups": np.arange(8)} if kind is lr.GroupLasso else {})
    expected, cv = (lr.cross_validate(kind, data, y, folds=3, **keywords) for data in (X, form(X)))
    assert_allclose(cv.coef, expected.coef, atol=1e-6)
    assert_allclose(cv.best_risk, expected.best_risk, rtol=1e-9)


@pytest.mark.parametrize("kind", [lr.Lasso, lr.Ridge])
@pytest.mark.parametrize(("dependent", "count"), [(False, 4), (False, 40), (True, 4)])
def test_condensing_tall_data_changes_nothing(kind, dependent, count):
    X, y = regression(2400, 5)
    X[:, 4] = X[:, 3] if dependent else X[:, 4] + 20
    folds, keywords, lams = np.array_split(np.arange(2300), count), weighted(X), [0.0, 30.0, 900.0]
    cv = lr.cross_validate(kind, X, y, folds=folds, **keywords)
    assert (TrainingSets(cv.problem, cv.folds).whole.shape[0] == 2400) == dependent
    assert lr.check(cv.problem, cv.solution, rtol=1e-10).status == "pass"
    assert_allclose(
        cv.errors(lam=lams), direct_errors(kind, X, y, folds, lams, lr.fast.solve, **keywords), 1e-8
    )


def test_a_splitter_keeps_its_own_training_rows():
    X, y = regression(24, 4)
    cv = lr.cross_validate(lr.Lasso, X, y, folds=TimeSeriesSplit(3))
    fits = [lr.solve(lr.Lasso(X[:end], y[:end], 5 * end / 24)).coef for end in (6, 12, 18)]
    assert_allclose(
        cv.errors(lam=5), [np.mean((y - X @ fit)[6 * k : 6 * k + 6] ** 2) for k, fit in enumerate(fits, 1)]
    )


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Ridge, lr.GroupLasso])
def test_the_result_prints_and_pickles(kind):
    X, y = regression(20, 4)
    cv = lr.cross_validate(kind, X, y, **({"groups": [0, 0, 1, 1]} if kind is lr.GroupLasso else {}))
    grid = {kind.tuning: [[0.5, 1.0]]}
    assert_array_equal(pickle.loads(pickle.dumps(cv)).risk(**grid), cv.risk(**grid))
    assert cv.risk(**grid).shape == (1, 2) and cv.risk() == cv.risk(**cv.best) == cv.best_risk
    assert "c_n = 4" in str(cv) and kind.__name__ in repr(cv) and "<pre" in cv._repr_html_()
    with pytest.raises(TypeError, match="got alpha"):
        cv.risk(alpha=1)
    with pytest.raises(ValueError, match="at least 0, got -1"):
        cv.risk(**{kind.tuning: [1, -1]})


@pytest.mark.parametrize(
    ("estimator", "keywords", "message"),
    [
        ("Lasso", {}, "must be a class"),
        (lr.Lasso, {"lam": 1}, "chooses lam"),
        (lr.Lasso, {"n_jobs": 0}, "n_jobs"),
        (lr.Ridge, {"tol": 0}, "tol must be"),
        (lr.GroupBall, {}, "groups"),
    ],
)
def test_bad_arguments(estimator, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lr.cross_validate(estimator, *regression(10, 3), **keywords)


def test_cross_validation_imports_neither_cvxpy_nor_pandas():
    code = (
        "import sys, lassoref as lr; lr.cross_validate(lr.LassoBall, [[1], [2], [4]], [1, 2, 3], folds=3);"
        "assert not {'cvxpy', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("kind", "keyword"), [(lr.LassoBall, "t_max"), (lr.Lasso, "lam_min")])
def test_a_range_that_is_ended_early_is_exact_within_and_unknown_beyond(kind, keyword):
    X, y = regression(30, 50)
    keywords = {"folds": unequal_folds(30), "fit_intercept": True}
    whole = lr.cross_validate(kind, X, y, **keywords)
    best, further = whole.best[kind.tuning], 1.5 if kind is lr.LassoBall else 1 / 1.5

    roomy = lr.cross_validate(kind, X, y, **keywords, **{keyword: best * further})
    assert_allclose([roomy.best[kind.tuning], *roomy.coef], [best, *whole.coef], atol=1e-9)
    assert_allclose(roomy.curve["risk"], whole.risk(**{kind.tuning: roomy.curve[kind.tuning]}))
    assert "may fall further" not in roomy.method

    tight = lr.cross_validate(kind, X, y, **keywords, **{keyword: best / further})
    assert tight.best == {kind.tuning: best / further} and "may fall further" in tight.method
    with pytest.raises(ValueError, match="is unknown"):
        tight.risk(**whole.best)
    assert not lr.cross_validate(kind, X, y, **{keyword: 0 if kind is lr.LassoBall else 1e9}).coef.any()
    with pytest.raises(ValueError, match=keyword):
        lr.cross_validate(kind, X, y, **{keyword: -1})
