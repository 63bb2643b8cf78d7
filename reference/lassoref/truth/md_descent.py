"""Monotone descent for the MD-Lasso, in floats. It proposes; nothing here is trusted."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import qr, qr_delete, qr_insert
from scipy.linalg.lapack import dtrtrs

from lassoref.certificates.moments import MAX_SUPPORT, require_provable
from lassoref.problems import MDLasso, MDLoss
from lassoref.problems.columns import column_peaks, dense
from lassoref.problems.inputs import Floats, Indices, Matrix, is_sparse

_DEPENDENT = 1e-7  # a column this near the span of others is left to the steps in ball arithmetic
_DISTINCT = 1e-2  # and one this far from it keeps Q orthogonal without further care
_HUGE = 1e150
_MANY_ACTIVE = 64  # from here on columns enter together, since each alone costs a pass over X and Q


class Scaled:
    """The problem centred and in moderate units, as minimise loss(y − Zz) + Σ penaltiesⱼ|zⱼ|.

    Rows of weight zero are dropped. The intercept, if any, is z's last entry.
    """

    def __init__(self, problem: MDLasso) -> None:
        self.problem = problem
        rows = problem.loss.rows
        X, y, weights = problem.X[rows], problem.y[rows], problem.norm.weights
        self.x_centre, self.y_centre = np.zeros(X.shape[1]), 0.0
        if problem.fit_intercept:
            self.y_centre, weights = float(median(y)), np.append(weights, 0.0)
            (X, self.x_centre), y = _centred_with_ones(X), y - self.y_centre
        self.y_exponent = int(np.frexp(median(np.abs(y[y != 0])) if y.any() else math.sqrt(problem.c))[1])
        x_exponents = _typical_exponents(X)
        scales = np.ldexp(1.0, -x_exponents)
        self.Z = sparse.csc_array(X.multiply(scales)) if is_sparse(X) else np.asfortranarray(X * scales)
        self.exponents = x_exponents - self.y_exponent  # z = coef·2^exponents
        self.y = np.clip(np.ldexp(y, -self.y_exponent), -_HUGE, _HUGE)
        (lam, power), c = np.frexp(problem.lam), np.ldexp(problem.c, -2 * self.y_exponent)
        self.penalties = np.minimum(np.ldexp(lam * weights, power - x_exponents - self.y_exponent), _HUGE)
        self.loss = MDLoss(problem.row_weights[rows], float(np.clip(c, 1 / _HUGE, _HUGE)))

    def point(self, coef: Floats, intercept: float) -> Floats:
        if self.problem.fit_intercept:
            coef = np.append(coef, intercept - self.y_centre + self.x_centre @ coef)
        return np.ldexp(coef, self.exponents)

    def answer(self, z: Floats) -> tuple[Floats, float]:
        values = np.ldexp(z, -self.exponents)
        if not self.problem.fit_intercept:
            return values, 0.0
        return values[:-1], float(values[-1] - self.x_centre @ values[:-1] + self.y_centre)

    def columns(self, columns: Any) -> Floats:
        return dense(self.Z[:, columns])

    def value(self, z: Floats) -> float:
        return self.loss.above_floor(self.y - self.Z @ z) + float(self.penalties @ np.abs(z))

    def step(self, z: Floats, loss: MDLoss | None = None) -> "WeightedLasso":
        """The convex problem that lies above the objective and touches it at z."""
        return WeightedLasso(self, (loss or self.loss).softmax(self.y - self.Z @ z))

    def descend(self, z: Floats, steps: int = 1000) -> tuple[Floats, Indices]:
        """Where reweighting and Newton steps from z stall, and its independent columns."""
        value = self.value(z)
        for _ in range(steps):
            z, active = self.step(z).solve(z)
            z, reached = self._newton(z, active)
            if not reached < value * (1 - 1e-12):
                break
            value = reached
        return z, active[(z[active] != 0) | (self.penalties[active] == 0)]

    def _newton(self, z: Floats, active: Indices) -> tuple[Floats, float]:
        """A short Newton step or, at a saddle, one along the downward curve, if it lowers the objective."""
        value, r, c = self.value(z), self.y - self.Z @ z, self.loss.c
        root = np.sqrt(self.loss.softmax(r))
        r = np.where(root > 0, r, 0.0)
        Q, R = qr(root[:, None] * self.columns(active), mode="economic", check_finite=False)
        pull = Q.T @ (root * r)
        hessian = np.eye(len(active)) - (Q.T * (r * r / c)) @ Q + np.outer(pull, pull) / c
        if not len(active) or not np.isfinite(hessian).all() or not R.diagonal().all():
            return z, value
        curvatures, axes = np.linalg.eigh(hessian)
        slopes = self.penalties[active] * np.sign(z[active])
        downhill = axes.T @ (pull - _solve(R, slopes, transposed=True))
        move, radius = downhill / np.maximum(np.abs(curvatures), 1e-12), math.sqrt(c) / 2
        saddle = curvatures[0] < -1e-9
        if saddle and abs(move[0]) < radius / 8 and move @ downhill < 1e-6 * min(value, c):
            move[0] = math.copysign(radius / 8, downhill[0])
        move *= radius / max(radius, float(np.linalg.norm(move)))
        direction = _solve(R, axes @ move)
        for halvings in range(12 if saddle or move @ downhill > 1e-12 * value else 1):
            trial = z.copy()
            trial[active] = _advance(z[active], direction, slopes, 0.5**halvings)[0]
            if (reached := self.value(trial)) <= value * (1 + 1e-15):
                return trial, reached
        return z, value


class WeightedLasso:
    """minimise ½ Σ πᵢrᵢ² + Σ penaltiesⱼ|zⱼ|, by pivoting on a QR factorisation of the active columns."""

    def __init__(self, scaled: Scaled, pi: Floats) -> None:
        self.scaled, self.pi, self.root = scaled, pi, np.sqrt(pi)

    def loses(self, before: Floats, after: Floats) -> bool:
        """Whether this objective is higher at `after`, by more than rounding."""
        scaled = self.scaled
        old, new = (
            np.sum((self.root * (scaled.y - scaled.Z @ z)) ** 2) / 2 + scaled.penalties @ np.abs(z)
            for z in (before, after)
        )
        return bool(new > old * (1 + 1e-9) + 1e-28 * np.sum((self.root * scaled.y) ** 2))

    def solve(self, start: Floats) -> tuple[Floats, Indices]:
        scaled, penalties = self.scaled, self.scaled.penalties
        active, Q, R = self._independent(start)
        z, signs = np.zeros(len(start)), np.sign(start)
        z[active] = start[active]
        sizes, refused = None, np.zeros(len(z), bool)
        together, many = False, _MANY_ACTIVE
        for _ in range(20 * min(scaled.Z.shape) + 20):
            slopes = penalties[active] * signs[active]
            r = self.root * (scaled.y - scaled.Z @ z)
            direction = _solve(R, Q.T @ r - _solve(R, slopes, transposed=True))
            z[active], taken, blocker = _advance(z[active], direction, slopes, 1.0)
            if blocker is not None:
                refused[active[blocker]] = taken == 0 and not together
                active, Q, R = _without(blocker, active, Q, R)
                continue
            correlation = scaled.Z.T @ (self.pi * (scaled.y - scaled.Z @ z))
            excess = np.abs(correlation) - penalties * (1 + 1e-11)
            excess[active], excess[refused] = 0, 0
            if not excess.max() > 0:
                break
            sizes = np.sqrt((scaled.Z * scaled.Z).T @ self.pi) + 1e-300 if sizes is None else sizes
            j = int(np.argmax(excess / sizes))
            if not excess[j] > 1e-13 * sizes[j] * np.linalg.norm(r):
                break
            if len(active) >= many and (wider := self._widened(active, Q, R, excess / sizes)):
                # Again only if the support grows, so that single entries have the last word.
                entering, together, many = wider[0][len(active) :], True, len(active) * 17 // 16
                signs[entering], (active, Q, R) = np.sign(correlation[entering]), wider
                continue
            together = False
            signs[j], column = np.sign(correlation[j]), self.root * scaled.columns([j])[:, 0]
            if not _is_independent(column, Q):
                # The fit stays as it is while column j replaces its mixture of the others.
                exchange = -signs[j] * _solve(R, Q.T @ column)
                moved, taken, blocker = _advance(z[active], exchange, slopes, math.inf)
                refused[j] = True
                if blocker is None or not slopes @ exchange + penalties[j] * (1 + 1e-9) < 0:
                    continue
                fewer = _without(blocker, active, Q, R)
                if not _is_independent(column, fewer[1]):
                    continue
                z[active], z[j], refused[j] = moved, signs[j] * taken, False
                active, Q, R = fewer
            Q, R = _with(column, Q, R)
            active = np.append(active, j)
            require_provable(len(active))
        return z, active

    def _widened(
        self, active: Indices, Q: Floats, R: Floats, scores: Floats
    ) -> tuple[Indices, Floats, Floats] | None:
        """The factors with several columns of positive score appended, if they are all independent."""
        room = min(len(active) // 4, (len(Q) - len(active)) // 2, MAX_SUPPORT - len(active))
        entering = np.argsort(-scores, kind="stable")[: min(room, np.count_nonzero(scores > 0))]
        if len(entering) < 2:
            return None
        A = self.root[:, None] * self.scaled.columns(entering)
        shared = Q.T @ A
        shared += Q.T @ (A - Q @ shared)  # the second pass takes out the first one's rounding
        new_Q, new_R = qr(A - Q @ shared, mode="economic", check_finite=False)
        if not (np.abs(new_R.diagonal()) > _DISTINCT * np.linalg.norm(A, axis=0) + 1e-12).all():
            return None
        R = np.block([[R, shared], [np.zeros(shared.T.shape), new_R]])
        return np.append(active, entering), np.asfortranarray(np.hstack([Q, new_Q])), R

    def _independent(self, z: Floats) -> tuple[Indices, Floats, Floats]:
        """A basis of z's support: the intercept, then unpenalised columns, then the largest coefficients."""
        rank = np.where(self.scaled.penalties == 0, 1 + np.abs(z), 1e-300 * np.abs(z) / (1 + np.abs(z)))
        if self.scaled.problem.fit_intercept:
            rank[-1] = math.inf
        wanted = np.flatnonzero((z != 0) | (rank == math.inf))
        wanted = wanted[np.argsort(-rank[wanted], kind="stable")][: min(2 * len(self.pi), MAX_SUPPORT)]
        A = self.root[:, None] * self.scaled.columns(wanted)
        Q, R = qr(A, mode="economic", check_finite=False)
        if len(wanted) <= len(A) and _stands_out(np.abs(R.diagonal()), A).all():
            return wanted, Q, R
        kept, Q, R = [], Q[:, :0], R[:0, :0]
        for j, column in zip(wanted, A.T, strict=True):
            if _is_independent(column, Q):
                kept.append(j)
                Q, R = _with(column, Q, R)
        return np.array(kept, np.intp), Q, R


