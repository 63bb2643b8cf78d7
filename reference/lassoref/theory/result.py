"""What cross-validation returns, for any estimator and any number of tuning parameters."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from lassoref.display import ShownAsText
from lassoref.problems import Problem, inputs
from lassoref.problems.inputs import Floats
from lassoref.theory.design import best_intercept
from lassoref.theory.folds import Folds

if TYPE_CHECKING:
    from lassoref.fast.result import Fit


class Scorer(Protocol):
    def __call__(self, tuning: dict[str, Floats], /) -> Floats:
        """Each fold's mean error (a column each) at each point (a row each). It must pickle."""


def standard_error(fold_errors: Floats) -> Any:
    """The standard error of the mean over the last axis, which is zero for a single fold."""
    count = fold_errors.shape[-1]
    unit = np.abs(fold_errors).max(initial=0.0) or 1.0  # squares of squared errors overflow early
    return unit * (fold_errors / unit).std(axis=-1, ddof=min(1, count - 1)) / np.sqrt(count)


def with_answer(fit: "Fit", coef: Floats) -> "Fit":
    """`fit` moved to another minimiser of its squared-loss problem, with the same bound on the minimum."""
    intercept = best_intercept(fit.problem, coef)
    objective = fit.problem.objective(coef, intercept)
    gap = fit.gap + max(objective - fit.objective, 0.0)
    return replace(fit, coef=coef, intercept=intercept, objective=objective, gap=gap)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(ShownAsText):
    """The tuning of least cross-validated risk, the refit there, and the risk anywhere else."""

    best: dict[str, float]
    one_standard_error: dict[str, float]  # the simplest fit whose risk is within one standard error
    fold_errors: Floats  # at `best`
    problem: Problem  # on all rows, at `best`
    solution: "Fit"
    folds: Folds
    curve: dict[str, Floats]  # a column for each tuning parameter, and "risk": the knots or the points tried
    scorer: Scorer
    method: str  # how `best` was found, in a sentence
    measure: str = "mean squared error"

    @property
    def c_n(self) -> int:
        """The size of the smallest validation set."""
        return self.folds.c_n

    @property
    def best_risk(self) -> float:
        return float(self.fold_errors.mean())

    @property
    def standard_error(self) -> float:
        """Of `best_risk`, from the spread of the folds' errors."""
        return float(standard_error(self.fold_errors))

    @property
    def coef(self) -> Floats:
        return self.solution.coef

    @property
    def intercept(self) -> float:
        return self.solution.intercept

    def errors(self, **tuning: ArrayLike) -> Floats:
        """Each fold's mean error, along a last axis, at numbers or arrays. Left out, a parameter is best."""
        if unknown := tuning.keys() - self.best.keys():
            raise TypeError(f"this risk depends on {' and '.join(self.best)}, got {min(unknown)}")
        given = self.best | tuning
        arrays = np.broadcast_arrays(*(_points(name, values) for name, values in given.items()))
        if not arrays[0].size:
            return np.empty((*arrays[0].shape, len(self.folds)))
        errors = self.scorer({name: array.flatten() for name, array in zip(given, arrays, strict=True)})
        return errors.reshape(*arrays[0].shape, len(self.folds))

    def risk(self, **tuning: ArrayLike) -> Any:
        """The mean over folds of each fold's mean error: a float for numbers, an array for arrays."""
        risk = self.errors(**tuning).mean(axis=-1)
        return risk if risk.ndim else float(risk)

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain JSON values."""
        return {
            "estimator": type(self.problem).__name__,
            "formula": self.problem.formula,
            "best": self.best,
            "one_standard_error": self.one_standard_error,
            "risk": self.best_risk,
            "standard_error": self.standard_error,
            "measure": self.measure,
            "method": self.method,
            "folds": len(self.folds),
            "c_n": self.c_n,
            "fold_errors": self.fold_errors.tolist(),
            "features": [self.problem.name(j) for j in range(self.problem.shape[1])],
            "coef": self.coef.tolist(),
            "intercept": self.intercept,
            "objective": self.solution.objective,
        }

    @property
    def findings(self) -> str:
        """The choice and its risk, in words."""
        return (
            f"Best {_spell(self.best)}: {self.measure} {self.best_risk:.5g} ± {self.standard_error:.4g} "
            f"over {len(self.folds)} folds (c_n = {self.c_n}).\n"
            f"Within one standard error: {_spell(self.one_standard_error)}.\n{self.method}"
        )

    def __str__(self) -> str:
        count = f"The refit has {np.count_nonzero(self.coef)} of {len(self.coef)} coefficients nonzero."
        return "\n".join([self.problem.formula, self.findings, count])

    def __repr__(self) -> str:
        name = type(self.problem).__name__
        return (
            f"CrossValidation({name}, best={self.best}, risk={self.best_risk:.6g}, folds={len(self.folds)})"
        )


def _points(name: str, values: ArrayLike) -> Floats:
    array = inputs.numeric(name, values).astype(np.float64)
    if (wrong := array[~((array >= 0) & np.isfinite(array))]).size:
        raise ValueError(f"{name} must be finite and at least 0, got {wrong[0]}")
    return array


def _spell(tuning: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value:.12g}" for name, value in tuning.items())
