"""Seeded data, and least squares in exact rationals to judge it by."""

import numpy as np
from flint import fmpq, fmpq_mat


def regression(rows, columns, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    return X, X[:, :3] @ [2.0, -1.5, 1.0][:columns] + noise * rng.normal(size=rows)


def low_rank(rows, columns, rank, seed=0):
    """Small integers, so that the rank is exact."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 4, (rows, rank)) @ rng.integers(-2, 3, (rank, columns))
    return X.astype(float), rng.integers(-9, 10, rows).astype(float)


def rational(array):
    return fmpq_mat([[fmpq(*float(value).as_integer_ratio()) for value in row] for row in array])


def exact_pseudoinverse_solution(X, y):
    """X⁺y and the rank."""
    A = rational(X)
    echelon, rank = A.rref()
    rows = fmpq_mat(echelon.tolist()[:rank]).transpose()
    B = A * rows
    solution = rows * (B.transpose() * B).solve(B.transpose() * rational(y[:, None]))
    return np.array([float(value) for value in solution.entries()]), rank


def unequal_folds(rows):
    return np.split(np.random.default_rng(3).permutation(rows), [rows // 4, rows // 2 + 1])


def direct_errors(kind, X, y, folds, strengths, solver, sample_weight=None, **keywords):
    """Each fold's mean error at each strength, from the definition."""
    s = np.ones(len(y)) if sample_weight is None else sample_weight
    errors = np.empty((len(strengths), len(folds)))
    for k, held_out in enumerate(folds):
        rows = np.setdiff1d(np.arange(len(y)), held_out)
        share = s[rows].sum() / s.sum() if kind.tuning == "lam" else 1
        for i, strength in enumerate(strengths):
            fit = solver(kind(X[rows], y[rows], strength * share, sample_weight=s[rows], **keywords))
            errors[i, k] = np.average((y - X @ fit.coef - fit.intercept)[held_out] ** 2, weights=s[held_out])
    return errors
