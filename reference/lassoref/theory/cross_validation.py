"""Cross-validation, with the risk taken as the mean over folds of each fold's mean squared error."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lassoref import fast
from lassoref.blas_threads import one_blas_thread
from lassoref.fast.lasso_path import require_whole_path_in_reach, trace
from lassoref.problems import (
    Ball,
    GroupBall,
    Grouped,
    GroupLasso,
    Lasso,
    LassoBall,
    MDLasso,
    Problem,
    Ridge,
    inputs,
)
from lassoref.problems.inputs import Floats
from lassoref.theory.design import power_of_two
from lassoref.theory.folds import Folds, make_folds
from lassoref.theory.group_folds import GroupFolds, refit_groups
from lassoref.theory.null_space import geometry_of
from lassoref.theory.parallel import check_jobs
from lassoref.theory.quadratic import PiecewiseQuadratic, total
from lassoref.theory.result import CrossValidation, Scorer, standard_error, with_answer
from lassoref.theory.ridge_folds import RidgeFolds, refit_ridge
from lassoref.theory.search import Search
from lassoref.theory.training import TrainingSets

_TIE = 1e-13  # risks that differ by less than this share are equal
_FLOOR = 1e-29  # squared residuals below this share of the largest y² are rounding
_TOL = 1e-6
RANGE_ENDS: dict[type[Problem], str] = {
    LassoBall: "t_max",
    Lasso: "lam_min",
    GroupBall: "u_max",
    GroupLasso: "lam_min",
}


def cross_validate(
    estimator: type[Problem], X: Any, y: Any, *, folds: Any = 5, n_jobs: int | None = None, **keywords: Any
) -> CrossValidation:
    """Choose the estimator's `t`, `u` or `lam` (and MD-Lasso's `c`), and refit there on all rows.

    `LassoBall` and `Lasso` get the exact minimiser, with no grid. The group estimators and `Ridge` are
    searched until the risk is within the share `tol` (default 1e-6) of its least. A ball's radius ranges
    from 0 to the norm of X⁺y. A fold's `lam` is scaled by its training rows' share of the weight.
    For the lasso and groups, `t_max=`, `u_max=` or `lam_min=` ends the range, sparing the costliest fits.

    `folds` is a count (of consecutive blocks), "loo", a list of validation index arrays or a scikit-learn
    splitter. `n_jobs` spreads the folds through joblib. The other keywords are the estimator's own.
    """
    if not (isinstance(estimator, type) and issubclass(estimator, Problem) and hasattr(estimator, "tuning")):
        raise TypeError(f"estimator must be a class such as lassoref.LassoBall, got {estimator!r:.80}")
    check_jobs(n_jobs)
    if issubclass(estimator, MDLasso):
        from lassoref.theory.md_tuning import cross_validate_md

        return cross_validate_md(X, y, folds=folds, n_jobs=n_jobs, **keywords)
    if estimator.tuning in keywords:
        raise TypeError(f"cross_validate chooses {estimator.tuning}, so leave that argument out")
    tol = inputs.scalar("tol", keywords.pop("tol", _TOL))
    if not 1e-9 <= tol < 1:
        raise ValueError(f"tol must be at least 1e-9 and below 1, got {tol}")
    end = None
    if estimator in RANGE_ENDS and (given := keywords.pop(RANGE_ENDS[estimator], None)) is not None:
        end = inputs.scalar(RANGE_ENDS[estimator], given)
    keywords[estimator.tuning] = 0.0
    problem = estimator(X, y, **keywords).as_float64()
    splits = make_folds(folds, problem)
    with one_blas_thread():
        sets = TrainingSets(problem, splits)
        if isinstance(problem, Grouped | Ridge):
            return _searched(sets, tol, end, n_jobs)
        return _exact(sets, end, n_jobs)


@dataclass(frozen=True)
class _Axis:
    """The searches run on x = ±strength, which grows with the fit, and on residuals in units of y."""

    name: str
    sign: float
    y_unit: float

    @classmethod
    def of(cls, problem: Problem) -> "_Axis":
        largest = np.abs(problem.y[problem.row_weights > 0]).max()
        return cls(problem.tuning, 1.0 if isinstance(problem, Ball) else -1.0, power_of_two(largest))

    def risk(self, scaled: Floats) -> Floats:
        return scaled * self.y_unit * self.y_unit

    def tuning(self, x: float) -> dict[str, float]:
        return {self.name: abs(x)}


def _exact(sets: TrainingSets, end: float | None, n_jobs: int | None) -> CrossValidation:
    """Each fold's fit is piecewise linear in t and in lam, so the risk is piecewise quadratic."""
    problem, folds, axis = sets.problem, sets.folds, _Axis.of(sets.problem)
    if isinstance(problem, Ball):
        first, last = 0.0, geometry_of(sets.whole).t_max if end is None else end
        extent = f"on [0, t_max = {last:.8g}]"
    else:  # where every fold's fit is zero, the refit should be zero too
        if end is None:
            require_whole_path_in_reach(problem)
        first, last = -trace(sets.whole, t=0.0).lams[0], -(end or 0.0)
        extent = f"over all lam ≥ {abs(last):.8g}"
    curves = sets.map(partial(_fold_curve, problem, folds, axis, end), n_jobs)
    summed = total(curves)
    summed = summed.on(np.union1d(summed.knots, min(summed.knots[0], first))).up_to(last)
    best = summed.first_minimiser(_TIE * summed.lowest()[1].min() + _FLOOR * len(folds))
    method = f"This is the exact minimiser {extent}, where the risk has {len(summed.knots)} knots."
    method += _warn_of_end(problem, abs(best), end)
    errors = np.array([curve(np.array(best)) for curve in curves])
    simplest = min(summed.first_at_most(len(folds) * (errors.mean() + standard_error(errors))), best)
    # The vertices make the listed points' lowest the true minimum.
    listed = np.union1d(summed.knots, [best, simplest])
    curve = listed, summed(listed) / len(folds)
    # The refit breaks ties between minimisers as the folds' fits did.
    tuning = axis.tuning(best)
    point = trace(sets.whole, None, **tuning).at(**tuning)
    fit = with_answer(fast.solve(problem.replace(**tuning), start=point), point.coef)
    return _result(fit, folds, axis, simplest, curve, partial(_exact_errors, axis, end, curves), method)


