"""The ball of a convex problem, among the contours of its loss."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lassoref.plots.planes import Columns, Plane, across, window_round
from lassoref.plots.style import BLUE, DARK, GREY, RED, axes, problem_of
from lassoref.problems import Ball, MDLasso, Problem, Ridge
from lassoref.problems.inputs import Floats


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
    plane = Plane.through(source, columns)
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
    window = window_round([reach, -reach, centre], margin=0.2)
    spans = np.ptp(window, axis=1)
    ax = axes(ax)
    if spans.max() < 4 * spans.min():  # a circle should look like one
        window = window.mean(axis=1, keepdims=True) + np.array([-0.5, 0.5]) * spans.max()
        ax.set_aspect("equal")
    # The corners lie on the axes, and the ball may be small beside the window.
    ticks = np.vstack([across(window, 161), np.outer(np.linspace(-1, 1, 81), reach)])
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


def _reach(plane: Plane, radius: float) -> Floats:
    """How far the ball extends along each axis, or 0 where it never ends."""
    from scipy.optimize import brentq

    reach, power = np.zeros(2), 0.5 if isinstance(plane.problem, Ridge) else 1.0
    for axis, weight in enumerate(plane.problem.norm.column_weights[plane.columns]):
        if weight > 0 and plane.norm(*np.zeros(2)) < radius:
            outside = 2 * (radius / weight) ** power * np.eye(2)[axis]
            share = brentq(lambda share, end: plane.norm(*share * end) - radius, 0, 1, args=(outside,))
            reach += share * outside
    return reach
