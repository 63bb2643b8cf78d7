"""`suite` and the plugin, in a user's own pytest run."""

import os
import re
import subprocess
import sys

SUITES = """
import numpy as np
import lassoref as lr
from lassoref.testing import suite

def right(problem):
    if problem.shape[1] > 100:
        raise lr.Unsupported("too wide")
    return lr.solve(problem, start=np.zeros(problem.shape[1]))

class TestInAClass:
    test_right = suite(right, lr.Lasso, skip=["ties"], cases=1)

test_wrong = suite(lambda problem: right(problem.replace(lam=2 * problem.lam)), lr.Lasso, cases=1)
"""


def run_pytest(folder, source, *options):
    (folder / "test_mine.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", *options]
    environment = os.environ | {"COLUMNS": "200", "PYTHONDONTWRITEBYTECODE": "1"}
    output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout
    return re.sub(r" <- \S+", "", output)  # pytest 8 names the file that defines each test


def test_a_suite_is_a_test_for_each_family(tmp_path):
    output = run_pytest(tmp_path, SUITES, "--lassoref-seed=3", "--lassoref-cases=60")
    for line in ("right[generic] PASSED", "right[ties] SKIPPED", "right[many-columns] SKIPPED"):
        assert line in output
    assert "wrong[generic] FAILED" in output
    assert "wrong[zero-response] PASSED" in output
    assert "ill-conditioned" not in output
    assert "seed 3" in output
    assert "causes: penalty-scale" in output
    assert [path.name for path in tmp_path.iterdir()] == ["test_mine.py"]


def test_the_level_option_adds_the_hard_families(tmp_path):
    assert "ill-conditioned" in run_pytest(tmp_path, SUITES, "--lassoref-level=hard", "--collect-only")


def test_an_unrelated_run_imports_nothing_heavy(tmp_path):
    source = """
import sys
def test_modules():
    assert "_lassoref_pytest" in sys.modules
    assert not {"lassoref", "numpy", "cvxpy"} & set(sys.modules)
"""
    output = run_pytest(tmp_path, source)
    assert "1 passed" in output
    assert "= lassoref =" not in output
