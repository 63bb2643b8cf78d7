"""The proof of a wide Ridge from products with X, against rationals."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq
from scipy import sparse

import lassoref as lr
from lassoref.certificates import ridge_rows
from lassoref.certificates.arithmetic import balls, ends, exact, exacts, objects, precision
from lassoref.certificates.digit_matrix import DigitMatrix
from lassoref.certificates.errors import TooCoarse
from lassoref.certificates.linear import BallSystem, ExactSystem
from lassoref.certificates.moments import ExactData
from lassoref.certificates.ridge_rows import RowSystem
from lassoref.problems import columns

LAYOUTS = [np.asarray, np.asfortranarray, sparse.csc_array, sparse.csr_matrix]


def holds(ball, value):
    low, high = ends(ball)
    return low <= value <= high


def wide(seed, layout=np.asarray, x_unit=1.0, w_unit=1.0, lam=0.7):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(9, 40)) * (rng.random((9, 40)) < 0.7) * 10.0 ** rng.integers(-2, 3, 40)
    X[:, 5] = 0
    weights, s = np.append(0, rng.uniform(0.1, 3, 39)) * w_unit, np.append(0, rng.uniform(0.1, 3, 8))
    options = {"weights": weights, "sample_weight": s, "fit_intercept": seed % 2 == 0}
    return RowSystem(ExactData(lr.Ridge(layout(X * x_unit), rng.normal(size=9), lam, **options)))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("radius", [0, 2.0**-40])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_product_holds_its_worst_case_and_is_tight(layout, radius, sign, monkeypatch):
    """Every term errs the same way, and the digits are as large as they can be."""
    monkeypatch.setattr(columns, "_BLOCK_ENTRIES", 1)
    X = np.full((3, 511), np.nextafter(1, 0)) * 2.0 ** np.arange(3)[:, None]
    X[:, 7] = 0
    with precision(400):
        middles = objects(sign * (1 - arb(2) ** -300) for _ in range(511))
        v = middles + arb(0, radius)
    with precision(96):
        matrix = DigitMatrix(layout(X))
        for M, times in ((X, matrix.times), (X.T, matrix.transposed_times)):
            product = times(v[: M.shape[1]])
            for end in (0, 1):
                true = exacts(M) @ objects(ends(ball)[end] for ball in v[: M.shape[1]])
                assert all(map(holds, product, true))
            assert max(ball.rad() for ball in product) < 2**13 * (radius + 2.0**-90)
            assert not holds(product[0], true[0] + 2**14 * exact(radius + 2.0**-90))
        assert product[7].is_zero()


def test_the_digits_of_a_small_matrix_fit_in_float32():
    X = np.full((1, 1), np.nextafter(1, 0))
    with precision(96):
        assert holds(DigitMatrix(X).times(objects([arb(1)]))[0], exact(X[0, 0]))


def test_entries_too_small_for_the_fixed_point_are_in_the_radius():
    with precision(96):
        product = DigitMatrix(np.eye(3)).times(balls(np.array([1, 2.0**-200, -(2.0**-200)])))
    assert all(map(holds, product, [1, fmpq(1, 2**200), fmpq(-1, 2**200)]))


def test_what_digits_cannot_hold_is_left_to_the_other_proof():
    with pytest.raises(TooCoarse):
        DigitMatrix(np.array([[1.0], [1e-300]]))
    with pytest.raises(TooCoarse):
        DigitMatrix(np.eye(2)).times(objects([arb(1), arb("nan")]))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("x_unit", "w_unit"), [(1, 1), (1e-160, 1), (1e-10, 1e305), (1e20, 1e-30)])
def test_the_float_matrix_is_within_its_bound(layout, x_unit, w_unit):
    system = wide(0, layout, x_unit, w_unit, lam=0.7 * (x_unit == 1))
    true = system._kernel(exacts) + np.diag(system.lam / exacts(system.s))
    middle, radius = (exacts(part[:8, :8]) for part in system._in_floats())
    assert (abs(true - middle) <= radius).all() and (true != middle).any()


@pytest.mark.parametrize(
    ("X", "weights"),
    [([[1, 1], [0.1, -0.3]], [1, 3]), ([[1e-300, 0], [1e150, 0]], [1e30, 1])],
    ids=["terms that cancel", "a quotient that underflows"],
)
def test_that_bound_holds_where_an_entry_is_all_error(X, weights):
    system = RowSystem(ExactData(lr.Ridge(X, [1, 1], lam=0, weights=weights)))
    middle, radius = map(exacts, system._in_floats())
    assert (abs(system._kernel(exacts) - middle) <= radius).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("seed", "lam"), [(0, 0.7), (1, 1e-9), (2, 0), (3, 1e6)])
def test_products_and_rationals_give_the_same_bits(layout, seed, lam):
    system = wide(seed, layout, lam=lam)
    with precision(192):
        quick = system.prove_by_products()
    true = system.prove_by_entries(ExactSystem)
    assert quick.coef.tobytes() == true.coef.tobytes()
    assert (quick.intercept, quick.objective, quick.unique) == (true.intercept, true.objective, true.unique)
    low, high = quick.certificate.optimum
    assert low <= true.certificate.optimum[0] <= high and quick.certificate.bounds == true.certificate.bounds


def test_a_singular_system_is_refused_though_its_floats_are_not():
    X = np.random.default_rng(0).integers(-(2**40), 2**40, (5, 40)) * 1.0
    X[4] = X[:4].sum(axis=0)
    system = RowSystem(ExactData(lr.Ridge(X, [1, 1, 1, 1, 4], lam=0, weights=np.linspace(1, 2, 40))))
    with precision(192), pytest.raises(TooCoarse, match="floats"):
        system.prove_by_products()


def test_a_loose_optimum_is_refused(monkeypatch):
    with precision(100), pytest.raises(TooCoarse, match="well enough"):
        wide(1).prove_by_products()
    monkeypatch.setattr(ridge_rows, "_SHARP", 1)
    with precision(100):
        assert wide(1).prove_by_products().unique


@pytest.mark.parametrize("weights", [[3.0], [1.0, 3.0]], ids=["one weight", "several"])
@pytest.mark.parametrize("lam", [0, 0.375])
def test_each_proof_gives_an_answer_that_is_known(weights, lam):
    """The free column fits the second row, which leaves one unknown. The others fill several batches."""
    weights = np.resize(weights, 600)
    X = np.block([[np.ones(600), 0], [np.ones(600), 1]])
    system = RowSystem(ExactData(lr.Ridge(X, [1, 5], lam, weights=np.append(weights, 0))))
    total = sum(1 / Fraction(weight) for weight in weights)
    alpha = 1 / (total + Fraction(lam))
    expected = [*(float(alpha / Fraction(weight)) for weight in weights), float(5 - total * alpha)]
    with precision(192):
        solutions = system.prove_by_products(), *map(system.prove_by_entries, (BallSystem, ExactSystem))
    for solution in solutions:
        assert solution.coef.tolist() == expected
        assert (solution.objective, solution.unique) == (float(Fraction(lam) * alpha), lam > 0)


@pytest.mark.parametrize("block_entries", [1, 10**6])
def test_the_float_bound_holds_where_a_long_sum_loses_every_term(block_entries, monkeypatch):
    monkeypatch.setattr(columns, "_BLOCK_ENTRIES", block_entries)
    X = sparse.csc_array([[1] + [2.0**-27] * 599])
    system = RowSystem(ExactData(lr.Ridge(X, [1], lam=0)))
    middle, radius = (exact(part[0, 0]) for part in system._in_floats())
    assert fmpq(1, 2**47) < abs(1 + fmpq(599, 2**54) - middle) <= radius


def test_the_optimum_must_be_sharp_in_any_units():
    system = wide(1)
    system.y = system.y / 2**100
    with precision(100), pytest.raises(TooCoarse, match="well enough"):
        system.prove_by_products()
