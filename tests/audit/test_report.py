"""An audit's arguments, and its report in every form."""

import json
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Lasso

import lassoref as lr
from lassoref.testing import assert_optimal
from tests.audit.sound import exact


def noisy_and_scaled(problem):
    if problem.shape[0] == 1:
        raise ValueError("<script>alert(1)</script>\nimport sys; sys.exit(1)")
    if problem.shape[1] > 10:
        raise lr.Unsupported("too wide")
    return exact(problem.replace(lam=2 * problem.lam))[0] * (1 + 1e-12 * np.random.rand())


@pytest.fixture(scope="module")
def report():
    return lr.audit(noisy_and_scaled, cases=80)


def test_counts_add_up_and_give_reasons(report):
    assert report.counts.total == 80
    assert report.counts.failed == sum(failure.count for failure in report.failures)
    assert dict(report.counts.reasons) == {"unsupported: too wide": report.counts.unsupported}
    assert [failure.codes for failure in report.failures] == [("penalty-scale",), ("crash",)]
    assert report.failures[0].silent


def test_the_printed_table_is_short_and_the_full_one_is_not(report):
    assert len(report.table(everything=False).splitlines()) == 12
    assert len(report.table().splitlines()) == 1 + len(report.families)


@pytest.mark.parametrize(
    ("solver", "advice"),
    [(lambda X, y, lam: X, "takes one argument"), (lambda problem: problem.t, "--estimator")],
)
def test_a_solver_that_is_wired_wrongly_is_told_how(solver, advice):
    assert advice in lr.audit(solver, cases=1).failures[0].headline


def test_a_finding_with_no_code_is_the_headline():
    report = lr.audit(
        lambda p: (exact(p)[0], p.y.mean() * p.fit_intercept), features=["fit_intercept"], cases=80
    )
    assert "only the intercept is wrong" in report.failures[0].headline


def test_a_ball_solver_that_never_leaves_the_surface_is_not_called_unconverged():
    def always_projects(problem):
        coef = exact(problem)[0]
        return coef * (problem.t / abs(coef).sum() if coef.any() else 1)

    (failure,) = lr.audit(always_projects, lr.LassoBall, cases=80).failures
    assert failure.codes == ()
    assert "on the ball's surface" in failure.headline


def test_the_formula_has_only_what_was_audited():
    formula = lr.audit(exact, lr.GroupLasso, cases=1, skip=["medium", "many-rows", "many-columns"]).formula
    assert formula == "minimise Σ (y − Xβ)ᵢ² + lam·Σ √|g|·‖β_g‖₂"


def test_every_form_holds_the_findings_as_text(report, tmp_path):
    report.save(tmp_path / "audit.json")
    assert json.loads((tmp_path / "audit.json").read_text())["failures"][0]["causes"][0]["factor"] == 2
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert "&lt;script&gt;" in report._repr_html_()
    assert "<script>" not in report._repr_html_()
    exec(report.failures[1].reproduction, {})


def test_the_report_depends_on_the_seed_and_not_on_the_workers(report):
    with joblib.parallel_config("threading"):
        assert lr.audit(noisy_and_scaled, cases=80, n_jobs=3).to_json() == report.to_json()
    assert lr.audit(noisy_and_scaled, cases=80, n_jobs=2).to_json() == report.to_json()
    assert lr.audit(noisy_and_scaled, cases=80, seed=1).to_dict()["failures"] != report.to_dict()["failures"]


def test_a_dask_cluster_gives_the_same_report(report):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config("dask"),
    ):
        assert lr.audit(noisy_and_scaled, cases=80, n_jobs=-1).to_json() == report.to_json()


def test_an_audit_that_checked_nothing_is_not_ok():
    def declines(problem):
        raise lr.Unsupported

    report = lr.audit(declines, cases=1)
    assert (report.ok, report.status, report.failures) == (False, "undecided", [])


def test_the_rtol_that_an_audit_offers_passes():
    def loose(problem):
        return exact(problem)[0] * np.resize([1.003, 0.998], problem.shape[1])

    strict = lr.audit(loose, cases=60)
    assert not strict.ok
    assert lr.audit(loose, cases=60, rtol=strict.passing_rtol).ok


def test_a_convention_is_never_guessed():
    estimator = ElasticNet(l1_ratio=1, tol=1e-12, max_iter=10**6)
    with pytest.raises(ValueError, match="never guessed"):
        lr.audit(estimator)
    with pytest.raises(ValueError, match="never guessed"):
        lr.audit(Lasso(), lr.LassoBall)
    assert lr.audit(estimator, cases=1, params=lambda p: {"alpha": p.lam / (2 * p.shape[0])}).ok


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"features": ["intercept"]}, "did you mean 'fit_intercept'"),
        ({"skip": ["tie"]}, "did you mean 'ties'"),
        ({"level": "easy"}, "level"),
        ({"cases": 0}, "cases"),
        ({"seed": 1.5}, "seed"),
        ({"rtol": -1}, "rtol"),
        ({"timeout": 0}, "timeout"),
        ({"n_jobs": "2"}, "n_jobs"),
        ({"scope": "global"}, "MDLasso only"),
        ({"kind": Lasso}, "kind must be"),
        ({"solver": Lasso}, "not its class"),
        ({"solver": 3}, "solver must be"),
    ],
)
def test_bad_arguments_are_named(arguments, says):
    with pytest.raises((TypeError, ValueError), match=says):
        lr.audit(**{"solver": exact} | arguments)


def test_assert_optimal_explains_itself_and_keeps_names_as_text():
    names = ["a'); raise SystemExit('", "<b>\n"]
    problem = lr.Lasso(pd.DataFrame([[1.0, 0.0], [0.0, 2.0]], columns=names), [3.0, 4.0], lam=1.0)
    assert assert_optimal(problem, exact(problem))
    with pytest.raises(AssertionError, match="penalty-scale") as caught:
        assert_optimal(problem, exact(problem.replace(lam=2.0)))
    namespace = {}
    exec(str(caught.value)[str(caught.value).index("import numpy") :], namespace)
    assert list(namespace["problem"].feature_names) == names
    assert "<b>" not in namespace["verdict"]._repr_html_()
