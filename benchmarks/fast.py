"""Time lassoref.fast.solve beside its peers, at equal accuracy.

    python benchmarks/fast.py [riboflavin.csv] [--adelie PYTHON] [--glmnet] [--seed N] [--only TEXT]

Every solver has one thread and is timed by CPU time (glmnet by the clock), after a call that compiles it.
Each gets the loosest power of ten as its tolerance at which the duality gap, computed here from the residual
and divided by the objective, reaches the goal. Ours and the two fastest peers then run by turns, so that all
meet the same load, and the best of up to eleven runs counts. Our time includes building the problem, and our
memory is tracemalloc's peak at 1e-8.

A peer is given up once a run that is still short of the goal takes well over the best
peer time so far, or 1.5 s. A case's name ends with lam as a share of lam_max. `--adelie` names the
Python of an environment that has adelie. A seed other than 0 draws other shapes.
"""

import argparse
import math
import multiprocessing
import signal
import statistics
import sys
import time
import timeit
import tracemalloc
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import fast_peers as peers
from fast_cases import Case, at_share, cases, simulate
from fast_peers import Solver
from threadpoolctl import threadpool_limits

GOALS = (1e-4, 1e-8)
_PATIENCE = 1.5  # seconds for one run


class Timing(NamedTuple):
    seconds: float = math.inf
    tol: float = math.nan


Timings = dict[float, Timing]  # by goal


def progress(solver: Solver, case: Case, to_beat: float) -> Iterator[tuple[float, Timing]]:
    """Each goal that is reached."""
    goals = list(GOALS)
    for tol in solver.tolerances:
        coef, seconds = solver.run(case, tol)
        gap = case.relative_gap(coef)
        if gap <= goals[0]:
            repeats = min(2, int(0.15 / (seconds + 1e-6))) if seconds < 2 * to_beat else 0
            seconds = min([seconds, *(solver.run(case, tol)[1] for _ in range(repeats))])
        while goals and gap <= goals[0]:
            yield goals.pop(0), Timing(seconds, tol)
        if not goals or seconds > min(1.2 * to_beat + 0.01, _PATIENCE):
            return


def times(solver: Solver, case: Case, to_beat: float = math.inf) -> Timings:
    found = dict.fromkeys(GOALS, Timing())
    if solver.name not in ("skglm", "celer", "sklearn", "spgl1"):
        return found | dict(progress(solver, case, to_beat))
    context = multiprocessing.get_context("fork")  # these can run for minutes in code that nothing interrupts
    results = context.SimpleQueue()

    def limited(case: Case, tol: float) -> tuple:
        signal.setitimer(signal.ITIMER_PROF, min(to_beat + 0.1, _PATIENCE))
        return solver.run(case, tol)

    def work() -> None:
        for result in progress(solver._replace(run=limited), case, to_beat):
            results.put(result)

    child = context.Process(target=work, daemon=True)
    child.start()
    child.join()
    while not results.empty():
        found.update([results.get()])
    return found


def race(case: Case, solvers: list[Solver]) -> dict[str, dict[float, float]]:
    """The seconds to each goal, ours among them; inf where it was not reached."""
    found, to_beat = {peers.OURS.name: times(peers.OURS, case)}, math.inf
    solvers = [solver for solver in solvers if solver.takes(case)]
    for solver in solvers:
        found[solver.name] = times(solver, case, to_beat)
        to_beat = min(to_beat, found[solver.name][GOALS[-1]].seconds)
    seconds = {name: {goal: timing.seconds for goal, timing in row.items()} for name, row in found.items()}
    for goal in GOALS:
        fastest = sorted(solvers, key=lambda solver, goal=goal: seconds[solver.name][goal])[:2]
        finalists = [solver for solver in (peers.OURS, *fastest) if seconds[solver.name][goal] < math.inf]
        turn = sum(seconds[solver.name][goal] for solver in finalists)
        for solver in finalists * min(4, math.ceil(0.3 / (turn + 1e-6))):
            # Twice, because a solver in a process of its own keeps its processor's caches between turns.
            again = min(solver.run(case, found[solver.name][goal].tol)[1] for _ in range(2))
            seconds[solver.name][goal] = min(seconds[solver.name][goal], again)
    print(case.name, "is done", file=sys.stderr)
    return seconds


