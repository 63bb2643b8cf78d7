"""`--standardize`: the change of columns, beside the change of coefficients that undoes it."""

from dataclasses import dataclass

import numpy as np

from lassoref.problems.columns import dense
from lassoref.problems.inputs import Floats, Matrix, is_sparse


@dataclass(frozen=True, eq=False)
class Scaling:
    """Column j became (xⱼ − centreⱼ)/sdⱼ."""

    centre: Floats
    sd: Floats
    convention: str

    def to_original(self, coef: Floats, intercept: float) -> tuple[Floats, float]:
        original = coef / self.sd
        return original, float(intercept - self.centre @ original)

    def to_standardized(self, coef: Floats, intercept: float | None) -> tuple[Floats, float | None]:
        with np.errstate(all="ignore"):  # an answer under judgement may be infinite
            return coef * self.sd, None if intercept is None else float(intercept + self.centre @ coef)


def standardize(
    X: Matrix, sample_weight: Floats | None, *, intercept: bool, ddof: int
) -> tuple[Matrix, Scaling]:
    """As glmnet does: the sd is about the mean, and columns are centred only if there is an intercept."""
    weights = np.ones(X.shape[0]) if sample_weight is None else sample_weight
    total = "n" if sample_weight is None else "Σsᵢ"
    if weights.sum() <= ddof:
        raise ValueError(f"--ddof {ddof} needs {total} above {ddof}, got {weights.sum():g}")
    mean, sd = _moments(X if weights.all() else X[weights > 0], weights[weights > 0], ddof)
    sd[sd == 0] = 1.0
    centred = intercept and not is_sparse(X)  # the intercept absorbs a shift, so sparse X can stay sparse
    action = (
        "centred and divided by its sd" if centred else "divided by its sd about the mean, and not centred"
    )
    divisor = f"{total} − 1, as in R's scale()" if ddof else f"{total}, as in glmnet and scikit-learn"
    scaling = Scaling(
        mean if centred else np.zeros_like(mean), sd, f"Each column of X is {action} (divisor {divisor})."
    )
    if is_sparse(X):
        X = X.tocsc(copy=True)
        X.data /= np.repeat(sd, np.diff(X.indptr))
        return X, scaling
    X = X - scaling.centre
    X /= sd
    return X, scaling


def _moments(X: Matrix, weights: Floats, ddof: int) -> tuple[Floats, Floats]:
    """Each column's mean and sd. A constant column's are exact."""
    low, high = (np.ravel(dense(end)) for end in (X.min(axis=0), X.max(axis=0)))
    unit = np.ldexp(1.0, np.frexp(np.maximum(-low, high))[1] - 1)  # so that squares stay in range
    total = weights.sum()
    if is_sparse(X):
        entries = X.tocoo()
        values, column, share = entries.data / unit[entries.col], entries.col, weights[entries.row]
        mean = np.bincount(column, share * values, len(unit)) / total
        in_zeros = np.maximum(total - np.bincount(column, share, len(unit)), 0)
        in_zeros[np.bincount(column, minlength=len(unit)) == len(weights)] = 0  # not a rounding error
        squares = np.bincount(column, share * (values - mean[column]) ** 2, len(unit)) + in_zeros * mean**2
    else:
        values = X / unit
        mean = np.einsum("i,ij->j", weights, values) / total  # not BLAS, whose bits depend on the machine
        values -= mean
        squares = np.einsum("i,ij,ij->j", weights, values, values)
    constant, sd = low == high, np.sqrt(squares / (total - ddof))
    return np.where(constant, low, mean * unit), np.where(constant, 0.0, sd * unit)
