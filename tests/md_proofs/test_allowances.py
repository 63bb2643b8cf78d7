"""The search's allowances for rounding, with η made large enough to see."""

import numba
import numpy as np
import pytest

from lassoref.certificates import md_bounds


def compiled(function):
    return numba.njit(lambda *arguments: function(*arguments))


def test_the_penalty_is_spent_with_room_to_spare():
    low, high = np.array([1.0, -99, -99, -99]), np.array([99.0, -2, 99, 99])
    assert compiled(md_bounds.spend_penalty)(low, high, 3, 8.0, 0.25) == 3
    assert (low.tolist(), high.tolist()) == ([1, -9, -7, -99], [8, -2, 7, 99])


def test_residuals_are_widened_by_the_size_of_their_terms():
    A, b, (low, high, sizes) = np.array([[2.0, -1, 0]]), np.array([-16.0, 20, 0]), np.empty((3, 3))
    ranges, box = compiled(md_bounds.residual_ranges), (np.array([-4.0]), np.array([1.0]))
    assert ranges(A, b, *box, 0.25, low, high, sizes) == 0 and low[2] < 0 < high[2]
    assert ranges(A, b[:2], *box, 0.25, low, high, sizes) == 2
    assert (low[:2].tolist(), high[:2].tolist(), sizes[:2].tolist()) == ([-24, 10], [-2, 27], [24, 24])


def test_a_line_is_lifted_by_each_of_its_terms():
    height = compiled(md_bounds.line_height)
    assert height(3.0, -2.0, 2.0, -1.0, 3.0, -9.0, 2.0, -1.0, 0.0, 0.25) == -3 + 0.25 * 3
    assert height(0.0, 0.0, -0.5, -9.0, 1.0, -9.0, 0.5, 1.0, -2.0, 0.25) == 1.25 + 2 + 0.25 * 2 * 1.5


def test_a_box_is_dropped_only_with_a_margin_of_eta_times_every_term():
    excludes, eta, price = compiled(md_bounds.excludes), 2.0**-22, np.exp(-0.5)
    margin = price - 1 + price * (2 - 3 + 0.5) + price * 4 - 0.25 * (5 - 4)
    magnitude = 7 + (1 - price) + price * (2 + 3 + 0.5) + price * 6
    for share, eta_used, dropped in ((1.01, eta, True), (0.99, eta, False), (1e3, 2.0**-20, False)):
        box, height = np.array([[-6.0], [-4], [-5]]), margin - share * eta * magnitude
        assert excludes(*box, 1, np.array([-0.25]), height, 7.0, -0.5, 3.0, 2.0, 1.0, eta_used) == dropped


def test_eta_is_as_documented():
    eta = compiled(md_bounds.relative_error)(np.empty((3, 50)), 700.0)
    assert eta == pytest.approx(8 * 2.0**-53 * (50 + 3 + 4096 + 700), rel=1e-15, abs=0)
