"""The loss is a rising function of the estimated L2 distance between the model's density and the data's."""

import numpy as np
import pytest
from scipy import integrate, stats

import lassoref as lr


def integral(function):
    return integrate.quad(function, -40, 40, points=[0])[0]


@pytest.mark.parametrize("mean", [-2.0, 0.0, 3.5])
def test_the_distance_is_a_constant_less_twice_the_expected_density(mean):
    c, data = 1.7, stats.laplace(scale=0.8)
    model = stats.norm(mean, np.sqrt(c))
    distance = integral(lambda y: (model.pdf(y) - data.pdf(y)) ** 2)
    constant = 1 / (2 * np.sqrt(np.pi * c)) + 1 / (4 * 0.8)  # ∫model² + ∫data², whatever the mean
    densities = model.pdf(data.rvs(200_000, random_state=0))
    standard_error = 2 * densities.std() / np.sqrt(len(densities))
    assert distance == pytest.approx(constant - 2 * densities.mean(), abs=4 * standard_error)


def test_the_loss_is_the_logarithm_of_the_estimated_distance_with_c_for_the_variance():
    rng, n, c = np.random.default_rng(0), 30, 1.7
    X, y = rng.normal(size=(n, 3)), rng.normal(size=n)
    for coef in rng.normal(size=(20, 3)):
        estimate = -2 * stats.norm(X @ coef, np.sqrt(c)).pdf(y).mean()
        loss = -c * np.log(-estimate * n * np.sqrt(2 * np.pi * c) / 2)
        assert lr.MDLasso(X, y, lam=0.0, c=c).objective(coef) == pytest.approx(loss)
        assert lr.MDLasso(X, y, lam=0.0, c=c / 2).objective(coef) != pytest.approx(loss)
