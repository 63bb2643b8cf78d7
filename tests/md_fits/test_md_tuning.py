import json
import pickle

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.linear_model import LassoCV
from sklearn.model_selection import TimeSeriesSplit

import lassoref as lr
from lassoref.theory import md_tuning
from lassoref.theory.md_samples import contaminated_sample
from lassoref.theory.md_screening import screen

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::lassoref.fast.ConvergenceWarning")


def sample(contamination="outliers-10", rows=100, columns=30, seed=0):
    return contaminated_sample(np.random.default_rng(seed), contamination, rows, columns)


def tune(X, y, **keywords):
    return lr.cross_validate(lr.MDLasso, X, y, **keywords)


def error(fit, data):
    return np.linalg.norm(fit - data.coef)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("contamination", "target"),
    [("clean", 1.1), ("outliers-10", 0.2), ("outliers-20", 0.2), ("cauchy", 0.5), ("leverage-10", 0.35)],
)
def test_coefficient_error_relative_to_the_lasso(contamination, target):
    ratios = []
    for seed in range(11):
        data = sample(contamination, 110, 130, seed)
        lasso = LassoCV(eps=0.02, tol=1e-3).fit(data.X, data.y)
        ratios.append(error(tune(data.X, data.y).coef, data) / error(lasso.coef_, data))
    assert np.median(ratios) <= target


def test_leverage_rows_need_the_screened_starts(monkeypatch):
    samples = [sample("leverage-10", 100, 200, seed) for seed in range(5)]
    screened = np.median([error(tune(data.X, data.y).coef, data) for data in samples])
    monkeypatch.setattr(md_tuning, "_SCREENED_PILOTS", ())
    assert screened < np.median([error(tune(data.X, data.y).coef, data) for data in samples]) / 2


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e7, 1e-9), (1e-40, 1e40)])
def test_units_and_offsets_change_nothing(x_unit, y_unit):
    data = sample("leverage-10")
    plain = tune(data.X, data.y, fit_intercept=True)
    cv = tune((data.X + 1e4) * x_unit, (data.y + 1e7) * y_unit, fit_intercept=True)
    np.testing.assert_allclose(cv.coef * x_unit / y_unit, plain.coef, atol=1e-5)
    assert cv.best["c"] == pytest.approx(plain.best["c"] * y_unit**2, rel=1e-4, abs=0)
    assert cv.intercept / y_unit + 1e4 * np.sum(cv.coef * x_unit / y_unit) - 1e7 == pytest.approx(
        plain.intercept, abs=1e-4
    )


def test_columns_in_unlike_units():
    data = sample(rows=200)
    units = 10 ** np.random.default_rng(0).uniform(-4, 4, 30)
    cv = tune(data.X * units, data.y)
    assert error(cv.coef * units, data) < 0.7
    assert "standardise X" in str(cv)
    weighted = tune(data.X * units, data.y, weights=units)
    np.testing.assert_allclose(weighted.coef * units, tune(data.X, data.y).coef, atol=1e-7)
    assert "standardise X" not in str(weighted)


def test_unpenalised_columns_may_explain_nearly_everything():
    data = sample()
    cv = tune(data.X, data.y + 1e5 * data.X[:, 0], weights=np.arange(30) > 0)
    assert error(cv.coef - 1e5 * np.eye(30)[0], data) < 0.8


def test_rows_of_no_weight_are_never_seen():
    data = sample()
    weights = np.random.default_rng(0).integers(0, 3, 100)
    X, y = np.where(weights[:, None] > 0, data.X, 1e6), np.where(weights > 0, data.y, -1e6)
    cv = tune(X, y, sample_weight=1e9 * weights, fit_intercept=True)
    expected = tune(data.X, data.y, sample_weight=weights, fit_intercept=True)
    np.testing.assert_allclose(cv.coef, expected.coef, atol=1e-7)
    assert weights[cv.outliers].all()


def test_sample_weights_decide_between_two_populations():
    rng = np.random.default_rng(0)
    X, second = rng.normal(size=(150, 1)), np.arange(150) % 3 == 0
    y = np.where(second, -5, 5) * X[:, 0] + rng.normal(size=150)
    assert tune(X, y).coef > 4
    assert tune(X, y, sample_weight=np.where(second, 20, 1)).coef < -4


def test_a_rare_large_effect_is_not_taken_for_outliers():
    for seed in range(5):
        data = sample("clean", 200, 20, seed)
        rare = np.arange(200) % 25 == 0
        cv = tune(np.column_stack([data.X, rare]), data.y + 25 * rare, fit_intercept=True)
        assert cv.coef[-1] > 20


