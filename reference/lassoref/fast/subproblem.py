"""Solving on the working set: coordinate descent while it is the cheaper way, then a second-order finish."""

import math

import numpy as np

from lassoref.blas_threads import one_blas_pool
from lassoref.fast.active_set import BATCH, ActiveSet
from lassoref.fast.columns import Columns, DenseColumns, add_correlations, state_length
from lassoref.fast.costs import Costs
from lassoref.fast.descent import Stop, descend
from lassoref.fast.group_models import GramModel, Model, Point, RowModel, SparseRowModel
from lassoref.fast.group_newton import Newton
from lassoref.fast.multiplier import Ball, find_multiplier
from lassoref.fast.working_set import WorkingSet
from lassoref.problems.inputs import Floats

_SLICE = 3e8  # nanoseconds between chances for Ctrl-C
_SETTLED = 1e-9  # a miss at which Newton's method has done its part, even if it stalls
_SPARE = 3e4  # nanoseconds that are worth risking to save a round


class Subproblem:
    def __init__(self, working: WorkingSet) -> None:
        self.working, self.data = working, working.data
        self._active = ActiveSet(working.gram_of, min(self.data.n + BATCH // 2, self.data.p))
        self.lacks_digits = False  # whether it is time for double precision
        self._c = np.empty(0)
        self._polished = 0  # the size of the working set when Newton's method last found a ball's μ
        self._change: Floats | None = None  # of the residual, since `_c` was right

    def begin(self, c: Floats) -> None:
        """Start from the working set's b, which has these correlations."""
        self._c, self._change = c, None

    def penalised(self, mu: float, target: float, hope: float = math.inf) -> None:
        """Bring every correlation within the share `target` of what μ asks, or `hope` if that is cheap."""
        if self._resumes(mu) or not self._descend(mu, target, min(target, hope)):
            if self.working.grouped:
                self._newton(mu, target)
            else:
                self._pivot(mu, target)

    def ball(self, ball: Ball, mu: float, target: float) -> float:
        """Find the ball's μ from a guess: by secants while descent is quick, and else directly."""
        working, slow = self.working, False

        def norm_by_descent(mu: float) -> float:
            nonlocal slow
            slow = not self._descend(mu, target, target, solves=4)
            return math.nan if slow else working.norm()

        def norm_at(mu: float) -> float:
            self.penalised(mu, target)
            return working.norm()

        direct = self._polished == len(working.b) if working.grouped else self._resumes(mu)
        if not direct and (working.grouped or not Costs(working).sweeps_on_gram()):
            mu = find_multiplier(norm_by_descent, ball, mu, noise=100 * target)
            if not slow:
                return mu
        if not working.grouped:
            return self._pivot(ball.floor, target, ball.radius)
        newton, self._polished = self._newton(mu, target, ball), len(working.b)
        if (
            newton
            and newton.miss <= max(target, _SETTLED)
            and newton.excess(ball) <= max(ball.slack, _SETTLED)
        ):
            return newton.mu
        mu = newton.mu if newton else mu
        self.lacks_digits = working.precision is np.float32
        return mu if self.lacks_digits else find_multiplier(norm_at, ball, mu, noise=100 * target)

    def _correlations(self) -> Floats:
        if self._change is not None:
            add_correlations(self.working.copy.as_columns(), self._change, self._c)
            self._change = None
        return self._c

    def _columns(self, on_gram: bool, costs: Costs) -> Columns:
        if not on_gram or not costs.gram_can_grow():
            self.working.forget_gram()
        return DenseColumns(self.working.gram(), is_gram=True) if on_gram else self.working.copy.as_columns()

    def _resumes(self, mu: float) -> bool:
        """Whether updating the last factor beats descending and then making a new one."""
        if not self._active.has_factor:
            return False
        working, costs = self.working, Costs(self.working)
        violators = int(np.count_nonzero((np.abs(self._c) > mu * working.weights) & (working.b == 0)))
        return bool(costs.entering(violators) < 2 * costs.finish())

    def _descend(self, mu: float, target: float, hope: float, solves: int = 1) -> bool:
        """True if there is nothing for a second-order method to do."""
        working, costs, c = self.working, Costs(self.working), self._correlations()
        self._active.forget()
        on_gram = costs.sweeps_on_gram()
        columns, cost = self._columns(on_gram, costs), costs.gram_sweep if on_gram else costs.column_sweep
        state, budget = np.zeros(state_length(columns), working.precision), costs.finish(solves) / cost
        # How far the miss is worth reducing: a secant needs few digits, and a single-precision model has few.
        reduction = working.single * (1e-8 if not self.data.is_dense else 1e-6 if on_gram else 3e-6)
        reduction = 1e-4 if solves > 1 else reduction
        allowed, blocks = min(1.5 * budget + 2, 20000), working.blocks_at(mu)
        while True:
            limit = int(min(allowed, _SLICE / cost + 10))
            stop = Stop(hope, reduction, target, _SPARE / cost, budget, limit)
            met, sweeps = descend(blocks, columns, c, state, working.b, stop, costs.depth())
            allowed -= sweeps
            if met or sweeps < limit or allowed < 1:
                break
        if on_gram:
            c += state
        else:
            self._change = state
        if met or budget == math.inf:
            return True
        dearer = Costs(working).finish(solves) > 2 * budget * cost  # now that the support is known
        return dearer and self._descend(mu, target, hope, solves)

    def _pivot(self, mu: float, target: float, radius: float = math.inf) -> float:
        working, costs, c = self.working, Costs(self.working), self._correlations()
        columns = self._columns(costs.pivots_on_gram(), costs)
        self._active.plenty = costs.spare_side(columns.is_gram)
        return self._active.solve(columns, c, working.b, working.weights, mu, target, radius=radius)

    def _model(self, costs: Costs) -> Model:
        if not costs.by_rows():
            return GramModel(self._columns(True, costs).matrix)
        self.working.forget_gram()
        copy = self.working.copy
        return RowModel(copy.rows) if self.data.is_dense else SparseRowModel(copy.block().T, self.data.basis)

    def _newton(self, mu: float, target: float, ball: Ball | None = None) -> Newton | None:
        working, costs, start = self.working, Costs(self.working), Point(self.working.b, self._correlations())
        model, eta = self._model(costs), working.sizes() / (mu * working.weights)
        try:
            with one_blas_pool():
                newton = Newton(model, start, eta, working.starts, working.weights, mu).run(target, 30, ball)
        except np.linalg.LinAlgError:  # the caller will see that the gap has stopped falling
            return None
        working.b, self._c, working.was_factored = newton.point.b, newton.point.c, True
        return newton
