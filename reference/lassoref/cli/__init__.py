"""The command line: files in, tables and JSON out. A command's module is imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from lassoref.cli.exits import explained
from lassoref.cli.output import tolerate_any_encoding

_COMMANDS = {
    "demo": "Solve the diabetes data, then check a right and a wrong fit.",
    "solve": "Find the answer on a data file, and prove it.",
    "check": "Judge a solver's coefficients against the proved answer.",
    "verify": "Prove a saved certificate again, with no solver.",
    "audit": "Find the inputs on which a solver is wrong, and say why.",
    "vectors": "Write test problems with proved answers, for any language.",
    "scoreboard": "Audit the released solvers, and write the results as Markdown.",
    "cv": "Choose the penalty by cross-validation.",
    "study": "Run the papers' simulation studies.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"lassoref.cli.{name}").command if name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def make_context(self, *arguments: Any, **keywords: Any) -> click.Context:
        tolerate_any_encoding()
        with explained():
            return super().make_context(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        with explained():
            return super().invoke(ctx)


@click.group("lassoref", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lassoref")
def main() -> None:
    """Proved ground truth for lasso-type estimators, and an auditor for their solvers.

    Exit status: 0 pass, 1 fail, 2 bad input, 3 undecided.
    """
