"""`lassoref cv`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

import lassoref as lr
from lassoref.cli.data import Data, data_options, json_option
from lassoref.cli.output import csv_text, print_json, progress, say
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.cli.plotting import plot_cross_validation, plot_option
from lassoref.cli.solutions import print_solution, solution_csv, solution_record
from lassoref.cli.workers import worker_options
from lassoref.files import write_atomically
from lassoref.problems import ESTIMATORS, Grouped, MDLasso


def _count_or_loo(ctx: click.Context, param: click.Parameter, text: str) -> int | str:
    try:
        return "loo" if text.lower() == "loo" else int(text)
    except ValueError:
        raise click.BadParameter(f"expected a number of folds or 'loo', got {text!r}.") from None


@click.command("cv")
@data_options
@click.option(
    "--estimator",
    type=click.Choice(list(ESTIMATORS), case_sensitive=False),
    help="[default: LassoBall, or GroupBall with --groups]",
)
@click.option(
    "--folds",
    metavar="K|loo",
    default="5",
    callback=_count_or_loo,
    show_default=True,
    help="Blocks of consecutive rows, or leave one out.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), help="Deal the rows to the folds at random instead."
)
@click.option("--tol", type=float, help="The share of the risk to which groups and ridge are searched.")
@click.option("--t-max", type=float, help="End LassoBall's range here, which spares the costliest fits.")
@click.option("--u-max", type=float, help="The same for GroupBall.")
@click.option("--lam-min", type=float, help="The same for Lasso and GroupLasso.")
@click.option("--prove", is_flag=True, help="Prove the refit, as `lassoref solve` would.")
@click.option("--csv", type=OUTPUT_FILE, help="Save the refit's coefficients as CSV.")
@click.option("--curve", type=OUTPUT_FILE, help="Save the risk at each knot, or point tried, as CSV.")
@plot_option
@json_option
@worker_options
def command(
    data: Data,
    estimator: str | None,
    folds: Any,
    seed: int | None,
    tol: float | None,
    prove: bool,
    csv: Path | None,
    curve: Path | None,
    plot: Path | None,
    as_json: bool,
    n_jobs: int,
    **ends: float | None,
) -> None:
    """Choose the penalty on DATA by cross-validation, and refit there on all rows.

    LassoBall and Lasso get the exact minimiser of the risk, with no grid.

    \b
    lassoref cv data.csv --target y --intercept --folds 10 --seed 1
    lassoref cv data.csv --target y --estimator Lasso --folds loo --jobs 4
    """
    from lassoref.theory.cross_validation import RANGE_ENDS

    kind = ESTIMATORS[estimator or ("LassoBall" if data.groups is None else "GroupBall")]
    if issubclass(kind, Grouped) != (data.groups is not None):
        raise ValueError(f"{kind.__name__} {'needs' if data.groups is None else 'takes no'} --groups")
    if tol is not None and kind is MDLasso:
        raise ValueError("MDLasso takes no --tol")
    given = {name: value for name, value in ends.items() if value is not None}
    for name in given.keys() - {RANGE_ENDS.get(kind)}:
        raise ValueError(f"{kind.__name__} takes no --{name.replace('_', '-')}")
    notes = data.notes + ["The columns were standardised once, on all rows."] * (data.scaling is not None)
    if isinstance(folds, int) and seed is not None:
        from lassoref.theory.folds import blocks

        order = np.random.RandomState(seed).permutation(len(data.y))  # the folds of scikit-learn's KFold
        folds = [order[block] for block in blocks(len(data.y), folds)]
        notes.append(f"The rows were dealt to the folds at random, with seed {seed}.")
    elif isinstance(folds, int):
        notes.append("Each fold is a block of consecutive rows. If the file is sorted, shuffle with --seed.")
    keywords = data.keywords | given | ({} if tol is None else {"tol": tol})
    with progress("Cross-validating"):
        cv = lr.cross_validate(kind, data.X, data.y, folds=folds, n_jobs=n_jobs, **keywords)
        solution = lr.solve(cv.problem, start=cv.solution) if prove else cv.solution
    try:
        if csv:
            write_atomically(csv, solution_csv(solution, data.scaling))
        if curve:
            write_atomically(curve, csv_text(list(cv.curve), zip(*cv.curve.values(), strict=True)))
        if plot:
            plot_cross_validation(plot, cv, standardized=data.scaling is not None)
    finally:  # a full disk must not cost the answer too
        if as_json:
            print_json(cv.to_dict() | solution_record(solution, data.scaling) | {"notes": notes})
        else:
            say(*notes, "", cv.findings)
            print_solution(solution, data.scaling, data.groups)
