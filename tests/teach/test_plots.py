"""What is drawn is read back from the axes, and held against the problem itself."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse

import lassoref as lr
from lassoref import plots
from lassoref.theory import persistence_study
from lassoref.theory.md_study import ESTIMATORS, TRUTH, MDStudy

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
rng = np.random.default_rng(0)
X = rng.normal(size=(15, 20))
y = X[:, :3] @ [1.0, 2.0, -1.5] + 0.5 * rng.normal(size=15)
TWO = X[:, :2]


def lines(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def line(ax, start):
    (found,) = [points for text, points in lines(ax).items() if text.startswith(start)]
    return found


def render(ax):
    ax.figure.draw_without_rendering()
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
    return ax


def test_the_path_and_its_marks():
    ax, geometry = plots.path(X, y, mark=2.0, fit_intercept=True), lr.geometry(X, y, fit_intercept=True)
    marks = [line(ax, start)[0, 0] for start in ("$t$", "$t_0", r"$t_\mathrm{max}")]
    assert marks == pytest.approx([2.0, geometry.t0, geometry.t_max])
    truth = lr.solve(lr.LassoBall(X, y, t=2.0, fit_intercept=True)).coef
    curves = [curve for curve in ax.lines if len(curve.get_xdata()) > 2]
    assert len(curves) == 12
    for name, curve in zip(ax.texts, curves, strict=True):
        assert np.interp(2.0, *curve.get_data()) == pytest.approx(truth[int(name.get_text()[1:])])


def test_the_group_path_passes_through_the_ball_and_finds_u0():
    keywords = {"groups": np.arange(20) // 4, "weights": [1, 2, 0, 1, 1], "fit_intercept": True}
    ax = plots.path(X, y, **keywords)
    assert line(ax, "$u_0")[0, 0] == pytest.approx(lr.geometry(X, y, **keywords).u0, rel=1e-5)
    (curve,) = [c for c in ax.lines if c.get_ydata()[-1] == max(name.xy[1] for name in ax.texts)]
    u, length = curve.get_xydata()[30]
    truth = lr.solve(lr.GroupBall(X, y, u=u, **keywords))
    assert np.abs(truth.problem.norm.sizes(truth.coef) - length).min() < 1e-3 * length


def test_the_group_path_ends_at_least_squares():
    ax = plots.path(X[:, :5], y, groups=[0, 1, 1, 1, 1])
    beta = np.linalg.lstsq(X[:, :5], y)[0]
    ends = {name.get_text(): name.xy[1] for name in ax.texts}
    assert ends == pytest.approx({"x0": abs(beta[0]), "x1, …, x4": np.linalg.norm(beta[1:])}, rel=1e-2)


@pytest.mark.parametrize("kind", [lr.LassoBall, lr.Lasso, lr.Ridge, lr.GroupBall, lr.GroupLasso])
def test_the_risk_curve_is_least_at_the_mark(kind):
    groups = {"groups": [0, 0, 1, 2, 2, 2]} if "Group" in kind.__name__ else {}
    cv = lr.cross_validate(kind, X[:, :6], y, folds=3, **groups)
    ax = render(plots.risk(cv))
    curve, (best,) = line(ax, "risk"), line(ax, "least")
    assert best == pytest.approx([cv.problem.strength, cv.best_risk])
    assert curve[:, 1].min() == pytest.approx(cv.best_risk, rel=1e-5)
    assert curve[7, 1] == pytest.approx(cv.risk(**{kind.tuning: curve[7, 0]}))


@pytest.mark.parametrize("kind", [lr.Lasso, lr.GroupLasso])
def test_the_risk_curve_stays_within_a_range_that_was_ended_early(kind):
    groups = {"groups": [0, 0, 1, 2, 2, 2]} if kind is lr.GroupLasso else {}
    cv = lr.cross_validate(kind, X[:, :6], y, folds=3, lam_min=20.0, **groups)
    assert line(render(plots.risk(cv)), "risk")[:, 0].min() == pytest.approx(20.0)


@pytest.mark.parametrize(
    "problem",
    [
        lr.LassoBall(TWO, y, t=1.0, weights=[1, 3], sample_weight=np.arange(15)),
        lr.Lasso(sparse.csr_array(X), y, lam=5.0),
        lr.Ridge(TWO + 5, y, lam=20.0, weights=[1, 4], fit_intercept=True),
        lr.GroupBall(X, y, u=2.0, groups=np.arange(20) // 3),
        lr.GroupBall(X, y, u=3.0, groups=np.arange(20) % 3),
    ],
    ids=lambda problem: type(problem).__name__,
)
def test_the_outline_is_the_ball_and_the_red_contour_has_the_least_loss(problem):
    truth = lr.solve(problem)
    ax = plots.ball(truth, columns=[1, 0])
    assert line(ax, "the answer")[0].tolist() == truth.coef[[1, 0]].tolist()
    _, outline, _, touching = (
        [np.append(point[::-1], truth.coef[2:]) for point in contour.get_paths()[0].vertices]
        for contour in ax.collections
    )

    def loss(coef):
        residual = problem.residual(coef)
        return problem.loss.value(residual - problem.fit_intercept * residual.mean())

    assert list(map(problem.norm.value, outline)) == pytest.approx(
        [problem.norm.value(truth.coef)] * len(outline), rel=2e-3
    )
    assert list(map(loss, touching)) == pytest.approx([loss(truth.coef)] * len(touching), rel=2e-3)


@pytest.mark.parametrize("columns", [1, 2, 5])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_the_landscape_is_the_objective(columns, fit_intercept):
    problem = lr.MDLasso(X[:, :columns], y, lam=0.05, c=4.0, fit_intercept=fit_intercept)
    fit = lr.fast.solve(problem)
    ax = render(
        plots.landscape(fit, columns=[0, 1] if columns > 1 else None, marks={"zero": np.zeros(columns)})
    )
    assert line(ax, "zero")[0, 0] == 0
    if columns == 1 and not fit_intercept:
        drawn = [(([x], 0.0), height) for x, height in ax.lines[0].get_xydata()]
    else:
        level, points = ax.collections[1].levels[8], ax.collections[1].get_paths()[8].vertices
        drawn = [
            ((([a], b) if columns == 1 else ([a, b, *fit.coef[2:]], fit.intercept)), level) for a, b in points
        ]
    assert len(drawn) > 20
    for point, height in drawn:
        assert problem.objective(*point) + 4.0 * np.log(15) == pytest.approx(height, rel=2e-3)


def test_row_weights_and_the_md_risk():
    spoilt = y + 1e6 * (np.arange(15) == 4)
    cv = lr.cross_validate(lr.MDLasso, X[:, :3], spoilt, sample_weight=np.arange(15))
    ax = render(plots.row_weights(cv))
    assert line(ax, "1 row beyond")[0] == pytest.approx([1e6, 0], rel=1e-4)
    assert line(ax, "13 rows within")[:, 1] == pytest.approx(np.delete(cv.solution.row_weights, [0, 4]))
    assert line(render(plots.risk(cv)), "least")[0] == pytest.approx([cv.best["lam"], cv.best_risk])


def test_many_coefficients_are_cut_to_the_largest_and_the_label_says_so():
    fit = lr.fast.solve(lr.Ridge(np.hstack([X, X**2]), y, lam=1.0))
    ax = plots.coefficients(fit)
    assert [bar.get_width() for bar in ax.patches] == sorted(fit.coef, key=abs, reverse=True)[:20]
    assert "40 of 40 are nonzero; the 20 largest" in ax.get_xlabel()


def test_column_names_stay_text():
    names = [r"$\nope$ 50%", "_a\x1b\n"]  # mathtext rejects the first; a legend would hide the second
    table = pd.DataFrame(TWO, columns=names)
    ball = lr.LassoBall(table, y, t=1.0)
    robust = lr.MDLasso(table, y, lam=0.1, c=5.0)
    for ax in plots.path(table, y), plots.coefficients(ball), plots.ball(ball), plots.landscape(robust):
        texts = " ".join(text.get_text() for text in render(ax).findobj(Text))
        assert names[0] in texts and r"_a\x1b\n" in texts


AWKWARD = {
    "zero y": (TWO, 0 * y),
    "zero X": (0 * TWO, y),
    "copies": (TWO[:, [0, 0]], y),
    "near copies": (TWO @ [[1, 1], [0, 1e-9]], y),
    "noiseless": (TWO, TWO @ [1.0, 2.0]),
    "unlike scales": (TWO * [1e-6, 1e6], 1e-9 * y),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_is_drawn_with_no_warning(name):
    data = AWKWARD[name]

    def ax():
        return Figure().subplots()

    render(plots.path(*data, ax=ax()))
    render(plots.coefficients(lr.Lasso(*data, lam=1.0), ax=ax()))
    for problem in lr.LassoBall(*data, t=0.0), lr.LassoBall(*data, t=50.0, weights=[0, 1]):
        render(plots.ball(problem, ax=ax()))
    for kind in lr.LassoBall, lr.Lasso:
        render(plots.risk(lr.cross_validate(kind, *data), ax=ax()))
    render(plots.landscape(lr.fast.solve(lr.MDLasso(*data, lam=0.1, c=5.0)), ax=ax()))


def test_the_persistence_study():
    study = persistence_study(examples=["kernel"], sizes=[10, 20], alphas=[0.5], repeats=2, loo_up_to=10)
    for quantity in "excess", "exceeds", "fixed", "rate", "t_hat", "t_max", "c1", "c3":
        expected = study.summary.query("folds == '5'")[["n", quantity]].to_numpy()
        assert render(plots.persistence(study, quantity)).lines[0].get_xydata() == pytest.approx(expected)
    assert plots.persistence(study, loo=True).lines[0].get_xdata().tolist() == [10]
    with pytest.raises(ValueError, match="quantity must be one of"):
        plots.persistence(study, "risk")


def test_the_md_study_shows_means_beside_the_printed_table():
    rows = [
        {
            "case": "stage 1",
            "repeat": repeat,
            "method": method,
            "mae": 10 * k + repeat,
            "mse": 1,
            "coef_error": 4 - k,
        }
        for k, method in enumerate([*ESTIMATORS, TRUTH], 1)
        for repeat in (0, 1)
    ]
    study = MDStudy(pd.DataFrame(rows))
    drawn = [points[0, 0] for points in (curve.get_xydata() for curve in render(plots.md_study(study)).lines)]
    assert drawn[:7] == [10.5, 90.07, 20.5, 1.98, 30.5, 1.41, 40.5]
    assert [curve.get_xdata()[0] for curve in plots.md_study(study, "coef_error_ratio").lines] == [
        1.5,
        1,
        0.5,
    ]


def test_the_given_axes_is_used_and_returned():
    ax = Figure().subplots()
    assert plots.path(X, y, ax=ax) is ax and ax.has_data()


BALL, ROBUST = lr.LassoBall(X, y, t=1.0), lr.MDLasso(TWO, y, lam=0.1, c=5.0)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.ball(ROBUST), "convex problem"),
        (lambda: plots.ball(BALL.replace(X=X[:, :1])), "two columns"),
        (lambda: plots.ball(BALL, columns=[0, "age"]), "got 'age'"),
        (lambda: plots.ball(BALL, columns=[3, 3]), "two different"),
        (lambda: plots.landscape(BALL), "needs an MDLasso"),
        (lambda: plots.landscape(ROBUST, limits=[(0, 1), (1, 0)]), "limits must be"),
        (lambda: plots.row_weights(BALL), "needs an MDLasso"),
        (lambda: plots.coefficients([1.0]), "expected a problem"),
        (lambda: plots.risk(BALL), "result of cross_validate"),
        (lambda: plots.path(X, y, mark=-1), "mark must be"),
        (lambda: plots.path(X, y, ax=Figure()), "one matplotlib Axes"),
        (lambda: plots.persistence(BALL), "result of persistence_study"),
        (lambda: plots.md_study(BALL), "result of md_lasso_study"),
    ],
)
def test_bad_arguments_are_named(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