def _warn_of_end(problem: Problem, best: float, end: float | None) -> str:
    if not end or best != end:
        return ""
    return f" The best lies at the given {RANGE_ENDS[type(problem)]}, so the risk may fall further beyond."


def _fold_curve(
    problem: Problem, folds: Folds, axis: _Axis, end: float | None, training: Problem, fold: int
) -> PiecewiseQuadratic:
    share = 1.0 if isinstance(problem, Ball) else folds.share(fold)
    path = trace(training, None, **({} if end is None else axis.tuning(end * share)))
    held_out = folds.validation[fold]
    residuals = problem.y[held_out] - path.predict(problem.X[held_out])
    knots = path.ts if isinstance(problem, Ball) else -path.lams / share
    return PiecewiseQuadratic.squared_length(
        knots, residuals * (np.sqrt(folds.mean_weights(fold)) / axis.y_unit)
    )


def _exact_errors(
    axis: _Axis, end: float | None, curves: list[PiecewiseQuadratic], tuning: dict[str, Floats]
) -> Floats:
    x = axis.sign * tuning[axis.name]
    if end is not None and x.max() > axis.sign * end + 1e-12 * end:
        raise ValueError(
            f"the range was ended at {axis.name} = {end}, so the risk at {abs(x.max())} is unknown"
        )
    return axis.risk(np.column_stack([curve(x) for curve in curves]))


def _searched(sets: TrainingSets, tol: float, end: float | None, n_jobs: int | None) -> CrossValidation:
    problem, folds, axis = sets.problem, sets.folds, _Axis.of(sets.problem)
    fits = RidgeFolds(sets, n_jobs) if isinstance(problem, Ridge) else GroupFolds(sets, n_jobs, end)

    def residuals(x: Floats) -> Floats:
        return np.hstack(fits.residuals(np.abs(x), remember=True)) / (axis.y_unit * np.sqrt(len(folds)))

    grid = fits.grid()
    search = Search(residuals, axis.sign * grid, tol, fits.accuracy)
    best = search.minimise()
    errors = _fold_errors(fits, axis, np.array([abs(best)]))[0]
    simplest = min(search.first_at_most(errors.mean() + standard_error(errors)), best)
    outcome = (
        f"to within {tol:g} of the least risk" if search.converged else f"but did NOT reach tol = {tol:g}"
    )
    extent = f"[{grid.min():.8g}, {grid.max():.8g}]"
    method = f"An adaptive search tried {len(search.points)} points of {extent}, {outcome}."
    method += _warn_of_end(problem, abs(best), end)
    if isinstance(problem, Ridge) and simplest == search.points[0]:
        method += " The largest lam stands for the empty model: any larger one does as well."
    curve = search.points, search.chords.values
    fit = (refit_ridge if isinstance(problem, Ridge) else refit_groups)(problem.replace(**axis.tuning(best)))
    return _result(fit, folds, axis, simplest, curve, partial(_searched_errors, fits, axis), method)


def _fold_errors(fits: RidgeFolds | GroupFolds, axis: _Axis, strengths: Floats) -> Floats:
    return np.column_stack([np.sum((r / axis.y_unit) ** 2, axis=1) for r in fits.residuals(strengths)])


def _searched_errors(fits: RidgeFolds | GroupFolds, axis: _Axis, tuning: dict[str, Floats]) -> Floats:
    return axis.risk(_fold_errors(fits, axis, tuning[axis.name]))


def _result(
    fit: fast.Fit,
    folds: Folds,
    axis: _Axis,
    simplest: float,
    curve: tuple[Floats, Floats],
    scorer: Scorer,
    method: str,
) -> CrossValidation:
    problem = fit.problem
    points, risks = (column[:: int(axis.sign)] for column in curve)
    return CrossValidation(
        best=axis.tuning(problem.strength),
        one_standard_error=axis.tuning(simplest),
        fold_errors=scorer({axis.name: np.array([problem.strength])})[0],
        problem=problem,
        solution=fit,
        folds=folds,
        curve={axis.name: np.abs(points), "risk": axis.risk(risks)},
        scorer=scorer,
        method=method,
    )
