"""The lasso's fit is piecewise linear in lam and in t. The group lasso's is not.

Proof. While the signs s on the support S stay the same, X_Sᵀ(y − X_Sβ) = lam·s/2, whose shortest solution is
affine in lam; so is t = sᵀβ. There are finitely many sign patterns, and each holds on an interval, because
the optimality conditions for a fixed pattern are linear in (β, lam).
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, one_group=False):
    path = lr.path(X, y)
    piece = rng.integers(len(path.ts) - 1)
    penalised = (
        lr.GroupLasso(X, y, 0, groups=[0] * X.shape[1], weights=[1]) if one_group else lr.Lasso(X, y, 0)
    )
    for problem, knots in (penalised, path.lams), (lr.LassoBall(X, y, 0), path.ts):
        places = np.linspace(*knots[piece : piece + 2], 3)
        start, middle, end = (proved(problem.replace(**{problem.tuning: x})).coef for x in places)
        assert_close(middle, (start + end) / 2, path.coefs)


def test_claim():
    holds(check)


def test_control_the_group_lasso():
    is_refuted(check, one_group=True)
