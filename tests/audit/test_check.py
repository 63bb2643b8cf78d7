"""The causes that `check` gives for one answer, and those that it must withhold."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import ElasticNet, Lasso

import lassoref as lr
from tests.audit.broken import BROKEN
from tests.audit.sound import exact

RNG = np.random.default_rng(0)
X = RNG.normal(size=(20, 6)) * [1, 2, 0.5, 3, 1, 1.5] + 1
Y = X @ [2, -1, 3, 0.5, -2, 0] + RNG.normal(size=20) + 4
ARGUMENTS = {
    lr.Lasso: {"lam": 1.2},
    lr.Ridge: {"lam": 2.0},
    lr.LassoBall: {"t": 6.0},
    lr.GroupLasso: {"lam": 9.0, "groups": [0, 1, 1, 0, 1, 2]},
    lr.GroupBall: {"u": 6.0, "groups": [0, 1, 1, 0, 1, 2]},
    lr.MDLasso: {"lam": 0.1, "c": 30.0},
}
OPTIONS = {"fit_intercept": True, "weights": [1, 2, 3, 1, 2, 0.5], "sample_weight": np.arange(1, 21) / 4}
DESCRIPTIVE = {"not-converged", "infeasible", "non-finite", "wrong-shape", "mutates-input", "crash"}
CONDITIONAL = ("has_a_wrong_formula", "cannot_centre", "forgets_sample_weights_when")
EXPLAINED = [
    name for name, broken in BROKEN.items() if broken.codes - DESCRIPTIVE and not name.startswith(CONDITIONAL)
]


def codes(problem, answer, **options):
    return [cause.code for cause in lr.check(problem, answer, **options).causes]


@pytest.mark.parametrize("name", EXPLAINED)
def test_one_answer_is_enough_for_the_cause(name):
    broken = BROKEN[name]
    options = {feature: OPTIONS[feature] for feature in broken.features}
    problem = broken.kind(X, Y, **ARGUMENTS[broken.kind], **options)
    assert set(codes(problem, broken.solver(problem))) - {"infeasible"} == broken.codes


@pytest.mark.parametrize("store", [np.asarray, sp.csr_matrix, sp.csc_array])
def test_an_estimator_given_lam_for_alpha_is_told_the_factor(store):
    problem = lr.Lasso(store(X), Y, lam=0.3, fit_intercept=True)
    (cause,) = lr.check(problem, Lasso(0.3, tol=1e-12).fit(X, Y)).causes
    assert cause.factor == pytest.approx(40)
    assert "1/2n" in cause.sentence
    assert codes(problem, ElasticNet(0.3 / 40, tol=1e-12).fit(X, Y)) == ["ridge-term"]


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(ValueError, match="fit it first"):
        lr.check(lr.Lasso(X, Y, lam=1.0), Lasso())


def test_a_right_answer_has_no_cause():
    problem = lr.Lasso(X, Y, lam=2.0)
    assert codes(problem, exact(problem)) == []


@pytest.mark.parametrize(
    ("design", "answer"),
    [(X, np.zeros(6)), (X[:, :1], [1.0]), (X[:, [0, 0]], [0.5, 0.5])],
    ids=["zero", "one column", "one column twice"],
)
def test_an_empty_confirmation_is_no_cause(design, answer):
    assert codes(lr.Lasso(design, Y, lam=2.0), answer) == ["not-converged"]


@pytest.mark.parametrize("kind", [lr.Lasso, lr.Ridge, lr.LassoBall])
def test_noise_is_never_explained_by_another_problem(kind):
    generator = np.random.default_rng(1)
    for size in np.geomspace(1e-3, 1e-1, 25):
        problem = kind(X[:, :2], Y, **{kind.tuning: 2.0})
        answer = exact(problem)[0] * (1 + size * generator.normal(size=2))
        assert set(codes(problem, answer)) <= DESCRIPTIVE


def test_the_rtol_that_is_offered_passes():
    problem = lr.Lasso(X, Y, lam=2.0)
    answer = exact(problem)[0].round(1)
    (cause,) = lr.check(problem, answer).causes
    rtol = float(cause.sentence.rpartition("=")[2])
    assert lr.check(problem, answer, rtol)
    assert not lr.check(problem, answer, rtol / 2)


def test_causes_that_cannot_be_told_apart_are_all_listed():
    problem = lr.GroupLasso(X, Y, lam=9.0, groups=[0, 0, 0, 1, 1, 1])
    causes = lr.check(problem, exact(problem.replace(weights=[1, 1]))).causes
    assert {cause.code for cause in causes} == {"group-weights", "penalty-scale"}
    assert all("cannot tell apart" in cause.sentence for cause in causes)


def test_a_cause_that_two_explanations_share_is_told_with_the_first():
    problem = lr.GroupLasso(X, Y, lam=9.0, groups=[0, 0, 0, 1, 1, 1], fit_intercept=True)
    answer = exact(problem.replace(weights=[1, 1], fit_intercept=False))
    assert codes(problem, answer) == ["intercept-ignored", "group-weights", "penalty-scale"]


def test_a_wrong_intercept_is_not_called_a_missing_one():
    problem = lr.Lasso(X - X.mean(axis=0), Y, lam=2.0, fit_intercept=True)
    verdict = lr.check(problem, (exact(problem)[0], 50.0))
    assert (verdict.status, verdict.causes) == ("fail", ())
    assert "only the intercept is wrong" in str(verdict)


def test_a_dropped_column_or_a_zero_is_not_called_an_added_intercept():
    verdict = lr.check(lr.Lasso([[1, 1], [1, 0], [1, -1]], [3, 2, 1], lam=1), ([0, 0.75], 0.0))
    assert not verdict.causes
    assert "without the constant columns" in str(verdict)
    assert codes(lr.Lasso([[1], [2]], [1, 1], lam=0.1), ([0.0], 0.0)) == ["not-converged"]


def test_a_missing_intercept_is_named():
    problem = lr.Lasso([[1.0], [-1.0]], [11.0, 9.0], lam=2.0, fit_intercept=True)
    assert codes(problem, ([0.5], 0.0))[0] == "intercept-ignored"


@pytest.mark.parametrize("answer", [[1e300] * 6, [5e-324] * 6, [1e308, -1e308, 0, 0, 0, 0]])
@pytest.mark.parametrize("kind", ARGUMENTS)
def test_extreme_answers_fail_without_a_false_cause(kind, answer):
    found = codes(kind(X, Y, fit_intercept=True, **ARGUMENTS[kind]), (answer, 1.0))
    assert found
    assert set(found) <= DESCRIPTIVE


def test_a_saddle_fails_and_another_local_minimum_passes():
    problem = lr.MDLasso([[1.0], [1.0], [1.0]], [-4.0, 4.0, 4.0], lam=0.01, c=1.0)
    lesser = lr.solve(problem, start=[-4.0])
    assert lr.check(problem, lesser)
    demanding = lr.check(problem, lesser, scope="global")
    assert (demanding.status, demanding.causes) == ("fail", ())
    assert not lr.check(lr.MDLasso([[1.0], [1.0]], [-4.0, 4.0], lam=0.0, c=1.0), [0.0])
