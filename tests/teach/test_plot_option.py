import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lassoref as lr
from lassoref.cli import main

NAME = r"<b>$\nope$血"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(size=(20, 3)) @ [[1, 0, 2], [0, 1, 1], [0, 0, 0.5]]
    pd.DataFrame(values, columns=[NAME, "b", "y"]).to_csv("d.csv", index=False)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("solve d.csv --target y --lam 5 --standardize", [NAME, "standardised columns", "least squares"]),
        ("solve d.csv --target y --u 1 --groups g,g --json", [f"{NAME}, b"]),
        ("solve d.csv --target y --lam 0.1 --c 2", ["Effective sample size", f"coefficient of {NAME}"]),
        ("cv d.csv --target y --intercept", ["mean squared error, 5 folds", NAME]),
        ("study persistence --examples kernel --sizes 10,20 --alphas 0.5 --repeats 2", ["over 2 repeats"]),
        ("study md-lasso --part contaminated --repeats 2", ["outliers-10", "MD-Lasso"]),
    ],
)
def test_each_command_draws_its_picture(line, labels):
    result = run(f"{line} --plot p.svg")
    assert result.exit_code == 0 and "font" not in result.stderr
    text = " ".join(ElementTree.parse("p.svg").getroot().itertext())
    assert [label for label in labels if label not in text] == []
    assert not plt.get_fignums()


@pytest.mark.parametrize(("name", "start"), [("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF")])
def test_the_suffix_sets_the_format_and_a_missing_glyph_gets_one_sentence(name, start):
    result = run(f"cv d.csv --target y --plot {name}")
    assert Path(name).read_bytes().startswith(start)
    assert result.stderr.count("the font lacks") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("d.csv --plot p.gif", "must end in .png, .svg or .pdf"),
        ("d.csv --plot nowhere/p.png", "no folder"),
        ("d.csv --plot p.png --out p.png", "two outputs"),
        ("d.png --plot d.png", "both an input and an output"),
    ],
)
def test_a_bad_file_is_refused_before_solving(options, message, monkeypatch):
    Path("d.png").write_bytes(before := Path("d.csv").read_bytes())
    monkeypatch.setattr(lr, "solve", lambda *arguments, **keywords: pytest.fail("it went on to solve"))
    result = run(f"solve {options} --target y --lam 1")
    assert result.exit_code == 2 and message in result.stderr
    assert Path("d.png").read_bytes() == before and len(list(Path().iterdir())) == 2


def test_a_failed_picture_costs_neither_the_old_file_nor_the_answer(monkeypatch):
    def fail(figure, stream, **options):
        stream.write(b"half")
        raise MemoryError

    Path("p.png").write_text("old")
    monkeypatch.setattr(plt.Figure, "savefig", fail)
    result = run("solve d.csv --target y --lam 1 --plot p.png")
    assert result.exit_code != 0 and "Proved" in result.stdout and Path("p.png").read_text() == "old"


def test_without_matplotlib_one_sentence_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; from lassoref.cli import main; main()"
    line = [sys.executable, "-c", code, "study", "persistence", "--plot", "p.png"]
    result = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1 and "pip install matplotlib" in result.stderr
