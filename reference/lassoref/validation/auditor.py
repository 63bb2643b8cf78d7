"""`audit`: run a solver on awkward problems, prove each answer right or wrong, and say why."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from lassoref.problems import Lasso, Problem
from lassoref.validation.calls import Solver, Unsupported, one_line
from lassoref.validation.checking import clause, enough_rtol
from lassoref.validation.estimators import EstimatorSolver, Params, as_solver
from lassoref.validation.findings import find_failures
from lassoref.validation.protocol import CommandSolver
from lassoref.validation.report import Counts, Report
from lassoref.validation.sandbox import Sandbox
from lassoref.validation.settings import TIMEOUT, Settings
from lassoref.validation.trials import Bench, Trial, keep_first_hang, run_share, without

__all__ = ["Report", "Unsupported", "audit"]
_FAMILIES_BEFORE_GIVING_UP = 3


def audit(
    solver: Any,
    kind: type[Problem] = Lasso,
    features: Iterable[str] = (),
    level: str = "standard",
    seed: int = 0,
    *,
    rtol: float = 1e-6,
    cases: int | None = None,
    skip: Iterable[str] = (),
    timeout: float = TIMEOUT,
    scope: str | None = None,
    params: Params | None = None,
    n_jobs: int | None = None,
    isolate: bool = True,
    name: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Find the smallest problems of `kind` on which `solver` is wrong, and the causes.

    solver: a function from a problem to an answer, which may raise `Unsupported`; or a scikit-learn-style
        estimator, for which `params(problem)` gives the parameters unless its convention is documented.
    features: what it supports beyond dense float64 data: "fit_intercept", "weights", "sample_weight",
        "sparse", "integer", "float32".
    level: "standard", or "hard" to add ill conditioning, huge offsets and vanishing penalties.
    cases: how many problems in all, though every family gets one. By default 400 to 800, by the features.
    skip: the names of families to leave out.
    timeout: seconds for one problem, not counting imports and Numba's compiling.
    scope: "global" demands an MDLasso's global minimum.
    n_jobs: joblib's number of workers, which does not change the report.
    isolate: False runs the solver in this process, for a debugger or its side effects, with no timeout.
    name: what the report calls the solver.
    progress: is given a line of text as the work goes on.
    """
    settings = Settings(kind, features, level, seed, rtol, cases, skip, timeout, scope, isolate)  # type: ignore[arg-type]
    solver = as_solver(solver, kind, params)
    tell = progress or (lambda line: None)
    with Sandbox(solver, isolate) as sandbox:
        bench = Bench(sandbox, settings)
        trials = _run(solver, bench, n_jobs, tell)
        bench.has_hung = any(trial.flaw == "timeout" for trial in trials)
        if failed := sum(trial.outcome == "failed" for trial in trials):
            tell(f"explaining and shrinking {failed} failures")
        with np.errstate(all="ignore"):
            failures = find_failures(trials, bench)
    families = {
        family.name: _counts([trial for trial in trials if trial.family == family.name], bench)
        for family in settings.families
    }
    return Report(one_line(name or _name(solver)), settings, families, failures, _passing_rtol(trials))


def _run(solver: Solver, bench: Bench, n_jobs: int | None, tell: Callable[[str], None]) -> list[Trial]:
    from joblib import Parallel, delayed, effective_n_jobs

    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, int | np.integer)):
        raise TypeError(f"n_jobs must be a whole number or None, got {n_jobs!r:.80}")
    names = [family.name for family in bench.settings.families]
    workers = min(effective_n_jobs(n_jobs), len(names))
    done: dict[str, list[Trial]] = {}

    def run_here(some: list[str]) -> None:
        for name in some:
            tell(f"family {len(done) + 1} of {len(names)}: {name}")
            done[name] = bench.run_family(name)

    if isinstance(solver, CommandSolver):  # a broken adapter would be started again for every problem
        run_here(names[:_FAMILIES_BEFORE_GIVING_UP])
        endings = {trial.reply and trial.reply.ending for trials in done.values() for trial in trials}
        bench.is_abandoned = endings == {"crash"}
    left = names[len(done) :]
    if workers <= 1 or bench.is_abandoned:
        run_here(left)
    else:
        tell(f"{len(left)} families on {workers} workers")
        shares = (delayed(run_share)(solver, bench.settings, left[i::workers]) for i in range(workers))
        for share in Parallel(n_jobs)(shares):
            done |= share
    return keep_first_hang([trial for name in names for trial in done[name]])


def _counts(trials: list[Trial], bench: Bench) -> Counts:
    outcomes: Counter[str] = Counter(trial.outcome for trial in trials)
    reasons = Counter(
        f"{t.outcome}: {_reason(t, bench)}" for t in trials if t.outcome in ("unsupported", "undecided")
    )
    warned = [trial for trial in trials if trial.reply and trial.reply.warnings]
    silent = [trial for trial in without(trials, warned) if trial.flaw and trial.verdict is not None]
    return Counts(**outcomes, warned=len(warned), silent=len(silent), reasons=tuple(reasons.items()))


def _reason(trial: Trial, bench: Bench) -> str:
    if trial.reply is None and bench.is_abandoned:
        return "not run, as the program crashed on every problem of the first families"
    if trial.reply is None:
        return "not waited for, as the solver had already hung"
    return trial.reply.message if trial.verdict is None else clause(trial.verdict.reason)


def _passing_rtol(trials: list[Trial]) -> float | None:
    failed = [trial for trial in trials if trial.outcome == "failed"]
    if not failed or any(trial.reply and trial.reply.mutated for trial in failed):
        return None
    return enough_rtol(max(trial.error for trial in failed))


def _name(solver: Solver) -> str:
    if isinstance(solver, EstimatorSolver):
        return str(solver)
    named = getattr(solver, "func", solver)
    return str(getattr(named, "__name__", type(named).__name__))
