"""Wide data centred in floats, whose exact fit rests on rounding errors."""

import numpy as np
import pytest

import lassoref as lr
from lassoref.truth import solving, weak_rows


def centred(rows, columns):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, columns)) + 3
    return (X - X.mean(axis=0)) / X.std(axis=0), rng.normal(size=rows) + 5


@pytest.mark.parametrize("rows", [slice(None), [0, *range(30)]], ids=["distinct", "a repeated row"])
@pytest.mark.parametrize("build", [lambda X, y: lr.Lasso(X, y, lam=0), lambda X, y: lr.LassoBall(X, y, t=20)])
def test_floats_find_the_support(build, rows):
    X, y = centred(30, 200)
    stages = []
    truth = lr.solve(build(X[rows], y[rows]), progress=stages.append)
    assert np.count_nonzero(truth.coef) == 30
    assert sum("-bit arithmetic" in stage for stage in stages) <= 1


def test_the_answer_does_not_depend_on_that_search(monkeypatch):
    problem = lr.Lasso(*centred(14, 30), lam=0)
    truth = lr.solve(problem)
    for proposal in (None, np.ones(30)):
        monkeypatch.setattr(solving, "search_weak_rows", lambda *_, proposal=proposal: proposal)
        assert lr.solve(problem).coef.tolist() == truth.coef.tolist()


def test_rows_that_are_sound_or_exactly_dependent_are_left_alone():
    X = np.random.default_rng(0).integers(-9, 9, (14, 30)) * 1.0
    assert weak_rows._magnified(lr.Lasso(X, np.ones(14), lam=0)) is None
    X[2] = X[0] + X[1]
    assert weak_rows._magnified(lr.Lasso(X, np.ones(14), lam=0)) is None
