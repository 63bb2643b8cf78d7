"""Newton's method for the MD-Lasso with the signs held, dropping each coefficient that reaches zero."""

import numpy as np

from lassoref.fast.md_block import State
from lassoref.fast.md_curvature import Spectrum, convex_step
from lassoref.problems.inputs import Floats

_FAINT = 1e-9  # a slope below this share of the penalty is of no consequence
_MOST_ENTERED = 8
_PATIENCE = 3  # steps in a row that may gain nothing beyond rounding


def newton(state: State, tol: float) -> tuple[State, float, bool]:
    """The point reached, the share of its value that one more step promises, and whether it is convex."""
    idle, promise, convex = 0, np.inf, False
    for _ in range(100 + 2 * len(state.face)):
        face = state.face
        if not len(face):
            return state, 0.0, True
        step = convex_step(state, face)
        convex = step is not None
        if step is None:
            spectrum = Spectrum(state, face)
            thinner = _slide(state, spectrum)
            if thinner is not state and thinner.value <= state.value + state.noise:
                state, promise = thinner, np.inf
                continue
            step = spectrum.step(state.slope[face])
        gain = -float(state.slope[face] @ step) / 2
        promise = 0.0 if gain <= state.noise else gain / max(state.value, gain)
        if idle == _PATIENCE or max(promise, state.violations[face].max()) <= tol:
            return _sharpen(state, step, tol), promise, convex
        better = _search(state, step)
        if better is state:
            break
        gained = better.value < state.value - state.noise or len(better.face) < len(face)
        state, idle = better, 0 if gained else idle + 1
    return state, promise, convex


def enter(state: State, tol: float) -> State | None:
    """A lower point with one more coefficient, whose pull was too faint for coordinate descent."""
    waiting = np.flatnonzero((state.point == 0) & (np.abs(state.slope) > _FAINT * state.block.penalty))
    waiting = waiting[state.block.penalty[waiting] > 0]
    for column in waiting[np.argsort(-np.abs(state.slope[waiting]))][:_MOST_ENTERED]:
        trial = newton(state.moved(np.array([column]), -1e-300 * np.sign(state.slope[[column]])), tol)[0]
        if trial.value + trial.noise < state.value - state.noise:
            return trial
    return None


def _sharpen(state: State, step: Floats, tol: float) -> State:
    """Take a last, tiny step in the residual itself, where it is not rounded away.

    On columns with a large common part, an ulp in a coefficient shifts every gradient by more than the
    penalty, which hides the columns that should enter.
    """
    block, face = state.block, state.face
    if np.abs(state.slope[face]).max() <= _FAINT * block.penalty.min(where=block.penalty > 0, initial=np.inf):
        return state
    change = block.X[:, face] @ step
    slack = 4 * max(tol * state.value, state.noise)
    if (
        not state.pi * change @ change <= slack
        or _reach(state.point[face], step, block.penalty[face]).min() <= 1
    ):
        return state
    sharper = State(block, state.moved(face, step).point, state.residual - change)
    return sharper if abs(sharper.value - state.value) <= slack else state


def _reach(point: Floats, step: Floats, penalty: Floats) -> Floats:
    """The multiple of `step` at which each penalised coefficient reaches zero."""
    return np.where((np.sign(point) * step < 0) & (penalty > 0), -point / step, np.inf)


def _search(state: State, step: Floats) -> State:
    """Backtrack along `step`, holding at zero the coefficients that would change sign."""
    face = state.face
    point = state.point[face]
    reach = _reach(point, step, state.block.penalty[face])
    first = float(reach.min())
    # Beyond the first zero the path bends, and may well rise; up to there it is known to fall at first.
    bent = [length for length in (1.0, 0.5, 0.25, 0.1) if length > first]
    for length in [*bent, *(min(first, 1.0) * 0.5 ** np.arange(50))]:
        trial = state.moved(face, np.where(reach <= length, -point, length * step))
        if trial.value <= state.value + (state.noise if length <= first else -state.noise):
            return trial
    return state


def _slide(state: State, spectrum: Spectrum) -> State:
    """Lower the penalty along moves that the loss cannot see, each of which ends by zeroing a coefficient."""
    face, span = state.face, spectrum.span
    spare = len(face) - span.shape[1]
    penalty = state.block.penalty[face] / spectrum.scale
    if not spare or not penalty.any():
        return state
    point = state.point[face] * spectrum.scale
    held = np.zeros((spare, len(face)))  # with `span`, an orthonormal basis of what may no longer move
    dropped = np.zeros(len(face), bool)

    def free(vector: Floats, count: int) -> Floats:
        for _ in range(2):
            vector = vector - span @ (vector @ span) - held[:count] @ vector @ held[:count]
        return np.where(dropped, 0.0, vector)

    for count in range(spare):
        slope = penalty * np.sign(point)
        step = -free(slope, count)
        # Two projections leave rounding of about 1e-32 of the slope, which points nowhere in particular.
        step[np.abs(step) <= max(1e-14 * np.abs(step).max(), 1e-24 * np.abs(slope).max())] = 0.0
        reach = _reach(point, step, penalty)
        first = int(np.argmin(reach))
        if not -slope @ step > 1e-12 * (np.abs(slope) @ np.abs(step)) or reach[first] == np.inf:
            break
        point += reach[first] * step
        point[first] = 0.0
        axis = free(np.eye(1, len(face), first)[0], count)
        held[count], dropped[first] = axis / np.linalg.norm(axis), True
    if not dropped.any():
        return state
    return state.moved(face, point / spectrum.scale - state.point[face])
