"""Newton's method for the group lasso, on one variable a group.

With η_g = ‖b_g‖/(μw_g), the minimiser is the ridge fit with penalties 1/η. The least objective of that fit,
plus Σ(μw_g)²η_g, is smooth and convex in η ≥ 0, so groups enter and leave as plain bounds do.
"""

import math
from functools import partial

import numpy as np

from lassoref.fast.active_set import ActiveSet
from lassoref.fast.columns import DenseColumns
from lassoref.fast.group_models import Model, Point
from lassoref.fast.matrices import copy_submatrix
from lassoref.fast.multiplier import Ball
from lassoref.fast.scaled import group_lengths, ranges
from lassoref.problems.inputs import Floats, Indices

_SHARES = (0.25 ** np.arange(12)).tolist()
_TRUSTED = 0.3  # the miss below which the quadratic model may choose a ball's μ
_ENTERING = 64  # groups that a step may always add


class Newton:
    """The state of the method. Raises LinAlgError where rounding defeats the model."""

    def __init__(
        self, model: Model, start: Point, eta: Floats, starts: Indices, weights: Floats, mu: float
    ) -> None:
        self.model, self.starts, self.weights, self.mu = model, starts, weights, mu
        self.sizes, self.point = starts[1:] - starts[:-1], start
        self.eta, (self.point, self.lengths) = eta, self._fit(eta)

    @property
    def miss(self) -> float:
        """The largest share by which a group's correlation differs from what its bound μw asks."""
        return self._miss(self.eta, self.lengths)

    def excess(self, ball: Ball) -> float:
        excess = float((self.weights * self.eta).dot(self.lengths)) / ball.radius - 1
        return 0.0 if excess < 0 and self.mu <= ball.floor else abs(excess)

    def run(self, target: float, steps: int, ball: Ball | None = None) -> "Newton":
        """For a ball each step also moves μ. That converges only from nearby, so look at the result."""
        reach, rising, excesses = 2.0, False, []
        for _ in range(steps):
            outside = ball is not None and self.excess(ball) > ball.slack
            if not (self.miss > target or outside):
                break
            if ball is not None and outside and self.miss < _TRUSTED and self.excess(ball) < 1e-2:
                excesses.append(self.excess(ball))
                if len(excesses) > 4 and excesses[-1] > 0.25 * excesses[-5]:  # rounding hides how μ acts
                    break
            quadratic = self._quadratic()
            if ball is not None and self.miss < _TRUSTED:
                mu = quadratic.multiplier(self.mu, ball, reach)
                if (mu > self.mu) != rising:  # turning back, so it went too far
                    reach, rising = math.sqrt(reach), not rising
                self.mu = mu
            if not self._step(quadratic.groups, quadratic.direction(self.mu)):
                break
            del quadratic
        return self

    def _fit(self, eta: Floats) -> tuple[Point, Floats]:
        point = self.model.fit(eta.repeat(self.sizes), self.point)
        return point, group_lengths(point.c, self.starts)

    def _miss(self, eta: Floats, lengths: Floats) -> float:
        over = lengths / (self.mu * self.weights) - 1
        return float(np.where(eta > 0, np.abs(over), over).max())

    def _value(self, eta: Floats, point: Point) -> float:
        bounds = self.mu * self.weights
        return point.value + float((bounds * eta).dot(bounds))

    def _quadratic(self) -> "_Quadratic":
        """On the nonzero groups and the worst violators."""
        ratios = np.where(self.eta > 0, np.inf, self.lengths / (self.mu * self.weights))
        groups, most = (ratios > 1).nonzero()[0], 2 * np.count_nonzero(self.eta) + _ENTERING
        if len(groups) > most:
            groups = np.sort(ratios.argpartition(-most)[-most:])
        counts = self.sizes[groups]
        firsts = np.concatenate([self.starts[:1], counts.cumsum()])
        hessian = self.model.curvature(self.point.c, ranges(self.starts[groups], counts), firsts)
        return _Quadratic(groups, hessian, self.eta[groups], self.lengths[groups], self.weights[groups])

    def _step(self, groups: Indices, direction: Floats) -> bool:
        """Backtrack until the objective falls. False if there is no more progress to be had."""
        value, miss = self._value(self.eta, self.point), self.miss
        for share in _SHARES:
            eta = self.eta.copy()
            eta[groups] = np.maximum(eta[groups] + share * direction, 0.0)
            point, lengths = self._fit(eta)
            rise = (self._value(eta, point) - value) / (abs(value) + 1e-300)
            closer = self._miss(eta, lengths) < 0.7 * miss
            if rise < 1e-15 or (rise < 1e-9 and closer):
                self.eta, self.point, self.lengths = eta, point, lengths
                return closer or rise <= -1e-15
        return False


class _Quadratic:
    """The objective's quadratic model on some groups, in variables that give it a unit diagonal."""

    def __init__(
        self, groups: Indices, hessian: Floats, eta: Floats, lengths: Floats, weights: Floats
    ) -> None:
        self.groups, self.eta, self.lengths, self.weights = groups, eta, lengths, weights
        flat = ~(hessian.diagonal() > 0)
        self.scale = 1 / np.sqrt(np.where(flat, 1.0, hessian.diagonal()))
        hessian *= self.scale
        hessian *= self.scale[:, None]
        np.fill_diagonal(hessian, 1.0)
        self.hessian, self.start = hessian, np.where(flat, 0.0, eta / self.scale)

    def _minimiser(self) -> partial:
        """Called with the slope's two parts, it moves x to the minimum over x ≥ 0."""
        active = ActiveSet(partial(copy_submatrix, self.hessian), len(self.hessian))
        return partial(active.solve, DenseColumns(self.hessian, is_gram=True), target=1e-14, positive=True)

    def direction(self, mu: float) -> Floats:
        bounds = mu * self.weights
        ratios, prices = self.lengths / bounds, bounds * self.scale * bounds
        downhill = 0.5 * (ratios * ratios - 1)
        # Newton's step for 1/ratio = 1 is exact for a lone group, but need not go downhill.
        for pull in (np.where(ratios > 0.5, ratios * ratios * (ratios - 1), downhill), downhill):
            x = self.start.copy()
            self._minimiser()(prices * (1 + pull), x, prices, 1.0)
            direction = x * self.scale - self.eta
            if (bounds * downhill).dot(bounds * direction) > 0:
                break
        return direction

    def multiplier(self, mu: float, ball: Ball, reach: float) -> float:
        """The μ, within the factor `reach`, at which the linearised conditions give the ball's radius."""
        if not len(self.groups):
            return max(mu / reach, ball.floor)
        minimise, x = self._minimiser(), self.start.copy()
        prices = self.weights * self.lengths * self.scale + 1e-300
        slope, spent = self.lengths * self.lengths * self.scale, (self.weights * self.eta).dot(self.weights)

        def excess(mu: float) -> float:
            minimise(slope, x, prices, mu)
            return float(prices.dot(x - self.start) + mu * spent) / ball.radius - 1

        low, high, here = max(mu / reach, ball.floor), mu * reach, excess(mu)
        other = min(max(mu * (1.001 if here > 0 else 0.999), low), high)
        for _ in range(3):
            there = excess(other)
            if not (there - here) * (other - mu) < 0:
                break
            secant = min(max(other - there * (other - mu) / (there - here), low), high)
            mu, here, other = other, there, secant
            if abs(other / mu - 1) < 1e-3:
                break
        return other
