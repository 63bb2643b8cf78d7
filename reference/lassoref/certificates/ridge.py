"""The proof for Ridge, and so for least squares. It solves a linear system: no witness is needed."""

from contextlib import suppress

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import exact, exacts, precision
from lassoref.certificates.errors import TooCoarse, Undecided
from lassoref.certificates.linear import ExactSystem, System, cheapest_proof
from lassoref.certificates.moments import ExactData, require_provable
from lassoref.certificates.ridge_rows import RowSystem
from lassoref.certificates.solution import Solution, Witness, exact_solution
from lassoref.problems import Problem, Ridge
from lassoref.problems.inputs import Floats, Matrix

# At the second precision a ball round an exact zero is narrower than the least float, so it rounds to zero.
_PRECISIONS = [320, 2400]
_QUICK_PRECISION = 192
_FEW_COLUMNS = 30
MAX_WIDE_ENTRIES = 10**8  # at worst each becomes a ball, zero or not: some minutes


def prove_ridge(data: ExactData, witness: Witness) -> Solution:
    columns = data.problem.shape[1]
    row_unknowns = data.rank_limit + len(data.unpenalised)
    if columns > max(row_unknowns, _FEW_COLUMNS):
        require_provable(row_unknowns)
        if row_unknowns * columns > MAX_WIDE_ENTRIES:
            size = f"{row_unknowns}×{columns}"
            raise Undecided(f"the proof would span {size} entries, and the limit is {MAX_WIDE_ENTRIES:,}")
        rows = RowSystem(data)
        with suppress(TooCoarse), precision(_QUICK_PRECISION):
            return rows.prove_by_products()
        if solution := cheapest_proof(rows.prove_by_entries, columns, _PRECISIONS):
            return solution
    return cheapest_proof(lambda kind: _by_columns(data, kind), columns, _PRECISIONS)


def prove_least_squares(problem: Problem, X: Matrix, weights: Floats | None) -> Solution:
    """The fit of the problem's y on X that has the least Σwβ²."""
    shared = {"fit_intercept": problem.fit_intercept, "sample_weight": problem.sample_weight}
    return prove_ridge(ExactData(Ridge(X, problem.y, 0.0, weights=weights, **shared)), {})


def _by_columns(data: ExactData, kind: type[System]) -> Solution:
    """(G + lam·W)β = target."""
    problem, columns = data.problem, np.arange(data.problem.shape[1])
    moments, lam, weights = data.moments(columns), exact(problem.strength), exacts(problem.norm.weights)
    matrix = moments.gram.copy()
    matrix[columns, columns] += lam * weights
    system = kind(matrix)
    if isinstance(system, ExactSystem) and not system.nonsingular and lam == 0:
        # Least Σwβ² subject to the normal equations. Their multipliers are unique, so only β is shortened.
        rows = moments.gram[system.basis]
        saddle = np.block([[np.diag(weights), rows.T], [rows, np.zeros((len(rows), len(rows)), object)]])
        coef = ExactSystem(saddle).solve(np.append(weights * 0, moments.target[system.basis]))[columns]
    else:
        coef = system.solve(moments.target)
    interpolates = lam == 0 and system.nonsingular and len(columns) == data.rank_limit
    value = fmpq(0) if interpolates else moments.yy - moments.target @ coef
    return exact_solution(problem, columns, coef, moments.intercept(coef), value, system.nonsingular, lam, {})
