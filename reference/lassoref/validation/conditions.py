"""Broken optimality conditions, in floats. It describes a verdict and decides nothing."""

from dataclasses import dataclass

import numpy as np

from lassoref.problems import Grouped, Problem, Ridge
from lassoref.problems.columns import column_peaks
from lassoref.problems.inputs import Floats

_ROUNDING = 1e-12  # a condition that holds to this share of its terms is not reported


@dataclass(frozen=True)
class Violation:
    """The condition "the loss's pull equals the penalty's, or is at most that at zero", broken by `size`."""

    feature: str
    size: float
    sentence: str

    def __str__(self) -> str:
        return self.sentence


def worst_violation(problem: Problem, coef: Floats, intercept: float, multiplier: float) -> Violation | None:
    """The coefficient, group or intercept whose condition is broken most, whatever the columns' units."""
    problem = problem.as_float64()
    norm = problem.norm
    with np.errstate(all="ignore"):
        derivative = problem.loss.derivative(problem.residual(coef, intercept))
        imbalance = derivative.sum() * problem.fit_intercept
        # A wrong intercept is charged to the intercept, not to every column with a mean.
        pulls = problem.X.T @ (derivative - imbalance * problem.row_weights / problem.row_weights.sum())
        sizes, limits = norm.sizes(coef), multiplier * norm.weights
        directions = (
            2 * coef if isinstance(problem, Ridge) else coef / np.where(sizes, sizes, 1)[norm.block_of]
        )
        wanted = limits[norm.block_of] * directions
        at_kink = (sizes == 0) & (not isinstance(problem, Ridge))
        gaps = np.nan_to_num(np.maximum(norm.sizes(pulls - wanted) - limits * at_kink, 0))
        scores = np.nan_to_num(gaps / norm.sizes(column_peaks(problem.X)))
    block = int(np.argmax(scores))
    if max(abs(imbalance), scores[block]) <= _ROUNDING * np.abs(derivative).sum():
        return None
    if abs(imbalance) > scores[block]:
        sentence = f"the intercept: the loss pulls it by {imbalance:.6g}, which should be 0"
        return Violation("(intercept)", float(abs(imbalance)), sentence)

    members = norm.members(block)
    name = ", ".join(problem.name(j) for j in members[:4]) + (", …" if len(members) > 4 else "")
    name = f"group ({name})" if isinstance(problem, Grouped) else name
    if at_kink[block]:
        pull = norm.sizes(pulls)[block]
        detail = f"it is zero, but the loss pulls it by {pull:.6g}, above the limit of {limits[block]:.6g}"
    elif len(members) == 1:
        detail = (
            f"the loss pulls it by {pulls[members[0]]:.6g}, which should be {wanted[members[0]] + 0.0:.6g}"
        )
    else:
        detail = f"the loss's pull should be {limits[block]:.6g} along its coefficients"
    return Violation(name, float(gaps[block]), f"{name}: {detail} (off by {gaps[block]:.3g})")
