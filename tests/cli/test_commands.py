import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

import lassoref as lr

DATA = "d.csv --target y --intercept"
GROUPS = {"groups": [0, 1, 0, 1]}
ESTIMATORS = {
    "--lam 20 --weights b=0": (lr.Lasso, {"lam": 20, "weights": [1, 0, 1, 1]}),
    "--t 2": (lr.LassoBall, {"t": 2}),
    "--lam 20 --groups u,v,u,v": (lr.GroupLasso, {"lam": 20} | GROUPS),
    "--u 2 --groups 'a,c;b,d'": (lr.GroupBall, {"u": 2} | GROUPS),
    "--ridge --lam 20": (lr.Ridge, {"lam": 20}),
    "--lam 0.2 --c 50": (lr.MDLasso, {"lam": 0.2, "c": 50}),
}
LASSOREF = [sys.executable, "-m", "lassoref"]


@pytest.mark.parametrize("options", ESTIMATORS)
def test_solve_verify_and_check_agree_with_the_library(run, frame, options):
    kind, keywords = ESTIMATORS[options]
    truth = lr.solve(kind(frame[[*"abcd"]], frame.y, fit_intercept=True, **keywords))
    solved = run(f"solve {DATA} {options} --json --out proof.json --csv coef.csv")
    record = json.loads(solved.stdout)
    assert (record["estimator"], record["features"]) == (kind.__name__, [*"abcd"])
    assert [*record["coef"], record["intercept"]] == pytest.approx([*truth.coef, truth.intercept], rel=1e-13)
    verified = run("verify proof.json")
    assert verified.exit_code == 0
    assert truth.problem.formula in verified.stdout
    Path("coef.json").write_text(solved.stdout)
    for file in ("coef.json", "coef.csv", "proof.json"):
        assert run(f"check {DATA} {options} --coef {file}").exit_code == 0
    Path("wrong.json").write_text(json.dumps(record | {"coef": list(truth.coef * 0.9)}))
    wrong = run(f"check {DATA} {options} --coef wrong.json --json")
    assert (wrong.exit_code, json.loads(wrong.stdout)["status"]) == (1, "fail")


def test_alpha_is_scikit_learns_even_with_sample_weights(run, frame):
    weights = np.arange(30) % 4
    frame.assign(s=weights).to_csv("d.csv", index=False)
    fit = Lasso(alpha=0.3, tol=1e-12).fit(frame[[*"abcd"]], frame.y, sample_weight=weights)
    np.savetxt("coef.txt", fit.coef_)
    line = f"check {DATA} --sample-weight s --coef coef.txt --coef-intercept {fit.intercept_}"
    assert run(f"{line} --alpha 0.3").exit_code == 0
    confused = run(f"{line} --lam 0.3")
    assert confused.exit_code == 1
    assert "penalty-scale" in confused.stdout


def test_standardized_and_original_scales_are_never_confused(run, frame):
    X = frame[[*"abcd"]].to_numpy()
    scaler = StandardScaler().fit(X)
    fit = Lasso(alpha=0.3, tol=1e-13).fit(scaler.transform(X), frame.y)
    problem = f"{DATA} --standardize --alpha 0.3"
    solved = run(f"solve {problem} --json --csv both.csv").stdout
    record = json.loads(solved)
    original = record["original"]
    assert record["coef"] == pytest.approx(fit.coef_)
    assert X @ original["coef"] + original["intercept"] == pytest.approx(fit.predict(scaler.transform(X)))

    Path("original.json").write_text(json.dumps(original))
    Path("solved.json").write_text(solved)
    statuses = {
        "original.json": 2,
        "original.json --coef-scale original": 0,
        "original.json --coef-scale standardized": 1,
        "both.csv --coef-scale original": 0,
        "both.csv --coef-scale standardized": 0,
        "solved.json": 0,
    }
    assert {given: run(f"check {problem} --coef {given}").exit_code for given in statuses} == statuses
    assert run(f"check {DATA} --alpha 0.3 --coef solved.json").exit_code == 2


def test_md_lasso_shows_the_rows_that_it_ignores(run, frame):
    frame.loc[[3, 17], "y"] += 60
    frame.to_csv("d.csv", index=False)
    line = f"solve {DATA} --columns a,b,d --lam 0.05 --c 10"
    record = json.loads(run(f"{line} --json --scope global").stdout)
    assert [outlier["row"] for outlier in record["outliers"]] == [4, 18]
    assert record["certificate"]["kind"] == "global"
    frame.loc[[5, 6], "y"] += [9, 12]  # near the cut
    frame.to_csv("near.csv", index=False)
    near = json.loads(run(f"{line} --json --out proof.json".replace("d.csv", "near.csv")).stdout)
    assert [outlier["row"] - 1 for outlier in near["outliers"]] == list(lr.verify("proof.json").outliers)
    assert "count from 1): 2." in run(f"{line} --scope local").stdout


