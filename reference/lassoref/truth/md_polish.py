"""From a stalled float descent to a proved local minimum, by further descent in ball arithmetic.

Floats cannot see a row of weight exp(−10⁶), yet such a row can decide whether a point is a minimum.
"""

import math
from dataclasses import replace

import numpy as np
from flint import arb, ctx, fmpq

from lassoref.certificates import Undecided
from lassoref.certificates.arithmetic import Numbers, balls, exacts, objects, powers_of_two, precision
from lassoref.certificates.errors import NotProved, TooCoarse
from lassoref.certificates.linear import ball_times, dot, to_array, to_matrix
from lassoref.certificates.md_balls import (
    NEGLIGIBLE,
    BallLoss,
    Evaluation,
    design,
    length,
    penalties,
    rational_ends,
)
from lassoref.certificates.md_curvature import whitening
from lassoref.certificates.md_local import Box, MayDescend
from lassoref.certificates.md_proof import PRECISIONS, ProvedMinimum, prove_minimum, require_affordable, sharp
from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats, Indices
from lassoref.truth.md_descent import Scaled

_NEWTON_STEPS = 200
_EXACT_RANK = 100  # the most for which an exact elimination is quick


class Stalled(Undecided):
    """No minimum was proved. `box` is the lowest point that the descent reached."""

    def __init__(self, reason: object, box: Box | None = None) -> None:
        super().__init__(reason)
        self.box = box

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Undecided, self.args


def settle(scaled: Scaled, z: Floats, active: Indices) -> ProvedMinimum:
    """The minimum that descent reaches from z, which is zero outside its independent columns `active`."""
    if not np.isfinite(z).all():
        raise Stalled("the descent overflowed")
    return _settle(scaled, _unscaled(scaled, z, active))


def settle_without_floats(scaled: Scaled, z: Floats) -> ProvedMinimum:
    """The same from any z. Exactly dependent columns first hand their part of the fit to the others."""
    used = z != 0
    used[-1] |= scaled.problem.fit_intercept
    box = _unscaled(scaled, z, np.flatnonzero(used))
    Z = design(scaled.problem, box.columns[::-1])  # the intercept comes first, and so is kept
    if min(Z.shape) > _EXACT_RANK:
        if Z.shape[1] > len(Z):
            raise Stalled("the answer's columns are too many and too nearly dependent")
        return _settle(scaled, box)
    echelon, rank = to_matrix(exacts(Z)).rref()
    mixtures = to_array(echelon)[:rank]
    kept = box.columns[::-1][np.argmax(mixtures != 0, axis=1)]
    with precision(PRECISIONS[1]):
        centre = _middles(dot(mixtures, box.centre[::-1]))
        before, after = (
            sum(abs(values) * penalties(scaled.problem, columns), arb(0))
            for values, columns in ((box.centre, box.columns), (centre, kept))
        )
        if after > before * (1 + 1e-12):
            raise Stalled("the answer's columns depend on each other, some exactly and some nearly")
    return _settle(scaled, Box(kept, np.where(centre < 0, -1, 1).astype(object), centre, 0 * centre))


def _settle(scaled: Scaled, box: Box) -> ProvedMinimum:
    problem, level, failure = scaled.problem, 0, NotProved("the descent did not end")
    for _ in range(40 + 4 * min(problem.shape)):
        bits = PRECISIONS[level]
        with precision(bits):
            try:
                box, here = _newton(problem, box)
                objective = sharp(rational_ends((here.above_floor + here.loss.floor()).mid())[0], fmpq(0))
                return prove_minimum(problem, box, objective, here.loss)
            except MayDescend as slope:
                box = _resume(scaled, box, _enter(problem, box, slope))
            except NotProved as error:
                failure, level = error, level + 1
                if level == len(PRECISIONS):
                    break
            except Undecided as limit:
                if level:
                    raise Stalled(f"no local minimum was proved: {failure}, and then {limit}", box) from None
                require_affordable(problem, len(box.columns))  # else not even the box's value can be had
                raise Stalled(str(limit), box) from None
    raise Stalled(f"no local minimum was proved: {failure}", box)


