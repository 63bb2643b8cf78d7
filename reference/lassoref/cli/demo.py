"""`lassoref demo`."""

import click

import lassoref as lr
from lassoref.cli.exits import finish
from lassoref.cli.output import progress, say
from lassoref.cli.solutions import print_solution

_LAM = 200.0


@click.command("demo")
def command() -> None:
    """Solve the diabetes data, then check a right and a wrong scikit-learn fit against the proof."""
    with progress("Solving") as show:
        from sklearn.datasets import load_diabetes
        from sklearn.linear_model import Lasso

        diabetes = load_diabetes()
        X, y = diabetes.data, diabetes.target
        problem = lr.Lasso(X, y, lam=_LAM, fit_intercept=True, feature_names=diabetes.feature_names)
        solution = lr.solve(problem, progress=show)
    rows, columns = problem.shape
    say(f"1. The diabetes data of Efron and others (2004): {rows} patients, {columns} features.")
    print_solution(solution)

    say("", f"2. A right fit: scikit-learn's Lasso(alpha={_LAM:g}/(2·{rows}), tol=1e-12).", "")
    right = lr.check(problem, Lasso(alpha=_LAM / (2 * rows), tol=1e-12).fit(X, y))
    say(right)

    say("", f"3. A wrong fit, with the 2 forgotten: Lasso(alpha={_LAM:g}/{rows}, tol=1e-12).", "")
    wrong = lr.check(problem, Lasso(alpha=_LAM / rows, tol=1e-12).fit(X, y))
    say(wrong)

    say("", "Next: lassoref solve --help, lassoref check --help, lassoref audit --peer sklearn-lars")
    finish("pass" if (right.status, wrong.status) == ("pass", "fail") else "undecided")
