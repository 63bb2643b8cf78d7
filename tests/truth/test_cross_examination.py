from dataclasses import replace

import numpy as np
import pytest

import lassoref as lr
from benchmarks.soak import problem_number
from tests.truth import cross_examination
from tests.truth.cross_examination import cross_examine

X, y = np.array([[1.0, 0.3], [0.2, -1.0], [2.0, 1.0], [0.5, 0.1]]), np.array([1.0, -2.0, 4.0, 0.3])
PROBLEMS = [
    lr.LassoBall(np.column_stack([X, X**2]), y, t=1),
    lr.Ridge(X, y, lam=1),
    lr.GroupLasso(X, y, lam=1, groups=[0, 0]),
    lr.GroupBall(X, y, u=1, groups=[0, 0]),
    lr.MDLasso(X, y, lam=0.1, c=5),
]


def test_a_share_of_the_soak():
    for number in range(150):
        rng = np.random.default_rng([1, number])
        assert cross_examine(problem_number(number, rng), rng) in ("right", "not isolated")


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("fault", ["coef", "bounds", "verdict"])
def test_each_kind_of_fault_is_noticed(problem, fault, monkeypatch):
    truth, judge = lr.solve(problem), cross_examination.judge

    def contrary(*arguments):
        verdict = judge(*arguments)
        return replace(verdict, status="fail" if verdict else "pass")

    if fault == "verdict":
        monkeypatch.setattr(cross_examination, "judge", contrary)
    else:
        raised = replace(truth.certificate, bounds=(truth.certificate.bounds[1] + 1e-12, np.inf))
        wrong = (
            replace(truth, coef=truth.coef * (1 + 1e-6))
            if fault == "coef"
            else replace(truth, certificate=raised)
        )
        monkeypatch.setattr(lr, "solve", lambda *_: wrong)
    with pytest.raises(AssertionError, match=r"wrong|false"):
        cross_examine(problem, np.random.default_rng(0))
