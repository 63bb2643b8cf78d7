"""The oracle's risk R(β*_t) never rises with t, and is convex in t. So a faster t_n gives a better oracle.

Proof. The balls are nested. The mean of the oracles at s and t lies in the ball of radius (s + t)/2, and R
is convex. The fall stops once the ball holds the best linear predictor.
"""

import numpy as np

import lassoref as lr
from lassoref.theory import Population
from proofs_check.harness import holds, is_refuted, proved


def check(X, y, rng, strictly=False):
    population, radii = Population.from_sample(X, y), lr.geometry(X, y).t_max * np.linspace(0, 2, 6)
    falls = -np.diff([population.risk(population.oracle(t, solver=proved)) for t in radii]) / np.mean(y**2)
    assert falls.min() > (1e-12 if strictly else -1e-12)
    assert np.diff(falls).max() < 1e-12


def test_claim():
    holds(check)


def test_control_it_falls_for_ever():
    is_refuted(check, strictly=True)
