"""Solving on the working set: coordinate descent while it is the cheaper way, then a second-order finish."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from lassoref.fast.active_set import pivot
from lassoref.fast.descent import Stop, descend
from lassoref.fast.group_newton import GramModel, Model, RowModel, newton
from lassoref.fast.working_set import WorkingSet
from lassoref.problems.inputs import Floats

# Rough costs in nanoseconds. Only their ratios matter, and only to speed.
_STREAMED, _SCATTERED, _BLOCKED, _CALL = 0.13, 1.0, 0.025, 1000.0
_LARGEST_GRAM = 6000
_SLICE = 3e8  # between chances for Ctrl-C


class Subproblem:
    def __init__(self, working: WorkingSet) -> None:
        self.working, self.data = working, working.data
        self.use_gram = False
        self._c = np.empty(0)
        self._change: Floats | None = None  # of the residual, since `_c` was right

    def begin(self, c: Floats) -> None:
        """Start from the working set's b, which has these correlations."""
        self._c, self._change = c, None

    def penalised(self, mu: float, target: float) -> None:
        """Bring every correlation within the share `target` of what μ asks of it."""
        if self._descend(mu, target):
            return
        working = self.working
        if working.grouped:
            self._newton(mu, target)
        else:
            pivot(
                working.gram(),
                self._correlations(),
                working.b,
                working.weights,
                mu,
                target,
                **self._damping(),
            )
            self.use_gram = True

    def ball(self, radius: float, mu: float, floor: float, target: float, slack: float) -> float:
        """Find the μ ≥ floor whose answer has this norm, to within the share `slack`, from a guess."""
        working = self.working

        def norm_at(mu: float) -> float:
            self.penalised(mu, target)
            return float(working.weights @ working.sizes())

        if working.grouped or not self._wants_gram():
            return find_multiplier(norm_at, radius, mu, floor, slack, noise=100 * target)
        c, b = self._correlations(), working.b
        if (norm := working.weights @ np.abs(b)) > radius:
            c += working.gram() @ b * (1 - radius / norm)
            b *= radius / norm
        return pivot(working.gram(), c, b, working.weights, floor, target, radius=radius, **self._damping())

    def _damping(self) -> dict:
        return {"damping": 1e-6 if self.working.single else 1e-12}

    def _correlations(self) -> Floats:
        if self._change is not None:
            self._c, self._change = self._c + self.working.correlate(self._change), None
        return self._c

    def _column_sweep_cost(self) -> float:
        n, size = self.data.n, len(self.working.b)
        if self.data.is_dense:
            return 2 * _STREAMED * size * (n + 100)
        return _SCATTERED * (2 * len(self.working.as_columns().values) + 20 * size + 2 * n)

    def _gram_cost(self) -> float:
        size, known = len(self.working.b), self.working.gram_size
        if size > _LARGEST_GRAM:
            return math.inf
        entries = size * size - known * known
        if self.data.is_dense:
            return entries * (_BLOCKED * self.data.n * (0.5 if self.working.single else 1) + 1)
        filled = len(self.working.as_columns().values) / (size * self.data.n)
        return entries * (4 + 20 * filled * filled * self.data.n) + 600 * _CALL

    def _by_rows(self) -> bool:
        """Whether Newton's systems should be as large as the rows, not as the active columns."""
        working = self.working
        many = np.count_nonzero(working.b) > 0.8 * self.data.n
        return bool(working.grouped and self.data.is_dense and not working.single and many)

    def _wants_gram(self) -> bool:
        size = len(self.working.b)
        if size > _LARGEST_GRAM or (self.working.grouped and size > 1.5 * self.data.n):
            return False
        if not self.data.is_dense:
            return self.use_gram and _STREAMED * size * size < self._column_sweep_cost()
        return self.use_gram or self._gram_cost() < 12 * self._column_sweep_cost()

    def _finish_cost(self, has_gram: bool) -> float:
        size, n = len(self.working.b), self.data.n
        active = (size + np.count_nonzero(self.working.b)) / 2
        if self._by_rows():
            return 4 * (_BLOCKED * n * n * (1.5 * active + n / 2) + 3 * active * n + 150 * _CALL)
        factoring = _BLOCKED * active**3 / 2 + 3 * active * size
        cost = 4 * (2 * factoring + 150 * _CALL) if self.working.grouped else 2 * factoring + 20 * _CALL
        return cost if has_gram else cost + self._gram_cost()

    def _descend(self, mu: float, target: float) -> bool:
        """True if there is nothing for a second-order method to do."""
        working, on_gram = self.working, self._wants_gram()
        size, c = len(working.b), self._correlations()
        if on_gram:
            columns, cost, state = working.as_gram(), _STREAMED * size * (size + 200), np.zeros(size)
        else:
            columns, cost = working.as_columns(), self._column_sweep_cost()
            state = np.zeros(self.data.n + columns.along_basis.shape[1], columns.dense.dtype)
        budget = self._finish_cost(on_gram) / cost
        allowed, bounds = min(1.5 * budget + 2, 20000), mu * working.weights
        while True:
            limit = int(min(allowed, _SLICE / cost + 10))
            stop = Stop(target, 3e-6 if working.single and not on_gram else 0.0, budget, limit)
            met, sweeps = descend(
                columns, c, state, working.b, working.starts, bounds, working.curvature, stop
            )
            allowed -= sweeps
            if met or sweeps < limit or allowed < 1:
                break
        if on_gram:
            c += state
        else:
            self._change = state[: self.data.n]
        return met or budget == math.inf

    def _newton(self, mu: float, target: float) -> None:
        working = self.working
        model: Model
        if self._by_rows():
            model = RowModel(working.rows, self.data.target)
        else:
            model = GramModel(working.gram(), self._correlations() + working.gram() @ working.b)
            self.use_gram = True
        bounds = mu * working.weights
        with suppress(np.linalg.LinAlgError):  # the caller will see that the gap has stopped falling
            fit = newton(model, working.sizes() / bounds, working.starts, bounds, target)[1]
            working.b, self._c, self._change = fit.b, fit.c, None


def find_multiplier(
    norm_at: Callable[[float], float],
    radius: float,
    mu: float,
    floor: float,
    slack: float,
    noise: float = 0.0,
) -> float:
    """The μ ≥ floor at which a decreasing norm equals `radius`, by guarded secants. It is the last one tried.

    The search ends within the share `slack` of the radius, or on stalling within the share `noise`.
    """
    low, high, previous, stride, surprises = 0.0, math.inf, None, 0.0, 0
    for attempt in range(60):
        excess = norm_at(mu) / radius - 1
        if not abs(excess) > slack or (excess < 0 and mu <= floor):
            break
        low, high = (mu, high) if excess > 0 else (low, mu)
        if previous is not None and abs(excess) > 0.5 * abs(previous[1]) and abs(excess) < noise:
            surprises += 1
        if high - low <= 4e-16 * low or attempt == 59 or surprises == 3:
            break
        stride = min(max(3 * stride, min(abs(excess), 0.5)), 9.0)
        guess = mu * (1 + stride) if excess > 0 else mu / (1 + stride)
        if previous is not None and (excess - previous[1]) * (mu - previous[0]) < 0:
            secant = mu - excess * (mu - previous[0]) / (excess - previous[1])
            guess = min(max(secant, mu / 10), mu * 10)
        if not low < guess < high or (attempt > 8 and attempt % 3 == 0 and 0 < low < high < math.inf):
            guess = 2 * low if high == math.inf else math.sqrt(low) * math.sqrt(high) if low else high / 2
        previous, mu = (mu, excess), max(guess, floor)
    return mu
