"""Small problems that are awkward on purpose, for the exact oracle."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

import lassoref as lr

DESIGNS = [
    "normal",
    "ties",
    "binary",
    "copied",
    "nearly-copied",
    "zero",
    "constant",
    "offset",
    "mixed-scales",
    "sums",
]
RESPONSES = ["noise", "integers", "exact", "zero", "constant", "offset"]
STRENGTHS = [0.0, 1e-30, 1e-9, 0.01, 0.25, 0.5, 1.0, 2.0]
SCALES = [1.0, 1.0, 1.0, 1e-100, 1e100, 1e-6, 2.0**40]


def design(rng, family, n, p):
    small = rng.integers(-2, 3, (n, p)).astype(float)
    X = small if family in ("ties", "sums") or rng.random() < 0.4 else rng.standard_normal((n, p))
    j, k = rng.integers(p, size=2)
    if family == "binary":
        X = rng.integers(0, 2, (n, p)).astype(float)
    elif family == "copied":
        X[:, j] = X[:, k] * rng.choice([1, 1, -1, 2])
    elif family == "nearly-copied":
        X[:, j] = X[:, k] + rng.choice([1e-4, 1e-9, 2e-16]) * small[:, j]
    elif family in ("zero", "constant"):
        X[:, j] = 0.0 if family == "zero" else rng.choice([1.0, 0.1])
    elif family == "offset":
        X += rng.choice([0, 1e5, 1e9, 1e13], p)
    elif family == "mixed-scales":
        X *= rng.choice([1e-40, 1e-8, 1.0, 1e8, 1e40], p)
    elif family == "sums":
        X[:, j] = (X[:, 0] + X[:, -1]) / 2
    return X


def response(rng, family, X):
    n, p = X.shape
    return {
        "noise": rng.standard_normal(n),
        "integers": rng.integers(-3, 4, n).astype(float),
        "exact": X @ rng.integers(-1, 3, p),
        "zero": np.zeros(n),
        "constant": np.full(n, 0.3),
        "offset": rng.standard_normal(n) + 1e10,
    }[family]


def build(kind, seed, family, n=None, p=None):
    rng = np.random.default_rng(seed)
    n, p = n or int(rng.choice([1, 2, 2, 3, 3, 4, 6, 9])), p or int(rng.integers(1, 6))
    X = design(rng, family, n, p)
    y = response(rng, rng.choice(RESPONSES, p=[0.3, 0.35, 0.2, 0.03, 0.05, 0.07]), X)
    x_scale, y_scale = rng.choice(SCALES, 2)
    X, y = X * x_scale, y * y_scale
    options = {"fit_intercept": bool(rng.random() < 0.4)}
    labels = (
        rng.integers(max(1, 2 * p // 3), size=p) if kind in (lr.GroupLasso, lr.GroupBall) else np.arange(p)
    )
    if kind in (lr.GroupLasso, lr.GroupBall):
        options["groups"] = labels
    if rng.random() < 0.35:
        options["weights"] = rng.choice([0, 0.5, 1, 1, 2, 0.3], len(set(labels)))
    if rng.random() < 0.3:
        options["sample_weight"] = np.append(rng.choice([0, 0.5, 1, 3, 0.1], n - 1), 1.0)
    X_given = sparse.csr_array(X) if rng.random() < 0.15 else np.asarray(X, order=rng.choice(["C", "F"]))
    problem = kind(X_given, y, 1.0, **options)
    return problem.replace(**{problem.tuning: rng.choice(STRENGTHS) * _natural_strength(problem, X, y)})


def _natural_strength(problem, X, y):
    """About lam_max, or the norm at which a ball goes slack: the two places where ties arise."""
    s = problem.row_weights
    if problem.fit_intercept:
        X, y = X - s @ X / s.sum(), y - s @ y / s.sum()
    if isinstance(problem, lr.Ridge):
        return float(np.abs(X).max() ** 2)
    if problem.tuning == "lam":
        return problem.norm.dual(2 * X.T @ (s * y))
    scale = np.abs(X).max() or 1.0
    return problem.norm.value(np.linalg.lstsq(X / scale, y)[0].round(12) / scale) or float(
        np.abs(y).max() / scale
    )


def hard_problems(*kinds, p=None):
    return st.builds(
        build, st.sampled_from(kinds), st.integers(0, 2**32), st.sampled_from(DESIGNS), p=st.just(p)
    )
