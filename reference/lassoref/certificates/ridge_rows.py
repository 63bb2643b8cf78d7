"""The proof for Ridge on wide data, with one unknown a row.

β = W⁻¹Xᵀα, where (XW⁻¹Xᵀ + lam/s)α + Uγ = y and Uᵀα = 0 for the unpenalised columns U.
"""

from collections.abc import Callable

import numpy as np
from flint import arb, arb_mat, fmpq

from lassoref.certificates.arithmetic import TINY, TWO, Numbers, balls, exact, exacts, objects
from lassoref.certificates.digit_matrix import DigitMatrix
from lassoref.certificates.errors import TooCoarse
from lassoref.certificates.linear import BallSystem, Enclosure, System, ball_times, dot, to_array, to_matrix
from lassoref.certificates.moments import ExactData
from lassoref.certificates.products import exact_product
from lassoref.certificates.solution import Solution, exact_solution
from lassoref.problems.columns import batches, dense, row_blocks, take_columns
from lassoref.problems.inputs import Floats, Matrix, is_sparse

_SHARP = TWO**-120  # well below the pass rule's least allowance, 2⁻⁹⁶ of the optimum


class RowSystem:
    def __init__(self, data: ExactData) -> None:
        self.data, problem = data, data.problem
        rows = np.flatnonzero(problem.row_weights)
        self.X = problem.X if len(rows) == problem.shape[0] else problem.X[rows]
        self.U = dense(take_columns(self.X, data.unpenalised, *[np.ones(len(rows))] * problem.fit_intercept))
        self.y, self.s, self.lam = exacts(problem.y[rows]), problem.row_weights[rows], exact(problem.strength)
        self.weights, self.penalised = problem.norm.weights, np.flatnonzero(problem.norm.weights)

    def prove_by_products(self) -> Solution:
        """In balls, with the matrix formed in floats only."""
        X = DigitMatrix(self.X.tocsc() if is_sparse(self.X) else self.X)
        U, ridge = to_matrix(self.U, arb_mat), self.lam / balls(self.s)
        inverse_weights = objects(1 / arb(weight) if weight else arb(0) for weight in self.weights.tolist())

        def coef(alpha: Numbers) -> Numbers:
            return X.transposed_times(alpha) * inverse_weights

        def times(unknowns: Numbers) -> Numbers:
            alpha, gamma = np.split(unknowns, [len(self.y)])
            fit = X.times(coef(alpha)) + ridge * alpha + ball_times(U, gamma)
            return np.append(fit, ball_times(U.transpose(), alpha))

        solution = self._solution(BallSystem(Enclosure(*self._in_floats(), times)), coef)
        low, high = solution.certificate.optimum
        if high - low > high * _SHARP:
            raise TooCoarse("the optimum is not known well enough to judge answers by")
        return solution

    def prove_by_entries(self, kind: type[System]) -> Solution | None:
        """With every entry of the matrix exact or a ball. Returns None if it is singular."""
        convert = balls if kind is BallSystem else exacts
        kernel = self._kernel(convert)
        kernel[np.diag_indices(len(kernel))] += self.lam / exacts(self.s)
        system = kind(_bordered(kernel, exacts(self.U)))

        def coef(alpha: Numbers) -> Numbers:
            values = np.empty(len(self.weights), object)
            for batch in batches(self.penalised):
                values[batch] = dot(convert(dense(self.X[:, batch]).T), alpha) / convert(self.weights[batch])
            return values

        return self._solution(system, coef) if system.nonsingular else None

    def _solution(self, system: System, penalised_coef: Callable[[Numbers], Numbers]) -> Solution:
        problem, unpenalised = self.data.problem, self.data.unpenalised
        unknowns = system.solve(np.append(self.y, np.zeros(self.U.shape[1], object)))
        alpha, gamma = np.split(unknowns, [len(self.y)])
        coef = penalised_coef(alpha)
        coef[unpenalised] = gamma[: len(unpenalised)]
        intercept = gamma[-1] if problem.fit_intercept else fmpq(0)
        # A nonsingular system has independent U, and there are more columns than rows.
        value, unique = self.lam * (self.y @ alpha), self.lam > 0
        return exact_solution(problem, np.arange(len(coef)), coef, intercept, value, unique, self.lam, {})

    @np.errstate(all="ignore")  # BallSystem refuses whatever is not finite
    def _in_floats(self) -> tuple[Floats, Floats]:
        """The matrix, and a bound on each entry's error."""
        kernel = np.diag(self.data.problem.strength / self.s)
        magnitudes, divisors = kernel.copy(), np.where(self.weights > 0, self.weights, np.inf)
        columns = self.X.tocsc().T if is_sparse(self.X) else self.X.T
        for block in row_blocks(columns):
            part = columns[block]
            divided = _divided(part, divisors[block])
            kernel += dense(divided.T @ part)
            magnitudes += dense(abs(divided).T @ abs(part))
        terms = len(divisors) + 2
        errors = terms * 2.0**-52 * magnitudes + terms * (TINY * (1 + self.data.peaks.max()))
        return _bordered(kernel, self.U), _bordered(errors, 0 * self.U)

    def _kernel(self, convert: Callable[[Floats], Numbers]) -> Numbers:
        """XW⁻¹Xᵀ over the penalised columns."""
        X, penalised, weights = self.X, self.penalised, self.weights
        distinct = np.unique(weights[penalised])
        if len(distinct) == 1:
            transposed = (X if len(penalised) == X.shape[1] else X[:, penalised]).T
            return to_array(exact_product(transposed, transposed) / exact(distinct[0]))
        kernel = np.zeros((X.shape[0], X.shape[0]), object)
        for batch in batches(penalised):
            block = convert(dense(X[:, batch]))
            kernel += dot(block, (block / convert(weights[batch])).T)
        return kernel


def _bordered(kernel: Numbers, U: Numbers) -> Numbers:
    return np.block([[kernel, U], [U.T, np.zeros((U.shape[1], U.shape[1]), kernel.dtype)]])


def _divided(M: Matrix, divisors: Floats) -> Matrix:
    """Each row by its divisor, in one rounding. SciPy would multiply by the reciprocal."""
    if not is_sparse(M):
        return M / divisors[:, None]
    M = M.copy()
    M.data /= np.repeat(divisors, np.diff(M.indptr))
    return M
