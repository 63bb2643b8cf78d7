"""The search's allowances for rounding, with η made large enough to see."""

import numba
import numpy as np
import pytest

from lassoref.certificates import md_bounds, md_branching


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
    ranges(A, b[:2], np.array([-1.0]), np.array([4.0]), 0.25, low, high, sizes)
    assert sizes[:2].tolist() == [24, 24]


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


@pytest.mark.parametrize("side", [1.0, -1.0])
def test_trimming_keeps_exactly_the_part_that_may_be_lower(side):
    """With v = side·u on [1, 9], the margin is 2v + |v| − 6, less η·9."""
    excludes, eta = compiled(md_bounds.excludes), 2.0**-22
    box = np.array([[min(side, 9 * side)], [max(side, 9 * side)], [0.0]])
    assert not excludes(*box, 1, np.array([2 * side]), 6.0, 0.0, 0.0, 0.0, 0.0, 1.0, eta)
    assert sorted(side * box[:2, 0]) == pytest.approx([1, 2 + 3 * eta], rel=1e-12)


def test_underflow_is_allowed_for():
    box, none = np.zeros((3, 1)), np.zeros(1)
    assert not compiled(md_bounds.excludes)(*box, 1, none, -1e-300, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0**-22)


def test_the_magnitude_of_the_lines_adds_up_every_term():
    rows, s = np.zeros((md_branching.ROW_VALUES, 1)), np.array([0.5])
    for line, value in {"LOW": 0.25, "HIGH": 0.75, "SIZE": 8, "FIRST": 0.25, "LAST": 0.75, "R": 0.5}.items():
        rows[getattr(md_branching, f"_{line}")] = value
    rows[md_branching._AT_LOW] = rows[md_branching._AT_HIGH] = -1
    mass = np.exp(-0.125)
    height, magnitude = compiled(md_branching._draw_lines)(s, rows, 0.0, 1.0, 0.0)
    assert (height, magnitude) == pytest.approx((0.5 * (mass - 1), 0.5 * (1 - mass + 0.5 * mass * 8)))


def test_a_penalty_at_the_level_drops_no_box():
    """The data are rounded, so the point u = 1 with no loss could be just below the level 1."""
    stack, scratch = np.ones((2, 3, 1)), (np.empty((md_branching.ROW_VALUES, 1)), np.empty((2, 1)))
    depth = md_branching.branch(np.zeros((1, 1)), np.zeros(1), np.ones(1), 1, 1.0, stack, 1, 1, *scratch)[1]
    assert depth == 1
