"""The plane of two coefficients, with all others held at the answer's: the ball, and MD-Lasso's landscape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm

from lassoref.plots.style import (
    BLUE,
    DARK,
    GREY,
    LITERAL,
    RED,
    Look,
    axes,
    label,
    legend_below,
    problem_of,
    solved,
)
from lassoref.problems import Ball, MDLasso, Problem, Ridge
from lassoref.problems.answers import read_start
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices

Columns = Sequence[int | str] | None
_LANDSCAPE_WORK = 3e7  # rows × grid points


@dataclass(frozen=True, eq=False)
class _Plane:
    problem: Problem
    coef: Floats
    intercept: float
    columns: Indices

    @classmethod
    def through(cls, source: Any, columns: Columns) -> "_Plane":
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


def _window(points: Sequence[Floats], margin: float) -> Floats:
    """The range of each axis (a row each) that shows all the points."""
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    span = np.where(high > low, high - low, (high - low).max() or 1.0)
    return np.column_stack([low - margin * span, high + margin * span])


def _across(window: Floats, count: int) -> Floats:
    """Evenly spaced values: a column for each axis."""
    return np.linspace(window[:, 0], window[:, 1], count)


def ball(source: Any, *, columns: Columns = None, ax: Axes | None = None) -> Axes:
    """The ball, and the contours of the squared loss, one of which touches it at the answer.

    `source` is a convex problem or a fit of one. A penalised problem gets the ball through its answer. With
    more than two columns the picture is a slice along `columns`, by default the two largest in the answer.
    """
    problem = problem_of(source)
    if not isinstance(problem, Problem) or isinstance(problem, MDLasso):
        raise TypeError(f"ball needs a convex problem or a fit of one, got {problem!r:.80}")
    if problem.shape[1] < 2:
        raise ValueError("ball needs at least two columns, got 1")
    plane = _Plane.through(source, columns)
    radius = problem.strength if isinstance(problem, Ball) else problem.norm.value(plane.coef)

    data, s = np.column_stack([plane.X, plane.residual]), problem.row_weights
    if problem.fit_intercept:  # each point of the plane gets its best intercept
        data = data - np.average(data, axis=0, weights=s)
    R: Any = np.linalg.qr(data * np.sqrt(s)[:, None], mode="r")
    step, _, rank, _ = np.linalg.lstsq(R[:, :2], R[:, 2], rcond=1e-12)
    centre = plane.here + step

    def distance(x: Any, y: Any) -> Floats:
        """The square root of the loss above its least in the plane, so that contours are evenly spaced."""
        return np.linalg.norm(np.stack([x - centre[0], y - centre[1]], axis=-1) @ R[:, :2].T, axis=-1)

    reach = np.maximum(_reach(plane, radius), np.abs(plane.here))
    window = _window([reach, -reach, centre], margin=0.2)
    spans = np.ptp(window, axis=1)
    ax = axes(ax)
    if spans.max() < 4 * spans.min():  # a circle should look like one
        window = window.mean(axis=1, keepdims=True) + np.array([-0.5, 0.5]) * spans.max()
        ax.set_aspect("equal")
    # The corners lie on the axes, and the ball may be small beside the window.
    ticks = np.vstack([_across(window, 161), np.outer(np.linspace(-1, 1, 81), reach)])
    x, y = np.meshgrid(*map(np.unique, ticks.T))
    norms, distances, touching = plane.norm(x, y), distance(x, y), float(distance(*plane.here))
    if norms.min() < radius:
        ax.contourf(x, y, norms, [-radius, radius], colors=[BLUE], alpha=0.25)
        ax.contour(x, y, norms, [radius], colors=[BLUE], linewidths=1.2)
    norm = problem.norm.text(problem.weights is not None).replace("_g", "$_g$")
    ax.fill([], [], color=BLUE, alpha=0.3, label=f"{norm} ≤ {radius:.4g}")
    if rank:
        binds = touching > 1e-6 * distances.max()
        spacing = touching / max(1, round(9 * touching / distances.max())) if binds else 0.0
        spacing = max(spacing, distances.max() / 14)
        ax.contour(x, y, distances, spacing * np.arange(1, 15), colors=[GREY], linewidths=0.6)
        ax.plot([], [], color=GREY, linewidth=0.6, label="contours of the loss")
        if binds:
            ax.contour(x, y, distances, [touching], colors=[RED], linewidths=1.3)
    if rank == 2:
        ax.plot(*centre, "+", color=DARK, markersize=9, label="least squares", zorder=6)
    elif rank == 1:
        along = np.linalg.svd(R[:, :2])[2][-1] * spans.max()
        ax.axline(tuple(centre), tuple(centre + along), color=DARK, linestyle="--", label="least squares")
    for draw in ax.axhline, ax.axvline:
        draw(0, color=DARK, linewidth=0.5)
    ax.set(xlim=window[0], ylim=window[1])
    return plane.finish(ax, plane.here)


def _reach(plane: _Plane, radius: float) -> Floats:
    """How far the ball extends along each axis, or 0 where it never ends."""
    from scipy.optimize import brentq

    reach, power = np.zeros(2), 0.5 if isinstance(plane.problem, Ridge) else 1.0
    for axis, weight in enumerate(plane.problem.norm.column_weights[plane.columns]):
        if weight > 0 and plane.norm(*np.zeros(2)) < radius:
            outside = 2 * (radius / weight) ** power * np.eye(2)[axis]
            share = brentq(lambda share, end: plane.norm(*share * end) - radius, 0, 1, args=(outside,))
            reach += share * outside
    return reach


def landscape(
    source: Any,
    *,
    columns: Columns = None,
    marks: Mapping[str, Any] | None = None,
    limits: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """An MD-Lasso's objective over two coefficients, over one and the intercept, or as a curve over one.

    `source` is an `MDLasso` or a fit of one; `columns` is as for `ball`. `marks` maps labels to other
    answers, and `limits` has a (low, high) for each axis. The height is the objective plus c·log Σsᵢ, which
    is 0 for a perfect fit with no penalty.
    """
    problem = problem_of(source)
    if not isinstance(problem, MDLasso):
        raise TypeError(f"landscape needs an MDLasso or a fit of one, got {problem!r:.80}")
    plane = _Plane.through(source, columns)
    count = len(plane.columns)
    with_intercept = count == 1 and problem.fit_intercept
    X = np.column_stack([plane.X, np.ones(len(plane.X))]) if with_intercept else plane.X

    def place(coef: Floats, intercept: float | None) -> Floats:
        intercept = plane.intercept if intercept is None else intercept
        return np.append(coef[plane.columns], [intercept] * with_intercept)

    here = place(plane.coef, plane.intercept)
    marked = {text: place(*read_start(problem, answer)) for text, answer in (marks or {}).items()}

    def height(points: Floats) -> Floats:
        losses = [problem.loss.above_floor(plane.residual - X @ (point - here)) for point in points]
        return losses + problem.lam * plane.norm(*points.T[:count])

    opposite = -here
    if with_intercept:  # the opposite slope through the same middle of the data
        opposite[1] = here[1] + 2 * here[0] * np.median(plane.X)
    window = (
        _window([here, opposite, *marked.values()], margin=0.4) if limits is None else _limits(limits, here)
    )
    total = "n" if problem.sample_weight is None else r"\Sigma s_i"
    ax, text = axes(ax), rf"objective + $c\,\log\,{total}$"
    if len(here) == 1:
        x = np.union1d(_across(window, 600), np.clip([0, here[0]], *window[0]))
        ax.plot(x, height(x[:, None]), color=BLUE)
        ax.set_ylabel(text)
        marked = {text: np.append(point, height(point[None])) for text, point in marked.items()}
        here = np.append(here, height(here[None]))
    else:
        side = int(np.clip(np.sqrt(_LANDSCAPE_WORK / len(X)), 41, 101))
        x, y = np.meshgrid(*_across(window, side).T)
        heights = height(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
        # Levels crowd where the minima are, and leave the steep rim one colour.
        levels = np.unique(np.quantile(heights, np.linspace(0, 0.95, 15) ** 2))
        if len(levels) < 2:
            levels = np.append(levels, np.nextafter(heights.max(), np.inf))
        shades = BoundaryNorm(levels, 256, extend="max")
        filled = ax.contourf(x, y, heights, levels, cmap="Blues_r", norm=shades, extend="max")
        ax.contour(filled, colors="white", linewidths=0.3)
        ax.figure.colorbar(filled, ax=ax, label=text, format="{x:.3g}")
        ax.set(xlim=window[0], ylim=window[1], ylabel="intercept")
    look: Look = {"color": "white", "markeredgecolor": DARK, "markersize": 7, "zorder": 4}
    for (text, point), marker in zip(marked.items(), cycle("s^Dv")):
        ax.plot(*point, marker, label=text, **look)
    return plane.finish(ax, here)


def _limits(limits: Any, here: Floats) -> Floats:
    window = np.atleast_2d(np.asarray(limits, dtype=float))
    if window.shape != (len(here), 2) or not (np.isfinite(window).all() and (np.diff(window) > 0).all()):
        raise ValueError(f"limits must be {len(here)} pair(s) of (low, high), got {limits!r:.80}")
    return window
