"""The checked arguments of an audit."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from lassoref.problems import MDLasso, Problem, inputs, require_estimator
from lassoref.problems.columns import dense_floats
from lassoref.validation.families import FAMILIES, LEVELS, Family, families_for

FEATURES = ("fit_intercept", "weights", "sample_weight", "sparse", "integer", "float32")
FLOAT32_RTOL = 1e-3  # a solver may work in the precision of its input
MAX_CASES = 1_000_000
TIMEOUT = 20.0  # seconds for one problem


@dataclass(frozen=True)
class Settings:
    kind: type[Problem]
    features: tuple[str, ...] = ()
    level: str = "standard"
    seed: int = 0
    rtol: float = 1e-6
    cases: int | None = None
    skip: tuple[str, ...] = ()
    timeout: float = TIMEOUT
    scope: str | None = None
    isolate: bool = True

    def __post_init__(self) -> None:
        require_estimator(self.kind)
        if self.level not in LEVELS:
            raise ValueError(f"level must be 'standard' or 'hard', got {self.level!r:.80}")
        if self.scope not in (None, "local", "global") or (self.scope and self.kind is not MDLasso):
            raise ValueError(f"scope may be 'local' or 'global', for MDLasso only, got {self.scope!r:.80}")
        vars(self).update(
            features=chosen("features", self.features, FEATURES),
            skip=chosen("skip", self.skip, [family.name for family in FAMILIES]),
            seed=_whole_number("seed", self.seed, 0, 2**128),
            cases=None if self.cases is None else _whole_number("cases", self.cases, 1, MAX_CASES),
            rtol=inputs.scalar("rtol", self.rtol, positive=True),
            timeout=inputs.scalar("timeout", self.timeout, positive=True),
            isolate=inputs.flag("isolate", self.isolate),
        )
        if self.rtol >= 1:
            raise ValueError(f"rtol must be below 1, got {self.rtol}")

    @property
    def families(self) -> list[Family]:
        """Those that run."""
        offered = families_for(self.kind, self.features, self.level)
        if self.scope == "global":  # the search grows exponentially with the columns
            offered = [family for family in offered if family.columns[1] <= 6 and family.name != "many-rows"]
        return [family for family in offered if not self.leaves_out(family)]

    def leaves_out(self, family: Family) -> bool:
        return family.name in self.skip or family.part_of in self.skip

    @cached_property
    def _skipped(self) -> list[Any]:
        return [family.shown_by for family in FAMILIES if family.name in self.skip and family.shown_by]

    def skips(self, problem: Problem) -> bool:
        """Whether `problem` happens to have the property of a skipped family."""
        return any(shown_by(dense_floats(problem.X), problem.y) for shown_by in self._skipped)

    def rtol_for(self, problem: Problem) -> float:
        return max(self.rtol, FLOAT32_RTOL) if problem.X.dtype == np.float32 else self.rtol


def chosen(name: str, given: Any, known: Iterable[str]) -> tuple[str, ...]:
    """The `given` names, which must all be `known`, in the order of those."""
    known = list(known)
    if given is None or isinstance(given, str):
        given = [] if given is None else [given]
    if not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list of names, got {given!r:.80}")
    given = list(given)
    for item in given:
        if item not in known:
            close = get_close_matches(str(item), known, 1)
            hint = f"did you mean {close[0]!r}? " if close else ""
            raise ValueError(
                f"{name} has the unknown name {item!r:.80}; {hint}choose from {', '.join(known)}"
            )
    return tuple(item for item in known if item in given)


def _whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r:.80}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high:.4g}, got {value}")
    return int(value)
