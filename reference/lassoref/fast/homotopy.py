"""One exact lasso path of a reduced problem, by updating a QR factorisation of the active columns.

With μ = lam/2, active columns QᵀR and z = R⁻ᵀ(signs·w), a segment has coefficients R⁻¹(Qy − μz), residual
r + μu and correlations a + μb. All are computed afresh on each segment, so errors do not pile up. A column
in the span of the active ones has a = 0 and never enters. Simultaneous events are taken in column order,
which is Murty's rule and cannot cycle.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lassoref.fast.path_factor import Design, Factor, correlate, enter, leave, orthogonalise, prepare_entry
from lassoref.fast.reduction import Reduction
from lassoref.fast.vectors import (
    add,
    clear,
    copy,
    dot,
    lean,
    solve_upper,
)
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

_SAME = 1 - 2e-14  # events this close are simultaneous
_TIED = 1 - 1e-9  # a correlation this near its bound may be tied; the tie-break looks closer
_RUNNING, _DONE, _STUCK = 0, 1, 2


class Knots(NamedTuple):
    mus: Floats
    columns: Indices  # those that are active or tied somewhere
    values: Floats  # a row for each knot, on `columns`
    ties: (
        Floats  # for a segment with ties, in the row of its last knot: the signs of all columns at the bound
    )


def follow(data: Reduction, weights: Floats, last_mu: float = 0.0, last_t: float = math.inf) -> Knots:
    """The knots from the largest μ down to `last_mu`, or to the first whose norm reaches `last_t`."""
    Z = data.matrix
    m, p = Z.shape
    common = np.ascontiguousarray(data.basis), weights, data.lengths, data.noise
    if sparse.issparse(Z):
        design = Design(
            np.empty((0, 0)), Z.data, Z.indices.astype(np.intp), Z.indptr.astype(np.intp), *common
        )
    else:
        design = Design(Z, np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp), *common)
    room = min(m, p) + 1
    signs, q, z = np.zeros((3, room))
    Q, R, active = np.empty((room, m)), np.empty((room, room)), np.empty(room, np.intp)
    factor = Factor(Q, R, active, signs, q, z, data.y.copy(), np.zeros(m))
    state = np.array([math.inf, 0.0, 0.0, math.inf])  # μ, size, steps at this μ, ‖r‖ when last projected
    steps = int(np.clip(2e8 // (Z.size + 4 * m * room), 1, 4 * room))  # Ctrl-C is seen between calls
    log = np.empty((3, min(steps * room, 2**16) + 2 * (p + room)))
    scratch = np.empty((6, max(p, room)))
    mus, entries, count, status = [], [], 0, _RUNNING
    while status == _RUNNING:
        found = np.empty(steps)
        status, knots, used = _advance(
            design, factor, state, data.y_noise, float(last_mu), float(last_t), found, log, count, scratch
        )
        mus.append(found[:knots])
        entries.append(log[:, :used].copy())
        count += knots
    if status == _STUCK:
        raise ArithmeticError("the lasso path cannot be followed: rounding hides which columns are tied")
    knot, code, value = np.concatenate(entries, axis=1)
    is_tie, column = np.divmod(code.astype(np.intp), p)
    seen = np.zeros(p, bool)
    seen[column] = True
    tables = np.zeros((2, count, np.count_nonzero(seen)))
    tables[is_tie, knot.astype(np.intp), (np.cumsum(seen) - 1)[column]] = value
    return Knots(np.concatenate(mus), np.flatnonzero(seen), *tables)


@kernel
def _advance(
    design: Design,
    factor: Factor,
    state: Floats,
    y_noise: float,
    last_mu: float,
    last_t: float,
    mus: Floats,
    log: Floats,
    first: int,
    scratch: Floats,
) -> tuple[int, int, int]:
    """Take some steps. `log` gets (knot, column, coefficient) and (knot, p + column, sign of a tie)."""
    p = len(design.weights)
    a, b, events, work, sines = scratch[0, :p], scratch[1, :p], scratch[2, :p], scratch[3], scratch[4]
    mu, size, knots, used, status = state[0], int(state[1]), 0, np.int64(0), _RUNNING
    for _ in range(len(mus)):
        if status != _RUNNING or used + 2 * (p + size) > log.shape[1]:
            break
        length = math.sqrt(dot(factor.r, factor.r))
        if length < 0.25 * state[3]:
            orthogonalise(design.basis, factor.Q, size, factor.r, work)
            state[3] = length
        if length <= y_noise:
            clear(factor.r)
        correlate(design, factor.r, factor.u, a, b)
        for i in range(size):
            a[factor.active[i]] = b[factor.active[i]] = 0.0
        tied = _entry_events(design, a, b, length, events)
        _exit_events(design, factor, size, y_noise, events, work, sines)
        while True:
            column, event = _next_event(events, mu)
            place = -1
            for i in range(size):
                if factor.active[i] == column:
                    place = i
            if event <= last_mu or place >= 0 or prepare_entry(design, factor, size, column, y_noise, work):
                break
            a[column] = events[column] = 0.0
            tied += 1
        if event <= last_mu:
            event, status = last_mu, _DONE
        moved = event < mu
        mu = event
        if moved and tied:
            used = _log_ties(design, factor, size, a, b, length, log, used, first + knots)
        # A knot is computed on the smaller of its two active sets, where its zero is exact.
        if status == _RUNNING and place >= 0:
            leave(factor, size, place, work, sines)
            size -= 1
            state[3] = max(state[3], math.sqrt(dot(factor.r, factor.r)))
        if moved:
            used, t = _log_knot(design, factor, size, mu, y_noise, work, log, used, first + knots)
            mus[knots] = mu
            knots += 1
            if t >= last_t:
                status = _DONE
        if status == _RUNNING and place < 0:
            enter(factor, size, column, math.copysign(1.0, a[column]), design.weights[column])
            size += 1
        state[2] = 0.0 if moved else state[2] + 1
        if state[2] > 1000 + 100 * p:
            status = _STUCK
    state[0], state[1] = mu, size
    return status, knots, int(used)


@lean
def _entry_events(design: Design, a: Floats, b: Floats, length: float, events: Floats) -> int:
    """The μ at which each column would enter, and how many may stay at their bound."""
    weights, noise, tied = design.weights, design.noise, 0
    for j in range(len(a)):
        room = weights[j] - (b[j] if a[j] > 0 else -b[j])
        event = abs(a[j]) / room if room > 0 else math.inf
        real = abs(a[j]) > noise[j] * length
        events[j] = event if real else 0.0
        tied += (abs(b[j]) >= _TIED * weights[j]) & (abs(a[j]) <= 100 * noise[j] * length)
    return tied


@lean
def _exit_events(
    design: Design, factor: Factor, size: int, y_noise: float, events: Floats, end: Floats, slope: Floats
) -> None:
    copy(factor.q[:size], end)
    copy(factor.z[:size], slope)
    solve_upper(factor.R, size, end)
    solve_upper(factor.R, size, slope)
    for i in range(size):
        j, sign = factor.active[i], factor.signs[i]
        if sign * end[i] * design.lengths[j] < -y_noise:
            events[j] = end[i] / slope[i] if sign * slope[i] < 0 else math.inf


@lean
def _next_event(events: Floats, mu: float) -> tuple[int, float]:
    column, best = -1, 0.0
    for j in range(len(events)):
        if events[j] > best:
            column, best = j, events[j]
            if best >= _SAME * mu:
                return column, mu
    return column, best


@lean
def _log_knot(
    design: Design,
    factor: Factor,
    size: int,
    mu: float,
    y_noise: float,
    coef: Floats,
    log: Floats,
    used: int,
    knot: int,
) -> tuple[int, float]:
    copy(factor.q[:size], coef)
    add(-mu, factor.z[:size], coef)
    solve_upper(factor.R, size, coef)
    t = 0.0
    for i in range(size):
        j = factor.active[i]
        if factor.signs[i] * coef[i] * design.lengths[j] > y_noise:
            log[0, used], log[1, used], log[2, used] = knot, j, coef[i]
            used += 1
            t += design.weights[j] * abs(coef[i])
    return used, t


@lean
def _log_ties(
    design: Design,
    factor: Factor,
    size: int,
    a: Floats,
    b: Floats,
    length: float,
    log: Floats,
    used: int,
    knot: int,
) -> int:
    p, start = len(a), used
    for j in range(p):
        noise = design.noise[j]
        if abs(b[j]) >= _TIED * design.weights[j] and noise < math.inf and abs(a[j]) <= 100 * noise * length:
            log[0, used], log[1, used], log[2, used] = knot, p + j, math.copysign(1.0, b[j])
            used += 1
    for i in range(size if used > start else 0):
        log[0, used], log[1, used], log[2, used] = knot, p + factor.active[i], factor.signs[i]
        used += 1
    return used
