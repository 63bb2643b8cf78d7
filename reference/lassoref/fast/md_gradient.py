"""The paper's method for the MD-Lasso: proximal gradient descent with backtracking."""

import numpy as np

from lassoref.problems import MDLasso, inputs
from lassoref.problems.inputs import Floats

_WINDOW = 500  # steps within which the KKT residual must halve


def gradient_descent(
    problem: MDLasso, coef: Floats, intercept: float, tol: float
) -> tuple[Floats, float, int]:
    """Descend until the relative KKT residual is `tol` or stops falling. Also counts the steps.

    Steps are measured as if the columns were standardised, so that their units do not matter.
    """
    X, penalty = problem.X, problem.lam * problem.norm.weights
    transposed, residual = X.T, problem.residual(coef, intercept)
    means, variances = _moments(problem, problem.row_weights / problem.row_weights.sum())
    metric = np.where(variances > 0, variances, np.inf)
    length, steps, best, best_before = 1.0, 0, np.inf, np.inf
    while True:
        pi = problem.loss.softmax(residual)
        pull = pi * residual
        lift = float(pull.sum()) if problem.fit_intercept else 0.0
        downhill = transposed @ pull - lift * means
        spread = float(np.sqrt(pull @ residual))
        slope = np.where(
            coef == 0, np.maximum(np.abs(downhill) - penalty, 0), downhill - np.copysign(penalty, coef)
        )
        if not spread > 0:  # every row with any weight is fitted exactly
            return coef, intercept, steps
        scale = np.where(penalty > 0, penalty, spread * np.sqrt(metric))
        best = min(best, max(float(np.max(np.abs(slope) / scale)), abs(lift) / spread))
        steps += 1
        if not tol < best < np.inf or (steps % _WINDOW == 0 and best > best_before / 2):
            return coef, intercept, steps - 1
        if steps % _WINDOW == 0:
            best_before = best
        length = min(1.25 * length, 1e12)
        while True:
            target = coef + length * downhill / metric
            new = np.sign(target) * np.maximum(np.abs(target) - length * penalty / metric, 0)
            move = new - coef
            moved = np.flatnonzero(move)
            shift = length * lift - means @ move
            few = 16 * len(moved) < len(move) and not inputs.is_sparse(X)
            change = (X[:, moved] @ move[moved] if few else X @ move) + shift
            # Comparing objective values would stall at half the digits; the weighted lasso above it does not.
            if not pi * change @ change > variances * move @ move / length + length * lift**2:
                break
            length /= 2
        if not np.isfinite(change).all():
            return coef, intercept, steps - 1
        coef, intercept, residual = new, intercept + shift, residual - change


def _moments(problem: MDLasso, shares: Floats) -> tuple[Floats, Floats]:
    """Each column's mean (zero without an intercept), and its mean square about that."""
    X = problem.X
    means = shares @ X if problem.fit_intercept else np.zeros(X.shape[1])
    squares = shares @ X.power(2) if inputs.is_sparse(X) else np.einsum("i,ij,ij->j", shares, X, X)
    # The added share covers the cancellation, and holds a constant column still.
    return means, squares - means**2 + 1e-12 * squares
