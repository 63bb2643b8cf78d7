"""What a fast solver returns, and the warning it gives when it falls short."""

from dataclasses import dataclass

import numpy as np

from lassoref.display import ShownAsText, answer_lines
from lassoref.problems import Problem
from lassoref.problems.inputs import Floats


class ConvergenceWarning(UserWarning):
    """A fast solver did not reach its tolerance. The message gives the gap that it did reach."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ShownAsText):
    """An answer computed in floats. `lassoref.check` can prove whether it is right."""

    problem: Problem
    coef: Floats
    intercept: float
    objective: float
    gap: float  # how far `objective` can be above the minimum; for an MDLasso, its measure of stationarity
    converged: bool = True  # False exactly when the solver gave a ConvergenceWarning

    def __str__(self) -> str:
        lines = answer_lines(self.problem, self.coef, self.intercept, ".10g")
        outcome = "" if self.converged else ", which is NOT within the tolerance"
        return "\n".join([*lines, f"Objective {self.objective:.12g}, gap {self.gap:.3g}{outcome}."])

    def __repr__(self) -> str:
        return (
            f"Fit(objective={self.objective!r}, gap={self.gap:.3g}, "
            f"nonzero={np.count_nonzero(self.coef)}/{len(self.coef)}, converged={self.converged})"
        )
