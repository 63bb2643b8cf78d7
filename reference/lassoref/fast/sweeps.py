"""One pass of coordinate descent over single columns or over groups.

A miss is the share by which a correlation differs from what its bound μw asks. A zero block well inside its
bound sleeps until `drift`, the sum of the sweeps' misses, has grown by its slack.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lassoref.fast.columns import Columns, correlation, move, squared_length
from lassoref.fast.vectors import clear, dot, lean, lean_by_class
from lassoref.problems.inputs import Floats, Indices


class Singles(NamedTuple):
    bounds: Floats
    diagonal: Floats  # each column's squared length, or 0 until it is needed


class Groups(NamedTuple):
    bounds: Floats
    diagonal: Floats
    starts: Indices
    curvature: Floats  # the largest eigenvalue of each group's Gram matrix, or 0 until it is needed


Blocks = Any  # either of the two


@lean_by_class
def sweep(
    blocks: Singles,
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    moves: Floats,
    wake: Floats,
    drift: float,
    spare: tuple[Floats, Floats, Floats],
) -> float:
    """Update b and the state, put the steps in `moves`, and return the largest miss met."""
    bounds, diagonal, miss = blocks.bounds, blocks.diagonal, 0.0
    for j in range(len(b)):
        moves[j] = 0.0
        if wake[j] > drift and b[j] == 0:
            continue
        if not diagonal[j] > 0:
            diagonal[j] = max(squared_length(columns, j), 1e-14)
        pull, inverse, share = diagonal[j] * b[j] + c[j], 1 / diagonal[j], 1 / bounds[j]
        pull += correlation(columns, state, j)
        new = (pull - min(max(pull, -bounds[j]), bounds[j])) * inverse
        step = new - b[j]
        if step != 0:
            move(columns, state, j, step)
            b[j], moves[j], miss = new, step, max(miss, abs(step) * diagonal[j] * share)
        elif new == 0:
            wake[j] = drift + 1 - abs(pull) * share
    return miss


@sweep.register
def _(
    blocks: Groups,
    columns: Columns,
    c: Floats,
    state: Floats,
    b: Floats,
    moves: Floats,
    wake: Floats,
    drift: float,
    spare: tuple[Floats, Floats, Floats],
) -> float:
    (bounds, diagonal, starts, curvature), (pull, x, spare_state) = blocks, spare
    miss, cleared = 0.0, False
    for g in range(len(bounds)):
        first, last, size, squares = np.uintp(starts[g]), np.uintp(starts[g + 1]), 0.0, 0.0
        for j in range(first, last):
            moves[j], size = 0.0, size + b[j] * b[j]
        size = math.sqrt(size)
        if wake[g] > drift and not size:
            continue
        if bounds[g] < 0.5 * curvature[g] * size:
            # Far from zero a ridge penalty bounds the norm closely, and lets the columns move one by one.
            ridge = bounds[g] / size
            for j in range(first, last):
                slope = c[j] + correlation(columns, state, j) - ridge * b[j]
                moves[j], b[j] = b[j], b[j] + slope / (diagonal[j] + ridge)
                moves[j] = b[j] - moves[j]  # as rounded, so that the state keeps in step with b
                move(columns, state, j, moves[j])
                squares += slope * slope
            miss = max(miss, math.sqrt(squares) / bounds[g])
            continue
        for j in range(first, last):
            pull[j] = c[j] + correlation(columns, state, j)
            squares += pull[j] * pull[j]
        if not size and math.sqrt(squares) <= bounds[g]:
            wake[g] = drift + 1 - math.sqrt(squares) / bounds[g]
            continue
        if not curvature[g] > 0:
            if not cleared:
                clear(spare_state)
            curvature[g], cleared = _measure(columns, first, last, diagonal, spare_state, x, moves), True
        length = squares = 0.0
        for j in range(first, last):  # a proximal gradient step
            pull[j] += curvature[g] * b[j]
            length += pull[j] * pull[j]
        length = math.sqrt(length)
        shrink = (length - bounds[g]) / (length * curvature[g]) if length > bounds[g] else 0.0
        for j in range(first, last):
            moves[j] = shrink * pull[j] - b[j]
            move(columns, state, j, moves[j])
            b[j], squares = shrink * pull[j], squares + moves[j] * moves[j]
        miss = max(miss, math.sqrt(squares) * curvature[g] / bounds[g])
    return miss


@lean
def _measure(
    columns: Columns, first: int, last: int, diagonal: Floats, state: Floats, x: Floats, image: Floats
) -> float:
    """Fill in a group's diagonal, and find its curvature by power iteration. Half of that would do.

    `state` starts and ends as zeros.
    """
    length = 0.0
    for j in range(first, last):
        x[j], image[j], diagonal[j] = 0.0, 0.4 + j * 0.6180339887 % 1, max(squared_length(columns, j), 0.0)
        length += image[j] * image[j]
    length = math.sqrt(length)
    for _ in range(1 if last - first == 1 else 3 if last - first < 30 else 5):
        for j in range(first, last):
            move(columns, state, j, x[j] - image[j] / length)
            x[j] = image[j] / length
        for j in range(first, last):
            image[j] = correlation(columns, state, j)
        length = math.sqrt(dot(image[first:last], image[first:last])) + 1e-14
    for j in range(first, last):
        move(columns, state, j, x[j])
    return length


@lean_by_class
def compare_penalties(blocks: Singles, old: Floats, new: Floats) -> tuple[float, float]:
    """Σ bound·size at `old`, and how much greater it is at `new`."""
    total = change = 0.0
    for j in range(len(old)):
        total += blocks.bounds[j] * abs(old[j])
        change += blocks.bounds[j] * (abs(new[j]) - abs(old[j]))
    return total, change


@compare_penalties.register
def _(blocks: Groups, old: Floats, new: Floats) -> tuple[float, float]:
    total = change = 0.0
    for g in range(len(blocks.bounds)):
        before, after = (
            old[blocks.starts[g] : blocks.starts[g + 1]],
            new[blocks.starts[g] : blocks.starts[g + 1]],
        )
        size = math.sqrt(dot(before, before))
        total += blocks.bounds[g] * size
        change += blocks.bounds[g] * (math.sqrt(dot(after, after)) - size)
    return total, change
