"""`lassoref solve`."""

from pathlib import Path

import click

import lassoref as lr
from lassoref.cli.data import Data, json_option
from lassoref.cli.estimators import problem_options
from lassoref.cli.output import print_json, progress, say
from lassoref.cli.paths import OUTPUT_FILE
from lassoref.cli.plotting import plot_option, plot_solution
from lassoref.cli.solutions import print_solution, solution_csv, solution_record
from lassoref.files import write_atomically
from lassoref.problems import Problem


@click.command("solve")
@problem_options
@click.option(
    "--solver",
    type=click.Choice(["CLARABEL", "ECOS", "SCS"], case_sensitive=False),
    default="CLARABEL",
    help="The conic solver that proposes the answer.",
)
@click.option("--out", type=OUTPUT_FILE, help="Save the certificate, for `lassoref verify`.")
@click.option("--csv", type=OUTPUT_FILE, help="Save the coefficients as CSV.")
@plot_option
@json_option
def command(
    data: Data,
    problem: Problem,
    scope: str | None,
    solver: str,
    out: Path | None,
    csv: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Find the answer on DATA (CSV, TSV, .npz or svmlight), and prove it.

    \b
    Lasso       --lam or --alpha      GroupLasso  --groups with --lam or --alpha
    LassoBall   --t                   GroupBall   --groups with --u
    Ridge       --ridge --lam         MDLasso     --c with --lam

    \b
    lassoref solve data.csv --target y --intercept --lam 10 --out proof.json
    """
    with progress("Solving") as show:
        solution = lr.solve(problem, solver, scope=scope, progress=show)
    try:
        if out:
            solution.save(out)
        if csv:
            write_atomically(csv, solution_csv(solution, data.scaling))
        if plot:
            plot_solution(plot, solution, standardized=data.scaling is not None)
    finally:  # a full disk must not cost the answer too
        if as_json:
            print_json(solution_record(solution, data.scaling) | {"notes": data.notes})
        else:
            say(*data.notes)
            print_solution(solution, data.scaling, data.groups)
    if out and not as_json:
        say(f"The certificate is in {out}.")
