"""How results print, in a terminal and in a notebook."""

from html import escape

import numpy as np

from lassoref.problems import Problem
from lassoref.problems.inputs import Floats

_ROWS_SHOWN = 20


class ShownAsText:
    """A notebook shows the result's `str`."""

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def answer_lines(problem: Problem, coef: Floats, intercept: float, digits: str = "") -> list[str]:
    """The formula, the first nonzero coefficients by name in the format `digits`, and how many there are."""
    support = np.flatnonzero(coef)
    rows = [("(intercept)", intercept)] if problem.fit_intercept else []
    rows += [(problem.name(j), float(coef[j])) for j in support[:_ROWS_SHOWN]]
    width = max((len(name) for name, _ in rows), default=0)
    shown = f", the first {_ROWS_SHOWN} shown" if len(support) > _ROWS_SHOWN else ""
    table = [f"  {name:<{width}}  {value: {digits}}" for name, value in rows]
    return [problem.formula, *table, f"{len(support)} of {len(coef)} coefficients are nonzero{shown}."]
