"""Python source that rebuilds a failure exactly, and runs with nothing else defined."""

import math
from typing import Any

import numpy as np

from lassoref.problems import MDLasso, Problem
from lassoref.problems.inputs import is_sparse
from lassoref.validation.traits import order_of

_WIDTH = 100


def reproduction(
    problem: Problem,
    rtol: float,
    *,
    answer: Any = None,
    remark: str = "",
    scope: str | None = None,
    solver: Any = None,
) -> str:
    """The problem and the solver's recorded `answer`, checked; or with no answer, `remark` and the truth."""
    lines = ["import numpy as np"]
    lines += ["import scipy.sparse"] if is_sparse(problem.X) else []
    lines += ["import lassoref as lr", "", f"X = {_design(problem.X)}", f"y = {_source(problem.y)}"]
    given = {
        name: value
        for name, value in problem.arguments().items()
        if name not in ("X", "y") and value is not None and value is not False
    }
    keywords = ", ".join(f"{name}={_keyword(value)}" for name, value in given.items())
    lines.append(f"problem = lr.{type(problem).__name__}(X, y, {keywords})")
    if remark:
        lines.append(f"# {remark}")
    again = _call(solver)
    if answer is None:
        # An MD-Lasso's minimum may not be isolated, and then `solve` raises.
        shown = "print(problem)" if isinstance(problem, MDLasso) else "print(lr.solve(problem))"
        return "\n".join([*lines, "# To see it:", f"# {again}", shown, ""])
    options = (f", rtol={rtol!r}" if rtol != 1e-6 else "") + (f", scope={scope!r}" if scope else "")
    lines += ["# What the solver returned. To ask it again:", f"# {again}", f"answer = {_source(answer)}"]
    return "\n".join([*lines, f"verdict = lr.check(problem, answer{options})", "print(verdict)", ""])


def _call(solver: Any) -> str:
    """A line that asks the solver again. It stays a comment: the solver may hang, or not be importable."""
    module, name = getattr(solver, "__module__", None) or "__main__", getattr(solver, "__qualname__", "")
    imports, expression = "", name if name.isidentifier() else "solver"
    if module != "__main__" and name.isidentifier():
        imports = f"from {module} import {name}"
    source = getattr(solver, "source", None)  # adapters say how they are built
    if isinstance(source, tuple):
        imports, expression = source
    line = "; ".join([*imports.splitlines(), f"answer = {expression}(problem.writable_copy())"])
    return "".join(character if character.isprintable() else " " for character in line)


def _design(X: Any) -> str:
    if is_sparse(X):
        return f"scipy.sparse.{type(X).__name__}({_source(np.ascontiguousarray(X.toarray()))})"
    return _source(X)


def _keyword(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_keyword, value))}]"
    return repr(value.tolist() if isinstance(value, np.ndarray) else value)


def _source(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
    if not isinstance(value, np.ndarray):
        return _number(value)
    rows = _nested(value)
    if len(rows) > _WIDTH and value.ndim == 2:
        rows = "[\n" + "".join(f"    {_nested(row)},\n" for row in value) + "]"
    dtype = "" if value.dtype == np.float64 else f", dtype=np.{value.dtype}"
    order = ', order="F"' if order_of(value) == "F" else ""
    return f"np.array({rows}{dtype}{order})"


def _nested(array: Any) -> str:
    return f"[{', '.join(map(_nested, array))}]" if np.ndim(array) else _number(array[()])


def _number(value: Any) -> str:
    if value is None or math.isfinite(value):
        return str(value)  # the shortest digits that give the same float back
    return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf"
