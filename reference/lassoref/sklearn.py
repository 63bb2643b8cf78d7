"""scikit-learn estimators that choose their own penalty, each a thin layer over `lassoref.cross_validate`."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lassoref.problems import GroupBall, LassoBall, MDLasso, Problem, inputs
from lassoref.problems.inputs import Floats
from lassoref.theory.cross_validation import cross_validate

__all__ = ["GroupBallCV", "LassoBallCV", "MDLassoCV"]

_DATA = {"accept_sparse": ("csc", "csr"), "dtype": np.float64}


class _CrossValidated(RegressorMixin, BaseEstimator):
    """Every parameter but `cv` is the keyword of `cross_validate` that has its name."""

    _estimator: ClassVar[type[Problem]]

    def __init__(
        self, *, cv: Any = 5, fit_intercept: bool = True, weights: Any = None, n_jobs: int | None = None
    ) -> None:
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the penalty by cross-validation, and refit there on all rows."""
        for name in "weights", "groups":
            inputs.require_same_order(name, getattr(self, name, None), getattr(X, "columns", None), "columns")
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, **_DATA)
        result = cross_validate(self._estimator, X, y, sample_weight=sample_weight, **self._keywords())
        self.cv_result_, self.coef_, self.intercept_ = result, result.coef.copy(), result.intercept
        for name, value in result.best.items():
            setattr(self, f"{name}_", value)
        return self

    def predict(self, X: Any) -> Floats:
        """Xβ + β₀"""
        check_is_fitted(self, "coef_")
        return validate_data(self, X, reset=False, **_DATA) @ self.coef_ + self.intercept_

    def _keywords(self) -> dict[str, Any]:
        keywords = self.get_params(deep=False)
        folds = keywords.pop("cv")
        names = getattr(self, "feature_names_in_", None)
        return keywords | {"folds": 5 if folds is None else folds, "feature_names": names}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LassoBallCV(_CrossValidated):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² subject to Σ wⱼ|βⱼ| ≤ t, at the t of exactly least cross-validated risk.

    Parameters
    ----------
    cv : a count of consecutive blocks, "loo", a splitter, or a list of validation sets or of splits
    fit_intercept : whether to fit β₀, which is never penalised
    weights : w, one for each column; 1 by default, and 0 leaves a column unpenalised
    n_jobs : joblib's number of workers, which does not change the result

    Attributes
    ----------
    coef_, intercept_ : the refit on all rows
    t_ : the chosen radius
    cv_result_ : what `lassoref.cross_validate` returned, with the risk curve and the training data
    """

    _estimator = LassoBall


class GroupBallCV(_CrossValidated):
    """minimise Σ sᵢ(y − Xβ − β₀)ᵢ² subject to Σ w_g‖β_g‖₂ ≤ u, at the u of least cross-validated risk.

    Parameters
    ----------
    groups : a label for each column, or a list of index lists; by default each column is alone
    cv, fit_intercept, n_jobs : as for `LassoBallCV`
    weights : w, one for each group in order of first appearance; √|g| by default
    tol : the search ends when the risk is within this share of its least

    Attributes
    ----------
    coef_, intercept_, cv_result_ : as for `LassoBallCV`
    u_ : the chosen radius
    """

    _estimator = GroupBall

    def __init__(
        self,
        groups: Any = None,
        *,
        cv: Any = 5,
        fit_intercept: bool = True,
        weights: Any = None,
        tol: float = 1e-6,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(cv=cv, fit_intercept=fit_intercept, weights=weights, n_jobs=n_jobs)
        self.groups = groups
        self.tol = tol

    def _keywords(self) -> dict[str, Any]:
        alone = {"groups": np.arange(self.n_features_in_)} if self.groups is None else {}
        return super()._keywords() | alone


class MDLassoCV(_CrossValidated):
    """minimise −c·log Σ sᵢ exp(−(y − Xβ − β₀)ᵢ²/2c) + lam·Σ wⱼ|βⱼ|, tuned so that outliers have no say.

    The problem is not convex. The fit is the local minimiser in the basin that cross-validation scored.

    Parameters
    ----------
    lam, c : a value to keep fixed; by default both are chosen
    cv, fit_intercept, weights, n_jobs : as for `LassoBallCV`

    Attributes
    ----------
    coef_, intercept_, cv_result_ : as for `LassoBallCV`
    lam_, c_ : the values used
    row_weights_ : how much each training row counts in the fit; they sum to 1
    """

    _estimator = MDLasso

    def __init__(
        self,
        *,
        lam: float | None = None,
        c: float | None = None,
        cv: Any = 5,
        fit_intercept: bool = True,
        weights: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(cv=cv, fit_intercept=fit_intercept, weights=weights, n_jobs=n_jobs)
        self.lam = lam
        self.c = c

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose lam and c by cross-validation, and refit there on all rows."""
        fit: Any = super().fit(X, y, sample_weight).cv_result_.solution
        self.row_weights_ = fit.row_weights
        return self
