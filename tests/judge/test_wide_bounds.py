"""A verdict must hold throughout the bounds. Here they are made wide, so that taking the wrong end shows."""

from dataclasses import replace

import numpy as np
import pytest
from flint import fmpq

import lassoref as lr
from lassoref.certificates import arithmetic
from lassoref.certificates.allowance import Allowance
from lassoref.validation.judge import decide, judge, least_rtol


@pytest.mark.parametrize(
    ("excess", "inside", "status"),
    [
        ((1, 2), True, "pass"),
        ((1, 2), False, "undecided"),
        ((1, 3), True, "undecided"),
        ((3, 5), True, "undecided"),
        ((4, 5), True, "undecided"),
        ((5, 6), True, "fail"),
        ((5, 6), False, "fail"),
    ],
)
def test_only_bounds_that_do_not_overlap_decide(excess, inside, status):
    assert decide(excess, (2, 4), inside)[0] == status


def test_each_end_of_the_allowance_takes_that_end_of_each_term():
    allowance = Allowance((fmpq(1), fmpq(2)), (fmpq(3), fmpq(4)), (fmpq(5), fmpq(6)))
    assert allowance.at(10.0) == (315, 426)
    assert [least_rtol(fmpq(excess), allowance) for excess in (315, 5, -1)] == [10, 0, 0]


def test_an_optimum_known_roughly_leaves_a_band_undecided():
    """F = (2 − β)² + 2β = 3 + (β − 1)². With F* in [2, 4] and F₀ = 4, the limit on F is in [4, 7]."""
    problem = lr.Lasso([[1.0]], [2.0], lam=2)
    truth = lr.solve(problem, start=[1.0])
    truth = replace(truth, certificate=replace(truth.certificate, optimum=(fmpq(2), fmpq(4))))
    verdicts = [judge(problem, [coef], 0.5, truth=truth) for coef in (1.9, 2.1, 2.9, 3.1)]
    assert [verdict.status for verdict in verdicts] == ["pass", "undecided", "undecided", "fail"]
    assert (verdicts[0].excess, verdicts[0].allowance) == pytest.approx((0.81, 2))
    assert verdicts[0].passing_rtol == pytest.approx(np.roots([4, 2, -1.81]).max())


@pytest.mark.parametrize("ball", [False, True])
def test_a_norm_known_roughly_never_gives_the_wrong_verdict(ball, monkeypatch):
    kind, strength = (lr.GroupBall, 3.0) if ball else (lr.GroupLasso, 9.0)
    problem = kind(np.eye(2), [6.0, 8.0], strength, groups=[0, 0])
    truth = lr.solve(problem, start=[1.0, 1.0])
    answers = [truth.coef * factor for factor in np.linspace(0.4, 1.6, 40)]
    sharp = [judge(problem, coef, 0.05, truth=truth).status for coef in answers]
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", 4)
    rough = [judge(problem, coef, 0.05, truth=truth).status for coef in answers]
    assert set(sharp) == {"pass", "fail"} and "undecided" in rough
    assert all(status in (right, "undecided") for status, right in zip(rough, sharp, strict=True))


def test_a_norm_that_may_exceed_the_radius_does_not_pass(monkeypatch):
    problem = lr.GroupBall(np.eye(2), [6.0, 6.0], 1.41, groups=[0, 0], weights=[1])
    truth = lr.solve(problem, start=[1.0, 1.0])
    monkeypatch.setattr(arithmetic, "_ROOT_BITS", 4)
    assert judge(problem, [1, 1], 0.0, truth=truth).status == "undecided"
