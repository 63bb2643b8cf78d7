"""What all pictures share: the axes, the colours, and users' names as plain text."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from lassoref.problems import Problem

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
COLOURS = BLUE, RED, GREEN, ORANGE, PINK, SKY
DARK, GREY, FAINT = "0.15", "0.5", "0.8"
Look = dict[str, Any]  # keywords for an artist
LITERAL: Look = {"parse_math": False, "usetex": False}  # for any text that holds a user's name
_LONGEST_NAME = 28


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(6.4, 4.2), layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, got {ax!r:.80}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(name: str) -> str:
    """One printable line. A long name loses its middle, since names often differ only at one end."""
    name = name if name.isprintable() else repr(name)[1:-1]
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def legend(ax: Axes, **placement: Any) -> None:
    ax.legend(fontsize="small", framealpha=0.9, edgecolor="none", **placement)


def legend_below(ax: Axes, **contents: Any) -> None:
    """For a picture that has no empty corner."""
    under_the_label = offset_copy(ax.transAxes, ax.get_figure(), y=-36, units="points")  # type: ignore[arg-type]
    placement = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under_the_label}
    legend(ax, **{"ncols": 2, "columnspacing": 1.2} | placement | contents)


def solved(source: Any) -> Any:
    """A result that has `problem`, `coef` and `intercept`. A bare problem is solved first."""
    if isinstance(source, Problem):
        from lassoref.truth import solve

        return solve(source)
    if not isinstance(problem_of(source), Problem) or getattr(source, "coef", None) is None:
        raise TypeError(f"expected a problem, or a solution or fit of one, got {source!r:.80}")
    return source


def problem_of(source: Any) -> Any:
    return getattr(source, "problem", source)
