"""The group estimators' validation residuals, each fit started from the nearest one made before."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from lassoref import fast
from lassoref.fast.solver import solve_quietly
from lassoref.problems import Ball, GroupLasso, Problem
from lassoref.problems.inputs import Floats, Indices
from lassoref.theory.design import Design
from lassoref.theory.folds import Folds
from lassoref.theory.null_space import geometry_of
from lassoref.theory.result import with_answer
from lassoref.theory.training import TrainingSets

_FRACTIONS = np.append(0.0, np.geomspace(1e-3, 1, 25))
# A ball's duality gap is quadratic in the coefficients' error, and a penalty's is linear.
_BALL_TOL, _PENALTY_TOL = 1e-12, 1e-10
_NEGLIGIBLE = 1e-13  # of F₀: rounding in a ball's gap does not shrink with its loss
_ENOUGH = 1e-7
_APART = 0.01  # a nearer start could pass for the answer unchanged
_PAST_ROUNDING = 1 + 1e-9


class _Kept(NamedTuple):
    support: Indices
    values: Floats
    intercept: float

    @classmethod
    def of(cls, fit: fast.Fit) -> "_Kept":
        return cls(np.flatnonzero(fit.coef), fit.coef[fit.coef != 0], fit.intercept)

    def coef(self, columns: int) -> Floats:
        return np.bincount(self.support, self.values, columns).astype(float)


Fits = dict[float, _Kept]  # by strength


class GroupFolds:
    accuracy = 1e-8  # of the residuals, as a share of those of the simplest fit

    def __init__(self, sets: TrainingSets, n_jobs: int | None) -> None:
        self.sets, self.n_jobs = sets, n_jobs
        self.fits: list[Fits] = [{} for _ in range(len(sets.folds))]

    def grid(self) -> Floats:
        whole, folds = self.sets.whole, self.sets.folds
        if isinstance(whole, Ball):
            return geometry_of(whole).u_max * _FRACTIONS
        tops = [entries.max() / folds.share(k) for k, entries in enumerate(self.sets.map(_entries, 1))]
        return max(_entries(whole).max(), *tops) * _PAST_ROUNDING * _FRACTIONS

    def residuals(self, strengths: Floats, *, remember: bool = False) -> list[Floats]:
        work = partial(_fit_fold, self.sets.problem, self.sets.folds, strengths, self.fits)
        results = self.sets.map(work, self.n_jobs if remember else 1)
        if remember:
            self.fits = [known | new for known, (_, new) in zip(self.fits, results, strict=True)]
        return [residuals for residuals, _ in results]


def refit_groups(problem: Problem) -> fast.Fit:
    fit = fast.solve(problem)
    if isinstance(problem, Ball) or not problem.strength:
        end = _end_of_path(problem)
        if _is_unconstrained(problem, problem.strength, problem.norm.value(end.coef)):
            return with_answer(fit, end.coef)
    return fit


def _entries(problem: Problem, fold: int = 0) -> Floats:
    """For each group, the lam below which it would enter if no other did; 0 if it is unpenalised."""
    norm = problem.norm
    design = Design(problem, (norm.column_weights > 0).astype(float))
    gradient = np.zeros(problem.shape[1])
    gradient[design.columns] = 2 * design.transpose_times(design.b) * design.x_unit * design.y_unit
    return norm.sizes(gradient) * design.weight_unit / np.where(norm.weights > 0, norm.weights, 1.0)


def _end_of_path(problem: Problem) -> fast.Fit:
    """The least-squares solution of least group norm. Others can predict new rows quite differently."""
    arguments = problem.arguments()
    del arguments[problem.tuning]
    return _fit(GroupLasso(lam=0.0, **arguments))


def _fit(problem: Problem, start: Floats | None = None) -> fast.Fit:
    """Aim high, but warn only of a gap that could matter: near a perfect fit the aim cannot be certified."""
    tol, negligible = (_BALL_TOL, _NEGLIGIBLE) if isinstance(problem, Ball) else (_PENALTY_TOL, 0.0)
    fit = solve_quietly(problem, tol, start, negligible)[0]
    return fit if fit.converged else fast.solve(problem, _ENOUGH, start=fit)


def _is_unconstrained(problem: Problem, strength: float, least_norm: float) -> bool:
    return strength >= least_norm if isinstance(problem, Ball) else strength == 0


def _fit_fold(
    problem: Problem, folds: Folds, strengths: Floats, earlier: list[Fits], training: Problem, fold: int
) -> tuple[Floats, Fits]:
    """The fold's residuals at each strength, and the fits that are new."""
    ball, columns = isinstance(problem, Ball), problem.shape[1]
    slack = math.inf if ball else 0.0
    fits = dict(earlier[fold]) or {slack: _Kept.of(_end_of_path(training))}
    least_norm = problem.norm.value(fits[slack].coef(columns))
    keys = [slack if _is_unconstrained(problem, x, least_norm) else x for x in strengths.tolist()]
    for strength in sorted(set(keys) - fits.keys(), reverse=not ball):
        starts = [tried for tried in fits if tried != slack and abs(tried - strength) > _APART * strength]
        nearest = min(starts, key=lambda tried: (abs(tried - strength), tried), default=None)
        start = None if nearest is None else fits[nearest].coef(columns)
        scaled = strength if ball else strength * folds.share(fold)
        tuned = training.replace(**{problem.tuning: scaled})
        fits[strength] = _Kept.of(_fit(tuned, start))
    X, y = problem.X[folds.validation[fold]], problem.y[folds.validation[fold]]
    residuals = np.array([y - X @ fits[key].coef(columns) - fits[key].intercept for key in keys])
    new = {key: kept for key, kept in fits.items() if key not in earlier[fold]}
    return residuals * np.sqrt(folds.mean_weights(fold)), new
