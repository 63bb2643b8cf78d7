"""The group lasso at any μ, however small, reached in steps that Newton's method can take."""

import numpy as np

from lassoref.fast.group_models import Point, StableModel
from lassoref.fast.group_newton import Newton
from lassoref.fast.multiplier import Ball, find_multiplier
from lassoref.fast.scaled import group_lengths
from lassoref.problems.inputs import Floats, Indices

_ON_THE_WAY = 1e-3  # the miss allowed at a step that is not the last


class GroupPath:
    def __init__(self, rows: Floats, y: Floats, starts: Indices, weights: Floats) -> None:
        """`rows` has a row for each column, and the columns span y."""
        self.model, self.starts, self.weights = StableModel(rows, y), starts, weights
        self.point, self.eta = Point(np.zeros(len(rows)), rows @ y), np.zeros(len(weights))
        entries = self._sizes(self.point.c) / weights
        self.mu = self.largest = float(entries.max())
        self.least = 1e-26 * float(np.min(entries, where=entries > 0, initial=self.largest))
        # Below a group's own entry it may have much to do. Far below them all, it is worth trying a leap.
        self._settled_below = 1e22 * self.least
        self._aim = 0.0  # the target of the last step

    @property
    def b(self) -> Floats:
        return self.point.b

    def find(self, radius: float) -> float:
        """Go to the ball's μ, and return it."""
        self.norm_at(self.mu / 2)
        while self.mu > self.least and self._norm() < radius:
            before = self._norm()
            self.norm_at(self.mu / 10, _ON_THE_WAY)
            if self.mu < self._settled_below and self._norm() + 10 * abs(self._norm() - before) < radius:
                self.norm_at(self.least)  # the norm has levelled off, so the ball looks slack
        return find_multiplier(self.norm_at, Ball(radius, self.least, 1e-14), self.mu, noise=1e-11)

    def norm_at(self, mu: float, target: float = 1e-15) -> float:
        mu, may_leap = min(max(mu, self.least), self.largest), True
        if mu == self.least:  # the loss no longer depends on the miss, which only breaks ties
            target = max(target, 1e-11)
        while self.mu != mu or self._aim > target:
            step, sizes = min(max(mu, self.mu / 10), self.mu * 10), self._sizes(self.b)
            self._adopt(self._solve(step, target if step == mu else _ON_THE_WAY, 60))
            self._aim = target if step == mu else _ON_THE_WAY
            still = mu < step < self._settled_below and np.allclose(self._sizes(self.b), sizes, 1e-2, 0)
            if may_leap and still:
                leap, may_leap = self._solve(mu, target, 6), False
                if leap.miss < 1e-9:
                    self._adopt(leap)
                    self._aim = target
        return self._norm()

    def _solve(self, mu: float, target: float, steps: int) -> Newton:
        eta = self.eta * (self.mu / mu)
        return Newton(self.model, self.point, eta, self.starts, self.weights, mu).run(target, steps)

    def _adopt(self, newton: Newton) -> None:
        self.mu, self.eta, self.point = newton.mu, newton.eta, newton.point

    def _norm(self) -> float:
        return float(self.weights @ self._sizes(self.b))

    def _sizes(self, vector: Floats) -> Floats:
        return group_lengths(vector, self.starts)
