"""No false alarms; and the fault in a released solver is found."""

import pytest
from sklearn.linear_model import Lasso, LassoLars, Ridge

import lassoref as lr
from lassoref.problems import ESTIMATORS
from lassoref.validation.families import FAMILIES
from lassoref.validation.settings import FEATURES
from tests.audit.sound import another_minimiser, exact

YARDSTICK = Lasso(tol=1e-12, max_iter=10**6)


def test_the_yardstick_passes_a_default_audit():
    report = lr.audit(YARDSTICK, lr.Lasso, ["fit_intercept"])
    assert report.ok, str(report)
    assert report.counts.passed == report.counts.total >= 300


@pytest.mark.parametrize("seed", range(1, 21))
def test_no_false_alarm_on_any_seed(seed):
    """Each seed takes one solver and a case from each family; benchmarks/audit.py runs full audits."""
    if seed % 2:
        report = lr.audit(
            YARDSTICK, lr.Lasso, ["fit_intercept", "sample_weight", "sparse"], seed=seed, cases=1
        )
    else:
        kind = list(ESTIMATORS.values())[seed // 2 % len(ESTIMATORS)]
        report = lr.audit(another_minimiser, kind, FEATURES, "hard", seed, cases=1)
    assert report.ok, str(report)


def test_ridge_has_a_known_convention():
    assert lr.audit(
        Ridge(solver="svd"),
        lr.Ridge,
        ["fit_intercept", "sample_weight"],
        cases=80,
        skip=["zero-penalty", "small-x"],
    ).ok


def test_the_fault_of_lassolars_on_ties_is_found():
    report = lr.audit(LassoLars(max_iter=10_000), lr.Lasso)
    failure = next(failure for failure in report.failures if "ties" in failure.families)
    assert "without the ties" in failure.cures[0]
    assert not failure.causes
    assert failure.problem.X.size <= 12


def test_a_local_method_is_accused_only_when_the_global_minimum_is_demanded():
    skip = [family.name for family in FAMILIES if family.name != "large-residuals"]
    assert lr.audit(exact, lr.MDLasso, skip=skip).ok
    (failure,) = lr.audit(exact, lr.MDLasso, skip=skip, scope="global").failures
    assert not failure.causes
    assert "not the global one" in str(failure)