def median(values: Floats) -> Any:
    """The upper median down the rows: an entry of the data, so that no sum overflows or rounds."""
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]


def _typical_exponents(X: Matrix) -> Indices:
    """Of each column's nonzero entries. A gross one must not set the scale, unless it would overflow."""
    if is_sparse(X):
        exponents = X.copy()
        exponents.data = np.frexp(X.data)[1] * 1.0
    else:
        exponents = np.frexp(X)[1]
    ones = np.ones(X.shape[0])
    means = (ones @ exponents) / np.maximum(ones @ (X != 0), 1)
    return np.clip(np.maximum(means.astype(np.intp), np.frexp(column_peaks(X))[1] - 300), -1000, 1000)


def _centred_with_ones(X: Matrix) -> tuple[Matrix, Floats]:
    ones = np.ones((X.shape[0], 1))
    if not is_sparse(X):
        centre = median(X)
        return np.hstack([X - centre, ones]), centre
    X, centre = sparse.csc_array(X), np.zeros(X.shape[1])
    full = np.flatnonzero(2 * np.diff(X.indptr) > len(ones))
    centre[full] = median(dense(X[:, full]))
    shift = sparse.csc_array(ones) @ sparse.csc_array(centre[None])
    return sparse.hstack([X - shift, sparse.csc_array(ones)], format="csc"), centre


