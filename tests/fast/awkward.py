"""Small seeded problems of the kinds on which solvers go wrong."""

import numpy as np
from scipy import sparse

import lassoref as lr

KINDS = [lr.Lasso, lr.LassoBall, lr.GroupLasso, lr.GroupBall, lr.Ridge]
FEATURES = ["fit_intercept", "weights", "sample_weight", "sparse", "integer", "float32"]
DESIGNS = {
    "binary": lambda rng, n, p: (rng.random((n, p)) < 0.35) * 1.0,
    "integers": lambda rng, n, p: rng.integers(-2, 3, (n, p)) * 1.0,
    "copies": lambda rng, n, p: (
        rng.normal(size=(n, p))[:, rng.integers(0, p // 2, p)] * rng.choice([1, 1, -1, 2], p)
    ),
    "rank three": lambda rng, n, p: rng.integers(-2, 3, (n, 3)) @ rng.integers(-2, 3, (3, p)) * 1.0,
    "dummies": lambda rng, n, p: np.hstack([np.eye(3)[rng.integers(0, 3, n)] for _ in range(p // 3)]),
    "offsets": lambda rng, n, p: rng.normal(size=(n, p)) + 10.0 ** rng.integers(0, 7, p),
}
LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "C view": lambda X: np.hstack([X, X]).copy("C")[:, X.shape[1] :],
    "F view": lambda X: np.vstack([X, X]).copy("F")[: len(X)],
    "scattered": lambda X: np.repeat(np.repeat(X, 2, 0), 2, 1)[::2, ::2],
    "CSC": sparse.csc_array,
    "CSR": sparse.csr_matrix,
}


def regression(n, p, rho=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    return X, X[:, :8] @ rng.normal(size=8) + rng.normal(size=n)


def posed(kind, X, y, share, **keywords):
    """With lam as a share of lam_max, or with the radius that this lam gives."""
    grouped = kind in (lr.GroupLasso, lr.GroupBall)
    if grouped:
        keywords["groups"] = np.arange(X.shape[1]) % (X.shape[1] // 4)
    if keywords.pop("weighted", False):
        rng = np.random.default_rng(1)
        keywords["weights"] = np.append(0.0, rng.uniform(0.5, 2, X.shape[1] // (4 if grouped else 1) - 1))
        keywords["sample_weight"] = rng.integers(0, 4, len(y))
    penalised = (lr.GroupLasso if grouped else lr.Lasso)(X, y, lam=0.0, **keywords)
    lam = 2 * share * penalised.norm.dual(X.T @ (y - y.mean() * penalised.fit_intercept))
    if kind.tuning == "lam":
        return kind(X, y, lam=lam, **keywords)
    radius = penalised.norm.value(lr.fast.solve(penalised.replace(lam=lam)).coef)
    return kind(X, y, **{kind.tuning: radius}, **keywords)
