"""The route for hard problems: lam at or near zero, slack balls, and ill-conditioned or dependent columns.

It works on the orthogonally reduced problem and never forms a Gram matrix of doubtful columns.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from lassoref.fast.dual import System, affordable, certify
from lassoref.fast.group_models import StableModel
from lassoref.fast.group_path import GroupPath
from lassoref.fast.homotopy import follow
from lassoref.fast.interpolation import by_lsmr, by_multipliers
from lassoref.fast.reduction import EPS, Reduction, column_span, split_by_rank
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.problems.inputs import Floats, Indices


def solve_carefully(data: Scaled, near: Estimate | None) -> Iterator[Estimate]:
    """Ever more laborious answers, each with its gap. `near` is where the working sets left off."""
    if near is not None and affordable(data, int(np.count_nonzero(near.coef))):
        if data.is_well_inside(near.coef):  # its columns may already fit all that can be fitted
            fitted = System(data, near.coef.nonzero()[0]).polish(near.coef)
            if data.norm.value(fitted) <= data.strength:
                yield certify(data, fitted, 0.0)
        elif near.gap < 1e-9 * data.null_loss:  # it may lack only a better dual point
            mu = data.strength / 2
            if data.is_ball:
                mu = data.norm.dual(data.correlate(data.residual(near.coef)))
            yield from _certify_nearby(data, near.coef, mu)
    unpenalised = not data.is_ball and not data.strength
    if not affordable(data, min(data.n, data.p)):  # only a perfect fit can be certified
        if len(data.free):
            data.null_loss = 0.0  # not known, so it earns no allowance
        yield certify(data, by_lsmr(data, (data.norm.column_weights == 0) | unpenalised), 0.0)
        return
    if unpenalised and not data.polish and not _suits_homotopy(data):
        yield from _perfect_fits(data)
    routes = _Routes(data)
    data.null_loss = float(routes.reduced.y @ routes.reduced.y)
    for coef, mu in routes.answers():
        if np.isfinite(coef).all():
            yield from _certify_nearby(data, coef, mu)
    yield certify(data, np.zeros(data.p), 0.0)._replace(allowed=0.0)


def solve_near_perfect_fit(data: Scaled) -> Estimate | None:
    """A shortcut for wide data, when the working sets are nearing a perfect fit."""
    if not _suits_homotopy(data) and not data.is_ball:
        return None
    estimates = solve_carefully(data, None) if _suits_homotopy(data) else _perfect_fits(data)
    return next((estimate for estimate in estimates if estimate.converged), None)


def _suits_homotopy(data: Scaled) -> bool:
    return not data.is_ridge and data.partition is None and affordable(data, min(data.n, data.p))


def _certify_nearby(data: Scaled, coef: Floats, mu: float) -> Iterator[Estimate]:
    """`coef` with its free coefficients polished, and on a ball's surface if it is close to that."""
    norm = data.norm.value(coef) if data.is_ball else 0.0
    stretches = [1.0] if norm <= data.strength else []
    if norm > 0.999 * data.strength and norm > 0:
        # Rounding in the norm can cost more than a tiny loss allows. The pass rule has room for it.
        stretches += [data.strength / norm, data.strength / norm * (1 + min(16 * EPS, data.tol / 2))]
    for stretch in stretches:
        stretched = np.where(data.norm.column_weights > 0, coef * stretch, coef)
        yield certify(data, System(data, data.free).polish(stretched) if len(data.free) else stretched, mu)
    if not data.is_ball and not data.strength and affordable(data, data.p):
        yield certify(data, System(data, np.arange(data.p)).polish(coef), mu)


def _perfect_fits(data: Scaled) -> Iterator[Estimate]:
    """For wide data, at lam = 0 or in a ball that may be slack. They need no factor of X."""
    if data.p <= data.n or data.blur == math.inf:
        return
    if not data.is_dense and (data.is_ridge or not affordable(data, data.p)):
        yield from _if_inside(data, by_lsmr(data, np.ones(data.p, bool)))
    if not data.is_ridge and (coef := by_multipliers(data)) is not None:
        yield from _if_inside(data, coef)


def _if_inside(data: Scaled, coef: Floats) -> Iterator[Estimate]:
    if not data.is_ball or data.norm.value(coef) <= data.strength:
        yield certify(data, coef, 0.0)


