"""`lassoref audit`."""

import os
import pkgutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import lassoref as lr
from lassoref.cli.data import json_option
from lassoref.cli.exits import finish
from lassoref.cli.output import print_json, progress, say
from lassoref.cli.paths import OUTPUT_FILE, claim
from lassoref.cli.workers import worker_options
from lassoref.problems import ESTIMATORS
from lassoref.validation.peers import PEERS, Peer
from lassoref.validation.protocol import PROGRAM_TIMEOUT, CommandSolver
from lassoref.validation.settings import FEATURES, TIMEOUT

_PROGRAM = "lassoref.program"


class _WithProgram(click.Command):
    """Click drops `--`, which is all that tells a program from module:function."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROGRAM] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def _names(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",") if name.strip()] if values else None


@click.command("audit", cls=_WithProgram, context_settings={"allow_extra_args": True})
@click.argument("function", metavar="[MODULE:FUNCTION | -- COMMAND...]", required=False)
@click.option("--peer", type=click.Choice(list(PEERS)), help="Audit this released solver.")
@click.option("--tight", is_flag=True, help="Run the peer at tight settings, not at its defaults.")
@click.option("--estimator", type=click.Choice(list(ESTIMATORS)), help="What it solves.  [default: Lasso]")
@click.option(
    "--features",
    metavar="A,B",
    multiple=True,
    callback=_names,
    help=f"What it supports: {', '.join(FEATURES)}.",
)
@click.option("--level", type=click.Choice(["standard", "hard"]), default="standard", show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--cases", type=int, help="How many problems; every family gets at least one.")
@click.option(
    "--rtol", type=float, default=1e-6, show_default=True, help="The objective's relative tolerance."
)
@click.option("--skip", metavar="A,B", multiple=True, callback=_names, help="Families to leave out.")
@click.option(
    "--timeout",
    type=float,
    help=f"Seconds for each problem.  [default: {TIMEOUT:g}, or {PROGRAM_TIMEOUT:g} for a program]",
)
@click.option("--scope", type=click.Choice(["local", "global"]), help="Which minimum of MD-Lasso counts.")
@click.option("--out", type=OUTPUT_FILE, help="Save the report as JSON.")
@json_option
@worker_options
def command(
    function: str | None,
    peer: str | None,
    tight: bool,
    estimator: str | None,
    out: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Run a solver on hundreds of awkward problems, and report the smallest that it gets wrong.

    \b
    lassoref audit mysolver:fit --features fit_intercept   a Python function of a problem
    lassoref audit -- Rscript adapter.R                    a program that speaks JSON lines
    lassoref audit --peer glmnet --tight                   a released solver
    """
    context = click.get_current_context()
    program = context.meta[_PROGRAM]
    if context.args:
        raise ValueError(f"unexpected argument {context.args[0]!r}; to audit a program, put -- before it")
    if [function is not None, peer is not None, bool(program)].count(True) != 1:
        raise ValueError("give exactly one of MODULE:FUNCTION, --peer NAME and -- COMMAND")
    if tight and not peer:
        raise ValueError("--tight goes with --peer")
    if settings["timeout"] is None:
        settings["timeout"] = PROGRAM_TIMEOUT if program or peer == "glmnet" else TIMEOUT
    solver: Any
    if peer:
        solver = Peer(peer, tight)
        name, estimator = solver.title, estimator or solver.package.estimators[0]
        settings["features"] = solver.features(estimator, settings["features"])
        solver.prepare(estimator)
    elif function is not None:
        solver, name = _imported(function), function
    else:
        for word in filter(os.path.isfile, program):
            claim(Path(word), writing=False)
        solver, name = CommandSolver(program, timeout=10**9), " ".join(program)  # the audit keeps the time
    with progress("Auditing") as show:
        report = lr.audit(solver, ESTIMATORS[estimator or "Lasso"], name=name, progress=show, **settings)
    try:
        if out:
            report.save(out)
    finally:
        if as_json:
            print_json(report.to_dict())
        else:
            say(report)
            if program and not report.counts.passed and any("timeout" in f.codes for f in report.failures):
                say("Does the program flush each reply? If it is slow to start, raise --timeout.")
    finish(report.status)


def _imported(name: str) -> Any:
    module, colon, attribute = name.partition(":")
    if not (module and colon and attribute):
        raise ValueError(f"expected MODULE:FUNCTION, got {name!r}; to audit a program, put -- before it")
    folder = Path()
    if module.endswith(".py"):
        folder, module = Path(module).parent, Path(module).stem
    sys.path.insert(0, str(folder.resolve()))
    try:
        with redirect_stdout(sys.stderr):  # what the module prints must not spoil --json
            solver = pkgutil.resolve_name(f"{module}:{attribute}")
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    if file := getattr(sys.modules[module], "__file__", None):
        claim(Path(file), writing=False)
    return solver
