"""What `check` says about an answer."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np

from lassoref.certificates import Solution
from lassoref.display import ShownAsText
from lassoref.problems import Ball, Problem
from lassoref.problems.inputs import Floats
from lassoref.validation.conditions import Violation, worst_violation

Status = Literal["pass", "fail", "undecided"]
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Cause:
    """A confirmed explanation of a failure."""

    code: str
    sentence: str
    factor: float | None = None  # for "penalty-scale" and the like: the multiple that was really used

    def __str__(self) -> str:
        return f"{self.code}: {self.sentence}"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(ShownAsText):
    """The pass rule applied to one answer. A number that could not be measured is NaN."""

    problem: Problem
    status: Status
    rtol: float
    reason: str  # one sentence for the status
    defect: str | None = None  # "wrong-shape", "non-finite" or "infeasible"
    coef: Floats | None = None
    intercept: float = 0.0
    intercept_supplied: bool = False  # the answer had none, and was given its best one
    truth: Solution | None = None
    objective: float = math.nan
    optimum: float = math.nan
    excess: float = math.nan
    allowance: float = math.nan
    share: float = math.nan  # the excess over F₀
    passing_rtol: float = math.nan  # about the least rtol at which the answer passes
    notes: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "pass"

    @cached_property
    def violation(self) -> Violation | None:
        """The worst-violated optimality condition."""
        if (
            self.truth is None
            or self.coef is None
            or (isinstance(self.problem, Ball) and not self.problem.strength)
        ):
            return None
        return worst_violation(self.problem, self.coef, self.intercept, self.truth.multiplier)

    @property
    def distance(self) -> float | None:
        """The largest difference from the minimiser's coefficients, if it is unique. It decides nothing."""
        if self.truth is None or self.coef is None or not self.truth.unique:
            return None
        with np.errstate(over="ignore"):
            return float(np.abs(self.coef - self.truth.coef).max())

    @property
    def support_differences(self) -> tuple[list[str], list[str]] | None:
        """Features that are nonzero but should be zero, and the reverse, if the minimiser is unique."""
        if self.truth is None or self.coef is None or not self.truth.unique:
            return None
        theirs, ours = self.coef != 0, self.truth.coef != 0
        extra, missing = (
            list(map(self.problem.name, np.flatnonzero(m).tolist())) for m in (theirs & ~ours, ours & ~theirs)
        )
        return extra, missing

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values; a number that is missing or infinite is None."""
        names = (
            "rtol",
            "intercept",
            "objective",
            "optimum",
            "excess",
            "allowance",
            "share",
            "passing_rtol",
            "distance",
        )
        numbers = {name: getattr(self, name) for name in names}
        extra, missing = self.support_differences or (None, None)
        return {
            "status": self.status,
            "reason": self.reason,
            "formula": self.problem.formula,
            "causes": [asdict(cause) for cause in self.causes],
            **{name: x if x is not None and math.isfinite(x) else None for name, x in numbers.items()},
            "intercept_supplied": self.intercept_supplied,
            "worst_condition": self.violation
            and {"feature": self.violation.feature, "text": str(self.violation)},
            "unique": self.truth and self.truth.unique,
            "extra_nonzeros": extra,
            "missing_nonzeros": missing,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        lines = [f"{self.status.upper()}: {self.reason}."]
        lines += [f"  {label:<10} {text}" for label, text in self._details()]
        return "\n".join(lines)

    def _details(self) -> Iterator[tuple[str, str]]:
        for sentence, causes in groupby(self.causes, lambda cause: cause.sentence):
            yield "cause", f"{', '.join(cause.code for cause in causes)}: {sentence}"
        if not math.isnan(self.excess):
            yield "objective", f"{self.objective:.15g}, against the optimum {self.optimum:.15g}"
            share = "" if math.isnan(self.share) else f" ({self.share:.3g} of the null model's objective)"
            yield "excess", f"{self.excess:.3g}{share}"
            yield "allowance", f"{self.allowance:.3g} at rtol = {self.rtol:g}"
        if not self and self.violation:
            yield "worst", str(self.violation)
        if self.distance is not None:
            yield "distance", f"at most {self.distance:.3g} in any coefficient from the unique minimiser"
        for names, should in zip(self.support_differences or (), ("zero", "nonzero"), strict=False):
            if names:
                more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
                yield "support", f"should be {should}: {', '.join(names[:_NAMES_SHOWN])}{more}"
        if self.intercept_supplied:
            yield "note", f"the answer had no intercept, so it was given its best one, {self.intercept:.15g}"
        yield from (("note", note) for note in self.notes)

    def __repr__(self) -> str:
        numbers = f"excess={self.excess:.3g}, allowance={self.allowance:.3g}"
        return f"Verdict({self.status!r}, {numbers}, causes={[cause.code for cause in self.causes]})"
