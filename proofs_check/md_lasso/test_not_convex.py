"""The objective is not convex, so no one DCP problem equals it."""

import lassoref as lr


def test_two_proved_minima_have_a_higher_point_between_them():
    problem = lr.MDLasso([[1.0], [1.0], [1.0]], [1.0, 7.0, 7.0], lam=0.01, c=1.0)
    left, right = (lr.solve(problem, start=[start]) for start in (0.0, 8.0))
    assert left.coef[0] < 1.1 and right.coef[0] > 6.9
    assert problem.objective((left.coef + right.coef) / 2) > left.objective + 1
    assert left.certificate.bounds[0] > right.certificate.bounds[1]
    assert lr.solve(problem).coef[0] == right.coef[0]
