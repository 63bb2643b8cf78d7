"""Among all lasso paths, the one whose coefficients have the least ℓ2 norm.

On a segment where dependent columns are tied, the minimisers are the points x + Nv ≥ 0, with x on the
homotopy's path and N a null space. The least of them is a piecewise-linear function of x.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lassoref.fast.homotopy import Knots
from lassoref.fast.reduction import Reduction, split_by_rank
from lassoref.problems.inputs import Floats, Indices

_SLACK = 1e-13  # the bounds x ≥ 0 are relaxed by about this share, so that they never meet degenerately
_SLIVER = 1e-9  # the most that μ and the coefficients change on a sliver, as a share
_SHORTEST = 1e-10  # share of a segment below which a piece is not looked for


class _Face(NamedTuple):
    """x + null·v has squared norm ‖v + pull·x − push‖², up to a constant."""

    null: Floats
    pull: Floats
    push: Floats


def least_norm(data: Reduction, weights: Floats, knots: Knots) -> tuple[Floats, Floats]:
    """The μ and the values of each knot, new ones included."""
    if not knots.ties.any():
        return knots.mus, knots.values
    block = data.columns(knots.columns)
    if (shared := _share_among_copies(data, weights, knots, block)) is not None:
        return knots.mus, shared
    mus, rows = [knots.mus[0]], [knots.values[0]]
    for k in _segments(knots, data.lengths[knots.columns]):
        tied = np.flatnonzero(knots.ties[k])
        columns = knots.columns[tied]
        scale = knots.ties[k, tied] / data.lengths[columns]  # from x to the reduced coefficients
        face = _face(data, weights, columns, block[:, tied], scale) if len(tied) else None
        if face is None:
            mus.append(knots.mus[k])
            rows.append(knots.values[k])
            continue
        start, end = np.maximum(knots.values[k - 1 : k + 1, tied] / scale, 0.0)
        for share, x in _pieces(face, start, end):
            mus.append((1 - share) * knots.mus[k - 1] + share * knots.mus[k])
            rows.append(np.zeros(len(knots.columns)))
            rows[-1][tied] = x * scale
    return np.append(mus[:-1], knots.mus[-1]), np.array(rows)


def _segments(knots: Knots, lengths: Floats) -> list[int]:
    """The last knot of each segment, but for the slivers that rounding makes among ties.

    It can part simultaneous events, or set one just short of μ = 0. The ties seen in between are not the true
    ones, so the sliver's end would be a minimiser but not the least, and would spoil the next segment too.
    """
    kept: list[int] = []
    for k in range(len(knots.mus) - 1, 0, -1):
        start, end = knots.values[k - 1 : k + 1] * lengths
        change, size = np.abs(end - start).max(), np.abs(end).max()
        if kept:
            sliver = knots.mus[k] > (1 - _SLIVER) * knots.mus[k - 1] and change <= _SLIVER * size
            sliver = sliver and knots.ties[kept[-1]].any()
        else:
            sliver = knots.mus[-1] == 0 and change < _SLACK * size
        if not sliver:
            kept.append(k)
    return kept[::-1]


def _share_among_copies(data: Reduction, weights: Floats, knots: Knots, block: Floats) -> Floats | None:
    """The usual case has a closed form: every tie is a multiple of a column that is in use."""
    if len(data.free):
        return None
    used = knots.values.any(axis=0)
    w, noise = weights[knots.columns], data.noise[knots.columns]
    lengths = np.linalg.norm(block, axis=0)
    cosines = (block / lengths).T @ (block[:, used] / lengths[used])
    nearest = np.argmax(np.abs(cosines), axis=1)
    original = np.flatnonzero(used)[nearest]
    multiple = np.sign(cosines[np.arange(len(w)), nearest]) * w / w[original]
    if (np.linalg.norm(block - block[:, original] * multiple, axis=0) > noise).any():
        return None
    in_use = (knots.values[1:] != 0) | (knots.values[:-1] != 0)
    if (original[used] != np.flatnonzero(used)).any() or ((knots.ties[1:] != 0) > in_use[:, original]).any():
        return None
    units = data.units[knots.columns]
    part = multiple * (units[original] / units) ** 2
    return knots.values[:, original] * part / np.bincount(original, part * multiple)[original]


def _face(data: Reduction, weights: Floats, columns: Indices, block: Floats, scale: Floats) -> _Face | None:
    null = split_by_rank(block * scale, data.noise[columns] * np.abs(scale))[2]
    if not null.size:
        return None
    null = null / np.linalg.norm(null, axis=0)
    cost = weights[columns] * np.abs(scale)
    if (np.abs(cost @ null) > 1e-11 * (cost @ np.abs(null))).any():  # only nearly tied: keep the ℓ1 norm
        null = null @ np.linalg.svd((cost @ null)[None])[2][1:].T
        if not null.size:
            return None
    # All coefficients in the user's units are metric·x − target.
    units = data.units / data.units[np.append(columns, data.free)].max()
    free = data.free_map * units[data.free, None]
    metric = np.vstack([np.diag(units[columns] * scale), free[:, columns] * scale])
    target = np.append(np.zeros(len(columns)), free[:, -1])
    Q, R = np.linalg.qr(metric @ null)
    return _Face(np.linalg.solve(R.T, null.T).T, Q.T @ metric, Q.T @ target)


def _pieces(face: _Face, start: Floats, end: Floats) -> Iterator[tuple[float, Floats]]:
    """The knots after `start`, each with its share of the way to `end`."""
    size = max(start.max(), end.max())
    slack = _SLACK * size * (1 + np.arange(len(start)) * 0.6180339887 % 1)
    ends = np.array([start, end]).T
    unbounded = ends - face.null @ (face.pull @ ends - face.push[:, None])
    found: list[tuple[float, Floats]] = []
    gaps = [(0.0, 1.0)]
    while gaps and len(found) < 20 * len(start):
        low, high = gaps.pop()
        middle = low + 0.4817 * (high - low)
        line, first, last = _piece(face.null, unbounded, slack, middle)
        found.append((min(last, high), line))
        gaps += [(a, b) for a, b in ((low, first), (last, high)) if b - a > _SHORTEST]
    found.sort(key=lambda piece: piece[0])
    for number, (share, line) in enumerate(found, 1):
        if number == len(found):
            share = 1.0
        elif np.abs(line - found[number][1]).max() <= 100 * _SLACK * size:
            continue
        x = line @ [1 - share, share]
        if not x.min() >= -1e-9 * size:
            raise ArithmeticError("the lasso path's tie-break is lost in rounding: rescale the tied columns")
        yield share, np.where(x > 30 * _SLACK * size, x, 0.0)


def _piece(null: Floats, unbounded: Floats, slack: Floats, share: float) -> tuple[Floats, float, float]:
    """The two ends of the line that the least point is on at `share`, and the shares where that holds."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(null, axis=1)
    movable = np.flatnonzero(lengths > 0)
    normals = null[movable] / lengths[movable, None]
    need = -(unbounded + slack[:, None])[movable] / lengths[movable, None]  # normals·v ≥ need
    here = need @ [1 - share, share]
    line, margins = unbounded, -need
    if here.max() > 0:
        # Lawson and Hanson's reduction of a least-distance problem to nonnegative least squares.
        system = np.vstack([normals.T, here / np.abs(here).max()])
        held = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(here))[0] > 0
        inverse = np.linalg.pinv(normals[held], rcond=1e-11)
        v = inverse @ need[held]
        margins = normals @ v - need
        margins[held] = inverse.T @ v  # the multipliers
        line = unbounded - null @ (inverse @ (unbounded[movable[held]] / lengths[movable[held], None]))
    now, slope = np.maximum(margins @ [1 - share, share], 0.0), margins[:, 1] - margins[:, 0]
    falling, rising = (margins[:, 1] < 0) & (slope < 0), (margins[:, 0] < 0) & (slope > 0)
    back = np.min(now[rising] / slope[rising], initial=1.0)
    ahead = np.min(now[falling] / -slope[falling], initial=1.0)
    return line, share - back, share + ahead
