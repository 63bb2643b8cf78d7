"""How far above the optimum an answer may lie: rtol·F* + rtol²·F₀ + rounding."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import TWO, Interval, ends, exact
from lassoref.certificates.linear import cheapest_proof
from lassoref.certificates.moments import ExactData
from lassoref.problems import Problem
from lassoref.problems.columns import row_blocks, take_columns
from lassoref.problems.inputs import Floats

BALL_ULP = TWO**-52
_FLOAT_SLACK = TWO**-20  # the rounding term is itself computed in floats, from positive terms only


@dataclass(frozen=True)
class Allowance:
    """Each term as a lower and an upper bound."""

    optimum: Interval
    null_value: Interval
    rounding: Interval

    def at(self, rtol: float) -> Interval:
        r = exact(rtol)
        low, high = (
            r * self.optimum[end] + r * r * self.null_value[end] + self.rounding[end] for end in (0, 1)
        )
        return low, high


def null_value(data: ExactData) -> Interval:
    """F₀, the least loss with every penalised coefficient zero."""
    if not len(data.unpenalised):
        return ends(data.total_squares())
    moments = data.moments(data.unpenalised)
    low, high = cheapest_proof(
        lambda system: ends(moments.yy - moments.target @ system(moments.gram).solve(moments.target)),
        len(data.unpenalised),
        [320],
    )
    return max(low, fmpq(0)), high


def rounding_term(
    problem: Problem, coef: Floats, intercept: float, price: Interval | None = None
) -> Interval:
    """Σ sᵢ(2⁻⁴⁸(|yᵢ| + |β₀| + Σⱼ|Xᵢⱼβⱼ|))², plus 2⁻⁵² times a ball's `price`: its multiplier·radius."""
    support = np.flatnonzero(coef)
    Z = take_columns(problem.X, support, problem.y, np.ones(problem.shape[0]))
    theta, roots = np.append(coef[support], [1.0, intercept]), np.sqrt(problem.row_weights)
    total = fmpq(0)
    for block in row_blocks(Z):
        part = Z[block]
        rows, columns = part.nonzero()
        # Powers of two are set aside, so that nothing overflows and only negligible terms underflow.
        mantissas, exponents = np.frexp([part[rows, columns], theta[columns], roots[block][rows]])
        terms, exponents = np.abs(mantissas.prod(axis=0)), exponents.sum(axis=0)
        if terms.any():
            top = int(exponents[terms > 0].max())
            sizes = np.bincount(rows, np.ldexp(terms, exponents - top))
            total += exact(float(sizes @ sizes)) * TWO ** (2 * (top - 48))
    low, high = (BALL_ULP * end for end in price or (0, 0))
    return total * (1 - _FLOAT_SLACK) + low, total * (1 + _FLOAT_SLACK) + high


def underflow_margin(data: ExactData) -> fmpq:
    """What the rounding term can gain at the exact minimiser, whose coefficients may round to zero.

    Each row's sum gains at most b = 2⁻¹⁰⁷⁴(p·max|X| + 1), and (a + b)² ≤ (1 + 2⁻²¹)a² + 2²²b².
    """
    rows, columns = data.problem.shape
    gain = TWO ** (-48 - 1074) * (columns * exact(data.peaks.max()) + 1)
    return TWO**22 * gain * gain * rows * exact(data.problem.row_weights.max())
