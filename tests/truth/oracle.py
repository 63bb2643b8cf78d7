"""An exact oracle in `fractions`, sharing no code and no method with the product: it enumerates faces.

The answer lies inside some face of the sign pattern, and there it is the shortest minimiser over the face's
span. So take that point for every pattern, keep those that have the pattern's signs, and choose the least
(objective, penalty norm, ‖β‖₂).
"""

from fractions import Fraction
from itertools import product

import numpy as np

ZERO = Fraction(0)


def fractions(array):
    array = np.asarray(array.toarray() if hasattr(array, "toarray") else array)
    return np.array([Fraction(value) for value in array.ravel().tolist()], object).reshape(array.shape)


def affine_solutions(A, b):
    """A point and a basis (as columns) for {x: Ax = b}, or None if it is empty."""
    rows, width, pivots = [[*row, value] for row, value in zip(A, b, strict=True)], A.shape[1], []
    for column in range(width):
        top = len(pivots)
        found = next((i for i in range(top, len(rows)) if rows[i][column]), None)
        if found is not None:
            rows[top], rows[found] = rows[found], rows[top]
            rows[top] = [Fraction(value) / rows[top][column] for value in rows[top]]
            for i, row in enumerate(rows):
                if i != top and row[column]:
                    rows[i] = [a - row[column] * b for a, b in zip(row, rows[top], strict=True)]
            pivots.append(column)
    if any(row[-1] for row in rows[len(pivots) :]):
        return None
    free = [column for column in range(width) if column not in pivots]
    point, basis = np.full(width, ZERO), np.full((width, len(free)), ZERO)
    for row, column in zip(rows, pivots, strict=False):
        point[column], basis[column] = row[-1], [-row[j] for j in free]
    basis[free, range(len(free))] = Fraction(1)
    return point, basis


def minimise(Q, c, flat):
    """The minimisers of x·Q·x − 2c·x over the affine set `flat`, or None if there are none."""
    if flat is None or not flat[1].shape[1]:
        return flat
    point, basis = flat
    inner = affine_solutions(basis.T @ Q @ basis, basis.T @ (c - Q @ point))
    return inner and (point + basis @ inner[0], basis @ inner[1])


class Oracle:
    """`.coef`, `.intercept` and `.value` of a Lasso, LassoBall or Ridge, exactly; and `.unique`.

    `patterns` restricts the search to those sign patterns, and the caller must then ask `is_optimal`.
    """

    def __init__(self, problem, patterns=None, kind=None):
        self.kind, self.patterns = kind or type(problem).__name__, patterns
        X, y = fractions(problem.X), fractions(problem.y)
        n, p = X.shape
        s = fractions(np.ones(n) if problem.sample_weight is None else problem.sample_weight)
        self.w = fractions(np.ones(p) if problem.weights is None else problem.weights)
        self.strength = Fraction(problem.t if self.kind == "LassoBall" else problem.lam)
        means, y_mean = (s @ X / s.sum(), s @ y / s.sum()) if problem.fit_intercept else (X[0] * 0, ZERO)
        X, y = X - means, y - y_mean
        self.G, self.b, self.yy = X.T @ (s[:, None] * X), X.T @ (s * y), s @ (y * y)
        self.coef, self.value, self.unique = self._ridge() if self.kind == "Ridge" else self._lasso()
        self.intercept = y_mean - means @ self.coef

    def loss(self, coef):
        return self.yy - 2 * self.b @ coef + coef @ self.G @ coef

    def is_optimal(self):
        """The KKT conditions of a Lasso or LassoBall."""
        pulls, norm = 2 * (self.b - self.G @ self.coef), self.w @ abs(self.coef)
        level = max([ZERO, *(abs(pull) / w for pull, w in zip(pulls, self.w, strict=True) if w)])
        lam = self.strength if self.kind == "Lasso" else level * (norm == self.strength)
        return all(abs(pulls) <= lam * self.w) and pulls @ self.coef == lam * norm

    def _ridge(self):
        W, identity, zero = np.diag(self.w), np.diag(self.w * 0 + 1), self.w * 0
        minimisers = minimise(self.G + self.strength * W, self.b, (zero, identity))
        coef = minimise(identity, zero, minimise(W, zero, minimisers))[0]
        return coef, self.loss(coef) + self.strength * (coef @ W @ coef), not minimisers[1].shape[1]

    def _face_points(self, on, push, lam):
        """The shortest minimiser over the face's span and, for a ball, over its part of the sphere."""
        G, b = self.G[np.ix_(on, on)], self.b[on]
        flats = [affine_solutions(G, b - lam * push / 2)]
        if self.kind == "LassoBall" and push.any():
            flats.append(minimise(G, b, affine_solutions(push[None], [self.strength])))
        for flat in filter(None, flats):
            coef = self.w * 0
            coef[on] = minimise(np.eye(len(on), dtype=object), b * 0, flat)[0]
            yield coef, flat[1].shape[1]

    def _lasso(self):
        is_ball = self.kind == "LassoBall"
        lam = ZERO if is_ball else self.strength
        found = []
        every = product(*[(0, 1, -1) if weight else (0,) for weight in self.w])
        for signs in map(np.array, self.patterns or every):
            on = np.flatnonzero((signs != 0) | (self.w == 0))
            for coef, freedom in self._face_points(on, (self.w * signs.astype(object))[on], lam):
                if all((coef[j] > 0) - (coef[j] < 0) == signs[j] for j in np.flatnonzero(signs)):
                    norm = self.w @ abs(coef)
                    if not (is_ball and norm > self.strength):
                        found.append((self.loss(coef) + lam * norm, norm, coef @ coef, coef, freedom))
        value, _, _, coef, _ = min(found, key=lambda entry: entry[:3])
        # Every vertex of the set of minimisers was found, and a line or a ray in it shows as freedom.
        optimal = [entry for entry in found if entry[0] == value]
        unique = all((other == coef).all() and not freedom for *_, other, freedom in optimal)
        if not is_ball and not lam:
            unique = not affine_solutions(self.G, self.b)[1].shape[1]
        return coef, value, unique
