import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import lassoref as lr
from lassoref.theory.design import Design
from lassoref.theory.least_squares import gram_spectrum
from lassoref.theory.ridge_folds import _SingleRows
from tests.theory.data import direct_errors, low_rank, regression


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("data", [regression(14, 5), regression(9, 20), low_rank(10, 14, 3)])
def test_leaving_one_out_by_formula_matches_proved_fits(data, layout):
    X, y = data
    keywords = {
        "fit_intercept": True,
        "weights": np.arange(X.shape[1]),
        "sample_weight": np.arange(len(y)) % 7.0,
    }
    folds, lams = [[row] for row in np.flatnonzero(keywords["sample_weight"])], [1e-9, 0.3, 40.0, 1e8]
    cv = lr.cross_validate(lr.Ridge, layout(X), y, folds=folds, **keywords)
    assert isinstance(cv.scorer.args[0].parts[0], _SingleRows)
    assert_allclose(cv.errors(lam=lams), direct_errors(lr.Ridge, X, y, folds, lams, lr.solve, **keywords))
    assert_allclose(cv.errors(lam=0), cv.errors(lam=1e-14))


def test_a_row_with_a_column_of_its_own_is_left_out_by_refitting():
    X, y = regression(12, 4)
    X[:, 0] = np.arange(12) == 3
    cv, lams = lr.cross_validate(lr.Ridge, X, y, folds="loo"), [1e-12, 1.0]
    assert_allclose(cv.errors(lam=lams), direct_errors(lr.Ridge, X, y, cv.folds.validation, lams, lr.solve))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_small_singular_value_is_not_taken_for_zero(turn):
    X = turn(low_rank(8, 20, 3)[0])
    exact, blurred = (Design(lr.Ridge(Z, X[:, 0], lam=0.0)) for Z in (X, X + 1e-10 * regression(*X.shape)[0]))
    assert_allclose(gram_spectrum(exact)[0] * exact.x_unit**2, np.linalg.svd(X)[1][2::-1] ** 2)
    assert gram_spectrum(blurred) is None
