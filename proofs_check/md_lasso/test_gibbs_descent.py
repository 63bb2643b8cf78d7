"""The loss is the least ½Σπᵢrᵢ² + c·Σπᵢlog(πᵢ/sᵢ) over the simplex, so each weighted lasso lowers it."""

import cvxpy as cp
import numpy as np
import pytest

import lassoref as lr
from tests.md_proofs.cases import regression

PROBLEM = lr.MDLasso(*regression(0, 25, 4), lam=0.1, c=4.0, sample_weight=np.linspace(0.5, 2, 25))


def test_the_minimum_over_the_simplex_is_the_loss_and_is_at_the_softmax():
    r, pi = np.random.default_rng(0).normal(size=25) * 3, cp.Variable(25)
    free_energy = pi @ r**2 / 2 + PROBLEM.c * cp.sum(cp.rel_entr(pi, PROBLEM.sample_weight))
    least = cp.Problem(cp.Minimize(free_energy), [cp.sum(pi) == 1]).solve(solver="CLARABEL")
    assert least == pytest.approx(PROBLEM.loss.value(r), rel=1e-7)
    assert pi.value == pytest.approx(PROBLEM.loss.softmax(r), abs=1e-4)


def test_each_step_lowers_the_objective_by_at_least_what_it_gains_and_they_end_at_the_proved_minimum():
    step, coef = PROBLEM.step_to_cvxpy(), np.zeros(4)
    for _ in range(40):
        step.param_dict["pi"].value = PROBLEM.loss.softmax(PROBLEM.residual(coef))
        step.var_dict["coef"].value = coef
        gain = step.objective.value - step.solve(solver="CLARABEL")
        before, coef = PROBLEM.objective(coef), step.var_dict["coef"].value
        assert before - PROBLEM.objective(coef) >= gain - 1e-7 >= -2e-7  # the solver's tolerance
    assert coef == pytest.approx(lr.solve(PROBLEM, start=np.zeros(4)).coef, abs=1e-5)
