import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lassoref as lr
from lassoref.testing import assert_optimal, problems
from tests.fast.awkward import FEATURES, KINDS


def on_path(problem):
    path = lr.path(
        problem.X,
        problem.y,
        fit_intercept=problem.fit_intercept,
        weights=problem.weights,
        sample_weight=problem.sample_weight,
    )
    return path.at(**{problem.tuning: problem.strength})


@pytest.fixture
def as_if_large(monkeypatch):
    """Single precision, stale correlations and no room for a Gram matrix, however small the problem is."""
    monkeypatch.setattr("lassoref.fast.express.suits", lambda data: False)
    monkeypatch.setattr("lassoref.fast.solver._SINGLE_FROM", 0)
    monkeypatch.setattr("lassoref.fast.correlations._WORTH_SKIPPING", 0)
    monkeypatch.setattr("lassoref.fast.costs._LITTLE", 0)
    monkeypatch.setattr("lassoref.fast.costs._RELUCTANCE", 0.01)


SOLVERS = [*((lr.fast.solve, kind) for kind in KINDS), (on_path, lr.Lasso), (on_path, lr.LassoBall)]


@pytest.mark.parametrize(("solver", "kind"), SOLVERS)
def test_passes_the_standard_audit(solver, kind):
    report = lr.audit(solver, kind, FEATURES, cases=60, isolate=False)
    assert report.ok and not report.counts.warned, str(report)


@pytest.mark.parametrize(("solver", "kind"), SOLVERS)
def test_passes_or_warns_in_the_hard_audit(solver, kind):
    counts = (report := lr.audit(solver, kind, FEATURES, "hard", cases=60, isolate=False)).counts
    assert not counts.silent and counts.passed >= 0.9 * counts.total, str(report)


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("level", ["standard", "hard"])
def test_the_routes_for_large_problems_pass_too(kind, level, as_if_large):
    counts = (report := lr.audit(lr.fast.solve, kind, FEATURES, level, cases=60, isolate=False)).counts
    assert not counts.silent and counts.passed >= (0.9 if level == "hard" else 1) * counts.total, str(report)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(data=st.data())
def test_a_converged_fit_is_within_its_own_tolerance(kind, data):
    problem, tol = data.draw(problems(kind, FEATURES)), data.draw(st.sampled_from([1e-3, 1e-10]))
    assert_optimal(problem, lr.fast.solve(problem, tol), rtol=tol)
