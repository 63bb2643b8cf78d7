"""Each peer as a function of (problem, tight). An adapter converts the penalty's scale and nothing else.

Where a package reports a failure in a status field, the adapter passes it on as a warning, so that the
audit does not call the failure silent.
"""

import warnings
from typing import Any

import numpy as np

from lassoref.problems import Grouped, Ridge
from lassoref.validation.calls import Unsupported


def _alpha(problem: Any) -> float:
    """The strength in RSS/2S + alpha·penalty."""
    return float(problem.lam / (2 * problem.row_weights.sum()))


def _common(problem: Any) -> dict[str, Any]:
    return {"alpha": _alpha(problem), "fit_intercept": problem.fit_intercept}


def _groups(problem: Any) -> list[list[int]]:
    return [group.tolist() for group in problem.groups]


def _require_penalty(problem: Any, package: str) -> None:
    if problem.lam == 0:
        raise Unsupported(f"{package}'s manual advises against alpha = 0")


def sklearn(problem: Any, tight: bool) -> Any:
    from sklearn import linear_model

    _require_penalty(problem, "scikit-learn")
    if isinstance(problem, Ridge):
        model = linear_model.Ridge(
            problem.lam, fit_intercept=problem.fit_intercept, tol=1e-12 if tight else 1e-4
        )
    else:
        model = linear_model.Lasso(**_common(problem), **({"tol": 1e-12, "max_iter": 10**6} if tight else {}))
    return model.fit(problem.X, problem.y, sample_weight=problem.sample_weight)


def sklearn_lars(problem: Any, tight: bool) -> Any:
    from sklearn.linear_model import LassoLars

    _require_penalty(problem, "scikit-learn")
    return LassoLars(**_common(problem), **({"max_iter": 10**5} if tight else {})).fit(problem.X, problem.y)


def celer(problem: Any, tight: bool) -> Any:
    from celer import GroupLasso, Lasso

    _require_penalty(problem, "celer")
    if not problem.norm.weights.all():
        raise Unsupported("celer's weights must be positive")
    settings = _common(problem) | ({"tol": 1e-12, "max_iter": 200} if tight else {})
    if isinstance(problem, Grouped):
        model = GroupLasso(_groups(problem), weights=np.array(problem.norm.weights), **settings)
    else:
        model = Lasso(weights=problem.weights, **settings)
    return model.fit(problem.X, problem.y, sample_weight=problem.sample_weight)


def skglm(problem: Any, tight: bool) -> Any:
    from skglm import GroupLasso, WeightedLasso

    settings = _common(problem) | {"weights": np.array(problem.norm.weights)}
    if tight:  # tol is absolute, in the units of the gradient
        settings["tol"] = 1e-8 * (_alpha(problem) or 1e-4 * float(abs(problem.X.T @ problem.y).max()))
    model = (
        GroupLasso(_groups(problem), **settings)
        if isinstance(problem, Grouped)
        else WeightedLasso(**settings)
    )
    return model.fit(problem.X, problem.y)


def statsmodels(problem: Any, tight: bool) -> Any:
    from statsmodels.regression.linear_model import OLS, WLS

    X, alpha = problem.X, _alpha(problem) * problem.norm.weights
    if problem.fit_intercept:
        X, alpha = np.column_stack([X, np.ones(len(X))]), np.append(alpha, 0.0)
    settings = {"maxiter": 1000, "cnvrg_tol": 1e-14, "zero_tol": 0.0} if tight else {}
    model = OLS(problem.y, X) if problem.sample_weight is None else WLS(problem.y, X, problem.sample_weight)
    fit = model.fit_regularized(alpha=alpha, **settings)
    if not getattr(fit, "converged", True):  # WLS does not report it
        warnings.warn("converged is False", stacklevel=1)
    return (fit.params[:-1], fit.params[-1]) if problem.fit_intercept else fit.params


def spgl1(problem: Any, tight: bool) -> Any:
    from spgl1 import spg_lasso

    if problem.t == 0:
        raise Unsupported("to spgl1, tau = 0 asks for basis pursuit")
    settings: dict[str, float] = {}
    if tight:  # its gap is absolute below an objective of 1, and its step limits are in units of 1/X²
        unit = float(abs(problem.X).max()) ** 2 or 1.0
        settings = {"opt_tol": 1e-10 * min(1.0, float(problem.y @ problem.y)), "iter_lim": 2000}
        settings |= {"step_min": 1e-16 / unit, "step_max": 1e5 / unit}
    coef, _, _, info = spg_lasso(problem.X, problem.y, problem.t, **settings)
    if info["stat"] > 4:
        warnings.warn(f"exit status {info['stat']}", stacklevel=1)
    return coef


def cvxpy(problem: Any, tight: bool) -> Any:
    formula = problem.to_cvxpy()
    tolerances = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12)
    formula.solve(**({"solver": "CLARABEL", **tolerances} if tight else {}))
    values = {name: variable.value for name, variable in formula.var_dict.items()}
    if values["coef"] is None:
        raise RuntimeError(f"CVXPY's status is {formula.status}")
    return values["coef"], values.get("intercept", 0.0)
