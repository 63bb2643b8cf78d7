import numpy as np
import pytest

import lassoref as lr


class Changed(lr.Lasso):
    """Could have any other formula."""


X, y = np.eye(6), np.arange(6.0)


@pytest.mark.parametrize(
    "use",
    [
        lambda: lr.solve(Changed(X, y, lam=1)),
        lambda: lr.fast.solve(Changed(X, y, lam=1)),
        lambda: lr.check(Changed(X, y, lam=1), y),
        lambda: lr.audit(lr.solve, Changed),
        lambda: lr.cross_validate(Changed, X, y),
    ],
)
def test_no_solver_takes_a_new_formula_for_the_lasso(use):
    with pytest.raises(TypeError, match="one of"):
        use()
