import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from lassoref.cli import main
from lassoref.theory import md_study
from lassoref.theory.md_samples import contaminated_sample
from lassoref.theory.md_study import compare, md_lasso_study


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tmp_path_factory.mktemp("study") / "checkpoint.json"


@pytest.fixture(scope="module")
def study(checkpoint):
    return md_lasso_study(repeats=2, checkpoint=checkpoint)


def test_three_printed_cells_are_impossible(study):
    cells = study.summary.query("printed_is == 'impossible' and case != 'stage 1, noise 1'")
    assert list(zip(cells["case"], cells["method"], strict=True)) == [
        ("stage 2", "Lasso"),
        ("stage 2", "MD-Lasso"),
        ("stage 3", "MD-Lasso"),
    ]


@pytest.mark.parametrize(
    ("printed", "verdict"),
    [((2, 3), "impossible"), ((1, 6), "below range"), ((2, 6), "within range"), ((2, 12), "above range")],
)
def test_a_printed_cell_is_held_against_the_range(printed, verdict):
    assert compare(printed, [1.5, 3], [4, 11]) == verdict


def test_the_summary_is_of_the_repeats(study):
    first, second = study.results.query("case == 'stage 2' and method == 'Lasso'")["mae"]
    summary = study.summary.set_index(["case", "method"])
    assert summary.loc[("stage 2", "Lasso"), "mae"] == pytest.approx((first + second) / 2)
    assert summary.loc[("stage 2", "Lasso"), "mae_se"] == pytest.approx(abs(first - second) / 2)
    assert summary.loc[("outliers-20", "MD-Lasso"), "coef_error_ratio"] < 0.3
    assert "does not reproduce" in str(study)


def test_the_command_resumes_and_writes_every_form(study, checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(md_study, "cross_validate", None)  # nothing may be fitted again
    arguments = ["study", "md-lasso", "--repeats", "2", "--checkpoint", str(checkpoint)]
    text = CliRunner().invoke(main, [*arguments, "--out", str(tmp_path / "scores.csv")])
    assert text.exit_code == 0, text.output
    assert all(part in text.output for part in ("90.07 / 14514.48", "No data can give", "leverage-10"))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv"), study.results)
    record = json.loads(CliRunner().invoke(main, [*arguments, "--json", "--part", "contaminated"]).stdout)
    assert len(record["summary"]) == 5 * 4


@pytest.mark.parametrize("bad", [{"repeats": 1}, {"part": "both"}, {"seed": -1}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        md_lasso_study(**bad)


@pytest.mark.parametrize(("contamination", "count"), [("clean", 0), ("outliers-10", 10), ("outliers-20", 20)])
def test_only_training_rows_are_spoilt(contamination, count):
    data = contaminated_sample(np.random.default_rng(0), contamination, 100, 20)
    assert np.count_nonzero(np.abs(data.y - data.X @ data.coef) > 10) == count
    assert np.abs(data.y_test - data.X_test @ data.coef).max() < 5
