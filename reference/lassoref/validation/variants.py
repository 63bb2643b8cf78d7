"""Variants of a failing problem, each without one awkward property. One that passes locates the fault."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lassoref.problems import Ball, Grouped, MDLasso, Problem, Ridge
from lassoref.problems.columns import dense, dense_floats
from lassoref.problems.inputs import Floats, is_sparse
from lassoref.validation.generation import stored
from lassoref.validation.traits import order_of


@dataclass(frozen=True, eq=False)
class Variant:
    phrase: str  # completes "the solver passes …"
    apply: Callable[[Any], Problem | None]
    eases: bool = False  # it also helps a sound method to converge, so a cure is no sign of a bug


def with_data(problem: Problem, new: Callable[[Floats], Any], **changes: Any) -> Problem:
    """`problem` with `new(X)`, stored as X was, and of X's type where the values allow."""
    X = like(new(dense_floats(problem.X)), problem.X)
    return problem.replace(X=stored(X, is_sparse(problem.X), order_of(problem.X)), **changes)


def like(values: Any, model: Any) -> Any:
    """`values` in the type of `model`, unless that is an integer type which cannot hold them."""
    whole = np.array_equal(values, np.round(values)) and np.abs(values).max() < 2**53
    return values.astype(model.dtype) if model.dtype.kind == "f" or whole else values


def with_columns(problem: Problem, kept: Any) -> Problem:
    """`problem` on the columns `kept`, in that order."""
    changes: dict[str, Any] = {}
    blocks = kept
    if isinstance(problem, Grouped):
        place = np.full(problem.shape[1], -1)
        place[kept] = np.arange(len(kept))
        groups = [place[group][place[group] >= 0] for group in problem.groups]
        blocks = [number for number, group in enumerate(groups) if len(group)]
        changes["groups"] = [groups[number] for number in blocks]
    if problem.weights is not None:
        changes["weights"] = problem.weights[blocks]
    return with_data(problem, lambda X: X[:, kept], **changes)


def with_rows(problem: Problem, kept: Any) -> Problem:
    weights = None if problem.sample_weight is None else problem.sample_weight[kept]
    return with_data(problem, lambda X: X[kept], y=problem.y[kept], sample_weight=weights)


def rescaled(problem: Problem) -> Problem | None:
    """The same problem in units that bring X and y near 1, if either is two powers of ten away."""
    powers = [round(np.log10(np.abs(data).max() or 1) - 0.3) for data in (dense_floats(problem.X), problem.y)]
    if max(map(abs, powers)) < 2:
        return None
    x, y = 10.0 ** np.array(powers)
    unit = y / x if isinstance(problem, Ball) else x * x if isinstance(problem, Ridge) else x * y
    changes = {problem.tuning: problem.strength / unit}
    if isinstance(problem, MDLasso):
        changes["c"] = problem.c / y**2
    return with_data(problem, lambda X: X / x, y=like(problem.y / y, problem.y), **changes)


def _stored_as(problem: Problem, sparse: bool | None = None, order: str | None = None) -> Problem | None:
    now = is_sparse(problem.X), order_of(problem.X)
    new = now[0] if sparse is None else sparse, order or now[1]
    return None if new == now else problem.replace(X=stored(dense(problem.X), *new))


def _positive(name: str, problem: Problem) -> Problem | None:
    weights = getattr(problem, name)
    return None if weights is None or weights.all() else problem.replace(**{name: weights + (weights == 0)})


def _without(name: str, problem: Problem) -> Problem | None:
    return None if getattr(problem, name) is None else problem.replace(**{name: None})


def _without_flat_columns(problem: Problem) -> Problem | None:
    varies = np.ptp(dense_floats(problem.X), axis=0) > 0
    return with_columns(problem, np.flatnonzero(varies)) if varies.any() and not varies.all() else None


def _untied(problem: Problem) -> Problem | None:
    X, y = dense_floats(problem.X), problem.y.astype(float)
    pulls = np.abs(X.T @ y)
    if len(np.unique(np.abs(X))) > 0.6 * X.size and len(np.unique(pulls.round(9))) == len(pulls):
        return None
    noise = np.random.default_rng(0).uniform(-0.02, 0.02, (len(X), X.shape[1] + 1))
    moved = y + noise[:, -1] * (np.abs(y).max() or 1)
    return with_data(problem, lambda X: X + noise[:, :-1] * (np.abs(X).max() or 1), y=like(moved, problem.y))


def _sorted_groups(problem: Problem) -> Problem | None:
    if not isinstance(problem, Grouped):
        return None
    order = np.concatenate(problem.groups)
    return with_columns(problem, order) if (np.diff(order) < 0).any() else None


def _centred(problem: Problem) -> Problem | None:
    return with_data(problem, lambda X: X - X.mean(axis=0)) if problem.shape[0] > 1 else None


def _penalised(problem: Problem) -> Problem | None:
    if problem.strength > 0:
        return None
    size = float(np.abs(dense_floats(problem.X).T @ problem.y).max()) / 100 or 1.0
    return problem.replace(**{problem.tuning: size})


def _with_spare_column(problem: Problem) -> Problem:
    rows, columns = problem.shape
    changes: dict[str, Any] = {"groups": [*problem.groups, [columns]]} if isinstance(problem, Grouped) else {}
    if problem.weights is not None:
        changes["weights"] = np.append(problem.weights, 1)
    return with_data(problem, lambda X: np.column_stack([X, np.zeros(rows)]), **changes)


def _with_more_rows(problem: Problem) -> Problem | None:
    rows, columns = problem.shape
    if rows > columns:
        return None
    longer = with_rows(problem, np.arange(columns + 2) % rows)
    factors = np.random.default_rng(0).integers(2, 9, longer.shape)
    factors[:rows] = 1
    return with_data(longer, lambda X: X * factors)


VARIANTS = (
    Variant("with X dense instead of sparse", partial(_stored_as, sparse=False)),
    Variant(
        "with the data as float64",
        lambda problem: None if problem.as_float64() is problem else problem.as_float64(),
    ),
    Variant("with X stored by rows (C order, or CSR)", partial(_stored_as, order="C")),
    Variant("with X stored by columns (Fortran order, or CSC)", partial(_stored_as, order="F")),
    Variant("with no penalty weight zero", partial(_positive, "weights")),
    Variant("with no sample weight zero", partial(_positive, "sample_weight")),
    Variant("without the penalty weights", partial(_without, "weights")),
    Variant("without the sample weights", partial(_without, "sample_weight")),
    Variant(
        "without the intercept",
        lambda problem: problem.replace(fit_intercept=False) if problem.fit_intercept else None,
    ),
    Variant("with the columns sorted by group", _sorted_groups),
    Variant("with X and y rescaled to about 1, as if some tolerance were absolute", rescaled, eases=True),
    Variant("without the zero or constant columns", _without_flat_columns),
    Variant("with a lam or radius above zero", _penalised),
    Variant("without the ties (X and y moved by 2% at most)", _untied),
    Variant("with a last column of zeros added", _with_spare_column),
    Variant("with rows added until they outnumber the columns", _with_more_rows),
    Variant("with the sign of y reversed", lambda problem: problem.replace(y=-problem.y)),
    Variant("with the columns centred", _centred, eases=True),
)
