"""Naming a multiple of lam, or of the radius, by the convention that it matches."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from lassoref.problems import Ball, Problem

_BASES: dict[str, Callable[[Problem], float]] = {
    "": lambda problem: 1.0,
    "n": lambda problem: problem.shape[0],
    "Σs": lambda problem: problem.row_weights.sum(),
    "mean(s)": lambda problem: problem.row_weights.mean(),
    "mean(w)": lambda problem: problem.norm.weights.mean(),
    "(n − 1)": lambda problem: problem.shape[0] - 1,
    "√n": lambda problem: math.sqrt(problem.shape[0]),
    "p": lambda problem: problem.shape[1],
}
_USUAL = (1.0, 2.0, 0.5)
_LOSSES = {
    "2": "½",
    "n": "1/n",
    "2n": "1/2n, as in scikit-learn and glmnet",
    "Σs": "1/Σs",
    "2Σs": "1/2Σs, as in scikit-learn and glmnet",
}
_MISTAKES = {
    "0": "which drops the penalty",
    "0.5": "as when a threshold is halved twice",
    "mean(s)": "as when the sample weights are normalised to sum to n",
    "1/mean(w)": "as when the penalty weights are normalised, which glmnet does",
    "1/n": "as when lam is divided by n once too often",
    "1/2n": "as when lam is divided by 2n for a solver that has no such factor",
}


@dataclass(frozen=True)
class Convention:
    """The factor constant·base^power. Constants that agree to three digits are one convention."""

    base: str
    power: int
    rounded: float
    constant: float = field(compare=False)

    def factor(self, problem: Problem) -> float:
        base = _BASES[self.base](problem)
        return self.constant * float(base) ** self.power if base else math.nan

    @property
    def is_usual(self) -> bool:
        return self.constant in (*_USUAL, 0) and self.base not in ("(n − 1)", "√n", "p")

    def __str__(self) -> str:
        if not self.base:
            return f"{self.constant:.6g}"
        if self.power < 0:
            return f"1/2{self.base}" if self.constant == 0.5 else f"{self.constant:.6g}/{self.base}"
        prefix = {1.0: "", 2.0: "2"}.get(self.constant, f"{self.constant:.6g}·")
        return prefix + self.base

    def describe(self, problem: Problem) -> str:
        name = str(self)
        if isinstance(problem, Ball):
            return ""
        if name in _LOSSES:
            return f", the convention of a loss scaled by {_LOSSES[name]}"
        return f", {_MISTAKES[name]}" if name in _MISTAKES else ""


def conventions(problem: Problem, factor: float) -> list[Convention]:
    """Every way to write `factor` on this problem, the simplest first."""
    if factor < 1e-9:
        return [Convention("", 1, 0.0, 0.0)]
    found = []
    for name, size in _BASES.items():
        for power in (1, -1) if name else (1,):
            if base := size(problem):
                constant = factor / float(base) ** power
                constant = next((usual for usual in _USUAL if abs(constant / usual - 1) < 2e-4), constant)
                found.append(Convention(name, power, float(f"{constant:.3g}"), constant))
    return found


def usual_matches(problem: Problem, factor: float) -> list[Convention]:
    """The known conventions that give `factor` here, less those that only restate another."""
    moot = {"Σs", "mean(s)"} if problem.sample_weight is None else set()
    moot |= {"mean(w)"} if problem.weights is None else set()
    return [match for match in conventions(problem, factor) if match.is_usual and match.base not in moot]
