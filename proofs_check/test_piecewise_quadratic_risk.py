"""The cross-validated risk is quadratic in t between the folds' knots, so t̂ needs no grid.

Proof. Between two neighbouring knots of any fold, every fold's fit is affine in t, and so is every
validation residual. The risk is a weighted sum of their squares.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, degree=2):
    folds = np.array_split(rng.permutation(len(y)), 2)
    cv = lr.cross_validate(lr.LassoBall, X, y, folds=folds)

    def risk(t):
        fits = [proved(lr.LassoBall(np.delete(X, v, axis=0), np.delete(y, v), t=t)).coef for v in folds]
        return np.mean([np.mean((y[v] - X[v] @ fit) ** 2) for v, fit in zip(folds, fits, strict=True)])

    piece = rng.integers(len(cv.curve["t"]) - 1)
    radii = np.linspace(*cv.curve["t"][piece : piece + 2], 4)
    risks = [risk(t) for t in radii]
    scale = max(*risks, np.mean(y**2))
    assert_close(np.diff(risks, n=degree + 1), 0, scale)
    assert_close(cv.risk(t=radii), risks, scale)
    assert risk(cv.best["t"]) <= min(risks) + 1e-9 * scale


def test_claim():
    holds(check)


def test_control_piecewise_linear():
    is_refuted(check, degree=1)
