"""The MD-Lasso in the standard library's decimals and in SciPy, sharing no code with the package."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

import numpy as np
from scipy import optimize, sparse, special

DIGITS = Context(prec=120, Emin=MIN_EMIN, Emax=MAX_EMAX)
decimals = np.vectorize(Decimal, otypes=[object])


def arrays(problem):
    """The rows that count, with a last column for the intercept (of zeros if there is none)."""
    X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    n, p = X.shape
    s = np.ones(n) if problem.sample_weight is None else problem.sample_weight
    w = np.ones(p) if problem.weights is None else problem.weights
    Z = np.column_stack([X, np.full(n, float(problem.fit_intercept))])
    return Z[s > 0], problem.y[s > 0] * 1.0, s[s > 0], np.append(w, 0.0)


def _evaluate(problem, z):
    Z, y, s, w = map(decimals, arrays(problem))
    c, penalties = Decimal(problem.c), Decimal(problem.lam) * w
    r = y - Z @ z
    least = min(r * r) / 2
    masses = s * np.exp((least - r * r / 2) / c)
    value = least - c * masses.sum().ln() + penalties @ abs(z)
    return value, c * s.sum().ln(), Z, r, masses / masses.sum(), penalties


def objective(problem, coef, intercept=0.0):
    """The objective, and the objective plus c·log Σs."""
    with localcontext(DIGITS):
        value, lift, *_ = _evaluate(problem, decimals(np.append(coef, intercept)))
        return value, value + lift


def refine(problem, coef, intercept):
    """Newton's method on the support. Returns the point, its objective, π, and whether it is a minimum."""
    with localcontext(DIGITS):
        z, c = decimals(np.append(coef, intercept)), Decimal(problem.c)
        support = np.flatnonzero(np.append(coef, problem.fit_intercept))
        signs = np.sign(z)
        for _ in range(6):
            value, _, Z, r, pi, penalties = _evaluate(problem, z)
            pull, A = Z.T @ (pi * r), Z[:, support]
            hessian = A.T @ (A * (pi - pi * r * r / c)[:, None]) + np.outer(pull[support], pull[support]) / c
            step, pivots = _eliminate(hessian, (pull - penalties * signs)[support])
            z[support] += step
        held = np.delete(abs(pull) <= penalties, support).all() and (z * signs * penalties >= 0).all()
        return z, value, pi, held and all(pivots > 0)


def _eliminate(A, b):
    M = np.column_stack([A, b])
    for j in range(len(b)):
        for i in set(range(len(b))) - {j}:
            M[i] -= M[j] * (M[i, j] / M[j, j])
    return M[:, -1] / M.diagonal(), M.diagonal()


def multistart(problem, starts, seed=0):
    """The coefficients and intercept of the best of many quasi-Newton descents from fits to a few rows."""
    Z, y, s, w = arrays(problem)
    rng, size = np.random.default_rng(seed), Z.shape[1]

    def value_and_gradient(parts):
        r = y - Z @ (parts[:size] - parts[size:])
        exponents, penalties = np.log(s) - r * r / (2 * problem.c), np.tile(problem.lam * w, 2)
        total = np.logaddexp.reduce(exponents)
        pull = Z.T @ (special.softmax(exponents) * r)
        return penalties @ parts - problem.c * total, penalties + np.append(-pull, pull)

    results = []
    for _ in range(starts):
        rows = rng.permutation(len(y))[: rng.integers(1, size + 1)]
        z = np.linalg.lstsq(Z[rows], y[rows])[0]
        parts = np.maximum(np.append(z, -z), 0)
        results.append(
            optimize.minimize(value_and_gradient, parts, jac=True, bounds=[(0, None)] * (2 * size))
        )
    best = min(results, key=lambda result: result.fun).x
    z = best[:size] - best[size:]
    return z[:-1], z[-1] * problem.fit_intercept
