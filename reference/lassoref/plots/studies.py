"""The two simulation studies."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lassoref.plots.style import BLUE, COLOURS, DARK, FAINT, GREEN, GREY, RED, Look, axes, legend_below

if TYPE_CHECKING:
    from lassoref.theory.md_study import MDStudy
    from lassoref.theory.persistence import PersistenceStudy

# The axis's label, and whether it is logarithmic.
_QUANTITIES = {
    "excess": (r"excess risk at $\hat{t}$", False),
    "exceeds": ("share of repeats with excess risk above DELTA", False),
    "fixed": ("excess risk at $t_n$", True),
    "rate": (r"the theorems' rate $a_n t_n^2 \sqrt{\log n \,/\, c_n}$", False),
    "t_hat": (r"chosen radius $\hat{t}$", False),
    "t_max": (r"$t_\mathrm{max}$", False),
    "c1": (r"$\mathrm{E}\, t_\mathrm{max}^4 / t_n^4$, which C1 needs to fall", True),
    "c3": ("the moment that C3 needs bounded", True),
}
_SCORES = {
    "mae": "mean absolute error on the test rows",
    "mse": "mean squared error on the test rows",
    "coef_error_ratio": r"median of $\|\hat{\beta} - \beta\|_2$ over the lasso's",
}
_DASHES: tuple[Any, ...] = "-", "--", ":", "-."


def persistence(
    study: "PersistenceStudy", quantity: str = "excess", *, loo: bool = False, ax: Axes | None = None
) -> Axes:
    """A column of `study.summary` against n, ± its standard error, for each example and each p = n^α.

    It shows K-fold cross-validation or, with `loo`, leaving one out.
    """
    from lassoref.theory.persistence import PersistenceStudy

    if not isinstance(study, PersistenceStudy):
        raise TypeError(f"persistence needs the result of persistence_study, got {study!r:.80}")
    if quantity not in _QUANTITIES:
        raise ValueError(f"quantity must be one of {', '.join(_QUANTITIES)}, got {quantity!r:.80}")
    means = study.summary[(study.summary["folds"] == "loo") == loo]
    if means.empty:
        raise ValueError("this study never left one out: raise its loo_up_to, or draw it without loo")
    colours = dict(zip(study.settings["examples"], cycle(COLOURS)))
    dashes = dict(zip(study.settings["alphas"], cycle(_DASHES)))
    ax = axes(ax)
    for (example, alpha), line in means.groupby(["example", "alpha"]):
        look: Look = {"color": colours[example], "linestyle": dashes[alpha], "marker": ".", "elinewidth": 0.7}
        ax.errorbar(line["n"], line[quantity], line.get(f"{quantity}_se"), **look)
    key: list[Artist] = [Patch(color=colours[name], label=name) for name in means["example"].unique()]
    key += [
        Line2D([], [], color=DARK, linestyle=dash, label=f"$p = n^{{{a:g}}}$") for a, dash in dashes.items()
    ]
    sizes = np.unique(means["n"])
    if quantity in ("t_hat", "t_max"):
        key += ax.plot(
            sizes, means.groupby("n")["t_n"].first(), color=FAINT, linewidth=4, label="$t_n$", zorder=1
        )
    text, logarithmic = _QUANTITIES[quantity]
    if logarithmic and (means[quantity] > 0).all():
        ax.set_yscale("log")
    else:
        ax.axhline(0, color=GREY, linewidth=0.6)
    kind = "leave-one-out" if loo else f"{study.settings['folds']}-fold"
    ax.set(xscale="log", xlabel=f"rows $n$ ({kind} cross-validation)")
    ax.set_ylabel(text.replace("DELTA", f"{study.settings['delta']:g}"))
    ax.set_xticks(sizes, [str(n) for n in sizes])
    ax.set_xticks([], minor=True)
    legend_below(ax, handles=key, ncols=3)
    return ax


def md_study(study: "MDStudy", score: str = "mae", *, ax: Axes | None = None) -> Axes:
    """Each method's score in each case, ± its standard error, beside the paper's printed value."""
    from lassoref.theory.md_study import MDStudy

    if not isinstance(study, MDStudy):
        raise TypeError(f"md_study needs the result of md_lasso_study, got {study!r:.80}")
    if score not in _SCORES:
        raise ValueError(f"score must be one of {', '.join(_SCORES)}, got {score!r:.80}")
    summary = study.summary
    summary = summary[summary[score] > 0]  # the true β has no error in its coefficients
    cases = list(summary["case"].unique())
    ax, key = axes(ax), []
    looks = zip((-0.27, -0.09, 0.09, 0.27), (GREEN, BLUE, RED, GREY), "sDo|", strict=True)
    for (method, rows), (shift, colour, marker) in zip(
        summary.groupby("method", sort=False), looks, strict=False
    ):
        places = rows["case"].map(cases.index) + shift
        look: Look = {"color": colour, "marker": marker, "markersize": 5, "linestyle": "none"}
        ax.errorbar(rows[score], places, xerr=rows.get(f"{score}_se"), elinewidth=1, **look)
        key.append(Line2D([], [], label=method, **look))
        if f"printed_{score}" in rows:
            ax.plot(rows[f"printed_{score}"], places, markerfacecolor="none", **look)
    if f"printed_{score}" in summary and summary[f"printed_{score}"].notna().any():
        hollow: Look = {"marker": "o", "markerfacecolor": "none", "linestyle": "none"}
        key.append(Line2D([], [], color=DARK, label="hollow: as the paper prints it", **hollow))
    for row in range(0, len(cases), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    ax.set_yticks(range(len(cases)), cases)
    ax.set(xscale="log", xlabel=_SCORES[score], ylim=(len(cases) - 0.5, -0.5))
    ax.xaxis.set_major_formatter("{x:g}")
    legend_below(ax, handles=key, ncols=3)
    return ax
