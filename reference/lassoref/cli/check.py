"""`lassoref check`."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import lassoref as lr
from lassoref.cli.coefficients import Coefficients, Layout, names_an_intercept, read_coefficients
from lassoref.cli.data import Data, json_option
from lassoref.cli.estimators import problem_options
from lassoref.cli.exits import finish
from lassoref.cli.output import print_json, progress, say
from lassoref.cli.paths import INPUT_FILE
from lassoref.cli.solutions import print_problem, problem_record
from lassoref.problems import GroupLasso, Lasso, Problem
from lassoref.validation.judge import judge
from lassoref.validation.verdict import Verdict

_AS_GLMNET_STANDARDIZES = re.compile("its standard deviation($| and)")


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
    given = read_coefficients(coef, data.features, data.format, Layout(**layout))
    answer, notes = _answer(given, coef, data)
    with progress("Checking"):
        verdict = lr.check(problem, answer, rtol, scope=scope)
        hints = [*_options_for_causes(verdict, data), *_other_scale(verdict, given, coef, data, scope)]
    verdict = replace(verdict, notes=(*verdict.notes, *hints))
    if as_json:
        record = problem_record(problem, data.scaling) | verdict.to_dict()
        print_json(record | {"notes": [*data.notes, *notes, *verdict.notes]})
    else:
        say(*data.notes, *notes)
        print_problem(problem)
        say(verdict)
    finish(verdict.status)


def _options_for_causes(verdict: Verdict, data: Data) -> Iterator[str]:
    """The options that state the problem which the causes say was solved."""
    options, problem = [], verdict.problem
    causes = {cause.code: cause for cause in verdict.causes if cause.code != "infeasible"}
    rivals = len({cause.sentence for cause in causes.values()}) > 1
    if rivals or causes.keys() - {"intercept-added", "standardized", "penalty-scale"}:
        return
    if "intercept-added" in causes:
        options.append("--intercept")
    if "standardized" in causes:
        if data.scaling or not _AS_GLMNET_STANDARDIZES.search(causes["standardized"].sentence):
            return
        options.append("--standardize --coef-scale original")
    scale = causes.get("penalty-scale")
    if scale and scale.factor and isinstance(problem, Lasso | GroupLasso):
        alpha = scale.factor * problem.lam / (2 * problem.row_weights.sum())
        alpha = problem.lam if math.isclose(alpha, problem.lam, rel_tol=1e-4) else alpha  # given as --lam
        options.append(f"--alpha {alpha:.6g} as the penalty")
    if options:
        yield f"if that is the problem that you meant, give {' '.join(options)}"


def _other_scale(
    verdict: Verdict, given: Coefficients, file: Path, data: Data, scope: str | None
) -> Iterator[str]:
    if verdict.status == "fail" and data.scaling is not None:
        other = "standardized" if given.scale == "original" else "original"
        answer, _ = _answer(replace(given, scale=other), file, data)
        if judge(verdict.problem, answer, verdict.rtol, truth=verdict.truth, scope=scope).status == "pass":
            yield f"these coefficients pass if read on the other scale, with --coef-scale {other}"


def _answer(given: Coefficients, file: Path, data: Data) -> tuple[Any, list[str]]:
    """The file's answer on the problem's scale, and what was done to get it."""
    coef, intercept, notes = given.coef, given.intercept, [given.note]
    for j, name in enumerate(data.features if data.fit_intercept and intercept is None else ()):
        if coef[j] and names_an_intercept(name) and data.X[:, [j]].min() == data.X[:, [j]].max():
            raise ValueError(
                f"the data's constant column {name!r} would be penalised beside --intercept, and take "
                f"the intercept in {file} for its coefficient; leave it out with --drop"
            )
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
