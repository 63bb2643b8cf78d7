"""Options and a summary for `lassoref.testing.suite`.

pytest loads this in every run, so it sits outside the package and imports nothing of it.
"""

from typing import Any

import pytest

_OUTCOMES = ("passed", "failed", "unsupported", "undecided")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lassoref", "audits of lasso solvers")
    group.addoption("--lassoref-level", choices=("standard", "hard"), help="the level of every suite")
    group.addoption("--lassoref-seed", type=int, metavar="N", help="the seed of every suite")
    group.addoption("--lassoref-cases", type=int, metavar="N", help="how many problems each suite runs")


def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    level = config.getoption("lassoref_level")

    def is_too_hard(item: Any) -> bool:
        test = getattr(item, "function", None)
        hard = getattr(test, "lassoref_hard", None)
        if not isinstance(hard, set):
            return False
        return item.callspec.params["family"] in hard and (level or item.function.lassoref_level) != "hard"

    items[:] = [item for item in items if not is_too_hard(item)]


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Read from the test reports, which is all that reaches here from xdist's workers."""
    suites: dict[str, list[dict[str, Any]]] = {}
    for outcome in ("passed", "failed", "skipped", "xfailed", "xpassed"):
        for report in terminalreporter.stats.get(outcome, []):
            for name, family in getattr(report, "user_properties", []):
                if name == "lassoref":
                    suites.setdefault(report.nodeid.rpartition("[")[0], []).append(family)
    if suites:
        terminalreporter.section("lassoref")
    for name, families in sorted(suites.items()):
        counts = ", ".join(
            f"{sum(family[outcome] for family in families)} {outcome}" for outcome in _OUTCOMES
        )
        codes = {code for family in families for code in family["codes"]}
        causes = f"; causes: {', '.join(sorted(codes))}" if codes else ""
        terminalreporter.line(f"{name}: {families[0]['audit']}\n  {counts}{causes}")
