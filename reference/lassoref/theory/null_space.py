"""The least-squares solutions β⁰ + η, and the two radii t₀ ≤ t_max that they define."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.linalg

from lassoref.blas_threads import one_blas_pool
from lassoref.display import ShownAsText
from lassoref.problems import GroupBall, LassoBall, Problem
from lassoref.problems.inputs import Floats, read_only
from lassoref.theory.design import Design, best_intercept
from lassoref.theory.least_squares import row_space, shortest_solution

if TYPE_CHECKING:
    import cvxpy as cp

MAX_BASIS_COLUMNS = 15_000


@dataclass(frozen=True, eq=False, repr=False)
class Geometry(ShownAsText):
    """The least-squares solutions of X and y. `null_space` and `t0` are computed when first read."""

    problem: Problem  # the ball at t_max
    rank: int  # numerical; of the centred X if there is an intercept
    beta0: Floats  # X⁺y

    @property
    def t_max(self) -> float:
        """The norm of β⁰: weighted if there are weights, and the group norm if there are groups."""
        return self.problem.strength

    @cached_property
    def t0(self) -> float:
        """The least norm of any least-squares solution. The ball binds exactly when its radius is less."""
        if self.rank == len(self.beta0) or self.t_max == 0:
            return self.t_max
        from lassoref.theory.least_norm import least_norm

        return min(least_norm(self.problem, self.beta0), self.t_max)

    @property
    def u_max(self) -> float:
        return self.t_max

    @property
    def u0(self) -> float:
        return self.t0

    @property
    def intercept(self) -> float:
        """The intercept that goes with β⁰."""
        return best_intercept(self.problem, self.beta0)

    @cached_property
    def null_space(self) -> Floats:
        """An orthonormal basis of {η : Xη = 0}, a column each."""
        columns = len(self.beta0)
        if self.rank == columns:
            return read_only(np.empty((columns, 0)))
        if columns > MAX_BASIS_COLUMNS:
            raise ValueError(
                f"a basis of this null space is a dense {columns}×{columns - self.rank} array; "
                f"it is formed for at most {MAX_BASIS_COLUMNS} columns"
            )
        design = Design(self.problem)
        space = row_space(design)
        rows = np.zeros((columns, space.rank))
        rows[design.columns] = space.basis @ np.eye(space.rank)
        return read_only(complement(rows))

    def to_cvxpy(self) -> "cp.Problem":
        """t₀ = min ‖β⁰ + η‖ over the null space, in the data's own units."""
        from lassoref.theory.least_norm import over_null_space

        return over_null_space(self.problem.norm, self.beta0, self.null_space)

    def __str__(self) -> str:
        (rows, columns), radius = self.problem.shape, self.problem.tuning
        norm = self.problem.norm.text(self.problem.weights is not None)
        centred = ", centred," if self.problem.fit_intercept else ""
        return (
            f"X ({rows}×{columns}){centred} has numerical rank {self.rank} "
            f"and a null space of dimension {columns - self.rank}.\n"
            f"{radius}_max = {self.t_max:.10g} is {norm} at β⁰ = X⁺y.\n"
            f"{radius}₀ = {self.t0:.10g} is its least over all least-squares solutions: smaller balls bind."
        )

    def __repr__(self) -> str:
        return (
            f"Geometry(rank={self.rank}, columns={len(self.beta0)}, {self.problem.tuning}_max={self.t_max!r})"
        )


def geometry(X: Any, y: Any, *, groups: Any = None, **keywords: Any) -> Geometry:
    """The rank, null space, β⁰ = X⁺y, t_max = ‖β⁰‖₁ and t₀ = min ‖β⁰ + η‖₁; with `groups`, u_max and u₀.

    It takes the problems' keywords. Rows are weighted by √`sample_weight`, and with `fit_intercept` X and y
    are centred first.
    """
    if groups is None:
        return geometry_of(LassoBall(X, y, t=0.0, **keywords))
    return geometry_of(GroupBall(X, y, u=0.0, groups=groups, **keywords))


def geometry_of(ball: Problem) -> Geometry:
    ball = ball.as_float64()
    design = Design(ball)
    with one_blas_pool():
        solution, rank = shortest_solution(design)
    beta0 = design.coef(solution)
    return Geometry(ball.replace(**{ball.tuning: ball.norm.value(beta0)}), rank, read_only(beta0))


def complement(basis: Floats) -> Floats:
    """An orthonormal basis of all that is orthogonal to the independent columns of `basis`."""
    return scipy.linalg.qr(basis)[0][:, basis.shape[1] :]
