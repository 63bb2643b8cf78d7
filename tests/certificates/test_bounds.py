"""Each bound lies on its own side. Square roots are made coarse, so that taking the wrong end shows."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq
from scipy import sparse

import lassoref as lr
from lassoref.certificates import allowance, arithmetic, group_uniqueness, groups, linear
from lassoref.certificates.arithmetic import ends, exacts, precision
from lassoref.certificates.errors import NotProved
from lassoref.certificates.group_point import GroupPoint, norm_bounds, weight_bounds
from lassoref.certificates.moments import ExactData
from lassoref.certificates.proving import prove
from tests.truth.oracle import fractions

Y, LABELS = np.array([6.0, 8.0, 2.5, 6.0, 0.75, 1.0]), np.arange(6) // 2
LENGTHS = np.array([10, 6.5, 1.25])


def holds(interval, value, slack=1e-12):
    return float(interval[0]) <= value + abs(value) * slack and value - abs(value) * slack <= float(
        interval[1]
    )


@pytest.fixture(params=[2, 4, 128])
def coarse_roots(request, monkeypatch):
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", request.param)


@pytest.mark.parametrize("weights", [None, [3, 0.3, 1]])
def test_lengths_and_levels_lie_within_their_bounds(coarse_roots, weights):
    rng = np.random.default_rng(0)
    for scale in (0.1, 1, 7):
        X = rng.normal(size=(6, 6)) * scale if scale != 1 else np.eye(6)
        problem = lr.GroupLasso(X, Y, 1, groups=LABELS, weights=weights)
        for coef in (np.append(rng.normal(size=4), [0, 0]), np.array([3.0, 4, 2.5, 0, 0, 0])):
            point = GroupPoint(ExactData(problem), np.arange(4), exacts(coef[:4]))
            assert holds(norm_bounds(problem, np.arange(6), exacts(coef)), problem.norm.value(coef))
            r, gram = Y - X @ coef, exacts(X.T) @ exacts(X)
            for distance in (0, 3):
                ranges = group_uniqueness._optimal_levels(
                    point, [0, 1, 2], np.arange(6), gram, fmpq(distance)
                )
                for group, bounds in ranges.items():
                    block, weight = X[:, group == LABELS], problem.norm.weights[group]
                    for side in (-1, 1):
                        length = np.linalg.norm(block.T @ r) + side * distance * np.linalg.norm(block)
                        assert holds(bounds, length / weight)


@pytest.mark.parametrize("ball", [False, True])
@pytest.mark.parametrize("weights", [None, [1, 1, 1]])
def test_what_any_witness_proves_holds_at_the_known_minimiser(coarse_roots, ball, weights, monkeypatch):
    """On an orthogonal design, each group shrinks by its weight times half the multiplier."""
    distances, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(groups, "RTOL", 1e150)
    monkeypatch.setattr(groups, "_STATIONARY", fmpq(10**30))
    monkeypatch.setattr(groups, "group_uniqueness", lambda point, distance: distances.append(distance))
    for multiplier in (0.25, 4.0):
        problem = lr.GroupLasso(np.eye(6), Y, multiplier, groups=LABELS, weights=weights)
        best = Y * np.maximum(1 - multiplier / 2 * problem.norm.weights / LENGTHS, 0)[LABELS]
        if ball:
            problem = lr.GroupBall(np.eye(6), Y, problem.norm.value(best), groups=LABELS, weights=weights)
        support = np.flatnonzero(best)
        for factor, noise in ((1, 0), (0.99, 0), (1.01, 0), (1.3, 0), (0.2, 0), (1, 0.01), (1, 0.5), (-3, 0)):
            coef = best * factor * (1 + noise * rng.normal(size=6))
            witness = {"support": support.tolist(), "values": [str(Fraction(x)) for x in coef[support]]}
            certificate = prove(ExactData(problem), witness).certificate
            assert holds(certificate.optimum, problem.objective(best))
            low, high = (Fraction(int(q.p), int(q.q)) for q in certificate.optimum)
            assert 0 <= certificate.bounds[0] <= low <= high <= certificate.bounds[1]
            assert distances[-1] ** 2 >= certificate.optimum[1] - certificate.optimum[0]
            assert np.linalg.norm(coef - best) <= float(distances[-1]) + 1e-12
            assert not ball or holds(certificate.price, multiplier * problem.u)


def test_the_gap_alone_refuses_a_witness_that_is_too_far(monkeypatch):
    """At (3, 4)·(1 − e) the ball's gap is 50e, of an optimum of 25."""
    monkeypatch.setattr(groups, "_STATIONARY", fmpq(1, 100))
    data = ExactData(lr.GroupBall(np.eye(2), [6, 8], u=5, groups=[0, 0], weights=[1]))
    near, far = (
        {"support": [0, 1], "values": [str(x - x * fmpq(2) ** e) for x in (3, 4)]} for e in (-41, -40)
    )
    prove(data, near)
    with pytest.raises(NotProved, match="duality gap"):
        prove(data, far)


