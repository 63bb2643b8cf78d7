"""The options that choose an estimator, and the problem that they state."""

import functools
from dataclasses import dataclass
from typing import Any

import click

from lassoref.cli.data import Command, Data, data_options, take, with_options
from lassoref.problems import GroupBall, GroupLasso, Lasso, LassoBall, MDLasso, Problem, Ridge, inputs


def _which_lambda(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    """Click would suggest --lam, which is the wrong one for most people who say lambda."""
    if value is not None:
        raise click.UsageError("glmnet's lambda is --alpha; --lam is the penalty with no 1/2n on the loss.")


_OPTIONS = [
    click.option("--lambda", hidden=True, expose_value=False, is_eager=True, callback=_which_lambda),
    click.option("--lam", type=float, help="The penalty on the residual sum of squares: no 1/2 and no 1/n."),
    click.option("--alpha", type=float, help="scikit-learn's alpha or glmnet's lambda: lam = 2*n*alpha."),
    click.option("--t", type=float, help="The radius of the lasso's ball."),
    click.option("--u", type=float, help="The radius of the groups' ball; needs --groups."),
    click.option("--ridge", is_flag=True, help="Ridge regression; needs --lam."),
    click.option("--c", type=float, help="MD-Lasso with this scale, in units of y squared; needs --lam."),
    click.option(
        "--scope",
        type=click.Choice(["local", "global"]),
        help="Which minimum of MD-Lasso counts. 'global' can take very long beyond about ten features.",
    ),
]


@dataclass(frozen=True)
class _Choice:
    lam: float | None
    alpha: float | None
    t: float | None
    u: float | None
    ridge: bool
    c: float | None


def problem_options(command: Command) -> Command:
    """Add the data options and the estimator's. The command receives `data`, `problem` and `scope`."""

    @functools.wraps(command)
    def with_problem(data: Data, **given: Any) -> Any:
        problem = _problem(take(_Choice, given), data)
        if given["scope"] and not isinstance(problem, MDLasso):
            raise ValueError("--scope goes with --c: only MD-Lasso has more than one minimum")
        return command(data=data, problem=problem, **given)

    return data_options(with_options(_OPTIONS, with_problem))


def _problem(choice: _Choice, data: Data) -> Problem:
    given = {
        name: value for name in ("lam", "alpha", "t", "u") if (value := getattr(choice, name)) is not None
    }
    if len(given) != 1:
        got = " and ".join(f"--{name}" for name in given) or "none"
        raise ValueError(f"give exactly one of --lam, --alpha, --t and --u, got {got}")
    ((name, value),) = given.items()
    value = inputs.scalar(f"--{name}", value)
    grouped = data.groups is not None
    if choice.ridge or choice.c is not None:
        option = "--ridge" if choice.ridge else "--c"
        if grouped or (choice.ridge and choice.c is not None):
            raise ValueError(f"{option} cannot go with {'--groups' if grouped else '--c'}")
        if name != "lam":
            same = "; scikit-learn's Ridge alpha is lam itself" if choice.ridge and name == "alpha" else ""
            raise ValueError(f"{option} takes --lam, not --{name}{same}")
        if choice.c is None:
            return Ridge(data.X, data.y, value, **data.keywords)
        return MDLasso(data.X, data.y, value, inputs.scalar("--c", choice.c, positive=True), **data.keywords)
    if name == "t" and grouped:
        raise ValueError("with --groups the radius is --u, not --t")
    if name == "u" and not grouped:
        raise ValueError("--u needs --groups; the radius of the plain lasso is --t")
    if name == "alpha":
        total = len(data.y) if data.sample_weight is None else float(data.sample_weight.sum())
        value *= 2 * total
        data.notes.append(f"lam = 2·{total:.12g}·alpha = {value!r}.")
    kind = {"t": LassoBall, "u": GroupBall}.get(name, GroupLasso if grouped else Lasso)
    return kind(data.X, data.y, value, **data.keywords)
