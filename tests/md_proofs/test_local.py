import json
import math
import pickle
from decimal import Decimal

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.certificates.errors import NotProved
from lassoref.certificates.md_proof import prove_md
from lassoref.certificates.md_solution import NotIsolated
from lassoref.truth import md_cvxpy
from lassoref.truth.md_descent import Scaled
from tests.md_proofs import oracle
from tests.md_proofs.cases import awkward, regression, small_integers, two_slopes


def from_zero(problem):
    return lr.solve(problem, start=np.zeros(problem.shape[1]))


def assert_matches_oracle(truth):
    point, value, pi, is_minimum = oracle.refine(truth.problem, truth.coef, truth.intercept)
    assert is_minimum
    assert [*truth.coef, truth.intercept] == list(map(float, point))
    assert Decimal(truth.certificate.bounds[0]) <= value <= Decimal(truth.certificate.bounds[1])
    assert truth.row_weights[truth.problem.row_weights > 0] == pytest.approx(pi.astype(float), rel=1e-12)


@pytest.mark.parametrize("c", [1e-6, 1e-2, 1.0, 10.0, 1e6, 1e12])
@pytest.mark.parametrize("lam", [0.0, 0.1])
@pytest.mark.parametrize("unit", [1e-100, 1.0, 1e50])
def test_every_bit_matches_the_oracle(c, lam, unit):
    X, y = regression(1, 16, 4)
    y[0] = 1e8
    keywords = {"fit_intercept": True, "weights": [1, 2, 0, 0.5], "sample_weight": np.arange(16) % 5}
    problem = lr.MDLasso(X / unit + 1e4 / unit, (y + 1e9) * unit, lam=lam, c=c * unit**2, **keywords)
    assert_matches_oracle(from_zero(problem))


@pytest.mark.parametrize("family", [awkward, small_integers])
def test_awkward_problems_are_decided_and_no_neighbour_is_lower(family):
    flat = 0
    for seed in range(250):
        problem = family(seed)
        try:
            truth = from_zero(problem)
        except NotIsolated:
            flat += 1
            continue
        assert lr.check(problem, truth, scope="local").status == "pass", seed
        if seed % 5 == 0:
            point, rng = np.append(truth.coef, truth.intercept), np.random.default_rng(seed)
            nudged = point * (1 + 1e-13 * rng.normal(size=len(point)))
            assert oracle.objective(problem, nudged[:-1], nudged[-1])[0] >= truth.certificate.bounds[0], seed
            again = prove_md(problem, json.loads(json.dumps(truth.certificate.witness)))
            assert again.coef.tolist() == truth.coef.tolist()
    assert 0 < flat < 20


def test_solver_and_storage_do_not_change_a_bit():
    X, y = regression(2, 40, 60)
    problem = lr.MDLasso(X * (abs(X) > 0.3), y, lam=0.2, c=10.0, fit_intercept=True)
    truth = lr.solve(problem)
    assert truth.certificate.kind == "local"
    assert_matches_oracle(truth)
    others = [lr.solve(problem, solver) for solver in ("ECOS", "SCS")]
    others += [lr.solve(problem.replace(X=form(problem.X))) for form in (sparse.csr_matrix, sparse.csc_array)]
    assert all(other.coef.tolist() == truth.coef.tolist() for other in others)


def test_the_result_shows_its_outliers_and_pickles():
    truth = lr.solve(lr.MDLasso(*regression(0, 20, 3), lam=0.1, c=5.0), scope="local")
    truth = pickle.loads(pickle.dumps(truth))
    assert truth.outliers.tolist() == [0, 1, 2]
    assert 15 < truth.effective_sample_size <= 17
    assert "outliers (counting from 0): 0, 1, 2." in str(truth)


@pytest.mark.parametrize("lam", [0.0, 0.1])
def test_copies_share_equally_and_idle_columns_get_nothing(lam):
    X, y = regression(3, 20, 2)
    plain = from_zero(lr.MDLasso(X, y, lam=lam, c=20.0, fit_intercept=True))
    padded = np.column_stack([X, -X[:, 0], np.zeros(20), np.full(20, 7.0)])
    truth = from_zero(plain.problem.replace(X=padded, feature_names=None))
    assert truth.coef.tolist() == [plain.coef[0] / 2, plain.coef[1], -plain.coef[0] / 2, 0, 0]
    assert (truth.intercept, truth.objective, truth.unique) == (plain.intercept, plain.objective, False)


