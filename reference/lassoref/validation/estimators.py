"""scikit-learn-style estimators as solvers. A penalty convention is looked up or given, never guessed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lassoref.problems import Problem
from lassoref.validation.calls import Solver, Unsupported

Params = Callable[[Problem], Mapping[str, Any]]

_MEAN = "lam/(2·Σs)"
# (package, class): what it solves, and its alpha, as each package documents it.
_KNOWN = {
    ("sklearn", "Lasso"): ("Lasso", _MEAN),
    ("sklearn", "LassoLars"): ("Lasso", _MEAN),
    ("sklearn", "Ridge"): ("Ridge", "lam"),
    ("celer", "Lasso"): ("Lasso", _MEAN),
    ("skglm", "Lasso"): ("Lasso", _MEAN),
}


@dataclass(frozen=True, eq=False)
class EstimatorSolver:
    """Fits a clone of `estimator` to each problem, with `params(problem)` set."""

    estimator: Any
    params: Params | None
    alpha: str | None  # the documented convention, where `params` is None

    def __call__(self, problem: Problem) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self.estimator)
        name = type(estimator).__name__
        if self.params:
            settings = dict(self.params(problem))
        elif problem.weights is not None:
            raise Unsupported(f"{name} takes no penalty weights")
        else:
            settings = {
                "alpha": problem.strength / (2 * problem.row_weights.sum() if self.alpha == _MEAN else 1)
            }
        if "fit_intercept" in estimator.get_params(deep=False):
            settings.setdefault("fit_intercept", problem.fit_intercept)
        if problem.sample_weight is not None and not has_fit_parameter(estimator, "sample_weight"):
            raise Unsupported(f"{name}.fit takes no sample_weight")
        weights = {} if problem.sample_weight is None else {"sample_weight": problem.sample_weight}
        estimator.set_params(**settings).fit(problem.X, problem.y, **weights)
        return estimator

    def __str__(self) -> str:
        return " ".join(repr(self.estimator).split()) + (f" with alpha = {self.alpha}" if self.alpha else "")


def as_solver(solver: Any, kind: type[Problem], params: Params | None) -> Solver:
    if isinstance(solver, type) and hasattr(solver, "fit"):
        raise TypeError(f"solver must be an estimator, not its class: write {solver.__name__}()")
    if not _is_estimator(solver):
        if not callable(solver):
            raise TypeError(f"solver must be a function of a problem, or an estimator, got {solver!r:.80}")
        if params is not None:
            raise TypeError("params is for estimators; a function reads the problem itself")
        return solver
    import sklearn.base  # noqa: F401  # once here, and not in every child process

    if params is not None:
        if not callable(params):
            raise TypeError(f"params must be a function from a problem to parameters, got {params!r:.80}")
        return EstimatorSolver(solver, params, None)
    name = type(solver).__name__
    solves, alpha = _KNOWN.get((type(solver).__module__.partition(".")[0], name), (None, None))
    if solves != kind.__name__:
        raise ValueError(
            f"the penalty convention of {name} for a {kind.__name__} is not known, and is never guessed. "
            "Give it: for a loss scaled by 1/2n as in scikit-learn, "
            "params=lambda problem: {'alpha': problem.lam / (2 * problem.row_weights.sum())}"
        )
    return EstimatorSolver(solver, None, alpha)


def require_fitted(answer: Any) -> None:
    if _is_estimator(answer) and not hasattr(answer, "coef_") and not hasattr(answer, "coef"):
        raise ValueError(
            f"the {type(answer).__name__} given as the answer has no coef_: fit it first, "
            "and from a pipeline or a search take the linear model inside"
        )


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "get_params")
