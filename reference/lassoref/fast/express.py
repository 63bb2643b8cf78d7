"""The working-set method for a dense lasso with a short side, compiled whole.

At these sizes Python's share of a round would be most of it. One Cholesky factor lasts through all the
rounds, and new columns take the places of idle ones.
"""

import math

import numpy as np

from lassoref.fast.active_set import BATCH, advance
from lassoref.fast.columns import DenseColumns
from lassoref.fast.gap import SMALLEST_MU, measure, score
from lassoref.fast.scaled import Estimate, Scaled
from lassoref.fast.storage import Dense, gather_dense
from lassoref.fast.vectors import add, copy, dot, lean
from lassoref.kernels import kernel
from lassoref.problems.inputs import Floats, Indices

_NEAR = 0.85  # columns this near their bound are worth having


def suits(data: Scaled) -> bool:
    """Larger problems gain from coordinate descent, need chances for Ctrl-C, or would use much memory."""
    size = data.n * data.p
    if not data.is_dense or len(data.group_of) or len(data.memory[0]) != size:
        return False
    return size < 2**17 or (data.n <= 400 and data.p >= 6 * data.n and size < 2**24)


def solve_express(data: Scaled) -> Estimate:
    n, p = data.n, data.p
    batch = min(p, max(n // 3, 16), 64)
    room = min(p, n + n // 4 + batch)
    side = min(room, n + 2 * BATCH)
    floats, ints = np.zeros((14, room)), np.zeros((3, room), np.intp)
    c, residual, scores = data.first_correlations.copy(), data.target.copy(), np.empty(p)
    size = _rounds(
        data.memory,
        (data.target, data.root, data.basis, data.means, data.lengths, data.total),
        np.array(data.weights),
        (0.0, data.strength, data.tol) if data.is_ball else (data.strength / 2, math.inf, data.tol),
        (np.empty((room, n)), np.empty((batch, n)), np.empty((side, side)), np.empty((1, room))),
        DenseColumns(np.empty((room, room)), is_gram=True),
        (floats, ints, np.empty(batch * room + n), scores, np.empty(p, np.intp), np.zeros(4)),
        c,
        residual,
    )
    columns, values = ints[0, :size], floats[0, :size] * floats[1, :size]
    doubt = data.lengths * data.correlation_error(residual)
    dual_norm = score(data, c, doubt, scores)
    norm = float(np.abs(values) @ data.weights[columns])
    objective, gap, stretch = measure(data, columns, values, norm, residual, c, doubt, dual_norm)
    coef = np.zeros(p)
    coef[columns] = values * stretch
    return Estimate(coef, data.complete(coef), objective, gap, data.allowance(objective, gap))


@kernel(reorder=True)
def _rounds(
    X: Dense,
    data: tuple[Floats, Floats, Floats, Floats, Floats, float],
    weights: Floats,
    goal: tuple[float, float, float],
    matrices: tuple[Floats, Floats, Floats, Floats],
    model: DenseColumns,
    space: tuple[Floats, Indices, Floats, Floats, Indices, Floats],
    c: Floats,
    residual: Floats,
) -> int:
    """Leaves the residual and its correlations, and returns how many places of the working set are in use."""
    y, root, basis, means, lengths, total = data
    last_mu, radius, tol = goal
    rows, fresh, R, change = matrices
    gram = model.matrix
    floats, ints, spare, scores, chosen, state = space
    b, scale, w, signs, own_c, shifts, scales = (
        floats[0],
        floats[1],
        floats[2],
        floats[3],
        floats[4],
        floats[5],
        floats[6],
    )
    columns, active, places = ints[0], ints[1], ints[2]
    lines = X.flat.reshape((len(X.flat) // X.stride, X.stride))
    size, largest, mu, settled, target = np.int64(0), 0.0, math.inf, False, max(tol / 4, 1e-14)
    for _ in range(200):
        dual_norm = 0.0
        for j in range(len(c)):
            scores[j] = abs(c[j]) / weights[j] if weights[j] > 0 else 0.0
            if scores[j] > dual_norm:
                dual_norm = scores[j]
        largest = max(largest, dual_norm)
        for k in range(size):
            scores[columns[k]] = 0.0
        floor = max(last_mu, min(mu, dual_norm) / 8)
        if not settled or radius == math.inf:
            mu = floor
        count, worst = _select(scores, _NEAR * mu, min(len(fresh), 24 + size), chosen)
        violated = worst > mu * (1 + target)
        if dual_norm <= last_mu or (settled and not violated) or not floor > SMALLEST_MU * largest:
            break
        count, size = _find_places(count if violated else 0, size, own_c, w, signs, mu, places)
        for k in range(count):
            j = chosen[k]
            shifts[k] = means[j]
            scales[k] = 1 / (
                math.sqrt(max(lengths[j] ** 2 - total * means[j] ** 2, 1e-14 * lengths[j] ** 2)) + 1e-150
            )
        gather_dense(X, chosen[:count], shifts, scales, root, basis, fresh)
        for k in range(count):
            copy(fresh[k], rows[places[k]])
            columns[places[k]], scale[places[k]], w[places[k]] = (
                chosen[k],
                scales[k],
                weights[chosen[k]] * scales[k],
            )
        if count:
            cross = np.dot(fresh[:count], rows[:size].T, spare[: count * size].reshape((count, size)))
            for i in range(size):
                for k in range(count):
                    gram[places[k], i] = gram[i, places[k]] = cross[k, i]
        for k in range(size):
            own_c[k] = dot(rows[k], residual)
        state[1], state[2], state[3] = max(mu, floor), 0.0, math.inf
        settings = floor, radius, target, 1e-12, False
        stuck = not advance(
            model, own_c[:size], b[:size], w, R, active, signs, state, floats[7:], change, settings
        )
        mu = state[1]
        settled = mu > floor or floor == last_mu
        copy(y, residual)
        for k in range(size):
            if b[k] != 0:
                add(-b[k], rows[k], residual)
        for k in range(2 * len(basis)):
            add(-dot(basis[k % len(basis)], residual), basis[k % len(basis)], residual)
        weighted = spare[: len(y)]
        for i in range(len(y)):
            weighted[i] = residual[i] * root[i]
        if X.by_rows:
            np.dot(weighted, lines, c)
        else:
            np.dot(lines, weighted, c)
        if radius < math.inf:
            target = max(tol / 4 * min(1.0, dot(residual, residual) / (2 * mu * radius)), 1e-14)
        if stuck:
            break
    return int(size)


@lean
def _select(scores: Floats, least: float, wanted: int, chosen: Indices) -> tuple[int, float]:
    """Put up to `wanted` of the best scores above `least` in `chosen`. Returns their count and the best."""
    count, best = 0, 0.0
    for j in range(len(scores)):
        chosen[count] = j
        count += scores[j] > least
    filled = 0
    for k in range(count):  # insertion into a short sorted list
        j = chosen[k]
        if filled < wanted or scores[j] > scores[chosen[filled - 1]]:
            filled = min(filled + 1, wanted)
            i = filled - 1
            while i and scores[chosen[i - 1]] < scores[j]:
                chosen[i] = chosen[i - 1]
                i -= 1
            chosen[i] = j
    if filled:
        best = scores[chosen[0]]
    return filled, best


@lean
def _find_places(
    count: int, size: int, c: Floats, w: Floats, signs: Floats, mu: float, places: Indices
) -> tuple[int, int]:
    """Idle columns' places, then new ones, then any inactive column's. Returns their count and the size."""
    found, old = 0, size
    for k in range(old):
        if found < count and signs[k] == 0 and abs(c[k]) < _NEAR * mu * w[k]:
            places[found] = k
            found += 1
    while found < count and size < len(places):
        places[found] = size
        found, size = found + 1, size + 1
    for k in range(old):
        if found < count and signs[k] == 0 and abs(c[k]) >= _NEAR * mu * w[k]:
            places[found] = k
            found += 1
    return found, size
