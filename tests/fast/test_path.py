import pickle
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes

import lassoref as lr
from lassoref.fast import homotopy
from lassoref.fast.lasso_path import trace
from tests.fast.awkward import DESIGNS, regression


def assert_is_truth(problem, point):
    truth = lr.solve(problem, start=point)
    np.testing.assert_allclose(point.coef, truth.coef, rtol=0, atol=1e-8 * np.abs(truth.coef).max() + 1e-13)
    assert lr.check(problem, point, rtol=1e-9).status == "pass"


def test_diabetes_variables_enter_in_the_published_order():
    path = lr.path(*load_diabetes(return_X_y=True), fit_intercept=True)
    order = [(column + 1) * (1 if what == "enters" else -1) for _, column, what in path.events]
    assert order == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert path.ts[-1] == pytest.approx(3459.98, abs=0.01)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", range(8))
def test_follows_the_proved_tie_break(design, seed):
    rng = np.random.default_rng(seed)
    n, p = (30, 9) if seed == 7 else (10, 24)
    X, y = DESIGNS[design](rng, n, p), rng.integers(0, 3, n) * 1.0
    keywords = {"fit_intercept": bool(seed % 2)}
    if seed in (2, 3, 6):
        keywords["weights"] = rng.choice([0, 1, 1, 1, 1, 2], p)
    if seed in (3, 4):
        keywords["sample_weight"] = rng.choice([0, 1, 1, 2], n)
    X = sparse.csr_array(X) if seed in (5, 6) else X
    path = lr.path(X, y, **keywords)
    assert (np.diff(path.lams) <= 0).all() and path.lams[-1] == 0 and path.ts[0] == 0
    for lam in (0.0, path.lams[len(path.lams) // 2] * 0.9):
        assert_is_truth(lr.Lasso(X, y, lam=lam, **keywords), path.at(lam=lam))
    t = 0.6 * path.ts[-1]
    assert_is_truth(lr.LassoBall(X, y, t=t, **keywords), path.at(t=t))


def test_a_tie_on_which_least_angle_regression_fails():
    X, y = [[2, 0], [0, -2], [-1, 1]], [-3, -3, 3]
    assert_is_truth(lr.Lasso(X, y, lam=0.1), lr.path(X, y).at(lam=0.1))


@pytest.mark.parametrize("design", ["rank three", "dummies"])
def test_the_tie_break_does_not_depend_on_the_order_of_columns(design):
    """Catches a wrong knot where rounding parts simultaneous events, or sets one just short of lam = 0."""
    for seed in range(100):
        rng = np.random.default_rng(seed)
        X, y = DESIGNS[design](rng, 15, 27), rng.integers(0, 3, 15)
        path, mirrored = (lr.path(Z, y, fit_intercept=True) for Z in (X, X[:, ::-1]))
        expected = [mirrored.at(lam=lam).coef[::-1] for lam in path.lams]
        np.testing.assert_allclose(path.coefs, expected, atol=1e-8, err_msg=f"seed {seed}")


@pytest.mark.parametrize("rho", [0.0, 0.95])
def test_screening_misses_no_column(rho):
    X, y = regression(60, 1500, rho)
    weights = np.random.default_rng(0).uniform(0.5, 2, 1500)
    path = lr.path(X, y, weights=weights, fit_intercept=True)
    pulls = 2 * np.abs((y - path.predict(X)) @ X) / weights
    np.testing.assert_allclose(pulls.max(axis=1), path.lams, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("apart", "routes"), [(0.0, [True]), (1e-8, [True, False])])
def test_a_large_sparse_path_stores_q_only_for_nearly_equal_columns(monkeypatch, apart, routes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 200)) * (rng.random((240, 200)) < 0.05)
    X = np.hstack([X, X[:, :40] * (1 + apart * rng.normal(size=(240, 40)))])
    y = X[:, :10].sum(axis=1) + rng.normal(size=240)
    keywords = {"fit_intercept": True, "sample_weight": rng.uniform(0.5, 2, 240)}
    expected = lr.path(X, y, **keywords)
    taken, run = [], homotopy._run
    monkeypatch.setattr(homotopy, "_run", lambda *arguments: taken.append(arguments[2]) or run(*arguments))
    path = lr.path(sparse.csc_array(X), y, **keywords)
    assert taken == routes
    for lam in path.lams[0] * np.array([0.3, 0.03, 0.003]):
        np.testing.assert_allclose(path.at(lam=lam), expected.at(lam=lam), atol=1e-5 if apart else 1e-10)
    assert lr.check(lr.Lasso(X, y, lam=lam * 30, **keywords), path.at(lam=lam * 30)).status == "pass"


def test_a_wide_sparse_path_with_many_exits_matches_the_dense_one():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(210, 700)) * (rng.random((210, 700)) < 0.05), rng.normal(size=210)
    keywords = {"fit_intercept": True, "weights": np.append([0, 0], rng.uniform(0.5, 2, 698))}
    path, expected = (lr.path(Z, y, **keywords) for Z in (sparse.csr_array(X), X))
    assert path.events == expected.events and sum(what == "leaves" for *_, what in path.events) > 30
    np.testing.assert_allclose(path.coefs, expected.coefs, atol=1e-9)


