"""+c·log Σ exp(+r²/2c) is DCP and looks the same, but is another estimator, which chases outliers."""

import cvxpy as cp
import numpy as np

import lassoref as lr


def test_the_look_alike_is_pulled_further_than_the_mean():
    y, c, lam = np.append(np.linspace(0.5, 1.5, 19), 11.0), 1.0, 0.01
    problem, coef = lr.MDLasso(np.ones((20, 1)), y, lam=lam, c=c), cp.Variable(1)
    loss = c * cp.log_sum_exp((y - problem.X @ coef) ** 2 / (2 * c))
    look_alike = cp.Problem(cp.Minimize(loss + lam * cp.norm1(coef)))
    assert look_alike.is_dcp()
    look_alike.solve(solver="CLARABEL")
    assert abs(lr.solve(problem).coef[0] - 1) < 0.02
    assert coef.value[0] > 5 > y.mean()
    assert lr.check(problem, coef.value).status == "fail"
