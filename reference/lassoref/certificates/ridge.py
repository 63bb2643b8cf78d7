"""The proof for Ridge, and so for least squares. It solves a linear system: no witness is needed."""

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import Numbers, balls, exact, exacts
from lassoref.certificates.errors import Undecided
from lassoref.certificates.linear import (
    BallSystem,
    ExactSystem,
    System,
    cheapest_proof,
    dot,
    to_array,
)
from lassoref.certificates.moments import ExactData, require_provable
from lassoref.certificates.products import exact_product
from lassoref.certificates.solution import Solution, Witness, exact_solution
from lassoref.problems import Problem, Ridge
from lassoref.problems.columns import batches, dense, take_columns
from lassoref.problems.inputs import Floats, Indices, Matrix

# At the second precision a ball round an exact zero is narrower than the least float, so it rounds to zero.
_PRECISIONS = [320, 2400]
_FEW_COLUMNS = 30
MAX_WIDE_ENTRIES = 10**8  # each becomes a ball, zero or not: some minutes


def prove_ridge(data: ExactData, witness: Witness) -> Solution:
    columns = data.problem.shape[1]
    row_unknowns = data.rank_limit + len(data.unpenalised)
    if columns > max(row_unknowns, _FEW_COLUMNS):
        require_provable(row_unknowns)
        if row_unknowns * columns > MAX_WIDE_ENTRIES:
            size = f"{row_unknowns}×{columns}"
            raise Undecided(f"the proof would span {size} entries, and the limit is {MAX_WIDE_ENTRIES:,}")
        if solution := cheapest_proof(lambda kind: _by_rows(data, kind), columns, _PRECISIONS):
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


def _by_rows(data: ExactData, kind: type[System]) -> Solution | None:
    """For wide data: β = W⁻¹Xᵀα, where (XW⁻¹Xᵀ + lam/s)α + Uγ = y and Uᵀα = 0 for the unpenalised U.

    Returns None if that system is singular.
    """
    problem, lam = data.problem, exact(data.problem.strength)
    rows, penalised = np.flatnonzero(problem.row_weights), np.flatnonzero(problem.norm.weights)
    X = problem.X if len(rows) == problem.shape[0] else problem.X[rows]
    U = exacts(dense(take_columns(X, data.unpenalised, *[np.ones(len(rows))] * problem.fit_intercept)))
    y, weights, free = exacts(problem.y[rows]), problem.norm.weights, U.shape[1]
    convert = balls if kind is BallSystem else exacts

    kernel = _kernel(X, penalised, weights, kind)
    kernel[np.diag_indices(len(rows))] += lam / exacts(problem.row_weights[rows])
    system = kind(np.block([[kernel, U], [U.T, np.zeros((free, free), object)]]))
    if not system.nonsingular:
        return None
    unknowns = system.solve(np.append(y, np.zeros(free, object)))
    alpha, gamma = unknowns[: len(rows)], unknowns[len(rows) :]

    coef = np.empty(problem.shape[1], object)
    coef[data.unpenalised] = gamma[: len(data.unpenalised)]
    for batch in batches(penalised):
        coef[batch] = dot(convert(dense(X[:, batch]).T), alpha) / convert(weights[batch])
    intercept = gamma[-1] if problem.fit_intercept else fmpq(0)
    # A nonsingular system has independent U, and there are more columns than rows.
    return exact_solution(problem, np.arange(len(coef)), coef, intercept, lam * (y @ alpha), lam > 0, lam, {})


def _kernel(X: Matrix, penalised: Indices, weights: Floats, kind: type[System]) -> Numbers:
    """XW⁻¹Xᵀ over the penalised columns."""
    distinct = np.unique(weights[penalised])
    if len(distinct) == 1:
        transposed = (X if len(penalised) == X.shape[1] else X[:, penalised]).T
        return to_array(exact_product(transposed, transposed) / exact(distinct[0]))
    convert = balls if kind is BallSystem else exacts
    kernel = np.zeros((X.shape[0], X.shape[0]), object)
    for batch in batches(penalised):
        block = convert(dense(X[:, batch]))
        kernel += dot(block, (block / convert(weights[batch])).T)
    return kernel
