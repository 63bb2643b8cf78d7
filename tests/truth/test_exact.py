import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from unittest.mock import Mock

import cvxpy as cp
import flint
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_diabetes

import lassoref as lr
from lassoref.certificates import linear, moments, ridge
from lassoref.certificates.errors import TooCoarse
from tests.truth.hard_problems import DESIGNS, build, hard_problems
from tests.truth.oracle import Oracle

SOLVERS = ["CLARABEL", "ECOS", "SCS"]
EXACT = [lr.Lasso, lr.LassoBall, lr.Ridge]


def bits(solution):
    return (
        solution.coef.tobytes(),
        solution.intercept,
        solution.objective,
        solution.unique,
        solution.certificate.bounds,
    )


def assert_is_the_oracles(truth, oracle):
    assert truth.coef.tobytes() == (oracle.coef.astype(float) + 0.0).tobytes()
    assert (truth.intercept, truth.objective) == (float(oracle.intercept), float(oracle.value))
    assert truth.unique is oracle.unique
    assert Fraction(truth.certificate.bounds[0]) <= oracle.value <= Fraction(truth.certificate.bounds[1])


@settings(max_examples=int(os.environ.get("LASSOREF_ORACLE_CASES", "250")))
@given(hard_problems(*EXACT))
def test_answers_are_the_oracles_to_the_bit_whoever_proposes(problem):
    oracle = Oracle(problem)
    for solver in SOLVERS:
        assert_is_the_oracles(lr.solve(problem, solver=solver), oracle)


def test_the_comparison_notices_one_ulp():
    problem = lr.Lasso([[1.0, 0.5], [0.0, 1.0]], [1.0, 3.0], lam=0.1)
    with pytest.raises(AssertionError):
        assert_is_the_oracles(lr.solve(problem.replace(y=[1.0, np.nextafter(3, 4)])), Oracle(problem))


@pytest.mark.parametrize("family", DESIGNS)
@pytest.mark.parametrize("kind", EXACT)
@pytest.mark.parametrize("shape", [(40, 24), (18, 40)])
def test_balls_and_rationals_give_the_same_bits(kind, family, shape, monkeypatch):
    for seed in range(2):
        problem = build(kind, [seed, DESIGNS.index(family)], family, *shape)
        with monkeypatch.context() as patch:
            patch.setattr(linear, "_EXACT_IS_QUICKER", 0)
            in_balls = lr.solve(problem)
            if kind is lr.Ridge:
                patch.setattr(ridge.RowSystem, "prove_by_products", Mock(side_effect=TooCoarse("")))
                assert bits(lr.solve(problem)) == bits(in_balls)
            patch.setattr(linear, "_EXACT_IS_QUICKER", 10**6)
            assert bits(lr.solve(problem, start=in_balls)) == bits(in_balls)


@settings(max_examples=150)
@given(hard_problems(lr.Ridge))
def test_ridge_by_rows_is_the_oracles(problem):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ridge, "_FEW_COLUMNS", 0)
        assert_is_the_oracles(lr.solve(problem), Oracle(problem))


@settings(max_examples=150)
@given(hard_problems(lr.Lasso, lr.LassoBall), st.integers(0, 2**32))
def test_the_start_does_not_matter(problem, seed):
    rng = np.random.default_rng(seed)
    start = rng.standard_normal(problem.shape[1]) * 10.0 ** rng.integers(-300, 300)
    assert bits(lr.solve(problem, start=start)) == bits(lr.solve(problem))


def test_a_value_halfway_between_floats_rounds_to_even():
    y = np.full(20, 1 + 2.0**-51)
    truth = lr.solve(lr.Lasso(np.eye(20), y, lam=2.0**-52))
    assert truth.coef.tolist() == y.tolist()


def test_ties_break_by_penalty_norm_and_then_by_length():
    X = [[1.0, 2.0, 2.0, -2.0]]
    for problem in (lr.Lasso(X, [6.0], lam=0), lr.LassoBall(X, [6.0], t=100)):
        truth = lr.solve(problem)
        assert (truth.coef.tolist(), truth.unique) == ([0, 1, 1, -1], False)


@pytest.mark.parametrize("broken", [["SCS"], SOLVERS])
def test_another_solver_or_the_refinement_takes_over(broken, monkeypatch):
    X, y = load_diabetes(return_X_y=True)
    problem = lr.Lasso(X, y, lam=100, fit_intercept=True)
    expected, asked, solve = bits(lr.solve(problem)), [], cp.Problem.solve

    def failing(self, solver, **options):
        asked.append(solver)
        if solver in broken:
            raise cp.SolverError
        return solve(self, solver=solver, **options)

    monkeypatch.setattr(cp.Problem, "solve", failing)
    assert bits(lr.solve(problem, solver="SCS")) == expected
    assert asked == ["SCS", "CLARABEL", "ECOS"][: len(broken) + 1]


def test_diabetes_at_t_1000_has_the_published_support():
    """Efron, Hastie, Johnstone and Tibshirani (2004): variables 3, 4, 7 and 9."""
    truth = lr.solve(lr.LassoBall(*load_diabetes(return_X_y=True), t=1000, fit_intercept=True))
    assert (np.flatnonzero(truth.coef) + 1).tolist() == [3, 4, 7, 9]
    penalised = lr.Lasso(truth.problem.X, truth.problem.y, lam=truth.multiplier, fit_intercept=True)
    assert lr.solve(penalised).coef == pytest.approx(truth.coef, rel=1e-12)


def test_threads_agree_and_leave_flints_precision_alone():
    problems = [build(kind, seed, "normal", 30, 20) for seed in range(6) for kind in (lr.Lasso, lr.GroupBall)]
    before = flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        assert [bits(s) for s in pool.map(lr.solve, problems)] == [bits(lr.solve(p)) for p in problems]
    assert flint.ctx.prec == before


def test_no_proof_means_no_answer(monkeypatch):
    with pytest.raises(lr.Undecided, match="beyond the range of float64"):
        lr.solve(lr.Lasso([[1e-200]], [1e150], lam=0))
    with pytest.raises(lr.Undecided, match="1000×200000 entries"):
        lr.solve(lr.Ridge(sparse.csc_array((1000, 200_000)), np.ones(1000), lam=1))
    monkeypatch.setattr(moments, "MAX_SUPPORT", 5)
    with pytest.raises(lr.Undecided, match="the limit is 5"):
        lr.solve(lr.Lasso(np.eye(6), np.ones(6), lam=0.1))
    monkeypatch.setattr(linear, "MAX_EXACT", 2)
    with pytest.raises(lr.Undecided, match="the limit is 2"):
        lr.solve(lr.Lasso(np.ones((1, 3)), [1.0], lam=0.1))


def test_bad_arguments():
    problem = lr.Lasso([[1.0]], [1.0], lam=1)
    for arguments in ({"solver": "MOSEK"}, {"method": "dccp"}, {"scope": "all"}, {"start": [np.nan]}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            lr.solve(problem, **arguments)
    with pytest.raises(TypeError, match="expected a problem"):
        lr.solve(type("Changed", (lr.Lasso,), {})([[1.0]], [1.0], lam=1))
