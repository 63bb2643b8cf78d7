"""t₀ and u₀: the least norm among the least-squares solutions."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse

from lassoref.problems import Grouped, Problem
from lassoref.problems.groups import partition
from lassoref.problems.inputs import Floats, Indices
from lassoref.problems.norms import L1, GroupL2, Norm
from lassoref.theory.design import Design
from lassoref.theory.least_squares import RowSpace, row_space
from lassoref.theory.null_space import complement

if TYPE_CHECKING:
    import cvxpy as cp

_FEW_COLUMNS = 100
_GAP = 1e-9


def over_null_space(norm: Norm, solution: Floats, null_space: Floats) -> "cp.Problem":
    """min ‖β⁰ + η‖ over η in the null space."""
    import cvxpy as cp

    if not null_space.size:  # CVXPY has no empty variables
        null_space = np.zeros((len(solution), 1))
    eta = null_space @ cp.Variable(null_space.shape[1], name="coordinates")
    return cp.Problem(cp.Minimize(norm.expression(solution + eta)))


def least_norm(ball: Problem, beta0: Floats) -> float:
    if ball.shape[1] > _FEW_COLUMNS:  # the fast solvers then get there far sooner than a conic one
        from lassoref.fast.lasso_path import trace
        from lassoref.theory.group_fits import perfect_fit

        if not isinstance(ball, Grouped):
            return float(trace(ball).ts[-1])
        if (coef := perfect_fit(ball.replace(y=ball.X @ beta0))) is not None:
            return ball.norm.value(coef)
    return _by_conic_solver(ball)


def _by_conic_solver(ball: Problem) -> float:
    """Solved in the unknowns wⱼβⱼ and an orthonormal basis, where the problem is well scaled in any units."""
    design = Design(ball, ball.norm.column_weights)
    space = row_space(design)
    if not space.target.any():
        return 0.0
    blocks = ball.norm.block_of[design.columns]
    norm, solution = _plain_norm(blocks), space.basis @ space.target
    unit = np.abs(solution).max()
    if len(solution) == space.rank:
        least = norm.value(solution / unit)
    elif len(solution) <= _FEW_COLUMNS:
        null_space = complement(space.basis)
        problem = _solved(over_null_space(norm, solution / unit, null_space))
        least = norm.value(solution / unit + null_space @ problem.variables()[0].value)
    else:
        least = _on_working_sets(norm, space, solution / unit)
    return float(least * unit * design.y_unit / design.x_unit)


def _on_working_sets(norm: Norm, space: RowSpace, solution: Floats) -> float:
    """min ‖β‖ subject to Xβ = Xβ⁰, on a set of groups that grows until the dual point is feasible."""
    import cvxpy as cp

    target = space.basis.T @ solution
    # All groups together fit any rest at half this price, so it keeps each round feasible and ends at zero.
    price = 2 * np.sqrt(len(norm.weights))
    batch = max(5, space.rank * len(norm.weights) // len(solution))
    working = np.argsort(-norm.sizes(solution))[: 3 * batch]
    while True:
        columns = np.flatnonzero(np.isin(norm.block_of, working))
        coef, rest = cp.Variable(len(columns)), cp.Variable(space.rank)
        same_fit = _equations(space.basis, columns) @ coef + rest == target
        size = _plain_norm(norm.block_of[columns]).expression(coef) + price * cp.norm2(rest)
        value = _solved(cp.Problem(cp.Minimize(size), [same_fit])).value
        pull = norm.sizes(space.basis @ same_fit.dual_value)
        pull[working] = 0.0
        wanted = np.argsort(-pull)[: min(2 * batch, np.count_nonzero(pull > 1 + _GAP))]
        if not wanted.size:
            return float(value)
        working = np.append(working, wanted)


def _equations(basis: Any, columns: Indices) -> Floats:
    return basis.T @ scipy.sparse.eye_array(basis.shape[0], format="csc")[:, columns]


def _plain_norm(blocks: Indices) -> Norm:
    groups, _, _, group_of = partition(blocks, len(blocks))
    ones = np.ones(len(groups))
    return L1(ones) if len(groups) == len(blocks) else GroupL2(ones, groups, group_of)


def _solved(problem: "cp.Problem") -> "cp.Problem":
    """Aim at the last digits. Rounding can stall Clarabel short of them, and then it aims lower."""
    from cvxpy import SolverError

    names = "tol_gap_abs", "tol_gap_rel", "tol_feas"
    for aim, accepted in (1e-13, 1e-9), (1e-10, 1e-8), (1e-8, 1e-7):
        options = dict.fromkeys(names, aim) | {f"reduced_{name}": accepted for name in names}
        with warnings.catch_warnings(), suppress(SolverError):
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            problem.solve(solver="CLARABEL", warm_start=False, max_threads=1, **options)
            if problem.status in ("optimal", "optimal_inaccurate"):
                return problem
    raise ArithmeticError("Clarabel did not find the least norm of a least-squares solution to 7 digits")
