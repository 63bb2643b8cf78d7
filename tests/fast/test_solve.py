import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.fast import ConvergenceWarning
from lassoref.fast.dual import certify, settle_free_columns
from lassoref.fast.group_models import SparseRowModel
from lassoref.fast.scaled import Scaled
from lassoref.problems import Grouped
from tests.fast.awkward import KINDS, LAYOUTS, posed, regression

pytestmark = pytest.mark.filterwarnings("error")
each_kind = pytest.mark.parametrize("kind", KINDS)


def assert_solved(problem, **options):
    fit = lr.fast.solve(problem, **options)
    assert lr.check(problem, fit, rtol=options.get("tol", 1e-10)).status == "pass"
    return fit


def assert_stationary(problem, fit):
    """The optimality conditions in plain NumPy, for problems too large to prove quickly."""
    norm, weighted = problem.norm, 2 * problem.row_weights * problem.residual(fit.coef, fit.intercept)
    slope = problem.X.T @ weighted
    lam = problem.lam if problem.tuning == "lam" else norm.dual(slope)
    if isinstance(problem, lr.Ridge):
        assert np.sum((slope / 2 - lam * norm.weights * fit.coef) ** 2) / lam < 1e-9 * fit.objective
    else:
        assert norm.dual(slope) <= lam * (1 + 1e-6)
        assert slope @ fit.coef == pytest.approx(lam * norm.value(fit.coef), rel=1e-7)
    if problem.tuning != "lam":
        assert norm.value(fit.coef) == pytest.approx(problem.strength, rel=1e-10)
    assert np.abs(slope[norm.column_weights == 0]).max(initial=0) < 1e-7 * lam
    assert not problem.fit_intercept or abs(weighted.sum()) < 1e-7 * lam
    assert fit.objective == pytest.approx(problem.objective(fit.coef, fit.intercept), rel=1e-10)


@each_kind
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(kind, layout):
    X, y = regression(17, 24)
    assert_solved(posed(kind, LAYOUTS[layout](X + 3), y, 0.05, fit_intercept=True, weighted=True))


