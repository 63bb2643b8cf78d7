import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import lassoref as lr
from lassoref.certificates import arithmetic, products, uniqueness
from lassoref.certificates.arithmetic import ends, exacts, precision
from lassoref.certificates.errors import NotProved, TooCoarse
from lassoref.certificates.linear import BallSystem, ExactSystem, to_array
from lassoref.certificates.moments import ExactData, not_cleared
from lassoref.certificates.uniqueness import is_only_point
from tests.truth.oracle import fractions

SEEDS = st.integers(0, 2**32)
RATIONALS = st.builds(
    lambda q, e: fmpq(q.numerator, q.denominator) * fmpq(2) ** e, st.fractions(), st.integers(-1200, 1200)
)


def fraction(q):
    return Fraction(int(q.p), int(q.q))


def spread(rng, shape, decades):
    return (
        rng.standard_normal(shape) * 10.0 ** rng.uniform(-decades, decades, shape) * (rng.random(shape) < 0.8)
    )


@given(RATIONALS)
def test_directed_roundings_are_adjacent_floats_on_either_side(q):
    low, high = arithmetic.round_down(q), arithmetic.round_up(q)
    assert low <= fraction(q) <= high
    assert high == (low if low == fraction(q) else math.nextafter(low, math.inf))
    assert arithmetic.nearest(q) in (low, high)


@given(RATIONALS)
def test_root_bounds(q):
    low, high = arithmetic.root_bounds(abs(q))
    assert low**2 <= abs(q) <= high**2
    assert high - low <= low * fmpq(2) ** -120


def test_a_ball_decides_only_what_holds_throughout_it():
    assert ends(arb(3) + arb(0, 0.5))[0] <= fmpq(5, 2) < fmpq(7, 2) <= ends(arb(3) + arb(0, 0.5))[1]
    assert [arithmetic.sign(x) for x in (arb(1, 0.5), arb(0), arb(-1, 0.5))] == [1, 0, -1]
    for undecidable in (
        lambda: arithmetic.sign(arb(1, 2)),
        lambda: arithmetic.rounded(arb(1, 1e-15)),
        lambda: arithmetic.rounded(arb(1, 1e-30), arithmetic.round_down),
        lambda: ends(arb("nan")),
    ):
        with pytest.raises(TooCoarse):
            undecidable()


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0, 8, 300]), st.booleans(), st.booleans(), st.booleans())
def test_products_by_digits_are_exact(seed, decades, weighted, symmetric, as_sparse):
    rng = np.random.default_rng(seed)
    A = spread(rng, (160, 2), decades)
    A[0] = [5e-324, 1.7e308] if decades == 300 else A[0]
    B = A if symmetric else spread(rng, (160, 3), decades)
    s = np.append(np.abs(spread(rng, 159, decades / 10)), 1.0) if weighted else None
    expected = fractions(A).T @ (fractions(B) * (fractions(s)[:, None] if weighted else 1))
    left = sparse.csc_array(A) if as_sparse else A
    product = to_array(products.exact_product(left, left if symmetric else B, s))
    assert [fraction(q) for q in product.flat] == list(expected.flat)


def test_products_are_exact_when_the_weights_fill_many_places():
    full = np.full((511, 1), 1 - 2.0**-53)
    s = np.append(full[1:, 0], 2.0**-200)
    product = products.exact_product(full * 2.0**40, full, s * 2.0**30)
    assert fraction(product[0, 0]) == fractions(s).sum() * Fraction(full[0, 0]) ** 2 * 2**70


