"""Carrying a float answer to a group problem to high precision, for the price of a few exact residuals."""

import numpy as np
from flint import arb, arb_mat

from lassoref.certificates.arithmetic import Numbers, balls
from lassoref.certificates.linear import ball_times, to_array, to_matrix
from lassoref.certificates.moments import ExactData
from lassoref.problems import Ball
from lassoref.problems.inputs import Floats
from lassoref.truth.reduction import Breakdown, middles

BITS = 256


def polish(data: ExactData, start: Floats) -> Numbers:
    """Solve the nonzero groups' conditions with one float Jacobian. Needs `precision(BITS)`."""
    problem, norm = data.problem, data.problem.norm
    is_ball = isinstance(problem, Ball)
    nonzero = (norm.sizes(start) > 0) & (norm.weights > 0)
    coef = np.full(len(start), arb(0))
    if not nonzero.any():
        return coef
    columns = np.flatnonzero((nonzero | (norm.weights == 0))[norm.block_of])
    moments = data.moments(columns)
    gram, target = to_matrix(moments.gram, arb_mat), balls(moments.target)
    groups, blocks = np.unique(norm.block_of[columns], return_inverse=True)
    weights, penalised = balls(norm.weights[groups]), nonzero[groups]

    def lengths(x: Numbers) -> Numbers:
        squares = np.full(len(groups), arb(0))
        np.add.at(squares, blocks, x * x)
        return np.where(penalised, middles(squares) ** 0.5, arb(1))

    def pulls(x: Numbers) -> Numbers:
        return target - ball_times(gram, x)

    x = balls(start[columns])
    sizes = lengths(x)
    normal = x * (weights / sizes)[blocks]
    level = arb(pulls(x) @ normal / (normal @ normal)).mid() if is_ball else arb(problem.strength) / 2

    # The Jacobian G + level·w/‖x_g‖·(I − uuᵀ), in units that give it a diagonal near one.
    stiffness = (level * weights / sizes)[blocks]
    diagonal = balls(moments.gram.diagonal()) + stiffness * (1 - (x / sizes[blocks]) ** 2 * penalised[blocks])
    if not level > 0:
        raise Breakdown
    scale = middles(np.where(diagonal > 0, diagonal, arb(1)) ** -0.5)
    radial = (x / sizes[blocks] * stiffness.astype(object) ** 0.5 * scale).astype(float)
    jacobian = (to_array(gram) * scale * scale[:, None]).astype(float)
    jacobian -= np.outer(radial, radial) * (blocks[:, None] == blocks)
    np.fill_diagonal(jacobian, 1 + 2.0**-44)
    length = (abs(normal * scale)).sum().mid()
    if is_ball:
        border = (normal * scale / length).astype(float)
        jacobian = np.block([[jacobian, border[:, None]], [border, 0.0]])
    try:
        inverse = np.linalg.inv(jacobian)
    except np.linalg.LinAlgError:
        raise Breakdown from None

    smallest = min(
        *(sizes[blocks] / scale)[penalised[blocks]], *(level * weights[blocks] * scale)[penalised[blocks]]
    )
    enough, before = smallest * arb(2) ** -100, arb("inf")
    while True:
        sizes = lengths(x)
        residual = (pulls(x) - level * x * (weights / sizes)[blocks]) * scale
        if is_ball:
            residual = np.append(residual, (problem.strength - weights @ sizes) / length)
        size = max(value.abs_upper() for value in residual)
        if size < enough:
            coef[columns] = x
            return coef
        step = inverse @ (residual / size).astype(float)
        if not (size < before / 4 and np.isfinite(step).all()):
            raise Breakdown
        x, before = middles(x + scale * size * balls(step[: len(x)])), size
        level = (level + size * step[-1] / length).mid() if is_ball else level