def test_a_cluster_of_far_rows_cannot_elect_its_own_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(75, 3)), rng.normal(0, 0.5, 75)
    X[:14] += 20
    y[:10] += 20
    assert set(range(10)) <= set(tune(X, y, fit_intercept=True, folds="loo").outliers)


def test_stackloss_gives_its_published_outliers():
    data = pytest.importorskip("statsmodels.datasets.stackloss").load()
    cv = tune(data.exog, data.endog, fit_intercept=True, folds="loo")
    assert (cv.outliers + 1).tolist() == [1, 3, 4, 21]


def test_sparse_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 150)) * (rng.random((600, 150)) < 0.1)
    coef = 3.0 * (np.arange(150) < 8)
    y = X @ coef + rng.normal(size=600) + 100 + 30 * (np.arange(600) % 10 == 0)
    cv = tune(sparse.csr_matrix(X), y, fit_intercept=True)
    assert np.linalg.norm(cv.coef - coef) < 1.3
    assert cv.intercept == pytest.approx(100, abs=0.2)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_screening_finds_far_rows_among_mostly_empty_ones(layout):
    X = np.zeros((200, 4))
    X[:40] = np.random.default_rng(0).uniform(1, 2, (40, 4))
    X[3, 1] = 50
    assert np.flatnonzero(screen(lr.MDLasso(layout(X), np.zeros(200), lam=1, c=1)).far).tolist() == [3]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_give_the_same_bits(backend):
    data = sample("leverage-10")
    with parallel_config(backend=backend):
        cv = tune(data.X, data.y, n_jobs=2)
    assert cv.to_dict() == tune(data.X, data.y, n_jobs=1).to_dict()


def test_the_risk_is_that_of_real_fits_on_the_training_rows():
    data = sample()
    cv = tune(data.X, data.y, fit_intercept=True, folds=TimeSeriesSplit(2))
    votes = np.where(np.isin(np.arange(100), cv.leverage_rows), 0.1, 1.0)
    for tuning in cv.best, {"lam": 0.3, "c": 17.0}:
        total = share = 0.0
        for fold, rows in enumerate(cv.folds.validation):
            training = cv.folds.training_problem(cv.problem.replace(**tuning), fold)
            fit = lr.fast.solve(training, start=cv.solution)
            misses = np.abs(cv.problem.residual(fit.coef, fit.intercept))[rows]
            total += np.mean(votes[rows] * np.minimum(misses, cv.cap))
            share += np.mean(votes[rows])
        assert cv.risk(**tuning) == pytest.approx(total / share, rel=0.02)


def test_the_result():
    data = sample()
    cv = pickle.loads(pickle.dumps(tune(data.X, data.y)))
    assert cv.risk() == cv.best_risk == pytest.approx(cv.curve["risk"].min())
    assert cv.one_standard_error["lam"] >= cv.best["lam"]
    assert cv.risk(**cv.one_standard_error) <= cv.best_risk + cv.standard_error
    assert set(np.flatnonzero(data.y - data.X @ data.coef > 10)) <= set(cv.outliers)
    assert len(cv.outliers) <= 12
    assert lr.check(cv.problem, cv.solution, scope="local").status == "pass"
    assert json.loads(json.dumps(cv.to_dict()))["outliers"] == cv.outliers.tolist()
    with pytest.raises(ValueError, match="c must be above 0"):
        cv.risk(c=0)


def test_the_one_standard_error_choice_is_at_the_edge_of_its_band():
    data = sample(rows=40, columns=15)
    cv = tune(data.X, data.y)
    beyond = cv.risk(lam=cv.one_standard_error["lam"] / 0.78)
    assert cv.risk(**cv.one_standard_error) <= cv.best_risk + cv.standard_error < beyond


@pytest.mark.parametrize("given", [{"c": 10.0}, {"lam": 0.1}, {"lam": 0.0}])
def test_a_given_parameter_is_held(given):
    data = sample()
    cv = tune(data.X, data.y, **given)
    assert given.items() <= cv.best.items()
    assert error(cv.coef, data) < 1


def test_noiseless_and_constant_responses():
    data = sample()
    assert error(tune(data.X, data.X @ data.coef).coef, data) < 1e-8
    constant = tune(data.X, np.full(100, 7.0), fit_intercept=True)
    assert (constant.intercept, constant.coef.any()) == (7, False)
    assert not tune(data.X, np.zeros(100)).coef.any()
    assert not tune(0 * data.X, data.y).coef.any()


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1e200), (1, 1e-200), (1e200, 1), (1e-200, 1)])
def test_numbers_beyond_its_range_are_refused(x_unit, y_unit):
    data = sample()
    with pytest.raises(ValueError, match="rescale"):
        tune(data.X * x_unit, data.y * y_unit)
