"""Perfect fits that need no factor of the whole X."""

import math

import numpy as np
from numpy.typing import NDArray

from lassoref.fast.dual import settle_free_columns
from lassoref.fast.quick import solve_quickly
from lassoref.fast.scaled import Scaled
from lassoref.problems import Problem
from lassoref.problems.inputs import Floats

_APPROACH = np.geomspace(1e-1, 1e-5, 9)  # μ as a share of the largest. Rounds converge sooner at a smaller μ
_LEAST = 5e-9  # the share down to which μ is cut whenever the rounds are slow
_PERFECT = 1e-12  # the residual's length, as a share of y's
_TOL = 1e-9
_ROUNDS = 30


def least_norm_interpolant(problem: Problem) -> Floats | None:
    """Its coefficients, for a y within 1e-12 of the given one. None if there are none, or X is too ill
    conditioned for this method."""
    with np.errstate(all="ignore"):
        data = Scaled(problem.as_float64(), _TOL, polish=True)
        settle_free_columns(data)
        coef = by_multipliers(data)
        return None if coef is None else np.ldexp(coef, -data.coef_power)


def by_multipliers(data: Scaled) -> Floats | None:
    """The perfect fit of least norm. Each round solves the penalised problem with the residuals added to y.

    Its answer has the least norm among all that give the same fitted values, and those converge to y.
    """
    largest, coef = data.norm.dual(data.first_correlations), None
    if not (data.blur < 1e3 and largest < math.inf):
        return None
    if not largest:
        data.complete(coef := np.zeros(data.p))
        return coef
    for mu in largest * _APPROACH[:-1]:
        coef = solve_quickly(data.variant(data.target, mu, 1e-2), coef, single=False).coef
    mu, added, miss = largest * _APPROACH[-1], np.zeros(data.n), 1.0
    for _ in range(_ROUNDS):
        tol = min(max(miss / 10, _TOL / 2), 1e-3)
        estimate = solve_quickly(data.variant(data.target + added, mu, tol), coef, single=False)
        coef, residual, before = estimate.coef, data.residual(estimate.coef), miss
        miss = math.sqrt(residual @ residual / data.null_loss)
        if miss <= _PERFECT and estimate.gap <= _TOL * estimate.objective:
            return coef
        if not estimate.gap <= 1000 * estimate.allowed:
            break
        added += residual
        if not (miss < 0.3 * before or miss <= _PERFECT):
            mu, added = mu / 10, added / 10  # the same multipliers
            if mu < _LEAST * largest:
                break
    return None


def by_lsmr(data: Scaled, moving: NDArray[np.bool_]) -> Floats:
    """Least squares in the `moving` columns."""
    from scipy.sparse.linalg import LinearOperator, lsmr

    scale = np.divide(moving, data.lengths, out=np.zeros(data.p), where=data.lengths > 0)
    ones = data.root / math.sqrt(data.total) * data.intercept

    def centre(v: Floats) -> Floats:
        return v - ones * (ones @ v)

    design = LinearOperator(
        (data.n, data.p),
        lambda b: centre(data.X @ (b * scale) * data.root),
        lambda r: data.correlate(centre(r)) * scale,
    )
    return scale * lsmr(design, centre(data.y * data.root), atol=1e-15, btol=1e-15, conlim=0, maxiter=5000)[0]
