"""For each mistake that a test vector names, a solver that makes it and no other."""

import numpy as np
from sklearn.linear_model import LassoLars

import lassoref as lr
from lassoref.problems import Grouped


def exact(problem):
    truth = lr.solve(problem, scope="global" if isinstance(problem, lr.MDLasso) else None)
    return truth.coef, truth.intercept


def altered(**changes):
    return lambda p: exact(p.replace(**{name: change(p) for name, change in changes.items()}))


def transformed(p, matrix):
    coef, intercept = exact(p.replace(X=p.X @ matrix))
    return matrix @ coef, intercept


def without(p, columns):
    return transformed(p, np.diag(~columns * 1.0))


def penalized_intercept(p):
    groups = {"groups": [*p.groups, [p.shape[1]]]} if isinstance(p, Grouped) else {}
    coef, _ = exact(p.replace(X=np.c_[p.X, np.ones(len(p.y))], fit_intercept=False, **groups))
    return coef[:-1], coef[-1]


def centred(p):
    coef, _ = exact(p.replace(X=p.X - p.X.mean(0), y=p.y - p.y.mean(), fit_intercept=False))
    return coef, p.y.mean() - p.X.mean(0) @ coef


def orthonormalized(p):
    matrix = np.zeros((p.shape[1],) * 2)
    for group in p.groups:
        matrix[np.ix_(group, group)] = np.linalg.inv(np.linalg.qr(p.X[:, group], "r")) * len(p.y) ** 0.5
    return transformed(p, matrix)


def proximal_descent(p, stop):
    """Block coordinate descent, until a sweep moves less than `stop`."""
    coef = np.zeros(p.shape[1])
    blocks = p.groups if isinstance(p, Grouped) else [[j] for j in range(p.shape[1])]
    for _ in range(5000):
        before = coef.copy()
        for block, weight in zip(blocks, p.norm.weights, strict=True):
            curvature = 2 * np.linalg.norm(p.X[:, block], 2) ** 2
            step = coef[block] + 2 * p.X[:, block].T @ p.residual(coef) / curvature
            coef[block] = step * np.maximum(0, 1 - p.lam * weight / curvature / np.linalg.norm(step))
        if not np.abs(coef - before).max() > stop:
            break
    return coef


def least_squares(p):
    return np.linalg.lstsq(p.X, p.y)[0]


def inverted_gram(p):
    gradient = 2 * p.X.T @ p.residual(exact(p)[0])
    active = np.abs(gradient) > 0.999 * p.lam
    coef, X = np.zeros(p.shape[1]), p.X[:, active]
    values, vectors = np.linalg.eigh(X.T @ X)
    coef[active] = vectors / values.round(9) @ vectors.T @ (X.T @ p.y - gradient[active] / 2)
    return coef


def reweighting(p, shift):
    """The MD-Lasso's descent from zero."""
    coef = np.zeros(1)
    for _ in range(200):
        exponent = -(p.residual(coef) ** 2) / (2 * p.c)
        share = np.exp(exponent - shift * exponent.max())
        share /= share.sum()
        slope = share @ (p.X[:, 0] * p.y)
        coef[0] = np.sign(slope) * np.maximum(abs(slope) - p.lam, 0) / (share @ p.X[:, 0] ** 2)
    return coef


SOLVERS = {
    "penalty-scale": lambda p: exact(p.replace(**{p.tuning: 2 * p.strength})),
    "standardized": lambda p: transformed(p, np.diag(1 / p.X.std(0))),
    "intercept-ignored": altered(fit_intercept=lambda p: False),
    "intercept-penalized": penalized_intercept,
    "intercept-added": lambda p: exact(p.replace(fit_intercept=True))[0],
    "weights-ignored": altered(weights=lambda p: None),
    "weights-normalized": altered(weights=lambda p: p.weights / p.weights.mean()),
    "zero-weight-excluded": lambda p: without(p, p.norm.column_weights == 0),
    "sample-weight-ignored": altered(sample_weight=lambda p: None),
    "sample-weight-squared": altered(sample_weight=lambda p: p.sample_weight**2),
    "sample-weight-normalized": altered(sample_weight=lambda p: p.sample_weight / p.sample_weight.mean()),
    "unweighted-centring": centred,
    "nonnegative": lambda p: np.maximum(exact(p)[0], 0),
    "constant-column-dropped": lambda p: without(p, p.X.std(0) == 0),
    "zero-column": lambda p: proximal_descent(p, 1e-12),
    "singular-gram": inverted_gram,
    "absolute-tolerance": lambda p: exact(p)[0] * (np.abs(p.X.T @ p.y).max() > 1e-6),
    "early-stop": lambda p: proximal_descent(p, 1e-4),
    "ties": lambda p: LassoLars(p.lam / (2 * len(p.y)), fit_intercept=False).fit(p.X, p.y),
    "ridge-term": altered(X=lambda p: np.r_[p.X, np.eye(p.shape[1])], y=lambda p: np.r_[p.y, 0 * p.X[0]]),
    "slack-ball": lambda p: exact(p)[0] * p.strength / p.norm.value(exact(p)[0]),
    "projected-least-squares": lambda p: exact(p.replace(X=np.eye(p.shape[1]), y=least_squares(p))),
    "group-weights": altered(weights=lambda p: np.ones(len(p.groups))),
    "groups-contiguous": altered(groups=lambda p: np.sort(p.norm.block_of)),
    "groups-orthonormalized": orthonormalized,
    "squared-loss": lambda p: exact(lr.Lasso(p.X, p.y, lam=2 * len(p.y) * p.lam)),
    "c-scale": altered(c=lambda p: p.c / 2),
    "mean-centring": centred,
    "exp-underflow": lambda p: reweighting(p, shift=False),
    "local-minimum": lambda p: reweighting(p, shift=True),
}
