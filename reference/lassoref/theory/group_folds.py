"""The group estimators' validation residuals, each fit started from its neighbours."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from lassoref import fast
from lassoref.problems import Ball, Problem
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.design import Design, best_intercept
from lassoref.theory.folds import Folds
from lassoref.theory.group_fits import end_of_path, fit_closely
from lassoref.theory.null_space import geometry_of
from lassoref.theory.result import with_answer
from lassoref.theory.training import TrainingSets

_FRACTIONS = np.append(0.0, np.geomspace(1e-3, 1, 25))
_NEIGHBOURS = 2.0  # the ratio of two strengths whose fits are worth mixing for a start
_PAST_ROUNDING = 1 + 1e-9


class _Kept(NamedTuple):
    support: Indices
    values: Floats
    intercept: float

    @classmethod
    def of(cls, coef: Floats, intercept: float) -> "_Kept":
        return cls(np.flatnonzero(coef), coef[coef != 0], intercept)

    def coef(self, columns: int) -> Floats:
        return np.bincount(self.support, self.values, columns).astype(float)


Fits = dict[float, _Kept]  # by strength


class GroupFolds:
    accuracy = 1e-8  # of the residuals, as a share of those of the simplest fit

    def __init__(self, sets: TrainingSets, n_jobs: int | None, end: float | None) -> None:
        """`end` is the largest radius or the least lam to try, if the user gave one."""
        self.sets, self.n_jobs, self.end = sets, n_jobs, end
        self.fits: list[Fits] = [{} for _ in range(len(sets.folds))]

    def grid(self) -> Floats:
        whole, folds = self.sets.whole, self.sets.folds
        if isinstance(whole, Ball):
            return (geometry_of(whole).u_max if self.end is None else self.end) * _FRACTIONS
        tops = [entries.max() / folds.share(k) for k, entries in enumerate(self.sets.map(_entries, 1))]
        return np.maximum(max(_entries(whole).max(), *tops) * _PAST_ROUNDING * _FRACTIONS, self.end or 0.0)

    def residuals(self, strengths: Floats, *, remember: bool = False) -> list[Floats]:
        work = partial(_fit_fold, self.sets.problem, self.sets.folds, strengths, self.fits, self.end is None)
        results = self.sets.map(work, self.n_jobs if remember else 1)
        if remember:
            self.fits = [known | new for known, (_, new) in zip(self.fits, results, strict=True)]
        return [residuals for residuals, _ in results]


def refit_groups(problem: Problem) -> fast.Fit:
    fit = fast.solve(problem)
    if not _is_plainly_constrained(fit):
        end = end_of_path(problem)
        if _is_unconstrained(problem, problem.strength, problem.norm.value(end)):
            return with_answer(fit, end)
    return fit


def _is_plainly_constrained(fit: fast.Fit) -> bool:
    problem = fit.problem
    if not isinstance(problem, Ball):
        return problem.strength > 0
    weights, residual = problem.row_weights, problem.residual(fit.coef, fit.intercept)
    pressure = problem.strength * problem.norm.dual(problem.X.T @ (weights * residual))
    return not problem.strength or pressure > 1e-5 * float(weights @ problem.y**2)


def _entries(problem: Problem, fold: int = 0) -> Floats:
    """For each group, the lam below which it would enter if no other did; 0 if it is unpenalised."""
    norm = problem.norm
    design = Design(problem, (norm.column_weights > 0).astype(float))
    gradient = np.zeros(problem.shape[1])
    gradient[design.columns] = 2 * design.transpose_times(design.b) * design.x_unit * design.y_unit
    return norm.sizes(gradient) * design.weight_unit / np.where(norm.weights > 0, norm.weights, 1.0)


def _is_unconstrained(problem: Problem, strength: float, least_norm: float) -> bool:
    return strength >= least_norm if isinstance(problem, Ball) else strength == 0


def _start_between(fits: Fits, strength: float, columns: int, ball: bool) -> Floats | None:
    """On the line between the two neighbouring fits, or else the nearest simpler one."""
    below = max((tried for tried in fits if tried < strength), default=None)
    above = min((tried for tried in fits if tried > strength), default=None)
    if below is not None and above is not None and above < _NEIGHBOURS * below:
        share = (strength - below) / (above - below)
        return (1 - share) * fits[below].coef(columns) + share * fits[above].coef(columns)
    simpler = below if ball else above
    return None if simpler is None else fits[simpler].coef(columns)


def _fit_fold(
    problem: Problem,
    folds: Folds,
    strengths: Floats,
    earlier: list[Fits],
    to_the_end: bool,
    training: Problem,
    fold: int,
) -> tuple[Floats, Fits]:
    """The fold's residuals at each strength, and the fits that are new."""
    ball, columns, fits = isinstance(problem, Ball), problem.shape[1], dict(earlier[fold])
    slack = math.inf if ball else 0.0

    def unconstrained(strength: float) -> bool:
        if slack not in fits:
            end = end_of_path(training)
            fits[slack] = _Kept.of(end, best_intercept(training, end))
        return _is_unconstrained(problem, strength, problem.norm.value(fits[slack].coef(columns)))

    def fit_at(strength: float) -> _Kept:
        if strength in fits and strength != slack:
            return fits[strength]
        if (to_the_end or slack in fits or strength == slack) and unconstrained(strength):
            return fits[slack]
        tuned = training.replace(**{problem.tuning: strength if ball else strength * folds.share(fold)})
        fit = fit_closely(tuned, _start_between(fits, strength, columns, ball))
        if slack not in fits and not _is_plainly_constrained(fit) and unconstrained(strength):
            return fits[slack]
        return fits.setdefault(strength, _Kept.of(fit.coef, fit.intercept))

    found = {strength: fit_at(strength) for strength in sorted(strengths.tolist(), reverse=not ball)}
    X, y = problem.X[folds.validation[fold]], problem.y[folds.validation[fold]]
    residuals = np.array([y - X @ found[x].coef(columns) - found[x].intercept for x in strengths.tolist()])
    new = {key: kept for key, kept in fits.items() if key not in earlier[fold]}
    return residuals * np.sqrt(folds.mean_weights(fold)), new
