"""`check`: the pass rule's verdict on one answer, with the causes that can be confirmed."""

from dataclasses import replace
from typing import Any

import numpy as np

from lassoref.problems import MDLasso, Problem
from lassoref.validation.estimators import require_fitted
from lassoref.validation.explanations import Match, causes_of, leads
from lassoref.validation.generation import rounded
from lassoref.validation.judge import judge
from lassoref.validation.stationarity import Point
from lassoref.validation.verdict import Cause, Verdict

_MOST_PROOFS = 12  # of explanations, for one answer


def check(problem: Problem, answer: Any, rtol: float = 1e-6, *, scope: str | None = None) -> Verdict:
    """Prove that `answer` solves `problem` to within `rtol` or that it does not, and if not say why.

    `answer` is a vector, a pair (coef, intercept), or an object with those attributes, such as a fitted
    scikit-learn estimator. A cause that names another problem is given only when the answer is proved
    to pass on that problem. For an MDLasso any local minimum passes, unless `scope="global"`.
    """
    require_fitted(answer)
    verdict = judge(problem, answer, rtol, scope=scope)
    return with_causes(verdict) if verdict.status == "fail" else verdict


def with_causes(verdict: Verdict) -> Verdict:
    if verdict.coef is None or verdict.defect in ("wrong-shape", "non-finite"):
        return replace(verdict, causes=(Cause(str(verdict.defect), clause(verdict.reason)),))
    if is_at_a_local_minimum(verdict):
        return verdict
    with np.errstate(all="ignore"):
        matches, doubts = _explain(point_of(verdict), verdict.rtol)
        coded = [match for match in matches if match.explanation.codes]
        remark = " (one of several causes that this problem cannot tell apart)" if len(coded) > 1 else ""
        found = causes_of(coded, remark)
        notes = [match.sentence for match in matches if match not in coded][:1]
        if not matches:
            notes += [
                f"{match.sentence}, but one nonzero coefficient cannot confirm that; an audit can"
                for match in doubts
            ]
    if verdict.defect == "infeasible":
        found.append(Cause("infeasible", clause(verdict.reason)))
    elif not matches:
        found.append(not_converged(verdict.passing_rtol))
    return replace(verdict, causes=tuple(found), notes=(*verdict.notes, *notes))


def point_of(verdict: Verdict) -> Point:
    assert verdict.coef is not None
    intercept = None if verdict.intercept_supplied else verdict.intercept
    return Point(verdict.problem.as_float64(), verdict.coef, intercept)


def is_at_a_local_minimum(verdict: Verdict | None) -> bool:
    """True for an answer that fails only because a global minimum was demanded."""
    if verdict is None or not isinstance(verdict.problem, MDLasso) or verdict.defect:
        return False
    return judge(verdict.problem, point_of(verdict).answer, verdict.rtol, scope="local").status == "pass"


def enough_rtol(passing_rtol: float) -> float | None:
    """A round rtol that is sure to do, or None if that would be 1 or more."""
    enough = rounded(1.06 * passing_rtol, 2)  # above what rounding to two digits may take away
    return enough if enough < 1 else None


def not_converged(passing_rtol: float, subject: str = "it") -> Cause:
    enough = enough_rtol(passing_rtol)
    if enough and enough < 0.05:
        return Cause(
            "not-converged", f"the answer stops short of the minimum; {subject} would pass at rtol={enough:g}"
        )
    outcome = f"; {subject} would pass only at rtol={enough:g}" if enough else ""
    return Cause("not-converged", f"the answer is far from the minimum{outcome}")


def clause(sentence: str) -> str:
    return (sentence[:1].lower() + sentence[1:]).removesuffix(".")


def _explain(point: Point, rtol: float) -> tuple[list[Match], list[Match]]:
    """The simplest confirmed explanations, and the usual factors that fit for want of evidence."""
    doubts: list[Match] = []
    for parts in (1, 2):
        found = list(leads(point, rtol, parts))
        doubts += [match for match in found if parts == 1 and match.usual and not match.is_telling]
        telling = sorted((match for match in found if match.is_telling), key=_complexity)
        confirmed: dict[Any, Match] = {}
        for match in telling[:_MOST_PROOFS]:
            if confirmed and match.explanation.parts > min(
                other.explanation.parts for other in confirmed.values()
            ):
                break
            if any(_outweighs(other, match) for other in confirmed.values()):
                continue
            if match.explanation.codes not in confirmed and match.is_confirmed(rtol):
                confirmed[match.explanation.codes] = match
        if confirmed:
            return list(confirmed.values()), doubts
    return [], doubts


def _outweighs(confirmed: Match, other: Match) -> bool:
    """A factor that a convention or the missing logarithm predicts to many digits is no coincidence."""
    predicts = confirmed.usual or "missing-logarithm" in confirmed.explanation.codes
    return bool(predicts and other.explanation.fitted and not other.usual)


def _complexity(match: Match) -> tuple[int, int]:
    return match.explanation.parts, match.explanation.fitted + match.explanation.ridge
