"""Uniqueness for the group problems.

All minimisers share one residual r*. A group is zero in all of them if ‖X_gᵀr*‖/w_g is below the largest
level, and is otherwise a multiple of X_gᵀr*.
"""

import numpy as np
from flint import arb, arb_mat, fmpq

from lassoref.certificates.arithmetic import Numbers, exact, precision, root_bounds, round_up
from lassoref.certificates.group_point import GroupPoint, columns_of, group_roots, weight_bounds
from lassoref.certificates.linear import plainly_nonsingular, to_matrix
from lassoref.certificates.moments import MAX_SUPPORT
from lassoref.problems import Ball
from lassoref.problems.inputs import Indices

_WORTH_TRYING = 200  # columns beyond the support that are worth an exact Gram matrix


def group_uniqueness(point: GroupPoint, distance: fmpq) -> bool | None:
    """`distance` bounds ‖r* − r‖, so ‖X_gᵀr*‖ is within ‖X_g‖·distance of ‖X_gᵀr‖."""
    data, problem = point.data, point.problem
    is_ball = isinstance(problem, Ball)
    if not point.unpenalised_independent or (is_ball and problem.strength == 0):
        return point.unpenalised_independent

    level = exact(problem.strength) / 2
    if is_ball:
        ranges = _optimal_levels(point, point.nonzero_groups, point.active, point.moments.gram, distance)
        level = max([fmpq(0), *(low for low, _ in ranges.values())])
    reach = root_bounds(problem.shape[0] * exact(problem.row_weights.max()))[1] * distance
    with np.errstate(over="ignore", invalid="ignore"):
        doubtful = point.doubtful(level, problem.norm.sizes(data.peaks + 2.0**-1022) * round_up(reach))
    columns = np.union1d(columns_of(problem, doubtful), point.active)
    if len(columns) > min(2 * len(point.active) + _WORTH_TRYING, MAX_SUPPORT):
        return None

    gram = data.moments(columns).gram
    ranges = _optimal_levels(point, doubtful, columns, gram, distance)
    possible = sorted(group for group, (_, high) in ranges.items() if high >= level)
    kept = np.isin(columns, np.append(columns_of(problem, possible), data.unpenalised), kind="table")
    columns, gram = columns[kept], gram[np.ix_(kept, kept)]
    if len(columns) <= data.rank_limit and plainly_nonsingular(gram):
        return True
    return True if level > 0 and _directions_independent(point, possible, columns, gram, distance) else None


def _optimal_levels(
    point: GroupPoint, groups: list[int], columns: Indices, gram: Numbers, distance: fmpq
) -> dict[int, tuple[fmpq, fmpq]]:
    """Bounds on ‖X_gᵀr*‖/w_g, for groups that lie within `columns`."""
    frobenius = group_roots(point.problem, columns, gram.diagonal())
    ranges = {}
    for group, (low, high) in point.levels(groups).items():
        margin = frobenius[group][1] * distance / weight_bounds(point.problem, group)[0]
        ranges[group] = low - margin, high + margin
    return ranges


def _directions_independent(
    point: GroupPoint, groups: list[int], columns: Indices, gram: Numbers, distance: fmpq
) -> bool:
    """Whether the vectors X_g·X_gᵀr* and the unpenalised columns are independent, wherever r* lies."""
    unknowns = len(groups) + len(point.data.unpenalised)
    if unknowns > point.data.rank_limit:
        return False
    place = {group: position for position, group in enumerate(groups)}
    spare = iter(range(len(groups), unknowns))
    with precision(128):
        directions = arb_mat(len(columns), unknowns)
        for row, (column, group) in enumerate(
            zip(columns, point.problem.norm.block_of[columns], strict=True)
        ):
            if group in place:
                doubt = arb(0, 1) * arb(root_bounds(gram[row, row])[1] * distance)
                directions[row, place[group]] = arb(point.pulls[column]) + doubt
            else:
                directions[row, next(spare)] = 1
        return bool((directions.transpose() * to_matrix(gram, arb_mat) * directions).det() > 0)
