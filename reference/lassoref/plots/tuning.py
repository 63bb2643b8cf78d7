"""Pictures along the tuning parameter: the coefficients' path, and the cross-validated risk."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lassoref import fast, theory
from lassoref.plots.style import (
    BLUE,
    COLOURS,
    DARK,
    FAINT,
    GREY,
    LITERAL,
    RED,
    Look,
    axes,
    label,
    legend,
    legend_below,
)
from lassoref.problems import Ball, Grouped, GroupLasso, Lasso, LassoBall, Problem, inputs
from lassoref.problems.inputs import Floats
from lassoref.theory.result import CrossValidation, standard_error

_NAMED_LINES = 12
_GROUP_SHARES = np.append(np.linspace(0.98, 0.2, 40), np.geomspace(0.18, 1e-3, 35))  # of lam_max
_RISK_POINTS, _SOLVED_RISK_POINTS = 400, 60  # the second where each costs a solve on every fold
_KNOTS_SHOWN = 150
_SYMBOL = {"t": "t", "u": "u", "lam": r"\lambda", "c": "c"}


def path(X: Any, y: Any, *, mark: float | None = None, ax: Axes | None = None, **keywords: Any) -> Axes:
    """The exact lasso path against the radius t, with t₀, t_max and the radius `mark`.

    It takes the problems' keywords. With `groups` it shows each group's length against u, on a grid.
    """
    mark = None if mark is None else inputs.scalar("mark", mark)
    geometry = theory.geometry(X, y, **keywords)
    problem, t_max = geometry.problem, geometry.t_max
    radius, grouped = problem.tuning, isinstance(problem, Grouped)
    radii, lines, names = _group_path(problem) if grouped else _lasso_path(problem)
    t0 = float(radii[-1])
    if geometry.rank == problem.shape[1] or t0 > (1 - 1e-9) * t_max:
        t0 = t_max
    # Nearly dependent columns make t_max huge, and the whole path would be a speck beside it.
    marks = [t0, t_max * (t_max <= 5 * t0), (mark or 0.0) * ((mark or 0.0) <= 5 * t0)]
    end = 1.06 * max(marks) or 1.0
    ax = axes(ax)
    _draw_lines(ax, np.append(radii, end), np.vstack([lines, lines[-1]]), names)

    def rule(symbol: str, value: float, **look: Any) -> None:
        ax.axvline(value, label=f"${symbol}$ = {value:.4g}" + ", off the picture" * bool(value > end), **look)

    if mark is not None:
        rule(radius, mark, color=DARK, linewidth=1.6)
    last = rf"{radius}_\mathrm{{max}}"
    rule(f"{radius}_0" + f" = {last}" * (t0 == t_max), t0, color=DARK, linestyle="--", linewidth=1)
    if t0 < t_max:
        rule(last, t_max, color=DARK, linestyle=":", linewidth=1.2)
    ax.set(xlim=(0, end), xlabel=f"radius ${radius}$")
    ax.set_ylabel(r"group length $\|\beta_g\|_2$" if grouped else "coefficient")
    legend_below(ax, ncols=3)
    return ax


def _lasso_path(problem: Problem) -> tuple[Floats, Floats, list[str]]:
    from lassoref.fast.lasso_path import trace

    knots = trace(problem)
    return knots.ts, knots.support_coefs, [problem.name(j) for j in knots.support]


def _group_path(problem: Problem) -> tuple[Floats, Floats, list[str]]:
    """Along lam, where each ball would need a search for its multiplier. At lam = 0 the norm is u₀."""
    from lassoref.theory.group_fits import end_of_path

    fits = [fast.solve(problem.replace(u=0.0))]
    pull = problem.X.T @ problem.loss.derivative(problem.residual(fits[0].coef, fits[0].intercept))
    data = {name: value for name, value in problem.arguments().items() if name != "u"}
    penalised = GroupLasso(**data, lam=0.0)
    for lam in problem.norm.dual(pull) * _GROUP_SHARES:
        fits.append(fast.solve(penalised.replace(lam=lam), tol=1e-6, start=fits[-1]))
    rows = [problem.norm.sizes(coef) for coef in (*(fit.coef for fit in fits), end_of_path(problem))]
    radii = np.array(rows) @ problem.norm.weights
    used = np.flatnonzero(np.any(rows, axis=0))
    names = [list(map(problem.name, problem.norm.members(int(group)))) for group in used]
    return radii, np.array(rows)[:, used], [", ".join(n if len(n) < 4 else [n[0], "…", n[-1]]) for n in names]


def _draw_lines(ax: Axes, x: Floats, lines: Floats, names: list[str]) -> None:
    """The largest lines in colour, each named where it ends, and the rest in grey behind them."""
    order = np.argsort(-np.abs(lines).max(axis=0), kind="stable")
    named, rest = order[:_NAMED_LINES], order[_NAMED_LINES:]
    segments = [np.column_stack([x, lines[:, j]]) for j in rest]
    ax.add_collection(LineCollection(segments, colors=FAINT, linewidths=0.7, rasterized=len(rest) > 200))
    ax.axhline(0, color=GREY, linewidth=0.6)
    low, high = min(lines.min(initial=0), 0), lines.max(initial=0)
    span = (high - low) or 1.0
    low, high = low - 0.05 * span, high + 0.08 * span
    ax.set_ylim(low, high)
    named = named[np.argsort(lines[-1, named], kind="stable")]
    heights = _spread((lines[-1, named] - low) / (high - low), gap=0.055)
    for j, height, colour in zip(named, heights, cycle(COLOURS), strict=False):
        ax.plot(x, lines[:, j], color=colour, linewidth=1.5, zorder=3)
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5), "shrinkB": 0}
        place: Look = {"xytext": (1.035, height), "textcoords": "axes fraction", "va": "center"}
        end = x[-1], lines[-1, j]
        ax.annotate(label(names[j]), end, color=colour, size="small", arrowprops=leader, **place, **LITERAL)


def _spread(heights: Floats, gap: float) -> Floats:
    """The nearest heights in [0, 1] that keep their rising order and lie `gap` apart."""
    from scipy.optimize import isotonic_regression

    steps = gap * np.arange(len(heights))
    if not len(heights):
        return heights
    return np.clip(isotonic_regression(heights - steps).x, 0, 1 - steps[-1]) + steps


def risk(cv: CrossValidation, *, ax: Axes | None = None) -> Axes:
    """The cross-validated risk with its standard error, its minimiser, and the simplest fit within one error.

    For the MD-Lasso there is a line through the points tried at each c.
    """
    if not isinstance(cv, CrossValidation):
        raise TypeError(f"risk needs the result of cross_validate, or a model's cv_result_, got {cv!r:.80}")
    name = cv.problem.tuning
    ax = axes(ax)
    (_risk_at_each_c if "c" in cv.curve else _risk_curve)(ax, cv)
    best = ", ".join(rf"$\hat{{{_SYMBOL[key]}}}$ = {value:.4g}" for key, value in cv.best.items())
    simplest = cv.one_standard_error[name]
    ax.plot(cv.best[name], cv.best_risk, "o", color=RED, label=f"least at {best}", zorder=4, clip_on=False)
    text = f"within one standard error: ${_SYMBOL[name]}$ = {simplest:.4g}"
    look: Look = {"color": RED, "markerfacecolor": "white", "zorder": 3, "clip_on": False}
    ax.plot(simplest, cv.risk(**cv.one_standard_error), "o", label=text, **look)
    ax.set_xlabel(f"radius ${name}$" if isinstance(cv.problem, Ball) else r"penalty $\lambda$")
    ax.set_ylabel(f"{cv.measure}, {len(cv.folds)} folds")
    legend(ax)
    return ax


def _risk_curve(ax: Axes, cv: CrossValidation) -> None:
    name = cv.problem.tuning
    tried, risks = cv.curve[name], cv.curve["risk"]
    # Overfitting can raise the risk without bound. The picture stops somewhat above the empty model's.
    ceiling = 1.5 * risks[0 if isinstance(cv.problem, Ball) else -1]
    exact = isinstance(cv.problem, Lasso | LassoBall)
    count = _RISK_POINTS if exact else _SOLVED_RISK_POINTS
    if isinstance(cv.problem, Ball):
        end = tried[min(np.flatnonzero(risks <= ceiling)[-1] + 1, len(tried) - 1)]
        x = np.linspace(0, end, count)
        if end == tried[-1]:
            text = rf"${name}_\mathrm{{max}}$ = {end:.4g}"
            ax.axvline(end, color=DARK, linestyle=":", linewidth=1.2, label=text)
    else:
        x = _penalty_axis(ax, cv, count)
    x = np.union1d(x, [cv.best[name], cv.one_standard_error[name]])
    errors = cv.errors(**{name: x})
    mean, error = errors.mean(axis=1), standard_error(errors)
    ax.fill_between(x, mean - error, mean + error, color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(x, mean, color=BLUE, label="risk ± standard error")
    inside = (x[0] <= tried) & (tried <= x[-1])
    if exact and np.count_nonzero(inside) <= _KNOTS_SHOWN:
        ax.plot(tried[inside], risks[inside], "|", color=BLUE, markersize=5, alpha=0.7, label="knots")
    if mean.max() > ceiling > 0:
        low = max((mean - error).min(), 0.0)
        ax.set_ylim(low - 0.05 * (ceiling - low), ceiling)


def _penalty_axis(ax: Axes, cv: CrossValidation, count: int) -> Floats:
    """A logarithmic range that holds all but a thousandth of the risk's changes, and 0 if that is best."""
    tried, risks, best = cv.curve["lam"], cv.curve["risk"], cv.best["lam"]
    risks = np.minimum(risks, 1.5 * risks[-1])
    changes = np.flatnonzero(np.minimum(abs(risks - risks[0]), abs(risks - risks[-1])) > np.ptp(risks) / 1000)
    ends = tried[np.clip([changes[0] - 1, changes[-1] + 1], 0, len(tried) - 1)] if len(changes) else tried
    points = np.array([*ends, *tried[changes[:1]], best / 3, cv.one_standard_error["lam"]])
    if not points.any():
        return np.linspace(0, 1, count)
    low, high = max(points[points > 0].min(), tried[0]), 1.3 * points.max()
    if best > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(low)))
    return np.geomspace(low, high, count)


def _risk_at_each_c(ax: Axes, cv: CrossValidation) -> None:
    values = np.unique(cv.curve["c"])
    named = values[np.linspace(0, len(values) - 1, min(len(values), 4)).round().astype(int)]
    for c, shade in zip(values, np.linspace(0, 0.85, len(values)), strict=True):
        lam, risks = (cv.curve[key][cv.curve["c"] == c] for key in ("lam", "risk"))
        text = f"$c$ = {c:.4g}" if c in named else None
        ax.plot(lam, risks, ".-", color=colormaps["viridis"](shade), linewidth=1, label=text)
    ax.errorbar(cv.best["lam"], cv.best_risk, cv.standard_error, color=RED, linewidth=1, capsize=3)
    if cv.curve["lam"].max() > 10 * cv.curve["lam"].min() > 0:
        ax.set_xscale("log")
