"""A primal active-set method for the lasso, with Cholesky updates.

The factor is of the active columns' Gram matrix with a slightly larger diagonal. A dependent column then
gives a long step along the null space, which ends where another column leaves, so it needs no special case.
"""

import math
from collections.abc import Callable

import numpy as np

from lassoref.fast.columns import Columns, DenseColumns, correlation, move, squared_length, state_length
from lassoref.fast.matrices import cholesky, spread_rows
from lassoref.fast.scaled import NO_INDICES
from lassoref.fast.vectors import (
    add,
    clear,
    delete_column,
    dot,
    lean,
    rotate_entries,
    solve_lower,
    solve_upper,
)
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

BATCH = 24  # most columns that enter between two updates of the correlations
_WORK = 1e9  # operations between chances for Ctrl-C


def room_for(size: int, rank: int) -> int:
    """The side of a factor that starts with `size` columns."""
    return max(min(size + size // 8 + BATCH, rank), size) + BATCH


class ActiveSet:
    """Keeps its factor from one call to the next. Between calls, zeros of b may come and go."""

    def __init__(self, gram_of: Callable[[Indices, Floats], None], rank: int) -> None:
        """`gram_of` puts the Gram matrix of some columns in an array's upper triangle."""
        self._gram_of, self._rank = gram_of, rank
        self.plenty = math.inf  # the side up to which a factor may be made larger than it must be
        self.forget()

    def forget(self) -> None:
        """To be called when something else changes b."""
        self._factor: Floats | None = None
        self._order = NO_INDICES  # the factor's columns, as places among the nonzeros of b
        self._damping = 0.0

    @property
    def has_factor(self) -> bool:
        return self._factor is not None

    def solve(
        self,
        columns: Columns,
        c: Floats,
        b: Floats,
        weights: Floats,
        mu: float,
        target: float,
        *,
        radius: float = math.inf,
        positive: bool = False,
    ) -> float:
        """Minimise loss + 2μ·Σ w|b| within Σ w|b| ≤ radius, from b with correlations c.

        Both are updated, until no correlation misses its bound by more than the share `target`. Returns μ
        plus the ball's multiplier.
        """
        active, scratch = np.empty(len(b), np.intp), np.empty((7, len(b)))
        dense = isinstance(columns, DenseColumns)
        count = BATCH if dense and not columns.is_gram else 1  # dense columns are then read once a batch
        states = np.empty((count, state_length(columns)), columns.matrix.dtype if dense else np.float64)
        state = np.array([0.0, mu, 0.0, math.inf])  # size, multiplier, rounds, the last miss
        done = False
        while not done:
            size = len(self._order)
            if self._factor is None or len(self._factor) < min(size + BATCH, len(b)):
                if not self._factorise(b, states.dtype):
                    break
                size = len(self._order)
            active[:size], state[0] = b.nonzero()[0][self._order], size
            settings = float(mu), float(radius), float(target), self._damping, positive
            done = advance(
                columns, c, b, weights, self._factor, active, np.sign(b), state, scratch, states, settings
            )
            support = b.nonzero()[0]
            self._order = support.searchsorted(active[: int(state[0])])
            if len(support) != len(self._order):
                self.forget()
        return float(state[1])

    def _factorise(self, b: Floats, precision: np.dtype) -> bool:
        self.forget()
        support = b.nonzero()[0]
        order = (-np.abs(b[support])).argsort()  # the likeliest to leave come last, where that is cheap
        size = len(support)
        room = max(
            room_for(size, self._rank),
            int(min(room_for(2 * size + BATCH, self._rank), self._rank + BATCH, self.plenty)),
        )
        memory, damping = np.empty(room * room, precision), 1e-6 if precision == np.float32 else 1e-12
        matrix = memory[: size * size].reshape(size, size)
        while damping <= 1:
            self._gram_of(support[order], matrix)
            memory[: size * size : size + 1] *= 1 + damping
            try:
                cholesky(matrix)
            except np.linalg.LinAlgError:
                damping *= 100
                continue
            spread_rows(memory, size, room)
            self._factor, self._order, self._damping = memory.reshape(room, room), order, damping
            return True
        return False


@kernel(reorder=True)
def advance(
    columns: Columns,
    c: Floats,
    b: Floats,
    weights: Floats,
    R: Floats,
    active: Indices,
    signs: Floats,
    state: Floats,
    scratch: Floats,
    states: Floats,
    settings: tuple[float, float, float, float, bool],
) -> bool:
    """Rounds of admitting violators and solving on the active set. False asks to be called again."""
    floor, radius, target, damping, positive = settings
    size, mu, moved, excess = int(state[0]), state[1], scratch[0], scratch[1]
    length, work = len(b) if columns.is_gram else states.shape[1], 0.0
    while True:
        before = size
        size, mu, settled = _settle(c, b, weights, R, active, signs, size, mu, floor, radius, scratch)
        change = states[0, :length]
        clear(change)
        for j in range(len(b)):
            if moved[j] != 0:
                move(columns, change, j, moved[j])
        miss = 0.0
        for j in range(len(b)):
            c[j] += correlation(columns, change, j)
            bound = mu * weights[j]
            excess[j] = ((c[j] if positive else abs(c[j])) - bound) / bound if signs[j] == 0 else 0.0
            if signs[j] != 0:
                miss = max(miss, abs(c[j] - signs[j] * bound) / bound)
        state[0], state[1] = size, mu
        if not settled or work > _WORK or min(size + BATCH, len(b)) > len(R):
            return False
        work += (before - size + BATCH) * size * (size + length)
        state[2] += 1
        if state[2] > 50 + 3 * len(b):
            return True
        entered, least = 0, max(target, 2 * miss)
        while entered < min(BATCH, 4 + size // 8):
            best, largest = -1, least
            for j in range(len(b)):
                if excess[j] > largest:
                    best, largest = j, excess[j]
            if best < 0:
                break
            excess[best] = 0.0
            if squared_length(columns, best) > 0:
                active[size + entered], signs[best] = best, math.copysign(1.0, c[best])
                entered += 1
                least = max(least, 0.2 * largest)
        if not entered and not target < miss < 0.5 * state[3]:
            return True
        _extend(columns, R, active, size, size + entered, damping, states, length, scratch[2])
        size += entered
        state[3] = math.inf if entered else miss


@lean
def _extend(
    columns: Columns,
    R: Floats,
    active: Indices,
    size: int,
    end: int,
    damping: float,
    states: Floats,
    length: int,
    column: Floats,
) -> None:
    """Give the factor the columns active[size:end]."""
    for first in range(size, end, len(states)):
        count = min(len(states), end - first)
        for k in range(count):
            clear(states[k, :length])
            move(columns, states[k, :length], active[first + k], -1.0)
        for i in range(first + count):
            for k in range(count):
                R[i, first + k] = correlation(columns, states[k], active[i])
    for new in range(size, end):
        for i in range(new):
            column[i] = R[i, new]
        solve_lower(R, new, column)
        for i in range(new):
            R[i, new] = column[i]
        square = max(R[new, new], 1e-30)
        R[new, new] = math.sqrt(max(square - dot(column[:new], column), 0.0) + damping * square)


@lean
def _settle(
    c: Floats,
    b: Floats,
    weights: Floats,
    R: Floats,
    active: Indices,
    signs: Floats,
    size: int,
    mu: float,
    floor: float,
    radius: float,
    scratch: Floats,
) -> tuple[int, float, bool]:
    """Go to the minimum on the active set, dropping each coefficient that reaches zero on the way."""
    moved, slope, normal, step = scratch[0], scratch[1], scratch[2], scratch[3]
    cosines, sines = scratch[4], scratch[5]
    clear(moved)
    for i in range(size):
        normal[i] = signs[active[i]] * weights[active[i]]
        slope[i] = c[active[i]] - mu * normal[i]
    solve_lower(R, size, slope)
    if radius < math.inf:
        solve_lower(R, size, normal)
    work = 0.0
    while size and work < _WORK:
        if radius < math.inf:
            over = dot(normal[:size], slope) - radius
            for i in range(size):
                over += weights[active[i]] * abs(b[active[i]])
            rise = max(over / dot(normal[:size], normal), floor - mu)
            add(-rise, normal[:size], slope)
            mu = max(mu + rise, floor)
        for i in range(size):
            step[i] = slope[i]
        solve_upper(R, size, step)
        share, leaving = 1.0, -1
        for i in range(size):
            j = active[i]
            if signs[j] * step[i] < 0 and abs(b[j]) <= share * abs(step[i]):
                share, leaving = abs(b[j] / step[i]), i
        for i in range(size):
            j = active[i]
            new = b[j] + share * step[i]
            if i == leaving or new * signs[j] < 0:
                new = 0.0
            moved[j] += new - b[j]
            b[j] = new
            slope[i] *= 1 - share
        if leaving < 0:
            return size, mu, True
        signs[active[leaving]] = 0.0
        delete_column(R, size, leaving, cosines, sines)
        rotate_entries(slope, size, leaving, cosines, sines)
        rotate_entries(normal, size, leaving, cosines, sines)
        size -= 1
        for i in range(leaving, size):
            active[i] = active[i + 1]
        work += size * size
    return size, mu, size == 0
