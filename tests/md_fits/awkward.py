"""Small MD-Lasso problems with ties, copies, offsets, symmetric saddles, wild residuals and extreme c."""

import numpy as np
from scipy import sparse

import lassoref as lr

DESIGNS = "plain", "integer", "collinear", "copies", "units", "offsets", "mirrored", "sparse"


def awkward_problem(design, seed):
    rng = np.random.default_rng([DESIGNS.index(design), seed])
    n, p = rng.choice([1, 2, 3, 5, 10, 30]), rng.choice([1, 2, 3, 6, 15, 130])
    X = rng.integers(-1, 2, (n, p)) * 1.0 if design in ("integer", "mirrored") else rng.normal(size=(n, p))
    if design == "collinear":
        X = X[:, :1] + 10 ** rng.uniform(-7, -1) * X
    elif design == "copies":
        X[:, p // 2], X[:, -1] = rng.choice([0, 1]), X[:, 0]
    elif design == "sparse":
        X *= rng.random((n, p)) < 0.2
    y = X[:, :3] @ rng.normal(0, 2, min(p, 3)) + rng.normal(size=n)
    y[rng.random(n) < 0.2] += rng.choice([0, 10, 1e3, 1e8])
    if design == "integer":
        y = y.round()
    elif design == "mirrored":  # zero is stationary, and often a saddle
        X, y = np.vstack([X, X]), np.concatenate([y, -y]).round()
    elif design == "units":
        X *= 10 ** rng.uniform(-5, 5, p)
    elif design == "offsets":
        X, y = X + 10 ** rng.uniform(1, 7), y + 10 ** rng.uniform(0, 8)
    unit = 10 ** rng.uniform(-6, 6)
    return lr.MDLasso(
        sparse.csr_array(X) if rng.random() < 0.15 else X,
        unit * y,
        lam=unit * rng.choice([0, 1e-6, 1e-3, 0.03, 0.1, 0.3, 1, 10]),
        c=unit**2 * rng.choice([1e-6, 1e-2, 0.3, 1, 5, 30, 1e4, 1e12]),
        fit_intercept=rng.random() < 0.5,
        weights=rng.choice([0, 0.5, 1, 3], p) if rng.random() < 0.3 else None,
        sample_weight=[1, *rng.choice([0, 0.01, 1, 3], len(y) - 1)] if rng.random() < 0.3 else None,
    )
