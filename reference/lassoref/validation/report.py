"""What an audit found, as text, as JSON and in a notebook."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from html import escape
from itertools import pairwise
from textwrap import indent
from typing import Any

from lassoref.files import PathLike, write_atomically
from lassoref.problems import Problem
from lassoref.problems.records import to_record
from lassoref.validation.checking import clause
from lassoref.validation.settings import Settings
from lassoref.validation.verdict import Cause, Status, Verdict

OUTCOMES = ("passed", "failed", "unsupported", "undecided")
_FAMILIES_SHOWN = 6
_ROWS_SHOWN = 10
_LONGEST_SOURCE = 3000  # characters of a reproduction that are printed with the report


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failed: int = 0
    unsupported: int = 0
    undecided: int = 0
    warned: int = 0  # the cases, of any outcome, on which the solver issued a warning
    silent: int = 0  # the wrong answers that came with no warning
    reasons: tuple[tuple[str, int], ...] = ()  # why cases were unsupported or undecided, and how many

    @classmethod
    def total_of(cls, parts: Iterable["Counts"]) -> "Counts":
        numbers: Counter[str] = Counter()
        reasons: Counter[str] = Counter()
        for part in parts:
            numbers.update({name: value for name, value in vars(part).items() if name != "reasons"})
            reasons.update(dict(part.reasons))
        return cls(**numbers, reasons=tuple(reasons.most_common()))

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.unsupported + self.undecided

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"reasons": dict(self.reasons)}

    def __str__(self) -> str:
        return ", ".join(f"{getattr(self, outcome)} {outcome}" for outcome in OUTCOMES)


@dataclass(frozen=True, eq=False, repr=False)
class Failure:
    """One fault, shown on the smallest problem found to have it."""

    problem: Problem
    answer: Any  # the solver's, or None if it gave none
    verdict: Verdict | None
    causes: tuple[Cause, ...]  # empty where no code fits
    cures: tuple[str, ...]  # the variants of the problem on which the solver passes
    conditions: tuple[str, ...]  # what all the failing problems have in common
    notes: tuple[str, ...]
    count: int  # of the audit's problems that show it
    families: tuple[str, ...]
    warned: int  # of those, how many drew a warning from the solver
    warnings: tuple[str, ...]
    reproduction: str

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(cause.code for cause in self.causes)

    @property
    def silent(self) -> bool:
        """Whether the solver ever gave such an answer without a warning."""
        return self.answer is not None and self.warned < self.count

    @property
    def headline(self) -> str:
        if self.causes:
            return f"FAILED {self.causes[0]}"
        finding = clause(self.notes[0]) if self.notes else "a wrong answer, which no cause code fits"
        return f"FAILED: {finding}"

    def _lines(self) -> list[str]:
        lines = [self.headline]
        for before, cause in pairwise(self.causes):
            lines.append(f"Also {cause.code}." if cause.sentence == before.sentence else f"Also {cause}")
        if self.verdict is not None and self.verdict.status == "fail" and math.isfinite(self.verdict.excess):
            got, best = self.verdict.objective, self.verdict.optimum
            lines.append(f"Objective {got:.10g}, optimum {best:.10g}: {self.problem.formula}.")
        lines += self.notes if self.causes else self.notes[1:]
        lines += [f"The solver passes {cure}." for cure in self.cures]
        more = len(self.families) - _FAMILIES_SHOWN
        where = ", ".join(self.families)
        if more > 1:
            where = f"{', '.join(self.families[:_FAMILIES_SHOWN])} and {more} more families"
        shared = f", all with {' and '.join(self.conditions)}" if self.conditions else ""
        lines.append(f"Seen on {self.count} problem{'s' * (self.count != 1)}{shared} ({where}).")
        if self.warned:
            lines.append(f"The solver warned on {self.warned} of them: {self.warnings[0]}")
        elif self.silent:
            lines.append("It failed silently, with no warning.")
        return lines

    def __str__(self) -> str:
        first, *rest = self._lines()
        source = self.reproduction
        if len(source) > _LONGEST_SOURCE:
            rows, columns = self.problem.shape
            source = (
                f"# The smallest example is {rows}×{columns}: its code is this failure's `reproduction`.\n"
            )
        return "\n".join([first, *(f"  {line}" for line in rest), "", indent(source, "    ").rstrip()])

    def __repr__(self) -> str:
        return f"Failure(causes={list(self.codes)}, count={self.count}, shape={self.problem.shape})"

    def _repr_html_(self) -> str:
        first, *rest = map(escape, self._lines())
        opened = " open" if len(self.reproduction) <= _LONGEST_SOURCE else ""
        code = f"<pre>{escape(self.reproduction)}</pre>"
        source = f"<details{opened}><summary>Reproduction</summary>{code}</details>"
        return f"<p><b>{first}</b><br>{'<br>'.join(rest)}</p>{source}"

    def to_dict(self) -> dict[str, Any]:
        listed = ("cures", "conditions", "notes", "families", "warnings")
        return {
            "causes": [asdict(cause) for cause in self.causes],
            **{name: list(getattr(self, name)) for name in listed},
            **{name: getattr(self, name) for name in ("count", "warned", "silent", "reproduction")},
            "problem": to_record(self.problem),
            "verdict": None if self.verdict is None else self.verdict.to_dict(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    solver: str
    settings: Settings
    families: dict[str, Counts]
    failures: list[Failure]
    passing_rtol: float | None = None  # at which no answer would fail, if one is needed and one would do

    @property
    def counts(self) -> Counts:
        return Counts.total_of(self.families.values())

    @property
    def status(self) -> Status:
        return "fail" if self.failures else "pass" if self.counts.passed else "undecided"

    @property
    def ok(self) -> bool:
        """True if some answer was proved right and none wrong."""
        return self.status == "pass"

    def __bool__(self) -> bool:
        return self.ok

    @property
    def title(self) -> str:
        settings = self.settings
        features = f" with {', '.join(settings.features)}" if settings.features else ""
        details = f"level {settings.level}, seed {settings.seed}, rtol {settings.rtol:g}"
        return f"Audit of {self.solver} as a {settings.kind.__name__} solver{features} ({details})"

    @property
    def formula(self) -> str:
        """The estimator's formula, less the terms of features that were not audited."""
        formula = (self.settings.kind.__doc__ or "").partition("\n")[0]
        for feature, term in (("fit_intercept", " − β₀"), ("sample_weight", "sᵢ"), ("weights", "wⱼ")):
            formula = formula if feature in self.settings.features else formula.replace(term, "")
        formula = " ".join(formula.split())
        return formula if "weights" in self.settings.features else formula.replace("w_g", "√|g|·")

    def _summary(self) -> list[str]:
        counts = self.counts
        word = {"pass": "OK", "fail": "NOT OK", "undecided": "NOT OK, as nothing was checked"}[self.status]
        lines = [f"{word}: {counts}, in {len(self.families)} families."]
        if counts.warned or counts.silent:
            lines.append(
                f"The solver warned on {counts.warned} of these, and was silently wrong on {counts.silent}."
            )
        if self.passing_rtol and self.passing_rtol < 0.05:
            lines.append(f"Every answer would pass at rtol={self.passing_rtol:g}.")
        lines += [f"{count} {reason}" for reason, count in counts.reasons[:8]]
        if self.settings.skip:
            lines.append(f"Skipped: {', '.join(self.settings.skip)}.")
        return lines

    def table(self, everything: bool = True) -> str:
        """The counts of every family, or of the worst few that did not pass in full."""
        names = [name for name, counts in self.families.items() if everything or counts.passed < counts.total]
        hidden = 0 if everything or len(names) <= _ROWS_SHOWN + 1 else len(names) - _ROWS_SHOWN
        if hidden:
            names = sorted(names, key=lambda name: -self.families[name].failed)[:_ROWS_SHOWN]
        rows = {name: self.families[name] for name in names}
        width = max(map(len, ["family", *rows]))
        lines = ["family".ljust(width) + "".join(f"  {outcome}" for outcome in OUTCOMES)]
        for name, counts in rows.items():
            lines.append(name.ljust(width) + "".join(f"{getattr(counts, o):>{len(o) + 2}}" for o in OUTCOMES))
        if hidden:
            lines.append(f"and {hidden} more families, which table() and --json list")
        return "\n".join(lines) if rows else ""

    def __str__(self) -> str:
        parts = [f"{self.title}\n{self.formula}", *map(str, self.failures), self.table(everything=False)]
        return "\n\n".join(part for part in (*parts, "\n".join(self._summary())) if part)

    def __repr__(self) -> str:
        codes = [code for failure in self.failures for code in failure.codes]
        return f"Report(ok={self.ok}, {self.counts}, causes={codes})"

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{name}</th>" for name in ("family", *OUTCOMES))
        rows = "".join(
            f"<tr><td>{escape(name)}</td>{''.join(f'<td>{getattr(counts, o)}</td>' for o in OUTCOMES)}</tr>"
            for name, counts in self.families.items()
        )
        return (
            f"<p><b>{escape(self.title)}</b><br>{'<br>'.join(map(escape, self._summary()))}</p>"
            f"<details><summary>Families</summary><table><tr>{head}</tr>{rows}</table></details>"
            + "".join(failure._repr_html_() for failure in self.failures)
        )

    def to_dict(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "format": "lassoref-audit-1",
            "solver": self.solver,
            "estimator": settings.kind.__name__,
            "features": list(settings.features),
            "skip": list(settings.skip),
            **{
                name: getattr(settings, name)
                for name in ("level", "seed", "rtol", "cases", "timeout", "scope")
            },
            "ok": self.ok,
            "status": self.status,
            "passing_rtol": self.passing_rtol,
            "counts": self.counts.to_dict(),
            "families": {name: counts.to_dict() for name, counts in self.families.items()},
            "failures": [failure.to_dict() for failure in self.failures],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def save(self, file: PathLike) -> None:
        write_atomically(file, self.to_json() + "\n")
