"""`lassoref check`."""

from pathlib import Path
from typing import Any

import click

import lassoref as lr
from lassoref.cli.coefficients import Layout, read_coefficients
from lassoref.cli.data import Data, json_option
from lassoref.cli.estimators import problem_options
from lassoref.cli.exits import finish
from lassoref.cli.output import print_json, progress, say
from lassoref.cli.paths import INPUT_FILE
from lassoref.cli.solutions import print_problem, problem_record
from lassoref.problems import Problem


@click.command("check")
@problem_options
@click.option(
    "--coef", type=INPUT_FILE, required=True, help="The coefficients to judge: text, JSON or NumPy."
)
@click.option("--coef-column", metavar="NAME", help="Which column of that file, if it has several.")
@click.option(
    "--coef-intercept",
    metavar="first|last|NUMBER",
    help="Where the intercept is among bare numbers, or its value.",
)
@click.option(
    "--coef-scale",
    type=click.Choice(["original", "standardized"]),
    help="With --standardize: glmnet reports 'original', a scikit-learn pipeline 'standardized'.",
)
@click.option("--omitted-are-zero", is_flag=True, help="The file names only the nonzero coefficients.")
@click.option(
    "--rtol", type=float, default=1e-6, show_default=True, help="The objective's relative tolerance."
)
@json_option
def command(
    data: Data, problem: Problem, scope: str | None, coef: Path, rtol: float, as_json: bool, **layout: Any
) -> None:
    """Judge a solver's coefficients on DATA against the proved answer.

    The problem is stated as for `lassoref solve`. Exit status: 0 pass, 1 fail, 2 bad input, 3 undecided.

    \b
    lassoref check data.csv --target y --intercept --alpha 0.1 --coef coef.csv
    """
    answer, notes = _answer(coef, data, Layout(**layout))
    with progress("Checking"):
        verdict = lr.check(problem, answer, rtol, scope=scope)
    if as_json:
        record = problem_record(problem, data.scaling) | verdict.to_dict()
        print_json(record | {"notes": [*data.notes, *notes, *verdict.notes]})
    else:
        say(*data.notes, *notes)
        print_problem(problem)
        say(verdict)
    finish(verdict.status)


def _answer(file: Path, data: Data, layout: Layout) -> tuple[Any, list[str]]:
    """The file's answer on the problem's scale, and what was done to get it."""
    given = read_coefficients(file, data.features, data.format, layout)
    coef, intercept, notes = given.coef, given.intercept, [given.note]
    if data.scaling is None:
        if given.scale == "standardized":
            raise ValueError(f"{file} holds standardized coefficients; give --standardize")
    elif given.scale is None:
        raise ValueError(
            f"with --standardize, say which scale {file} is on: --coef-scale original (as glmnet reports) "
            "or --coef-scale standardized (as a scikit-learn pipeline does)"
        )
    else:
        if given.scale == "original":
            coef, intercept = data.scaling.to_standardized(coef, intercept)
        notes.append(
            f"They were read on the {given.scale} scale. All that follows is on the standardized one."
        )
    return (coef if intercept is None else (coef, intercept)), notes