@pytest.mark.parametrize("rows", [2**power - 1 for power in range(9, 15)])
def test_digits_leave_room_for_every_place_of_the_weights(rows):
    bits = products.digit_length(rows, np.array([1e300, 0, 1e-300]))
    assert rows * (2000 // bits) * 2 ** (3 * bits) <= 2**53


@pytest.mark.parametrize("rows", [2**9 - 1, 2**17 + 2**16 - 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_products_are_exact_when_every_digit_is_full(rows, weighted):
    full = np.full((rows, 1), 1 - 2.0**-53)
    product = products.exact_product(full, full, full[:, 0] if weighted else None)
    assert fraction(product[0, 0]) == rows * Fraction(1 - 2.0**-53) ** (2 + weighted)


@settings(max_examples=80)
@given(SEEDS, st.sampled_from([0, 3, 6, 7, 8]), st.sampled_from([53, 80, 320]))
def test_balls_hold_the_exact_solution_or_say_that_they_cannot(seed, decades, bits):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((9, 6)) * np.logspace(0, -decades, 6) @ rng.standard_normal((6, 6))
    X = exacts(X * 10.0 ** rng.integers(-60, 60, 6))
    A, b = X.T @ X / 3, exacts(rng.standard_normal(6))
    with precision(bits):
        try:
            enclosure = BallSystem(A).solve(b)
        except TooCoarse:
            assert decades > 3
            return
    for ball, value in zip(enclosure, ExactSystem(A).solve(b), strict=True):
        assert ends(ball)[0] <= value <= ends(ball)[1]


def test_balls_refuse_a_singular_system_that_floats_can_invert():
    X = exacts(np.random.default_rng(0).standard_normal((2, 3)))
    with precision(320), pytest.raises(TooCoarse):
        BallSystem(X.T @ X)
    for seed in range(20):
        X = exacts(np.random.default_rng(seed).standard_normal((3, 4)))
        with precision(320), pytest.raises(TooCoarse):
            BallSystem(X.T @ X)
    with precision(320), pytest.raises(TooCoarse):
        BallSystem(np.array([[arb(1, 2)]]))


def test_an_exact_solve_is_least_norm_or_refused():
    system = ExactSystem(exacts(np.array([[1.0, 2.0], [2.0, 4.0]])))
    assert system.solve(exacts(np.array([5.0, 10.0]))).tolist() == [1, 2]
    with pytest.raises(NotProved):
        system.solve(exacts(np.array([5.0, 11.0])))


@settings(max_examples=150)
@given(
    SEEDS,
    st.sampled_from([1e-320, 1e-160, 1.0, 1e150]),
    st.sampled_from([0, 1e12]),
    st.sampled_from([0, 1e-3]),
)
def test_float_bounds_hold_the_exact_correlations(seed, scale, offset, width):
    rng = np.random.default_rng(seed)
    X, coef, s = (rng.standard_normal((12, 5)) + offset) * scale, rng.standard_normal(2), rng.random(12) * 1e3
    y = X[:, :2] @ coef + rng.integers(2) * scale * rng.standard_normal(12)  # so that r may be all rounding
    data = ExactData(lr.Lasso(X, y, 1.0, sample_weight=s))
    bounds = data.correlation_bounds(np.arange(2), np.array([arb(value, width) for value in coef]), fmpq(0))
    for corner in (-1, 1):
        r = fractions(y) - fractions(X[:, :2]) @ (fractions(coef) + corner * Fraction(width))
        assert all(
            abs(c) <= bound for c, bound in zip(fractions(X).T @ (fractions(s) * r), bounds, strict=True)
        )


def test_a_column_is_cleared_only_with_room_to_spare():
    weights = np.array([1.0, 1.0, 1.0, 0.0, 1e308, 1.0])
    bounds = np.array([2.9, np.nextafter(3, 0), 4.0, 5.0, np.inf, np.nan])
    assert set(not_cleared(bounds, 3.0, weights)) == {1, 2, 4, 5}
    assert not_cleared(np.array([5e-324]), 3e-162, np.array([3e-162])).tolist() == [0]


@pytest.mark.parametrize(
    ("columns", "one_way", "expected"),
    [
        ([[1, 0], [0, 1]], [0, 1], True),
        ([[1, 1]], [1, 1], True),
        ([[1, 1]], [1, -1], False),
        ([[1, 1]], [0, 1], False),
        ([[1, 1]], [0, 0], False),
        ([[1, 0, -1], [0, 1, -1]], [1, 1, 1], False),
        ([[1, 0, -1], [0, 1, -1]], [1, -1, 1], True),
        ([[1, 5, 7], [0, 1, 2]], [0, 1, 1], True),
        ([[1, 5, 7], [0, 1, -2]], [0, 1, 1], False),
        ([[1, 3, 2, 1], [3, 1, 2, -9]], [1, 1, 1, 1], True),
        ([[1, 3, 2, -1], [3, 1, 2, -2]], [1, 1, 1, 1], False),
    ],
)
def test_a_face_is_a_point_only_if_no_allowed_direction_keeps_the_fit(columns, one_way, expected):
    X = exacts(np.array(columns, float))
    assert is_only_point(X.T @ X, np.array(one_way)) is expected


def test_the_nearest_point_to_the_simplex_meets_its_conditions():
    rng = np.random.default_rng(0)
    for _ in range(40):
        X = exacts(rng.integers(-4, 5, (3, 7)) + rng.integers(0, 3, (3, 1)) * 1.0)
        d = uniqueness._nearest_to_simplex(X.T @ X)
        descent = 1 - (X.T @ X + 1) @ d
        assert min(d) >= 0 and max(descent) <= 0 and d @ descent == 0


def test_roundings_beyond_the_range_of_floats():
    huge, largest = fmpq(2) ** 1024, np.finfo(float).max
    assert [arithmetic.round_down(q) for q in (-huge, huge)] == [-math.inf, largest]
    assert math.copysign(1, arithmetic.nearest(-1 / huge**2)) == 1
