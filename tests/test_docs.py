"""The manual's examples run, and its links lead somewhere.

A page's `python` blocks run in order, as one program. In a `console` block each `$` line is a command, and
each line after it is the start of a line that the command prints. A block whose first line is a comment
with a file's name is that file, for the commands to use.
"""

import re

import pytest

from helpers import ROOT
from manual import blocks, run_command_examples, run_python_examples, write_files

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
TRAINING = ("experiments", "guide", "research", "training")  # pages whose examples train


def pages_with(language):
    pages = (page for page in PAGES if blocks(page, language))
    cases = [pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.stem in TRAINING)) for page in pages]
    return pytest.mark.parametrize("page", cases)


@pages_with("python")
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(page, tmp_path)
    run_python_examples(page)
    assert any("griddojo" in block for block in blocks(page, "python"))


@pages_with("console")
def test_command_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(page, tmp_path)
    for expected, printed in run_command_examples(page):
        assert all(any(line.startswith(start) for line in printed) for start in expected), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_every_image_is_used():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [path.name for path in (ROOT / "docs" / "images").iterdir() if f"images/{path.name}" not in text] == []


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_scripts_that_a_page_names_exist(page):
    named = re.findall(r"\b(?:benchmarks|checks|fitting|manual)/\w+\.py", page.read_text("utf-8"))
    assert [name for name in named if not (ROOT / "scripts" / name).exists()] == []
