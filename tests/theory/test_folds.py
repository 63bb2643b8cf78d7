import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, RepeatedKFold

import lassoref as lr
from lassoref.theory.folds import make_folds

PROBLEM = lr.Lasso(np.eye(7), np.arange(7), lam=1, sample_weight=[1, 1, 2, 1, 3, 1, 1])
BY_GROUP = list(GroupKFold(2).split(PROBLEM.X, groups=[0, 1, 0, 1, 0, 1, 0]))


@pytest.mark.parametrize(
    ("folds", "splits"),
    [
        (np.int64(3), list(KFold(3).split(PROBLEM.X))),
        ("loo", list(LeaveOneOut().split(PROBLEM.X))),
        (shuffled := KFold(3, shuffle=True, random_state=0), list(shuffled.split(PROBLEM.X))),
        (BY_GROUP, BY_GROUP),
        ([[5, 0], {1}], [([1, 2, 3, 4, 6], [0, 5]), ([0, 2, 3, 4, 5, 6], [1])]),
    ],
)
def test_each_form(folds, splits):
    made = make_folds(folds, PROBLEM)
    assert len(made) == len(splits) and made.c_n == min(len(held_out) for _, held_out in splits)
    for k, (training, held_out) in enumerate(splits):
        assert_array_equal(made.validation[k], held_out)
        assert_array_equal(made.training_problem(PROBLEM, k).y, training)
        assert made.share(k) == pytest.approx(PROBLEM.sample_weight[training].sum() / 10)


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        ([[0, 1], [1, 2]], "overlap in row 1.*C2"),
        (RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), "overlap.*C2"),
        ([[0], []], "set 1 is empty.*C2"),
        ([[0, 0]], "row 0 twice.*C2"),
        ([], "C2"),
        (8, "8 folds of 7 rows.*C2"),
        (1, "at least 2"),
        ([[7]], "names row 7"),
        ([[-1]], "names row -1"),
        ([[0.0]], "row indices"),
        ([np.arange(7) < 3], "row indices"),
        ([0, 0, 1, 1, 2, 2, 2], "row indices"),
        ([range(7)], "no row of positive weight"),
        ([([0, 1], [1])], "both trains and validates on row 1"),
        ("five", "folds must be"),
        (2.0, "folds must be"),
        (True, "folds must be"),
        (None, "folds must be"),
    ],
)
def test_refusals(folds, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make_folds(folds, PROBLEM)


def test_a_fold_of_no_weight_is_refused():
    with pytest.raises(ValueError, match="set 0 has no sample weight"):
        make_folds(3, PROBLEM.replace(sample_weight=[0, 0, 0, 1, 1, 1, 1]))
