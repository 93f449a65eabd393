"""The examples in the last release's manual still run. tests/data/release has them, as of commit 91efbb4.

Its guide to adding a game is tried in test_other_packages.py.
"""

import pytest

from helpers import DATA
from manual import blocks, run_command_examples, run_python_examples, write_files

RUNNERS = {"python": run_python_examples, "console": run_command_examples}
PAGES = sorted((DATA / "release").glob("*.md"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "language"),
    [pytest.param(page, kind, id=f"{page.stem}-{kind}") for page in PAGES for kind in RUNNERS if blocks(page, kind)],
)
def test_the_released_examples(page, language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(page, tmp_path)
    assert RUNNERS[language](page)
