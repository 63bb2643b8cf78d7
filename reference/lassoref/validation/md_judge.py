"""The pass rule for the MD-Lasso: on objective + c·log Σsᵢ, against the minimum that descent reaches."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from flint import arb, fmpq

from lassoref.certificates import Undecided
from lassoref.certificates.allowance import Allowance, rounding_term
from lassoref.certificates.arithmetic import Interval, balls, exact, exacts, nearest, precision
from lassoref.certificates.linear import to_array
from lassoref.certificates.md_balls import BallLoss, Evaluation, penalties, rational_ends
from lassoref.certificates.md_proof import ProvedMinimum
from lassoref.certificates.md_solution import MDSolution
from lassoref.certificates.proving import sealed
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats
from lassoref.truth import md_solve, md_starts
from lassoref.truth.md_descent import Scaled
from lassoref.truth.md_polish import Stalled, settle
from lassoref.truth.progress import silence
from lassoref.validation.judge import decide, exact_residual, least_rtol
from lassoref.validation.verdict import Verdict

_BITS = 320
_LEAST_GAP = 1e-9  # the search's own allowance for rounding is not far below this


@np.errstate(all="ignore")  # floats only propose
def judge_md(
    problem: MDLasso, coef: Floats, intercept: float | None, rtol: float, scope: str | None
) -> Verdict:
    """With no `scope`, a pass notes any lower minimum that other starts find; "local" saves that time."""
    try:
        return _judge(problem, coef, intercept, rtol, scope)
    except Undecided as error:
        return Verdict(problem, "undecided", rtol, str(error), coef=coef, intercept=intercept or 0.0)


def _judge(
    problem: MDLasso, coef: Floats, intercept: float | None, rtol: float, scope: str | None
) -> Verdict:
    scaled = Scaled(problem.as_float64())
    z = md_solve.starting_point(scaled, coef, intercept)
    supplied = problem.fit_intercept and intercept is None
    if supplied:
        best = scaled.answer(z)[1] if np.isfinite(z).all() else 0.0
        intercept = best if math.isfinite(best) else 0.0
    verdict = Verdict(
        problem, "undecided", rtol, "", coef=coef, intercept=intercept or 0.0, intercept_supplied=supplied
    )
    try:
        minimum = md_solve.descend(scaled, z)
    except Stalled as stalled:
        return _Rule(scaled, verdict).without_minimum(stalled)
    rule = _Rule(scaled, verdict)
    verdict = rule.against(minimum, "the local minimum that descent from it reaches")
    if rule.value[1] * (1 + exact(min(rtol, 1e-6))) < minimum.above_floor[0] - rule.null * exact(1e-24):
        return rule.without_minimum(Stalled("descent in floats lost ground"))
    if not verdict or scope == "local":
        return verdict
    lowest = _lowest_known(scaled, minimum)
    if scope == "global":
        return _judge_globally(scaled, rule, lowest)
    if lowest is minimum or rule.against(lowest, ""):
        return verdict
    note = (
        f"a lower local minimum is known, with objective {lowest.candidate.objective:.15g}; "
        'scope="global" demands the lowest'
    )
    return replace(verdict, notes=(*verdict.notes, note))


def _lowest_known(scaled: Scaled, minimum: ProvedMinimum) -> ProvedMinimum:
    z, active = md_starts.minima(scaled, md_starts.origin(scaled))[0]
    known = scaled.point(minimum.candidate.coef, minimum.candidate.intercept)
    if scaled.value(z) < scaled.value(known) * (1 - 1e-9):
        with suppress(Undecided):
            return min(minimum, settle(scaled, z, active), key=lambda found: found.above_floor[1])
    return minimum


def _judge_globally(scaled: Scaled, rule: "_Rule", lowest: ProvedMinimum) -> Verdict:
    verdict = rule.against(lowest, "a lower local minimum")
    if not verdict:
        return verdict
    if rule.apply((fmpq(0), lowest.above_floor[1]), lowest.candidate, ""):
        return replace(verdict, reason="its objective is within the allowance of that of a perfect fit")
    # The search must be finer than the room that the answer has left.
    room = rule.verdict.rtol - nearest(rule.value[1] / lowest.above_floor[1] - 1)
    gap = min(md_solve.GAP, max(room / 2, _LEAST_GAP))
    try:
        md_solve.require_searchable(scaled.problem)
        lowest, solution = md_solve.search_globally(scaled, lowest, None, silence, gap)
    except Undecided as error:
        return replace(verdict, status="undecided", reason=f"it is at a local minimum, but {error}")
    if isinstance(solution, str):
        verdict = rule.against(lowest, "a lower local minimum")
        reason = f"it is at a local minimum, but {solution}"
        return replace(verdict, status="undecided", reason=reason) if verdict else verdict
    level = exact(scaled.problem.c) * exact(solution.certificate.witness["level"])
    verdict = rule.apply((level, lowest.above_floor[1]), solution, "the global minimum")
    if verdict.status == "undecided" and gap == _LEAST_GAP:
        reason = f"{verdict.reason}; the search resolves the minimum to {_LEAST_GAP:g} of itself at best"
        verdict = replace(verdict, reason=reason)
    return replace(verdict, truth=sealed(solution, verdict.problem))


class _Rule:
    """One answer's value above the floor, to be compared with any minimum."""

    def __init__(self, scaled: Scaled, verdict: Verdict) -> None:
        assert verdict.coef is not None
        problem, answer = scaled.problem, np.append(verdict.coef, verdict.intercept)
        self.problem, self.answer = problem, answer
        support = np.flatnonzero(answer)
        # An answer may have any number of nonzeros, so its columns are not turned into balls.
        r = to_array(exact_residual(problem, answer[:-1], answer[-1]))[problem.loss.rows, 0]
        penalty = sum(penalties(problem, support) * exacts(abs(answer[support])), fmpq(0))
        self.value, objective = _measure(lambda: BallLoss(problem, support[:0]).of(balls(r), arb(penalty)))
        self.verdict = replace(verdict, objective=objective)
        null = scaled.value(md_starts.null_fit(scaled))
        self.null = exact(null) * fmpq(4) ** scaled.y_exponent if math.isfinite(null) else fmpq(0)

    def against(self, minimum: ProvedMinimum, name: str) -> Verdict:
        verdict = self.apply(minimum.above_floor, minimum.candidate, name)
        if minimum.flat:
            return replace(verdict, notes=(str(minimum.flat),))
        return replace(verdict, truth=sealed(minimum.candidate, verdict.problem))

    def without_minimum(self, stalled: Stalled) -> Verdict:
        """The minimum still lies between a perfect fit and the lowest point seen, which may settle it."""
        box = stalled.box
        seen = _measure(lambda: BallLoss(self.problem, box.columns).at(box.centre))[0] if box else self.value
        verdict = self.apply(
            (fmpq(0), min(seen[1], self.value[1])), None, "the lowest point that descent reached"
        )
        if verdict.status == "undecided":
            return replace(self.verdict, reason=str(stalled))
        return verdict

    def apply(self, optimum: Interval, minimiser: MDSolution | None, name: str) -> Verdict:
        problem, point = self.problem, self.answer
        if minimiser is None:
            pi = np.nan_to_num(problem.loss.softmax(problem.residual(point[:-1], point[-1])), nan=1.0)
        else:
            pi, point = minimiser.row_weights, np.append(minimiser.coef, minimiser.intercept)
        low, high = rounding_term(problem.replace(sample_weight=pi), point[:-1], point[-1])
        # An answer must not earn forgiveness by its own huge coefficients.
        rounding = low / 2 if minimiser else fmpq(0), high / 2
        allowance = Allowance(optimum, (self.null, self.null), rounding)
        excess, allowed = (
            (self.value[0] - optimum[1], self.value[1] - optimum[0]),
            allowance.at(self.verdict.rtol),
        )
        status, reason = decide(excess, allowed, True)
        return replace(
            self.verdict,
            status=status,
            reason=reason.replace("the optimum", name),
            optimum=minimiser.objective if minimiser else self.verdict.objective - nearest(excess[0]),
            excess=nearest(excess[0]),
            allowance=nearest(allowed[0]),
            share=nearest(excess[0] / self.null) if self.null else math.nan,
            passing_rtol=least_rtol(excess[1], allowance),
        )


def _measure(evaluate: Callable[[], Evaluation]) -> tuple[Interval, float]:
    """The objective above its floor, and the objective itself."""
    bits = _BITS
    while True:
        with precision(bits):
            point = evaluate()
            if point.above_floor.rel_accuracy_bits() > 100 or bits > 2**14:
                return rational_ends(point.above_floor), float(point.above_floor + point.loss.floor())
        bits *= 4
