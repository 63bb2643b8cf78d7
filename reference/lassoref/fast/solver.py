"""The entry point: try the routes in order of cost, and say so if none reaches the tolerance."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np

from lassoref.blas_threads import one_blas_pool
from lassoref.fast import express
from lassoref.fast.copies import SparseCopy
from lassoref.fast.dual import settle_free_columns
from lassoref.fast.gap import SMALLEST_MU
from lassoref.fast.quick import solve_quickly
from lassoref.fast.result import ConvergenceWarning, Fit
from lassoref.fast.ridge import solve_ridge
from lassoref.fast.scaled import Estimate, Scaled, peak
from lassoref.problems import MDLasso, Problem, inputs, require_problem
from lassoref.problems.answers import read_start
from lassoref.problems.inputs import Floats

_THREADED_FROM = 2**17  # entries of X, below which only Newton's method gives BLAS work for threads
_SINGLE_FROM = 2**17  # entries of X from which a copy of its columns is kept in single precision


def solve(problem: Problem, tol: float = 1e-10, *, start: Any = None, method: str | None = None) -> Fit:
    """An answer whose duality gap is within the pass rule's allowance at rtol = `tol`.

    Where that cannot be reached, the best answer found comes with a `ConvergenceWarning` that gives its gap.
    `start` is any answer to begin from. Where the minimiser is not unique, the result is near one of them.
    `method` is for an `MDLasso` only.
    """
    require_problem(problem)
    tol = inputs.scalar("tol", tol, positive=True)
    with one_blas_pool() if problem.X.size >= _THREADED_FROM else nullcontext():
        if isinstance(problem, MDLasso):
            from lassoref.fast.md_solve import solve_md

            return solve_md(problem, tol, start, method)
        if method is not None:
            raise ValueError(f"method is only for an MDLasso, got {method!r} for a {type(problem).__name__}")
        fit, allowed = solve_quietly(problem, tol, None if start is None else read_start(problem, start)[0])
    if not fit.converged:
        warnings.warn(
            f"lassoref.fast.solve did not converge: the duality gap is {fit.gap:.3g} on an objective of "
            f"{fit.objective:.6g}, where tol={tol:g} allows {allowed:.3g}. "
            "Use a larger tol, or lassoref.solve for a proved answer.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return fit


def solve_quietly(
    problem: Problem, tol: float, start: Floats | None, polish: bool = False
) -> tuple[Fit, float]:
    """The best fit found, and the gap allowed.

    `polish` is for callers that need accurate coefficients more than a small gap. No step is then taken in
    single precision, a start that would pass is improved all the same, and a ball's gap is forgiven what only
    rounding can explain.
    """
    with np.errstate(all="ignore"):  # an overflow shows as a gap that is not within its allowance
        data = Scaled(problem.as_float64(), tol, polish)
        best = None
        for estimate in _estimates(data, None if start is None else np.ldexp(start, data.coef_power)):
            if best is None or estimate.converged or _rank(estimate) < _rank(best):
                best = estimate
            if estimate.converged:
                break
        assert best is not None
        coef = np.ldexp(best.coef, -data.coef_power)
        coef += 0.0  # no negative zeros
        objective, gap, allowed = np.ldexp(best[2:], -data.objective_power).tolist()
        if abs(data.coef_power) > 500 and not np.allclose(
            np.ldexp(coef, data.coef_power), best.coef, 1e-15, 0
        ):
            raise ValueError("the coefficients leave the range of float64: rescale X or y")
    return Fit(problem, coef, best.intercept / data.y_unit, objective, gap, best.converged), allowed


def _rank(estimate: Estimate) -> float:
    total = estimate.objective + estimate.gap
    return total if total < np.inf else np.inf


def _estimates(data: Scaled, start: Floats | None) -> Iterator[Estimate]:
    last = None
    settle_free_columns(data)
    if data.blur < 1e6 and (data.strength > 0 or data.is_ball):
        if data.is_ridge:
            yield solve_ridge(data, start)
        elif not _is_faint(data):
            for last in _by_working_sets(data, start):
                yield last
    from lassoref.fast.careful import solve_carefully

    yield from solve_carefully(data, last)


def _is_faint(data: Scaled) -> bool:
    """Whether lam is so small that the working sets would fail, or be slower than following the path."""
    c, mu = data.first_correlations, data.strength / 2
    share = 1e-6 if data.is_dense and data.p > data.n and not len(data.group_of) else SMALLEST_MU
    return not data.is_ball and mu < share * peak(c) and mu < share * data.norm.dual(c)


def _by_working_sets(data: Scaled, start: Floats | None) -> Iterator[Estimate]:
    @cache
    def shortcut() -> Estimate | None:
        from lassoref.fast.careful import solve_near_perfect_fit

        return solve_near_perfect_fit(data) if data.p > data.n else None

    first = None
    if start is None and data.strength and express.suits(data):
        first = express.solve_express(data)
    elif not data.polish and data.X.size >= _SINGLE_FROM and (data.is_dense or SparseCopy.is_needed(data)):
        first = solve_quickly(data, start, single=True, shortcut=shortcut)
    if first is not None:
        yield first
        start = first.coef
        if data.is_dense and data.is_well_inside(start):
            return  # the ball is slack, which the residual cannot certify
    yield solve_quickly(data, start, single=False, shortcut=shortcut)
