"""Witnesses written by hand. On one row the loss is r²/2, so every minimiser is known exactly."""

import math
from dataclasses import replace

import numpy as np
import pytest
from flint import arb, fmpq

import lassoref as lr
from lassoref.certificates import md_global, md_proof
from lassoref.certificates.arithmetic import objects, precision
from lassoref.certificates.errors import NotProved
from lassoref.certificates.md_balls import BallLoss, rational_ends
from lassoref.certificates.md_local import Box, prove_local
from lassoref.certificates.md_proof import ProvedMinimum, prove_md
from lassoref.truth.md_descent import Scaled
from lassoref.truth.md_polish import Stalled
from lassoref.validation.judge import judge
from lassoref.validation.md_judge import _Rule
from lassoref.validation.verdict import Verdict

ONE_ROW = lr.MDLasso([[1.0]], [3.0], lam=1, c=2)
AT_TWO = {
    "bits": 192,
    "columns": [0],
    "signs": [1],
    "centre": ["0x2p0"],
    "radii": ["0x1p-150"],
    "objective": 2.5,
}
GLOBAL = {"level": 1.249999, "lower": 2.0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signs": [-1], "centre": ["0x4p0"], "objective": 4.5}, "stated sign"),
        ({"signs": [2], "centre": ["0x1p0"], "objective": 3.0}, "malformed"),
        ({"signs": [1.0]}, "malformed"),
        ({"bits": 192.0}, "bits"),
        ({"columns": [0.0]}, "malformed"),
        ({"columns": [-2]}, "malformed"),
        ({"columns": [0, 0]}, "distinct"),
        ({"columns": [1]}, "intercept"),
        ({"centre": [2]}, "malformed"),
        ({"centre": ["0x1p9999999999"]}, "malformed"),
        ({"objective": "2.5"}, "malformed"),
        ({"objective": math.nan}, "malformed"),
        ({"objective": float(np.finfo(float).max)}, "beyond the range"),
        (GLOBAL | {"nodes": "1"}, "malformed"),
        (GLOBAL | {"nodes": 999}, "exactly 999"),
    ],
)
def test_each_part_of_a_witness_is_checked(change, message):
    assert prove_md(ONE_ROW, AT_TWO).coef.tolist() == [2]
    with pytest.raises(NotProved, match=message):
        prove_md(ONE_ROW, AT_TWO | change)


def test_the_box_must_be_wider_than_the_step_to_the_minimiser():
    problem = lr.MDLasso([[2.0**-10]], [3.0], lam=2.0**-10, c=2)
    witness = AT_TWO | {"centre": [f"{2**111 + 1:#x}p-100"]}
    assert prove_md(problem, witness | {"radii": ["0x4p-100"]}).coef.tolist() == [2048]
    with pytest.raises(NotProved, match="stationary point"):
        prove_md(problem, witness | {"radii": ["0x2p-100"]})


def test_the_curvature_must_hold_throughout_the_box():
    problem, columns = lr.MDLasso([[1.0], [1.0]], [-0.9, 0.9], lam=0, c=1), np.array([0])
    box = Box(columns, objects([1]), objects([arb(0)]), objects([arb(0.05)]))
    with precision(192), pytest.raises(NotProved, match="positive definite"):
        prove_local(problem, box, BallLoss(problem, columns))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("other", "weight", "coef", "unique"),
    [
        (1 - 2.0**-53, 1, [2, 0], None),
        (-1, 1, [1, -1], False),
        (2, 2, [0.4, 0.8], False),
        (1 + 2.0**-52, 1, None, None),
        (-0.5, 0.25, None, None),
    ],
)
def test_a_second_column_is_idle_or_tied_or_refutes_the_witness(sign, other, weight, coef, unique):
    problem = lr.MDLasso([[1.0, other]], [3.0 * sign], lam=1, c=2, weights=[1, weight])
    witness = AT_TWO | {"signs": [sign], "centre": [f"{2 * sign:#x}p0"]}
    if coef is None:
        with pytest.raises(NotProved, match="column 1 may lower"):
            prove_md(problem, witness)
    else:
        solution = prove_md(problem, witness)
        assert ((solution.coef * sign).tolist(), solution.unique) == (coef, unique)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_coefficient_on_its_kink_is_taken_at_its_worst(sign):
    witness = AT_TWO | {"bits": 1280, "centre": ["0x0p0"], "radii": ["0x1p-1200"], "objective": 0.5}
    assert prove_md(lr.MDLasso([[1.0, sign]], [1.0], lam=1, c=2), witness).unique is None
    with pytest.raises(NotProved, match="may lower"):
        prove_md(lr.MDLasso([[1.0, 2 * sign]], [1.0], lam=1, c=2), witness)