def extra_memory(case: Case) -> float:
    """In copies of X."""
    peers.OURS.run(case, GOALS[-1])
    tracemalloc.start()
    peers.OURS.run(case, GOALS[-1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / case.nbytes


def report(goal: float, rows: list, names: list[str]) -> None:
    print(f"\n### Milliseconds to a relative gap of {goal:g}\n")
    print("| case | lassoref | in Xᵀy products | memory, in copies of X | " + " | ".join(names) + " | lead |")
    print("|---" + "|--:" * (len(names) + 4) + "|")
    leads, wide = [], []
    for name, is_wide, product, memory, ours, theirs in rows:
        lead = min((found[goal] for found in theirs.values()), default=math.inf) / ours[goal]
        cells = [_milliseconds(theirs[peer][goal]) if peer in theirs else "" for peer in names]
        cells = [name, _milliseconds(ours[goal]), f"{ours[goal] / product:.0f}", f"{memory:.2f}", *cells]
        print("| " + " | ".join(cells) + (f" | {lead:.1f}× |" if lead < math.inf else " | alone |"))
        if lead < math.inf:
            leads.append(lead)
            wide += [lead] * is_wide
    if leads:
        mean = statistics.geometric_mean(leads) if all(leads) else 0.0
        print(f"\nLead over the fastest peer: geometric mean {mean:.1f}×, least {min(leads):.1f}×, ", end="")
        print(f"least on wide data {min(wide, default=math.nan):.1f}×. A dash: given up, or never reached.")


def _milliseconds(seconds: float) -> str:
    return "–" if seconds == math.inf else f"{1e3 * seconds:.{2 if seconds < 0.01 else 0}f}"


def warm_up(solvers: list[Solver]) -> None:
    dense, scattered = simulate(30, 20, 0.5), simulate(30, 20, 0, density=0.5)
    for case in (at_share("", *dense, 0.1), at_share("", *dense, 0.1, 5), at_share("", *scattered, 0.1)):
        for solver in solvers:
            if solver.takes(case):
                solver.run(case, 1e-8)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("riboflavin", nargs="?")
    parser.add_argument("--adelie", metavar="PYTHON")
    parser.add_argument("--glmnet", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # loose tolerances are tried on purpose, and every gap is measured here
    with ExitStack() as stack:
        solvers, tolerances = peers.installed(), [10.0**-k for k in range(5, 25)]
        if options.glmnet:
            run = stack.enter_context(peers.worker("Rscript", "fast_glmnet.R"))
            solvers.append(Solver("glmnet", run, peers.lasso, tolerances))
        if options.adelie:
            run = stack.enter_context(peers.worker(options.adelie, "fast_adelie.py"))
            solvers.append(Solver("adelie", run, peers.penalised, tolerances))
        warm_up([*solvers, peers.OURS])
        stack.enter_context(threadpool_limits(1))
        rows = []
        for case in cases(options.riboflavin, options.seed):
            if any(text in case.name for text in options.only):
                memory = extra_memory(case)
                timer = timeit.Timer(lambda case=case: case.X.T @ case.y, timer=time.process_time)
                product, (n, p) = min(timer.repeat(3, 3)) / 3, case.X.shape
                seconds = race(case, solvers)
                rows.append((case.name, p > n, product, memory, seconds.pop(peers.OURS.name), seconds))
    for goal in reversed(GOALS):
        report(goal, rows, [solver.name for solver in solvers])


if __name__ == "__main__":
    main()
