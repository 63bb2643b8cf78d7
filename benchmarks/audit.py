"""What an audit costs, and whether it ever accuses a sound solver. Run: python benchmarks/audit.py

The first table times whole audits by the wall clock, after the imports, with the solver in its child
process and one worker. The second runs a full audit for each of 20 seeds: of scikit-learn's Lasso at
tight settings, and of a solver that returns another minimiser with other last digits, on each convex
estimator in turn.
"""

import sys
import time
from pathlib import Path

from printing import row, table
from sklearn.linear_model import Lasso, LassoLars
from threadpoolctl import threadpool_limits

import lassoref as lr

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.audit.sound import another_minimiser

YARDSTICK = Lasso(tol=1e-12, max_iter=10**6)
FEATURES = ["fit_intercept", "sample_weight", "sparse", "integer"]
CONVEX = [lr.Lasso, lr.LassoBall, lr.Ridge, lr.GroupLasso, lr.GroupBall]
SEEDS = range(20)


def print_times() -> None:
    audits = {
        "scikit-learn's Lasso, tight": lambda: lr.audit(YARDSTICK),
        "the same, with four features": lambda: lr.audit(YARDSTICK, lr.Lasso, FEATURES),
        "the same, given lam for alpha": lambda: lr.audit(YARDSTICK, params=lambda p: {"alpha": p.lam}),
        "scikit-learn's LassoLars": lambda: lr.audit(LassoLars()),
    }
    table("audit", "problems", "failed", "seconds")
    for name, run in audits.items():
        start = time.perf_counter()
        counts = run().counts
        row(name, counts.total, counts.failed, f"{time.perf_counter() - start:.1f}")


def print_false_alarms() -> None:
    solvers = {
        "scikit-learn's Lasso, tight": lambda seed: (YARDSTICK, lr.Lasso),
        "another minimiser": lambda seed: (another_minimiser, CONVEX[seed % len(CONVEX)]),
    }
    table("sound solver", "seeds", "problems", "failed", "undecided")
    for name, subject in solvers.items():
        counts = [lr.audit(*subject(seed), ["fit_intercept"], seed=seed).counts for seed in SEEDS]
        totals = [sum(getattr(part, key) for part in counts) for key in ("total", "failed", "undecided")]
        row(name, len(SEEDS), *totals)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_times()
        print_false_alarms()
