"""One exact lasso path of a reduced problem, by updating a QR factorisation of the active columns.

With μ = lam/2, active columns QᵀR and z = R⁻ᵀ(signs·w), a segment has coefficients R⁻¹(Qy − μz), residual
r + μu and correlations a + μb. These are computed afresh on each segment, so errors do not pile up. A column
in the span of the active ones has a = 0 and never enters. Simultaneous events are taken in column order,
which is Murty's rule and cannot cycle.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lassoref.fast.path_design import Design, Watch, lay_out, list_due, postpone
from lassoref.fast.path_factor import (
    Factor,
    empty_factor,
    enlarged,
    enter,
    find_coefficients,
    is_sound,
    leave,
    orthogonalise,
    prepare_entry,
)
from lassoref.fast.reduction import Reduction
from lassoref.fast.vectors import clear, dot, lean
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

_SAME = 1 - 2e-14  # events this close are simultaneous
_TIED = 1 - 1e-9  # a correlation this near its bound may be tied; the tie-break looks closer
_IMPLICIT_ROWS = 200  # beyond which a sparse design's Q is not stored
_INSPECT_EVERY = 8  # steps with such an implicit factor
_RUNNING, _FULL, _DONE, _STUCK = range(4)


class Knots(NamedTuple):
    """The tables have a row for each knot, on `columns`."""

    mus: Floats
    columns: Indices  # those that are active or tied somewhere
    values: Floats
    ties: NDArray[np.int8]  # if the segment that ends here has ties, the signs of all columns at the bound


class _Log(NamedTuple):
    """Some knots. An entry is a column and its coefficient, or p + a tied column and its sign."""

    mus: Floats
    counts: Indices  # of each knot's entries
    codes: NDArray[np.uint32]
    values: Floats

    def head(self, knots: int, entries: int) -> "_Log":
        mus, counts, codes, values = self
        return _Log(
            mus[:knots].copy(), counts[:knots].copy(), codes[:entries].copy(), values[:entries].copy()
        )


class _Progress(NamedTuple):
    """What lasts from one call of the kernel to the next."""

    numbers: Floats  # μ, size, steps at this μ, ‖r‖ when last projected, θ's travel, and its usual step
    residual: Floats  # at the last knot


def follow(data: Reduction, weights: Floats, last_mu: float = 0.0, last_t: float = math.inf) -> Knots:
    """The knots from the largest μ down to `last_mu`, or to the first whose norm reaches `last_t`."""
    large = sparse.issparse(data.matrix) and len(data.y) > _IMPLICIT_ROWS
    for implicit in (True, False) if large else (False,):
        if logs := _run(data, weights, implicit, float(last_mu), float(last_t)):
            return _tabulate(logs, len(weights))
    raise ArithmeticError("the lasso path cannot be followed: rounding hides which columns are tied")


def _run(data: Reduction, weights: Floats, implicit: bool, last_mu: float, last_t: float) -> list[_Log]:
    """Empty if rounding defeats it."""
    m, p = data.matrix.shape
    room = min(m, p) + 1
    design, watch = lay_out(data, weights)
    factor = empty_factor(data.y, room, implicit)
    progress = _Progress(np.array([math.inf, 0, 0, math.inf, 0, 0]), np.zeros(m))
    steps = int(np.clip(1e9 // (data.matrix.size + 4 * m * room), 4, 4 * room))  # Ctrl-C is seen in between
    entries = min(steps * room, 2**17) + 2 * (p + room)
    log = _Log(np.empty(steps), np.empty(steps, np.intp), np.empty(entries, np.uint32), np.empty(entries))
    logs, status = [], _RUNNING
    while status in (_RUNNING, _FULL):
        factor = enlarged(factor) if status == _FULL else factor
        status, knots, used = _advance(design, factor, watch, progress, log, data.y_noise, last_mu, last_t)
        logs.append(log.head(knots, used))
    return logs if status == _DONE else []


def _tabulate(logs: list[_Log], p: int) -> Knots:
    seen = np.zeros(2 * p, bool)
    for log in logs:
        seen[log.codes] = True
    columns, mus = np.flatnonzero(seen[:p] | seen[p:]), np.concatenate([log.mus for log in logs])
    places = np.tile(np.cumsum(seen[:p] | seen[p:]) - 1, 2)
    values, ties, first = np.zeros((len(mus), len(columns))), np.zeros((len(mus), len(columns)), np.int8), 0
    for log in logs:
        cells = np.repeat((first + np.arange(len(log.mus))) * len(columns), log.counts) + places[log.codes]
        tie = log.codes >= p
        values.ravel()[cells[~tie]], ties.ravel()[cells[tie]] = log.values[~tie], log.values[tie]
        first += len(log.mus)
    return Knots(mus, columns, values, ties)


@kernel
def _advance(
    design: Design,
    factor: Factor,
    watch: Watch,
    progress: _Progress,
    log: _Log,
    y_noise: float,
    last_mu: float,
    last_t: float,
) -> tuple[int, int, int]:
    """Take some steps, and return the status and the numbers of knots and entries in `log`."""
    mu, stored_size, stalled, projected, travel, stride = progress.numbers
    p, size, knots, used, status = len(design.weights), int(stored_size), 0, np.int64(0), _RUNNING
    for step in range(len(log.mus)):
        if status != _RUNNING or used + 2 * (p + size) > len(log.codes):
            break
        length = math.sqrt(dot(factor.r, factor.r))
        inspected = factor.implicit and step % _INSPECT_EVERY == 0
        if length < 0.25 * projected or inspected:
            orthogonalise(design, factor, size, factor.r, factor.end if factor.implicit else factor.work[0])
            projected = length
        if stalled > 1000 + 100 * p or (factor.implicit and not is_sound(design, factor, size, inspected)):
            return _STUCK, 0, 0
        pace = length  # θ = r/μ + u travels this far for each unit of 1/μ
        if length <= y_noise:
            clear(factor.r)
            pace = 0.0
        if mu < math.inf:  # θ is continuous, but for rounding
            travel += _move(progress.residual, factor, mu) / mu

        _list_active(design, factor, size, watch, y_noise)
        count, listed, needed = size, -1.0, stride
        while True:
            if needed > listed:
                first, listed = count, needed
                count = list_due(design, watch, count, travel + listed, factor.r, factor.u)
                _entry_events(design, watch, first, count, length)
            place, event = _next_event(watch, count, mu)
            event = max(event, last_mu)
            needed = pace / event * (1 - event / mu) if pace and event < mu else 0.0
            if needed > listed:
                continue
            if event == last_mu or place < size:
                break
            if prepare_entry(design, factor, size, watch.columns[place], y_noise):
                break
            watch.a[place], watch.events[place] = 0.0, -1.0

        moved, start, leaving = event < mu, used, place < size
        mu, travel, stride = event, travel + needed, 0.8 * stride + 0.4 * needed
        stalled = 0.0 if moved else stalled + 1
        status = _DONE if mu == last_mu else _RUNNING
        postpone(design, watch, size, count, mu, travel)
        _move(progress.residual, factor, mu)
        if moved:
            used = _log_ties(design, factor, size, watch, count, length, log, used)
        # A knot is computed on the smaller of its two active sets, where its zero is exact.
        if status == _RUNNING and leaving:
            watch.due[factor.active[place]] = -math.inf
            leave(design, factor, size, place)
            size -= 1
            projected = max(projected, math.sqrt(dot(factor.r, factor.r)))
        if moved:
            used, t = _log_knot(design, factor, size, mu, y_noise, log, used)
            log.mus[knots], log.counts[knots] = mu, used - start
            knots += 1
            if t >= last_t:
                status = _DONE
        if status == _RUNNING and not leaving:
            column = watch.columns[place]
            watch.due[column] = math.nan
            enter(factor, size, math.copysign(1.0, watch.a[place]), design.weights[column], watch.b[place])
            size += 1
            status = _FULL if size == len(factor.R) else _RUNNING
    for i, number in enumerate((mu, float(size), stalled, projected, travel, stride)):
        progress.numbers[i] = number
    return status, knots, int(used)


@lean
def _move(residual: Floats, factor: Factor, mu: float) -> float:
    """Set `residual` to r + μu, and return how far that moves it."""
    squares = 0.0
    for i in range(len(residual)):
        new = factor.r[i] + mu * factor.u[i]
        squares += (new - residual[i]) ** 2
        residual[i] = new
    return math.sqrt(squares)


@lean
def _list_active(design: Design, factor: Factor, size: int, watch: Watch, y_noise: float) -> None:
    """Start the list with the active columns, and the μ at which each would leave."""
    for i in range(size):
        j, sign, end, slope = factor.active[i], factor.signs[i], factor.end[i], factor.slope[i]
        watch.columns[i], watch.events[i] = j, 0.0
        if sign * end * design.lengths[j] < -y_noise:
            watch.events[i] = end / slope if sign * slope < 0 else math.inf


@lean
def _entry_events(design: Design, watch: Watch, first: int, count: int, length: float) -> None:
    for place in range(first, count):
        j, a, b = watch.columns[place], watch.a[place], watch.b[place]
        room = design.weights[j] - math.copysign(1.0, a) * b
        event = abs(a) / room if room > 0 else math.inf
        watch.events[place] = event if abs(a) > design.noise[j] * length else 0.0


@lean
def _next_event(watch: Watch, count: int, mu: float) -> tuple[int, float]:
    """Its place in the list, and its μ, which is 0 if there is none."""
    best, latest = 0, 0.0
    for place in range(count):
        event = mu if watch.events[place] >= _SAME * mu else watch.events[place]
        if event > latest or (event == latest > 0 and watch.columns[place] < watch.columns[best]):
            best, latest = place, event
    return best, latest


@lean
def _log_knot(
    design: Design, factor: Factor, size: int, mu: float, y_noise: float, log: _Log, used: int
) -> tuple[int, float]:
    coef, t = factor.work[0], 0.0
    find_coefficients(design, factor, size, mu, coef)
    for i in range(size):
        j = factor.active[i]
        if factor.signs[i] * coef[i] * design.lengths[j] > y_noise:
            log.codes[used], log.values[used] = j, coef[i]
            used += 1
            t += design.weights[j] * abs(coef[i])
    return used, t


@lean
def _log_ties(
    design: Design, factor: Factor, size: int, watch: Watch, count: int, length: float, log: _Log, used: int
) -> int:
    p, start = len(design.weights), used
    for place in range(size, count):
        j, a, b = watch.columns[place], watch.a[place], watch.b[place]
        if abs(b) >= _TIED * design.weights[j] and abs(a) <= 100 * design.noise[j] * length:
            log.codes[used], log.values[used] = p + j, math.copysign(1.0, b)
            used += 1
    for i in range(size if used > start else 0):
        log.codes[used], log.values[used] = p + factor.active[i], factor.signs[i]
        used += 1
    return used
