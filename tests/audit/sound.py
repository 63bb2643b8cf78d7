"""Solvers that are right, each in its own way."""

import numpy as np
import scipy.sparse as sp

import lassoref as lr


def dense(X):
    return (X.toarray() if sp.issparse(X) else X).astype(float)


def exact(problem):
    solution = lr.solve(problem, start=np.zeros(problem.shape[1]))
    return solution.coef.copy(), solution.intercept


def quick(problem):
    fit = lr.fast.solve(problem, tol=1e-13)
    return fit.coef.copy(), fit.intercept


def reweighting(problem, row_weights, steps=60):
    """The MD-Lasso's weighted-lasso steps from zero, with `row_weights(residual)` for the softmax."""
    coef = np.zeros(problem.shape[1])
    for _ in range(steps):
        weights = row_weights(problem.residual(coef))
        if not np.isfinite(weights).all():
            return coef * np.nan
        if not weights.any():
            break
        before, coef = (
            coef,
            quick(lr.Lasso(problem.X, problem.y, lam=2 * problem.lam, sample_weight=weights))[0],
        )
        if np.abs(coef - before).max() <= 1e-8 * np.abs(coef).max():
            break
    return coef


def another_minimiser(problem):
    """Where the minimiser is not unique, favour whichever the last column gives, and blur the last digits."""
    coef, intercept = exact(problem)
    X, weights = dense(problem.X), problem.norm.weights
    if isinstance(problem, lr.Lasso | lr.LassoBall) and len(coef) < 20:
        for j in range(len(coef) - 1):
            if np.array_equal(X[:, j], X[:, -1]) and weights[j] == weights[-1]:
                coef[j], coef[-1] = 0.0, coef[j] + coef[-1]
    return coef * (1 + 4e-16 * np.resize([1, -1], len(coef))), intercept
