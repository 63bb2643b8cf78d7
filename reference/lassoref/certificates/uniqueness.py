"""Whether a set of minimisers is a single point, decided exactly."""

import numpy as np
from flint import fmpq

from lassoref.certificates.arithmetic import Numbers
from lassoref.certificates.linear import ExactSystem, dot, nonsingular, to_array, to_matrix
from lassoref.problems.inputs import Indices


def is_only_point(gram: Numbers, one_way: Indices) -> bool:
    """Whether d = 0 is the only direction with gram·d = 0 and one_way·d ≥ 0 in each entry."""
    if nonsingular(gram):
        return True
    free, bound = np.flatnonzero(one_way == 0), np.flatnonzero(one_way)
    free_gram, between = gram[np.ix_(free, free)], gram[np.ix_(free, bound)]
    if not nonsingular(free_gram):
        return False
    # The Gram matrix of what the free columns cannot cancel, each signed so that d ≥ 0.
    rest = gram[np.ix_(bound, bound)] - dot(
        between.T, to_array(to_matrix(free_gram).solve(to_matrix(between)))
    )
    rest = rest * np.outer(one_way[bound], one_way[bound]).astype(object)
    return all(rest.diagonal() > 0) and _nearest_to_simplex(rest).sum() != 1


def _nearest_to_simplex(K: Numbers) -> Numbers:
    """The d ≥ 0 that minimises d·K·d + (Σd − 1)², by Lawson and Hanson's method.

    That minimum is 1 − Σd, and it is zero exactly when some d ≥ 0, d ≠ 0 has K·d = 0. The loop returns only
    when the optimality conditions hold.
    """
    Q, d = K + 1, np.full(len(K), fmpq(0))
    while max(descent := 1 - dot(Q, d)) > 0:
        used = np.append(np.flatnonzero(d > 0), np.argmax(descent))
        while True:
            goal = ExactSystem(Q[np.ix_(used, used)]).solve(np.full(len(used), fmpq(1)))
            step = min(
                [fmpq(1), *(now / (now - to) for now, to in zip(d[used], goal, strict=True) if to < 0)]
            )
            d[used] += step * (goal - d[used])
            used = used[d[used] > 0]
            if step == 1:
                break
    return d
