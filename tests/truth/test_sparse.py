import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr


def sparse_data(n, p, density):
    rng = np.random.default_rng(0)
    X = sparse.csc_array(sparse.random(n, p, density, random_state=rng))
    return X, X[:, :40] @ rng.uniform(1, 2, 40) + 0.05 * rng.standard_normal(n), rng.integers(0, 3, n) * 0.3


@pytest.mark.parametrize("kind", [lr.Lasso, lr.Ridge])
def test_sparse_and_dense_data_give_the_same_bits(kind):
    X, y, s = sparse_data(4000, 60, 0.02)
    answers = [
        lr.solve(kind(M, y, 1.0, fit_intercept=True, sample_weight=s)) for M in (X, X.tocsr(), X.toarray())
    ]
    assert np.count_nonzero(answers[0].coef) >= 40
    assert len({(answer.coef.tobytes(), answer.intercept) for answer in answers}) == 1


def test_sparse_data_are_never_densified():
    X, y, _ = sparse_data(4000, 20_000, 0.002)
    problem = lr.Lasso(X, y, lam=3.0, fit_intercept=True)
    lr.solve(lr.Lasso([[1.0]], [1.0], lam=1))
    tracemalloc.start()
    truth = lr.solve(problem)
    verdict = lr.check(problem, truth.coef + 1e-14)  # every coefficient is nonzero
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict.status == "pass"
    assert peak < 4000 * 20_000 * 8 / 10
