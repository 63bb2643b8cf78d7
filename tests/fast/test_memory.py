import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from tests.fast.awkward import posed, regression


def extra_memory(problem):
    assert lr.fast.solve(problem).converged
    tracemalloc.start()
    lr.fast.solve(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("kind", [lr.Lasso, lr.GroupLasso, lr.Ridge])
@pytest.mark.parametrize("shape", [(200, 4000), (6000, 200)])
def test_under_one_copy(kind, shape):
    problem = posed(kind, *regression(*shape), 0.005, fit_intercept=True)
    assert extra_memory(problem) < problem.X.nbytes


@pytest.mark.parametrize("kind", [lr.Lasso, lr.LassoBall, lr.GroupLasso, lr.GroupBall])
@pytest.mark.parametrize(("n", "p"), [(600, 1500), (900, 900)])
def test_under_one_copy_with_most_columns_active(kind, n, p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    problem = posed(kind, X, X[:, :60].sum(axis=1) + 3 * rng.normal(size=n), 0.01, fit_intercept=True)
    assert np.count_nonzero(lr.fast.solve(problem).coef) > n / 2
    assert extra_memory(problem) < X.nbytes


@pytest.mark.parametrize(("n", "p"), [(1000, 10_000), (10_000, 1000)])
@pytest.mark.parametrize("layout", ["csc", "csr"])
def test_under_one_copy_of_a_sparse_design(n, p, layout):
    rng = np.random.default_rng(0)
    X = sparse.random_array((n, p), density=0.04, rng=rng, format=layout, data_sampler=rng.standard_normal)
    problem = posed(lr.Lasso, X, X[:, :50].sum(axis=1) + rng.normal(size=n), 0.02)
    assert extra_memory(problem) < X.data.nbytes + X.indices.nbytes
