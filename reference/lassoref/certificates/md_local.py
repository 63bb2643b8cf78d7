"""The proof that a box holds a local minimiser of the MD-Lasso. docs/md-lasso.md gives the argument."""

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from lassoref.certificates.arithmetic import Numbers, exacts, objects, precision
from lassoref.certificates.errors import NotProved, TooCoarse
from lassoref.certificates.linear import (
    ball_times,
    dot,
    independent_columns,
    require_solvable,
    to_array,
    to_matrix,
)
from lassoref.certificates.md_balls import BallLoss, Evaluation, design, length, penalties
from lassoref.certificates.md_curvature import proved_whitening
from lassoref.problems import MDLasso
from lassoref.problems.columns import batches
from lassoref.problems.inputs import Indices

_TINY = 2.0**-1000
_COLUMNS_AT_ONCE = 64
_GUARD_BITS = 64


@dataclass(frozen=True, eq=False)
class Box:
    """Coefficients within `radii` of `centre` on `columns`, and zero elsewhere."""

    columns: Indices
    signs: Numbers  # ±1: the penalty's slope on each column is its sign times lam·wⱼ
    centre: Numbers  # these two are balls of no width
    radii: Numbers

    def balls(self) -> Numbers:
        return self.centre + self.radii * arb(0, 1)


@dataclass(frozen=True, eq=False)
class Expansion:
    """A column outside the box, exactly, as Z·mixture + remainder."""

    column: int
    mixture: Numbers
    remainder: Numbers


class MayDescend(NotProved):
    """The objective was not proved to rise when a column enters with the given sign."""

    def __init__(self, expansion: Expansion, sign: int) -> None:
        super().__init__(f"column {expansion.column} may lower the objective", [expansion.column])
        self.expansion, self.sign = expansion, sign


@dataclass(frozen=True, eq=False)
class LocalMinimum:
    box: Box
    inside: Evaluation  # over the box, and so at the minimiser
    ties: list[Expansion]  # columns that can stand in for others at no cost


def prove_local(problem: MDLasso, box: Box, loss: BallLoss) -> LocalMinimum:
    inside = loss.at(box.balls())
    _require_minimiser_on_columns(box, loss, inside)
    ties = []
    for columns in _doubtful_columns(problem, box, inside):
        for expansion, penalty in zip(
            _expand(problem, columns, inside), penalties(problem, columns), strict=True
        ):
            if _is_tied(expansion, penalty, box, inside):
                ties.append(expansion)
    return LocalMinimum(box, inside, ties)


def _require_minimiser_on_columns(box: Box, loss: BallLoss, inside: Evaluation) -> None:
    """In the coordinates z = centre + Tu, curvature ≥ ½ puts a minimiser within 2‖Tᵀv‖ of u = 0."""
    if not all(box.signs * box.centre * loss.penalties >= 0):
        raise NotProved("a coefficient does not have its stated sign")
    T = proved_whitening(inside)
    # ‖Tᵀv‖ is nearly the same for every T that a machine might choose, but not if v is mostly rounding.
    with precision(ctx.prec + _GUARD_BITS):
        subgradient = loss.at(box.centre).gradient + box.signs * loss.penalties
        reach = 3 * length(ball_times(T.transpose(), subgradient))
    if not all(reach * length(row) <= radius for row, radius in zip(to_array(T), box.radii, strict=True)):
        raise TooCoarse("the box was not proved to hold a stationary point")


def _doubtful_columns(problem: MDLasso, box: Box, inside: Evaluation) -> list[Indices]:
    """Batches of the columns outside the box for which floats, then balls, leave |xⱼᵀ(π∘r)| < lam·wⱼ open."""
    rows = problem.shape[0]
    pull, doubt = np.zeros(rows), np.zeros(rows)
    pull[problem.loss.rows] = inside.pull.astype(float)
    doubt[problem.loss.rows] = [float(value.rad()) for value in inside.pull]
    with np.errstate(all="ignore"):  # an overflow leaves its column doubtful
        # Twice the rounding of `pull` and of a sum of `rows` products, in any order, and any underflow.
        doubt = 2 * doubt + (rows + 2) * 2.0**-51 * np.abs(pull) + _TINY
        bound = np.abs(problem.X.T @ pull) + abs(problem.X).T @ doubt + rows * _TINY
        limit = problem.lam * problem.norm.weights
        cleared = np.append(bound * (1 + 2.0**-48) < limit, True)  # the last is the intercept's
        cleared[box.columns] = True
        doubtful = np.flatnonzero(~cleared)
        doubtful = doubtful[np.argsort(limit[doubtful] / bound[doubtful], kind="stable")]
    left_open = []
    for columns in batches(doubtful, _COLUMNS_AT_ONCE):
        slopes = ball_times(to_matrix(design(problem, columns).T, arb_mat), inside.pull)
        left_open.append(columns[~(abs(slopes) < penalties(problem, columns))])
    return [columns for columns in left_open if len(columns)]


def _expand(problem: MDLasso, columns: Indices, inside: Evaluation) -> list[Expansion]:
    """Any mixture would be valid. This one leaves no remainder on the heaviest independent rows."""
    size = inside.loss.floats.shape[1]
    require_solvable(size)
    Z, others = exacts(inside.loss.floats), exacts(design(problem, columns))
    order = np.argsort(-objects(weight.mid() for weight in inside.pi), kind="stable")
    heavy = independent_columns(Z[order[:size]].T)
    if len(heavy) < size:
        heavy = independent_columns(Z[order].T)
    mixtures = to_array(to_matrix(Z[order[heavy]]).solve(to_matrix(others[order[heavy]])))
    remainders = others - dot(Z, mixtures)
    return [Expansion(int(j), mixtures[:, k], remainders[:, k]) for k, j in enumerate(columns)]


def _is_tied(expansion: Expansion, penalty: fmpq, box: Box, inside: Evaluation) -> bool:
    """Whether the column enters at no cost. Raises unless it does, or the objective rises both ways.

    At the minimiser Zᵀ(π∘r) is the penalty's slope, so most of the column's slope is known exactly.
    """
    signed = abs(box.centre) > box.radii
    costs = expansion.mixture * inside.loss.penalties
    known = sum(costs[signed] * box.signs[signed], fmpq(0))
    unknown = sum(abs(costs[~signed]), fmpq(0))  # where the minimiser may sit on a kink
    dependent = not any(expansion.remainder != 0)
    rest = sum(objects(map(arb, expansion.remainder)) * inside.pull)
    slope = rest - sum(objects(map(arb, expansion.mixture)) * inside.gradient)
    tied = False
    for sign in (1, -1):
        rise = penalty - unknown - sign * known
        if sign * slope < arb(penalty) or arb(rise) > sign * rest:
            continue
        if not (dependent and rise == 0):
            raise MayDescend(expansion, sign)
        tied = True
    return tied
