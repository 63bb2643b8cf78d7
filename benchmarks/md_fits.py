"""Speed and accuracy of the MD-Lasso's fast solvers and of its tuning.

    python benchmarks/md_fits.py                           # speed
    python benchmarks/md_fits.py --accuracy 120x300        # coefficient error; needs skglm

Times are medians over data sets of the least of three runs, in processor time on one thread, after
compilation. The data are `contaminated_sample`'s. Both solvers start from zero and stop at a relative KKT
residual of 1e-10; gradient descent is timed bare, without the second-order stage that follows it in
`fast.solve`. Each accuracy figure is the median over 30 seeds of the ratio of two errors ‖β̂ − β‖₂. All three
estimators fit an intercept and are tuned on the same five folds.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from printing import row, table
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import lassoref as lr
from lassoref.fast.md_gradient import gradient_descent
from lassoref.theory.md_samples import CONTAMINATIONS, contaminated_sample


def seconds(function, runs=3):
    times = []
    for _ in range(runs):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def samples(contamination, shape, count, seed):
    for repeat in range(count):
        yield contaminated_sample(np.random.default_rng([seed, repeat, *shape]), contamination, *shape)


def solvers(seed):
    table("MD-Lasso solve", "lam", "default (ms)", "gradient descent (ms)", "ratio", "same minimum")
    for shape in (100, 200), (200, 2000), (1000, 5000):
        for lam in 0.15, 0.04:
            times, same = [], 0
            for sample in samples("outliers-10", shape, 9 if shape[0] < 1000 else 3, seed):
                problem = lr.MDLasso(sample.X, sample.y, lam=lam, c=10.0)
                fast = partial(lr.fast.solve, problem)
                slow = partial(gradient_descent, problem, np.zeros(shape[1]), 0.0, 1e-10)
                same += np.allclose(fast().coef, slow()[0], atol=1e-6)
                times.append((seconds(fast), seconds(slow)))
            ours, theirs = np.transpose(times)
            figures = f"{1e3 * np.median(ours):.1f}", f"{1e3 * np.median(theirs):.1f}"
            ratio = f"{np.median(theirs / ours):.1f}×"
            row("{}×{}".format(*shape), lam, *figures, ratio, f"{same} of {len(times)}")


def tuning(seed):
    table("MD-Lasso tuning", "median (s)", "slowest (s)")
    for shape, count in ((100, 200), 4), ((200, 500), 4), ((500, 5000), 1), ((5000, 200), 1):
        times = [
            seconds(partial(lr.cross_validate, lr.MDLasso, sample.X, sample.y), runs=min(count, 3))
            for contamination in CONTAMINATIONS
            for sample in samples(contamination, shape, count, seed)
        ]
        row("{}×{}".format(*shape), f"{np.median(times):.2f}", f"{max(times):.2f}")


def huber_path(X, y, delta, alphas):
    from skglm.datafits import Huber
    from skglm.penalties import L1
    from skglm.solvers import AndersonCD

    X, datafit = np.asfortranarray(X), Huber(delta)
    solver = AndersonCD(tol=1e-3, max_iter=20, max_epochs=300)
    point, fitted = np.zeros(X.shape[1] + 1), np.zeros(len(y))
    for alpha in alphas:
        point = solver.solve(X, y, datafit, L1(alpha), point, fitted)[0]
        fitted = X @ point[:-1] + point[-1]
        yield point.copy()


def tuned_huber(X, y):
    """The least mean absolute error on a grid, which is told that the clean noise has variance 1."""
    best = np.inf, None, None
    for delta in 0.5, 1.345, 4.0:
        alphas = min(delta, 1.0) * np.geomspace(0.6, 0.03, 10)
        errors = sum(
            np.array([np.abs(y[held] - X[held] @ w[:-1] - w[-1]).mean() for w in path])
            for kept, held in KFold(5).split(X)
            for path in [huber_path(X[kept], y[kept], delta, alphas)]
        )
        if errors.min() < best[0]:
            best = errors.min(), delta, alphas[: errors.argmin() + 1]
    return list(huber_path(X, y, *best[1:]))[-1][:-1]


def accuracy(shape, seed):
    table("{}x{}".format(*shape), "over LassoCV", "over Huber lasso")
    warnings.simplefilter("ignore", ConvergenceWarning)  # LassoCV's, at the overfitted end of its path
    for contamination, meaning in CONTAMINATIONS.items():
        ratios = []
        for sample in samples(contamination, shape, 30, seed):
            X, y = sample.X, sample.y
            tuned = lr.cross_validate(lr.MDLasso, X, y, fit_intercept=True)
            fits = np.array([tuned.coef, LassoCV(alphas=50).fit(X, y).coef_, tuned_huber(X, y)])
            errors = np.linalg.norm(fits - sample.coef, axis=1)
            ratios.append(errors[0] / errors[1:])
        row(meaning, *(f"{ratio:.2f}" for ratio in np.median(ratios, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--accuracy", metavar="ROWSxCOLUMNS")
    parser.add_argument("--seed", type=int, default=2020)
    options = parser.parse_args()
    if options.accuracy:
        accuracy(tuple(map(int, options.accuracy.split("x"))), options.seed)
    else:
        solvers(options.seed)
        tuning(options.seed)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