def test_verify_tells_an_altered_certificate_from_another_file(run, frame):
    record = json.loads(run(f"solve {DATA} --lam 20 --json --out proof.json").stdout)
    value = record["coef"][0]
    Path("proof.json").write_text(Path("proof.json").read_text().replace(repr(value), repr(value + 1e-9)))
    assert run("verify proof.json").exit_code == 1
    assert run("verify d.csv").exit_code == 2


def test_demo(run):
    result = run("demo")
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("minimise", "bmi", "Proved (exact)", "penalty-scale"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"solve {DATA}", "exactly one of"),
        (f"solve {DATA} --lam 1 --t 1", "--lam and --t"),
        (f"solve {DATA} --lam nan", "--lam must be finite"),
        (f"solve {DATA} --u 1", "--u needs --groups"),
        (f"solve {DATA} --ridge --alpha 1", "lam itself"),
        (f"solve {DATA} --lam 1 --scope global", "--scope goes with --c"),
        (f"solve {DATA} --lam 1 --out no/proof.json", "no folder"),
        (f"solve {DATA} --lam 1 --out ./d.csv", "input and an output"),
        (f"solve {DATA} --lam 1 --csv link.csv", "input and an output"),
        (f"solve {DATA} --lam 1 --weights w.txt --out w.txt", "input and an output"),
        (f"solve {DATA} --lam 1 --out a --csv a", "two outputs"),
        ("solve d.csv --lam 1", "--target"),
        ("solve absent.csv --lam 1", "does not exist"),
        ("solv", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, frame, line, cause):
    Path("w.txt").write_text("1 1 1 1")
    Path("link.csv").symlink_to("d.csv")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("error", "start"), [(lr.Undecided("no proof"), "Undecided"), (KeyError(1), "Internal")]
)
def test_no_proof_is_never_reported_as_a_failure(run, frame, monkeypatch, error, start):
    def solve(*arguments, **keywords):
        raise error

    monkeypatch.setattr(lr, "solve", solve)
    result = run(f"solve {DATA} --lam 1")
    assert (result.exit_code, result.stderr.startswith(start)) == (3, True)


def test_names_stay_text(run, frame):
    frame.set_axis(["[red]a[/b]", "\x1b[2Jb", "=1+1", "@d", "y"], axis=1).to_csv("d.csv", index=False)
    shown = run(f"solve {DATA} --lam 1 --csv coef.csv").stdout
    assert "[red]a[/b]" in shown
    assert r"\x1b[2Jb" in shown
    names = [row[0] for row in csv.reader(Path("coef.csv").read_text().splitlines())]
    assert names[-2:] == ["'=1+1", "'@d"]
    assert run(f"check {DATA} --lam 1 --coef coef.csv").exit_code == 0


def test_help_imports_nothing_heavy():
    shown = subprocess.run([sys.executable, "-X", "importtime", *LASSOREF[1:], "--help"], capture_output=True)
    assert b"solve" in shown.stdout
    assert b"numpy" not in shown.stderr


def test_an_ascii_terminal_and_a_full_disk(run, frame):
    run(f"solve {DATA} --lam 1 --out proof.json")
    line = [*LASSOREF, "verify", "proof.json"]
    shown = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"||y - Xb - b0||" in shown.stdout
    if not Path("/dev/full").exists():
        pytest.skip("needs a device that is always full")
    with open("/dev/full", "w") as full:
        refused = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    result = run(f"solve {DATA} --lam 1 --out /dev/full")
    assert (result.exit_code, "No space" in result.stderr, "Proved" in result.stdout) == (2, True, True)
    result = run("scoreboard --peer sklearn --cases 1 --out /dev/full")
    assert (result.exit_code, "No space" in result.stderr, "sklearn" in result.stdout) == (2, True, True)


def test_ctrl_c(tmp_path):
    os.mkfifo(tmp_path / "d.csv")
    line = [*LASSOREF, "solve", tmp_path / "d.csv", "--target", "y", "--lam", "1"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process, open(tmp_path / "d.csv", "w"):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)