def _unscaled(scaled: Scaled, z: Floats, active: Indices) -> Box:
    active = np.sort(active)
    with precision(PRECISIONS[0]):
        centre = balls(z[active]) * powers_of_two(-scaled.exponents[active])
        if scaled.problem.fit_intercept:
            centre[-1] += scaled.y_centre - sum(balls(scaled.x_centre[active[:-1]]) * centre[:-1], arb(0))
    return Box(active, np.where(z[active] < 0, -1, 1).astype(object), _middles(centre), 0 * centre)


def _resume(scaled: Scaled, before: Box, after: Box) -> Box:
    """Hand back to floats, which are quicker, if they can see the gain from `before` to `after`."""
    old, new = (_scaled(scaled, box) for box in (before, after))
    if scaled.value(new) < scaled.value(old) * (1 - 1e-6):
        z, active = scaled.descend(new)
        if scaled.value(z) <= scaled.value(new) * (1 + 1e-12):
            return _unscaled(scaled, z, active)
    return after


def _scaled(scaled: Scaled, box: Box) -> Floats:
    values = np.zeros(scaled.problem.shape[1] + 1)
    values[box.columns] = box.centre.astype(float)
    return scaled.point(values[:-1], values[-1])


def _newton(problem: MDLasso, box: Box) -> tuple[Box, Evaluation]:
    """Newton steps on the box's columns, dropping those that reach zero, until the box is tiny."""
    while True:
        require_affordable(problem, len(box.columns))
        box, here, leaving = _newton_on_columns(box, BallLoss(problem, box.columns))
        if leaving is None:
            return box, here
        box = _without(box, leaving)


