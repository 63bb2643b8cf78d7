import numpy as np
import pytest

import lassoref as lr
from tests.md_proofs import oracle
from tests.md_proofs.cases import regression


def weighted_problem(**keywords):
    X, y = regression(0, 12, 3)
    defaults = {"lam": 0.2, "c": 3.0, "weights": [1, 0, 2], "sample_weight": np.arange(12) / 4}
    return lr.MDLasso(X, y, fit_intercept=True, **defaults | keywords)


@pytest.mark.parametrize("c", [1e-6, 0.1, 10.0, 1e12])
@pytest.mark.parametrize("outlier", [0.0, 1e8])
def test_the_objective_keeps_its_digits(c, outlier):
    problem = weighted_problem(c=c)
    problem = problem.replace(y=problem.y + outlier * (np.arange(12) == 5))
    coef = np.array([0.5, -1.0, 2.0])
    value, above_floor = oracle.objective(problem, coef, 0.3)
    assert problem.objective(coef, 0.3) == pytest.approx(float(value), rel=1e-13)
    assert problem.above_floor(coef, 0.3) == pytest.approx(float(above_floor), rel=1e-13)


def test_a_row_of_no_weight_does_not_count_even_if_it_fits_best():
    problem = lr.MDLasso([[1.0], [1.0]], [0.0, 1e4], lam=0.0, c=1e-6, sample_weight=[0, 1])
    assert problem.objective([0.0]) == 5e7
    assert problem.loss.softmax(problem.y).tolist() == [0, 1]


def test_the_cvxpy_formula_is_the_objective_where_its_constraints_are_tight():
    problem, coef = weighted_problem(), np.array([0.5, -1.0, 2.0])
    formula = problem.to_cvxpy()
    values = {"coef": coef, "intercept": 0.3, "q": problem.residual(coef, 0.3)[1:] ** 2, "tau": 4.5}
    for name, value in values.items():
        formula.var_dict[name].value = value
    assert formula.objective.value == pytest.approx(problem.objective(coef, 0.3))
    assert all(np.abs(constraint.expr.value).max() < 1e-9 for constraint in formula.constraints)
    assert formula.objective.expr.is_concave() and not formula.is_dcp()


def test_the_answer_is_a_fixed_point_of_the_convex_step():
    problem = weighted_problem()
    truth, step = lr.solve(problem, scope="local"), problem.step_to_cvxpy()
    step.param_dict["pi"].value = truth.row_weights
    step.solve(solver="CLARABEL", enforce_dpp=True)
    assert step.var_dict["coef"].value == pytest.approx(truth.coef, abs=1e-5)


@pytest.mark.parametrize("c", [0, -1.0, np.inf, np.nan])
def test_c_must_be_positive(c):
    with pytest.raises(ValueError, match="c must be finite and above 0"):
        weighted_problem().replace(c=c)
