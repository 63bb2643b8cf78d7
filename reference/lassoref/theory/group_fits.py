"""Group fits whose coefficients matter, and not only their objective: they are to predict new rows."""

from lassoref import fast
from lassoref.fast.interpolation import least_norm_interpolant
from lassoref.fast.scaled import can_factor
from lassoref.fast.solver import solve_quietly
from lassoref.problems import Ball, GroupLasso, Problem
from lassoref.problems.columns import long_sides
from lassoref.problems.inputs import Floats, is_sparse
from lassoref.theory.null_space import geometry_of

# A ball's duality gap is quadratic in the coefficients' error, and a penalty's is linear.
_BALL_TOL, _PENALTY_TOL = 1e-12, 1e-10
_ENOUGH = 1e-7
_REST = 1e-9


def end_of_path(problem: Problem) -> Floats:
    """The least-squares solution of least group norm. Others can predict new rows quite differently."""
    rows, columns = problem.shape
    if columns > rows and (coef := perfect_fit(problem)) is not None:
        return coef
    if is_sparse(problem.X):  # the solver would make it dense, or settle for any least-squares solution
        space = geometry_of(problem)
        if space.rank == columns:
            return space.beta0
        if (coef := perfect_fit(problem.replace(y=problem.X @ space.beta0))) is not None:
            return coef
        if not can_factor(rows, columns):
            raise ValueError(
                f"this sparse {rows}×{columns} X is too ill conditioned to follow to its least-squares end: "
                "end the range earlier with u_max or lam_min"
            )
    arguments = problem.arguments()
    del arguments[problem.tuning]
    return fit_closely(GroupLasso(lam=0.0, **arguments)).coef


def perfect_fit(problem: Problem) -> Floats | None:
    """The one of least norm, if the method of multipliers finds it."""
    coef = least_norm_interpolant(problem)
    if coef is None or not (norm := problem.norm.value(coef)) or long_sides(problem.X, problem.row_weights):
        return coef
    # Along a faint row, or beside a huge column, even a tiny residual can take large coefficients to fit.
    rest = geometry_of(problem.replace(y=problem.residual(coef))).beta0
    return coef if problem.norm.value(rest) <= _REST * norm else None


def fit_closely(problem: Problem, start: Floats | None = None) -> fast.Fit:
    """Aim high, but warn only of a gap that could matter: near a perfect fit the aim cannot be certified."""
    fit = solve_quietly(
        problem, _BALL_TOL if isinstance(problem, Ball) else _PENALTY_TOL, start, polish=True
    )[0]
    return fit if fit.converged else fast.solve(problem, _ENOUGH, start=fit)
