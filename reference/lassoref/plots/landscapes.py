"""The MD-Lasso's objective, with its several minima."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm

from lassoref.plots.planes import Columns, Plane, across, window_round
from lassoref.plots.style import BLUE, DARK, Look, axes, problem_of
from lassoref.problems import MDLasso
from lassoref.problems.answers import read_start
from lassoref.problems.inputs import Floats

_LANDSCAPE_WORK = 3e7  # rows × grid points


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
    plane = Plane.through(source, columns)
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
        window_round([here, opposite, *marked.values()], margin=0.4)
        if limits is None
        else _limits(limits, here)
    )
    total = "n" if problem.sample_weight is None else r"\Sigma s_i"
    ax, text = axes(ax), rf"objective + $c\,\log\,{total}$"
    if len(here) == 1:
        x = np.union1d(across(window, 600), np.clip([0, here[0]], *window[0]))
        ax.plot(x, height(x[:, None]), color=BLUE)
        ax.set_ylabel(text)
        marked = {text: np.append(point, height(point[None])) for text, point in marked.items()}
        here = np.append(here, height(here[None]))
    else:
        side = int(np.clip(np.sqrt(_LANDSCAPE_WORK / len(X)), 41, 101))
        x, y = np.meshgrid(*across(window, side).T)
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
