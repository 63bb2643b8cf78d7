"""The proof for Lasso and LassoBall. The witness is a support with signs; docs/proofs.md has the argument.

With G the Gram matrix and push = w·signs/2 on the support, the answer is β = G⁺target − μ·G⁺push. It must
minimise, in turn, the objective, then Σw|β|, then ‖β‖₂.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import Number, Numbers, ends, exact, exacts, round_down, sign
from lassoref.certificates.errors import NotProved
from lassoref.certificates.linear import System, cheapest_proof, dot, nonsingular
from lassoref.certificates.moments import ExactData, not_cleared
from lassoref.certificates.solution import Solution, Witness, exact_solution
from lassoref.certificates.uniqueness import is_only_point
from lassoref.certificates.witness import read_list, read_support
from lassoref.problems import Ball
from lassoref.problems.columns import batches
from lassoref.problems.inputs import Indices


def prove_lasso(data: ExactData, witness: Witness) -> Solution:
    support = read_support(data.problem, witness)
    signs = np.zeros(data.problem.shape[1], np.intp)
    signs[support] = read_list(witness, "signs", len(support), lambda s: type(s) is int and s in (-1, 1))
    active = np.union1d(support, data.unpenalised)
    return cheapest_proof(lambda system: _prove(data, witness, active, signs, system), len(active), [320])


@dataclass(frozen=True)
class _Candidate:
    """The point that is stationary on the active columns."""

    active: Indices
    system: System
    push: Numbers
    slope: Numbers  # −dβ/dμ
    multiplier: Number
    coef: Numbers
    loss: Number
    binding: bool  # a ball with μ > 0
    room: bool  # neither the penalty nor the ball has any effect nearby


@dataclass(frozen=True)
class _Tie:
    """An inactive column whose condition holds with equality."""

    column: int
    sign: int
    gram_row: Numbers


def _prove(
    data: ExactData, witness: Witness, active: Indices, signs: Indices, kind: type[System]
) -> Solution:
    problem = data.problem
    point = _candidate(data, active, signs[active], kind)
    intercept = data.moments(active).intercept(point.coef)
    directions = np.array([sign(value) for value in point.coef], np.intp)
    if (directions * signs[active] < 0).any():
        raise NotProved("a coefficient does not have the sign that the witness gives it")

    no_radius = isinstance(problem, Ball) and problem.strength == 0
    if no_radius and signs.any():
        raise NotProved("a ball of radius zero has no penalised support")
    ties = [] if no_radius else _inactive_ties(data, point)

    if point.room and not no_radius:
        unique = point.system.nonsingular and _full_rank(data, active)
    else:
        unique = point.system.nonsingular and not ties
        if not unique:
            face = np.append(active, [tie.column for tie in ties]).astype(np.intp)
            one_way = np.append(signs[active] * (directions == 0), [tie.sign for tie in ties]).astype(np.intp)
            unique = is_only_point(data.moments(face).gram, one_way)
    if ties and not unique:
        _require_least_length(data, point, ties)

    penalty = 0 if isinstance(problem, Ball) else point.multiplier * 2 * (point.push @ point.coef)
    value = point.loss + penalty
    return exact_solution(problem, active, point.coef, intercept, value, unique, point.multiplier, witness)


def _candidate(data: ExactData, active: Indices, signs: Indices, kind: type[System]) -> _Candidate:
    problem, moments = data.problem, data.moments(active)
    system = kind(moments.gram)
    push = exacts(problem.norm.weights[active] * signs) / 2
    fit, slope = system.solve(moments.target), system.solve(push)
    strength = exact(problem.strength)
    if isinstance(problem, Ball):
        overshoot = 2 * (push @ fit) - strength
        binding, room = sign(overshoot) > 0, sign(overshoot) < 0
        multiplier = overshoot / (2 * (push @ slope)) if binding else fmpq(0)
    else:
        binding, room, multiplier = False, strength == 0, strength
    # As many independent columns as dimensions fit y exactly, which balls alone could not show.
    interpolates = system.nonsingular and len(active) == data.rank_limit
    least_loss = fmpq(0) if interpolates else moments.yy - moments.target @ fit
    loss = least_loss if multiplier == 0 else least_loss + multiplier * multiplier * (push @ slope)
    return _Candidate(active, system, push, slope, multiplier, fit - multiplier * slope, loss, binding, room)


def _inactive_ties(data: ExactData, point: _Candidate) -> list[_Tie]:
    """Prove |Xⱼᵀr| ≤ μwⱼ/2 off the support and, if μ = 0, also |XⱼᵀX·slope| ≤ wⱼ/2."""
    weights, moments = data.problem.norm.weights, data.moments(point.active)
    vanishing = sign(point.multiplier) == 0
    if vanishing and point.loss == 0:  # r = 0, so only the second condition is in question
        bounds = data.correlation_bounds(point.active, point.slope, -(moments.means @ point.slope), y_times=0)
        level = 0.5
    else:
        bounds = data.correlation_bounds(point.active, point.coef, moments.intercept(point.coef))
        level = round_down(ends(point.multiplier)[0] / 2)
    doubtful = not_cleared(bounds, level, weights)
    doubtful = doubtful[~np.isin(doubtful, point.active, kind="table")]

    ties = []
    for columns in batches(doubtful):
        gram, target = data.cross_moments(columns, point.active)
        pulls, limits = target - dot(gram, point.coef), exacts(weights[columns]) / 2
        if not vanishing:
            limits = limits * point.multiplier
        else:
            if not point.loss == 0:  # noqa: SIM201 (for balls, != means "certainly different")
                _require_within(columns, pulls, limits * 0)
            pulls = dot(gram, point.slope)
        tied = _require_within(columns, pulls, limits)
        ties += [_Tie(columns[i], sign(pulls[i]), gram[i]) for i in tied]
    return ties


def _require_within(columns: Indices, pulls: Numbers, limits: Numbers) -> Indices:
    """Prove |pulls| ≤ limits, and return the positions of equality."""
    excess = abs(pulls) - limits
    signs = np.array([sign(value) for value in excess])
    if (signs > 0).any():
        worst = columns[sorted(np.flatnonzero(signs > 0), key=lambda i: -excess[i])]
        raise NotProved(f"column {worst[0]} violates its optimality condition", worst)
    return np.flatnonzero(signs == 0)


def _require_least_length(data: ExactData, point: _Candidate, ties: list[_Tie]) -> None:
    """Prove that no tied column can take a share that shortens β. Here β = G·z on the support."""
    z = point.system.solve(point.coef)
    gram = np.array([tie.gram_row * tie.sign for tie in ties], object).reshape(len(ties), len(z))
    gains = dot(gram, z)
    columns = np.array([tie.column for tie in ties])
    if point.binding:  # any multiple of the constraint Σw|β| = t may be added; this one is the search's
        half_weights = exacts(data.problem.norm.weights[columns]) / 2
        gains = gains - (point.push @ z) / (point.push @ point.slope) * (
            dot(gram, point.slope) - half_weights
        )
    shortening = [column for column, gain in zip(columns, gains, strict=True) if sign(gain) > 0]
    if shortening:
        raise NotProved(f"column {shortening[0]} may give a shorter minimiser", shortening)


def _full_rank(data: ExactData, independent: Indices) -> bool:
    columns = data.problem.shape[1]
    if len(independent) == columns or columns > data.rank_limit:
        return len(independent) == columns
    return nonsingular(data.moments(np.arange(columns)).gram)
