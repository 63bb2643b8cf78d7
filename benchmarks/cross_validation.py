"""Exact cross-validation against scikit-learn's LassoCV and LassoLarsCV at their defaults.

All three use five consecutive folds, an intercept and one thread, and end with a refit. Features are normal
with correlation 0.5^|j − k|, ten coefficients are nonzero, and the signal is twice the size of the noise.
Each figure is the median CPU time of several runs, after one that loads the compiled code.

    python benchmarks/cross_validation.py [DATA.csv TARGET]

Leave-one-out runs on the file if one is given, and on simulated data of the riboflavin set's shape.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from printing import row, table
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LassoLarsCV, RidgeCV
from threadpoolctl import threadpool_limits

import lassoref as lr

SHAPES = [(100, 500), (400, 50), (200, 2000), (50, 20), (200, 200), (2000, 300), (30_000, 50)]


def simulate(rows, columns):
    rng = np.random.default_rng(0)
    X = lfilter([0.75**0.5], [1, -0.5], rng.normal(size=(rows, columns)))
    signal = X[:, rng.choice(columns, 10, replace=False)] @ rng.normal(size=10)
    return X, signal + signal.std() / 2 * rng.normal(size=rows)


def seconds(work):
    work()
    times = []
    while len(times) < 3 or (len(times) < 15 and sum(times) < 0.5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def cross_validation(kind, X, y, **keywords):
    return seconds(partial(lr.cross_validate, kind, X, y, fit_intercept=True, **keywords))


def main():
    table("five folds", "LassoBall, ms", "Lasso, ms", "LassoCV, ms", "LassoLarsCV, ms", "speed-up")
    for shape in SHAPES:
        X, y = simulate(*shape)
        ours = [cross_validation(kind, X, y) for kind in (lr.LassoBall, lr.Lasso)]
        theirs = [seconds(partial(model().fit, X, y)) for model in (LassoCV, LassoLarsCV)]
        times = (f"{1e3 * value:.1f}" for value in ours + theirs)
        row("{}×{}".format(*shape), *times, f"{min(theirs) / max(ours):.1f}×")

    table("leave one out", "LassoBall, s")
    sets = {"simulated": simulate(71, 4088), "tall": simulate(2000, 20)}
    if len(sys.argv) > 1:
        frame = pd.read_csv(sys.argv[1])
        sets["the file"] = frame.drop(columns=sys.argv[2]).to_numpy(), frame[sys.argv[2]].to_numpy()
    for name, (X, y) in sets.items():
        row("{}, {}×{}".format(name, *X.shape), f"{cross_validation(lr.LassoBall, X, y, folds='loo'):.2f}")

    table("ridge", "five folds, s", "leave one out, s", "RidgeCV (one out, 50 values), s")
    for shape in (200, 2000), (2000, 300):
        X, y = simulate(*shape)
        times = [cross_validation(lr.Ridge, X, y, folds=folds) for folds in (5, "loo")]
        times.append(seconds(partial(RidgeCV(np.logspace(-2, 6, 50)).fit, X, y)))
        row("{}×{}".format(*shape), *(f"{value:.3f}" for value in times))

    table("five folds, searched", "GroupBall, s", "GroupLasso, s", "Ridge, s")
    for shape in SHAPES[:2]:
        X, y = simulate(*shape)
        groups = np.arange(shape[1]) // 5
        times = [cross_validation(kind, X, y, groups=groups) for kind in (lr.GroupBall, lr.GroupLasso)]
        row("{}×{}".format(*shape), *(f"{value:.3f}" for value in [*times, cross_validation(lr.Ridge, X, y)]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # scikit-learn's own, at its defaults
    with threadpool_limits(1):
        main()
