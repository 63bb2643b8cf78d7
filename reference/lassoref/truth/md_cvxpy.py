"""First points for the MD-Lasso from CVXPY: one convex step, or the `dccp` package."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from lassoref.problems import MDLasso
from lassoref.problems.inputs import Floats, Indices
from lassoref.truth.md_descent import Scaled

_WORKING_COLUMNS = 40
_WORKING_ROWS = 200


def convex_step(scaled: Scaled, z: Floats, solver: str) -> Floats:
    """The minimiser of the weighted lasso at z.

    The solver proposes, on the most promising rows and columns, and pivoting makes its answer exact.
    """
    import cvxpy as cp

    step = scaled.step(z)
    promise = np.abs(scaled.Z.T @ (step.pi * scaled.y)) / (scaled.penalties + 1e-300)
    columns = np.argsort(-promise, kind="stable")[:_WORKING_COLUMNS]
    rows = np.argsort(-step.pi, kind="stable")[:_WORKING_ROWS]
    rows = rows[step.pi[rows] > 1e-12]
    proposal = z.copy()
    with suppress(cp.SolverError, ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        formula = _part(scaled, rows, columns).step_to_cvxpy()
        formula.param_dict["pi"].value = step.pi[rows] / step.pi[rows].sum()
        formula.solve(solver=solver, ignore_dpp=True)
        proposal[columns] = _coefficients(formula, z[columns])
    reached, active = step.solve(proposal)
    # If the step has many minimisers, which one comes next must not depend on the solver.
    slopes = np.abs(scaled.Z.T @ (step.pi * (scaled.y - scaled.Z @ reached)))
    tied = np.delete(slopes + 1e-12 >= scaled.penalties * (1 - 1e-6), active)
    return step.solve(z)[0] if tied.any() else reached


def by_dccp(scaled: Scaled, z: Floats, solver: str) -> Floats:
    """Where the `dccp` package goes from z on the log-sum-exp formulation."""
    import cvxpy as cp

    try:
        import dccp
    except ImportError:
        raise ImportError('method="dccp" needs the dccp package: pip install dccp') from None

    # dccp raises once an exponential underflows, so it is not shown rows that have no weight to speak of.
    rows = np.flatnonzero(scaled.step(z).pi > 1e-100)
    part = _part(scaled, rows, np.arange(len(z)))
    formula = part.to_cvxpy()
    for _ in range(2):  # it can stop with q slack on rows of little weight, which a fresh q mends
        for name, value in {"coef": z, "q": part.residual(z) ** 2, "tau": part.norm.value(z)}.items():
            formula.var_dict[name].value = value
        # Its status is ignored, since the proof decides. It calls its iteration limit "infeasible".
        with (
            suppress(cp.SolverError, dccp.utils.NonDCCPError, ValueError),
            warnings.catch_warnings(action="ignore"),
        ):
            formula.solve(method="dccp", solver=solver, max_iter=30)
        reached = _coefficients(formula, z)
        z = reached if scaled.value(reached) <= scaled.value(z) else z
    return z


def _part(scaled: Scaled, rows: Indices, columns: Indices) -> MDLasso:
    s, penalties = scaled.loss.sample_weight[rows], np.minimum(scaled.penalties[columns], 1e8)
    X = scaled.Z[:, columns][rows]
    return MDLasso(X, scaled.y[rows], 1.0, scaled.loss.c, weights=penalties, sample_weight=s / s.max())


def _coefficients(formula: Any, otherwise: Floats) -> Floats:
    z = formula.var_dict["coef"].value
    if z is None or not np.isfinite(z).all():
        return otherwise
    return z * (np.abs(z) > 1e-6 * np.abs(z).max())  # interior points have no exact zeros
