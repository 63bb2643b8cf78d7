"""Other problems that solvers solve by mistake. Each change gives None where it cannot apply."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lassoref.problems import Grouped, Problem
from lassoref.problems.inputs import Floats, is_sparse
from lassoref.validation.stationarity import Point

Apply = Callable[[Point], Point | None]
NewWeights = Callable[[Floats, Floats], Floats]  # from the penalty weights and the blocks' sizes


@dataclass(frozen=True, eq=False)
class Change:
    code: str | None  # None for a mistake that has no code, and is told in a note
    phrase: str  # completes "the answer is optimal …"
    apply: Apply
    kind: Any = Problem
    common: bool = False  # worth trying together with another change
    about_intercept: bool = False  # so that it shows even when every coefficient is zero


def _without_intercept(point: Point) -> Point | None:
    """The intercept is zero, or was fitted only after the coefficients."""
    if not point.problem.fit_intercept or (point.intercept and not point.has_best_intercept):
        return None
    return Point(point.problem.replace(fit_intercept=False), point.coef, None)


def _with_intercept(point: Point) -> Point | None:
    if point.problem.fit_intercept:
        return None
    return Point(point.problem.replace(fit_intercept=True), point.coef, point.intercept or None)


def intercept_as_column(point: Point, weight: float) -> Point:
    problem = point.problem
    rows, columns = problem.shape
    if is_sparse(problem.X):
        from scipy.sparse import hstack

        X = hstack([problem.X, np.ones((rows, 1))], format="csc")
    else:
        X = np.column_stack([problem.X, np.ones(rows)])
    groups = {"groups": [*problem.groups, [columns]]} if isinstance(problem, Grouped) else {}
    weights = np.append(problem.norm.weights, weight)
    wider = problem.replace(X=X, weights=weights, fit_intercept=False, feature_names=None, **groups)
    return Point(wider, np.append(point.coef, _intercept(point)), None)


def _intercept(point: Point) -> float:
    if point.intercept is not None:
        return point.intercept
    return float(np.mean(point.problem.residual(point.coef) - point.residual))


def _penalised_intercept(point: Point) -> Point | None:
    problem = point.problem
    return intercept_as_column(point, 1.0) if problem.fit_intercept and point.intercept is not None else None


def _best_intercept(point: Point) -> Point | None:
    given = point.problem.fit_intercept and point.intercept is not None
    return Point(point.problem, point.coef, None) if given else None


def _held_intercept(point: Point) -> Point | None:
    problem = point.problem
    if not (problem.fit_intercept and point.intercept):
        return None
    return Point(problem.replace(y=problem.y - point.intercept, fit_intercept=False), point.coef, None)


def _centred_without_weights(point: Point) -> Point | None:
    problem = point.problem
    if not problem.fit_intercept or problem.sample_weight is None or is_sparse(problem.X):
        return None
    X, y = problem.X - problem.X.mean(axis=0), problem.y - problem.y.mean()
    return Point(problem.replace(X=X, y=y, fit_intercept=False), point.coef, None)


def _row_weights(new: Callable[[Floats], Floats], point: Point) -> Point | None:
    given = point.problem.sample_weight
    return None if given is None else point.on(sample_weight=new(given))


def given_weights(new: NewWeights) -> Apply:
    return partial(_penalty_weights, True, new)


def default_weights(new: NewWeights) -> Apply:
    return partial(_penalty_weights, False, new)


def _penalty_weights(given: bool, new: NewWeights, point: Point) -> Point | None:
    """Applies only if the user gave weights or, with `given` false, only if not."""
    norm = point.problem.norm
    if given != (point.problem.weights is not None):
        return None
    weights = new(norm.weights, np.bincount(norm.block_of).astype(float))
    return None if np.array_equal(weights, norm.weights) else point.on(weights=weights)


def _times(X: Any, factors: Floats) -> Any:
    return X.multiply(factors).tocsc() if is_sparse(X) else X * factors


def _standardized(spread: str, weighted: bool, mapped_back: bool, point: Point) -> Point | None:
    problem = point.problem
    if not weighted and problem.sample_weight is None:
        return None
    rows = problem.shape[0]
    total = problem.row_weights.sum() if weighted else rows
    mean_square, variance = (point if weighted else point.on(sample_weight=None)).moments
    scale = np.sqrt(
        {
            "standard deviation": variance,
            "standard deviation (divisor n − 1)": variance * rows / max(rows - 1, 1),
            "length after centring": variance * total,
            "root mean square": mean_square,
            "length": mean_square * total,
        }[spread]
    )
    scale[scale == 0] = 1
    scaled = problem.replace(X=_times(problem.X, 1 / scale))
    return (
        Point(scaled, point.coef * scale, point.intercept) if mapped_back else Point(scaled, point.coef, None)
    )


def _nonnegative(point: Point) -> Point | None:
    """Under β ≥ 0, a column at zero that pulls below zero might as well be absent."""
    held = ~point.active & (point.pull < 0)
    if (point.coef[point.active] < 0).any() or not held.any():
        return None
    return point.on(X=_times(point.problem.X, 1.0 - held))


def _without_constant_columns(point: Point) -> Point | None:
    if not point.constant.any() or point.coef[point.constant].any():
        return None
    return point.on(X=_times(point.problem.X, 1.0 - point.constant))


def _standardizations() -> list[Change]:
    sd, sample_sd = "standard deviation", "standard deviation (divisor n − 1)"
    forms = [
        (spread, True, True)
        for spread in (sd, sample_sd, "length after centring", "root mean square", "length")
    ]
    forms += [(sd, False, True), (sample_sd, False, True), ("length", False, True)]
    forms += [(sd, True, False), (sd, False, False), (sample_sd, True, False), ("length", True, False)]
    return [
        Change(
            "standardized",
            f"with each column divided by its {'' if weighted else 'unweighted '}{spread}"
            + ("" if back else ", and the coefficients left in those units"),
            partial(_standardized, spread, weighted, back),
            common=number == 0,
        )
        for number, (spread, weighted, back) in enumerate(forms)
    ]


_InterceptChange = partial(Change, about_intercept=True)

CHANGES = (
    _InterceptChange("intercept-ignored", "without an intercept", _without_intercept, common=True),
    _InterceptChange(
        "intercept-penalized",
        "with the intercept penalised like a coefficient",
        _penalised_intercept,
        common=True,
    ),
    _InterceptChange(
        "intercept-added", "with an intercept (which was not asked for)", _with_intercept, common=True
    ),
    Change(
        "sample-weight-ignored",
        "without the sample weights",
        partial(_row_weights, np.ones_like),
        common=True,
    ),
    Change(
        "weights-ignored",
        "without the penalty weights",
        given_weights(lambda w, size: np.sqrt(size)),
        common=True,
    ),
    *_standardizations(),
    Change("nonnegative", "with the coefficients constrained to be nonnegative", _nonnegative, common=True),
    Change(
        None,
        "with the sample weights squared, as when rows are scaled by s and not √s",
        partial(_row_weights, np.square),
    ),
    Change(None, "with the square roots of the sample weights", partial(_row_weights, np.sqrt)),
    Change(None, "with sample weights of zero read as one", partial(_row_weights, lambda s: s + (s == 0))),
    Change(None, "with penalty weights of zero read as one", given_weights(lambda w, size: w + (w == 0))),
    Change(None, "with the penalty weights squared", given_weights(lambda w, size: w**2)),
    Change(None, "with the square roots of the penalty weights", given_weights(lambda w, size: np.sqrt(w))),
    Change(
        None,
        "with the penalty weights inverted",
        given_weights(lambda w, size: 1 / np.where(w > 0, w, np.inf)),
    ),
    Change(None, "without the constant columns, though there is no intercept", _without_constant_columns),
    Change(None, "with X and y centred by their unweighted means", _centred_without_weights),
    _InterceptChange(
        None,
        "once its intercept is replaced by the best one, so only the intercept is wrong",
        _best_intercept,
    ),
    _InterceptChange(
        None, "with the intercept held at the value returned, which is not the best", _held_intercept
    ),
)
