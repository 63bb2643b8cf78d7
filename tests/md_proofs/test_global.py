import json
import math
from decimal import Decimal, localcontext
from itertools import cycle

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lassoref as lr
from lassoref.certificates import md_bounds, md_branching, md_global
from lassoref.certificates.errors import NotProved
from lassoref.certificates.md_proof import prove_md
from tests.md_proofs import oracle
from tests.md_proofs.cases import mixture, regression, two_slopes


def generated(seed, c):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(3, 25), rng.integers(1, 4)
    X, y = (mixture if seed % 2 else regression)(seed, rows, columns)
    keywords = {
        "fit_intercept": bool(rng.integers(2)),
        "weights": rng.uniform(0.5, 2, columns),
        "sample_weight": np.append(1.0, rng.integers(0, 4, rows - 1)),
    }
    return lr.MDLasso(X, y, lam=rng.choice([0.02, 0.1, 0.5]), c=c, **keywords)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.sampled_from([0.03, 0.3, 1.0, 10.0]))
def test_no_multistart_beats_a_global_answer(seed, c):
    problem = generated(seed, c)
    truth = lr.solve(problem, start=np.zeros(problem.shape[1]), scope="global")  # the search must find it
    low, high = truth.certificate.bounds
    assert truth.certificate.kind == "global"
    assert oracle.objective(problem, *oracle.multistart(problem, 12))[0] >= low
    assert high - low <= 1e-6 * problem.above_floor(truth.coef, truth.intercept)


@pytest.mark.parametrize("c", [1e-6, 1e-3, 0.3, 10.0, 1e12])
def test_no_box_that_holds_a_lower_point_is_dropped(c):
    """The level is one part in 10¹⁵ above the minimum, so that a rounding the wrong way would show."""
    rng = np.random.default_rng(0)
    for seed in range(12):
        problem = generated(seed, c)
        truth = lr.solve(problem, start=np.zeros(problem.shape[1]))
        level = float(oracle.objective(problem, truth.coef, truth.intercept)[1]) / c * (1 + 1e-15)
        assert not md_global.search(problem, level, 3000).closed

        unit = md_global._UnitProblem(problem)
        u = (truth.coef * problem.lam * problem.weights / c)[unit.columns]
        if problem.fit_intercept:
            u = np.append(
                u, (truth.intercept - unit.y_centre + unit.x_centre @ truth.coef[unit.columns]) / unit.root
            )
        scratch = np.empty((md_branching.ROW_VALUES, len(unit.b))), np.empty((len(u) + 1, len(u)))
        for width in np.geomspace(1e-13, 10, 60):
            below, above = rng.uniform(0.1, 1, (2, len(u))) * width * (abs(u) + level)
            stack = np.array([[u - below, u + above, u]] * 2)
            depth = md_branching.branch(
                unit.A, unit.b, unit.s, len(unit.columns), level, stack, 1, 1, *scratch
            )[1]
            assert any((box[0] <= u).all() and (u <= box[1]).all() for box in stack[:depth]), (seed, width)


def test_the_exponential_is_as_accurate_as_claimed():
    exponential = numba.njit(lambda x, offset: md_bounds.exponential(x, offset))
    edges = -np.arange(1, 40) / 16
    with localcontext(prec=150):
        for x in [
            *-np.geomspace(1e-100, 699, 300),
            *-np.linspace(0, 720, 500),
            *edges,
            *np.nextafter(edges, 0),
        ]:
            for offset in (0, 1):
                true = Decimal(x).exp()
                for value, wanted in zip(exponential(x, float(offset)), (true - offset, true), strict=True):
                    assert abs(Decimal(value) - wanted) <= abs(wanted) / 2**46 + Decimal(-699).exp()


def test_a_line_of_any_slope_is_lifted_above_the_bell():
    line_height = numba.njit(lambda *arguments: md_bounds.line_height(*arguments))
    rng = np.random.default_rng(0)
    for _ in range(500):
        low, r, high = np.sort(rng.normal(size=3) * rng.choice([0.3, 1, 5]) + rng.normal())
        slope, touch = rng.normal() / 2, np.clip(rng.uniform(-1, 1), low, high)
        at_low, at_high, at_touch = np.exp(-np.square([low, high, touch]) / 2)
        height = line_height(r, slope, low, at_low, high, at_high, touch, at_touch, -touch * at_touch, 1e-12)
        grid = np.linspace(low, high, 400)
        assert (height + slope * (grid - r) >= np.exp(-grid * grid / 2)).all()


@pytest.mark.parametrize(("c", "lam"), [(5.0, 0.1), (1.0, 0.02), (1e12, 0.1)])
def test_six_columns_are_global_by_default_in_any_units(c, lam):
    X, y = regression(5, 60, 6)
    y[0] = 1e8 if c < 1e12 else y[0]
    problem = lr.MDLasso(X * 1e-30, (y + 1e9) * 1e40, lam=lam * 1e10, c=c * 1e80, fit_intercept=True)
    assert lr.solve(problem).certificate.kind == "global"


