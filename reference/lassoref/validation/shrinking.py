"""Making a failing problem small and round while it keeps failing in the same way."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from lassoref.problems import Problem
from lassoref.problems.columns import dense, dense_floats
from lassoref.problems.inputs import is_sparse
from lassoref.validation.generation import is_fair, rounded, stored
from lassoref.validation.trials import Bench, Trial
from lassoref.validation.variants import like, rescaled, with_columns, with_data, with_rows

BUDGET = 160  # in calls on small problems; a count, not a time, so that the result is reproducible
_LARGEST_BY_ENTRY = 16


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


Step = Callable[[], Problem | None]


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


def _removals(size: int) -> Iterator[Any]:
    """What is left after dropping each half, then each quarter, and so on down to single items."""
    width = size // 2
    while width:
        for start in range(0, size, width):
            yield np.delete(np.arange(size), slice(start, start + width))
        width = width // 2 if width > 3 else width - 1


def _fewer_columns(problem: Problem) -> Iterator[Step]:
    for kept in _bounded(problem.shape[1]):
        yield lambda kept=kept: with_columns(problem, kept)  # type: ignore[misc]


def _fewer_rows(problem: Problem) -> Iterator[Step]:
    for kept in _bounded(problem.shape[0]):
        yield lambda kept=kept: with_rows(problem, kept)  # type: ignore[misc]


def _bounded(size: int) -> list[Any]:
    """Two tries at each width for a long axis, whose length is then probably what matters."""
    if size <= 16:
        return list(_removals(size))
    widths = [size >> shift for shift in range(1, size.bit_length())]
    return [kept for width in widths for kept in (np.arange(size - width), np.arange(width, size))]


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
    for digits in (3, 2, 1):
        yield lambda digits=digits: with_data(problem, lambda X: _round(X, digits))  # type: ignore[misc]
        yield lambda digits=digits: problem.replace(y=like(_round(problem.y, digits), problem.y))  # type: ignore[misc]
    for name in ("weights", "sample_weight"):
        weights = getattr(problem, name)
        yield lambda name=name, weights=weights: (  # type: ignore[misc]
            None if weights is None else problem.replace(**{name: np.ceil(weights)})
        )
    for name in (problem.tuning, "c"):
        if value := getattr(problem, name, 0):
            for new in (rounded(value, 2), rounded(value, 1), 10.0 ** round(np.log10(value)), 1.0):
                yield lambda name=name, new=new: problem.replace(**{name: new})  # type: ignore[misc]


def _rounder_entries(problem: Problem) -> Iterator[Step]:
    rows, columns = problem.shape
    if rows * columns > _LARGEST_BY_ENTRY:
        return

    def simpler(values: Any, index: Any, target: int) -> Any:
        values = values.astype(float)
        values[index] = np.sign(values[index]) * min(abs(values[index]), target) + 0.0
        return values

    for index, target in product(product(range(rows), range(columns)), (0, 1)):
        yield lambda at=index, to=target: with_data(problem, lambda X: simpler(X, at, to))  # type: ignore[misc]
    for row, target in product(range(rows), (0, 1)):
        yield lambda at=row, to=target: problem.replace(  # type: ignore[misc]
            y=like(simpler(problem.y, at, to), problem.y)
        )
