"""One small problem for each branch of the exact proofs, against the oracle."""

from itertools import product

import numpy as np
import pytest
from flint import arb

import lassoref as lr
from lassoref.certificates import linear, ridge
from lassoref.certificates.arithmetic import ends, exacts, precision
from lassoref.certificates.errors import NotProved, TooCoarse
from lassoref.certificates.moments import ExactData
from lassoref.certificates.proving import prove
from tests.truth.oracle import Oracle
from tests.truth.test_exact import assert_is_the_oracles

MEAN = [[2, 0, 1], [0, 2, 1]]  # the last column is the mean of the others
SHIFTED = {"X": [[9, 5, 12], [7, 5, 4], [8, 6, 8]], "y": [5, 1, 4], "fit_intercept": True}
LASSOS = {
    "a tie that shortens": lr.Lasso(MEAN, [6, 6], lam=1),
    "a tie that does not": lr.Lasso([[2, 0, 3], [0, 2, -1]], [1, 20], lam=1),
    "a copy of the other sign": lr.Lasso([[1, -1]], [3], lam=1),
    "a negative copy": lr.Lasso([[1, 1]], [-3], lam=1),
    "a ball with a tie that does not shorten": lr.LassoBall([[2, 0, 3], [0, 2, -1]], [2, 20], t=10),
    "no penalty, and a residual": lr.Lasso(np.eye(3)[:, :2], [1, 0, 5], lam=0),
    "no penalty, and a column that only centring shows": lr.Lasso(
        [[1, 1], [0, -3]], [1, 0], 0, fit_intercept=True
    ),
    "dependent ties that cannot enter": lr.Lasso([[1, 1, 1], [0, 1, 2]], [3, 0], lam=2),
    "a tie at zero": lr.Lasso(np.eye(2), [3, 1], lam=2),
    "a binding ball with copies": lr.LassoBall([[1, -2]], [3], t=1, weights=[1, 2]),
    "a binding ball with a tie at zero": lr.LassoBall([[1, 1, 1], [0, 0, 1]], [3, 0], t=1),
    "a ball that just holds the fit": lr.LassoBall([[2, 1]], [2], t=1),
    "a slack ball": lr.LassoBall([[2, 1]], [2], t=2),
    "no radius": lr.LassoBall([[2, 1]], [2], t=0, weights=[0, 1]),
    "no radius and a sign": lr.LassoBall([[1, 0], [0, 1]], [2, 0], t=0),
    "no penalty, and full rank": lr.Lasso(np.eye(2), [1, 0], lam=0),
    "no penalty, and a dearer multiple": lr.Lasso([[2, 1], [0, 0]], [2, 1], lam=0),
    "no penalty, and free copies": lr.Lasso([[1, 1]], [2], lam=0, weights=[0, 0]),
    "no penalty, about the means": lr.Lasso(**SHIFTED, lam=0),
    "a penalty, about the means": lr.Lasso(**SHIFTED, lam=0.5),
    "a column that enters only after another": lr.Lasso([[1, -1], [0, 1]], [4, 3.5], lam=2),
}


@pytest.mark.parametrize("problem", LASSOS.values(), ids=LASSOS)
def test_only_right_sign_patterns_are_accepted(problem):
    oracle, data, accepted = Oracle(problem), ExactData(problem), 0
    for pattern in product((-1, 0, 1), repeat=problem.shape[1]):
        support = np.flatnonzero(pattern).tolist()
        try:
            solution = prove(data, {"support": support, "signs": [pattern[j] for j in support]})
        except NotProved:
            continue
        assert_is_the_oracles(solution, oracle)
        accepted += 1
    assert accepted
    assert_is_the_oracles(lr.solve(problem, start=np.zeros(problem.shape[1])), oracle)


@pytest.mark.parametrize("weights", [[3, 3, 3, 3], [0, 3, 3, 3], [1, 2, 3, 5]])
@pytest.mark.parametrize("lam", [0, 2])
@pytest.mark.parametrize("by_rows", [False, True])
def test_wide_ridge(weights, lam, by_rows, monkeypatch):
    monkeypatch.setattr(ridge, "_FEW_COLUMNS", 0 if by_rows else 9)
    X = [[1, 2, 0, -1], [7, 7, 7, 7], [0, 1, 3, 1], [2, 2, 1, 5]]
    problem = lr.Ridge(X, [1, 9, 4, 2], lam, weights=weights, sample_weight=[1, 0, 2, 3], fit_intercept=True)
    assert_is_the_oracles(prove(ExactData(problem), {}), Oracle(problem))


def test_balls_are_sharp_on_a_bordered_system_in_any_units():
    """Otherwise every proof would still be right, but would fall back on rationals."""
    units = np.array([1e-60, 1e40, 1e100])
    A = exacts(np.array([[3.0, 1, -1], [1, 2, -1], [-1, -1, 0]]) * np.outer(units, units))
    with precision(320):
        enclosure = linear.BallSystem(A).solve(exacts(units))
    for ball, value in zip(enclosure, linear.ExactSystem(A).solve(exacts(units)), strict=True):
        low, high = ends(ball)
        assert low <= value <= high and (high - low) * 2**290 < abs(value)


@pytest.mark.parametrize("A", [[[1, 1], [1, 1]], [[1, 0], [0, arb(1, 2)]]])
def test_one_singular_part_is_enough_for_balls_to_refuse(A):
    with precision(320), pytest.raises(TooCoarse):
        linear.BallSystem(np.array(A, object))


@pytest.mark.parametrize("sign", [1, -1])
def test_no_part_of_an_answer_is_infinite(sign):
    big_coefficient = lr.Ridge(np.diag([1e-200, 1]), [sign * 1e150, 1], lam=0)
    big_intercept = lr.Ridge([[1e16], [1e16 + 2]], [0, sign * 1e300], lam=0, fit_intercept=True)
    for problem in (big_coefficient, big_intercept):
        with pytest.raises(lr.Undecided, match="beyond the range"):
            prove(ExactData(problem), {})


@pytest.mark.parametrize(
    "problem",
    [
        lr.GroupBall([[1, 1], [0, 0]], [3, 1], u=1, groups=[0, 1]),
        lr.GroupBall([[1, 1]], [3], u=1, groups=[0, 1]),
        lr.GroupLasso([[1, 1], [0, 0]], [3, 1], lam=4, groups=[0, 1]),
        lr.GroupLasso([[1, 1], [0, 0]], [3, 1], lam=4e6, groups=[0, 1], sample_weight=[1e6, 1e-6]),
    ],
)
@pytest.mark.parametrize("value", ["1", "1125899906842623/1125899906842624"])
def test_a_zero_group_that_could_take_a_share_is_never_overlooked(problem, value):
    assert prove(ExactData(problem), {"support": [0], "values": [value]}).unique is None


def test_a_ball_that_nothing_pulls_on_has_an_empty_witness():
    data = ExactData(lr.GroupBall([[1], [0]], [0, 2], u=1, groups=[0]))
    assert prove(data, {"support": [], "values": []}).certificate.bounds == (4, 4)


def test_directions_and_unpenalised_columns_can_be_independent_though_the_columns_are_not():
    problem = lr.GroupLasso([[1, 1, 0], [0, 0, 1]], [3, 5], lam=1, groups=[0, 0, 1], weights=[1, 0])
    assert lr.solve(problem, start=np.ones(3)).unique is True