@pytest.mark.parametrize(
    ("weight", "kept", "accepted"),
    [
        (1 - 2.0**-51, 2, True),
        (1 - 2.0**-49, 2, False),
        (1 + 2.0**-51, 4, True),
        (1 + 2.0**-49, 4, False),
    ],
)
def test_a_group_may_miss_its_level_by_a_few_ulps_only(weight, kept, accepted):
    problem = lr.GroupLasso(np.eye(4), [6, 8, 3, 4], lam=10, groups=[0, 0, 1, 1], weights=[1, weight])
    values = [str(x) for x in (3, 4, 3 * fmpq(2) ** -90, 4 * fmpq(2) ** -90)][:kept]
    try:
        prove(ExactData(problem), {"support": list(range(kept)), "values": values})
    except NotProved:
        assert not accepted
    else:
        assert accepted


def test_least_squares_must_be_inside_the_ball_whichever_way_it_was_rounded():
    for sign in (1, -1):
        outside = lr.GroupBall([[3.0]], [sign], u=1 / 3, groups=[0])
        with pytest.raises(NotProved):
            prove(ExactData(outside), groups.LEAST_SQUARES)
    with pytest.raises(NotProved):
        prove(ExactData(lr.GroupLasso([[3.0]], [1], lam=1e-300, groups=[0])), groups.LEAST_SQUARES)


def test_least_squares_must_be_inside_the_ball_by_the_upper_bound(monkeypatch):
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", 2)
    with pytest.raises(NotProved):
        prove(ExactData(lr.GroupBall(np.eye(2), [1, 1], u=1.99, groups=[0, 0])), groups.LEAST_SQUARES)


@pytest.mark.parametrize("scale", [2.0**-20, 1.0, 2.0**20])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("X", "y", "s", "coef"),
    [
        ([[3.0]], [1.0], [1e6], fmpq(1, 3) + fmpq(2) ** -60),  # the coefficient's rounding hides r
        ([[3e6]], [1.0], [1.0], (fmpq(1, 3) + fmpq(2) ** -60) / 10**6),
        ([[3.0]], [1e6], [1.0], (fmpq(1, 3) + fmpq(2) ** -60) * 10**6),
        ([[1.0]] * 3, [1.0, 2.0**-60, -1.0], [1.0] * 3, fmpq(0)),  # the sum loses its middle term
        ([[1.0]] * 3, [1e30, 1e13, -1e30], [1e30] * 3, fmpq(0)),
        ([[1.0]] * 2, [0.0, 1.0], [1.0, 1e30], fmpq(1) + fmpq(2) ** -60),
        ([[1e300]], [1e-320], [1e-10], fmpq(0)),  # s·r underflows
        ([[1e-320]], [1e-10], [1.0], fmpq(0)),
        ([[1e-200]], [0.0], [1e300], fmpq(2) ** -500),  # Xβ underflows
        ([[1e100]], [0.0], [1e100], fmpq(2) ** -1080),  # β underflows
        ([[1.0]], [0.0], [1.0], arb(0, 1e9)),
        ([[1e-9]], [1e-9], [1.0], arb(0, 1e-3)),
        ([[1e200]], [1.0], [1.0], fmpq(2) ** 1000),
    ],
)
def test_correlations_that_floats_lose_are_still_bounded(X, y, s, coef, scale, sign):
    X, y, s = np.array(X) * scale, np.array(y) * scale * sign, np.array(s)
    data = ExactData(lr.Lasso(X, y, 1, sample_weight=s))
    (bound,) = data.correlation_bounds(np.arange(1), np.array([coef * sign]), fmpq(0))
    for end in ends(coef * sign):
        true = exacts(X[:, 0]) @ (exacts(s) * (exacts(y) - exacts(X[:, 0]) * end))
        assert bound == np.inf or abs(true) <= arithmetic.exact(bound)


