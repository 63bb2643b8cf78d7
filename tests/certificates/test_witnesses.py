"""No witness, however wrong, proves anything false."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import lassoref as lr
from lassoref.certificates import groups, linear
from lassoref.certificates.errors import NotProved
from lassoref.certificates.moments import ExactData
from lassoref.certificates.proving import prove
from tests.truth.hard_problems import DESIGNS, build
from tests.truth.oracle import Oracle
from tests.truth.test_exact import assert_is_the_oracles


@pytest.mark.parametrize("in_balls", [False, True])
@settings(max_examples=120)
@given(
    st.sampled_from([lr.Lasso, lr.LassoBall]),
    st.integers(0, 2**32),
    st.sampled_from(DESIGNS + ["ties", "binary"] * 3),
)
def test_every_accepted_sign_pattern_gives_the_oracles_answer(in_balls, kind, seed, family):
    problem = build(kind, seed, family, p=3)
    oracle, data, accepted = Oracle(problem), ExactData(problem), 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linear, "_EXACT_IS_QUICKER", 0 if in_balls else 10)
        for pattern in map(np.array, product((-1, 0, 1), repeat=3)):
            support = np.flatnonzero(pattern)
            try:
                solution = prove(data, {"support": support.tolist(), "signs": pattern[support].tolist()})
            except NotProved:
                continue
            assert_is_the_oracles(solution, oracle)
            accepted += 1
    assert accepted


@pytest.mark.parametrize(
    "witness",
    [
        {},
        {"support": [0], "signs": []},
        {"support": [0], "signs": [2]},
        {"support": [0], "signs": [True]},
        {"support": [0.0], "signs": [1]},
        {"support": [-2], "signs": [1]},
        {"support": [2], "signs": [1]},
        {"support": [0, 0], "signs": [1, 1]},
        {"support": 0, "signs": 1},
    ],
)
def test_malformed_witnesses_are_refused(witness):
    data = ExactData(lr.Lasso(np.eye(2), [3.0, 0.0], lam=2))
    assert prove(data, {"support": [0], "signs": [1]}).coef.tolist() == [2, 0]
    with pytest.raises(NotProved):
        prove(data, witness)


ORTHOGONAL = {"X": np.eye(4), "y": [6.0, 8.0, 0.0, 4.0], "groups": [0, 0, 1, 1], "weights": [1, 1]}


@pytest.mark.parametrize("problem", [lr.GroupLasso(**ORTHOGONAL, lam=10), lr.GroupBall(**ORTHOGONAL, u=5)])
@pytest.mark.parametrize(
    "witness",
    [
        {"support": [], "values": []},
        {"support": [0, 1], "values": ["4", "3"]},
        {"support": [0, 1], "values": ["-3", "-4"]},
        {"support": [0, 1], "values": ["9", "12"]},
        {"support": [0, 1], "values": ["3/2", "2"]},
        {"support": [0, 1], "values": ["3", str(4 + fmpq(2) ** -40)]},
        {"support": [0, 1], "values": ["3", str(4 + fmpq(3) ** -90)]},
        {"support": [0, 1], "values": ["3", "4/0"]},
        {"support": [0, 1], "values": [3, 4]},
        {"support": [0, 1, 2], "values": ["3", "4", "0"]},
        {"support": [0, 1, 2, 3], "values": ["3", "4", "0", str(fmpq(2) ** -90)]},
        {"support": [2, 3], "values": ["0", "5"]},
        {"least_squares": True},
    ],
)
def test_wrong_group_witnesses_are_refused(problem, witness):
    data = ExactData(problem)
    assert prove(data, {"support": [0, 1], "values": ["3", "4"]}).coef.tolist() == [3, 4, 0, 0]
    with pytest.raises(NotProved):
        prove(data, witness)


def test_a_support_is_whole_penalised_groups():
    problem = lr.GroupLasso(np.eye(3), [3, 0, 1], lam=2, groups=[0, 0, 1], weights=[1, 0])
    assert prove(ExactData(problem), group_witness([2, 0])).coef.tolist() == [2, 0, 1]
    for values in ([2], [2, 0, 1]):
        with pytest.raises(NotProved, match="support must"):
            prove(ExactData(problem), group_witness(values))


def test_a_witness_outside_the_ball_is_refused_though_it_shrinks_to_the_minimiser():
    with pytest.raises(NotProved, match="outside the ball"):
        prove(ExactData(lr.GroupBall([[1]], [3], u=1, groups=[0])), group_witness([1 + 2.0**-40]))


def group_witness(values):
    return {"support": list(range(len(values))), "values": [str(Fraction(value)) for value in values]}


@pytest.mark.parametrize("values", [(-7, 1), (1.5, 2)])
def test_a_huge_radius_does_not_forgive_a_wrong_witness(values):
    problem = lr.GroupBall(np.eye(2), [3.0, 4.0], u=1e17, groups=[0, 0])
    with pytest.raises(NotProved):
        prove(ExactData(problem), group_witness(values))


@pytest.mark.parametrize("first", [10**20, 10**20 + 1])
def test_a_witness_cannot_cancel_huge_coefficients(first):
    """The second is a minimiser, but its floats are not."""
    problem = lr.GroupBall([[1.0, 1.0]], [1.0], u=1e30, groups=[0, 0])
    with pytest.raises(NotProved):
        prove(ExactData(problem), group_witness([first, -(10**20)]))


def test_a_turned_residual_does_not_bring_in_an_inactive_group():
    """The residual (3, 4), turned by 2⁻²³, keeps its length and all but closes the gap."""
    turn, share = Fraction(1, 2**23), Fraction(1, 2**20)
    r = np.array([3 - 4 * turn, 4 + 3 * turn]) * (1 - turn**2 / 2)
    problem = lr.GroupLasso([[1, 0, 0], [0, 1, 1]], [6, 8], lam=10, groups=[0, 0, 1], weights=[1, r[1] / 5])
    assert lr.solve(problem).coef.tolist() == [3, 4, 0]
    with pytest.raises(NotProved, match="not stationary"):
        prove(ExactData(problem), group_witness([6 - r[0], 8 - r[1] - share, share]))


@settings(max_examples=200)
@given(st.booleans(), st.integers(0, 2**32), st.sampled_from([1e-9, 1e-3, 0.1, 0.5]))
def test_group_bounds_hold_at_points_far_from_the_minimiser(ball, seed, error):
    """With the demands on closeness lifted, the bounds and the uniqueness argument must stand alone."""
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (rng.integers(1, 5), 3)), rng.integers(-3, 4, 4)
    shared = {
        "X": X,
        "y": y[: len(X)],
        "fit_intercept": bool(seed % 2),
        "weights": rng.choice([0, 1, 1, 2.0], 3),
    }
    lasso = lr.LassoBall(**shared, t=0.75) if ball else lr.Lasso(**shared, lam=1.5)
    problem = (
        lr.GroupBall(**shared, u=0.75, groups=[0, 1, 2])
        if ball
        else lr.GroupLasso(**shared, lam=1.5, groups=[0, 1, 2])
    )
    oracle = Oracle(lasso)
    point = oracle.coef.astype(float) * (1 + error * rng.standard_normal(3)) * (rng.random(3) > error)
    support = np.flatnonzero(point * shared["weights"])
    witness = {"support": support.tolist(), "values": [str(Fraction(value)) for value in point[support]]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "RTOL", 1e150)
        patch.setattr(groups, "_STATIONARY", fmpq(10**30))
        try:
            solution = prove(ExactData(problem), witness)
        except NotProved:
            return
    low, high = (Fraction(int(q.p), int(q.q)) for q in solution.certificate.optimum)
    assert low <= oracle.value <= high
    assert solution.unique in (None, oracle.unique)
    if ball:
        low, high = (Fraction(int(q.p), int(q.q)) for q in solution.certificate.price)
        assert 0 <= low <= 2 * (oracle.b - oracle.G @ oracle.coef) @ oracle.coef <= high


@pytest.mark.parametrize("size", [2, 3, 5])
def test_default_weights_are_covered_as_roots_and_as_floats(size):
    """One group with ‖y‖ = 8 and lam = 2 has the optimum 16w − w²."""
    problem = lr.GroupLasso(np.eye(size), np.eye(size)[0] * 8, lam=2, groups=[0] * size)
    low, high = lr.solve(problem).certificate.optimum
    assert ((low + size) / 16) ** 2 <= size <= ((high + size) / 16) ** 2
    w = fmpq(*np.sqrt(size).as_integer_ratio())
    assert low <= 16 * w - w * w <= high
