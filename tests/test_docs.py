"""The manual's code runs, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_code(page, folder):
    blocks = [code for language, code in FENCED.findall(page.read_text("utf-8")) if language == "python"]
    script = folder / "page.py"
    script.write_text("\n".join(blocks), "utf-8")
    runpy.run_path(str(script), run_name="__main__")


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def broken_links(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        if not file.exists():
            yield target
        elif anchor:
            headings = re.findall(r"^#+ (.*)", prose(file), re.MULTILINE)
            if anchor not in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]:
                yield target


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    run_code(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    assert not list(broken_links(page))


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])]


def test_a_wrong_page_is_noticed(tmp_path):
    page = tmp_path / "wrong.md"
    page.write_text("# Title\n[a](#title) [b](#other) [c](missing.md)\n```python\n1 / 0\n```\n")
    assert list(broken_links(page)) == ["#other", "missing.md"]
    with pytest.raises(ZeroDivisionError):
        run_code(page, tmp_path)
