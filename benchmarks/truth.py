"""The proved answer against the fastest plain CVXPY solve that comes within 1e-6.

    python benchmarks/truth.py

Designs are standard normal, with a tenth of min(n, p) true coefficients and unit noise, on one thread. Both
times include building the problem; ours is a median of five runs. A plain solve is `to_cvxpy().solve()` with
Clarabel, ECOS, SCS or OSQP, from its default tolerance down until its objective is within 1e-6 of the proved
optimum, relatively. A solver is stopped once it is slower than the best so far, where it has a time limit.
Memory is the growth of the peak resident size in a fresh process that has already solved a small problem.
"""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
import warnings

import numpy as np
from printing import row, table
from scipy import sparse
from threadpoolctl import threadpool_limits

import lassoref as lr

CASES = [
    (10, 4, 0.1),
    (30, 12, 0.1),
    (100, 500, 0.1),
    (100, 500, 0.02),
    (500, 5000, 0.1),
    (5000, 200, 0.1),
    (5000, 200, 0.005),
]
SETTINGS = {
    "SCS": [{"eps": eps} for eps in (1e-4, 1e-5, 1e-6, 1e-7, 1e-9)],
    "OSQP": [{"eps_abs": eps, "eps_rel": eps} for eps in (1e-5, 1e-6, 1e-7, 1e-9)],
    "CLARABEL": [{}],
    "ECOS": [{}],
}
TIME_LIMITS = {"SCS": "time_limit_secs", "OSQP": "time_limit", "CLARABEL": "time_limit"}


def dense_case(n, p, share):
    rng = np.random.default_rng(n + p)
    X = rng.standard_normal((n, p))
    size = max(2, min(n, p) // 10)
    y = X[:, :size] @ rng.standard_normal(size) + rng.standard_normal(n)
    return X, y, share * 2 * np.abs(X.T @ y).max()


def timed(function, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def plain(X, y, lam, solver, options):
    problem = lr.Lasso(X, y, lam)
    formula = problem.to_cvxpy()
    with warnings.catch_warnings(action="ignore"):
        formula.solve(solver=solver, **options)
    coef = formula.var_dict["coef"].value
    return np.inf if coef is None else problem.objective(coef)


def fastest_plain(X, y, lam, optimum):
    import cvxpy as cp

    best = (np.inf, "none")
    for solver, ladder in SETTINGS.items():
        for options in ladder:
            if solver in TIME_LIMITS and best[0] < np.inf:
                options = {**options, TIME_LIMITS[solver]: best[0]}
            try:
                seconds, value = timed(
                    lambda s=solver, o=options: plain(X, y, lam, s, o), 5 if X.size < 1e5 else 1
                )
            except cp.SolverError:
                break
            if value <= optimum * (1 + 1e-6):
                best = min(best, (seconds, solver))
            if seconds >= best[0]:
                break
    return best


def extra_memory(n, p, share):
    with threadpool_limits(1):
        lr.solve(lr.Lasso(*dense_case(60, 40, 0.05)))
        X, y, lam = dense_case(n, p, share)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        lr.solve(lr.Lasso(X, y, lam))
        return X.nbytes / 2**20, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 2**10


def main():
    # First, while this process is small: a child inherits its peak.
    table("n×p", "X (MiB)", "extra peak memory (MiB)")
    for case in [(500, 5000, 0.1), (2000, 20000, 0.1), (5000, 200, 0.005), (50000, 200, 0.001)]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row("{}×{}".format(*case), *map(round, pool.apply(extra_memory, case)))

    lr.solve(lr.Lasso(*dense_case(20, 5, 0.1)))
    table("n×p", "lam/lam_max", "nonzeros", "proved (ms)", "fastest plain (ms)", "speed-up")
    for n, p, share in CASES:
        X, y, lam = dense_case(n, p, share)
        ours, truth = timed(lambda X=X, y=y, lam=lam: lr.solve(lr.Lasso(X, y, lam)), 5)
        theirs, solver = fastest_plain(X, y, lam, truth.objective)
        times = f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f} ({solver})", f"{theirs / ours:.2f}×"
        row(f"{n}×{p}", share, np.count_nonzero(truth.coef), *times)

    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (20_000, 200_000), density=1e-3, format="csc", rng=rng, data_sampler=rng.standard_normal
    )
    y = X[:, :50] @ rng.uniform(1, 3, 50) + 0.1 * rng.standard_normal(20_000)
    seconds, truth = timed(
        lambda: lr.solve(lr.Lasso(X, y, 0.4 * np.abs(X.T @ y).max(), fit_intercept=True)), 3
    )
    print(
        f"\nSparse 20,000×200,000, {X.nnz:,} entries, {np.count_nonzero(truth.coef)} in use: {seconds:.2f} s"
    )
    seconds, _ = timed(
        lambda: subprocess.run([sys.executable, "-m", "lassoref", "--help"], capture_output=True, check=True),
        5,
    )
    print(f"`lassoref --help`: {seconds:.2f} s.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
