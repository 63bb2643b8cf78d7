"""A local minimiser of the MD-Lasso in floats: descent on a working set of columns, then Newton's method."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassoref.fast.md_block import Block, State, weighted_median
from lassoref.fast.md_curvature import TooLarge
from lassoref.fast.md_escape import TIE, escape
from lassoref.fast.md_gradient import gradient_descent
from lassoref.fast.md_newton import enter, newton
from lassoref.fast.result import ConvergenceWarning, Fit
from lassoref.problems import MDLasso
from lassoref.problems.answers import read_start
from lassoref.problems.inputs import Floats, Indices
from lassoref.problems.md_lasso import RowWeighted

METHODS = ("reweight", "gradient")
_FEWEST_COLUMNS = 48  # added to a working set at once
_ROUGHLY = 1e-2, 4  # tolerance and reweightings, while columns are still missing
_REWEIGHTINGS = 40  # before Newton's method takes over
_PATIENCE = 4  # rounds in a row that may gain nothing beyond rounding


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDFit(Fit, RowWeighted):
    """`gap` is the relative KKT residual or, if larger, the share of the objective that Newton would gain."""

    row_weights: Floats  # π: how much each row counts in the fit
    gradient_steps: int = 0

    def __str__(self) -> str:
        size = f"{self.effective_sample_size:.1f} of {len(self.row_weights)} rows"
        return f"{super().__str__()}\nThe effective sample size is {size}. Other minima may be lower."


def solve_md(problem: MDLasso, tol: float = 1e-10, start: Any = None, method: str | None = None) -> MDFit:
    """The local minimiser that descent reaches from `start`, or from zero and the median of y.

    Gradient descent cannot tell a saddle from a minimum, and crawls on collinear columns. So its answer goes
    through the default method's last stage, which leaves a minimiser where it is and otherwise carries on.
    """
    if method is not None and method not in METHODS:
        raise ValueError(f"method must be 'reweight' or 'gradient' for an MDLasso, got {method!r}")
    data = problem.as_float64()
    coef, intercept = (np.zeros(data.shape[1]), None) if start is None else read_start(data, start)
    with np.errstate(all="ignore"):  # overflow shows in the gap, and is reported once
        if not data.fit_intercept:
            intercept = 0.0
        elif intercept is None:
            intercept = weighted_median(_residual(data, coef, 0.0), data.row_weights)
        steps = 0
        if method == "gradient":
            coef, intercept, steps = gradient_descent(data, coef, intercept, tol)
        state, gap, trouble = _minimise(data, coef, intercept, tol)
        coef, intercept = state.block.answer(state.point)
        objective = data.loss.value(state.residual) + float(state.block.penalty @ np.abs(state.point))
    if trouble:
        message = f"the MD-Lasso solver stopped at a gap of {gap:.3g} (tol={tol:g}): {trouble}"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return MDFit(
        problem, coef, intercept, objective, gap, not trouble, row_weights=state.pi, gradient_steps=steps
    )


def _residual(problem: MDLasso, coef: Floats, intercept: float) -> Floats:
    return problem.residual(coef, intercept) if coef.any() else problem.y - intercept


def _minimise(problem: MDLasso, coef: Floats, intercept: float, tol: float) -> tuple[State, float, str]:
    """The point reached, its gap, and what went wrong if anything did."""
    residual = _residual(problem, coef, intercept)
    needed = np.flatnonzero((coef != 0) | (problem.lam * problem.norm.weights == 0))
    pressure = _pressure(problem, problem.loss.derivative(residual), needed)
    block = Block(problem, _widen(needed, pressure, len(needed)), residual)
    state = State(block, block.point(coef, intercept))
    idle, gap, lowest = 0, np.inf, np.inf
    for _ in range(1000 + 10 * min(problem.shape)):
        state = _descend(state, *_ROUGHLY)
        if wider := _with_missing_columns(state):
            state = wider
            continue
        state = _descend(state, tol / 100, _REWEIGHTINGS)
        state.block.require_in_range()
        if not np.isfinite(state.value + state.gradient.sum()):
            raise ValueError("the MD-Lasso's arithmetic overflows on these data; rescale X and y")
        try:
            state, promise, convex = newton(state, tol)
            if wider := _with_missing_columns(state):
                state = wider
                continue
            gap = max(float(state.violations.max()), promise)
            idle = 0 if state.value < lowest - state.noise else idle + 1
            lowest = min(lowest, state.value)
            if gap > tol and idle < _PATIENCE:
                continue
            lower = enter(state, tol) or escape(state, convex)
        except TooLarge:
            reason = f"with {len(state.face)} coefficients in play it cannot rule out a saddle; raise lam"
            return state, float(state.violations.max()), reason
        if lower is None:
            return state, gap, "" if gap <= tol else "rounding hides any further progress"
        state, idle = lower, 0
    return state, gap, "it ran out of iterations"


def _descend(state: State, tol: float, rounds: int) -> State:
    block, point = state.block, state.point.copy()
    block.descend(point, block.penalty, block.problem.c, block.log_weight, tol, rounds)
    return State(block, point)


def _pressure(problem: MDLasso, pull: Floats, inside: Indices) -> Floats:
    """|gradient| over penalty for each column that is not `inside`; above 1, the column wants to enter."""
    pressure = np.abs(pull @ problem.X) / (problem.lam * problem.norm.weights)
    pressure[inside] = -1.0
    return pressure


def _widen(columns: Indices, pressure: Floats, support: int) -> Indices:
    count = max(_FEWEST_COLUMNS, support, len(columns) // 2)
    if len(columns) + 2 * count >= len(pressure):
        return np.arange(len(pressure))
    return np.sort(np.concatenate([columns, np.argpartition(pressure, -count)[-count:]]))


def _with_missing_columns(state: State) -> State | None:
    """The same point on a wider block, if a column outside its own wants to enter."""
    block, problem = state.block, state.block.problem
    if len(block.columns) == problem.shape[1]:
        return None
    # Otherwise what is left of the intercept's gradient would be multiplied by each column's offset.
    pull = state.pull - state.pi * state.pull.sum() if problem.fit_intercept else state.pull
    pressure = _pressure(problem, pull, block.columns)
    if pressure.max() < 1 - TIE:
        return None
    wider = Block(problem, _widen(block.columns, pressure, len(state.face)), state.residual)
    return State(wider, wider.point(*block.answer(state.point)))
