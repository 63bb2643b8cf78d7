import numpy as np
import pytest

import lassoref as lr
from lassoref.fast.md_block import Block
from lassoref.fast.md_descent import Descent


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("trouble", ["none", "far rows", "one wild entry", "constant and copied columns"])
def test_a_run_of_fits_on_tall_data_ends_at_local_minima(trouble, intercept):
    rng = np.random.default_rng(0)
    X, coef = rng.normal(size=(5000, 21)) + 1, np.append(np.ones(8), np.zeros(13))
    y = X @ coef + rng.normal(size=5000) + 30 * (np.arange(5000) % 9 == 0)
    if trouble == "far rows":
        X[::10] *= 5
    elif trouble == "one wild entry":
        X[1, 20] = 1e5
    elif trouble != "none":
        X[:, -3:] = np.column_stack([X[:, 0], np.zeros(5000), np.full(5000, 7.0)])
    keywords = {"fit_intercept": intercept, "sample_weight": rng.integers(0, 3, 5000)}
    block = Block(lr.MDLasso(X, y, lam=1.0, c=1.0, **keywords), np.arange(21), y - X @ coef)
    descend, point = Descent(block, block.log_weight), block.point(coef, 0.0)
    for lam, c in (0.3, 50.0), (0.01, 4.0):
        residual = descend(point, lam * block.weights, c, 1e-10, 500)
        problem, answer = block.problem.replace(lam=lam, c=c), block.answer(point)
        np.testing.assert_allclose(residual, problem.residual(*answer), atol=1e-8)
        polished = lr.fast.solve(problem, start=answer if intercept else answer[0])
        assert problem.objective(*answer) == pytest.approx(polished.objective, rel=1e-10)
    assert descend.pi is not None  # it used a Gram matrix
