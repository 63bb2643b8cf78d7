import re
import runpy
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[2]
LESSONS = sorted((ROOT / "examples").glob("*.py"))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_lesson_runs_its_claims_hold_and_its_picture_renders(lesson, tmp_path, monkeypatch):
    shown = []

    def show():
        plt.gcf().canvas.draw()
        shown.append(any(ax.has_data() for ax in plt.gcf().axes))

    monkeypatch.setattr(plt, "show", show)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(lesson), run_name="__main__")
    assert shown == [True]
    assert not list(tmp_path.iterdir())


def test_the_readme_lists_every_lesson():
    linked = re.findall(r"\]\((\w+\.py)\)", (ROOT / "examples/README.md").read_text(encoding="utf-8"))
    assert linked == [lesson.name for lesson in LESSONS] != []


def test_the_readme_picture_can_be_drawn_again(tmp_path):
    runpy.run_path(shutil.copy(ROOT / "docs/images/readme.py", str(tmp_path)))
    assert plt.imread(tmp_path / "readme.png").shape == plt.imread(ROOT / "docs/images/readme.png").shape
