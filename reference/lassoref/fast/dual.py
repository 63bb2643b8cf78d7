"""The duality gap of an answer whose residual is too coarse a dual point.

The dual point θ is the residual, corrected in double-double arithmetic until chosen columns have exactly the
correlations that optimality asks of them: zero for the intercept and the free columns. Feasibility of the
other columns is then measured, not assumed.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lassoref.fast.compensated import add_product, add_scaled, widen
from lassoref.fast.reduction import EPS, Reduction, split_by_rank
from lassoref.fast.scaled import NO_INDICES, Estimate, Scaled, can_factor
from lassoref.problems.inputs import Floats, Indices

_FINE = 8 * EPS * EPS  # the rounding of a double-double product
_DEPENDENT = 4 * EPS  # columns that cancel this closely count as dependent, as the pass rule allows


def affordable(data: Scaled, columns: int) -> bool:
    return data.is_dense or can_factor(data.n, columns)


class System:
    """The normal equations of the intercept and some columns, at their numerical rank."""

    def __init__(self, data: Scaled, columns: Indices, bluntness: float = 1.0) -> None:
        self.data, self.columns = data, columns
        self.unsettled = 0.0  # the length of the step at which `correct` last stopped
        self._inverse, self._means, self._noise = np.empty((0, 0)), np.empty(0), np.empty(0)
        if len(columns):
            X = data.X if len(columns) == data.p else data.X[:, columns]
            reduced = Reduction(X, data.y, data.s, data.intercept, NO_INDICES)
            block, units = reduced.columns(slice(len(columns))), reduced.units[:-2]
            self._noise = reduced.column_noise[:-2] / units
            self._inverse = (
                split_by_rank(block, bluntness * reduced.column_noise[:-2], null=False)[1] * units[:, None]
            )
            self._means = reduced.means[:-2] / units

    @property
    def rank(self) -> int:
        return self._inverse.shape[1]

    def correct(self, theta: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """θ, moved in the columns' span to give them the `wanted` correlations, and all its correlations."""
        theta, previous = theta.copy(), math.inf
        for rounds_left in range(11, -1, -1):
            c, along_ones = self._correlate(theta)
            miss = (wanted - c[0, self.columns]) - c[1, self.columns]
            size, step, shift = self._solve(miss, -along_ones)
            if not (rounds_left and _FINE * np.abs(theta[0]).max() < size < 0.5 * previous):
                break
            previous = size
            shift_fit(self.data, step, shift, theta)
        self.unsettled = size
        return theta, c[0]

    def polish(self, coef: Floats) -> Floats:
        """Least squares in the system's columns, by iterative refinement from `coef`."""
        for _ in range(2):
            c, along_ones = self._correlate(_residual(self.data, coef)[0])
            coef = coef + self._solve(c[0, self.columns], along_ones)[1]
        return coef

    @cached_property
    def dependence(self) -> float:
        """How nearly the columns cancel along the directions left out, relative to their size there."""
        data, count = self.data, len(self.columns)
        if self.rank in (np.count_nonzero(self._noise), np.count_nonzero(data.s) - data.intercept):
            return 0.0
        coef = np.zeros(data.p)
        signs = np.random.default_rng(0).uniform(1, 2, count) * (-1.0) ** np.arange(count)
        coef[self.columns] = np.divide(signs, self._noise, out=np.zeros(count), where=self._noise > 0)
        fitted = np.zeros((2, data.n))
        shift_fit(data, coef, 0.0, fitted)
        for _ in range(8):
            c, along_ones = self._correlate(fitted)
            _, step, shift = self._solve(-c[0, self.columns], -along_ones)
            shift_fit(data, step, shift, fitted)
            coef += step
        left = math.sqrt(data.s @ fitted[0] ** 2)
        return left and left / float(np.linalg.norm(coef * data.lengths))

    def _correlate(self, theta: Floats) -> tuple[Floats, float]:
        data, weighted, c = self.data, np.zeros_like(theta), np.zeros((2, self.data.p))
        add_scaled(data.s, theta, weighted)
        add_product(data.transposed, weighted, c)
        finite = data.intercept and np.isfinite(weighted).all()
        return c, math.fsum(weighted.ravel().tolist()) if finite else 0.0

    def _solve(self, miss: Floats, miss_of_ones: float) -> tuple[float, Floats, float]:
        """The length of the correction to θ, its coefficients and its intercept."""
        whitened = (miss - self._means * miss_of_ones) @ self._inverse
        step = np.zeros(self.data.p)
        step[self.columns] = self._inverse @ whitened
        size = math.hypot(np.linalg.norm(whitened), miss_of_ones / math.sqrt(self.data.total))
        return size, step, miss_of_ones / self.data.total - float(self._means @ step[self.columns])


def settle_free_columns(data: Scaled) -> None:
    """Trust `data.basis` if all that it leaves out of their span cancels, as dummies do with an intercept."""
    if data.blur_if_dependent < data.blur:
        system = System(data, data.free)
        if system.rank == len(data.basis) - data.intercept and system.dependence <= _DEPENDENT:
            data.blur = data.blur_if_dependent


def shift_fit(data: Scaled, coef: Floats, intercept: float, total: Floats) -> None:
    """total += X·coef + intercept"""
    add_product(data.X, widen(coef), total)
    if intercept:
        add_scaled(np.full(data.n, intercept), widen(np.ones(data.n)), total)


def _residual(data: Scaled, coef: Floats) -> tuple[Floats, float]:
    """The residual at the best intercept, and that intercept."""
    residual, intercept = widen(data.y), 0.0
    shift_fit(data, -coef, 0.0, residual)
    if data.intercept:
        intercept = float(data.s @ residual[0]) / data.total
        intercept += float(data.s @ ((residual[0] - intercept) + residual[1])) / data.total
        shift_fit(data, np.zeros(data.p), -intercept, residual)
    return residual, intercept


