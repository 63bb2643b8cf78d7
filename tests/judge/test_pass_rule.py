import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lassoref as lr
from lassoref.certificates import linear, moments
from lassoref.validation.judge import judge
from tests.truth.hard_problems import hard_problems
from tests.truth.oracle import Oracle, fractions


def rule(problem, coef, intercept, rtol, multiplier):
    """The excess, the allowance and feasibility, from the definition."""
    oracle, rtol = Oracle(problem), Fraction(rtol)
    X, y, s, coef = (
        fractions(problem.X),
        fractions(problem.y),
        fractions(problem.row_weights),
        fractions(coef),
    )
    norm = oracle.w @ (coef * coef if oracle.kind == "Ridge" else abs(coef))
    ball = oracle.kind == "LassoBall"
    value = s @ (y - X @ coef - Fraction(intercept)) ** 2 + (0 if ball else oracle.strength * norm)
    shared = {name: getattr(problem, name) for name in ("fit_intercept", "weights", "sample_weight")}
    null = Oracle(lr.Ridge(problem.X * (problem.norm.weights == 0), problem.y, lam=0, **shared)).value
    rounding = s @ (abs(y) + abs(oracle.intercept) + abs(X) @ abs(oracle.coef)) ** 2 / 2**96
    rounding += ball * Fraction(multiplier) * oracle.strength / 2**52
    feasible = not ball or norm <= oracle.strength * (1 + rtol)
    return value - oracle.value, rtol * oracle.value + rtol**2 * null + rounding, feasible


@settings(max_examples=300)
@given(
    hard_problems(lr.Lasso, lr.LassoBall, lr.Ridge, p=3),
    st.integers(0, 2**32),
    st.sampled_from([0, 1e-12, 1e-6, 0.1]),
)
def test_verdicts_follow_the_rule(problem, seed, rtol):
    rng, truth = np.random.default_rng(seed), lr.solve(problem, start=np.zeros(problem.shape[1]))
    error = rng.choice([2.0**-48, rtol, rtol**0.5]) * 10 ** rng.uniform(-1, 1)
    coef = truth.coef * (1 + error * rng.standard_normal(len(truth.coef)))
    intercept = truth.intercept * (1 + error * rng.integers(2))
    verdict = judge(problem, (coef, intercept), rtol)
    excess, allowance, feasible = rule(problem, coef, intercept, rtol, truth.multiplier)
    assert verdict.status == ("pass" if feasible and excess <= allowance else "fail")
    assert verdict.excess == float(excess)
    assert verdict.allowance == pytest.approx(float(allowance), rel=1e-5, abs=1e-323)
    assert judge(problem, truth, 0.0).status == "pass" or isinstance(problem, lr.LassoBall)
    if 0 < verdict.passing_rtol < np.inf:
        assert judge(problem, (coef, intercept), verdict.passing_rtol * 1.001).status == "pass"
        assert judge(problem, (coef, intercept), verdict.passing_rtol * 0.9).status != "pass"


def test_any_minimiser_passes():
    problem = lr.Lasso([[2, 2], [0, 0]], [3, 1], lam=4)
    assert [judge(problem, coef).status for coef in ([1, 0], [0.25, 0.75], [1, 1], [2, -1])] == [
        "pass",
        "pass",
        "fail",
        "fail",
    ]
    assert judge(problem, [1, 0]).distance is None


def test_intercepts():
    problem = lr.Lasso([[1.0], [-1.0]], [11.0, 9.0], lam=2, fit_intercept=True)
    ignored, bare = judge(problem, ([0.5], 0.0)), judge(problem, [0.5])
    assert (ignored.status, ignored.objective, ignored.optimum, ignored.share) == ("fail", 201.5, 1.5, 100)
    assert ignored.violation.feature == "(intercept)"
    assert (bare.status, bare.intercept) == ("pass", 10)
    assert "given its best one" in str(bare)
    assert judge(problem.replace(fit_intercept=False), ([0.5], 10.0)).defect == "infeasible"
    weighted = problem.replace(sample_weight=[3, 1])
    assert judge(weighted, lr.solve(weighted).coef).intercept == pytest.approx(lr.solve(weighted).intercept)


@pytest.mark.parametrize(
    "problem",
    [lr.LassoBall(np.eye(2), [9, 0], t=2), lr.GroupBall(np.eye(2), [9, 0], u=2, groups=[0, 0], weights=[1])],
)
def test_a_ball_stretches_by_rtol_and_no_more(problem):
    assert judge(problem, [2.5, 0], 0.25).status == "pass"
    assert judge(problem, [np.nextafter(2.5, 3), 0], 0.25).defect == "infeasible"


@pytest.mark.parametrize(
    ("answer", "defect"),
    [
        ([1.0], "wrong-shape"),
        (None, "wrong-shape"),
        ("ab", "wrong-shape"),
        ([1, np.nan], "non-finite"),
        (([1, 1], np.inf), "non-finite"),
        ([1e308, -1e308], None),
    ],
)
def test_a_bad_answer_fails_without_raising(answer, defect):
    verdict = judge(lr.Lasso(np.eye(2), [1, 2], lam=1, fit_intercept=True), answer)
    assert (verdict.status, verdict.defect, bool(verdict)) == ("fail", defect, False)
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["status"] == "fail"
    assert str(pickle.loads(pickle.dumps(verdict))).startswith("FAIL")


