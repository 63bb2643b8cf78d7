"""Calling a solver once, and recording what it did."""

import os
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lassoref.certificates.errors import Undecided
from lassoref.problems import Problem
from lassoref.problems.answers import read_answer
from lassoref.problems.inputs import is_sparse

Solver = Callable[[Problem], Any]
Ending = Literal["answer", "unreadable", "unsupported", "crash", "death", "timeout"]
_LONGEST_MESSAGE = 300
_PARAMETERS = ("lam", "t", "u", "c", "groups")
_HOUSEKEEPING = DeprecationWarning, PendingDeprecationWarning, FutureWarning, ImportWarning, ResourceWarning


class Unsupported(Exception):
    """A solver raises this, with a reason, to decline an input. The audit counts it apart."""


class ProgramFault(Exception):
    """A fault in another program. The message says it all: the Python frame that raised it is ours."""


@dataclass(frozen=True, eq=False)
class Reply:
    ending: Ending
    answer: Any = None  # plain arrays and floats
    message: str = ""
    where: str = ""  # tells one crash from another
    warnings: tuple[str, ...] = ()
    mutated: tuple[str, ...] = ()  # the arguments that the solver changed

    @property
    def gave_up(self) -> bool:
        """Whether a warning's own words, and not just its class, speak of convergence."""
        return any("converge" in text.partition(":")[2].lower() for text in self.warnings)


def call(solver: Solver, problem: Problem, passed_on: tuple[type[BaseException], ...] = ()) -> Reply:
    """Run `solver` on a copy of `problem`. Only the exceptions in `passed_on` escape."""
    copy = problem.writable_copy()
    given = copy.arguments()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            outcome = _read(problem, solver(copy))
        except passed_on:
            raise
        except BaseException as error:
            outcome = _describe(error)
    said = {
        one_line(f"{item.category.__name__}: {item.message}"): None for item in caught if _about_the_fit(item)
    }
    changed = [name for name, value in problem.arguments().items() if not _same(value, given[name])]
    return Reply(**outcome, warnings=tuple(said)[:3], mutated=tuple(changed))


def one_line(text: str) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 10 * _LONGEST_MESSAGE]).split())
    return line if len(line) <= _LONGEST_MESSAGE else line[:_LONGEST_MESSAGE] + "…"


def _about_the_fit(warning: warnings.WarningMessage) -> bool:
    return not issubclass(warning.category, _HOUSEKEEPING)


def _read(problem: Problem, answer: Any) -> dict[str, Any]:
    try:
        coef, intercept = read_answer(problem, answer)
    except (TypeError, ValueError) as error:
        return {"ending": "unreadable", "message": one_line(str(error)), "answer": _plain(answer)}
    return {"ending": "answer", "answer": coef if intercept is None else (coef, intercept)}


def _plain(answer: Any) -> Any:
    """What can be kept of an answer of the wrong shape."""
    if isinstance(answer, tuple):
        return tuple(map(_plain, answer[:5]))
    try:
        array = np.asarray(getattr(answer, "coef", getattr(answer, "coef_", answer)))
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in "iuf" and array.size <= 10_000 else None


def _describe(error: BaseException) -> dict[str, Any]:
    # `solve` declines with Undecided, and pytest.skip() with an exception known by name alone.
    if isinstance(error, Unsupported | Undecided) or type(error).__name__ == "Skipped":
        return {"ending": "unsupported", "message": one_line(str(error)) or "no reason given"}
    *callers, (frame, line) = traceback.walk_tb(error.__traceback__)
    place = f"{frame.f_code.co_name}, {os.path.basename(frame.f_code.co_filename)}:{line}"
    message = one_line("".join(traceback.format_exception_only(error)))
    if isinstance(error, ProgramFault):
        message = one_line(str(error))
    elif isinstance(error, TypeError) and not callers:
        message += "; a solver takes one argument, the problem, and reads problem.X, problem.y and so on"
    else:
        message += f" (in {place}){_other_estimator(error)}"
    return {"ending": "crash", "message": message, "where": f"{type(error).__name__} {place}"}


def _other_estimator(error: BaseException) -> str:
    """A hint for a solver that asks a problem for another estimator's parameter."""
    if isinstance(error, AttributeError) and isinstance(error.obj, Problem) and error.name in _PARAMETERS:
        return "; if it solves another estimator, name that one (kind, or --estimator)"
    return ""


def _same(before: Any, after: Any) -> bool:
    if isinstance(before, tuple):
        return all(map(_same, before, after))
    if is_sparse(before):  # sorting the indices or dropping stored zeros changes no value
        return before.shape == after.shape and np.array_equal(before.toarray(), after.toarray())
    return np.array_equal(before, after)