def certify(data: Scaled, coef: Floats, mu: float) -> Estimate:
    """`coef` with its best intercept and the least gap found. μ is lam/2, or a ball's multiplier over 2."""
    residual, intercept = _residual(data, coef)
    penalty = 0.0 if data.is_ball or not data.strength else data.strength * data.norm.value(coef)
    objective = gap = float(data.s @ residual[0] ** 2) + penalty  # θ = 0 is always feasible
    # The pass rule forgives rounding in the minimiser's terms. Ours stand in for them, so only up to a point.
    terms = np.linalg.norm(coef * data.lengths) ** 2 + data.total * intercept * intercept
    forgiven = min(2.0**-98 * float(terms), 1e-14 * data.null_loss)
    candidates = _gaps(data, coef, mu, residual, penalty)
    while gap > data.allowance(objective, gap) + forgiven and (other := next(candidates, None)) is not None:
        gap = other if other < gap else gap
    return Estimate(coef, intercept, objective, gap, data.allowance(objective, gap) + forgiven)


def _gaps(data: Scaled, coef: Floats, mu: float, residual: Floats, penalty: float) -> Iterator[float]:
    weights, everything = data.norm.column_weights, np.arange(data.p)
    free = System(data, data.free) if affordable(data, len(data.free)) else None
    if free is None or free.dependence > _DEPENDENT:
        return
    if mu > 0:
        if data.is_ridge:
            for stiffness in (0.0, 1e-8, math.inf):
                chosen = np.flatnonzero(
                    (weights == 0) | (data.strength * weights < stiffness * data.lengths**2)
                )
                if affordable(data, len(chosen)):
                    yield _ridge_gap(System(data, chosen), coef, residual)
        else:
            yield from _active_gaps(free, coef, mu, residual)
    if not affordable(data, data.p):
        return
    # No penalty or ball can bring the loss below that of least squares.
    system = System(data, everything)
    theta, c = system.correct(residual, np.zeros(data.p))
    if system.dependence <= (1e-24 if data.is_ball else _DEPENDENT):
        yield _distance(system, residual, theta, 1.0) + penalty
    elif data.is_ball:
        yield _norm_gap(system, coef, residual, theta, c)


def _active_gaps(free: System, coef: Floats, mu: float, residual: Floats) -> Iterator[float]:
    """From the active blocks, and then with any that their dual point leaves just past their bound."""
    data, zeros = free.data, np.zeros(len(free.columns))
    yield _norm_gap(free, coef, residual, *free.correct(residual, zeros))
    norm, directions = data.norm, coef.copy()
    for attempt in range(3):
        sizes = norm.sizes(directions)[norm.block_of]
        chosen = np.flatnonzero((sizes > 0) | (norm.column_weights == 0))
        if not affordable(data, len(chosen)):
            return
        wanted = np.where(
            sizes * norm.column_weights > 0,
            mu * norm.column_weights * (directions / np.where(sizes > 0, sizes, 1.0)),
            0.0,
        )
        system = System(data, chosen)
        theta, c = system.correct(residual, wanted[chosen])
        yield _norm_gap(system, coef, residual, theta, c)
        if (
            not attempt
        ):  # near copies would magnify the rounding in `wanted`, so try without their differences
            blunt = System(data, chosen, bluntness=1e9).correct(residual, wanted[chosen])[0]
            yield _norm_gap(free, coef, residual, *free.correct(blunt, zeros))
        late = (norm.sizes(c) > mu * norm.weights)[norm.block_of] & (sizes == 0) & (norm.column_weights > 0)
        if not late.any():
            return
        directions[late] = c[late]


def _doubt(system: System, theta: Floats) -> Floats:
    """The rounding error of each correlation."""
    data = system.data
    return data.lengths * (_FINE * math.sqrt(data.n * (data.s @ theta[0] ** 2)))


def _distance(system: System, residual: Floats, theta: Floats, alpha: float) -> float:
    """‖r − αθ‖², allowing for a correction that has not quite settled."""
    difference = (residual[0] - alpha * theta[0]) + (residual[1] - alpha * theta[1])
    return (math.sqrt(system.data.s @ difference**2) + 2 * system.unsettled) ** 2


def _norm_gap(system: System, coef: Floats, residual: Floats, theta: Floats, c: Floats) -> float:
    data, doubt = system.data, _doubt(system, theta)
    dual_norm = data.norm.dual(np.abs(c) + doubt)
    penalised = np.where(data.norm.column_weights > 0, coef, 0.0)
    inner = math.fsum((penalised * c).tolist()) * (1 - 2 * EPS) - float(np.abs(penalised) @ doubt)
    if data.is_ball:
        return _distance(system, residual, theta, 1.0) + 2 * max(data.strength * dual_norm - inner, 0.0)
    mu = data.strength / 2
    alpha = mu / dual_norm if dual_norm > mu else 1.0
    return _distance(system, residual, theta, alpha) + 2 * max(
        mu * data.norm.value(coef) - alpha * inner, 0.0
    )


def _ridge_gap(system: System, coef: Floats, residual: Floats) -> float:
    data = system.data
    penalties = data.strength * data.weights
    theta, c = system.correct(residual, (penalties * coef)[system.columns])
    miss = (np.abs(c - penalties * coef) + _doubt(system, theta))[data.weights > 0]
    return _distance(system, residual, theta, 1.0) + float(
        np.sum((miss / np.sqrt(penalties[data.weights > 0])) ** 2)
    )
