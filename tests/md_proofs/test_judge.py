import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.certificates.md_solution import NotIsolated
from lassoref.truth.md_descent import Scaled
from lassoref.validation.judge import judge
from lassoref.validation.md_judge import _Rule
from lassoref.validation.verdict import Verdict
from tests.md_proofs import oracle
from tests.md_proofs.cases import awkward, regression, two_slopes


@pytest.mark.parametrize("c", [0.5, 10.0, 1e12])
@pytest.mark.parametrize("unit", [1e-60, 1.0, 1e60])
def test_the_verdict_turns_where_the_oracle_says(c, unit):
    X, y = regression(0, 25, 3)
    problem = lr.MDLasso(X, y * unit, lam=0.1 * unit, c=c * unit**2, fit_intercept=True)
    truth = lr.solve(problem, scope="local")
    least, statuses = oracle.objective(problem, truth.coef, truth.intercept)[1], set()
    for nudge in np.geomspace(1e-5, 1e-1, 12) * unit:
        excess = oracle.objective(problem, truth.coef, truth.intercept + nudge)[1] - least
        verdict = judge(problem, (truth.coef, truth.intercept + nudge), scope="local")
        assert verdict.status == ("pass" if excess <= least * Decimal("1e-6") else "fail")
        assert verdict.excess == pytest.approx(float(excess), rel=1e-9, abs=0)
        statuses.add(verdict.status)
    assert statuses == {"pass", "fail"}


def test_another_minimum_passes_with_a_note_unless_the_global_one_is_demanded():
    problem = two_slopes()
    wrong, right = lr.solve(problem, start=[0.0]), lr.solve(problem)
    assert judge(problem, wrong).status == "pass"
    assert "lower local minimum" in judge(problem, wrong).notes[0]
    assert judge(problem, right).notes == ()
    assert judge(problem, wrong, scope="global").status == "fail"
    assert judge(problem, right, scope="global").truth.certificate.kind == "global"


def test_the_global_scope_resolves_an_answer_that_uses_most_of_its_allowance():
    problem = two_slopes()
    truth = lr.solve(problem)
    probe = judge(problem, truth.coef + 1e-4)
    for share, status in ((0.95, "pass"), (1.05, "fail")):
        nudge = 1e-4 * np.sqrt(share * probe.allowance / probe.excess)
        assert judge(problem, truth.coef + nudge, scope="global").status == status


def test_the_global_scope_without_a_box_can_only_fail_an_answer():
    problem = two_slopes(lam=0.0)
    assert judge(problem, lr.solve(problem), scope="global").status == "undecided"
    assert judge(problem, lr.solve(problem, start=[0.0]), scope="global").status == "fail"


@pytest.mark.parametrize("c", [1e-6, 1.0, 8.9])
def test_a_stationary_point_that_is_no_minimum_fails(c):
    X = [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]
    saddle = lr.MDLasso(X, [-3.0, 3.0, 1.0, 1.0], lam=0.0, c=c)
    assert judge(saddle, [0.0, 1.0]).status == "fail"
    assert judge(saddle.replace(c=9.1), [0.0, 1.0]).status == "pass"


def test_a_bare_vector_gets_its_best_intercept():
    for c in (1e-3, 1.0, 1e12):
        X, y = regression(0, 25, 3)
        problem = lr.MDLasso(X + 50, y + 1e6, lam=0.1, c=c, fit_intercept=True)
        truth = lr.solve(problem, scope="local")
        verdict = judge(problem, truth.coef)
        assert verdict.status == "pass" and verdict.intercept_supplied
        assert verdict.optimum <= truth.objective


def test_interpolating_answers_pass_although_none_is_isolated():
    X, y = regression(0, 5, 9)
    problem, coef = lr.MDLasso(X, y, lam=0.0, c=1.0), np.linalg.lstsq(X, y)[0]
    assert judge(problem, coef).status == judge(problem, coef, scope="global").status == "pass"
    assert judge(problem, coef * 1.001).status == "fail"


@pytest.mark.parametrize("size", [1e8, 1e150, 1e300])
def test_wild_answers_fail(size):
    problem = lr.MDLasso(*regression(0, 20, 3), lam=0.1, c=5.0, fit_intercept=True)
    assert judge(problem, np.full(3, size)).status == judge(problem, (np.zeros(3), size)).status == "fail"


def test_values_below_the_range_of_floats_are_judged():
    problem = lr.MDLasso([[1.0], [2], [3]], np.array([1, 2.5, 2]) * 1e-170, lam=1e-171, c=1e-300)
    truth = lr.solve(problem)
    assert judge(problem, truth, scope="global").status == "pass"
    assert judge(problem, truth.coef * 1.01).status == "fail"


def test_a_minimum_on_nearly_dependent_columns_is_not_left_for_a_lower_one():
    x = two_slopes().X[:, 0]
    problem = two_slopes(lam=0.0).replace(X=np.column_stack([1 + 0 * x, 1 + x * 2.0**-30]))
    for slope in (0.17, 3.0):
        truth = lr.solve(problem, start=np.array([-slope, slope]) * 2.0**30)
        assert truth.coef[1] * 2.0**-30 == pytest.approx(slope, abs=0.1)
        assert judge(problem, truth, scope="local").status == "pass"


def test_no_local_minimum_is_accused_whatever_the_start():
    for seed in range(300, 400):
        problem, rng = awkward(seed), np.random.default_rng(seed)
        try:
            fit = lr.solve(problem, start=np.zeros(problem.shape[1]))
            truth = lr.solve(problem, start=(rng.permutation(fit.coef) * 2, fit.intercept))
        except NotIsolated:
            continue
        assert judge(problem, truth, 1e-12, scope="local").status == "pass", seed


def test_an_answer_on_more_nearly_dependent_columns_than_rows_gets_its_minimum():
    rng = np.random.default_rng(0)
    X, coef = rng.normal(size=(5, 1)) + 1e-9 * rng.normal(size=(5, 15)), rng.normal(size=15)
    verdict = judge(lr.MDLasso(X, X @ coef, lam=0.0, c=1.0, fit_intercept=True), (coef, 0.0), scope="local")
    assert verdict.status == "pass"
    assert "not isolated" in verdict.notes[0]


def test_measuring_an_answer_with_no_zeros_does_not_densify_sparse_data():
    rng = np.random.default_rng(0)
    X, y, coef = (
        sparse.random(300, 2000, 0.002, random_state=rng),
        rng.normal(size=300),
        rng.normal(size=2000),
    )
    problem = lr.MDLasso(X, y, lam=1.0, c=10.0, fit_intercept=True, sample_weight=np.arange(300) % 3)
    tracemalloc.start()
    rule = _Rule(Scaled(problem), Verdict(problem, "undecided", 1e-6, "", coef=coef, intercept=2.0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rule.verdict.objective == pytest.approx(problem.objective(coef, 2.0), rel=1e-12)
    assert peak < 300 * 2000 * 8
