"""Making a failing problem small and round while it keeps failing in the same way."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from lassoref.problems import Problem
from lassoref.problems.columns import dense, dense_floats
from lassoref.problems.inputs import Indices, is_sparse
from lassoref.validation.generation import is_fair, rounded, stored
from lassoref.validation.trials import Bench, Trial
from lassoref.validation.variants import like, rescaled, with_columns, with_data, with_rows

BUDGET = 160  # in calls on small problems; a count, not a time, so that the result is reproducible
_LARGEST_BY_ENTRY = 16
_LONGEST_SHORT_AXIS = 16
Step = Callable[[], Problem | None]


def shrink(trial: Trial, bench: Bench, keeps: Callable[[Trial], bool], budget: float = BUDGET) -> Trial:
    """A trial at least as simple as `trial`, of which `keeps` is still true."""
    fair = is_fair(trial.problem)
    passes = [_plainer, _fewer_columns, _fewer_rows, _fewer_columns, _rounder, _rounder_entries]
    for candidates in (*passes, _fewer_rows, _plainer, _rounder):
        done = 0  # after a success, a pass goes on from where it was
        while budget > 0 and done < len(steps := list(candidates(trial.problem))):
            problem = _built(steps[done], trial.problem)
            done += 1
            if problem is None or bench.settings.skips(problem) or (fair and not is_fair(problem)):
                continue
            attempt = bench.run(problem)
            budget -= 1 + attempt.size / 1000 + 10 * (attempt.reply is None)
            if keeps(attempt):
                done -= problem.shape != trial.problem.shape
                trial = attempt
    return trial


def _built(step: Step, current: Problem) -> Problem | None:
    try:
        problem = step()
    except ValueError:  # such as no row of any weight left
        return None
    return None if problem is None or _state(problem) == _state(current) else problem


def _state(problem: Problem) -> list[Any]:
    X = problem.X
    arrays = [
        np.asarray(value).tolist()
        for name, value in problem.arguments().items()
        if name not in ("X", "groups")
    ]
    layout = getattr(X, "format", None) or X.flags.c_contiguous
    return [
        *arrays,
        dense_floats(X).tolist(),
        X.dtype,
        problem.y.dtype,
        layout,
        problem.norm.block_of.tolist(),
    ]


def _plainer(problem: Problem) -> Iterator[Step]:
    X = problem.X
    yield lambda: problem.replace(X=dense(X))
    yield problem.as_float64
    yield lambda: problem.replace(X=stored(X, is_sparse(X), "C"))
    yield lambda: problem.replace(sample_weight=None)
    yield lambda: problem.replace(weights=None)
    yield lambda: problem.replace(fit_intercept=False)
    yield lambda: rescaled(problem)


def _fewer_columns(problem: Problem) -> Iterator[Step]:
    return (partial(with_columns, problem, kept) for kept in _subsets(problem.shape[1]))


def _fewer_rows(problem: Problem) -> Iterator[Step]:
    return (partial(with_rows, problem, kept) for kept in _subsets(problem.shape[0]))


def _subsets(size: int) -> Iterator[Indices]:
    """What is left after dropping each half, then each quarter, and so on down to single items.

    A long axis loses only its ends, since its length is then probably what matters.
    """
    width = size // 2
    while width:
        if size > _LONGEST_SHORT_AXIS:
            yield from (np.arange(size - width), np.arange(width, size))
            width //= 2
        else:
            for start in range(0, size, width):
                yield np.delete(np.arange(size), slice(start, start + width))
            width = width // 2 if width > 3 else width - 1


def _with_y(problem: Problem, new: Callable[[Any], Any]) -> Problem:
    return problem.replace(y=like(new(problem.y), problem.y))


def _round(values: Any, digits: int) -> Any:
    """To `digits` significant digits of the largest value."""
    values = np.asarray(values, dtype=float)
    largest = np.abs(values).max()
    if not largest:
        return values
    power = int(np.floor(np.log10(largest))) + 1 - digits
    units = np.round(values / 10.0**power)
    return np.array([float(f"{unit:.0f}e{power}") for unit in units.ravel()]).reshape(values.shape) + 0.0


def _rounder(problem: Problem) -> Iterator[Step]:
    for digits, change in product((3, 2, 1), (with_data, _with_y)):
        yield partial(change, problem, partial(_round, digits=digits))
    for name in ("weights", "sample_weight"):
        if (weights := getattr(problem, name)) is not None:
            yield partial(problem.replace, **{name: np.ceil(weights)})
    for name in (problem.tuning, "c"):
        if value := getattr(problem, name, 0):
            for new in (rounded(value, 2), rounded(value, 1), 10.0 ** round(np.log10(value)), 1.0):
                yield partial(problem.replace, **{name: new})


def _rounder_entries(problem: Problem) -> Iterator[Step]:
    if math.prod(problem.shape) > _LARGEST_BY_ENTRY:
        return
    for change, shape in ((with_data, problem.shape), (_with_y, problem.y.shape)):
        for index, limit in product(np.ndindex(shape), (0, 1)):
            yield partial(change, problem, partial(_clipped, index=index, limit=limit))


def _clipped(values: Any, index: tuple[int, ...], limit: int) -> Any:
    values = values.astype(float)
    values[index] = np.clip(values[index], -limit, limit) + 0.0
    return values
