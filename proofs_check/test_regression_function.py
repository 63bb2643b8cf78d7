"""The regression function m(X) = E[Y | X] is the best predictor, and no linear one need reach it.

Proof. Y − m(X) has mean zero given X, so E(Y − f(X))² = E(Y − m(X))² + E(m(X) − f(X))² for every f.
"""

import numpy as np

from proofs_check.harness import assert_close, holds, is_refuted


def check(X, y, rng, centre=np.mean):
    cell = rng.integers(0, 2, len(y))  # (X, Y) is uniform on the pairs (cell, y)
    m = np.array([centre(y[cell == value]) for value in cell])
    f = rng.normal(size=2)[cell] * np.abs(y).max()
    assert_close(np.mean((y - f) ** 2), np.mean((y - m) ** 2) + np.mean((m - f) ** 2), y**2)


def test_claim():
    holds(check)


def test_control_the_conditional_median():
    is_refuted(check, centre=np.median)
