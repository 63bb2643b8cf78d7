import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from lassoref.theory import Population
from lassoref.theory.examples import EXAMPLES
from tests.theory.data import low_rank, regression


def moments(X, y):
    Z = np.column_stack([y, X])
    return Z.T @ Z / len(y)


@pytest.mark.parametrize("data", [regression(40, 6), low_rank(30, 6, 3), regression(4, 6)])
@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1, 1, 2]])
def test_risk_oracle_and_excess_against_the_definitions(data, groups):
    X, y = data
    b = cp.Variable(6)
    norm = (
        cp.norm1(b) if groups is None else 2**0.5 * cp.norm(b[:2]) + 3**0.5 * cp.norm(b[2:5]) + cp.abs(b[5])
    )
    least = cp.Problem(cp.Minimize(cp.sum_squares(y - X @ b) / len(y)), [norm <= 0.3]).solve(
        solver="CLARABEL"
    )
    coef = np.linspace(-1, 1, 6)
    for population in (
        Population.from_moments(moments(X, y)),
        Population.from_sample(scipy.sparse.csr_array(X), y),
    ):
        assert_allclose(population.risk(coef), np.mean((y - X @ coef) ** 2))
        assert_allclose(population.risk(population.oracle(0.3, groups=groups)), least, rtol=1e-6)
        assert_allclose(population.excess_risk(coef, 0.3, groups=groups), population.risk(coef) - least, 1e-6)


def test_moments_in_very_different_units():
    X, y = regression(40, 3)
    units = np.array([1e-12, 1, 1e9])
    oracle = Population.from_moments(moments(X * units, y * 1e-5)).oracle(1e30)
    assert_allclose(oracle * units * 1e5, np.linalg.lstsq(X, y)[0], rtol=1e-9)


@pytest.mark.parametrize(
    "matrix",
    [[[1, 2], [2, 1]], [[1, 0], [0.5, 1]], [[-1, 0], [0, 1]], [[0, 1e-20], [1e-20, 1]], [[1.0]], [1, 2]],
)
def test_impossible_moments_are_refused(matrix):
    with pytest.raises(ValueError, match="moments must be"):
        Population.from_moments(matrix)


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("p", [2, 6])
def test_each_example_has_the_moments_that_it_states(name, p):
    model = EXAMPLES[name](50_000, p)
    X, y = model.sample(np.random.default_rng(0))
    for coef in np.zeros(p), *np.eye(p), np.linspace(-1, 1, p):
        squares = (y - X @ coef) ** 2
        assert abs(squares.mean() - model.population.risk(coef)) < 4 * squares.std() / len(y) ** 0.5
    Z = np.column_stack([y, X])[:5]
    direct = [((np.outer(z, z) - moments(X, y)) ** 2).max() for z in Z]
    assert_allclose(model.largest_deviations(X[:5], y[:5]), direct, rtol=0.1)
