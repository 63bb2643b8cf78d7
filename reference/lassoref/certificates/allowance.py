"""How far above the optimum an answer may lie: rtol·F* + rtol²·F₀ + rounding."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import TWO, Interval, ends, exact
from lassoref.certificates.moments import ExactData
from lassoref.certificates.ridge import prove_least_squares
from lassoref.problems import Ball, Problem
from lassoref.problems.columns import column_peaks, dense, row_blocks, take_columns
from lassoref.problems.inputs import Floats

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
    X = take_columns(data.problem.X, data.unpenalised)
    return prove_least_squares(data.problem, X, None).certificate.optimum


def rounding_term(problem: Problem, coef: Floats, intercept: float, multiplier: fmpq) -> Interval:
    """Σ sᵢ(2⁻⁴⁸(|yᵢ| + |β₀| + Σⱼ|Xᵢⱼβⱼ|))², plus 2⁻⁵²·multiplier·radius for a ball."""
    support = np.flatnonzero(coef)
    Z = take_columns(problem.X, support, problem.y, np.ones(problem.shape[0]))
    theta = np.abs(np.append(coef[support], [1.0, intercept]))
    # Powers of two are set aside, so that nothing overflows and only negligible terms underflow.
    peaks = column_peaks(Z)
    (mantissas, exponents), column_exponents = np.frexp(theta), np.frexp(peaks)[1]
    present = (theta > 0) & (peaks > 0)
    total = fmpq(0)
    if present.any():
        top = int((exponents + column_exponents)[present].max())
        factors = np.ldexp(mantissas * present, np.minimum(exponents + column_exponents - top, 0))
        sizes = np.concatenate(
            [np.abs(np.ldexp(dense(Z[b]), -column_exponents)) @ factors for b in row_blocks(Z)]
        )
        sizes *= np.sqrt(problem.row_weights)
        shift = int(np.frexp(sizes.max())[1])
        sizes = np.ldexp(sizes, -shift)
        total = exact(sizes @ sizes) * TWO ** (2 * (top + shift - 48))
    if isinstance(problem, Ball):
        total += TWO**-52 * multiplier * exact(problem.strength)
    return total * (1 - _FLOAT_SLACK), total * (1 + _FLOAT_SLACK)
