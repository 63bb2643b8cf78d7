"""What a fast solver returns, and the warning it gives when it falls short."""

from dataclasses import dataclass
from html import escape

import numpy as np

from lassoref.problems import Problem
from lassoref.problems.inputs import Floats

_ROWS_SHOWN = 20


class ConvergenceWarning(UserWarning):
    """A fast solver did not reach its tolerance. The message gives the gap that it did reach."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """An answer computed in floats. `lassoref.check` can prove whether it is right."""

    problem: Problem
    coef: Floats
    intercept: float
    objective: float
    gap: float  # how far `objective` can be above the minimum; for an MDLasso, its measure of stationarity
    converged: bool = True  # False exactly when the solver gave a ConvergenceWarning

    def __str__(self) -> str:
        support = np.flatnonzero(self.coef)
        rows = [("(intercept)", self.intercept)] if self.problem.fit_intercept else []
        rows += [(self.problem.name(j), float(self.coef[j])) for j in support[:_ROWS_SHOWN]]
        width = max((len(name) for name, _ in rows), default=0)
        shown = f", the first {_ROWS_SHOWN} shown" if len(support) > _ROWS_SHOWN else ""
        outcome = "" if self.converged else ", which is NOT within the tolerance"
        return "\n".join(
            [
                self.problem.formula,
                *(f"  {name:<{width}}  {value: .10g}" for name, value in rows),
                f"{len(support)} of {len(self.coef)} coefficients are nonzero{shown}.",
                f"Objective {self.objective:.12g}, gap {self.gap:.3g}{outcome}.",
            ]
        )

    def __repr__(self) -> str:
        return (
            f"Fit(objective={self.objective!r}, gap={self.gap:.3g}, "
            f"nonzero={np.count_nonzero(self.coef)}/{len(self.coef)}, converged={self.converged})"
        )

    def _repr_html_(self) -> str:
        return f"<pre style='white-space: pre-wrap'>{escape(str(self))}</pre>"