def test_correlation_bounds_are_sharp_enough_to_clear_columns():
    data = ExactData(lr.Lasso([[1, -2], [3, 5]], [4, 7], 1, sample_weight=[2, 3]))
    bounds = data.correlation_bounds(np.arange(1), np.array([fmpq(2)]), fmpq(5))
    assert (bounds > [42, 48]).all() and bounds == pytest.approx([42, 48], rel=1e-12)


@pytest.mark.parametrize("unit", [2.0**-100, 1.0, 2.0**100])
def test_a_solution_in_balls_holds_that_of_every_matrix_in_them(unit):
    """The matrix is nearly singular and barely accepted, so the bound on its inverse is needed in full."""
    A, radius, b = np.array([[1, 0.99], [0.99, 1]]) * unit, 2.0**-10 * unit, exacts(np.array([1.0, -1.0]))
    with precision(100):
        enclosure = linear.BallSystem(arithmetic.balls(A) + arb(0, radius)).solve(b)
        with pytest.raises(NotProved):
            linear.BallSystem(arithmetic.balls(A) + arb(0, 3 * radius))
    for side in (-1, 1):
        corner = exacts(A + side * radius * np.array([[1, -1], [-1, 1]]))
        for ball, value in zip(enclosure, linear.ExactSystem(corner).solve(b), strict=True):
            assert ends(ball)[0] <= value <= ends(ball)[1]


@pytest.mark.parametrize("decades", [0, 300])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_the_rounding_term_is_enclosed_whatever_the_range(decades, form):
    rng = np.random.default_rng(decades)
    for _ in range(8):
        X, y, s, theta = (
            rng.normal(size=shape) * 10.0 ** rng.uniform(-decades, decades, shape) * (rng.random(shape) < 0.8)
            for shape in ((4, 2), 4, 4, 3)
        )
        problem = lr.Lasso(form(X), y, 1, sample_weight=np.append(abs(s[1:]), 1.0))
        sizes = abs(fractions(y)) + abs(fractions(X)) @ abs(fractions(theta[:2])) + abs(Fraction(theta[2]))
        true = fractions(problem.row_weights) @ sizes**2 / 2**96
        true = fmpq(true.numerator, true.denominator)
        low, high = allowance.rounding_term(problem, theta[:2], theta[2])
        assert true * fmpq(99999, 100000) <= low <= true <= high <= true * fmpq(100001, 100000)
        priced = allowance.rounding_term(problem, theta[:2], theta[2], (fmpq(2**52), fmpq(2**53)))
        assert priced == (low + 1, high + 2)


@pytest.mark.parametrize("rows", [20, 25])
def test_the_null_value_in_balls_holds_the_exact_one(rows, monkeypatch):
    rng = np.random.default_rng(0)
    data = ExactData(lr.Lasso(rng.normal(size=(rows, 20)), rng.normal(size=rows), 1, weights=np.zeros(20)))
    low, high = allowance.null_value(data)
    monkeypatch.setattr(linear, "_EXACT_IS_QUICKER", 20)
    assert 0 <= low <= allowance.null_value(data)[0] < high


