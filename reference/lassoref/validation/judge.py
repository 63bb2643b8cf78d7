"""The pass rule: F(answer) − F* ≤ rtol·F* + rtol²·F₀ + rounding, with both outcomes proved by bounds."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from lassoref.certificates import Solution, Undecided
from lassoref.certificates.allowance import Allowance, null_value, rounding_term, underflow_margin
from lassoref.certificates.arithmetic import Interval, exact, exacts, nearest, root_bounds
from lassoref.certificates.group_point import norm_bounds
from lassoref.certificates.moments import ExactData
from lassoref.certificates.products import exact_product
from lassoref.certificates.proving import sealed
from lassoref.problems import Ball, Grouped, MDLasso, Problem, Ridge, inputs, require_problem
from lassoref.problems.answers import read_answer
from lassoref.problems.columns import take_columns
from lassoref.problems.inputs import Floats
from lassoref.truth.solving import solve_convex
from lassoref.validation.verdict import Status, Verdict


def judge(
    problem: Problem,
    answer: Any,
    rtol: float = 1e-6,
    *,
    truth: Solution | None = None,
    scope: str | None = None,
) -> Verdict:
    """The verdict on `answer`, without causes. `truth` saves solving a convex problem again."""
    require_problem(problem)
    rtol = inputs.scalar("rtol", rtol)
    if scope not in (None, "local", "global"):
        raise ValueError(f'scope must be "local" or "global", got {scope!r}')
    try:
        coef, intercept = read_answer(problem, answer)
    except (TypeError, ValueError) as error:
        return Verdict(problem, "fail", rtol, f"the answer cannot be read: {error}", "wrong-shape")
    verdict = Verdict(problem, "fail", rtol, "", coef=coef, intercept=intercept or 0.0)

    if not np.isfinite(coef).all():
        column = int(np.argmin(np.isfinite(coef)))
        return replace(
            verdict,
            defect="non-finite",
            reason=f"the coefficient of {problem.name(column)} is {coef[column]}",
        )
    if not math.isfinite(verdict.intercept):
        return replace(verdict, defect="non-finite", reason=f"the intercept is {intercept}")
    if intercept and not problem.fit_intercept:
        verdict = replace(
            verdict,
            defect="infeasible",
            reason=f"the problem has no intercept, but the answer's is {intercept!r}",
        )
    if isinstance(problem, MDLasso):
        from lassoref.validation.md_judge import judge_md

        return verdict if verdict.defect else judge_md(problem, coef, intercept, rtol, scope)
    return _judge_convex(ExactData(problem), verdict, coef, intercept, truth)


def _judge_convex(
    data: ExactData, verdict: Verdict, coef: Floats, intercept: float | None, truth: Solution | None
) -> Verdict:
    problem, rtol = data.problem, verdict.rtol
    supplied = problem.fit_intercept and intercept is None
    loss, used_intercept = _loss(problem, coef, None if supplied else intercept or 0.0)
    norm, strength = _norm(problem, coef), exact(problem.strength)
    value = (
        (loss, loss) if isinstance(problem, Ball) else (loss + strength * norm[0], loss + strength * norm[1])
    )
    verdict = replace(
        verdict, objective=nearest(value[1]), intercept=used_intercept, intercept_supplied=supplied
    )

    inside, stretch = True, 0.0
    if isinstance(problem, Ball) and norm[1] > strength:
        limit = strength * (1 + exact(rtol))
        inside, stretch = norm[1] <= limit, nearest(norm[1] / strength - 1) if strength else math.inf
        if norm[0] > limit and not verdict.defect:
            reason = f"its norm is {nearest(norm[0])!r}, outside the ball of radius {problem.strength!r}"
            verdict = replace(verdict, defect="infeasible", reason=reason)

    try:
        truth = truth or sealed(solve_convex(data, coef), verdict.problem)
        null = null_value(data)
    except Undecided as error:
        return verdict if verdict.defect else replace(verdict, status="undecided", reason=str(error))
    optimum, price = truth.certificate.optimum, truth.certificate.price
    least, most = rounding_term(problem, truth.coef, truth.intercept, price)
    allowance = Allowance(optimum, null, (least, most + underflow_margin(data)))
    excess, allowed = (value[0] - optimum[1], value[1] - optimum[0]), allowance.at(rtol)
    middle = (excess[0] + excess[1]) / 2
    verdict = replace(
        verdict,
        truth=truth,
        optimum=truth.objective,
        excess=nearest(middle),
        allowance=nearest(allowed[0]),
        share=nearest(middle / null[1]) if null[0] else math.nan,
        passing_rtol=math.inf
        if intercept and not problem.fit_intercept
        else max(stretch, least_rtol(excess[1], allowance)),
    )
    if verdict.defect:
        return verdict
    status, reason = decide(excess, allowed, inside)
    return replace(verdict, status=status, reason=reason)


def decide(excess: Interval, allowed: Interval, inside: bool) -> tuple[Status, str]:
    if excess[0] > allowed[1]:
        return "fail", "its objective exceeds the optimum by more than the allowance"
    if not inside:
        return "undecided", "its norm is too close to the ball's limit for the bounds to tell"
    if excess[1] <= allowed[0]:
        return "pass", "its objective is within the allowance of the optimum"
    return "undecided", "its excess is too close to the allowance for the bounds to tell"


def exact_residual(problem: Problem, coef: Floats, intercept: float) -> fmpq_mat:
    support = np.flatnonzero(coef)
    Z = take_columns(problem.X, support, problem.y, np.ones(problem.shape[0]))
    return exact_product(Z.T, np.append(-coef[support], [1.0, -intercept])[:, None])


def _loss(problem: Problem, coef: Floats, intercept: float | None) -> tuple[fmpq, float]:
    """Σ sᵢrᵢ² exactly, at `intercept` or, if that is None, at the best one; and the intercept."""
    residual, rows = exact_residual(problem, coef, intercept or 0.0), problem.shape[0]
    weighted, total = residual.entries(), fmpq(rows)
    if problem.sample_weight is not None:
        s = exacts(problem.sample_weight)
        weighted, total = [weight * r for weight, r in zip(s, weighted, strict=True)], s.sum()
    loss = (fmpq_mat(1, rows, weighted) * residual)[0, 0]
    if intercept is not None:
        return loss, intercept
    best = sum(weighted) / total
    return loss - total * best * best, nearest(best)


def _norm(problem: Problem, coef: Floats) -> Interval:
    support = np.flatnonzero(coef)
    values = exacts(coef[support])
    if isinstance(problem, Grouped):
        return norm_bounds(problem, support, values)
    norm = fmpq(
        exacts(problem.norm.weights[support])
        @ (values * values if isinstance(problem, Ridge) else abs(values))
    )
    return norm, norm


def least_rtol(excess: fmpq, allowance: Allowance) -> float:
    """The positive root of rtol²·F₀ + rtol·F* + rounding = excess."""
    needed, optimum, null = excess - allowance.rounding[0], allowance.optimum[0], allowance.null_value[0]
    if needed <= 0:
        return 0.0
    denominator = optimum + root_bounds(optimum * optimum + 4 * null * needed)[0]
    return nearest(2 * needed / denominator) if denominator else math.inf
