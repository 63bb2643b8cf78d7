"""The problems of the test vectors, by the mistake that each catches. Changing one makes a new version."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lassoref.problems import GroupBall, Grouped, GroupLasso, Lasso, LassoBall, MDLasso, Problem, Ridge

MISTAKES = {
    "penalty-scale": "The penalty or radius is off by a factor, as when the loss has a 1/2 or a 1/n.",
    "standardized": "The columns are standardised before they are penalised.",
    "intercept-ignored": "No intercept is fitted, though fit_intercept is true.",
    "intercept-penalized": "The intercept is a column of ones that is penalised like the others.",
    "intercept-added": "An intercept is fitted, though fit_intercept is false.",
    "weights-ignored": "The penalty weights are not used.",
    "weights-normalized": "The penalty weights are rescaled to a mean of 1.",
    "zero-weight-excluded": "A penalty weight of 0 removes its columns, instead of leaving them unpenalised.",
    "sample-weight-ignored": "The sample weights are not used.",
    "sample-weight-squared": "Rows are multiplied by their weights, instead of by the square roots.",
    "sample-weight-normalized": "The sample weights are rescaled to a mean of 1.",
    "unweighted-centring": "X and y are centred by their plain means, though the rows are weighted.",
    "nonnegative": "Coefficients are kept from being negative, as by a one-sided threshold.",
    "constant-column-dropped": "A constant column is dropped, though there is no intercept to replace it.",
    "zero-column": "A step divides by the squared length of a column, which is 0.",
    "singular-gram": "XᵀX is inverted on the active columns, two of which are equal.",
    "absolute-tolerance": "The stopping rule ignores the scale of y, and accepts the start when y is tiny.",
    "early-stop": "Iteration stops when the steps are small, with more columns than rows and a small lam.",
    "ties": "A homotopy mishandles columns that enter at the same penalty.",
    "ridge-term": "A ridge term is added to the penalty, as in an elastic net.",
    "slack-ball": "The answer is pushed out to the ball's surface, though least squares lies inside.",
    "projected-least-squares": "Least squares is projected on the ball, which needs orthonormal columns.",
    "group-weights": "Each group has weight 1, instead of the square root of its size.",
    "groups-contiguous": "Groups are taken to be runs of neighbouring columns.",
    "groups-orthonormalized": "Each group's columns are orthonormalised, which changes the penalty.",
    "squared-loss": "Rows are never down-weighted, so that an outlier pulls the fit.",
    "c-scale": "The exponent is −r²/c, instead of −r²/2c.",
    "mean-centring": "The intercept is removed by centring y, whose mean an outlier has moved.",
    "exp-underflow": "exp(−r²/2c) is summed as it stands, and is 0 in every row.",
    "local-minimum": "Descent from zero is reported as global. A local solver may fail this one.",
}

_X = np.array(
    [
        [3, 1, 0, 2],
        [1, 2, -1, 0],
        [0, -1, 2, 1],
        [2, 0, 1, 5],
        [-1, 1, 1, -2],
        [4, 2, 0, 1],
        [1, -2, 3, 4],
        [2, 3, 1, -1],
    ],
    dtype=float,
)
_Y = np.array([6, -1, 5, 10, -3, 5, 12, -1], dtype=float)
_ROW_WEIGHTS = [1, 4, 0.5, 2, 0, 1, 3, 0.25]
_PARAMETERS: dict[type[Problem], dict[str, Any]] = {
    Lasso: {"lam": 8},
    LassoBall: {"t": 2.5},
    GroupLasso: {"lam": 8, "groups": [[0, 1, 2], [3]]},
    GroupBall: {"u": 3, "groups": [[0, 1, 2], [3]]},
    Ridge: {"lam": 8},
    MDLasso: {"lam": 0.25, "c": 16},
}


def cases() -> Iterator[tuple[str, Problem]]:
    for kind in _PARAMETERS:
        for mistake, changes in _changes(kind).items():
            arguments: dict[str, Any] = {"X": _X, "y": _Y, **_PARAMETERS[kind], **changes}
            yield mistake, kind(**arguments)


def _changes(kind: type[Problem]) -> dict[str, dict[str, Any]]:
    """How each problem differs from the plain one."""
    grouped, strength = issubclass(kind, Grouped), _PARAMETERS[kind][kind.tuning]
    shifted = {"y": _Y + 10, "fit_intercept": True}
    changes: dict[str, dict[str, Any]] = {
        "penalty-scale": {},
        "standardized": {"X": _X * [1, 4, 0.5, 1]},
        "intercept-ignored": shifted,
        "intercept-penalized": shifted,
        "intercept-added": {"y": _Y + 2},
        "weights-ignored": {"weights": [0.5, 3] if grouped else [0.5, 3, 1, 2]},
        "weights-normalized": {"weights": [2, 3] if grouped else [2, 3, 2, 4]},
        "sample-weight-ignored": {"sample_weight": _ROW_WEIGHTS},
        "sample-weight-squared": {"sample_weight": _ROW_WEIGHTS},
        "nonnegative": {"y": -_Y},
        "constant-column-dropped": {"X": _with_last_column(2), "y": _Y + 4},
    }
    if kind is not MDLasso:
        changes |= {
            "zero-weight-excluded": {"weights": [1, 0] if grouped else [1, 1, 1, 0]},
            "unweighted-centring": shifted | {"sample_weight": _ROW_WEIGHTS},
            "absolute-tolerance": {
                "y": _Y / 2**30,
                kind.tuning: strength if kind is Ridge else strength / 2**30,
            },
        }
    if kind in (Lasso, GroupLasso, Ridge):
        changes["sample-weight-normalized"] = {"sample_weight": _ROW_WEIGHTS}
    if kind in (Lasso, GroupLasso):
        changes |= {"ridge-term": {}, "zero-column": {"X": _with_last_column(0)}}
    if kind in (LassoBall, GroupBall):
        changes |= {"slack-ball": {kind.tuning: 50}, "projected-least-squares": {}}
    if grouped:
        changes |= {
            "group-weights": {},
            "groups-contiguous": {"groups": [[0, 2], [1, 3]]},
            "groups-orthonormalized": {},
        }
    return changes | _PARTICULAR.get(kind, {})


def _with_last_column(values: Any) -> Any:
    X = _X.copy()
    X[:, -1] = values
    return X


_LINE = np.array([[-2.0], [-1], [-1], [0], [1], [1], [2], [3]])
_WITH_OUTLIER = np.array([-4, -2.5, -1.5, 0.5, 2, 1.5, 44, 6])
_PARTICULAR: dict[type[Problem], dict[str, dict[str, Any]]] = {
    Lasso: {
        "singular-gram": {"X": _with_last_column(_X[:, 0])},
        "early-stop": {"X": _X[:3], "y": _Y[:3], "lam": 2.0**-10},
        "ties": {"X": [[1.0, 0], [0, -1], [-2, 2]], "y": [-1.0, -1, 1], "lam": 0.125},
    },
    MDLasso: {
        "squared-loss": {"X": _LINE, "y": _WITH_OUTLIER},
        "c-scale": {"X": _LINE, "y": np.minimum(_WITH_OUTLIER, 8), "c": 4},
        "mean-centring": {"X": _LINE, "y": _WITH_OUTLIER + 1, "fit_intercept": True},
        "exp-underflow": {"X": [[1.0], [0.5]], "y": [100.0, 120], "lam": 50, "c": 1},
        "local-minimum": {
            "X": [[4.0], [1], [-1], [2], [1]],
            "y": [0.0, 5, -5, 10, 5.5],
            "lam": 0.0625,
            "c": 1,
        },
    },
}