def test_the_worst_condition_is_named_and_names_stay_text():
    X = pd.DataFrame(np.eye(3), columns=["age", "<b>dose</b>", "sex"])
    verdict = judge(lr.Lasso(X, [3, 5, 0.5], lam=2), [2, 0, 0.01])
    assert (verdict.violation.feature, verdict.violation.size) == ("<b>dose</b>", 8)
    assert verdict.support_differences == (["sex"], ["<b>dose</b>"])
    assert "<b>" not in verdict._repr_html_() + verdict.truth._repr_html_()


def test_what_the_bounds_cannot_tell_is_undecided(monkeypatch):
    ball = lr.GroupBall(np.eye(3), [9, 0, 0], u=np.sqrt(3), groups=[0, 0, 0])
    # Outside for √3, and on the limit for its float.
    assert judge(ball, [1.25, 0, 0], 0.25).status == "undecided"
    assert judge(ball, [1.24, 0, 0], 0.25).status == "pass"
    monkeypatch.setattr(moments, "MAX_SUPPORT", 1)
    assert judge(lr.Lasso(np.eye(2), [3, 3], lam=1), [0, 0]).status == "undecided"


def test_an_excess_at_the_allowance_is_undecided():
    """With y = 1 and lam = 0 the allowance at rtol = 0 is (2·2⁻⁴⁸)², which is computed in floats."""
    problem = lr.Lasso([[1.0]], [1.0], lam=0)
    statuses = [judge(problem, [1 + 2.0**-47 + ulps * 2.0**-52], 0.0).status for ulps in (-1, 0, 1)]
    assert statuses == ["pass", "undecided", "fail"]


def test_a_huge_radius_forgives_nothing(monkeypatch):
    """Past the limit for exact least squares, a slack ball gets a tiny multiplier instead of zero."""
    monkeypatch.setattr(linear, "MAX_EXACT", 3)
    problem = lr.GroupBall([[1, 2, 3, 4], [1, 2, 3, 4]], [1, 1], u=1e100, groups=[0, 0, 1, 1])
    verdict = judge(problem, np.zeros(4))
    assert verdict.truth.multiplier > 0
    assert (verdict.status, verdict.allowance) == ("fail", pytest.approx(2e-12))


@pytest.mark.parametrize("ignored", [0.0, 1e308])
def test_a_row_of_no_weight_does_not_shrink_the_rounding_term(ignored):
    problem = lr.Lasso(
        np.ones((3, 1)), [ignored, 1e-20, 1e-20], 1, sample_weight=[0, 1, 1], fit_intercept=True
    )
    assert judge(problem, ([0.0], np.nextafter(1e-20, 1))).status == "pass"
    assert judge(problem, ([0.0], 1.000000000001e-20)).status == "fail"


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (2.0**600, 2.0**480), (2.0**-600, 2.0**-500)])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_ball_forgives_one_ulp_even_if_its_multiplier_is_beyond_floats(x_unit, y_unit, grouped):
    X, y, radius = [[x_unit]], [3 * y_unit], y_unit / x_unit
    problem = lr.GroupBall(X, y, radius, groups=[0]) if grouped else lr.LassoBall(X, y, radius)
    statuses = [judge(problem, [radius * (1 - ulps * 2.0**-53)], 0.0).status for ulps in (1, 3)]
    assert statuses == ["pass", "fail"]


def test_a_null_value_beyond_floats_is_still_a_number():
    problem = lr.Lasso(np.eye(2), [1.0, 1e200], lam=1e-100, weights=[0, 1])
    assert [judge(problem, [1, last]).status for last in (1e200, 0.9e200)] == ["pass", "fail"]


def test_the_rtol_at_which_an_infeasible_answer_would_pass():
    ball = lr.LassoBall([[1.0]], [9.0], t=2)
    assert judge(ball, [3.0]).passing_rtol == 0.5
    assert judge(ball.replace(fit_intercept=True), ([2.0], 7.0)).passing_rtol == 0
    stray = judge(ball, ([3.0], 1.0))
    assert stray.passing_rtol == np.inf and "no intercept" in stray.reason
    with pytest.raises(ValueError, match="scope"):
        judge(ball, [3.0], scope="all")


def test_a_coefficient_that_underflows_still_counts_in_the_rounding_term():
    """β* is (1e-400, -1e-400) or so, and the answer 0 is within rounding of Σ|Xβ*| but not of y."""
    X, y = [[1e200, 1e200], [1e200, np.nextafter(1e200, np.inf)]], [0.0, 1e-215]
    problem = lr.Lasso(X, y, lam=0)
    excess, allowance, _ = rule(problem, [0.0, 0.0], 0.0, 1e-6, 0.0)
    assert excess <= allowance
    assert judge(problem, [0.0, 0.0]).status != "fail"
