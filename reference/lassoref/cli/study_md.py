"""lassoref study md-lasso"""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lassoref.cli.output import print_json, print_table, progress_bar, say
from lassoref.cli.plotting import plot_md_study
from lassoref.cli.study_options import study_options, write_table

if TYPE_CHECKING:
    from lassoref.theory.md_study import MDStudy

_FORMULAS = (
    "Ridge     minimise ‖y − Xβ‖² + lam·‖β‖₂²",
    "Lasso     minimise ‖y − Xβ‖² + lam·‖β‖₁",
    "MD-Lasso  minimise −c·log Σ exp(−(y − Xβ)ᵢ²/2c) + lam·‖β‖₁",
)


@click.command("md-lasso")
@click.option(
    "--part",
    type=click.Choice(["all", "paper", "contaminated"]),
    default="all",
    show_default=True,
    help="The paper's three stages, the cases with outliers, or both.",
)
@click.option(
    "--repeats", type=click.IntRange(2), default=30, show_default=True, help="Data sets for each case."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seed of the whole study.")
@study_options
def command(
    part: str,
    repeats: int,
    seed: int,
    checkpoint: Path | None,
    out: Path | None,
    plot: Path | None,
    as_json: bool,
    n_jobs: int,
) -> None:
    """Rerun the MD-Lasso paper's experiment, and add cases with outliers.

    Ridge, Lasso and MD-Lasso are each tuned by 5-fold cross-validation on 80% of the rows, and tested on
    the rest. Their errors are shown beside the paper's table.
    """
    from lassoref.theory.md_study import md_lasso_study

    with progress_bar("Simulating") as progress:
        study = md_lasso_study(
            repeats=repeats, part=part, seed=seed, n_jobs=n_jobs, checkpoint=checkpoint, progress=progress
        )
    try:
        if out:
            write_table(out, study.results)
        if plot:
            plot_md_study(plot, study)
    finally:  # the tables are shown even if the file cannot be written
        if as_json:
            print_json({"formulas": _FORMULAS, "repeats": repeats, "seed": seed} | study.to_dict())
        else:
            _print_study(study, repeats, seed)


def _print_study(study: "MDStudy", repeats: int, seed: int) -> None:
    say(*_FORMULAS, f"Means ± standard errors over {repeats} repeats, with seed {seed}.")
    for title, header, rows in study.tables():
        say("", title, "")
        print_table(header, rows)
    for finding in study.findings:
        say("", textwrap.fill(finding, 100, break_on_hyphens=False))