@each_kind
@pytest.mark.parametrize(
    ("n", "p", "order"), [(150, 1200, "C"), (450, 600, "F"), (1500, 320, "C"), (1500, 320, "F")]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_larger_dense_problems(kind, n, p, order, weighted):
    X, y = regression(n, p, rho=0.8 * weighted)
    problem = posed(kind, X.copy(order), y, 0.004, fit_intercept=weighted, weighted=weighted)
    assert_stationary(problem, lr.fast.solve(problem))


@each_kind
@pytest.mark.parametrize(("n", "p", "layout"), [(300, 2000, "csc"), (3000, 400, "csr")])
def test_larger_sparse_problems(kind, n, p, layout):
    rng = np.random.default_rng(0)
    X = sparse.random_array((n, p), density=0.02, rng=rng, format=layout)
    problem = posed(
        kind, X, X[:, :20].sum(axis=1) + rng.normal(size=n), 0.02, fit_intercept=True, weighted=True
    )
    assert_stationary(problem, lr.fast.solve(problem))


@each_kind
@pytest.mark.parametrize(
    ("x_scale", "y_scale"), [(1e-100, 1e100), (1e100, 1e-100), (1e100, 1e100), (1e-140, 1)]
)
def test_any_scale(kind, x_scale, y_scale):
    X, y = regression(15, 12)
    problem = posed(kind, X, y, 0.1, fit_intercept=True)
    factor = {"lam": x_scale * (x_scale if kind is lr.Ridge else y_scale)}.get(kind.tuning, y_scale / x_scale)
    scaled = problem.replace(X=X * x_scale, y=y * y_scale, **{kind.tuning: problem.strength * factor})
    np.testing.assert_allclose(
        lr.fast.solve(scaled).coef * (x_scale / y_scale), lr.solve(problem).coef, atol=1e-5
    )


@each_kind
@pytest.mark.parametrize("shape", [(30, 8), (8, 16)])
@pytest.mark.parametrize("share", [0, 1e-20, 1e-12, 1e-7])
def test_vanishing_penalties_and_slack_balls(kind, shape, share):
    problem = posed(kind, *regression(*shape), share, fit_intercept=True)
    if kind.tuning != "lam" and not share:
        problem = problem.replace(**{kind.tuning: 10 * problem.strength})
    assert_solved(problem)


@each_kind
def test_large_offsets(kind):
    X, y = regression(20, 12)
    assert_solved(posed(kind, X, y, 0.05, fit_intercept=True).replace(X=X + 1e8, y=y + 1e9))


@pytest.mark.parametrize("kind", [lr.GroupLasso, lr.GroupBall])
@pytest.mark.parametrize("weighted", [False, True])
def test_newtons_method_on_the_rows_of_a_sparse_design(kind, weighted, monkeypatch):
    X, y = regression(60, 400, rho=0.9)
    X = sparse.csr_array(X * (np.random.default_rng(0).random(X.shape) < 0.4))
    problem, systems = posed(kind, X, y, 1e-3, fit_intercept=True, weighted=weighted), []
    system = SparseRowModel._system
    monkeypatch.setattr(SparseRowModel, "_system", lambda *given: systems.append(1) or system(*given))
    monkeypatch.setattr("lassoref.fast.costs.Costs.finish", lambda *_: 1.0)  # descent gives up at once
    monkeypatch.delattr("lassoref.fast.careful.solve_carefully")
    assert_stationary(problem, lr.fast.solve(problem))
    assert 0 < len(systems) < 100


@each_kind
@pytest.mark.parametrize("largest_block", [4e7, 100])
def test_a_perfect_fit_of_wide_sparse_data_needs_no_dense_copy(kind, largest_block, monkeypatch):
    X, y = regression(20, 80)
    problem = posed(kind, sparse.csc_array(X), y, 0.1, fit_intercept=True)
    monkeypatch.setattr("lassoref.fast.scaled.LARGEST_BLOCK", largest_block)
    monkeypatch.delattr("lassoref.fast.careful._Routes._block")
    assert_solved(problem.replace(**{kind.tuning: 0 if kind.tuning == "lam" else 1e3}))


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.GroupBall])
@pytest.mark.parametrize("largest_block", [4e7, 100])
def test_balls_at_either_end_on_sparse_data(kind, largest_block, monkeypatch):
    X, y = regression(20, 80)
    problem = posed(kind, sparse.csc_array(X), y, 0.1, fit_intercept=True)
    least = lr.geometry(X, y, fit_intercept=True, groups=getattr(problem, "groups", None)).t0
    monkeypatch.setattr("lassoref.fast.scaled.LARGEST_BLOCK", largest_block)
    for radius in 0, 0.99999 * least, 1.00001 * least:
        assert_solved(problem.replace(**{kind.tuning: radius}), tol=1e-5)


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.GroupBall])
def test_a_radius_of_zero_where_the_free_columns_fit_everything(kind):
    X = regression(20, 12)[0]
    problem = posed(kind, X, X[:, 0] + 1, 0.1, weighted=True, fit_intercept=True)
    assert_solved(problem.replace(**{kind.tuning: 0}))


