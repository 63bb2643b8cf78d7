import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from lassoref.theory import persistence_study
from lassoref.theory.runner import run_study

CASES = [{"case": case} for case in range(6)]
SMALL = {"examples": ["sub-gaussian"], "sizes": [10, 20], "alphas": [1.2], "repeats": 3, "loo_up_to": 10}
ran = []


def trial(rng, case, scale=1):
    ran.append(case)
    return [{"draw": scale * rng.normal(), "missing": np.nan}]


def stop_after_four(done, total):
    if done == 4:
        raise KeyboardInterrupt


def test_an_interrupted_study_resumes_to_the_same_table(tmp_path):
    file, whole = tmp_path / "study.json", run_study(trial, CASES)
    with pytest.raises(KeyboardInterrupt):
        run_study(trial, CASES, checkpoint=file, progress=stop_after_four)
    ran.clear()
    assert_frame_equal(run_study(trial, CASES, checkpoint=file), whole, check_exact=True)
    assert ran == [4, 5] and list(tmp_path.iterdir()) == [file]


def test_a_case_depends_on_the_seed_and_on_itself_alone():
    draws = run_study(trial, CASES)["draw"]
    assert draws.is_unique and run_study(trial, CASES[3:4])["draw"][0] == draws[3]
    assert not set(run_study(trial, CASES, seed=1)["draw"]) & set(draws)


@pytest.mark.parametrize(
    ("other", "message"), [({"seed": 1}, "seed is 0 there and 1 here"), ({"settings": {"scale": 2}}, "scale")]
)
def test_results_of_other_settings_are_refused_and_kept(tmp_path, other, message):
    file = tmp_path / "study.json"
    run_study(trial, CASES, checkpoint=file)
    before = file.read_bytes()
    with pytest.raises(ValueError, match=message):
        run_study(trial, CASES, checkpoint=file, **other)
    assert file.read_bytes() == before


@pytest.mark.parametrize("text", ["x,y\n1,2\n", "", "[1]", json.dumps({"settings": {}, "finished": {}})])
def test_another_kind_of_file_is_not_overwritten(tmp_path, text):
    (file := tmp_path / "mine").write_text(text)
    with pytest.raises(ValueError, match="not a study's checkpoint"):
        run_study(trial, CASES, checkpoint=file)
    assert file.read_text() == text


def test_the_persistence_table_and_its_summaries():
    study = persistence_study(**SMALL)
    table, summary = study.table, study.summary.set_index(["folds", "n"])
    assert summary["c_n"].to_dict() == {("5", 10): 2, ("5", 20): 4, ("loo", 10): 1}
    last, excess = summary.loc["5", 20], table.query("n == 20")["excess"].to_numpy()
    assert (last["p"], last["excess"]) == (36, pytest.approx(excess.mean()))
    assert last["excess_se"] == pytest.approx(excess.std(ddof=1) / 3**0.5)
    assert last["rate"] == pytest.approx((20 / np.log(20)) ** 0.4 * (np.log(20) / 4) ** 0.5)
    assert (table["t_hat"] <= table["t_max"]).all() and (table["fixed"] >= 0).all()
    assert study.trends["c1"][0] == pytest.approx(np.log2(last["c1"] / summary.loc["5", 10]["c1"]))
    assert "±" in str(study) and "<pre>" in study._repr_html_()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"examples": ["cauchy"]}, "must be among"),
        ({"sizes": [4]}, "at least 5"),
        ({"sizes": [10, 10]}, "distinct"),
        ({"alphas": [1e9]}, "too large"),
        ({"repeats": 10**12}, "at most"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        persistence_study(**SMALL | settings)
