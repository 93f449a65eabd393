"""The manual's examples run, and its links lead somewhere.

A page's `python` blocks run in order, as one program. In a `console` block each `$` line is a command, and
each line after it is the start of a line that the command prints. A block whose first line is a comment
with a file's name is that file, for the commands to use.
"""

import re

import pytest

from helpers import ROOT
from manual import blocks, run_command_examples, run_python_examples, write_files

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
TRAINING = ("experiments", "research", "training")  # pages whose examples train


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
