from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

import lassoref as lr
from tests.truth.hard_problems import DESIGNS, build, hard_problems
from tests.truth.oracle import Oracle


@settings(max_examples=200)
@given(hard_problems(lr.Lasso, lr.LassoBall, p=3))
def test_groups_of_one_enclose_the_oracles_optimum(lasso):
    arguments = lasso.arguments() | {"groups": np.arange(lasso.shape[1])}
    grouped = (
        lr.GroupLasso(**arguments) if "lam" in arguments else lr.GroupBall(u=arguments.pop("t"), **arguments)
    )
    truth, oracle = lr.solve(grouped), Oracle(lasso)
    low, high = map(Fraction, truth.certificate.bounds)
    assert low <= oracle.value <= high
    assert truth.unique in (oracle.unique, None)
    if truth.unique:
        expected = oracle.coef.astype(float)
        assert not truth.coef[expected == 0].any()


@settings(max_examples=200)
@given(hard_problems(lr.GroupLasso, lr.GroupBall))
def test_hard_group_problems_are_proved_to_twelve_digits(problem):
    truth = lr.solve(problem)
    assert truth.certificate.kind == "enclosure"
    assert lr.check(problem, truth, rtol=2e-12).status == "pass"


@pytest.mark.parametrize("family", DESIGNS)
@pytest.mark.parametrize("kind", [lr.GroupLasso, lr.GroupBall])
def test_wide_problems_agree_between_solvers(kind, family):
    problem = build(kind, DESIGNS.index(family), family, 12, 50)
    first, second = (lr.solve(problem, solver).certificate.bounds for solver in ("ECOS", "SCS"))
    assert max(first[0], second[0]) <= min(first[1], second[1])


def test_an_orthogonal_design_gives_block_soft_thresholding():
    y, groups = np.array([3.0, 4.0, 0.375, 0.5, 5.0, 12.0]), [0, 0, 1, 1, 2, 2]
    expected = [3 * 3 / 5, 4 * 3 / 5, 0, 0, 5 * 11 / 13, 12 * 11 / 13]
    shared = {"groups": groups, "weights": [1, 1, 1]}
    for problem in (lr.GroupLasso(np.eye(6), y, lam=4, **shared), lr.GroupBall(np.eye(6), y, u=14, **shared)):
        truth = lr.solve(problem)
        assert (truth.coef.tolist(), truth.unique, truth.multiplier) == (expected, True, 4)


@pytest.mark.parametrize("scale", [1e-100, 1.0, 1e100])
def test_a_group_exactly_at_its_threshold_is_zero(scale):
    scale = 2.0 ** round(np.log2(scale))
    X, y = np.eye(4) * scale, np.array([3.0, 4.0, 5.0, 12.0])
    problem = lr.GroupLasso(X, y, lam=10 * scale, groups=[0, 0, 1, 1], weights=[1, 1])
    for start in (None, np.ones(4) / scale):
        assert (lr.solve(problem, start=start).coef * scale).tolist() == [0, 0, 5 * 8 / 13, 12 * 8 / 13]


@pytest.mark.parametrize("shape", [(60, 30), (20, 90)])
def test_a_users_own_duality_gap_closes(shape):
    rng = np.random.default_rng(1)
    X, groups = rng.standard_normal(shape), np.arange(shape[1]) // 3
    y = X[:, :6].sum(axis=1) + rng.standard_normal(shape[0])
    problem = lr.GroupLasso(X, y, lam=4.0, groups=groups)

    def gap(coef):
        r = y - X @ coef
        dual = r / max(1, np.linalg.norm((2 * X.T @ r).reshape(-1, 3), axis=1).max() / (4 * np.sqrt(3)))
        return problem.objective(coef) - (2 * dual @ y - dual @ dual)

    truth = lr.solve(problem)
    assert gap(truth.coef) < 1e-13 * truth.objective < gap(truth.coef * (1 + 1e-9))
    assert truth.unique is True


def test_uniqueness_is_never_claimed_for_copied_groups():
    X, y = np.tile([[1.0, 2.0], [0.5, -1.0], [3.0, 0.0]], 2), [1.0, 2.0, 3.0]
    assert lr.solve(lr.GroupLasso(X, y, lam=1, groups=[0, 0, 1, 1])).unique is None
    assert lr.solve(lr.GroupLasso(X, y, lam=1, groups=[0, 1, 0, 1])).unique is True
    assert lr.solve(lr.GroupLasso(X, y, lam=1, groups=[0, 1, 0, 1], weights=[0, 1])).unique is False
    assert lr.solve(lr.GroupBall(X, y, u=100, groups=[0, 1, 0, 1])).unique is False


def test_a_group_tied_at_zero_leaves_no_dust():
    lasso = build(lr.Lasso, 6277231, "normal", p=3)
    truth = lr.solve(lr.GroupLasso(**lasso.arguments(), groups=[0, 1, 2]))
    assert truth.coef.tolist() == lr.solve(lasso).coef.tolist()
