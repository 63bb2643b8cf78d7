"""Explanations of a wrong answer: the changes, penalty factor and ridge term that would make it right."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from lassoref.problems import Ball, MDLasso, Ridge
from lassoref.problems.inputs import is_sparse
from lassoref.validation.changes import CHANGES, Change, intercept_as_column
from lassoref.validation.conventions import Convention, conventions, usual_matches
from lassoref.validation.group_changes import GROUP_CHANGES
from lassoref.validation.judge import judge
from lassoref.validation.robust_changes import ROBUST_CHANGES
from lassoref.validation.stationarity import Point
from lassoref.validation.verdict import Cause

_ALL_CHANGES = (*CHANGES, *GROUP_CHANGES, *ROBUST_CHANGES)

# An answer that is nearly right is nearly right for nearby problems too. So an explanation must fit
# this many times better than the problem asked, and better still when a number was fitted to do it.
_SHARPER, _SHARPER_IF_FITTED = 1e-3, 1e-5
_NOISE = 1e-26  # a misfit that rounding alone may cause
_LARGEST_FOR_PAIRS = 100_000  # entries of X, or those stored if it is sparse


@dataclass(frozen=True)
class Explanation:
    changes: tuple[Change, ...] = ()
    scale: Convention | Literal["fitted"] | None = None
    ridge: bool = False

    @property
    def parts(self) -> int:
        return len(self.changes) + (self.scale is not None) + self.ridge

    @property
    def fitted(self) -> int:
        """How many numbers are fitted to each answer."""
        return (self.scale == "fitted") + self.ridge

    @property
    def codes(self) -> frozenset[str]:
        own = "ridge-term" if self.ridge else "penalty-scale" if self.scale else None
        return frozenset(code for code in (own, *(change.code for change in self.changes)) if code)

    def match(self, point: Point) -> "Match | None":
        """How `point` does on the altered problem, or None where there is no such problem."""
        changed = _changed(point, self.changes)
        return None if changed is None else self._finish(point, changed)

    def _finish(self, point: Point, changed: Point) -> "Match | None":
        problem, factor, ridge = changed.problem, 1.0, 0.0
        if self.ridge:
            factor, ridge = _fit_ridge(changed, self.scale is not None)
        elif isinstance(self.scale, Convention):
            factor = self.scale.factor(point.problem)
        elif self.scale:
            used = changed.size if isinstance(problem, Ball) else changed.multiplier
            factor = used / problem.strength if problem.strength and changed.size else math.nan
        if not math.isfinite(factor * problem.strength + ridge):
            return None
        altered = changed.on(**{problem.tuning: factor * problem.strength}) if self.scale else changed
        altered = _with_ridge(altered, ridge) if self.ridge else altered
        return Match(self, point, altered, changed.evidence, factor, ridge)


@dataclass(frozen=True, eq=False)
class Match:
    explanation: Explanation
    point: Point
    altered: Point
    evidence: int  # independent nonzero coefficients
    factor: float
    ridge: float

    @property
    def sharpness(self) -> float:
        """The misfit on the altered problem, as a share of that on the problem asked."""
        return (self.altered.misfit + _NOISE) / (self.point.misfit + _NOISE)

    @property
    def is_close(self) -> bool:
        return self.sharpness <= _SHARPER

    def fits(self, rtol: float) -> bool:
        """Whether a proof is worth trying."""
        if not self.is_close or self.altered.misfit > 4 * rtol:
            return False
        thin = self.explanation.fitted and self.evidence <= self.explanation.fitted + 1 and not self.usual
        return not thin or self.sharpness <= _SHARPER_IF_FITTED

    @property
    def is_telling(self) -> bool:
        """False for an empty confirmation: zero suits any large penalty, and one coefficient any factor."""
        explanation = self.explanation
        if "intercept-added" in explanation.codes and not self.point.intercept and self.point.constant.any():
            return False  # the column and an intercept stand in for each other
        if explanation.fitted:
            ball = isinstance(self.point.problem, Ball)
            if ball and not explanation.ridge and self.altered.fits_without_penalty:
                return False  # a least-squares fit lies in every large ball
            return self.evidence > explanation.fitted
        about_intercept = explanation.scale is None and bool(self.point.intercept)
        about_intercept &= all(change.about_intercept for change in explanation.changes)
        return about_intercept or bool(self.point.active.any())

    def is_confirmed(self, rtol: float) -> bool:
        return judge(self.altered.problem, self.altered.answer, rtol, scope="local").status == "pass"

    @property
    def usual(self) -> list[Convention]:
        scale = self.explanation.scale
        if isinstance(scale, Convention):
            return [scale]
        return usual_matches(self.point.problem, self.factor) if scale and not self.explanation.ridge else []

    @property
    def sentence(self) -> str:
        problem = self.point.problem
        phrases = [change.phrase for change in self.explanation.changes]
        tuning = f"{self.factor:.6g} times {problem.tuning}"
        if self.explanation.ridge:
            also = f", and {tuning}" if self.explanation.scale and not isinstance(problem, Ball) else ""
            phrases.append(f"with {self.ridge:.6g}·‖β‖₂² added to the objective{also}")
        elif self.explanation.scale:
            names = [
                f"{match}{match.describe(problem)}"
                for match in self.usual
                if match.base or match.describe(problem)
            ]
            phrases.append(f"with {tuning}" + (f" (the factor is {'; or '.join(names)})" if names else ""))
        return f"the answer is optimal {' and '.join(phrases)}"

    def causes(self, remark: str = "") -> list[Cause]:
        codes = [change.code for change in self.explanation.changes if change.code]
        causes = [Cause(code, self.sentence + remark) for code in codes]
        for code in self.explanation.codes - set(codes):
            causes.append(
                Cause(code, self.sentence + remark, None if self.explanation.ridge else self.factor)
            )
        return causes


def causes_of(matches: list[Match], remark: str) -> list[Cause]:
    """Each code once, as the first match that has it tells it."""
    causes: dict[str, Cause] = {}
    for match in matches:
        for cause in match.causes(remark):
            causes.setdefault(cause.code, cause)
    return list(causes.values())


def leads(point: Point, rtol: float, parts: int) -> Iterator[Match]:
    """The explanations of one or of more `parts` that fit `point`, telling or not. None is proved yet."""
    changes = [change for change in _ALL_CHANGES if isinstance(point.problem, change.kind)]
    sets: list[tuple[Change, ...]] = [(), *((change,) for change in changes)]
    if parts > 1 and point.problem.X.size <= _LARGEST_FOR_PAIRS:
        sets += combinations([change for change in changes if change.common], 2)
    for chosen in sets:
        changed = _changed(point, chosen)
        if changed is None:
            continue
        forms = [Explanation(chosen), Explanation(chosen, "fitted")]
        if not isinstance(point.problem, Ridge | MDLasso) and all(change.common for change in chosen):
            forms += [Explanation(chosen, ridge=True), Explanation(chosen, "fitted", True)]
        for form in forms:
            if not form.parts or (parts == 1 and form.parts > 1):
                continue
            match = form._finish(point, changed)
            if match and match.fits(rtol):
                if (form.parts > 1) == (parts > 1):
                    yield match
                if form.scale is None or match.evidence > 1:
                    break


def as_conventions(match: Match) -> list[Explanation]:
    """The rules for a fitted factor that other problems can put to the test."""
    if match.explanation.scale != "fitted" or match.explanation.ridge:
        return []
    return [replace(match.explanation, scale=rule) for rule in conventions(match.point.problem, match.factor)]


def _changed(point: Point, changes: tuple[Change, ...]) -> Point | None:
    for change in changes:
        try:
            changed = change.apply(point) if isinstance(point.problem, change.kind) else None
        except ValueError:  # the altered data overflow, so they are no problem at all
            return None
        if changed is None:
            return None
        point = changed
    return point


def _fit_ridge(point: Point, with_factor: bool) -> tuple[float, float]:
    """The factor on lam and the μ for which pull = factor·lam·∇norm + 2μβ on the support."""
    problem, norm, active = point.problem, point.problem.norm, point.active
    if isinstance(problem, Ridge | MDLasso) or not active.any():
        return math.nan, math.nan
    ball = isinstance(problem, Ball)
    coef, unit = point.coef[active], np.sqrt(point.stiffness[active])
    slope = norm.column_weights[active] * coef / norm.sizes(point.coef)[norm.block_of][active]
    known = 0.0 if ball or with_factor else problem.strength
    terms = np.column_stack([2 * coef, slope * with_factor]) / unit[:, None]
    target = (point.pull[active] - known * slope) / unit
    lengths = np.linalg.norm(terms, axis=0) + 1e-300
    if not np.isfinite(lengths).all() or not np.isfinite(target).all():
        return math.nan, math.nan
    ridge, lam = np.linalg.lstsq(terms / lengths, target)[0] / lengths
    if ridge <= 0 or np.linalg.norm(terms @ [ridge, lam] - target) > 0.03 * np.linalg.norm(target):
        return math.nan, math.nan
    scaled = with_factor and not ball and problem.strength
    return (max(float(lam), 0.0) / problem.strength if scaled else 1.0), float(ridge)


def _with_ridge(point: Point, ridge: float) -> Point:
    """μ‖β‖² is the loss on rows of an identity matrix, of weight μ and with y = 0."""
    columns = point.problem.shape[1]
    point = intercept_as_column(point, 0.0) if point.problem.fit_intercept else point
    problem = point.problem
    if is_sparse(problem.X) or columns > 300:
        from scipy.sparse import csr_array, eye_array, vstack

        X = vstack([csr_array(problem.X), eye_array(columns, problem.shape[1])], format="csc")
    else:
        X = np.vstack([problem.X, np.eye(columns, problem.shape[1])])
    weights = np.append(problem.row_weights, np.full(columns, ridge))
    return point.on(X=X, y=np.append(problem.y, np.zeros(columns)), sample_weight=weights)