def with_dummies(kind, layout, blemish=0.0):
    """The first six columns are unpenalised. They sum to one, and the last of them is empty."""
    X, y = regression(30, 48)
    X[:, :6] = np.eye(6)[np.arange(30) % 5]
    X[0, 5] = blemish
    groups = {"groups": np.arange(48) // 6} if issubclass(kind, Grouped) else {}
    weights = np.arange(8) > 0 if groups else np.arange(48) > 5
    return kind(layout(X), y + 3 * X[:, 0], 2.0, weights=weights * 1.0, fit_intercept=True, **groups)


@each_kind
@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
def test_unpenalised_dummies_beside_an_intercept_take_the_usual_route(kind, layout, monkeypatch):
    problem = with_dummies(kind, layout)
    monkeypatch.delattr("lassoref.fast.careful.solve_carefully")
    free = assert_solved(problem).coef[:6]
    np.testing.assert_allclose([free.sum(), free[5]], 0, atol=1e-12)  # the share of least norm


@each_kind
def test_unpenalised_columns_that_only_seem_dependent_are_all_used(kind):
    assert_solved(with_dummies(kind, np.asarray, blemish=1e-170))
    problem = with_dummies(kind, np.asarray)
    data = Scaled(problem.replace(X=problem.X + 2e-14 * np.eye(30, 48)), 1e-10)
    settle_free_columns(data)
    assert data.blur == np.inf > data.blur_if_dependent


@pytest.mark.parametrize("kind", [lr.Lasso, lr.LassoBall, lr.GroupBall])
def test_one_dominant_column_does_not_make_a_fit_look_perfect(kind, monkeypatch):
    X, y = regression(100, 400, rho=0.0)
    problem = posed(kind, sparse.csc_array(X), y + 1e5 * X[:, 0], 3e-6)
    monkeypatch.delattr("lassoref.fast.careful.solve_near_perfect_fit")
    monkeypatch.delattr("lassoref.fast.careful._Routes")
    assert lr.fast.solve(problem, 1e-6).converged


def test_a_slack_group_ball_gives_the_least_group_norm():
    problem = posed(lr.GroupBall, *regression(8, 16), 0.1).replace(u=1e3)
    np.testing.assert_allclose(
        lr.fast.solve(problem).coef,
        lr.fast.solve(posed(lr.GroupLasso, problem.X, problem.y, 1e-9)).coef,
        atol=1e-6,
    )


@each_kind
@pytest.mark.parametrize("tol", [1e-1, 1e-3])
def test_the_gap_bounds_the_true_excess(kind, tol):
    problem = posed(kind, *regression(25, 40), 0.02, fit_intercept=True, weighted=True)
    fit, least = lr.fast.solve(problem, tol), lr.solve(problem).objective
    assert problem.objective(fit.coef, fit.intercept) - least <= fit.gap + 1e-13 * least


@each_kind
def test_a_wrong_answer_gets_a_gap_that_covers_its_error(kind):
    problem = posed(kind, *regression(25, 12), 0.1, fit_intercept=True, weighted=True)
    truth, data = lr.solve(problem), Scaled(problem, 1e-10)
    wrong = certify(data, np.ldexp(0.99 * truth.coef, data.coef_power), data.strength / 2)
    excess = np.ldexp(wrong.objective, -data.objective_power) - truth.objective
    assert not wrong.converged and np.ldexp(wrong.gap, -data.objective_power) >= excess * (1 - 1e-9) > 0


def test_the_dual_point_is_orthogonal_to_the_intercept():
    fit = lr.fast.solve(
        lr.Lasso([[1.0], [-1.0]], [11.0, 9.0], lam=2.0, fit_intercept=True), start=([0.5], 0.0)
    )
    assert (fit.objective, fit.intercept) == pytest.approx((1.5, 10.0))


@each_kind
def test_any_start(kind):
    problem = posed(kind, *regression(20, 32), 0.05, fit_intercept=True, weighted=True)
    for start in (lr.fast.solve(problem, 1e-2), np.full(32, 1e200), np.zeros(32)):
        assert_solved(problem, start=start)


def test_warns_with_the_gap_when_the_tolerance_is_out_of_reach():
    with pytest.warns(ConvergenceWarning, match="did not converge") as caught:
        fit = lr.fast.solve(posed(lr.Lasso, *regression(20, 32), 0.05), tol=1e-30)
    assert not fit.converged and f"{fit.gap:.3g}" in str(caught[0].message) and "NOT" in str(fit)
    assert lr.check(fit.problem, fit, rtol=1e-12).status == "pass"


def test_bad_arguments():
    problem = lr.Lasso([[1.0]], [1.0], lam=1.0)
    for options, message in [
        ({"tol": 0}, "tol"),
        ({"method": "x"}, "method"),
        ({"start": [np.nan]}, "start"),
    ]:
        with pytest.raises(ValueError, match=message):
            lr.fast.solve(problem, **options)
    with pytest.raises(TypeError, match="problem"):
        lr.fast.solve(np.eye(2))
    with pytest.raises(ValueError, match="range of float64"):
        lr.fast.solve(lr.Lasso([[1e-200]], [1e200], lam=0.0))


def test_prints_and_pickles():
    fit = pickle.loads(pickle.dumps(lr.fast.solve(lr.Lasso([[1.0]], [2.0], lam=1.0, feature_names=["<b>"]))))
    assert "<b>   1.5" in str(fit) and "&lt;b&gt;" in fit._repr_html_()


def test_never_imports_its_judge():
    code = "import sys, lassoref as lr; lr.fast.solve(lr.Lasso([[1]], [2], lam=1)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"cvxpy", "flint", "sklearn"} & set(modules.split())