class _Routes:
    def __init__(self, data: Scaled) -> None:
        self.data = data
        self.reduced = Reduction(data.X, data.y, data.s, data.intercept, data.free)
        self.columns = np.flatnonzero(data.norm.column_weights > 0)
        self.columns = self.columns[np.argsort(data.norm.block_of[self.columns], kind="stable")]
        self._is_tall = data.n > len(self.columns)

    def answers(self) -> Iterator[tuple[Floats, float]]:
        """Coefficients, each with its μ."""
        data, mu = self.data, self.data.strength / 2
        if not len(self.columns) or not self.reduced.y.any() or (data.is_ball and not data.strength):
            yield self._restore(self.columns, np.zeros(len(self.columns))), math.inf if data.is_ball else mu
            return
        whole = affordable(data, data.p)
        unpenalised = whole and (data.is_ball or not data.strength)
        # Where least squares has many answers, following the path to its end finds the one of least norm.
        direct = unpenalised and (data.is_ridge or (self._is_tall and self._has_full_rank()))
        if direct:
            yield from self._least_squares()
        if data.strength or not direct:
            with suppress(np.linalg.LinAlgError, ArithmeticError):
                if _suits_homotopy(data):
                    yield self._lasso()
                elif whole:
                    yield self._ridge() if data.is_ridge else self._groups()
        if unpenalised and not direct:
            yield from self._least_squares()

    def _has_full_rank(self) -> bool:
        return self._split[0].shape[1] == len(self.columns)

    def _least_squares(self) -> Iterator[tuple[Floats, float]]:
        U, inverse, _ = self._split
        coef = self._restore(self.columns, inverse @ (self.reduced.y @ U))
        if not self.data.is_ball or self.data.norm.value(coef) <= self.data.strength:
            yield coef, 0.0

    def _block(self) -> tuple[Floats, Floats]:
        """The penalised columns and their noise."""
        block, noise = self.reduced.columns(self.columns), self.reduced.noise[self.columns]
        block[:, np.linalg.norm(block, axis=0) <= noise] = 0.0
        return block, noise

    @cached_property
    def _split(self) -> tuple[Floats, Floats, Floats]:
        return split_by_rank(*self._block(), null=False)

    def _row_space(self) -> tuple[Floats, Floats]:
        """The penalised columns (as rows) and y, in a basis of the columns' span."""
        block, noise = self._block()
        U = self._split[0] if self._is_tall else column_span(block, noise)
        return block.T @ U, self.reduced.y @ U

    def _restore(self, columns: Indices, b: Floats) -> Floats:
        coef = np.zeros(self.data.p)
        coef[columns], coef[self.data.free], _ = self.reduced.restore(columns, b)
        return coef

    def _lasso(self) -> tuple[Floats, float]:
        data, unit = self.data, self.reduced.y_unit
        weights = self.reduced.scale_weights(data.weights)
        if not data.is_ball:
            knots = follow(self.reduced, weights, last_mu=data.strength / 2 * unit)
            return self._restore(knots.columns, knots.values[-1]), data.strength / 2
        radius = data.strength * unit
        knots = follow(self.reduced, weights, last_t=radius)
        norms = np.abs(knots.values[-2:]) @ weights[knots.columns]
        shares = np.eye(len(norms))[-1]
        if norms[-1] > radius and len(norms) == 2:
            shares = np.array([norms[1] - radius, radius - norms[0]]) / (norms[1] - norms[0])
        return self._restore(knots.columns, shares @ knots.values[-2:]), float(shares @ knots.mus[-2:]) / unit

    def _ridge(self) -> tuple[Floats, float]:
        data, (rows, y) = self.data, self._row_space()
        b = np.zeros(len(rows))
        if len(y):
            root = (
                1 / (math.sqrt(data.strength) * np.sqrt(data.weights) * self.reduced.units[:-2])[self.columns]
            )
            root = np.minimum(root, 1e150)
            b = StableModel(rows, y).fit(root * root).b
        return self._restore(self.columns, b), data.strength / 2

    def _groups(self) -> tuple[Floats, float]:
        data, (rows, y), unit = self.data, self._row_space(), self.reduced.y_unit
        groups, firsts, sizes = np.unique(data.group_of[self.columns], return_index=True, return_counts=True)
        # A group's columns must share one unit, or its norm would change.
        units = self.reduced.units[self.columns]
        shared = np.minimum.reduceat(np.where(rows.any(axis=1), units, units.max()), firsts)
        ratio = np.repeat(shared, sizes) / units
        follower = GroupPath(
            rows * ratio[:, None], y, np.append(firsts, len(rows)), data.weights[groups] * shared
        )
        mu = data.strength / 2 * unit
        if not follower.largest > 0:
            return self._restore(self.columns, follower.b), 0.0 if data.is_ball else data.strength / 2
        if data.is_ball:
            mu = follower.find(data.strength * unit)
        else:
            follower.norm_at(mu)
        return self._restore(self.columns, follower.b * ratio), mu / unit