def test_the_null_value_leaves_out_what_unpenalised_columns_explain():
    data = ExactData(lr.GroupLasso(np.eye(2), [5, 3], 1, groups=[0, 1], weights=[0, 1]))
    point = GroupPoint(data, np.array([1]), exacts(np.ones(1)))
    assert allowance.null_value(data) == (9, 9) and point.null_value == 9


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_uniqueness_allows_for_every_residual_within_the_distance(unit):
    """The second column pulls 1 to the first's 2, but would pull 2 if each of 16 residuals rose by 1/16."""
    X = np.ones((16, 2)) * [2, 1]
    problem = lr.GroupLasso(
        X, np.full(16, 2 + 1 / 16), 4 * unit**2, groups=[0, 1], sample_weight=[unit**2] * 16
    )
    point = GroupPoint(ExactData(problem), np.array([0]), exacts(np.ones(1)))
    found = [group_uniqueness.group_uniqueness(point, arithmetic.exact(d * unit)) for d in (0.24, 0.26)]
    assert found == [True, None]


def test_a_ball_s_price_takes_the_far_end_of_each_bound(monkeypatch):
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", 0)
    point = GroupPoint(ExactData(lr.GroupBall([[1]], [7], 1, groups=[0])), np.array([0]), exacts(np.ones(1)))
    assert groups._price(point, (fmpq(10), fmpq(20)), fmpq(1)) == (2 * (42 - 8 - 20), 2 * (42 + 8 - 10))


def test_a_witness_is_judged_by_the_least_allowance(monkeypatch):
    monkeypatch.setattr(groups, "_STATIONARY", fmpq(10**30))
    data = ExactData(lr.GroupBall([[1]], [7], 1e30, groups=[0]))
    monkeypatch.setattr(groups, "BALL_ULP", fmpq(1))
    for rtol in (1e-12, 0.6):  # the gap is 36 with bounds [0, 36], and F₀ is 49
        monkeypatch.setattr(groups, "RTOL", rtol)
        with pytest.raises(NotProved, match="duality gap"):
            prove(data, {"support": [0], "values": ["1"]})


@pytest.mark.parametrize("size", [2, 3])
def test_a_default_weight_holds_the_root_and_its_float(size):
    problem = lr.GroupLasso(np.eye(size), np.ones(size), 1, groups=[0] * size)
    light, heavy = weight_bounds(problem, 0)
    assert light**2 < size < heavy**2 and light <= arithmetic.exact(np.sqrt(size)) <= heavy


def test_the_heaviest_row_sets_how_far_a_zero_group_could_be_pulled():
    problem = lr.GroupLasso([[2, 1], [0, 0]], [3, 0], 4, groups=[0, 1], sample_weight=[1, 1e-6])
    point = GroupPoint(ExactData(problem), np.array([0]), exacts(np.ones(1)))
    assert group_uniqueness.group_uniqueness(point, fmpq(1)) is None


def test_the_margin_on_a_level_takes_the_light_end_of_the_weight(monkeypatch):
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", 2)
    X = exacts(np.array([[3.0, 4]]))
    problem = lr.GroupLasso(X.astype(float), [0], 1, groups=[0, 0])
    point = GroupPoint(ExactData(problem), np.arange(2), exacts(np.zeros(2)))
    (bounds,) = group_uniqueness._optimal_levels(point, [0], np.arange(2), X.T @ X, fmpq(1)).values()
    assert holds(bounds, 5 / np.sqrt(2))


@pytest.mark.parametrize("value", [0.1, 0.2, 0.3, 0.7, 0.9, -0.7, -0.9])
def test_the_rounding_in_a_long_sum_is_allowed_for(value):
    data = ExactData(lr.Lasso(sparse.csc_array(np.ones((10_000, 1))), np.full(10_000, value), 1))
    (bound,) = data.correlation_bounds(np.arange(0), np.empty(0, object), fmpq(0))
    assert Fraction(bound) >= 10_000 * abs(Fraction(value))


def test_an_optimum_proved_in_balls_holds_the_exact_one(monkeypatch):
    data = ExactData(lr.Ridge([[3.0]], [1.0], lam=1))
    monkeypatch.setattr(linear, "_EXACT_IS_QUICKER", 0)
    low, high = prove(data, {}).certificate.optimum
    assert low < fmpq(1, 10) < high
