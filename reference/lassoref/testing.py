"""The auditor in a test suite: `suite` for pytest, `problems` for Hypothesis, and `assert_optimal`."""

import inspect
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from lassoref.problems import Lasso, Problem
from lassoref.validation.auditor import Report, Unsupported, audit
from lassoref.validation.checking import check
from lassoref.validation.estimators import as_solver
from lassoref.validation.families import families_for
from lassoref.validation.report import Failure
from lassoref.validation.reproduction import reproduction
from lassoref.validation.settings import Settings, chosen
from lassoref.validation.verdict import Verdict

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["Unsupported", "assert_optimal", "problems", "suite"]
_LARGEST_REPRODUCED = 400  # entries of X


def problems(
    kind: type[Problem] = Lasso,
    features: Iterable[str] = (),
    level: str = "standard",
    *,
    families: Iterable[str] | None = None,
    skip: Iterable[str] = (),
) -> "SearchStrategy[Problem]":
    """A Hypothesis strategy for the audit's problems, from all its families or only from `families`."""
    from lassoref.validation.strategies import strategy

    settings = Settings(kind, features, level, skip=skip)  # type: ignore[arg-type]
    offered = {family.name: family for family in settings.families}
    names = list(offered) if families is None else chosen("families", families, offered)
    if not names:
        raise ValueError("no family is left to draw from")
    return strategy(settings, [offered[name] for name in names])


def assert_optimal(problem: Problem, answer: Any, rtol: float = 1e-6, *, scope: str | None = None) -> Verdict:
    """Raise AssertionError, with the causes and a reproduction, unless `answer` is proved to pass."""
    __tracebackhide__ = True
    verdict = check(problem, answer, rtol, scope=scope)
    if verdict.status == "pass":
        return verdict
    message = str(verdict)
    if verdict.coef is not None and problem.shape[0] * problem.shape[1] <= _LARGEST_REPRODUCED:
        plain = verdict.coef if verdict.intercept_supplied else (verdict.coef, verdict.intercept)
        message += "\n\n" + reproduction(problem, rtol, answer=plain, scope=scope)
    raise AssertionError(message)


def suite(
    solver: Any,
    kind: type[Problem] = Lasso,
    features: Iterable[str] = (),
    level: str = "standard",
    **options: Any,
) -> Callable[..., None]:
    """An audit as pytest tests, one for each family: write `test_mine = suite(solver, lr.Lasso)`.

    It takes `audit`'s arguments, which --lassoref-level, --lassoref-seed and --lassoref-cases override.
    Causes need the evidence of every family, so the first test to run does the whole audit.
    """
    import pytest

    inspect.signature(audit).bind(solver, kind, **options)
    as_solver(solver, kind, options.get("params"))
    known = {name: value for name, value in options.items() if name in inspect.signature(Settings).parameters}
    settings = Settings(kind, features, level, **known)  # type: ignore[arg-type]
    options |= {"features": settings.features, "level": level, "skip": settings.skip}

    @cache
    def report_for(**overrides: Any) -> Report:
        return audit(solver, kind, **options | overrides)

    shown_in: dict[Failure, str] = {}

    def told_once(failure: Failure, test_name: str) -> str:
        first = shown_in.setdefault(failure, test_name)
        return str(failure) if first == test_name else f"{failure.headline}\n  The example is under {first}."

    every = families_for(kind, settings.features, "hard")
    skipped = {family.name for family in every if settings.leaves_out(family)}

    @pytest.mark.parametrize("family", [family.name for family in every])
    def test(self: object = None, /, *, family: str, request: pytest.FixtureRequest) -> None:
        if family in skipped:
            pytest.skip(f"the family {family} is skipped by name")
        given = {
            name: request.config.getoption(f"lassoref_{name}", None) for name in ("level", "seed", "cases")
        }
        report = report_for(**{name: value for name, value in given.items() if value is not None})
        if family not in report.families:
            pytest.skip(f"the family {family} is beyond this level or scope")
        counts = report.families[family]
        failures = [failure for failure in report.failures if family in failure.families]
        codes = [code for failure in failures for code in failure.codes or ["one with no code"]]
        summary = {"audit": report.title, "codes": codes}
        request.node.user_properties.append(("lassoref", summary | counts.to_dict()))
        if failures:
            told = [told_once(failure, request.node.name) for failure in failures]
            pytest.fail("\n\n".join([*told, f"{family}: {counts}"]), pytrace=False)
        if report.status == "undecided":
            pytest.fail(f"the audit checked nothing: {report.counts}", pytrace=False)
        if not counts.passed:
            pytest.skip("; ".join(reason for reason, _ in counts.reasons) or "no case is left in this family")

    # The plugin drops the tests of the hard families, unless that level is asked for.
    vars(test).update(lassoref_level=level, lassoref_hard={f.name for f in every if f.level == "hard"})
    return test
