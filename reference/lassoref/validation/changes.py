"""Other problems that solvers solve by mistake. Each change gives None where it cannot apply."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lassoref.problems import Grouped, Lasso, MDLasso, Problem
from lassoref.problems.inputs import Floats, is_sparse
from lassoref.validation.stationarity import Point, squares

_LARGEST_DENSE = 2_000_000  # entries of X, for the one change that must fill in a sparse matrix


@dataclass(frozen=True, eq=False)
class Change:
    code: str | None  # None for a mistake that has no code, and is told in a note
    phrase: str  # completes "the answer is optimal …"
    apply: Callable[[Point], Point | None]
    kind: Any = Problem
    common: bool = False  # worth trying together with another change

    @property
    def tells_on_zero(self) -> bool:
        """Whether it shows in the intercept, when every coefficient is zero."""
        return "intercept" in self.phrase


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


def _penalty_weights(given: bool, new: Callable[[Floats, Floats], Floats], point: Point) -> Point | None:
    """Replace the weights by `new(weights, block sizes)`, if the user gave some or if not."""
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
    s = problem.row_weights if weighted else np.ones(problem.shape[0])
    rows, mean_square = len(s), squares(problem.X, s / s.sum())
    variance = mean_square - (problem.X.T @ s / s.sum()) ** 2
    variance[variance < 1e-13 * mean_square] = 0
    scale = np.sqrt(
        {
            "standard deviation": variance,
            "standard deviation (divisor n − 1)": variance * rows / max(rows - 1, 1),
            "length after centring": variance * s.sum(),
            "root mean square": mean_square,
            "length": mean_square * s.sum(),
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


def _contiguous(ordered: bool, point: Point) -> Point | None:
    problem: Any = point.problem
    order = (
        np.argsort([group.min() for group in problem.groups]) if ordered else np.arange(len(problem.groups))
    )
    labels = np.repeat(order, [len(problem.groups[number]) for number in order])
    if np.array_equal(labels, problem.norm.block_of):
        return None
    return point.on(groups=[np.flatnonzero(labels == number) for number in range(len(order))])


def _runs(point: Point) -> Point | None:
    problem = point.problem
    labels = np.cumsum(np.diff(problem.norm.block_of, prepend=-1) != 0)
    if problem.weights is not None or labels[-1] == len(problem.norm.weights):
        return None
    return point.on(groups=labels)


def _equal_blocks(point: Point) -> Point | None:
    problem: Any = point.problem
    labels = np.arange(problem.shape[1]) // len(problem.groups[0])
    if problem.weights is not None or np.array_equal(labels, problem.norm.block_of):
        return None
    return point.on(groups=labels)


def _ungrouped(weighted: bool, point: Point) -> Point | None:
    problem = point.problem
    columns = problem.shape[1]
    if len(problem.norm.weights) == columns:
        return None
    return point.on(groups=np.arange(columns), weights=problem.norm.column_weights if weighted else None)


def _orthonormalized(unit: bool, weighted: bool, point: Point) -> Point | None:
    """Each group's columns become orthogonal, of length 1 or √n, and keep their span."""
    problem: Any = point.problem
    if problem.shape[0] * problem.shape[1] > _LARGEST_DENSE or (
        not weighted and problem.sample_weight is None
    ):
        return None
    X = problem.X.toarray() if is_sparse(problem.X) else problem.X.copy()
    s = problem.row_weights if weighted else np.ones(len(X))
    if problem.fit_intercept:
        X -= s @ X / s.sum()
    root, coef = np.sqrt(s if unit else s / s.sum())[:, None], point.coef.copy()
    for group in problem.groups:
        _, singular, axes = np.linalg.svd(root * X[:, group], full_matrices=False)
        kept = singular > 1e-10 * singular[0]
        singular, axes = singular[kept], axes[kept]
        X[:, group] = X[:, group] @ (axes.T / singular) @ axes
        coef[group] = (axes.T * singular) @ axes @ coef[group]
    return Point(problem.replace(X=X), coef, None)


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
    arguments = problem.arguments() | {"lam": 2 * problem.lam, "sample_weight": weights / weights.sum()}
    del arguments["c"]
    return Point(Lasso(**arguments), point.coef, point.intercept)