def test_with_no_penalty_the_cheapest_multiple_takes_all():
    solution = prove_md(
        lr.MDLasso([[1.0, -4]], [2.0], lam=0, c=2), AT_TWO | {"radii": ["0x0p0"], "objective": 0.0}
    )
    assert (solution.coef.tolist(), solution.unique) == ([0, -0.5], False)


def test_a_flat_minimum_is_no_certificate():
    problem = lr.MDLasso([[2.0, 0, 1], [0, 2, 1]], [3.0, 3], lam=1, c=64, sample_weight=[0.5, 0.5])
    both = {"columns": [0, 1], "signs": [1, 1], "centre": ["0x1p0"] * 2, "radii": ["0x1p-150"] * 2}
    with pytest.raises(NotProved, match="not isolated"):
        prove_md(problem, AT_TWO | both)


def test_a_share_is_checked_for_range_and_for_sharpness():
    witness = AT_TWO | {"radii": ["0x0p0"], "objective": 0.0}
    with pytest.raises(NotProved, match="a coefficient is beyond"):
        prove_md(lr.MDLasso([[1.0, 1e-310]], [2.0], lam=0, c=2, weights=[1, 0]), witness)
    zero = witness | {"bits": 2560, "centre": ["0x0p0"], "radii": ["0x1p-1200"]}
    with pytest.raises(NotProved, match="last bit"):
        prove_md(lr.MDLasso([[1.0, -1e-300]], [0.0], lam=0, c=2, weights=[1, 0]), zero)


def test_rational_ends_hold_tiny_balls_and_refuse_huge_ones():
    low, high = rational_ends(arb((1, -6001)))
    assert low <= fmpq(2) ** -6001 <= high
    with pytest.raises(NotProved):
        rational_ends(arb((-1, 7000)))


def test_the_global_bounds_take_the_far_end_of_each_enclosure():
    local, unit = prove_md(ONE_ROW, AT_TWO), fmpq(2) ** -30
    ends = fmpq(5, 2) - unit, fmpq(5, 2) + unit
    minimum = ProvedMinimum(replace(local, certificate=replace(local.certificate, optimum=ends)), ends, None)
    certificate = md_proof.as_global(minimum, 1.25, 1, 2.0).certificate
    assert certificate.optimum == (ends[0] - unit, ends[1])
    assert certificate.bounds == (2.0, math.nextafter(2.5, 3))


@pytest.mark.parametrize("level", [0.01, 100.0])
def test_the_first_box_holds_every_best_intercept(level):
    problem = lr.MDLasso([[0.0, 0.1], [-5, 0], [0, 0]], [0.0, 0, 0], lam=0.5, c=2, fit_intercept=True)
    unit = md_global._UnitProblem(problem)
    low, high, _ = unit.first_box(level)
    for row in unit.A[:-1]:
        assert low[-1] < -abs(row).max() * level and abs(row).max() * level < high[-1]


@pytest.mark.parametrize(
    ("change", "level"),
    [
        ({"y": [-1e100]}, 1.0),
        ({"X": [[-1e100]]}, 1.0),
        ({}, 1e-100),
        ({"lam": 1e305}, 1.0),
        ({"lam": 0}, 1.0),
        ({"X": [[1.0, 2]], "weights": [1, 0]}, 1.0),
        ({"X": np.ones((1, 65))}, 1.0),
    ],
)
def test_a_search_outside_its_assumptions_is_refused(change, level):
    with pytest.raises(NotProved):
        md_global.search(ONE_ROW.replace(**change), level, 10)


def rule_at(coef, rtol):
    return _Rule(
        Scaled(ONE_ROW), Verdict(ONE_ROW, "undecided", rtol, "", coef=np.array([coef]), intercept=0.0)
    )