def _newton_on_columns(box: Box, loss: BallLoss) -> tuple[Box, Evaluation, int | None]:
    slopes, here = box.signs * loss.penalties, loss.at(box.centre)
    T, before, slow_steps = None, None, 0
    for _ in range(_NEWTON_STEPS):
        if T is None:
            (T, curvatures), before = whitening(here), None
            spreads = 16 * objects(length(row) for row in to_array(T))
        downhill = -ball_times(T.transpose(), here.gradient + slopes)
        size, move, saddle = length(downhill), _middles(downhill), (curvatures < 0).any()
        box = replace(box, radii=_radii(size * spreads))
        near = not saddle and size * size < 1e-16 * loss.c.min(here.above_floor)
        if saddle:
            push = loss.c.sqrt().mid() / 16
            move[0] = move[0].max(push) if move[0] >= 0 else move[0].min(-push)
        elif all(box.radii * arb((1, ctx.prec // 2)) <= abs(box.centre)) or not 2 * length(move) > size:
            break
        elif before is not None and not size < before / 1024:
            slow_steps += near and not size < before / 2
            if slow_steps == 3:  # the centre has no more bits to give
                break
            T = None
            continue
        direction, before = _middles(ball_times(T, move)), size
        if near:
            # So near the end, a coefficient that tends to zero may be on either side of it.
            box = replace(box, centre=_middles(box.centre + direction))
            here = loss.at(box.centre)
            continue
        box, here, blocker = _line_search(box, here, direction)
        if blocker is not None:
            return box, here, blocker
        T = None if saddle else T
    else:
        raise TooCoarse("Newton's method did not converge")

    if not here.above_floor > size * size:  # a perfect fit, which is worth proving exactly if floats hold it
        floats = balls(box.centre.astype(float))
        if (there := loss.at(floats)).above_floor.is_zero():
            return replace(box, centre=floats, radii=0 * box.radii), there, None
    crossed = slopes * box.centre < 0
    if crossed.any():
        leaving = np.flatnonzero(crossed & (abs(box.centre) > box.radii))
        box = replace(box, centre=np.where(crossed, objects([arb(0)]), box.centre))
        if len(leaving):
            return box, here, int(leaving[0])
        here = loss.at(box.centre)
        box = replace(box, radii=_radii(length(ball_times(T.transpose(), here.gradient + slopes)) * spreads))
    return box, here, None


def _line_search(box: Box, here: Evaluation, direction: Numbers) -> tuple[Box, Evaluation, int | None]:
    for halvings in range(60):
        centre, blocker = _advance(box, box.signs * here.loss.penalties, direction, arb((1, -halvings)))
        there = here.loss.at(centre)
        if not there.above_floor > here.above_floor:
            return replace(box, centre=centre), there, blocker
    raise TooCoarse("Newton's method stalled")


def _enter(problem: MDLasso, box: Box, slope: MayDescend) -> Box:
    """Bring a column in along the line on which the heaviest rows keep their fit, by reweighting steps."""
    expansion, sign = slope.expansion, slope.sign
    box = Box(
        np.append(box.columns, expansion.column),
        np.append(box.signs, objects([sign])),
        np.append(box.centre, objects([arb(0)])),
        np.append(box.radii, objects([arb(0)])),
    )
    loss = BallLoss(problem, box.columns)
    slopes, line = box.signs * loss.penalties, sign * np.append(-expansion.mixture, objects([1]))
    cost, direction = arb(sum(slopes * line)), _middles(objects(map(arb, line)))
    change = objects(map(arb, sign * expansion.remainder))  # in the fitted values, for a step of 1
    for count in range(8):
        here = loss.at(box.centre)
        weight, pulls = sum(here.pi * change * change), here.pull * change
        step = ((sum(pulls) - cost) / weight).mid() if weight > 0 else arb("inf")
        if count == 0:
            if weight * loss.c + sum(pulls) * sum(pulls) < sum(pulls * change * here.r):
                # Even with no slope the line curves downwards, so its heaviest row is given a push.
                mover = int(
                    np.argmax(np.where(expansion.remainder != 0, objects(pi.mid() for pi in here.pi), -1))
                )
                step = max(step, (loss.c.sqrt() / (16 * abs(change[mover]))).mid())
            if not step > 0:
                break
        centre, blocker = _advance(box, slopes, direction if step > 0 else -direction, abs(step))
        box = replace(box, centre=centre)
        if blocker is not None:
            return _without(box, blocker)
    return box


def _advance(box: Box, slopes: Numbers, direction: Numbers, limit: arb) -> tuple[Numbers, int | None]:
    """Go `limit` times `direction`, or stop where a penalised entry reaches zero, and say which."""
    blocker = None
    for j in np.flatnonzero(slopes * direction < 0):
        distance = abs(box.centre[j] / direction[j]).mid()
        if distance < limit:
            blocker, limit = int(j), distance
    centre = _middles(box.centre + limit * direction) if limit < math.inf else box.centre.copy()
    centre[slopes * centre < 0] = arb(0)
    if blocker is not None:
        centre[blocker] = arb(0)
    return centre, blocker


def _without(box: Box, place: int) -> Box:
    return Box(*(np.delete(part, place) for part in (box.columns, box.signs, box.centre, box.radii)))


def _middles(values: Numbers) -> Numbers:
    """Unlike `reduction.middles` this drops what is negligible, which a witness could not write."""
    return objects(arb(0) if abs(value) < NEGLIGIBLE else value.mid() for value in values)


def _radii(sizes: Numbers) -> Numbers:
    return objects(map(_radius, sizes))


def _radius(size: arb) -> arb:
    """A power of two above `size`."""
    if not size.is_finite():
        raise TooCoarse("the gradient is unbounded")
    mantissa, exponent = size.upper().max(NEGLIGIBLE).upper().man_exp()
    return arb(0) if size.is_zero() else arb((1, exponent + mantissa.bit_length()))
