"""Designs and responses, each built to have one property."""

import numpy as np

from lassoref.problems.inputs import Floats
from lassoref.validation.draws import Draw


def generic(draw: Draw, n: int, p: int) -> Floats:
    """Columns differ in mean and spread, so that centring and standardising both matter."""
    return draw.numbers(n, p) * draw.picks((1, 2, 0.5), p) + draw.picks((0, 1, -1), p)


def independent(draw: Draw, n: int, p: int) -> Floats:
    return draw.numbers(n, p)


def correlated(draw: Draw, n: int, p: int) -> Floats:
    """Two shared factors make coefficients leave the path, and make screening rules err."""
    return draw.numbers(n, 2) @ draw.picks((1, -1, 0.5), 2 * p).reshape(2, p) + draw.numbers(n, p) / 2


def orthogonal(draw: Draw, n: int, p: int) -> Floats:
    rows = np.arange(n)[:, None] % p == np.arange(p)
    return rows * draw.picks((1, -1), n)[:, None] * draw.picks((1, 2, 3), p)


def small_integers(draw: Draw, n: int, p: int) -> Floats:
    return draw.integers((n, p), -2, 2).astype(float)


def mirrored(draw: Draw, n: int, p: int) -> Floats:
    """Swapping the halves of the rows swaps the first two columns, up to a sign."""
    top = small_integers(draw, n // 2, p)
    X = np.vstack([top, top[:, [1, 0, *range(2, p)]]])
    return (X * draw.picks((1, -1), p))[:, draw.order(p)]


def binary(draw: Draw, n: int, p: int) -> Floats:
    return draw.integers((n, p), 0, 1).astype(float)


def dummies(draw: Draw, n: int, p: int) -> Floats:
    """Every level of a factor, so that the columns add up to the intercept's."""
    X = generic(draw, n, p)
    levels = draw.integer(2, min(p, 3))
    X[:, :levels] = draw.order(n)[:, None] % levels == np.arange(levels)
    return X


def mostly_zero(draw: Draw, n: int, p: int) -> Floats:
    X = generic(draw, n, p) * (draw.integers((n, p), 0, 3) == 0)
    X[draw.pick((0, n - 1))] = 0
    return X


def copied_rows(draw: Draw, n: int, p: int) -> Floats:
    return generic(draw, n, p)[np.arange(n) // 2]


def with_zero_column(draw: Draw, n: int, p: int) -> Floats:
    return _with_column(draw, generic(draw, n, p - 1), np.zeros(n))


def with_constant_column(draw: Draw, n: int, p: int) -> Floats:
    return _with_column(draw, generic(draw, n, p - 1), np.full(n, draw.pick((1, 2, -3, 1))))


def with_copy(draw: Draw, n: int, p: int) -> Floats:
    X = generic(draw, n, p - 1)
    return _with_column(draw, X, X[:, 0] * draw.pick((1, -1, 1, 2)))


def with_near_copy(draw: Draw, n: int, p: int, gaps: tuple[float, ...] = (0.1, 0.03)) -> Floats:
    X = generic(draw, n, p - 1)
    return _with_column(draw, X, X[:, 0] + draw.pick(gaps) * draw.numbers(n))


def singular(draw: Draw, n: int, p: int) -> Floats:
    return (independent if n < p else draw.pick((with_copy, with_zero_column)))(draw, n, p)


def _with_column(draw: Draw, X: Floats, column: Floats) -> Floats:
    last = X.shape[1]
    return np.insert(X, draw.pick((0, last, last // 2)), column, axis=1)


def unequal_scales(draw: Draw, n: int, p: int, scales: tuple[float, ...] = (1, 10, 0.1)) -> Floats:
    return draw.numbers(n, p) * np.resize(scales, p)[draw.order(p)]


def offset(draw: Draw, n: int, p: int, means: tuple[float, ...] = (10, -10, 5, 20)) -> Floats:
    return draw.numbers(n, p) + draw.picks(means, p)


def powers(draw: Draw, n: int, p: int) -> Floats:
    """A Vandermonde matrix, whose condition number grows exponentially with p."""
    return np.vander(1 + draw.order(n) / n, p + 1, increasing=True)[:, 1:]


def linear(draw: Draw, X: Floats) -> Floats:
    """A signal of both signs, noise, and a mean that only an intercept can fit."""
    n, p = X.shape
    spread = np.ptp(X, axis=0) / 5
    coef = draw.picks((1, -1, 2, -2, 0.5, 0), p) / np.where(spread > 0, np.maximum(spread, 0.1), 1)
    return np.round(X @ coef + draw.numbers(n) + draw.pick((2, -3, 0, 5)), 2)


def whole(draw: Draw, X: Floats) -> Floats:
    return draw.integers((len(X),), -3, 3).astype(float)


def mirrored_whole(draw: Draw, X: Floats) -> Floats:
    """The same on both halves of the rows, so that two columns of `mirrored` tie all along the path."""
    return np.resize(draw.picks((1, -1, 2, -2, 3, -3), (len(X) + 1) // 2), len(X))


def opposed(draw: Draw, X: Floats) -> Floats:
    return np.round(-X.sum(axis=1) + draw.numbers(len(X)) / 3, 2)


def hidden(draw: Draw, X: Floats) -> Floats:
    """Orthogonal to one column, which matters only once the others are in the fit."""
    y, column = linear(draw, X), X[:, draw.integer(0, X.shape[1] - 1)]
    return np.round(y - column * (column @ y) / (column @ column or 1), 2)


def noiseless(draw: Draw, X: Floats) -> Floats:
    return X @ draw.picks((1, -1, 2, 0), X.shape[1])


def zero(draw: Draw, X: Floats) -> Floats:
    return np.zeros(len(X))


def constant(draw: Draw, X: Floats) -> Floats:
    return np.full(len(X), draw.pick((1, -2, 0.1, 7.3)), dtype=float)


def shifted(draw: Draw, X: Floats, means: tuple[float, ...] = (100, -100, 1000)) -> Floats:
    return linear(draw, X) + draw.pick(means)


def with_outliers(draw: Draw, X: Floats) -> Floats:
    y = linear(draw, X)
    count = max(1, len(y) // 7)
    y[draw.order(len(y))[:count]] += draw.picks((30, -50, 100, 10_000), count)
    return y


def far_from_zero(draw: Draw, X: Floats) -> Floats:
    return draw.picks((100, -100), len(X)) + draw.numbers(len(X))


def two_clusters(draw: Draw, X: Floats) -> Floats:
    """Opposite on the two copies of each row of `copied_rows`, so that zero is stationary."""
    return np.resize([1.0, -1.0], len(X)) * draw.pick((3, 4, 5))
