import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.problems.answers import WrongShape, read_answer
from lassoref.problems.records import from_record, to_record

X = np.array([[1.0, 2.0, 0.0], [3.0, 4.0, 1.0]])
y = np.array([1.0, 2.0])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [[1, 2, 3], [4, np.nan, 6]]}, "X must be finite, got nan at row 1, column 1"),
        ({"X": FRAME.assign(c=[0, np.inf])}, "got inf at row 1, column 'c'"),
        ({"X": FRAME.assign(b=["2", "x"])}, "real numbers, got '2' at row 0, column 'b'"),
        ({"X": FRAME.assign(b=pd.array([1, None], "Int64"))}, "at row 1, column 'b'"),
        ({"X": sparse.csc_array([[0, 0, 0], [0, 0, np.nan]])}, "got nan at row 1, column 2"),
        ({"X": np.ma.masked_equal(X, 4)}, "masked value at row 1, column 1"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": [[1, 2], [3]]}, "rows of different lengths"),
        ({"X": [1, 2]}, r"got shape \(2,\)"),
        ({"X": np.empty((2, 0))}, "at least one row and one column"),
        ({"y": [1, 2, 3]}, r"one value per row of X \(2\), got shape \(3,\)"),
        ({"y": [1, None]}, "None at index 1"),
        ({"X": FRAME, "y": pd.Series(y, index=[1, 0])}, "in another order"),
        ({"X": FRAME, "weights": pd.Series([1, 2, 3], index=list("cba"))}, "in another order"),
        ({"lam": -1}, "lam must be finite and at least 0, got -1"),
        ({"lam": np.nan}, "got nan"),
        ({"lam": 10**400}, "lam must be finite"),
        ({"weights": [1, -2, 1]}, "must not be negative, got -2.0 at index 1"),
        ({"sample_weight": [0, 0]}, "zero in every row"),
        ({"feature_names": ["a"]}, "one name per column"),
    ],
)
def test_bad_values_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        lr.Lasso(**{"X": X, "y": y, "lam": 1.0} | changes)


@pytest.mark.parametrize("changes", [{"lam": "1"}, {"lam": True}, {"fit_intercept": "no"}, {"X": None}])
def test_bad_types_are_refused(changes):
    with pytest.raises(TypeError, match=next(iter(changes))):
        lr.Lasso(**{"X": X, "y": y, "lam": 1.0} | changes)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([[0, 1], [1, 2]], "column 1 is in groups 0 and 1"),
        ([[0], [2]], "column 1 is in no group"),
        ([[0, 1], [3]], "column 3, but X has columns 0 to 2"),
        ([[0, 1], [-1]], "column -1"),
        ([[0, 1, 2], []], "group 1 must list"),
        ([[0, 1], [2.5]], "group 1 must list"),
        (["a", "b"], r"one label per column \(3\), got 2"),
        (["a", None, "b"], "label for column 1"),
        ([1.0, 1.0, np.nan], "label for column 2"),
    ],
)
def test_groups_must_partition_the_columns(groups, message):
    with pytest.raises(ValueError, match=message):
        lr.GroupLasso(X, y, lam=1.0, groups=groups)


@pytest.mark.parametrize(
    "groups", [["z", "a", "z"], np.array([7, 2, 7]), pd.Series([7, 2, 7]), [[0, 2], [1]]]
)
def test_groups_come_in_order_of_first_appearance(groups):
    problem = lr.GroupLasso(X, y, lam=1.0, groups=groups, weights=[10, 1])
    assert [group.tolist() for group in problem.groups] == [[0, 2], [1]]
    assert problem.norm.value(np.array([3.0, -2.0, 4.0])) == 52


@pytest.mark.parametrize(("labels", "expected"), [([3, 3, 8], [[0, 1], [2]]), ([1, 2, 5], [[0], [1], [2]])])
def test_rising_labels(labels, expected):
    assert [group.tolist() for group in lr.GroupBall(X, y, u=1, groups=np.array(labels)).groups] == expected


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_x_is_a_read_only_view(order, dtype):
    given = X.astype(dtype, order=order)
    problem = lr.Lasso(given, y, lam=np.float64(1))
    assert np.shares_memory(problem.X, given)
    assert given.flags.writeable and not problem.X.flags.writeable
    assert problem.as_float64().X.dtype == np.float64
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.lam = 2.0


def test_repeated_sparse_entries_add_up_without_touching_the_original():
    given = sparse.csr_matrix(([1.0, 2.0], [0, 0], [0, 2, 2]), shape=(2, 1))
    assert lr.Lasso(given, y, lam=0).X.data.tolist() == [3.0]
    assert given.data.tolist() == [1.0, 2.0]


def test_replacing_a_dataframe_replaces_its_names():
    problem = lr.Lasso(FRAME, y, lam=1)
    assert problem.replace(X=FRAME[["c", "b", "a"]]).feature_names == ("c", "b", "a")
    assert problem.replace(X=2 * X).feature_names == ("a", "b", "c")


def test_replacing_x_checks_it_and_the_groups_against_it():
    problem = lr.GroupLasso(X, y, lam=1, groups=[1, 0, 1])
    assert problem.replace(X=X[:1], y=y[:1]).partition is problem.partition
    with pytest.raises(ValueError, match="groups name column 2"):
        problem.replace(X=X[:, :2])
    with pytest.raises(ValueError, match="nan"):
        problem.replace(X=X * np.nan)


def test_huge_finite_values_are_accepted():
    assert lr.Lasso(X * 1e300, y, lam=1).shape == (2, 3)


@pytest.mark.parametrize("design", [FRAME, sparse.csr_array(X)])
def test_a_problem_survives_records_and_pickling(design):
    problem = lr.GroupBall(design, y, u=2, groups=[1, 0, 1], sample_weight=[1, 3], fit_intercept=True)
    for copy in (
        from_record(to_record(problem)),
        pickle.loads(pickle.dumps(problem)),
        problem.writable_copy(),
    ):
        assert to_record(copy) == to_record(problem)


def test_answers_in_every_form():
    class Fitted:
        coef_, intercept_ = np.array([[1.0, 2.0, 3.0]]), np.array([4.0])

    problem = lr.Lasso(FRAME, y, lam=1)
    by_name = pd.Series([3.0, 1.0, 2.0], index=["c", "a", "b"])
    for answer, intercept in [([1, 2, 3], None), (([1, 2, 3], 4), 4), (Fitted(), 4), (by_name, None)]:
        coef, read = read_answer(problem, answer)
        assert (coef.tolist(), read) == ([1, 2, 3], intercept)
    assert read_answer(lr.Lasso(X[:, :2], y, lam=1), (1.0, 2.0))[1] is None
    with pytest.raises(WrongShape):
        read_answer(problem, [1, 2])
