"""Solvers that go wrong as real ones do, each with the cause codes that an audit must give it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

import lassoref as lr
from tests.audit.sound import dense, quick, reweighting


@dataclass(frozen=True)
class Broken:
    solver: object
    kind: type
    features: tuple
    codes: frozenset  # exactly these, apart from "infeasible" beside another
    says: str  # the report must contain this


BROKEN = {}


def broken(*codes, kind=lr.Lasso, features="", says=""):
    def register(solver):
        BROKEN[solver.__name__] = Broken(solver, kind, tuple(features.split()), frozenset(codes), says)
        return solver

    return register


def descent(problem, sweeps, *, floor=0.0, stop=0.0):
    """Coordinate descent as people first write it."""
    X, y = dense(problem.X), problem.y
    gram, pull, coef = X.T @ X, X.T @ y, np.zeros(X.shape[1])
    for _ in range(sweeps):
        before = coef.copy()
        for j in np.flatnonzero(np.diag(gram) > floor):
            z = pull[j] - gram[j] @ coef + gram[j, j] * coef[j]
            coef[j] = np.sign(z) * max(abs(z) - problem.lam / 2, 0) / gram[j, j]
        if np.abs(coef - before).max() <= stop:
            break
    return coef


def on_columns(problem, kept):
    coef = np.zeros(problem.shape[1])
    if np.any(kept):
        coef[kept] = quick(problem.replace(X=problem.X[:, kept]))[0]
    return coef


def standardized(problem, ddof=0):
    X = dense(problem.X)
    sd = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0, ddof=min(ddof, len(X) - 1)), 1)
    coef, intercept = quick(problem.replace(X=X / sd))
    return coef / sd, intercept


# The penalty's scale


@broken("penalty-scale", says="1/2n")
def takes_lam_for_alpha(problem):
    return quick(problem.replace(lam=2 * problem.shape[0] * problem.lam))


@broken("penalty-scale", says="½")
def halves_the_loss(problem):
    return quick(problem.replace(lam=2 * problem.lam))


@broken("penalty-scale", features="sample_weight", says="mean(s)")
def normalises_sample_weights(problem):
    return quick(problem.replace(sample_weight=problem.row_weights / problem.row_weights.mean()))


@broken("penalty-scale", features="weights", says="glmnet")
def normalises_penalty_weights(problem):
    return quick(problem.replace(weights=problem.norm.weights / (problem.norm.weights.mean() or 1)))


@broken("penalty-scale", says="1.02")
def is_two_per_cent_off(problem):
    return quick(problem.replace(lam=1.02 * problem.lam))


@broken("penalty-scale", says="one column")
def has_a_wrong_formula_for_one_column(problem):
    return quick(problem.replace(lam=problem.lam * (2 if problem.shape[1] == 1 else 1)))


@broken("penalty-scale", kind=lr.LassoBall)
def halves_the_radius(problem):
    return quick(problem.replace(t=problem.t / 2))


@broken("penalty-scale", kind=lr.GroupBall, says="differs from problem to problem")
def bounds_the_squared_norm(problem):
    return quick(problem.replace(u=problem.u**0.5))


@broken("penalty-scale", kind=lr.Ridge, features="fit_intercept", says="1/n")
def averages_the_ridge_loss(problem):
    return quick(problem.replace(lam=problem.shape[0] * problem.lam))


# Another problem


@broken("standardized", features="fit_intercept")
def standardizes(problem):
    return standardized(problem, ddof=1)


@broken("standardized", "penalty-scale", features="fit_intercept")
def behaves_as_glmnet(problem):
    return standardized(problem.replace(lam=2 * problem.shape[0] * problem.lam))


@broken("intercept-ignored", features="fit_intercept sparse", says="sparse X")
def cannot_centre_sparse_data(problem):
    return quick(problem.replace(fit_intercept=False) if sp.issparse(problem.X) else problem)


@broken("intercept-penalized", features="fit_intercept")
def appends_a_column_of_ones(problem):
    if not problem.fit_intercept:
        return quick(problem)
    X = np.column_stack([problem.X, np.ones(problem.shape[0])])
    coef, _ = quick(problem.replace(X=X, fit_intercept=False))
    return coef[:-1], coef[-1]


@broken("intercept-added")
def always_centres(problem):
    return quick(problem.replace(fit_intercept=True))


@broken("weights-ignored", kind=lr.LassoBall, features="weights")
def forgets_the_weights(problem):
    return quick(problem.replace(weights=None))


@broken("sample-weight-ignored", features="sample_weight fit_intercept")
def forgets_sample_weights_when_wide(problem):
    return quick(problem.replace(sample_weight=None) if problem.shape[1] > problem.shape[0] else problem)


@broken("group-weights", kind=lr.GroupLasso)
def weights_groups_equally(problem):
    return quick(problem.replace(weights=np.ones(len(problem.groups))))


@broken("groups-contiguous", kind=lr.GroupLasso)
def reads_only_group_sizes(problem):
    sizes = [len(group) for group in problem.groups]
    return quick(problem.replace(groups=np.repeat(np.arange(len(sizes)), sizes)))


@broken("groups-orthonormalized", kind=lr.GroupLasso)
def behaves_as_grpreg(problem):
    X, back = dense(problem.X), np.zeros((problem.shape[1],) * 2)
    for group in problem.groups:
        values, axes = np.linalg.eigh(X[:, group].T @ X[:, group] / len(X))
        kept = values > 1e-12 * values.max()
        back[np.ix_(group, group[kept])] = axes[:, kept] / np.sqrt(values[kept])
    return back @ quick(problem.replace(X=X @ back))[0]


@broken("ridge-term")
def is_an_elastic_net(problem):
    columns = problem.shape[1]
    X = np.vstack([problem.X, np.sqrt(problem.lam / 4) * np.eye(columns)])
    return quick(lr.Lasso(X, np.append(problem.y, np.zeros(columns)), lam=problem.lam / 2))


@broken("nonnegative")
def keeps_coefficients_positive(problem):
    from sklearn.linear_model import Lasso

    model = Lasso(problem.lam / (2 * problem.shape[0]), positive=True, fit_intercept=False, tol=1e-12)
    return model.set_params(max_iter=20_000).fit(problem.X, problem.y)


# The answer itself


@broken("not-converged")
def stops_after_five_sweeps(problem):
    return descent(problem, 5)


@broken("not-converged", says="would pass at rtol")
def rounds_to_three_digits(problem):
    return np.array([float(f"{value:.3g}") for value in quick(problem)[0]])


@broken("not-converged", says="rescaled")
def drops_tiny_coefficients(problem):
    coef, _ = quick(problem)
    return np.where(np.abs(coef) < 1e-7, 0, coef)


@broken("not-converged", says="many-columns")
def caps_its_working_set(problem):
    return on_columns(problem, np.argsort(np.argsort(-np.abs(problem.X.T @ problem.y))) < 100)


@broken("not-converged")
def screens_without_checking(problem):
    return on_columns(problem, 2 * np.abs(problem.X.T @ problem.y) >= problem.lam)


@broken("infeasible", kind=lr.LassoBall)
def overshoots_the_ball(problem):
    return 1.001 * quick(problem)[0]


@broken("non-finite", says="zero or constant columns")
def divides_by_column_norms(problem):
    lengths = np.linalg.norm(problem.X, axis=0)
    return quick(problem)[0] * lengths / lengths


@broken("wrong-shape", features="fit_intercept", says="an intercept")
def hides_the_intercept_in_coef(problem):
    coef, intercept = quick(problem)
    return np.append(coef, intercept) if problem.fit_intercept else coef


@broken("mutates-input", features="fit_intercept")
def centres_in_place(problem):
    answer = quick(problem)
    if problem.fit_intercept:
        np.subtract(problem.y, problem.y.mean(), out=problem.y)
    return answer


@broken("crash", says="LinAlgError")
def inverts_the_gram_matrix_without_penalty(problem):
    if problem.lam == 0:
        np.linalg.cholesky(problem.X.T @ problem.X)
    return quick(problem)


# No code fits, so a variant must locate the fault


@broken(features="sparse", says="dense instead of sparse")
def reads_sparse_values_as_ones(problem):
    return quick(problem.replace(X=problem.X.sign()) if sp.issparse(problem.X) else problem)


@broken(features="integer fit_intercept", says="as float64")
def keeps_integer_coefficients_without_intercept(problem):
    coef, intercept = quick(problem)
    return coef if problem.fit_intercept else coef.astype(problem.X.dtype), intercept


@broken(features="sample_weight", says="sample weights squared")
def scales_rows_by_their_weights(problem):
    return quick(problem.replace(sample_weight=problem.row_weights**2))


@broken(says="stored by rows")
def assumes_c_order(problem):
    return quick(problem.replace(X=problem.X.ravel("K").reshape(problem.shape)))


@broken(says="last column")
def skips_the_last_column(problem):
    return on_columns(problem, np.arange(problem.shape[1]) < problem.shape[1] - 1)


@broken(says="constant columns")
def drops_constant_columns(problem):
    return on_columns(problem, np.ptp(problem.X, axis=0) > 0)


# MD-Lasso


@broken("c-scale", kind=lr.MDLasso)
def writes_c_for_2c(problem):
    return reweighting(problem, lambda r: softmax(-(r**2) / problem.c))


@broken("missing-logarithm", kind=lr.MDLasso)
def drops_the_logarithm(problem):
    return reweighting(problem, lambda r: np.exp(-(r**2) / (2 * problem.c)))


@broken("exponent-sign", kind=lr.MDLasso)
def has_the_wrong_sign(problem):
    return reweighting(problem, lambda r: softmax(r**2 / (2 * problem.c)))


@broken("non-finite", kind=lr.MDLasso, says="large-residuals")
def does_not_shift_the_exponent(problem):
    def unshifted(r):
        weights = np.exp(-(r**2) / (2 * problem.c))
        return weights / weights.sum()

    return reweighting(problem, unshifted)
