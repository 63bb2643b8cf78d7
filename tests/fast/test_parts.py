"""The solver's parts, each against plain NumPy or against another way to the same answer."""

from functools import partial

import numpy as np
import pytest

import lassoref as lr
from lassoref.fast.active_set import ActiveSet
from lassoref.fast.columns import DenseColumns
from lassoref.fast.correlations import Correlations
from lassoref.fast.group_models import GramModel, Point, RowModel, StableModel
from lassoref.fast.group_newton import Newton
from lassoref.fast.matrices import copy_submatrix
from lassoref.fast.multiplier import Ball
from lassoref.fast.scaled import Scaled
from lassoref.fast.working_set import WorkingSet
from tests.fast.awkward import posed, regression


@pytest.mark.parametrize("kind", [lr.Lasso, lr.GroupLasso])
@pytest.mark.parametrize("order", ["C", "F"])
def test_stale_correlations_stay_within_their_doubt(kind, order):
    X, y = regression(300, 2000, rho=0.0)
    data = Scaled(posed(kind, X.copy(order), y, 0.5, fit_intercept=True), 1e-10)
    working = WorkingSet(data, single=True)
    now = Correlations(working)
    working.add(np.arange(2))
    for _ in range(3):
        working.b += 0.02
        now.refresh(0.9 * now.dual_norm)
        error = np.abs(X.T @ now.residual - now.c)
        assert (error <= now.doubt).all()
        assert error[working.columns].max() < 1e-12 and np.median(error) > 1e-6  # most were skipped


@pytest.mark.parametrize("on_gram", [False, True])
def test_the_active_set_resumes_and_outgrows_its_factor(on_gram):
    X, y = regression(90, 120, rho=0.2)
    gram, b, c = X.T @ X, np.zeros(120), X.T @ y
    columns = DenseColumns(gram if on_gram else X.T.copy(), on_gram)
    active = ActiveSet(partial(copy_submatrix, gram), 100)
    for lam in (100.0, 1.0, 30.0):
        active.solve(columns, c, b, np.ones(120), lam / 2, 1e-12)
        np.testing.assert_allclose(b, lr.solve(lr.Lasso(X, y, lam=lam)).coef, atol=1e-9)
        assert active.has_factor


@pytest.mark.parametrize(
    "model",
    [
        lambda X, y: GramModel(X.T @ X),
        lambda X, y: RowModel(X.T.copy()),
        lambda X, y: StableModel(X.T.copy(), y),
    ],
)
def test_newton_finds_the_multiplier_of_a_group_ball_in_a_few_steps(model):
    X, y = regression(30, 48)
    groups, weights = np.arange(48) // 4, np.full(12, 2.0)
    near, far = (lr.fast.solve(lr.GroupLasso(X, y, lam=lam, groups=groups)) for lam in (4.0, 2.5))
    norm = near.problem.norm
    start = Point(near.coef, X.T @ (y - X @ near.coef))
    newton = Newton(
        model(X, y), start, norm.sizes(near.coef) / (2 * weights), np.arange(0, 49, 4), weights, 2.0
    )
    ball = Ball(norm.value(far.coef), 0.0, 1e-12)
    assert newton.excess(ball) > 1e-2
    newton.run(1e-12, 8, ball)
    assert newton.mu == pytest.approx(1.25, rel=1e-7)
    np.testing.assert_allclose(newton.point.b, far.coef, atol=1e-7)


@pytest.mark.parametrize("spread", [0, 14])
def test_the_stable_model_is_as_accurate_by_cholesky_as_by_qr(spread):
    """A wide spread of η is too much for Cholesky, which must then stand aside."""
    X, y = regression(70, 200)
    eta = 1e12 * np.where(np.arange(200) < 30, 10.0**spread, 1.0) * (np.arange(200) < 150)
    model = StableModel(X.T.copy(), y)
    fit, by_qr = model.fit(eta), model._by_qr(eta)
    np.testing.assert_allclose(fit.b, by_qr.b, rtol=1e-9)
    np.testing.assert_allclose(X @ fit.b, y, atol=1e-11)
    np.testing.assert_allclose(fit.c, by_qr.c, rtol=1e-8)


def test_a_wide_group_lasso_at_zero_is_the_limit_of_small_penalties():
    X, y = regression(70, 200)
    problem = lr.GroupLasso(X, y, lam=0.0, groups=np.arange(200) // 4, fit_intercept=True)
    np.testing.assert_allclose(
        lr.fast.solve(problem).coef, lr.fast.solve(problem.replace(lam=1e-6)).coef, atol=1e-6
    )
