"""`--plot FILE`, and the panels that each command draws."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from lassoref.cli.output import printable
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.files import write_atomically
from lassoref.problems import Ball, Grouped, MDLasso, Problem, Ridge

# With no date in it, a picture of the same result is the same file.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_NO_GLYPH = "the font lacks some characters of the names. An .svg file leaves the font to its viewer."
_PANEL_INCHES = 6.0, 4.8
# rows × columns × the lesser of them, up to which the whole path takes a few seconds at most
_PATH_WORK, _GROUP_PATH_WORK = 10**9, 10**7


def _check(ctx: click.Context, param: click.Parameter, file: Path | None) -> Path | None:
    if file is not None:
        if file.suffix.lower() not in _METADATA:
            raise click.BadParameter(f"the name must end in .png, .svg or .pdf, got {str(file)!r}.")
        try:
            import_module("lassoref.plots")
        except ImportError as error:
            raise click.UsageError(f"--plot cannot be used, because {error}") from None
    return file


plot_option = click.option(
    "--plot", type=OUTPUT_FILE, callback=_check, help="Draw it, as .png, .svg or .pdf."
)


def plot_solution(file: Path, solution: Any, *, standardized: bool) -> None:
    from lassoref import plots

    problem = solution.problem
    panels: list[Callable[..., Any]] = [partial(plots.coefficients, solution)]
    columns = problem.shape[1]
    if isinstance(problem, MDLasso):
        panels.append(partial(plots.row_weights, solution))
        panels += [partial(plots.landscape, solution)] * (columns <= 2)
    else:
        panels += [partial(_path, solution)] * _path_is_quick(problem)
        panels += [partial(plots.ball, solution)] * (columns == 2)
    _save(file, _title(problem, standardized), panels)


def plot_cross_validation(file: Path, cv: Any, *, standardized: bool) -> None:
    from lassoref import plots

    draw = [plots.risk, plots.coefficients, *[plots.row_weights] * isinstance(cv.problem, MDLasso)]
    _save(file, _title(cv.problem, standardized), [partial(picture, cv) for picture in draw])


def plot_persistence(file: Path, study: Any) -> None:
    from lassoref import plots

    panels = [partial(plots.persistence, study, quantity) for quantity in ("excess", "exceeds", "c1", "c3")]
    title = f"Persistence: means ± standard errors over {study.settings['repeats']} repeats"
    _save(file, title, [*panels], rows=2)


def plot_md_study(file: Path, study: Any) -> None:
    from lassoref import plots

    panels = [partial(plots.md_study, study, score) for score in ("mae", "coef_error_ratio")]
    _save(file, f"Ridge, Lasso and MD-Lasso over {study.results['repeat'].nunique()} repeats", [*panels])


def _path_is_quick(problem: Problem) -> bool:
    rows, columns = problem.shape
    limit = _GROUP_PATH_WORK if isinstance(problem, Grouped) else _PATH_WORK
    return not isinstance(problem, Ridge) and rows * columns * min(rows, columns) <= limit


def _path(solution: Any, ax: Any) -> None:
    from lassoref import plots

    problem = solution.problem
    radius = problem.strength if isinstance(problem, Ball) else problem.norm.value(solution.coef)
    data = {name: value for name, value in problem.arguments().items() if name != problem.tuning}
    plots.path(**data, mark=radius, ax=ax)


def _title(problem: Problem, standardized: bool) -> str:
    return problem.formula + ", on standardised columns" * standardized


def _save(file: Path, title: str, panels: list[Callable[..., Any]], rows: int = 1) -> None:
    """Draw with no pyplot, so that no window or display is involved."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    columns, (width, height) = len(panels) // rows, _PANEL_INCHES
    suffix, stream = file.suffix.lower(), io.BytesIO()
    settings: Any = {"svg.hashsalt": "lassoref", "svg.fonttype": "none", "text.usetex": False}
    with rc_context(settings):
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        figure.suptitle(title, wrap=True)
        for draw, ax in zip(panels, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
            draw(ax=ax)
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            figure.savefig(stream, format=suffix[1:], dpi=120, metadata=_METADATA[suffix])
    notes = [str(warning.message) for warning in caught]
    for note in dict.fromkeys(_NO_GLYPH * (suffix != ".svg") if "Glyph" in note else note for note in notes):
        if note:
            click.echo(printable(f"{file}: {note}"), err=True)
    write_atomically(file, stream.getvalue())
