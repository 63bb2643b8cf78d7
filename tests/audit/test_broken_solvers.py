"""Each broken solver is caught at default settings, with its cause and no other."""

import numpy as np
import pytest

import lassoref as lr
from tests.audit.broken import BROKEN
from tests.audit.sound import quick


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """Load the compiled kernels here, once, rather than in each audit's child."""
    X, y = np.array([[1.0, 2.0], [3.0, 1.0], [0.0, 1.0]]), [1.0, 2.0, 3.0]
    for problem in (
        lr.Lasso(X, y, lam=1),
        lr.LassoBall(X, y, t=1),
        lr.GroupLasso(X, y, lam=1, groups=[0, 0]),
    ):
        quick(problem)


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_solver_is_caught_and_explained(name):
    broken = BROKEN[name]
    report = lr.audit(broken.solver, broken.kind, broken.features)
    assert not report.ok
    codes = {code for failure in report.failures for code in failure.codes}
    assert (codes - {"infeasible"} or codes) == broken.codes
    assert broken.says in str(report)
    assert len(report.failures) <= 2
    for failure in report.failures:
        assert failure.problem.shape[1] <= 4 or failure.families == ("many-columns",)
        namespace = {}
        exec(failure.reproduction, namespace)
        if "verdict" in namespace and failure.codes != ("mutates-input",):
            assert namespace["verdict"].status == "fail"
            with np.errstate(all="ignore"):
                again = broken.solver(namespace["problem"].writable_copy())
            assert lr.check(namespace["problem"], again).status == "fail"
