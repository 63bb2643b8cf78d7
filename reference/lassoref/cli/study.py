"""`lassoref study`, and its `persistence` command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lassoref.cli import study_md
from lassoref.cli.output import print_json, print_table, progress_bar, say
from lassoref.cli.plotting import plot_persistence
from lassoref.cli.study_options import study_options, write_table


@click.group("study")
def command() -> None:
    """Run the papers' simulation studies."""


def _list_of(kind: click.ParamType) -> Callable[..., list[Any] | None]:
    def read(ctx: click.Context, param: click.Parameter, text: str | None) -> list[Any] | None:
        return None if text is None else [kind.convert(item.strip(), param, ctx) for item in text.split(",")]

    return read


@command.command()
@click.option(
    "--examples",
    metavar="A,B",
    callback=_list_of(click.STRING),
    help="[default: sub-gaussian,kernel,orthogonal,group]",
)
@click.option("--sizes", metavar="N,N", callback=_list_of(click.INT), help="[default: 25,50,100,200]")
@click.option(
    "--alphas", metavar="A,A", callback=_list_of(click.FLOAT), help="p = n^alpha.  [default: 0.5,1.25]"
)
@click.option("--folds", type=int, help="K of K-fold cross-validation.  [default: 5]")
@click.option("--loo-up-to", type=int, metavar="N", help="Also leave one out, up to this n.  [default: 50]")
@click.option("--repeats", type=int, help="Samples of each design.  [default: 10]")
@click.option("--delta", type=float, help="The theorems' threshold of excess risk.  [default: 0.05]")
@click.option("--seed", type=int, help="[default: 0]")
@study_options
def persistence(out: Path | None, plot: Path | None, as_json: bool, **options: Any) -> None:
    """The excess risk of the cross-validated lasso as n grows, beside the theorems' rates and conditions.

    \b
    lassoref study persistence --jobs 2 --checkpoint persistence.json --out persistence.csv
    """
    from lassoref.theory.persistence import persistence_study, readable

    with progress_bar("Simulating") as progress:
        study = persistence_study(progress=progress, **{k: v for k, v in options.items() if v is not None})
    try:
        if out:
            write_table(out, study.table)
        if plot:
            plot_persistence(plot, study)
    finally:  # a full disk must not cost the answer too
        if as_json:
            tables = {
                name: getattr(study, name).to_dict("records") for name in ("summary", "trends", "table")
            }
            print_json({"settings": study.settings} | tables)
        else:
            say(
                "minimise ‖y − Xβ‖₂² subject to ‖β‖₁ ≤ t; in the group example, Σ √|g|·‖β_g‖₂ ≤ t",
                "",
                study.legend,
            )
            for title, table in (
                ("Means ± standard errors", study.summary),
                ("Fitted powers of n", study.trends),
            ):
                say("", f"{title}:", "")
                print_table(list(text := readable(table)), text.itertuples(index=False))


command.add_command(study_md.command, "md-lasso")
