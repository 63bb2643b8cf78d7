"""A proved MD-Lasso answer, and the one kind of minimum for which there is none."""

from dataclasses import dataclass

import numpy as np

from lassoref.certificates.errors import Undecided
from lassoref.certificates.solution import Solution
from lassoref.problems.inputs import Floats
from lassoref.problems.md_lasso import RowWeighted

_ROWS_NAMED = 12


class NotIsolated(Undecided):
    """The minimum is a flat stretch of points, because columns that are not copies depend on each other."""


@dataclass(frozen=True, eq=False, repr=False)
class MDSolution(Solution, RowWeighted):
    """A solution with πᵢ ∝ sᵢ exp(−rᵢ²/2c) at the minimiser: `row_weights`, which sum to 1."""

    row_weights: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        self.row_weights.flags.writeable = False

    def __str__(self) -> str:
        outliers, rows = self.outliers, np.count_nonzero(self.problem.row_weights)
        lines = [
            super().__str__(),
            f"The effective sample size is {self.effective_sample_size:.1f} of {rows} rows.",
        ]
        if len(outliers):
            more = f" and {len(outliers) - _ROWS_NAMED} more" if len(outliers) > _ROWS_NAMED else ""
            named = ", ".join(map(str, outliers[:_ROWS_NAMED]))
            lines.append(f"Rows treated as outliers (counting from 0): {named}{more}.")
        if 2 * len(outliers) > rows:
            lines.append(
                "This fit ignores most of the data; a larger c or a smaller lam would use more of it."
            )
        return "\n".join(lines)
