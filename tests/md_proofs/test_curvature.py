"""Floats may prove the Hessian positive definite only where ball arithmetic agrees."""

import numpy as np
import pytest
from flint import arb

import lassoref as lr
from lassoref.certificates import md_curvature
from lassoref.certificates.arithmetic import balls, objects, precision
from lassoref.certificates.errors import NotProved
from lassoref.certificates.linear import to_array
from lassoref.certificates.md_balls import BallLoss, length
from lassoref.certificates.md_proof import prove_md
from tests.md_proofs.cases import awkward, regression


@pytest.fixture(autouse=True)
def floats_at_any_size(monkeypatch):
    monkeypatch.setattr(md_curvature, "_BALLS_ARE_QUICK", 0)


def evaluate(X, y, z, radius=0.0, c=1.0):
    loss = BallLoss(lr.MDLasso(X, y, lam=1, c=c), np.arange(len(z)))
    return loss.at(balls(np.array(z, float)) + arb(0, radius))


def defect(T, point):
    return length((to_array(T.transpose() * md_curvature.hessian(point) * T) - np.eye(T.nrows())).ravel())


def test_what_floats_accept_holds_in_balls_as_columns_merge():
    accepted = []
    for digits in range(12):
        X, y = regression(digits, 40, 3, outliers=0)
        X[:, 1] = X[:, 0] + X[:, 1] * 10.0**-digits
        with precision(192):
            point = evaluate(X, y, [0.1, 0.2, 0.3], c=100)
            T = md_curvature._whitening_in_floats(point)
            assert T is None or defect(T, point) < md_curvature._CLOSE
        accepted.append(T is not None)
    assert all(accepted[:4]) and not any(accepted[7:])


@pytest.mark.parametrize(
    ("X", "y", "z", "radius"),
    [
        ([[1.0], [1.0]], [2, -2], [0], 0),  # a maximum
        ([[1.0], [1.0]], [1, -1], [0], 0),  # no curvature
        ([[1.0], [1.0]], [0.999999, -0.999999], [0], 1e-4),  # the box is too wide for the curvature
        ([[0.1, 0.2], [0.7, 1.4], [0.3, 0.6]], [0.1, 0, 0.2], [0, 0], 0),  # dependent columns
    ],
)
def test_no_curvature_is_proved_where_there_may_be_none(X, y, z, radius):
    with precision(192), pytest.raises(NotProved):
        md_curvature.proved_whitening(evaluate(X, y, z, radius))


@pytest.mark.parametrize("name", ["bends", "gradient"])
def test_the_width_of_each_ball_counts(name):
    with precision(192):
        point = evaluate([[1.0], [2.0]], [0.5, 0.1], [0])
        assert md_curvature._whitening_in_floats(point) is not None
        vars(point)[name] = getattr(point, name) + arb(0, 0.1)
        assert md_curvature._whitening_in_floats(point) is None


def test_the_worst_rounding_of_a_long_sum_counts():
    """The Hessian's condition number is near 10¹⁰, and 4,000 roundings could add up to 10⁻¹²."""
    X = np.random.default_rng(0).normal(size=(4000, 2)) @ [[1, 1], [0, 2e-5]]
    with precision(192):
        assert md_curvature._whitening_in_floats(evaluate(X[:10], np.zeros(10), [0, 0])) is not None
        assert md_curvature._whitening_in_floats(evaluate(X, np.zeros(4000), [0, 0])) is None


@pytest.mark.parametrize("unit", [1e-161, 1e161])
def test_data_near_underflow_or_overflow_are_left_to_balls(unit):
    with precision(192):
        point = evaluate([[unit], [2 * unit]], [0.5, 0.1], [0])
        assert md_curvature._whitening_in_floats(point) is None
        assert defect(md_curvature.proved_whitening(point), point) < 0.5


@pytest.mark.parametrize("seed", range(12))
def test_floats_and_balls_give_the_same_answer(seed, monkeypatch):
    in_floats = lr.solve(awkward(seed), scope="local")
    monkeypatch.setattr(md_curvature, "_BALLS_ARE_QUICK", np.inf)
    in_balls = lr.solve(awkward(seed), scope="local")
    assert (in_floats.coef.tolist(), in_floats.objective) == (in_balls.coef.tolist(), in_balls.objective)


def test_a_witness_keeps_its_margin_whichever_coordinates_check_it(monkeypatch):
    """An exactly zero coefficient leaves only rounding in the slope, which each T spreads differently."""
    rng = np.random.default_rng(0)
    X, idle = np.linalg.qr(rng.normal(size=(24, 20)))[0].cumsum(axis=1), rng.normal(size=(24, 1))
    y = X @ rng.normal(size=20) + rng.normal(size=24) / 10
    problem = lr.MDLasso(np.block([[X, idle], [X, -idle]]), np.tile(y, 2), lam=0, c=1000)
    truth = lr.solve(problem, scope="local")
    radii = [radius.split("p") for radius in truth.certificate.witness["radii"]]
    quartered = truth.certificate.witness | {
        "radii": [f"{digits}p{int(power) - 2}" for digits, power in radii]
    }
    for threshold in (0, np.inf):
        monkeypatch.setattr(md_curvature, "_BALLS_ARE_QUICK", threshold)
        assert prove_md(problem, quartered).coef.tolist() == truth.coef.tolist()


@pytest.mark.parametrize(
    ("X", "bends", "gradient", "c"),
    [
        pytest.param([[1, 1], [0, 0.01], [1, -1]], [1, 1, arb(0, 1e-5)], [0, 0], 1, id="mixed signs"),
        pytest.param([[1], [1], [1]], [2**60, -(2**60) - 100, 1024], [0], 1, id="bends that cancel"),
        pytest.param([[1]], [1], [arb(0, 1e-3)], 1e-6, id="a gradient that is all width"),
        pytest.param([[1]], [1], [arb(-1000, 0.7)], 1, id="a long gradient"),
        pytest.param(np.eye(2), [1, 1], [1e6, 1e6], 1, id="the gradient's rounding"),
        pytest.param([[1], [2.0**540]], [1, arb((-1, -1079))], [0], 1, id="a bend that underflows"),
        pytest.param([[1]], [2.0**-20], [2.0**-540], 2.0**-1070, id="a square that underflows"),
    ],
)
def test_floats_refuse_what_they_cannot_see(X, bends, gradient, c):
    with precision(192):
        point = evaluate(X, np.zeros(len(X)), np.zeros(len(gradient)), c=c)
        vars(point).update(bends=objects(map(arb, bends)), gradient=objects(map(arb, gradient)))
        assert md_curvature._whitening_in_floats(point) is None


def test_the_factorisation_is_not_trusted(monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", lambda H: 2 * np.sqrt(H))
    with precision(192):
        assert md_curvature._whitening_in_floats(evaluate([[1.0], [2.0]], [0.5, 0.1], [0])) is None
