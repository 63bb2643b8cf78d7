"""One fit: its coefficients and, for the MD-Lasso, how much each row counts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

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
from lassoref.problems import MDLasso

_BARS = 20
_FAR = 3.0  # times √c, where exp(−r²/2c) has fallen to about 1%
_VECTOR_POINTS = 5000  # more than these are drawn as pixels, even in an SVG or PDF


def coefficients(source: Any, *, ax: Axes | None = None) -> Axes:
    """A bar for each coefficient of a problem's answer, or for the 20 largest if there are more."""
    fit = solved(source)
    coef, nonzero = fit.coef, np.count_nonzero(fit.coef)
    shown = np.arange(len(coef))
    if len(coef) > _BARS:
        shown = np.argsort(-np.abs(coef), kind="stable")[: min(nonzero, _BARS)]
    ax = axes(ax)
    places = np.arange(len(shown))
    bars = ax.barh(places, coef[shown], height=0.7, color=np.where(coef[shown] < 0, RED, BLUE))
    ax.bar_label(bars, [f"{value:.3g}".replace("-", "−") for value in coef[shown]], padding=3, size="small")
    ax.axvline(0, color=DARK, linewidth=0.8)
    ax.set_yticks(places, [label(fit.problem.name(j)) for j in shown], **LITERAL)
    ax.use_sticky_edges = False
    ax.margins(x=0.18)
    ax.set_ylim((len(shown) - 1) / 2 + np.array([0.5, -0.5]) * (max(len(shown), 6) + 0.2))
    largest = f"; the {_BARS} largest are shown" if nonzero > _BARS else ""
    ax.set_xlabel(f"coefficient ({nonzero} of {len(coef)} are nonzero{largest})")
    return ax


def row_weights(source: Any, *, ax: Axes | None = None) -> Axes:
    """Each row's weight πᵢ ∝ sᵢ exp(−rᵢ²/2c) in an MD-Lasso's fit, against its residual."""
    if not isinstance(problem_of(source), MDLasso):
        raise TypeError(f"row_weights needs an MDLasso or a fit of one, got {problem_of(source)!r:.80}")
    fit = solved(source)
    problem = fit.problem.as_float64()
    residual, rows = problem.residual(fit.coef, fit.intercept), problem.loss.rows
    residual, weights = residual[rows], problem.loss.softmax(residual)[rows]
    reach = _FAR * np.sqrt(problem.c)
    far = np.abs(residual) > reach
    ax = axes(ax)
    for chosen, colour, marker, where in (~far, BLUE, "o", "within"), (far, RED, "x", "beyond"):
        if count := int(chosen.sum()):
            text = rf"{count} row{'s' * (count > 1)} {where} $\pm{_FAR:g}\sqrt{{c}}$"
            look: Look = {
                "color": colour,
                "markersize": 5,
                "alpha": 0.7,
                "rasterized": count > _VECTOR_POINTS,
            }
            ax.plot(residual[chosen], weights[chosen], marker, label=text, **look)
    ax.axhline(1 / len(rows), color=GREY, linestyle="--", linewidth=1, label="equal weights")
    ax.set(xlabel="residual", ylabel=r"row weight $\pi_i$", ylim=(-0.04 * weights.max(), None))
    if np.abs(residual).max() > 10 * reach:  # one wild row must not squash the rest into a line
        ax.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(reach)), linscale=2)
        ax.set_xlabel("residual (logarithmic far from 0)")
    ax.set_title(f"Effective sample size {1 / (weights @ weights):.1f} of {len(rows)} rows", size="medium")
    legend_below(ax, ncols=3)
    return ax
