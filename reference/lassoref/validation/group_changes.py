"""Other problems that group solvers solve by mistake."""

from functools import partial
from typing import Any

import numpy as np

from lassoref.problems import Grouped
from lassoref.problems.columns import dense
from lassoref.validation.changes import Change, default_weights, given_weights
from lassoref.validation.stationarity import Point

_LARGEST_DENSE = 2_000_000  # entries of X, for the one change that must fill in a sparse matrix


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
    X = dense(problem.X).copy()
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


GROUP_CHANGES = (
    Change(
        "weights-ignored",
        "with 1 for each group's given weight",
        given_weights(lambda w, size: size**0),
        Grouped,
    ),
    Change(
        "group-weights",
        "with each group weighted by 1, not √|g|",
        default_weights(lambda w, size: size**0),
        Grouped,
        True,
    ),
    Change(
        "group-weights",
        "with each group weighted by |g|, not √|g|",
        default_weights(lambda w, size: size),
        Grouped,
    ),
    Change(
        "group-weights", "with each group weighted by 1/√|g|", default_weights(lambda w, size: 1 / w), Grouped
    ),
    Change(
        "group-weights",
        "with the given weights multiplied by √|g|, which they should replace",
        given_weights(lambda w, size: w * np.sqrt(size)),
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
    *(
        Change(None, "with every column in a group of its own", partial(_ungrouped, w), Grouped)
        for w in (False, True)
    ),
)
