"""Work that would run for hours or fill the memory is refused before it starts."""

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.certificates import linear, md_proof, products
from lassoref.certificates.arithmetic import exacts
from lassoref.certificates.errors import NotProved
from lassoref.certificates.moments import ExactData
from lassoref.certificates.proving import prove


def test_an_exact_solve_in_very_long_numbers_is_refused():
    X = np.eye(200) * 1e300 + np.eye(200, k=1) * 1e-300
    with pytest.raises(lr.Undecided, match=r"40,000 numbers of 4,0\d\d bits"):
        lr.solve(lr.Ridge(X, np.ones(200), lam=1))


def test_a_different_denominator_in_each_row_is_within_the_limit():
    rng = np.random.default_rng(0)
    X, s = rng.integers(-3, 4, (150, 200)), rng.uniform(1, 2, 150)
    truth = lr.solve(lr.Ridge(X, np.full(150, 0.3), lam=1, sample_weight=s, fit_intercept=True))
    assert (truth.coef.any(), truth.intercept, truth.certificate.bounds) == (False, 0.3, (0, 0))


def test_a_small_file_cannot_ask_for_a_huge_gram_matrix():
    X = sparse.diags([1e300, 1e-300], [0, -1], (2000, 2000))
    with pytest.raises(lr.Undecided, match="orders of magnitude"):
        lr.solve(lr.Ridge(X, np.ones(2000), lam=1))


def test_the_limit_on_a_product_counts_spread_between_columns_and_spares_vectors(monkeypatch):
    monkeypatch.setattr(products, "MAX_PRODUCT_BITS", 1000)
    ones = np.ones((400, 2))
    assert products.exact_product(ones * 2.0**500, ones)[0, 0] == 400 * 2**500
    assert products.exact_product(ones * [1, 2.0**900], ones[:, :1])[1, 0] == 400 * 2**900
    with pytest.raises(lr.Undecided):
        products.exact_product(ones * [1, 2.0**900], ones)
    deep = ones * np.append(np.ones(399), 2.0**-900)[:, None]
    for A, B in ((deep, ones), (ones, deep)):
        with pytest.raises(lr.Undecided):
            products.exact_product(A, B)


def test_only_a_rank_that_a_prime_leaves_open_is_limited(monkeypatch):
    multiple = exacts(np.eye(2)) * linear._PRIME
    assert linear.nonsingular(multiple) and not linear.plainly_nonsingular(multiple)
    monkeypatch.setattr(linear, "MAX_EXACT_BITS", 3)
    assert linear.nonsingular(exacts(np.eye(2)))
    with pytest.raises(lr.Undecided):
        linear.nonsingular(exacts(np.diag([1.0, 0])))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_data_that_stopped_being_finite_are_refused(value):
    X = np.ones((400, 2))
    problem = lr.Ridge(X, np.ones(400), lam=1)
    X[0, 0] = value
    with pytest.raises(ValueError, match="no longer finite"):
        prove(ExactData(problem), {})


def test_a_small_md_lasso_file_cannot_ask_for_a_huge_matrix_of_balls():
    problem = lr.MDLasso(sparse.eye(200_000, 60), np.zeros(200_000), lam=1, c=1)
    zeros = ["0x0p0"] * 60
    witness = {"bits": 192, "columns": list(range(60)), "signs": [1] * 60, "centre": zeros, "radii": zeros}
    with pytest.raises(lr.Undecided, match="200000×60 entries, and the limit is 10,000,000"):
        prove(ExactData(problem), witness)


def test_an_md_lasso_past_a_limit_is_undecided_at_the_first_precision(monkeypatch):
    problem = lr.MDLasso(np.eye(4), [1, 2, 3, 4], lam=1e-3, c=100)
    monkeypatch.setattr(md_proof, "_MAX_WORK", 4 * 4**2 * 192 - 1)
    with pytest.raises(lr.Undecided, match="192 bits, and the limit is 12,287"):
        lr.solve(problem)
    verdict = lr.check(problem, np.ones(4))
    assert verdict.status == "undecided" and "the limit is 12,287" in verdict.reason


def test_a_tie_among_too_many_md_lasso_columns_is_not_tried_in_more_bits(monkeypatch):
    monkeypatch.setattr(linear, "MAX_EXACT", 3)
    with pytest.raises(lr.Undecided, match=r"^the proof needs an exact solve in 4 unknowns.* limit is 3$"):
        lr.solve(lr.MDLasso(np.eye(4)[:, [0, 1, 2, 3, 0]], [1, 2, 3, 4], lam=1e-3, c=100))


def test_a_long_number_in_a_group_witness_names_its_limit():
    data = ExactData(lr.GroupLasso([[1.0]], [1.0], lam=1, groups=[0]))
    for text in ("1" * 20_001, "1/" + "1" * 20_001):
        with pytest.raises(NotProved, match="limit of 20,000 digits"):
            prove(data, {"support": [0], "values": [text]})
    with pytest.raises(NotProved, match="not stationary"):
        prove(data, {"support": [0], "values": ["-" + "1" * 20_000]})


def test_a_tie_past_the_limit_does_not_hide_a_plainly_wrong_answer(monkeypatch):
    monkeypatch.setattr(linear, "MAX_EXACT", 3)
    problem = lr.MDLasso(np.eye(4)[:, [0, 1, 2, 3, 0]], [1, 2, 3, 4], lam=1e-3, c=100)
    assert lr.check(problem, np.ones(5)).status == "fail"
    verdict = lr.check(problem, [0.996, 1.996, 2.996, 3.996, 0])
    assert verdict.status == "undecided" and "the limit is 3" in verdict.reason
