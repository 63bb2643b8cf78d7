import json
import socket

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import KFold

import lassoref as lr
from lassoref.cli import main, workers
from tests.theory.data import regression

X, y = regression(30, 4)
STUDY = ["study", "persistence", "--sizes", "10,14", "--alphas", "0.7", "--repeats", "2", "--loo-up-to", "10"]
GROUPS = ["--groups", "a,a,b,b"]


@pytest.fixture
def cv(tmp_path):
    pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    return ["cv", tmp_path / "data.csv", "--target", "y"]


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    ("options", "kind", "keywords"),
    [
        ([], lr.LassoBall, {}),
        (["--estimator", "lasso", "--folds", "loo"], lr.Lasso, {"folds": "loo"}),
        (["--estimator", "Ridge", "--seed", 7], lr.Ridge, {"folds": KFold(shuffle=True, random_state=7)}),
        ([*GROUPS, "--intercept"], lr.GroupBall, {"groups": [0, 0, 1, 1], "fit_intercept": True}),
        (["--estimator", "MDLasso", "--folds", 3], lr.MDLasso, {"folds": 3}),
    ],
)
def test_cv_gives_the_library_s_answer(cv, options, kind, keywords):
    record, expected = json.loads(run(*cv, *options, "--json")), lr.cross_validate(kind, X, y, **keywords)
    assert record["best"] == pytest.approx(expected.best) and record["features"] == list("abcd")
    assert record["coef"] == pytest.approx(expected.coef) and record["c_n"] == expected.c_n


def test_cv_prints_proves_and_saves(cv, tmp_path):
    text = run(*cv, "--prove", "--curve", tmp_path / "curve.csv", "--csv", tmp_path / "coef.csv")
    assert "subject to ‖β‖₁ ≤" in text and "exact minimiser" in text and "Proved (exact)" in text
    expected = lr.cross_validate(lr.LassoBall, X, y)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "curve.csv"), pd.DataFrame(expected.curve))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "coef.csv")["coefficient"], expected.coef)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--folds", 31], "C2"),
        (["--folds", 31, "--seed", 0], "C2"),
        (["--folds", "many"], "'loo'"),
        (["--estimator", "GroupLasso"], "needs --groups"),
        (["--estimator", "Ridge", *GROUPS], "takes no --groups"),
        (["--jobs", 0], "--jobs"),
        (["--scheduler", " "], "empty"),
    ],
)
def test_cv_refuses(cv, options, message):
    assert message in run(*cv, *options, status=2)


def test_the_study_prints_saves_and_resumes(tmp_path):
    arguments = [*STUDY, "--examples", "kernel", "--checkpoint", tmp_path / "kept.json"]
    text = run(*arguments, "--out", tmp_path / "table.csv")
    assert "Fitted powers of n" in text and len(pd.read_csv(tmp_path / "table.csv")) == 6
    assert run(*arguments) == text
    assert "other settings" in run(*arguments, "--folds", 2, status=2)


def commands(cv):
    return [
        [*STUDY, "--examples", "sub-gaussian,kernel", "--json"],
        [*cv, "--folds", "loo", "--json"],
        [*cv, *GROUPS, "--tol", 0.05, "--json"],
    ]


def test_worker_processes_change_no_bit(cv):
    for command in commands(cv):
        assert run(*command, "--jobs", 2) == run(*command)


def test_a_dask_cluster_does_the_work_and_changes_no_bit(cv):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(scheduler_kwargs={"dashboard": False}, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        executed = 0
        for command in commands(cv):
            assert run(*command, "--scheduler", cluster.scheduler_address) == run(*command)
            before, executed = (
                executed,
                sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()),
            )
            assert executed > before


def test_a_scheduler_that_does_not_answer_is_bad_input(cv, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert "no Dask cluster" in run(*cv, "--scheduler", address, status=2)


def test_cv_ends_the_range_where_it_is_told_to(cv):
    assert json.loads(run(*cv, "--t-max", 0.01, "--json"))["best"] == {"t": 0.01}
    assert "LassoBall takes no --lam-min" in run(*cv, "--lam-min", 1, status=2)
