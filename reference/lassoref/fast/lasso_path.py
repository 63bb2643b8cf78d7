"""The exact lasso path, as users and cross-validation read it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lassoref.display import ShownAsText
from lassoref.fast.homotopy import follow
from lassoref.fast.reduction import Reduction
from lassoref.fast.ties import least_norm
from lassoref.problems import Lasso, Problem, inputs
from lassoref.problems.columns import require_short_side
from lassoref.problems.inputs import Floats, Indices, Matrix

_EVENTS_SHOWN = 20
_PAST_ROUNDING = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class Point:
    """The answer to both `Lasso` at `lam` and `LassoBall` at `t`. As an array it is `coef`."""

    coef: Floats
    intercept: float
    lam: float
    t: float

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.coef, dtype=dtype, copy=copy)


@dataclass(frozen=True, eq=False, repr=False)
class Path(ShownAsText):
    """The knots of the lasso path, from lam_max (t = 0) to lam = 0 (t = t₀) unless it was ended earlier."""

    lams: Floats  # decreasing
    ts: Floats  # increasing
    intercepts: Floats
    support: Indices  # the columns that are nonzero anywhere
    support_coefs: Floats  # `coefs[:, support]`
    n_features: int
    feature_names: tuple[str, ...] | None = None

    @cached_property
    def coefs(self) -> Floats:
        """A row for each knot. On very wide data prefer `support_coefs`."""
        coefs = np.zeros((len(self.lams), self.n_features))
        coefs[:, self.support] = self.support_coefs
        return coefs

    def at(self, *, t: float | None = None, lam: float | None = None) -> Point:
        """The answer at one radius or one penalty. Beyond lam_max and t₀ the path is constant."""
        if (t is None) == (lam is None):
            raise TypeError(f"give exactly one of t and lam, got t={t!r} and lam={lam!r}")
        if lam is None:
            t = inputs.scalar("t", t)
            if self.lams[-1] > 0 and t > self.ts[-1] * _PAST_ROUNDING:
                raise _past_the_end("t", t, self.ts[-1])
            knots, shares = _between(self.ts, t)
        else:
            lam = inputs.scalar("lam", lam)
            if lam < self.lams[-1]:
                raise _past_the_end("lam", lam, self.lams[-1])
            knots, shares = _between(-self.lams, -lam)
        coef = np.zeros(self.n_features)
        coef[self.support] = shares @ self.support_coefs[knots]
        return Point(
            coef,
            float(shares @ self.intercepts[knots]),
            float(shares @ self.lams[knots]) if lam is None else lam,
            float(shares @ self.ts[knots]) if t is None else t,
        )

    def predict(self, X: Matrix) -> Floats:
        """The predictions for the rows of X: a row for each knot."""
        X = inputs.design(X)
        if X.shape[1] != self.n_features:
            raise ValueError(f"X must have {self.n_features} columns, got {X.shape[1]}")
        return (X[:, self.support] @ self.support_coefs.T + self.intercepts).T

    @property
    def events(self) -> list[tuple[int, int, str]]:
        """(knot, column, "enters" or "leaves"), in order along the path."""
        signs = np.sign(self.support_coefs[1:] + self.support_coefs[:-1])
        before = np.vstack([np.zeros(len(self.support)), signs])[:-1]
        return [
            (int(knot), int(self.support[j]), what)
            for knot, j in np.argwhere(signs != before)
            for what, sign in (("leaves", before[knot, j]), ("enters", signs[knot, j]))
            if sign
        ]

    def __repr__(self) -> str:
        end = f"lam_min={self.lams[-1]:.6g}" if self.lams[-1] else f"t0={self.ts[-1]:.6g}"
        return f"Path(knots={len(self.lams)}, lam_max={self.lams[0]:.6g}, {end})"

    def __str__(self) -> str:
        events = self.events
        lines = [repr(self), f"{'lam':>12} {'t':>12}"]
        for knot, column, what in events[:_EVENTS_SHOWN]:
            name = self.feature_names[column] if self.feature_names else f"x{column}"
            lines.append(f"{self.lams[knot]:12.6g} {self.ts[knot]:12.6g}  {name} {what}")
        if len(events) > _EVENTS_SHOWN:
            lines.append(f"and {len(events) - _EVENTS_SHOWN} more events")
        return "\n".join(lines)


def path(
    X: Matrix,
    y: ArrayLike,
    *,
    fit_intercept: bool = False,
    weights: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Any = None,
    lam_min: float | None = None,
    t_max: float | None = None,
) -> Path:
    """The minimiser of Σ sᵢ(y − Xβ − β₀)ᵢ² + lam·Σ wⱼ|βⱼ| for every lam, and so of the ball form for every t.

    Where there are several, it is the one of least weighted ℓ1 norm and then of least ℓ2 norm, as from
    `lassoref.solve`. Columns that are dependent to within rounding count as dependent.
    The path ends early at `lam_min`, or at the first knot that reaches `t_max`.
    """
    keywords = {"weights": weights, "sample_weight": sample_weight, "feature_names": feature_names}
    problem = Lasso(X, y, lam=0.0, fit_intercept=fit_intercept, **keywords)
    if lam_min is None and t_max is None:
        require_whole_path_in_reach(problem)
    lam = 0.0 if lam_min is None else inputs.scalar("lam_min", lam_min)
    traced = trace(problem, lam=lam, t=math.inf if t_max is None else inputs.scalar("t_max", t_max))
    return trace(problem, t=0.0) if lam and len(traced.lams) < 2 else traced  # lam_min is past the first knot


def require_whole_path_in_reach(problem: Problem) -> None:
    """It would take hours, and its table gigabytes."""
    require_short_side(problem.X, problem.row_weights, "the whole lasso path", ". End it early with lam_min")


def trace(problem: Problem, rows: Indices | None = None, *, lam: float = 0.0, t: float = math.inf) -> Path:
    """The path of a `Lasso` or `LassoBall`'s data, whatever its lam or t, fitted to `rows` alone if given.

    It ends early at `lam`, or at the first knot that reaches `t`.
    """
    problem = problem.as_float64()
    X, y, s = problem.X, problem.y, problem.row_weights
    if rows is not None:
        X, y, s = X[rows], y[rows], s[rows]
        if not s.any():
            raise ValueError("the chosen rows have no weight, which leaves nothing to fit")
    penalty = problem.norm.weights
    data = Reduction(X, y, s, problem.fit_intercept, np.flatnonzero(penalty == 0))
    weights = data.scale_weights(penalty)
    knots = follow(data, weights, lam / 2 * data.y_unit, t * data.y_unit)
    mus, values = least_norm(data, weights, knots)
    support = knots.columns
    coefs, free, intercepts = data.restore(support, values)
    del knots, values  # each table is as large as the answer
    lams, ts = 2 * mus / data.y_unit, np.maximum.accumulate(np.abs(coefs) @ penalty[support])
    if not (np.isfinite(free).all() and np.isfinite(lams + ts + intercepts).all()):
        raise ValueError("the path leaves the range of float64: rescale X or y")
    if len(data.free):
        places = np.searchsorted(support, data.free)
        support, coefs = np.insert(support, places, data.free), np.insert(coefs, places, free, axis=1)
    if not (used := coefs.any(axis=0)).all():
        support, coefs = support[used], coefs[:, used]
    return Path(lams, ts, intercepts, support, coefs, X.shape[1], problem.feature_names)


def _past_the_end(name: str, value: float, end: float) -> ValueError:
    return ValueError(f"{name} = {value} lies beyond {end}, where this path was ended")


def _between(grid: Floats, value: float) -> tuple[list[int], Floats]:
    """The knots on either side of `value`, and the share of each."""
    after = int(np.searchsorted(grid, value, side="right" if value > grid[0] else "left"))
    if after in (0, len(grid)):
        return [min(after, len(grid) - 1)], np.ones(1)
    low, high = grid[after - 1], grid[after]
    return [after - 1, after], np.array([high - value, value - low]) / (high - low)
