"""Seeded MD-Lasso problems, from ordinary to awkward."""

import numpy as np
from scipy import sparse

import lassoref as lr


def regression(seed, rows=30, columns=4, outliers=0.15):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    coef = np.zeros(columns)
    count = min(max(columns // 2, 1), 8)
    coef[:count] = rng.uniform(1, 3, count) * rng.choice([-1, 1], count)
    y = X @ coef + rng.normal(size=rows)
    y[: int(outliers * rows)] += rng.uniform(20, 50, int(outliers * rows))
    return X, y


def mixture(seed, rows, columns):
    """Two regressions, each on about half of the rows: the hardest kind of problem for the global search."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    fits = X @ rng.normal(size=(columns, 2))
    return X, np.where(rng.random(rows) < 0.55, fits[:, 0], fits[:, 1]) + 0.3 * rng.normal(size=rows)


def awkward(seed, most_columns=8):
    rng = np.random.default_rng(seed)
    n, p = int(rng.integers(1, 25)), int(rng.integers(1, most_columns + 1))

    def sometimes(chance=0.15):
        return rng.random() < chance

    whole = sometimes(0.25)
    X = rng.integers(-2, 3, (n, p)) * 1.0 if whole else rng.normal(size=(n, p))
    if sometimes(0.1):
        X = X[:, :1] + X * 10.0 ** rng.integers(-9, 0)
    for column in (X[:, 0].copy(), -X[:, 0], 2 * X[:, 0], 0.0, 3.0):
        if sometimes(0.08):
            X[:, rng.integers(p)] = column
    y = X @ (rng.integers(-3, 4, p) * (rng.random(p) < 0.6)) + rng.normal(size=n) * (not sometimes(0.1))
    y = np.round(y) if whole else y
    if sometimes(0.3):
        y[rng.random(n) < 0.2] += rng.choice([10, 1e3, 1e8])
    if sometimes(0.05):
        X[rng.integers(n)] *= 1e4
    c = 10.0 ** rng.choice([-6, -3, -1, 0, 0, 0.5, 1, 1, 2, 6, 12])
    lam = 0.0 if sometimes(0.12) else rng.choice([1e-6, 0.01, 0.1, 0.25, 0.5, 1, 4])
    keywords = {"fit_intercept": sometimes(0.5)}
    if keywords["fit_intercept"] and sometimes(0.4):
        y, X = y + rng.choice([100, 1e9]), X + rng.choice([0, 0, 1e6])
    if sometimes(0.25):
        keywords["weights"] = rng.choice([0, 0.5, 1, 1, 2, 3], p)
    if sometimes(0.25):
        keywords["sample_weight"] = np.append(1, rng.choice([0, 1e-3, 0.5, 1, 2, 40], n - 1))
    if sometimes(0.25):
        x_unit, y_unit = 10.0 ** rng.choice([-100, -6, 0, 6, 100], 2)
        X, y, c, lam = X * x_unit, y * y_unit, c * y_unit**2, lam * x_unit * y_unit
    return lr.MDLasso(sparse.csr_array(X) if sometimes() else X, y, lam=lam, c=c, **keywords)


def two_slopes(**keywords):
    """Two rows lie near slope 0, where descent from zero ends, and five near slope 3, which is lower."""
    x = np.array([2.0, -3.0, 1.0, -1.5, 2.0, 1.2, -2.5])
    y = np.array([0.4, -0.5, 3.1, -4.4, 6.2, 3.5, -7.6])
    return lr.MDLasso(x[:, None], y, **{"lam": 0.02, "c": 0.3} | keywords)


def small_integers(seed):
    """Exact ties, and rows of weight exp(−10⁶) that decide them."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(2, 12), rng.integers(1, 7)
    X = rng.integers(-2, 3, (n, p)) * rng.choice([1, 1, 0.1])
    y = rng.integers(-5, 6, n) * rng.choice([1, 0.1])
    lam, c = rng.choice([0, 0.01, 0.25, 0.5, 1, 2]), rng.choice([1e-6, 1e-3, 0.01, 0.02, 0.1, 0.5, 1, 4])
    intercept = bool(rng.random() < 0.4)
    weights = rng.choice([0, 1, 1, 2], p) if rng.random() < 0.3 else None
    return lr.MDLasso(X, y, lam=lam, c=c, fit_intercept=intercept, weights=weights)
