"""Time lassoref.fast.solve beside its peers, at equal accuracy.

    python benchmarks/fast.py [riboflavin.csv] [--adelie PYTHON] [--glmnet] [--seed N] [--only TEXT]

Every solver has one thread and is timed by CPU time (glmnet by the clock), after a call that compiles it.
Each gets the loosest power of ten as its tolerance at which the duality gap, computed here from the residual
and divided by the objective, reaches the goal; the best of up to five runs counts. Our time includes building
the problem. A peer is given up once a run that is still short of the goal takes well over the best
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
import warnings
from collections.abc import Iterator
from contextlib import ExitStack

import fast_peers as peers
from fast_cases import Case, at_share, cases, simulate
from fast_peers import Solver
from threadpoolctl import threadpool_limits

GOALS = (1e-4, 1e-8)
_PATIENCE = 1.5  # seconds for one run


def progress(solver: Solver, case: Case, to_beat: float) -> Iterator[tuple[float, float]]:
    """Each goal that is reached, with the seconds that it took."""
    goals = list(GOALS)
    for tol in solver.tolerances:
        coef, seconds = solver.run(case, tol)
        gap = case.relative_gap(coef)
        if gap <= goals[0]:
            repeats = min(4, int(0.15 / (seconds + 1e-6))) if seconds < 2 * to_beat else 0
            seconds = min([seconds, *(solver.run(case, tol)[1] for _ in range(repeats))])
        while goals and gap <= goals[0]:
            yield goals.pop(0), seconds
        if not goals or seconds > min(1.2 * to_beat + 0.01, _PATIENCE):
            return


def times(solver: Solver, case: Case, to_beat: float = math.inf) -> dict[float, float]:
    """The seconds to each goal; inf where it was not reached."""
    found = dict.fromkeys(GOALS, math.inf)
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
    results, best = {}, dict.fromkeys(GOALS, math.inf)
    for solver in solvers:
        if solver.takes(case):
            began = time.perf_counter()
            results[solver.name] = found = times(solver, case, best[GOALS[-1]])
            cells = " ".join(map(_milliseconds, found.values()))
            print(
                f"{case.name}: {solver.name} {cells} ({time.perf_counter() - began:.0f} s)", file=sys.stderr
            )
            best = {goal: min(best[goal], found[goal]) for goal in GOALS}
    return results


def report(goal: float, rows: list, names: list[str]) -> None:
    print(f"\n### Milliseconds to a relative gap of {goal:g}\n")
    print("| case | lassoref | in Xᵀy products | " + " | ".join(names) + " | lead |")
    print("|---" + "|--:" * (len(names) + 3) + "|")
    leads, wide = [], []
    for name, is_wide, product, ours, theirs in rows:
        lead = min((found[goal] for found in theirs.values()), default=math.inf) / ours[goal]
        cells = [_milliseconds(theirs[peer][goal]) if peer in theirs else "" for peer in names]
        cells = [name, _milliseconds(ours[goal]), f"{ours[goal] / product:.0f}", *cells]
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
                peers.OURS.run(case, GOALS[-1])
                timer = timeit.Timer(lambda case=case: case.X.T @ case.y, timer=time.process_time)
                product, (n, p) = min(timer.repeat(3, 3)) / 3, case.X.shape
                ours = times(peers.OURS, case)
                print(f"{case.name}: lassoref", *map(_milliseconds, ours.values()), file=sys.stderr)
                rows.append((case.name, p > n, product, ours, race(case, solvers)))
    for goal in reversed(GOALS):
        report(goal, rows, [solver.name for solver in solvers])


if __name__ == "__main__":
    main()
