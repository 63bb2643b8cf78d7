"""Ridge regression's validation residuals at any lam, from a singular value decomposition."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from lassoref import fast
from lassoref.problems import LassoBall, Problem
from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Indices, Matrix
from lassoref.theory.design import Design, require_least_squares_in_reach
from lassoref.theory.folds import Folds
from lassoref.theory.least_squares import gram_spectrum, row_space, shortest_solution, triangle
from lassoref.theory.null_space import geometry_of
from lassoref.theory.result import with_answer
from lassoref.theory.training import TrainingSets

_PER_DECADE = 5
_FLAT = 1e9  # times the largest turning point, lam leaves a billionth of the fit
_SPARE = 1e-5  # the least share of a row that the formula for leaving it out may divide by


@dataclass(frozen=True, eq=False)
class _Fold:
    """The residual is `start` − Σₖ effects[k] / (1 + lam / turns[k])."""

    start: Floats
    effects: Floats
    turns: Floats

    def residuals(self, lams: Floats) -> list[Floats]:
        return [self.start - (self.turns / (self.turns + lams[:, None])) @ self.effects]


@dataclass(frozen=True, eq=False)
class _SingleRows:
    """Folds of one row, from the fit to all rows: each residual is that fit's, over 1 − its leverage.

    Both are a part that no lam changes plus Σₖ terms[k]·lam / (turns[k] + lam), at the fold's own lam.
    """

    fixed: Floats | None  # the two parts for each fold, or None where lam = 0 fits all rows
    terms: Floats  # their terms
    turns: Floats
    shares: Floats  # of lam; just one if the folds agree

    def residuals(self, lams: Floats) -> list[Floats]:
        table = np.empty((self.terms.shape[1], len(lams), 1))
        for place, lam in enumerate(lams):
            own = lam * self.shares[:, None]
            top = own if self.fixed is not None else own + self.turns[0]  # it cancels if nothing is fixed
            sums = np.einsum("aik,ik->ai", self.terms, top / (self.turns + own))
            table[:, place, 0] = np.divide(*(sums if self.fixed is None else sums + self.fixed))
        return list(table)


class RidgeFolds:
    accuracy = 1e-13  # of the residuals, as a share of those of the simplest fit

    def __init__(self, sets: TrainingSets, n_jobs: int | None) -> None:
        require_least_squares_in_reach(sets.whole)  # its training sets might be just within the limit
        single = _single_rows(sets.problem, sets.folds)
        self.parts = [single] if single else sets.map(partial(_decompose, sets.problem, sets.folds), n_jobs)

    def grid(self) -> Floats:
        turns = np.concatenate([part.turns for part in self.parts])
        if not turns.size:
            return np.zeros(1)
        low, high = np.log10(turns.min()) - 2, np.log10(turns.max()) + np.log10(_FLAT)
        return np.append(0.0, np.logspace(low, high, int(_PER_DECADE * (high - low))))

    def residuals(self, lams: Floats, *, remember: bool = False) -> list[Floats]:
        return [fold for part in self.parts for fold in part.residuals(lams)]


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


def _single_rows(problem: Problem, folds: Folds) -> _SingleRows | None:
    """None unless every fold leaves out just one row, and the formula keeps its digits."""
    rows = np.concatenate(folds.validation)
    if len(rows) > len(folds) or len(rows) < 3 or any(chosen is not None for chosen in folds.chosen_training):
        return None
    design = Design(problem, np.sqrt(problem.norm.weights))
    if (spectrum := gram_spectrum(design)) is None or not len(spectrum[0]):
        return None
    squares, left = spectrum
    if not design.is_wide:
        left = design.times(left / np.sqrt(squares))
    along, rows = design.b @ left, np.cumsum(problem.row_weights > 0)[rows] - 1
    left, unit = left[rows], design.y_unit / design.root[rows]
    terms = np.array([left * along * unit[:, None], left**2])
    spare, fixed = terms[1].sum(axis=1), None
    if len(squares) + design.free.shape[1] < design.shape[0]:
        spare = 1 - spare - np.sum(design.free[rows] ** 2, axis=1)
        fixed = np.array([design.b[rows] * unit - terms[0].sum(axis=1), spare])
    if spare.min() < _SPARE:
        return None
    shares = np.array([folds.share(fold) for fold in range(len(folds))])
    turns = _turns(design, np.sqrt(squares))
    return _SingleRows(fixed, terms, turns, shares if np.ptp(shares) else shares[:1])


def _decompose(problem: Problem, folds: Folds, training: Problem, fold: int) -> _Fold:
    design = Design(training, np.sqrt(problem.norm.weights))
    values, basis, directions = _directions(design)

    def tabulate(X: Matrix, y: Floats) -> Floats:
        return np.column_stack([y, dense(basis.T @ design.scaled(X).T).T @ directions * design.y_unit])

    X, y = problem.X[folds.validation[fold]], problem.y[folds.validation[fold]]
    table = tabulate(X, y)
    if design.free.size:
        # Fitting the free terms is linear, so it is enough to fit a basis of their span.
        span = np.zeros((training.shape[0], design.free.shape[1]))
        span[training.row_weights > 0] = design.free / design.root[:, None]
        measures = (span * (training.row_weights / design.weight_unit)[:, None]).T
        fitted = _free_fit(training, design.free_columns, span, X)
        table -= fitted @ tabulate(measures @ training.X, measures @ training.y)
    table *= np.sqrt(folds.mean_weights(fold))[:, None]
    if len(table) > table.shape[1]:  # only lengths matter, and a rotation keeps them
        table = triangle([table])
    return _Fold(table[:, 0], table[:, 1:].T, _turns(design, values) / folds.share(fold))


def _directions(design: Design) -> tuple[Floats, Any, Floats]:
    """A's singular values, and two factors whose product has the part of A⁺b along each singular vector."""
    if (spectrum := gram_spectrum(design)) is None:
        space = row_space(design)
        left, values, right = _svd(space.core)
        return values, space.basis, right * (space.response @ left / values)
    squares, vectors = spectrum
    if design.is_wide:
        return np.sqrt(squares), design.matrix.T, design.project(vectors * (design.b @ vectors / squares))
    return np.sqrt(squares), vectors, np.diag(design.transpose_times(design.b) @ vectors / squares)


def _turns(design: Design, values: Floats) -> Floats:
    """For each singular value, the lam that halves its part of the fit."""
    with np.errstate(over="ignore"):
        turns = (values * design.x_unit) ** 2 * design.weight_unit
    if turns.size and not 1e-290 < turns.min() <= turns.max() < 1e290:
        raise ValueError("in these units of X, ridge's lam lies outside the range of floats; rescale X")
    return turns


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
