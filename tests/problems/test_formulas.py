import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lassoref as lr

GROUPS = [0, 1, 0, 2, 1, 0]
CASES = [
    (lr.Lasso, {"lam": 6.0}, 6),
    (lr.LassoBall, {"t": 2.0}, 6),
    (lr.Ridge, {"lam": 6.0}, 6),
    (lr.GroupLasso, {"lam": 6.0, "groups": GROUPS}, 3),
    (lr.GroupBall, {"u": 0.4, "groups": GROUPS}, 3),
]


@pytest.mark.parametrize("solver", ["CLARABEL", "ECOS", "SCS"])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_matrix])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "arguments", "blocks"), CASES)
def test_each_formula_lands_on_the_proved_answer(kind, arguments, blocks, weighted, form, solver):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 6))
    y = X @ [2, 0, -1, 0, 0.5, 0] + rng.standard_normal(20) + 3
    if weighted:
        weights = {"weights": np.arange(blocks) / 2, "sample_weight": np.arange(20) % 4}
        arguments = {**arguments, **weights, "fit_intercept": True}
    problem = kind(form(X), y, **arguments)
    truth, formula = lr.solve(problem), problem.to_cvxpy()
    formula.solve(solver=solver, **({"eps": 1e-9} if solver == "SCS" else {}))

    assert formula.value == pytest.approx(truth.objective, rel=1e-6)
    assert formula.var_dict["coef"].value == pytest.approx(truth.coef, abs=1e-3)
    assert set(formula.var_dict) == ({"coef", "intercept"} if weighted else {"coef"})
    assert problem.objective(truth.coef, truth.intercept) == pytest.approx(truth.objective, rel=1e-13)
    other = lr.solve(problem.replace(**{problem.tuning: problem.strength / 2}))
    assert formula.value != pytest.approx(other.objective, rel=1e-3)


def test_objectives_by_hand():
    data = {"X": [[1, 0], [0, 1]], "y": [5, 6], "sample_weight": [1, 2], "fit_intercept": True}
    answer, loss = ([3, -4], 1), 1**2 + 2 * 9**2
    assert lr.Lasso(**data, lam=2, weights=[1, 3]).objective(*answer) == loss + 2 * 15
    assert lr.Ridge(**data, lam=2, weights=[1, 3]).objective(*answer) == loss + 2 * 57
    assert lr.GroupLasso(**data, lam=2, groups=[0, 0]).objective(*answer) == loss + 2 * np.sqrt(2) * 5
    assert lr.LassoBall(**data, t=1).objective(*answer) == loss


def test_the_printed_formula_has_what_was_asked_for():
    assert lr.Lasso([[1]], [1], lam=3).formula == "minimise ‖y − Xβ‖₂² + 3·‖β‖₁"
    ball = lr.GroupBall([[1]], [1], u=2, groups=[0], fit_intercept=True, sample_weight=[2])
    assert ball.formula == "minimise Σ sᵢ(y − Xβ − β₀)ᵢ² subject to Σ √|g|·‖β_g‖₂ ≤ 2"