def _advance(z: Floats, direction: Floats, slopes: Floats, limit: float) -> tuple[Floats, float, int | None]:
    """Go `limit` times `direction`, or stop where a penalised entry reaches zero, and say which."""
    closing = np.flatnonzero(np.sign(slopes) * direction < 0)
    distances = np.abs(z[closing] / direction[closing])
    if not len(closing) or not distances.min() <= limit:
        return z + limit * direction, limit, None
    blocker, taken = int(closing[np.argmin(distances)]), float(distances.min())
    z = z + taken * direction
    z[blocker] = 0.0
    return z, taken, blocker


def _solve(R: Floats, b: Floats, transposed: bool = False) -> Floats:
    return dtrtrs(R, b, trans=int(transposed))[0] if len(b) else b


def _is_independent(column: Floats, Q: Floats) -> bool:
    return bool(_stands_out(np.linalg.norm(column - Q @ (Q.T @ column)), column))


def _stands_out(distances: Any, columns: Floats) -> Any:
    """The constant rules out a column that only weightless rows see, on which a step would be all noise."""
    return distances > _DEPENDENT * np.linalg.norm(columns, axis=0) + 1e-12


def _with(column: Floats, Q: Floats, R: Floats) -> tuple[Floats, Floats]:
    if not len(R):
        return qr(column[:, None], mode="economic", check_finite=False)
    size = np.linalg.norm(column)
    Q, R = qr_insert(Q, R, column / size, len(R), "col", check_finite=False)
    R[:, -1] *= size
    return Q, R


def _without(place: int, active: Indices, Q: Floats, R: Floats) -> tuple[Indices, Floats, Floats]:
    size = len(active) - 1
    Q, R = qr_delete(Q, R, place, which="col", check_finite=False)
    return np.delete(active, place), Q[:, :size], R[:size]
