"""Time the lasso path and ridge regression beside scikit-learn, and measure memory and start-up.

    python benchmarks/fast_path.py [riboflavin.csv]

One thread, CPU time, the best of up to five runs, with the input checks included. `lars_path` gets the better
of its two ways (with and without a Gram matrix). `Ridge` gets its default solver; the excess is the amount by
which its objective lies above ours, as a share. Memory is the peak that tracemalloc sees. Start-up is the
wall-clock time of a whole process, first with an empty cache of compiled code and then with a full one.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from fast import extra_memory
from fast_cases import at_share, read_riboflavin, simulate
from sklearn import linear_model
from threadpoolctl import threadpool_limits

import lassoref as lr


def seconds(function: Callable[[], object]) -> float:
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < 1:
        start = time.process_time()
        function()
        runs.append(time.process_time() - start)
    return min(runs)


def paths() -> None:
    shapes = [
        (442, 10, 0.5),
        (400, 50, 0.5),
        (5000, 200, 0.9),
        (50, 200, 0),
        (100, 500, 0.5),
        (200, 2000, 0.9),
        (400, 4000, 0),
    ]
    data = {f"{n}×{p}, ρ {rho:g}": simulate(n, p, rho) for n, p, rho in shapes}
    if sys.argv[1:]:
        data["riboflavin 71×4088"] = read_riboflavin(sys.argv[1])
    print("| path | knots | lassoref, ms | lars_path, ms | lead |\n|---|--:|--:|--:|--:|")
    leads = []
    for name, (X, y) in data.items():
        knots, ours = len(lr.path(X, y).lams), seconds(partial(lr.path, X, y))
        lars = partial(linear_model.lars_path, X, y, method="lasso", max_iter=10**5)
        theirs = min(
            seconds(partial(lars, Gram=gram)) for gram in [None, "auto"][: 1 + (len(y) > X.shape[1])]
        )
        leads.append(theirs / ours)
        print(f"| {name} | {knots} | {1e3 * ours:.2f} | {1e3 * theirs:.2f} | {leads[-1]:.1f}× |")
    print(f"\nGeometric mean: {statistics.geometric_mean(leads):.1f}×.\n")


def ridges() -> None:
    print("| ridge | lassoref, ms | scikit-learn, ms | its excess | lead |\n|---|--:|--:|--:|--:|")
    for n, p, rho, density in [
        (400, 50, 0.5, 1),
        (10000, 500, 0.9, 1),
        (100, 500, 0.5, 1),
        (500, 5000, 0.5, 1),
        (20000, 2000, 0, 0.005),
        (2000, 20000, 0, 0.005),
    ]:
        X, y = simulate(n, p, rho, density=density)
        pose, model = partial(lr.Ridge, X, y, lam=1.0, fit_intercept=True), linear_model.Ridge(1.0)
        fit = lr.fast.solve(pose())
        theirs = seconds(partial(model.fit, X, y))
        excess = fit.problem.objective(model.coef_, model.intercept_) / fit.objective - 1
        tol = max(excess, 1e-10)  # scikit-learn's default is rough on sparse data, so ours may be too
        ours = seconds(lambda pose=pose, tol=tol: lr.fast.solve(pose(), tol))
        name = f"{n}×{p}" + ", sparse" * (density < 1)
        print(f"| {name} | {1e3 * ours:.2f} | {1e3 * theirs:.2f} | {excess:.0e} | {theirs / ours:.1f}× |")


def memory() -> None:
    """Nearly square data with most of its columns active, which is the hardest for memory."""
    print("\n| nearly square | nonzeros | extra memory, in copies of X |\n|---|--:|--:|")
    for n, p, group in [(600, 1200, 1), (1000, 1000, 1), (600, 1200, 5), (1000, 1000, 5)]:
        name = f"{n}×{p}" + f", groups of {group}" * (group > 1)
        case = at_share(name, *simulate(n, p, 0.5, group), 0.005, group)
        nonzeros = np.count_nonzero(lr.fast.solve(case.problem()).coef)
        print(f"| {case.name} | {nonzeros} | {extra_memory(case):.2f} |")


def start_up() -> None:
    print("\n| call | first process, s | later, s |\n|---|--:|--:|")
    setup = (
        "import numpy as np, lassoref as lr; X = np.random.default_rng(0).normal(size=({})); y = X.sum(1); "
    )
    for shape, call in [
        ("50, 100", "lr.fast.solve(lr.Lasso(X, y, lam=5))"),
        ("2000, 500", "lr.fast.solve(lr.Lasso(X, y, lam=5))"),
        ("50, 100", "lr.fast.solve(lr.GroupLasso(X, y, lam=5, groups=np.arange(100) // 5))"),
        ("50, 100", "lr.fast.solve(lr.LassoBall(X, y, t=1e6))"),
        ("500, 2000", "lr.fast.solve(lr.GroupBall(X, y, u=500, groups=np.arange(2000) // 5))"),
        ("50, 100", "lr.fast.solve(lr.Lasso(X, y, lam=1e-9))"),
        ("50, 100", "lr.path(X, y)"),
    ]:
        with tempfile.TemporaryDirectory() as cache:
            cells = []
            for _ in range(2):
                start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run(
                    [sys.executable, "-c", setup.format(shape) + call], env=environment, check=True
                )
                cells.append(f"{time.perf_counter() - start:.1f}")
        print(f"| `{call}` on {shape.replace(', ', '×')} | {' | '.join(cells)} |")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        paths()
        ridges()
        memory()
    start_up()