@pytest.mark.parametrize("design", ["copies", "dummies", "offsets"])
def test_a_path_that_ends_early_agrees_up_to_there(design):
    rng = np.random.default_rng(0)
    problem = lr.Lasso(DESIGNS[design](rng, 12, 24), 1e3 * rng.normal(size=12), lam=0.0, fit_intercept=True)
    whole = trace(problem)
    for end in {"t": whole.ts[-1] / 3}, {"lam": whole.lams[3] * 0.99}, {"lam": whole.lams[0] * 2}, {"t": 0.0}:
        ((name, value),) = end.items()
        part = lr.path(
            problem.X, problem.y, fit_intercept=True, **{"t_max" if name == "t" else "lam_min": value}
        )
        assert len(part.lams) < len(whole.lams) and "lam_min=" in repr(part)
        np.testing.assert_allclose(part.at(**end), whole.at(**end), atol=1e-8)
        for beyond in {"t": whole.ts[-1]}, {"lam": part.lams[-1] * 0.999}:
            with pytest.raises(ValueError, match="where this path was ended"):
                part.at(**beyond)


@pytest.mark.parametrize("lam_min", [5, 1e300])
def test_a_path_ended_above_lam_max_keeps_its_first_knot(lam_min):
    path = lr.path([[1e-20]], [2e20], lam_min=lam_min)
    assert path.lams == pytest.approx([4]) and not path.at(lam=4.5).coef.any()


def test_a_whole_path_that_is_out_of_reach_is_refused_unless_it_is_asked_for():
    X, y = sparse.eye_array(10_001, format="csc"), np.append([3, 2], np.zeros(9999))
    for call in lr.path, partial(lr.cross_validate, lr.Lasso):
        with pytest.raises(ValueError, match="End it early with lam_min"):
            call(X, y)
    assert lr.path(X, y, lam_min=0).ts.tolist() == [0, 1, 5]
    assert lr.path(X * (y > 0), y).ts.tolist() == [0, 1, 5]  # columns of zeros do not count


def test_copies_share_equally():
    np.testing.assert_allclose(lr.path([[1, 1], [-1, -1]], [1, -1]).at(lam=2.0), [0.25, 0.25])


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e-100, 1e100), (1e100, 1e-100), (1e-170, 1.0)])
def test_is_the_same_at_any_scale(x_scale, y_scale):
    X, y = regression(12, 20)
    scaled = lr.path(X * x_scale, y * y_scale)
    np.testing.assert_allclose(scaled.coefs * (x_scale / y_scale), lr.path(X, y).coefs, atol=1e-10)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_a_tall_path_ends_at_least_squares(layout):
    X, y = regression(3000, 60)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y)[0]
    end = lr.path(layout(X), y, fit_intercept=True).at(t=1e9)
    np.testing.assert_allclose([*end.coef, end.intercept], expected, atol=1e-11)


def test_chosen_rows_and_compact_knots():
    X, y = regression(20, 300)
    rows = np.arange(15)
    path = trace(lr.Lasso(X, y, lam=1.0, fit_intercept=True), rows)
    np.testing.assert_allclose(path.coefs, lr.path(X[rows], y[rows], fit_intercept=True).coefs)
    assert len(path.support) < 60
    np.testing.assert_allclose(path.predict(X), path.coefs @ X.T + path.intercepts[:, None], atol=1e-12)


def test_a_constant_response_has_one_knot():
    path = lr.path(np.eye(3), [0.1, 0.1, 0.1], fit_intercept=True)
    assert len(path.lams) == 1 and not path.coefs.any() and path.at(t=1.0).intercept == 0.1


def test_reading_needs_one_valid_argument():
    path = lr.path(*regression(10, 8))
    with pytest.raises(TypeError, match="exactly one"):
        path.at(t=1.0, lam=1.0)
    with pytest.raises(ValueError, match="t must be"):
        path.at(t=-1.0)


def test_prints_and_pickles():
    path = pickle.loads(pickle.dumps(lr.path([[1.0]], [2.0], feature_names=["<b>"])))
    assert "<b> enters" in str(path) and "&lt;b&gt;" in path._repr_html_()


def test_unpenalised_columns_share_by_least_norm_beside_a_column_of_zeros():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = DESIGNS["rank three"](rng, 6, 12), rng.normal(size=6)
        X[:, seed % 12] = 0.0
        np.testing.assert_allclose(
            lr.path(X, y, weights=np.zeros(12)).coefs[0], np.linalg.pinv(X) @ y, atol=1e-12
        )


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_enlarging_the_factor_changes_nothing(monkeypatch, layout):
    rng = np.random.default_rng(2)
    X, y = layout(rng.normal(size=(210, 260)) * (rng.random((210, 260)) < 0.05)), rng.normal(size=210)
    expected = lr.path(X, y)
    monkeypatch.setattr("lassoref.fast.path_factor._FIRST_ROOM", 3)
    np.testing.assert_allclose(lr.path(X, y).coefs, expected.coefs, atol=1e-10)
