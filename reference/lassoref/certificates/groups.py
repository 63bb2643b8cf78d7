"""The proof for GroupLasso and GroupBall. The witness is a point in high precision; see docs/proofs.md.

The point gives an upper bound, and its residual gives a dual point and so a lower one.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq

from lassoref.certificates.allowance import BALL_ULP, Allowance
from lassoref.certificates.arithmetic import (
    TWO,
    Interval,
    ends,
    exact,
    exacts,
    nearest,
    objects,
    root_bounds,
    round_down,
    round_up,
)
from lassoref.certificates.errors import NotProved
from lassoref.certificates.group_point import GroupPoint, columns_of, norm_bounds
from lassoref.certificates.group_uniqueness import group_uniqueness
from lassoref.certificates.moments import ExactData
from lassoref.certificates.ridge import prove_least_squares
from lassoref.certificates.solution import Certificate, Solution, Witness, float_answer
from lassoref.certificates.witness import read_list, read_support
from lassoref.problems import Ball, Problem

RTOL = 1e-12
LEAST_SQUARES: Witness = {"least_squares": True}
_STATIONARY = TWO**-50  # a few ulps, and more than a default weight's float differs from √|g|
MAX_DIGITS = 20_000
_FRACTION = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")


def prove_groups(data: ExactData, witness: Witness) -> Solution:
    problem = data.problem
    if witness == LEAST_SQUARES:
        return _least_squares(problem)
    support = read_support(problem, witness)
    values = objects(map(fmpq, read_list(witness, "values", len(support), _is_dyadic)))
    if not np.array_equal(
        np.sort(columns_of(problem, np.unique(problem.norm.block_of[support]).tolist())), support
    ):
        raise NotProved("the witness's support must be made of whole groups")
    point, strength = GroupPoint(data, support, values), exact(problem.strength)
    norm = norm_bounds(problem, support, values)[1]

    if isinstance(problem, Ball):
        if norm > strength * (1 + _STATIONARY):
            raise NotProved("the witness lies outside the ball")
        level = _stationary_level(point, None) if strength > 0 else fmpq(0)
        shrink, multiplier = fmpq(1), 2 * level
        dual = 2 * point.ry - point.loss - strength * multiplier
        primal = (
            point.loss if norm <= strength else GroupPoint(data, support, values * (strength / norm)).loss
        )
    else:
        level = _stationary_level(point, strength / 2)
        shrink, multiplier = strength / 2 / level if level else fmpq(1), strength
        dual = 2 * shrink * point.ry - shrink * shrink * point.loss
        primal = point.loss + strength * norm

    if dual < 0:  # zero is then the better dual point
        dual = shrink = fmpq(0)
    # The dual is strongly concave, so r* lies within √gap of the dual point, shrink·r.
    distance = root_bounds(primal - dual)[1] + (1 - shrink) * root_bounds(point.loss)[1]
    price = _price(point, (dual, primal), distance) if isinstance(problem, Ball) else None
    # Only what is proved of the minimiser counts, or a wild witness would widen its own allowance.
    rounding = BALL_ULP * price[0] if price else fmpq(0)
    if primal - dual > Allowance((dual, primal), ends(point.null_value), ends(rounding)).at(RTOL)[0]:
        raise NotProved("the duality gap is wider than the allowance")

    answer = float_answer(problem, point.active, point.coef, point.intercept, primal)
    bounds = round_down(dual), round_up(primal)
    certificate = Certificate("enclosure", bounds, (dual, primal), witness, price=price)
    return Solution(problem, *answer, group_uniqueness(point, distance), nearest(multiplier), certificate)


def _price(point: GroupPoint, optimum: Interval, distance: fmpq) -> Interval:
    """Bounds on a ball's multiplier·radius, which is 2(r*ᵀy − F*). Only √F₀ of y's length meets r* − r."""
    doubt = distance * root_bounds(point.null_value)[1]
    return max(2 * (point.ry - doubt - optimum[1]), fmpq(0)), 2 * (point.ry + doubt - optimum[0])


def _stationary_level(point: GroupPoint, expected: fmpq | None) -> fmpq:
    """An upper bound on `expected` and every ‖X_gᵀr‖/w_g. The nonzero groups must all but reach it."""
    nonzero = point.levels(point.nonzero_groups)
    lowest = min((low for low, _ in nonzero.values()), default=expected or fmpq(0))
    expected = lowest if expected is None else expected
    if lowest < expected * (1 - _STATIONARY) or not point.aligned(1 - _STATIONARY**2):
        raise NotProved("a nonzero group is not stationary")
    levels = nonzero | point.levels([group for group in point.doubtful(expected) if group not in nonzero])
    violating = [group for group, (_, high) in levels.items() if high > expected * (1 + _STATIONARY)]
    if violating:
        raise NotProved(
            f"group {violating[0]} violates its optimality condition", columns_of(point.problem, violating)
        )
    return max([expected, *(high for _, high in levels.values())])


def _least_squares(problem: Problem) -> Solution:
    """With lam = 0 or a slack ball, the exact least-squares fit is a minimiser."""
    if not isinstance(problem, Ball) and problem.strength > 0:
        raise NotProved("least squares solves a group lasso only at lam = 0")
    fit = prove_least_squares(problem, problem.X, problem.norm.column_weights)
    if isinstance(problem, Ball):
        above = exacts(np.abs(fit.coef)) + exacts(np.spacing(np.abs(fit.coef)))
        if not norm_bounds(problem, np.arange(len(above)), above)[1] < exact(problem.strength):
            raise NotProved("the least-squares fit is not inside the ball")
    certificate = replace(fit.certificate, kind="enclosure", witness=dict(LEAST_SQUARES))
    return replace(fit, problem=problem, certificate=certificate)


def _is_dyadic(text: Any) -> bool:
    """Other denominators could multiply up to numbers of any size."""
    if not isinstance(text, str) or not _FRACTION.fullmatch(text):
        return False
    if max(map(len, text.lstrip("-").split("/"))) > MAX_DIGITS:
        raise NotProved(f"a number in the witness is longer than the limit of {MAX_DIGITS:,} digits")
    denominator = fmpq(text).q
    return bool(denominator & (denominator - 1) == 0)
