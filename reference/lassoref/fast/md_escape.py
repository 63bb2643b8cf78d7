"""Leaving a stationary point of the MD-Lasso that is not a minimum: a saddle, or a plateau."""

from collections.abc import Iterator

import numpy as np

from lassoref.fast.md_block import State
from lassoref.fast.md_curvature import FLAT, Spectrum, convex_step
from lassoref.problems.inputs import Floats, Indices

TIE = 1e-7  # a zero coefficient whose gradient is this near its penalty may move at no first-order cost
_MOST_TRIED = 16  # directions of one kind
_LENGTHS = 2.0 ** np.arange(-12, 2)  # of a move in the residuals, in units of √c


def escape(state: State, convex: bool) -> State | None:
    """A lower point, if descent can go on from here. `convex` says that the face's Hessian is positive."""
    penalty = state.block.penalty
    tied = np.flatnonzero(
        (state.point == 0) & (penalty > 0) & (np.abs(state.gradient) >= (1 - TIE) * penalty)
    )
    if convex and not len(tied):
        return None
    for trial in _trials(state, tied):
        if trial.value + trial.noise < state.value - state.noise:
            return trial
    return None


def _trials(state: State, tied: Indices) -> Iterator[State]:
    face = np.concatenate([state.face, tied])
    if convex_step(state, face) is not None:
        return
    spectrum = Spectrum(state, face)
    yield from _across_plateau(state, face, spectrum)
    flat = spectrum.directions[:, spectrum.curvatures < FLAT].T[:_MOST_TRIED]
    # Where several directions are flat, the fall may lie between them.
    mixed = np.random.default_rng(0).normal(size=(_MOST_TRIED * (len(flat) > 1), len(flat))) @ flat
    for direction in (*flat, *mixed):
        yield from _along(state, face, direction)
    if len(flat) and len(tied):
        yield from _within_signs(state, face, spectrum, len(tied))


def _along(state: State, face: Indices, direction: Floats) -> Iterator[State]:
    """The lowest of many moves either way along `direction`."""
    change = state.block.X[:, face] @ direction
    unit = np.sqrt(state.block.problem.c)
    # Lengths set by the weighted rows, and by the row that moves most, which may weigh next to nothing.
    lengths = np.concatenate([_LENGTHS, 8 * _LENGTHS[-6:] / np.abs(change).max()]) * unit
    trials = (state.moved(face, length * direction) for length in (*lengths, *-lengths))
    yield min(trials, key=lambda trial: trial.value + trial.noise)


def _within_signs(state: State, face: Indices, spectrum: Spectrum, ties: int) -> Iterator[State]:
    """A tied coefficient is free to move one way only: seek negative curvature within that cone."""
    signs = -np.sign(state.gradient[face[-ties:]])
    subsets = [np.eye(1, ties, index, dtype=bool)[0] for index in range(min(ties, 4 * _MOST_TRIED))]
    for direction in spectrum.directions[:, spectrum.curvatures < FLAT].T[:_MOST_TRIED]:
        subsets += [direction[-ties:] * signs > 0, direction[-ties:] * signs < 0]
    for subset in subsets:
        kept = np.concatenate([face[:-ties], face[-ties:][subset]])
        if len(kept):
            smaller = Spectrum(state, kept)
            if len(smaller.curvatures) and smaller.curvatures[0] < FLAT:
                yield from _along(state, kept, smaller.directions[:, 0])


def _across_plateau(state: State, face: Indices, spectrum: Spectrum) -> Iterator[State]:
    """Fit a row whose weight has underflowed, by a move that no other row sees.

    In exact arithmetic the objective falls all the way there, though too gently for floats to notice.
    """
    rows = state.block.problem.loss.rows
    lost = rows[state.pi[rows] < 1e-12]
    scaled = spectrum.X[lost] / spectrum.scale
    unseen = spectrum.unseen(scaled)
    movable = np.flatnonzero(np.linalg.norm(unseen, axis=1) > 1e-12 * np.linalg.norm(scaled, axis=1))
    for index in movable[np.argsort(np.abs(state.residual[lost[movable]]))][:_MOST_TRIED]:
        move = unseen[index] * (state.residual[lost[index]] / (unseen[index] @ scaled[index]))
        yield state.moved(face, move / spectrum.scale)
