"""Other problems that MD-Lasso solvers solve by mistake."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lassoref.problems import Lasso, MDLasso
from lassoref.validation.changes import Change
from lassoref.validation.stationarity import Point


def _other_c(c_factor: float, lam_factor: float, point: Point) -> Point:
    problem: Any = point.problem
    return point.on(c=problem.c * c_factor, lam=problem.lam * lam_factor)


def _without_logarithm(constant: Callable[[Any], float], point: Point) -> Point | None:
    """A minimiser of −k·Σ sᵢexp(−rᵢ²/2c) + penalty is the MD-Lasso's for lam·c/(k·Σ sᵢexp(−rᵢ²/2c))."""
    problem: Any = point.problem
    lam = problem.lam * problem.c / constant(problem) * np.exp(problem.loss.value(point.residual) / problem.c)
    return point.on(lam=min(float(lam), 1e100 * problem.lam)) if problem.lam else None


def _positive_exponent(point: Point) -> Point | None:
    """c·log Σ sᵢexp(+rᵢ²/2c) is convex, and stationary where the lasso weighted by its softmax is."""
    problem: Any = point.problem
    exponents = np.where(problem.row_weights > 0, point.residual**2 / (2 * problem.c), -np.inf)
    weights = problem.row_weights * np.exp(exponents - exponents.max())
    return _on_the_lasso(point, lam=2 * problem.lam, sample_weight=weights / weights.sum())


def _least_squares_loss(point: Point) -> Point:
    return _on_the_lasso(point, lam=2 * point.problem.strength * point.problem.row_weights.sum())


def _on_the_lasso(point: Point, **changes: Any) -> Point:
    arguments = point.problem.arguments() | changes
    del arguments["c"]
    return Point(Lasso(**arguments), point.coef, point.intercept)


ROBUST_CHANGES = (
    *(
        Change("c-scale", f"with {exponent} for exp(−r²/2c){outside}", partial(_other_c, c, lam), MDLasso)
        for c, exponent in ((0.5, "exp(−r²/c)"), (2, "exp(−r²/4c)"))
        for lam, outside in ((c, ""), (1, " in the row weights"))
    ),
    *(
        Change(
            "missing-logarithm",
            f"for the loss {loss}, which has no logarithm",
            partial(_without_logarithm, k),
            MDLasso,
        )
        for loss, k in (
            ("−c·Σ exp(−r²/2c)", lambda problem: problem.c),
            ("−Σ exp(−r²/2c)", lambda problem: 1.0),
            ("−c·mean exp(−r²/2c)", lambda problem: problem.c / problem.row_weights.sum()),
        )
    ),
    Change("exponent-sign", "for c·log Σ exp(+r²/2c), which chases outliers", _positive_exponent, MDLasso),
    Change(None, "for the plain lasso, in which no row is weighted down", _least_squares_loss, MDLasso),
)
