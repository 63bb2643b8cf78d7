import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso

import lassoref as lr
from lassoref.fast import md_curvature
from lassoref.fast.md_gradient import gradient_descent
from lassoref.theory.md_samples import contaminated_sample
from tests.md_fits.awkward import DESIGNS, awkward_problem

pytestmark = pytest.mark.filterwarnings("error")
methods = pytest.mark.parametrize("method", ["reweight", "gradient"])


def sample(rows=60, columns=150):
    return contaminated_sample(np.random.default_rng(1), "outliers-10", rows, columns)


def status(problem, answer):
    return lr.check(problem, answer, scope="local").status


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("method", "count"), [("reweight", 40), ("gradient", 10)])
def test_awkward_problems_end_at_a_proved_local_minimum(design, method, count):
    for seed in range(count):
        problem = awkward_problem(design, seed)
        assert status(problem, lr.fast.solve(problem, method=method)) == "pass", seed


@pytest.mark.parametrize(("design", "seed"), [("offsets", 186), ("offsets", 282), ("collinear", 813)])
def test_rounding_in_huge_cancelling_terms_hides_no_descent(design, seed):
    problem = awkward_problem(design, seed)
    assert status(problem, lr.fast.solve(problem)) == "pass"


@methods
def test_passes_the_audit(method):
    features = ["fit_intercept", "weights", "sample_weight", "sparse", "integer", "float32"]
    report = lr.audit(lambda problem: lr.fast.solve(problem, method=method), lr.MDLasso, features=features)
    assert report.ok, report


STATIONARY_BUT_NO_MINIMUM = {
    "maximum": lr.MDLasso([[1.0], [1.0]], [3.0, -3.0], lam=0, c=1),
    "saddle": lr.MDLasso([[1, 0], [1, 0], [0, 1], [0, -1]], [2, -2, 2, -2], lam=0, c=1, weights=[0, 1]),
    "intercept": lr.MDLasso(np.zeros((4, 1)), [-2, -2, 2, 2], lam=1, c=1, fit_intercept=True),
    "kink whose slope is zero": lr.MDLasso([[3.0], [1.0]], [2.0, -2.0], lam=2, c=1),
    "plateau": lr.MDLasso(np.eye(2), [0.0, 1e8], lam=0, c=1),
}


@methods
@pytest.mark.parametrize("name", STATIONARY_BUT_NO_MINIMUM)
def test_leaves_a_stationary_point_that_is_no_minimum(name, method):
    problem = STATIONARY_BUT_NO_MINIMUM[name]
    start = np.zeros(problem.shape[1]), 0.0
    assert status(problem, start) == "fail"
    assert status(problem, lr.fast.solve(problem, start=start, method=method)) == "pass"


@methods
def test_a_start_chooses_the_minimum(method):
    problem = lr.MDLasso(np.ones((5, 1)), [0.0, 0.0, 9.0, 9.0, 9.0], lam=0.01, c=1)
    assert lr.fast.solve(problem, method=method).coef == 0
    assert lr.fast.solve(problem, start=[7.0], method=method).coef == pytest.approx(8.99)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_gradient_descent_gets_there_unaided(fit_intercept):
    data = sample()
    problem = lr.MDLasso(data.X, data.y, lam=0.2, c=30, fit_intercept=fit_intercept)
    coef, intercept, steps = gradient_descent(problem, np.zeros(150), 0.0, 1e-10)
    fit = lr.fast.solve(problem)
    np.testing.assert_allclose([*coef, intercept], [*fit.coef, fit.intercept], atol=1e-8)
    assert steps > 20
    assert fit.gradient_steps == 0 < lr.fast.solve(problem, method="gradient").gradient_steps


@methods
def test_a_huge_c_gives_the_lasso(method):
    data = sample()
    fit = lr.fast.solve(lr.MDLasso(data.X, data.y, lam=1, c=1e15, fit_intercept=True), method=method)
    lasso = Lasso(alpha=1, tol=1e-14, max_iter=10**5).fit(data.X, data.y)
    np.testing.assert_allclose(fit.coef, lasso.coef_, atol=1e-8)


@methods
@pytest.mark.parametrize("wild", [1e8, 1e200])
def test_a_wild_row_costs_no_digits(wild, method):
    data = sample(40, 5)
    without = lr.fast.solve(lr.MDLasso(data.X[1:], data.y[1:], lam=0.1, c=20, fit_intercept=True))
    problem = lr.MDLasso(data.X, [wild, *data.y[1:]], lam=0.1, c=20, fit_intercept=True)
    fit = lr.fast.solve(problem, method=method)
    np.testing.assert_allclose(fit.coef, without.coef, rtol=1e-9)
    assert fit.row_weights[0] == 0


def large_sparse_problem():
    rng = np.random.default_rng(2)
    X = sparse.csr_matrix(rng.normal(size=(1500, 400)) * (rng.random((1500, 400)) < 0.03))
    y = X[:, :20] @ rng.normal(0, 2, 20) + rng.standard_t(2, 1500) + 5
    return lr.MDLasso(X, y, lam=0.003, c=20, fit_intercept=True, sample_weight=rng.integers(0, 3, 1500))


@methods
def test_sparse_columns_give_the_dense_answer(method):
    problem = large_sparse_problem()
    fit, expected = (
        lr.fast.solve(problem, method=method),
        lr.fast.solve(problem.replace(X=problem.X.toarray())),
    )
    assert np.count_nonzero(fit.coef) > 100
    np.testing.assert_allclose([*fit.coef, fit.intercept], [*expected.coef, expected.intercept], atol=1e-8)


def test_warns_when_it_cannot_examine_the_curvature(monkeypatch):
    monkeypatch.setattr(md_curvature, "_MOST_COLUMNS", 10)
    monkeypatch.setattr(md_curvature, "_MOST_CELLS", 10)
    with pytest.warns(lr.fast.ConvergenceWarning, match="cannot rule out a saddle") as caught:
        fit = lr.fast.solve(large_sparse_problem())
    assert not fit.converged
    assert caught[0].filename == __file__


@methods
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1.0, 1e200), (1e200, 1.0), (1e-200, 1.0)])
def test_numbers_beyond_its_range_are_refused(x_unit, y_unit, method):
    data = sample(20, 3)
    with pytest.raises(ValueError, match="rescale"):
        lr.fast.solve(lr.MDLasso(data.X * x_unit, data.y * y_unit, lam=0, c=20), method=method)


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="'newton'"):
        lr.fast.solve(STATIONARY_BUT_NO_MINIMUM["maximum"], method="newton")


def test_the_fit_describes_itself_and_pickles():
    data = sample()
    problem = lr.MDLasso(data.X, data.y, lam=0.2, c=30, fit_intercept=True)
    fit = pickle.loads(pickle.dumps(lr.fast.solve(problem)))
    assert fit.objective == pytest.approx(problem.objective(fit.coef, fit.intercept), rel=1e-14)
    assert fit.gap <= 1e-10
    assert 50 < fit.effective_sample_size < 55
    assert "effective sample size" in str(fit)
