"""Ridge regression's validation residuals at any lam, from one singular value decomposition a fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from lassoref import fast
from lassoref.problems import LassoBall, Problem
from lassoref.problems.inputs import Floats, Indices, Matrix
from lassoref.theory.design import Design, dense
from lassoref.theory.folds import Folds
from lassoref.theory.least_squares import row_space, shortest_solution, triangle
from lassoref.theory.null_space import geometry_of
from lassoref.theory.result import with_answer
from lassoref.theory.training import TrainingSets

_PER_DECADE = 5
_FLAT = 1e9  # times the largest turning point, lam leaves a billionth of the fit


@dataclass(frozen=True, eq=False)
class _Fold:
    """The residual is `start` − Σₖ effects[k] / (1 + lam / turns[k])."""

    start: Floats
    effects: Floats
    turns: Floats

    def residuals(self, lams: Floats) -> Floats:
        return self.start - (self.turns / (self.turns + lams[:, None])) @ self.effects


class RidgeFolds:
    accuracy = 1e-13  # of the residuals, as a share of those of the simplest fit

    def __init__(self, sets: TrainingSets, n_jobs: int | None) -> None:
        self.folds = sets.map(partial(_decompose, sets.problem, sets.folds), n_jobs)

    def grid(self) -> Floats:
        turns = np.concatenate([fold.turns for fold in self.folds])
        if not turns.size:
            return np.zeros(1)
        low, high = np.log10(turns.min()) - 2, np.log10(turns.max()) + np.log10(_FLAT)
        return np.append(0.0, np.logspace(low, high, int(_PER_DECADE * (high - low))))

    def residuals(self, lams: Floats, *, remember: bool = False) -> list[Floats]:
        return [fold.residuals(lams) for fold in self.folds]


def refit_ridge(problem: Problem) -> fast.Fit:
    """At lam = 0 this is the limit of the fits at lam > 0, as in the folds."""
    fit = fast.solve(problem)
    if problem.strength:
        return fit
    design = Design(problem, np.sqrt(problem.norm.weights))
    coef = design.coef(shortest_solution(design)[0])
    if design.free_columns.size:
        free = _on_free_columns(problem, design.free_columns).replace(y=problem.residual(coef))
        coef[design.free_columns] = geometry_of(free).beta0
    return with_answer(fit, coef)


def _on_free_columns(problem: Problem, columns: Indices) -> Problem:
    X, weights = dense(problem.X[:, columns]), problem.sample_weight
    return LassoBall(X, problem.y, t=0.0, fit_intercept=problem.fit_intercept, sample_weight=weights)


def _decompose(problem: Problem, folds: Folds, training: Problem, fold: int) -> _Fold:
    design = Design(training, np.sqrt(problem.norm.weights))
    space = row_space(design)
    left, values, right = _svd(space.core)
    directions = right * (space.response @ left / values * design.y_unit)

    def tabulate(X: Matrix, y: Floats) -> Floats:
        return np.column_stack([y, (space.basis.T @ design.scaled(X).T).T @ directions])

    X, y = problem.X[folds.validation[fold]], problem.y[folds.validation[fold]]
    table = tabulate(X, y)
    if training.fit_intercept or design.free_columns.size:
        table -= _free_fit(training, design.free_columns, tabulate(training.X, training.y), X)
    table *= np.sqrt(folds.mean_weights(fold))[:, None]
    if len(table) > table.shape[1]:  # only lengths matter, and a rotation keeps them
        table = triangle([table])
    with np.errstate(over="ignore"):
        turns = (values * design.x_unit) ** 2 * (design.weight_unit / folds.share(fold))
    if turns.size and not 1e-290 < turns.min() <= turns.max() < 1e290:
        raise ValueError("in these units of X, ridge's lam lies outside the range of floats; rescale X")
    return _Fold(table[:, 0], table[:, 1:].T, turns)


def _free_fit(training: Problem, columns: Indices, targets: Floats, X: Matrix) -> Floats:
    """What the intercept and the unpenalised columns alone predict at X, for each column of `targets`."""
    predicted = np.zeros((X.shape[0], targets.shape[1]))
    if columns.size:
        ball = _on_free_columns(training, columns)
        coefs = np.column_stack([geometry_of(ball.replace(y=target)).beta0 for target in targets.T])
        predicted, targets = X[:, columns] @ coefs, targets - ball.X @ coefs
    return predicted + training.fit_intercept * np.average(targets, axis=0, weights=training.row_weights)


def _svd(core: Floats) -> tuple[Floats, Floats, Floats]:
    left, values, right = np.linalg.svd(core)
    if not values.size or values[-1] > 1e-6 * values[0]:
        return left, values, right.T
    # Jacobi's method is slower, but keeps small singular values when columns differ widely in scale.
    values, left, right, work, _, failed = lapack.dgejsv(core, joba=2, jobr=0, jobt=1, jobp=1)
    if failed:
        raise ArithmeticError("the singular value decomposition of a fold did not converge")
    return left, values * (work[0] / work[1]), right
