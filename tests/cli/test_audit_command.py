import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import lassoref as lr
from lassoref.problems import ESTIMATORS, Grouped
from lassoref.validation.peers import GLMNET_ADAPTER, PEERS, Peer, version
from lassoref.validation.peers.confirmations import FINDINGS
from lassoref.validation.protocol import CommandSolver

SOLVERS = """
import lassoref as lr
print("a greeting that must not reach the JSON")
right = lambda problem: lr.solve(problem, start=[0.0] * problem.shape[1])
halved = lambda problem: right(problem.replace(lam=2 * problem.lam))
def fussy(problem):
    raise lr.Unsupported("not today")
"""
PYTHON = shlex.quote(sys.executable)


def require(name):
    if version(name) is None:
        pytest.skip(f"{name} is not installed")


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "my_solvers.py").write_text(SOLVERS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_solvers", None)


@pytest.mark.parametrize(
    ("name", "status", "codes"),
    [
        ("my_solvers:right", 0, []),
        ("my_solvers.py:halved", 1, ["penalty-scale"]),
        ("my_solvers:fussy", 3, []),
    ],
)
def test_a_function_in_the_current_folder(run, module, name, status, codes):
    result = run(f"audit {name} --cases 40 --skip medium,many-rows,many-columns --json --out report.json")
    report = json.loads(result.stdout)
    assert result.exit_code == status
    assert [cause["code"] for failure in report["failures"] for cause in failure["causes"]] == codes
    assert json.loads(Path("report.json").read_text()) == report


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "exactly one"),
        ("my_solvers:absent", "cannot import"),
        ("Rscript", "put -- before it"),
        ("Rscript mine.R", "put -- before it"),
        ("-- 'echo hello'", "no shell"),
        ("my_solvers:right --out my_solvers.py", "input and an output"),
        (f"--out my_solvers.py -- {PYTHON} my_solvers.py", "input and an output"),
        ("my_solvers:right --features intercept", "fit_intercept"),
        ("--peer sklearn-lars --features weights", "no feature 'weights'"),
        ("--peer sklearn --estimator LassoBall", "not LassoBall"),
    ],
)
def test_bad_input(run, module, line, cause):
    result = run(f"audit {line}")
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert Path("my_solvers.py").read_text() == SOLVERS


@pytest.mark.parametrize(
    ("command", "finding"),
    [("--timeout 0.3 -- sleep 600", "timeout.*flush"), ("-- yes", "crash.*not valid JSON")],
)
def test_a_program_that_hangs_or_babbles_is_a_finding(run, command, finding):
    result = run(f"audit --cases 1 {command}")
    assert result.exit_code == 1
    assert re.search(finding, result.stdout, re.DOTALL)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_broken_adapter_is_not_started_for_every_problem(run, jobs):
    result = run(f"audit --jobs {jobs} --json -- sh -c 'echo >> starts; echo hello'")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert Path("starts").read_text().count("\n") == report["counts"]["failed"] == 30
    assert report["counts"]["undecided"] > 300
    assert report["failures"][0]["causes"][0]["sentence"].startswith("the line 'hello' is not valid JSON")


def test_the_r_adapter_serves_a_solver_that_prints_and_returns_a_vector(tmp_path):
    require("glmnet")
    model = Path(GLMNET_ADAPTER).read_text().replace("library(glmnet)", "")
    mine = "fit <- function(problem) { print(1); qr.solve(as.matrix(design(problem$X)), problem$y) }\n"
    (tmp_path / "mine.R").write_text(model.replace("input <- ", mine + "input <- "))
    problem = lr.Lasso(sparse.csc_array([[2.0, 0], [0, 4]]), [1, 1], lam=0)
    assert CommandSolver(["Rscript", tmp_path / "mine.R"])(problem).tolist() == [0.5, 0.25]


def test_the_manuals_adapter_speaks_the_protocol(run):
    page = (Path(__file__).parents[2] / "docs" / "other-languages.md").read_text(encoding="utf-8")
    Path("adapter.py").write_text(page.split("```py\n")[1].split("```")[0])
    result = run(f"audit --estimator Ridge --cases 40 --timeout 60 --json -- {PYTHON} adapter.py")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["counts"]["passed"] >= 35


PAIRS = [(name, kind) for name, package in PEERS.items() for kind in package.estimators]


# skglm's group solver is slow to compile, and its lasso shares the conversion.
@pytest.mark.parametrize(("name", "estimator"), [pair for pair in PAIRS if pair != ("skglm", "GroupLasso")])
def test_an_adapter_converts_every_option_rightly(name, estimator):
    require(name)
    rng, kind, peer = np.random.default_rng(0), ESTIMATORS[estimator], Peer(name, tight=True)
    grouped = issubclass(kind, Grouped)
    weights = [2.0, 3.0] if grouped else [2.0, 3.0, 0.5, 1.0]
    options = {"fit_intercept": True, "weights": weights, "sample_weight": rng.uniform(1, 4, 15)}
    keywords = {feature: options[feature] for feature in peer.features(estimator)}
    keywords |= {"groups": [0, 1, 0, 0]} if grouped else {}
    X = rng.normal(size=(15, 4))
    problem = kind(X, X @ [1, -2, 1, 0] + 3 + rng.normal(size=15), 2.0, **keywords)
    answer = peer(problem.writable_copy())
    assert lr.check(problem, answer, rtol=1e-8).status == "pass"
    assert lr.check(problem.replace(**{kind.tuning: 2.2}), answer, rtol=1e-8).status == "fail"


def test_the_r_adapter_takes_sparse_data_and_declines_what_glmnet_does():
    require("glmnet")
    glmnet = Peer("glmnet", tight=True)
    problem = lr.Lasso(sparse.csr_array([[1, 0], [0, 2], [3, 1]]), [1, -2, 4], lam=1.0, weights=[0, 2])
    assert lr.check(problem, glmnet(problem)).status == "pass"
    for declined in (problem.replace(y=[0, 0, 0]), lr.Lasso([[1.0]], [1.0], lam=1.0)):
        with pytest.raises(lr.Unsupported):
            glmnet(declined)


def test_a_finding_stands_only_if_its_own_script_shows_it():
    assert not any("lassoref" in finding.script for finding in FINDINGS)
    finding = FINDINGS[0]
    assert replace(finding, script="print(2, 1)").confirm().startswith("Objective 2 where 1")
    assert replace(finding, script="print(1, 1)").confirm() is None
    assert replace(finding, script="import absent").confirm() is None
    assert replace(finding, script="1 / 0", raises="ZeroDivisionError").confirm()
    assert replace(finding, script="print(2, 1)", raises="ZeroDivisionError").confirm() is None


def test_scoreboard(run):
    assert run("scoreboard --peer sklearn --cases 80 --out page.md").exit_code == 0
    page = Path("page.md").read_text(encoding="utf-8")
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| sklearn")]
    failed_by_default, failed_when_tight = (int(row[5]) for row in rows[:2])
    assert failed_by_default > failed_when_tight == 0
    assert f"### sklearn {version('sklearn')}: loose default" in page


def test_a_broken_setup_is_not_published_as_a_peers_score(run, monkeypatch):
    monkeypatch.setattr("lassoref.validation.peers.adapters.sklearn", lambda problem, tight: 1 / 0)
    assert run("scoreboard --peer sklearn --cases 1 --out page.md").exit_code == 3
    assert not Path("page.md").exists()
