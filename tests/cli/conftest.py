import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from lassoref.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def frame(tmp_path):
    """The data in d.csv: four features of unlike scales, and y."""
    rng = np.random.default_rng(0)
    X = rng.normal(1, size=(30, 4)) * [1, 5, 0.5, 2]
    frame = pd.DataFrame(X, columns=[*"abcd"]).assign(y=X @ [2, -0.5, 0, 1] + 3 + rng.normal(size=30))
    frame.to_csv(tmp_path / "d.csv", index=False)
    return frame
