"""A solution as a table, as JSON and as CSV. Anything with problem, coef, intercept and objective will do."""

from typing import Any

import numpy as np

from lassoref.cli.output import csv_text, print_table, say
from lassoref.cli.scaling import Scaling
from lassoref.problems import Ball, MDLasso, Problem

INTERCEPT = "(Intercept)"
_ZEROS_SHOWN_UP_TO = 30  # features
_OUTLIERS_SHOWN = 30


def print_problem(problem: Problem) -> None:
    say("", f"{type(problem).__name__}: {problem.formula}", "")


def print_solution(solution: Any, scaling: Scaling | None = None, groups: list[str] | None = None) -> None:
    problem = solution.problem
    print_problem(problem)
    columns, nonzero = problem.shape[1], np.count_nonzero(solution.coef)
    hide_zeros = columns > max(_ZEROS_SHOWN_UP_TO, nonzero)
    header, rows = _coefficients(solution, scaling, groups, hide_zeros)
    print_table(header, rows)
    hidden = "; the zeros are not shown" if hide_zeros else ""
    say(
        "",
        f"{nonzero} of {columns} coefficients are nonzero{hidden}. The objective is {solution.objective!r}.",
    )
    if scaling:
        say("The formula is in the standardized coefficients. The original ones are converted in floats.")
    if isinstance(problem, Ball) and hasattr(solution, "multiplier"):
        say(f"The penalised form has this answer at lam = {solution.multiplier!r}.")
    if hasattr(solution, "claim"):
        say(solution.claim)
    if isinstance(problem, MDLasso):
        _print_outliers(_row_record(solution))


def solution_csv(solution: Any, scaling: Scaling | None = None) -> str:
    return csv_text(*_coefficients(solution, scaling, None, hide_zeros=False))


def _coefficients(
    solution: Any, scaling: Scaling | None, groups: list[str] | None, hide_zeros: bool
) -> tuple[list[str], list[list[Any]]]:
    problem = solution.problem
    scales = {"standardized" if scaling else "coefficient": (solution.coef, solution.intercept)}
    if scaling:
        scales["original"] = scaling.to_original(solution.coef, solution.intercept)
    rows = [
        [problem.name(j), *([groups[j]] if groups else []), *(coef[j] for coef, _ in scales.values())]
        for j in range(problem.shape[1])
        if solution.coef[j] or not hide_zeros
    ]
    if problem.fit_intercept:
        rows.insert(
            0, [INTERCEPT, *([""] if groups else []), *(intercept for _, intercept in scales.values())]
        )
    return ["feature", *(["group"] if groups else []), *scales], rows


def solution_record(solution: Any, scaling: Scaling | None = None) -> dict[str, Any]:
    problem = solution.problem
    record = problem_record(problem, scaling) | {
        "coef": solution.coef,
        "intercept": solution.intercept,
        "objective": solution.objective,
    }
    if scaling:
        coef, intercept = scaling.to_original(solution.coef, solution.intercept)
        record["original"] = {"coef": coef, "intercept": intercept}
    if hasattr(solution, "certificate"):
        record["certificate"] = {"kind": solution.certificate.kind, "bounds": solution.certificate.bounds}
        record |= {"unique": solution.unique, "multiplier": solution.multiplier}
    return record | (_row_record(solution) if isinstance(problem, MDLasso) else {})


def problem_record(problem: Problem, scaling: Scaling | None) -> dict[str, Any]:
    arguments = problem.arguments()
    record = {"estimator": type(problem).__name__, "formula": problem.formula}
    record |= {name: arguments[name] for name in (problem.tuning, "c", "fit_intercept") if name in arguments}
    scale = {"scale": "standardized", "standardization": vars(scaling)} if scaling else {"scale": "original"}
    return record | {"features": [problem.name(j) for j in range(problem.shape[1])]} | scale


def _row_record(solution: Any) -> dict[str, Any]:
    problem = solution.problem
    residual = problem.as_float64().residual(solution.coef, solution.intercept)
    shares, rows, outliers = solution.row_weights, problem.loss.rows, solution.outliers
    best = (shares[rows] / problem.row_weights[rows]).max()
    relative = shares[outliers] / problem.row_weights[outliers] / best
    return {
        "row_weights": shares,
        "effective_sample_size": solution.effective_sample_size,
        "outliers": [
            {"row": int(i) + 1, "y": float(problem.y[i]), "residual": residual[i], "relative_weight": weight}
            for i, weight in zip(outliers, relative, strict=True)
        ],
    }


def _print_outliers(record: dict[str, Any]) -> None:
    outliers, rows, size = record["outliers"], len(record["row_weights"]), record["effective_sample_size"]
    say("", f"The effective sample size, 1/Σπᵢ², is {size:.1f} of {rows} rows.")
    if len(outliers) > rows / 2:
        say("This fit ignores most of the data: try a larger c or a smaller lam.")
    say(f"Rows treated as outliers (data rows count from 1): {len(outliers) or 'none'}.")
    if outliers:
        shown = ([o["row"], o["y"], f"{o['residual']: .6g}", f"{o['relative_weight']:.2g}"] for o in outliers)
        say("")
        print_table(["row", "y", "residual", "weight (the best row has 1)"], list(shown)[:_OUTLIERS_SHOWN])
    if len(outliers) > _OUTLIERS_SHOWN:
        say(f"  and {len(outliers) - _OUTLIERS_SHOWN} more, which --json lists")