def test_ten_columns_with_progress():
    lines = []
    truth = lr.solve(
        lr.MDLasso(*regression(1, 60, 10), lam=0.1, c=5.0), scope="global", progress=lines.append
    )
    assert truth.certificate.kind == "global"
    assert any("boxes" in line for line in lines)


def test_multiples_and_idle_columns_cost_the_search_nothing():
    X, y = regression(0, 20, 2)
    plain = lr.MDLasso(X, y, lam=0.1, c=3.0, fit_intercept=True)
    padded = plain.replace(X=np.column_stack([X, -X[:, 0], X[:, 1] / 2, np.zeros(20), np.ones(20)]))
    assert lr.solve(padded).certificate.witness["nodes"] == lr.solve(plain).certificate.witness["nodes"]


def test_a_design_of_zeros_is_global():
    assert lr.solve(lr.MDLasso(np.zeros((3, 2)), [1.0, 2, 4], lam=1.0, c=1.0)).certificate.kind == "global"


def test_a_perfect_fit_is_global():
    truth = lr.solve(lr.MDLasso([[1.0], [2.0]], [0.1, 0.1], lam=1.0, c=1.0, fit_intercept=True))
    assert (truth.certificate.kind, truth.intercept, truth.objective) == ("global", 0.1, -math.log(2))


@pytest.mark.parametrize("keywords", [{"lam": 0.0}, {"weights": [0.0]}])
def test_without_a_box_there_is_no_global_proof(keywords):
    assert lr.solve(two_slopes(**keywords)).certificate.kind == "local"
    with pytest.raises(lr.Undecided, match="no box"):
        lr.solve(two_slopes(**keywords), scope="global")


def test_a_saved_proof_is_searched_again(tmp_path):
    truth = lr.solve(two_slopes())
    truth.save(tmp_path / "proof.json")
    again = lr.verify(tmp_path / "proof.json")
    assert (again.certificate.kind, again.certificate.bounds) == ("global", truth.certificate.bounds)
    assert again.row_weights.tolist() == truth.row_weights.tolist()

    document = json.loads((tmp_path / "proof.json").read_text())
    document["certificate"]["witness"]["nodes"] -= 1
    (tmp_path / "proof.json").write_text(json.dumps(document))
    with pytest.raises(lr.InvalidCertificate, match="branch and bound"):
        lr.verify(tmp_path / "proof.json")


def test_the_wrong_minimum_cannot_be_passed_off_as_global():
    problem = two_slopes()
    wrong, right = lr.solve(problem, start=[0.0]), lr.solve(problem).certificate.witness
    level = problem.above_floor(wrong.coef) / problem.c * (1 - 5e-7)
    forged = wrong.certificate.witness | {"level": level, "lower": wrong.objective - 1}
    for nodes in (0, md_global.search(problem, level, None).nodes, md_global.most_nodes(problem)):
        with pytest.raises(NotProved, match="branch and bound"):
            prove_md(problem, forged | {"nodes": nodes})
    with pytest.raises(NotProved, match="not within 1e-6"):
        prove_md(problem, right | wrong.certificate.witness)
    with pytest.raises(NotProved, match="lower bound"):
        prove_md(problem, right | {"lower": right["objective"]})


def test_no_search_outruns_the_limit(monkeypatch):
    problem = lr.MDLasso(*regression(0, 30, 4), lam=0.1, c=1.0)
    witness = lr.solve(problem).certificate.witness
    monkeypatch.setattr(md_global, "MAX_WORK", 10 * md_global.node_cost(problem))
    assert md_global.search(problem, witness["level"], 10**30).nodes == 10
    assert lr.solve(problem).certificate.kind == "local"
    with pytest.raises(lr.Undecided, match=r"the limit is 10$"):
        prove_md(problem, witness)
    with pytest.raises(lr.Undecided, match="cut off after 10 boxes"):
        lr.solve(problem, scope="global")


@pytest.mark.parametrize(("error", "same"), [(1e-13, True), (1e-7, False)])
def test_the_table_of_touching_points_does_not_depend_on_the_systems_exp(error, same, monkeypatch):
    """Saved box counts rest on this table. An exp that errs by 450 ulps, either way, gives the same one."""
    exp = np.exp
    for sign in 1, -1:
        errors = cycle([sign * error, -sign * error])  # the two sides of each comparison
        monkeypatch.setattr(np, "exp", lambda x, errors=errors: exp(x) * (1 + next(errors)))
        assert np.array_equal(md_branching._touching_points(), md_branching._TOUCHING) == same
