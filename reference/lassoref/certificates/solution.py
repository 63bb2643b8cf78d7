"""A proved answer and its certificate."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import (
    Interval,
    Number,
    Numbers,
    ends,
    exact,
    nearest,
    round_down,
    round_up,
    rounded,
)
from lassoref.certificates.errors import Undecided
from lassoref.display import ShownAsText, answer_lines
from lassoref.files import PathLike
from lassoref.problems import Ball, Problem
from lassoref.problems.inputs import Floats, Indices

Kind = Literal["exact", "enclosure", "local", "global"]
Witness = dict[str, Any]

_CLAIMS = {
    "exact": "every coefficient is the float64 nearest to the exact minimiser's",
    "enclosure": "a feasible point and a dual point enclose the optimal value",
    "local": "a strict local minimiser lies within rounding of this point",
    "global": "a strict local minimiser, and no point is better by over 1e-6 of objective + c·log Σsᵢ",
}
_UNIQUENESS = {
    True: "The minimiser is unique.",
    False: "The minimiser is not unique.",
    None: "Whether the minimiser is unique was not decided.",
}


@dataclass(frozen=True, eq=False)
class Certificate:
    kind: Kind
    bounds: tuple[float, float]  # floats that hold the optimal value
    optimum: Interval  # rationals that hold it, as tight as the proof made them
    witness: Witness  # plain JSON values from which `prove` derives the whole solution
    digest: str = ""  # of the problem when it was proved
    price: Interval | None = None  # for a ball, rationals that hold multiplier·radius

    def __repr__(self) -> str:
        return f"Certificate(kind={self.kind!r}, bounds={self.bounds})"


@dataclass(frozen=True, eq=False, repr=False)
class Solution(ShownAsText):
    """The answer to `problem`, with what was proved about it."""

    problem: Problem
    coef: Floats
    intercept: float
    objective: float
    unique: bool | None
    multiplier: float  # lam or, for a ball, the lam with the same answer; 0 if slack or of radius 0
    certificate: Certificate

    def __post_init__(self) -> None:
        self.coef.flags.writeable = False

    def save(self, file: PathLike) -> None:
        """Write the problem, the answer and its proof as JSON, for `lassoref.verify`."""
        from lassoref.certificates.storage import save

        save(self, file)

    @property
    def claim(self) -> str:
        """What was proved, a sentence a line."""
        low, high = self.certificate.bounds
        kind = self.certificate.kind
        value = f"The minimum lies in [{low!r}, {high!r}]."
        return f"Proved ({kind}): {_CLAIMS[kind]}.\n{value}\n{_UNIQUENESS[self.unique]}"

    def __str__(self) -> str:
        lines = answer_lines(self.problem, self.coef, self.intercept)
        if isinstance(self.problem, Ball) and self.multiplier:
            lines.append(f"The ball's multiplier, the lam with the same answer, is {self.multiplier:.12g}.")
        return "\n".join([*lines, self.claim])

    def __repr__(self) -> str:
        return (
            f"Solution(kind={self.certificate.kind!r}, objective={self.objective!r}, "
            f"nonzero={np.count_nonzero(self.coef)}/{len(self.coef)}, unique={self.unique})"
        )


def float_answer(
    problem: Problem, columns: Indices, values: Numbers, intercept: Number, objective: Number
) -> tuple[Floats, float, float]:
    """The coefficients, the intercept and the objective, each correctly rounded."""
    coef = np.zeros(problem.shape[1])
    coef[columns] = [rounded(value) for value in values]
    answer = coef, rounded(intercept), rounded(objective)
    for name, size in (
        ("a coefficient", np.abs(coef).max()),
        ("the intercept", answer[1]),
        ("the objective", answer[2]),
    ):
        if not abs(size) < np.finfo(float).max:
            raise Undecided(f"{name} at the minimiser is beyond the range of float64; rescale the data")
    return answer


def exact_solution(
    problem: Problem,
    columns: Indices,
    values: Numbers,
    intercept: Number,
    optimum: Number,
    unique: bool,
    multiplier: Number,
    witness: Witness,
) -> Solution:
    answer = float_answer(problem, columns, values, intercept, optimum)
    low, high = ends(optimum)
    bounds = rounded(optimum, round_down), rounded(optimum, round_up)
    price = ends(multiplier * exact(problem.strength)) if isinstance(problem, Ball) else None
    certificate = Certificate("exact", bounds, (max(low, fmpq(0)), high), witness, price=price)
    return Solution(problem, *answer, bool(unique), nearest(sum(ends(multiplier)) / 2), certificate)