@pytest.mark.parametrize(
    ("value", "status"), [((2, 3), "pass"), ((2, 5), "undecided"), ((7, 8), "undecided"), ((8, 9), "fail")]
)
def test_a_verdict_holds_throughout_the_bounds(value, status):
    """With G* in [2, 4] and G₀ = 4.5, the limit on G at rtol = ½ is in [4.125, 7.125]."""
    rule = rule_at(2.0, 0.5)
    rule.value = tuple(map(fmpq, value))
    assert rule.apply((fmpq(2), fmpq(4)), None, "").status == status


def test_without_a_minimum_only_a_lower_point_fails_an_answer():
    stalled = Stalled("stalled")
    assert rule_at(5.0, 1e-6).without_minimum(stalled).reason == "stalled"
    stalled.box = Box(np.array([0]), objects([1]), objects([arb(1)]), objects([arb(0)]))
    statuses = [rule_at(coef, 1e-6).without_minimum(stalled).status for coef in (5.0, 2.0)]
    assert statuses == ["fail", "undecided"]


def test_the_rounding_term_is_half_that_of_squared_loss():
    problem = lr.MDLasso([[1.0]], [1.0], lam=0, c=1)
    answers = [[1 + 2.0**-47 + ulps * 2.0**-52] for ulps in (-1, 0, 1)]
    assert [judge(problem, x, 0.0, scope="local").status for x in answers] == ["pass", "undecided", "fail"]


def test_the_global_scope_measures_from_the_level_that_was_searched():
    verdict = judge(ONE_ROW, [2.0], scope="global")
    assert (verdict.status, verdict.intercept_supplied) == ("pass", False)
    assert verdict.allowance == pytest.approx(2.5e-6, rel=1e-5)


def test_the_rounding_term_counts_every_coefficient_and_the_intercept():
    problem = lr.MDLasso(np.eye(3)[:, :2], [3.0, 5.0, 1.0], lam=0, c=1, fit_intercept=True)
    verdict = judge(problem, ([2.0, 4.0], 1.0), 0.0, scope="local")
    assert verdict.allowance == pytest.approx((6**2 + 10**2 + 2**2) / 3 / 2 * 2.0**-96, rel=1e-5, abs=0)
    assert not verdict.intercept_supplied


@pytest.mark.parametrize(
    ("problem", "witness"),
    [
        (lr.MDLasso([[1.0, 1.5]], [6.0], lam=4, c=2), {"objective": 16.0}),
        (
            lr.MDLasso([[2.0, 40], [2, 0]], [4.5, 4.5], lam=1, c=2, sample_weight=[0.5, 0.5]),
            {"objective": 2.125},
        ),
        (
            lr.MDLasso([[2.0, 0], [2, 40]], [4.5, 4.5], lam=1, c=2, sample_weight=[0.5, 0.5]),
            {"objective": 2.125},
        ),
    ],
)
def test_a_steep_column_refutes_the_witness(problem, witness):
    with pytest.raises(NotProved, match="column 1 may lower"):
        prove_md(problem, AT_TWO | witness)


def test_the_value_above_the_floor_is_enclosed():
    with precision(192):
        box = md_proof._read_box(ONE_ROW, AT_TWO)
        low, high = md_proof.prove_minimum(ONE_ROW, box, 2.5, BallLoss(ONE_ROW, box.columns)).above_floor
    assert low < fmpq(5, 2) < high


@pytest.mark.parametrize("far", [1e9, -1e9])
def test_the_first_box_allows_for_the_rounding_of_y(far):
    unit = md_global._UnitProblem(lr.MDLasso(np.zeros((3, 1)), [0, 0, far], lam=1, c=2, fit_intercept=True))
    low, high, _ = unit.first_box(1.0)
    assert low[-1] < unit.b.min() and unit.b.max() < high[-1]


def test_outliers_are_told_by_their_residuals_and_not_their_weights():
    problem = lr.MDLasso(np.ones((5, 1)), [0, 0, 50, 100, 150], lam=1, c=1, sample_weight=[1, 1e-3, 1, 1, 1])
    truth = lr.solve(problem, start=[0.0])
    assert truth.outliers.tolist() == [2, 3, 4] and "ignores most of the data" in str(truth)
