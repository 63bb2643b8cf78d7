"""With groups of one column, the group ball is the ℓ1 ball, u₀ = t₀ and u_max = t_max.

Proof. √1·‖βⱼ‖₂ = |βⱼ|.
"""

import numpy as np

import lassoref as lr
from proofs_check.harness import assert_close, holds, is_refuted, proved


def check(X, y, rng, size=1):
    plain, grouped = lr.geometry(X, y), lr.geometry(X, y, groups=np.arange(X.shape[1]) // size)
    assert_close([grouped.u0, grouped.u_max], [plain.t0, plain.t_max], plain.t_max)
    t = rng.uniform(0.1, 1) * plain.t0
    assert_close(
        X @ proved(grouped.problem.replace(u=t)).coef, X @ proved(plain.problem.replace(t=t)).coef, y
    )


def test_claim():
    holds(check)


def test_control_groups_of_two():
    is_refuted(check, size=2)
