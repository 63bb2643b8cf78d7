"""K folds meet condition C2 with c_n = ⌊n/K⌋, which is of the order of n. Leaving one out has c_n = 1.

Proof. The folds partition the rows into sets whose sizes differ by at most one.
"""

import numpy as np

import lassoref as lr
from lassoref.theory.folds import make_folds
from proofs_check.harness import holds, is_refuted


def check(X, y, rng, rounding=np.floor):
    problem, count = lr.Lasso(X, y, lam=0), rng.integers(2, len(y) + 1)
    folds = make_folds(count, problem)
    assert sorted(np.concatenate(folds.validation)) == list(range(len(y)))
    assert folds.c_n == rounding(len(y) / count)
    assert make_folds("loo", problem).c_n == 1


def test_claim():
    holds(check)


def test_control_rounding_up():
    is_refuted(check, rounding=np.ceil)
