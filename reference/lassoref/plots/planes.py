"""The plane of two coefficients, with all others held at the answer's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lassoref.plots.style import LITERAL, RED, label, legend_below, problem_of, solved
from lassoref.problems import Problem, Ridge
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices

Columns = Sequence[int | str] | None


@dataclass(frozen=True, eq=False)
class Plane:
    problem: Problem
    coef: Floats
    intercept: float
    columns: Indices

    @classmethod
    def through(cls, source: Any, columns: Columns) -> "Plane":
        chosen = None if columns is None else _indices(problem_of(source), columns)
        fit = solved(source)
        if chosen is None:
            chosen = np.sort(np.argsort(-np.abs(fit.coef), kind="stable")[:2])
        return cls(fit.problem.as_float64(), fit.coef, fit.intercept, chosen)

    @cached_property
    def X(self) -> Floats:
        return dense(self.problem.X[:, self.columns])

    @cached_property
    def residual(self) -> Floats:
        return self.problem.residual(self.coef, self.intercept)

    @property
    def here(self) -> Floats:
        return self.coef[self.columns]

    def norm(self, *values: Any) -> Any:
        """The problem's norm where the plane's coefficients take these values."""
        norm, others = self.problem.norm, self.coef.copy()
        others[self.columns] = 0
        blocks = norm.block_of[self.columns]
        rest = norm.sizes(others)
        sizes = {block: rest[block] for block in blocks}
        for block, value in zip(blocks, values, strict=True):
            sizes[block] = np.hypot(sizes[block], value)
        power = 2 if isinstance(self.problem, Ridge) else 1
        others[np.isin(norm.block_of, blocks)] = 0
        return norm.value(others) + sum(norm.weights[block] * size**power for block, size in sizes.items())

    def finish(self, ax: Axes, answer: Floats) -> Axes:
        ax.plot(*answer, "o", color=RED, markeredgecolor="white", markersize=8, label="the answer", zorder=5)
        for axis, column in zip((ax.xaxis, ax.yaxis), self.columns, strict=False):
            axis.set_label_text(f"coefficient of {label(self.problem.name(column))}", **LITERAL)
        if len(self.coef) > len(self.columns):
            ax.set_title("The other coefficients are held at the answer's", size="medium")
        legend_below(ax)
        return ax


def _indices(problem: Problem, columns: Sequence[int | str]) -> Indices:
    names, count = problem.feature_names or (), problem.shape[1]
    given = [columns] if isinstance(columns, str) or not np.iterable(columns) else list(columns)
    found = [names.index(column) if column in names else column for column in given]
    for column in found:
        if not isinstance(column, int | np.integer) or not 0 <= column < count:
            raise ValueError(f"columns must be names of X's columns, or 0 to {count - 1}, got {column!r:.80}")
    if len(found) != 2 or found[0] == found[1]:
        raise ValueError(f"columns must be two different columns, got {columns!r:.80}")
    return np.array(found)


def window_round(points: Sequence[Floats], margin: float) -> Floats:
    """The range of each axis (a row each) that shows all the points."""
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    span = np.where(high > low, high - low, (high - low).max() or 1.0)
    return np.column_stack([low - margin * span, high + margin * span])


def across(window: Floats, count: int) -> Floats:
    """Evenly spaced values: a column for each axis."""
    return np.linspace(window[:, 0], window[:, 1], count)
