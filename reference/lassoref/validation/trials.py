"""Putting problems to a solver and judging its replies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from lassoref.problems import Problem
from lassoref.validation.calls import Reply, Solver
from lassoref.validation.checking import point_of
from lassoref.validation.generation import Options
from lassoref.validation.judge import judge
from lassoref.validation.plan import cases_of
from lassoref.validation.sandbox import Sandbox
from lassoref.validation.settings import Settings
from lassoref.validation.stationarity import Point
from lassoref.validation.verdict import Verdict

Outcome = Literal["passed", "failed", "unsupported", "undecided"]
WRONG = ("suboptimal", "infeasible")  # the flaws of a well-formed answer, which another problem may explain
_LEAST_PATIENCE = 0.15  # seconds


@dataclass(frozen=True, eq=False)
class Trial:
    problem: Problem
    reply: Reply | None  # None if the audit did not wait for one
    verdict: Verdict | None = None
    family: str = ""
    options: Options | None = None

    @property
    def flaw(self) -> str | None:
        """What is wrong with the reply, apart from changing its input. Like failures have the same flaw."""
        if self.reply is None or self.reply.ending == "unsupported":
            return None
        if self.verdict is None:
            return {"timeout": "timeout", "unreadable": "wrong-shape"}.get(
                self.reply.ending, f"crash {self.reply.where}"
            )
        return (self.verdict.defect or "suboptimal") if self.verdict.status == "fail" else None

    @property
    def outcome(self) -> Outcome:
        if self.reply and self.reply.ending == "unsupported":
            return "unsupported"
        if self.flaw or (self.reply and self.reply.mutated):
            return "failed"
        return "passed" if self.verdict is not None and self.verdict.status == "pass" else "undecided"

    @property
    def error(self) -> float:
        """The rtol at which the answer would pass."""
        if self.verdict is None:
            return np.inf
        return float(np.nan_to_num(self.verdict.passing_rtol, nan=np.inf))

    @property
    def size(self) -> int:
        return self.problem.shape[0] * self.problem.shape[1]

    @cached_property
    def point(self) -> Point:
        assert self.verdict is not None
        return point_of(self.verdict)


class Bench:
    """A solver in its sandbox. Once it has hung, later hangs are not waited out in full."""

    def __init__(self, sandbox: Sandbox, settings: Settings) -> None:
        self.sandbox, self.settings = sandbox, settings
        self.has_hung = False
        self.is_abandoned = False  # then nothing more is asked

    def run(self, problem: Problem) -> Trial:
        if self.is_abandoned:
            return Trial(problem, None)
        timeout = self.settings.timeout
        if self.has_hung:
            timeout = min(timeout, max(_LEAST_PATIENCE, 3 * self.sandbox.slowest))
        reply = self.sandbox.run(problem, timeout)
        if reply.ending == "timeout":
            had_hung, self.has_hung = self.has_hung, True
            return Trial(problem, None if had_hung else reply)
        if reply.ending != "answer":
            return Trial(problem, reply)
        scope = self.settings.scope or "local"
        verdict = judge(problem, reply.answer, self.settings.rtol_for(problem), scope=scope)
        if not verdict and not verdict.defect and reply.gave_up and problem.X.dtype == np.float32:
            # A tolerance that suits float64 cannot be met, and rounding errors pile up until the limit.
            reason = "the solver warned that it did not converge on float32 data"
            return Trial(problem, replace(reply, ending="unsupported", message=reason))
        return Trial(problem, reply, verdict)

    def run_family(self, name: str) -> list[Trial]:
        """Every case of a family, of which those after a hang are left undecided."""
        family = next(family for family in self.settings.families if family.name == name)
        trials: list[Trial] = []
        for case in cases_of(family, self.settings):
            hung = trials and (trials[-1].reply is None or trials[-1].flaw == "timeout")
            trial = Trial(case.problem, None) if hung else self.run(case.problem)
            verdict = trial.verdict if trial.verdict is None else replace(trial.verdict, truth=None)
            trials.append(replace(trial, verdict=verdict, family=name, options=case.options))
        return trials


def without(trials: list[Trial], others: list[Trial]) -> list[Trial]:
    dropped = set(others)
    return [trial for trial in trials if trial not in dropped]


def run_share(solver: Solver, settings: Settings, names: list[str]) -> dict[str, list[Trial]]:
    """One worker's part of an audit."""
    with Sandbox(solver, settings.isolate) as sandbox:
        bench = Bench(sandbox, settings)
        return {name: bench.run_family(name) for name in names}


def keep_first_hang(trials: list[Trial]) -> list[Trial]:
    """Each worker waits out its own first hang. Keep the one that a single worker would have."""
    later = [trial for trial in trials if trial.flaw == "timeout"][1:]
    return [replace(trial, reply=None) if trial in later else trial for trial in trials]