def test_other_flat_minima_are_refused_by_name_but_still_judged():
    X = np.array([[2.0, 0, 1], [0, 2, 1], [2, 2, 2], [4, -2, 1]])
    problem = lr.MDLasso(X, X @ [1.0, 1.0, 0.0], lam=0.1, c=50.0)
    with pytest.raises(NotIsolated, match="is not isolated"):
        lr.solve(problem)
    two = lr.solve(problem.replace(X=X[:, :2]))
    assert lr.check(problem, [*(two.coef - 0.25), 0.5]).status == "pass"
    assert lr.check(problem, [*two.coef, 0.5]).status == "fail"


def test_a_row_of_vanishing_weight_decides_between_tied_columns():
    for far, winner in ((100.0, 0), (-100.0, 1)):
        problem = lr.MDLasso([[1.0, 1.0], [1.0, 0.0]], [2.0, far], lam=0.5, c=1e-6)
        assert from_zero(problem).coef.tolist() == np.roll([1.5, 0.0], winner).tolist()


def test_exact_zeros_and_the_penalty_that_just_zeroes_a_coefficient():
    symmetric = lr.MDLasso([[1.0], [-1.0]], [1.0, -1.0], lam=0.3, c=4.0, fit_intercept=True)
    truth = lr.solve(symmetric, start=([0.5], 0.1))
    assert (truth.coef[0], truth.intercept) == (1 - 0.3, 0.0)
    assert from_zero(symmetric.replace(lam=1.0)).coef[0] == 0
    assert from_zero(symmetric.replace(lam=1 - 2.0**-53)).coef[0] == 2.0**-53


def test_a_start_gives_the_minimum_below_it():
    assert 0 < lr.solve(two_slopes(), start=[0.0]).coef[0] < 0.3
    assert 2.9 < lr.solve(two_slopes(), start=[2.0]).coef[0] < 3.1
    assert 2.9 < lr.solve(two_slopes(), scope="local").coef[0] < 3.1


def test_dccp_finds_the_minimum_that_is_then_proved():
    pytest.importorskip("dccp")
    X, y = regression(4, 30, 5)
    y[0] = 1e4  # on which dccp alone raises
    problem = lr.MDLasso(X, y, lam=0.1, c=10.0, fit_intercept=True)
    truth, scaled = lr.solve(problem, method="dccp", scope="local"), Scaled(problem)
    assert truth.coef.tolist() == lr.solve(problem, scope="local").coef.tolist()
    assert scaled.answer(md_cvxpy.by_dccp(scaled, np.zeros(6), "CLARABEL"))[0] == pytest.approx(
        truth.coef, abs=0.02
    )


@pytest.mark.parametrize("keywords", [{"method": "gradient"}, {"scope": "everywhere"}])
def test_unknown_options_are_refused(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords.values()))):
        lr.solve(two_slopes(), **keywords)


FORGERIES = {
    "a column left out": lambda w: w | {key: w[key][1:] for key in ("columns", "signs", "centre", "radii")},
    "a flipped sign": lambda w: w | {"signs": [-w["signs"][0], *w["signs"][1:]]},
    "a moved centre": lambda w: w | {"centre": ["0x1p0", *w["centre"][1:]]},
    "a box of no width": lambda w: w | {"radii": ["0x0p0"] * len(w["radii"])},
    "a box too wide to round": lambda w: w | {"radii": ["0x1p-40"] * len(w["radii"])},
    "a huge box": lambda w: w | {"radii": ["0x1p99999"] * len(w["radii"])},
    "a huge centre": lambda w: w | {"centre": ["0x1p99999"] * len(w["radii"])},
    "another objective": lambda w: w | {"objective": w["objective"] - 3 * math.ulp(w["objective"])},
    "endless precision": lambda w: w | {"bits": 10**9},
    "a repeated column": lambda w: w | {"columns": [w["columns"][1], *w["columns"][1:]]},
    "nothing": lambda w: {},
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_false_witness_is_refused(forge):
    truth = from_zero(lr.MDLasso(*regression(0, 20, 3), lam=0.1, c=5.0, fit_intercept=True))
    with pytest.raises(NotProved):
        prove_md(truth.problem, forge(truth.certificate.witness))


def test_a_maximum_and_a_point_with_a_missing_column_are_refused():
    witness = {"bits": 192, "columns": [0], "signs": [1], "centre": ["0x0p0"], "radii": ["0x0p0"]}
    between = lr.MDLasso([[1.0], [1.0]], [-3.0, 3.0], lam=0.0, c=1.0)
    with pytest.raises(NotProved, match="curves downwards"):
        prove_md(between, witness | {"objective": between.objective([0.0])})
    X, y = regression(0, 20, 3)
    narrow = from_zero(lr.MDLasso(X[:, 1:], y, lam=0.01, c=50.0))
    with pytest.raises(NotProved, match="column 2 may lower"):
        prove_md(narrow.problem.replace(X=X[:, [1, 2, 0]]), narrow.certificate.witness)