def _least_squares_loss(point: Point) -> Point:
    problem: Any = point.problem
    arguments = problem.arguments() | {"lam": 2 * problem.lam * problem.row_weights.sum()}
    del arguments["c"]
    return Point(Lasso(**arguments), point.coef, point.intercept)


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


_given, _default = partial(partial, _penalty_weights, True), partial(partial, _penalty_weights, False)

CHANGES = (
    Change("intercept-ignored", "without an intercept", _without_intercept, common=True),
    Change(
        "intercept-penalized",
        "with the intercept penalised like a coefficient",
        _penalised_intercept,
        common=True,
    ),
    Change("intercept-added", "with an intercept, which was not asked for", _with_intercept, common=True),
    Change(
        "sample-weight-ignored",
        "without the sample weights",
        partial(_row_weights, np.ones_like),
        common=True,
    ),
    Change(
        "weights-ignored", "without the penalty weights", _given(lambda w, size: np.sqrt(size)), common=True
    ),
    Change(
        "weights-ignored", "with 1 for each group's given weight", _given(lambda w, size: size**0), Grouped
    ),
    Change(
        "group-weights",
        "with each group weighted by 1, not √|g|",
        _default(lambda w, size: size**0),
        Grouped,
        True,
    ),
    Change(
        "group-weights", "with each group weighted by |g|, not √|g|", _default(lambda w, size: size), Grouped
    ),
    Change("group-weights", "with each group weighted by 1/√|g|", _default(lambda w, size: 1 / w), Grouped),
    Change(
        "group-weights",
        "with the given weights multiplied by √|g|, which they should replace",
        _given(lambda w, size: w * np.sqrt(size)),
        Grouped,
    ),
    Change(
        "groups-contiguous",
        "with the groups as consecutive blocks of columns",
        partial(_contiguous, False),
        Grouped,
        True,
    ),
    Change(
        "groups-contiguous",
        "with the groups as consecutive blocks, in order of their first columns",
        partial(_contiguous, True),
        Grouped,
    ),
    Change(
        "groups-contiguous", "with each run of neighbouring columns of a group as a group", _runs, Grouped
    ),
    Change(
        "groups-contiguous", "with consecutive groups, all of the first one's size", _equal_blocks, Grouped
    ),
    *(
        Change(
            "groups-orthonormalized",
            f"with each group's columns made orthogonal, of length {'1' if unit else '√n'}",
            partial(_orthonormalized, unit, weighted),
            Grouped,
        )
        for weighted in (True, False)
        for unit in (False, True)
    ),
    *_standardizations(),
    Change("nonnegative", "with the coefficients constrained to be nonnegative", _nonnegative, common=True),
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
    Change(
        None,
        "with the sample weights squared, as when rows are scaled by s and not √s",
        partial(_row_weights, np.square),
    ),
    Change(None, "with the square roots of the sample weights", partial(_row_weights, np.sqrt)),
    Change(None, "with sample weights of zero read as one", partial(_row_weights, lambda s: s + (s == 0))),
    Change(None, "with penalty weights of zero read as one", _given(lambda w, size: w + (w == 0))),
    Change(None, "with the penalty weights squared", _given(lambda w, size: w**2)),
    Change(None, "with the square roots of the penalty weights", _given(lambda w, size: np.sqrt(w))),
    Change(None, "with the penalty weights inverted", _given(lambda w, size: 1 / np.where(w > 0, w, np.inf))),
    Change(None, "with X and y centred by their unweighted means", _centred_without_weights),
    Change(
        None,
        "once its intercept is replaced by the best one, so only the intercept is wrong",
        _best_intercept,
    ),
    Change(None, "with the intercept held at the value returned, which is not the best", _held_intercept),
    *(
        Change(None, "with every column in a group of its own", partial(_ungrouped, w), Grouped)
        for w in (False, True)
    ),
)
