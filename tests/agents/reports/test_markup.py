import html
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from griddojo import InputError
from griddojo_agents import evaluate, tournament
from griddojo_agents.reports.markup import latex_table, markdown_table
from griddojo_agents.reports.tables import Cell, Table

LABELS = [
    r"a|b\|c",
    "*x* _y_ `z` ~~s~~",
    "<img src=x> &amp;",
    "[a](b) ![c](d)",
    r"$\input{x}$ 5% #1 ^",
    "- a",
    "1. b",
    "[c",
]
TABLE = Table("100% of a_b", ("agent", "a|b"), [[Cell(x), Cell("-1.0", "-2 to 0")] for x in LABELS], "\n".join(LABELS))


def texts(markdown, tag):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    return [html.unescape(text) for text in re.findall(f"<{tag}\\b[^>]*>([^<]*)</{tag}>", page)]


def test_any_label_stays_text_in_markdown():
    assert texts(markdown_table(TABLE), "td")[::2] == texts(markdown_table(TABLE), "p") == LABELS
    assert texts(markdown_table(TABLE._replace(rows=[[Cell("a\nb\x1b"), Cell("")]])), "td") == ["a b\\x1b", ""]


def test_any_label_stays_text_in_latex():
    lines = latex_table(TABLE).splitlines()
    assert r"\$\textbackslash{}input\{x\}\$ 5\% \#1 \textasciicircum{} & $-$1.0 \\" in lines
    assert r"{[}c & $-$1.0 \\" in lines
    assert {len(re.findall(r"(?<!\\)&", line)) for line in lines if line.endswith(r"\\")} == {1}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_takes_the_table_without_any_package(tmp_path):
    (tmp_path / "a.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex_table(TABLE)}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    assert (tmp_path / "a.pdf").stat().st_size


def test_evaluate_and_tournament_write_their_table(tmp_path):
    evaluate("Puzzle8-v0", ["astar,label=a|b", "random"], episodes=2, table=tmp_path / "a.md")
    written = (tmp_path / "a.md").read_text("utf-8")
    assert texts(written, "h2") == ["Puzzle8-v0, 2 episodes"]
    assert texts(written, "td")[:2] == ["a|b", "100.0% (15.8 to 100.0)"]
    tournament(["random", "threat:1,label=a_b"], size=9, games=2, table=tmp_path / "a.tex")
    assert re.search(r"\na\\_b & \d+ & 100.0\\% ", (tmp_path / "a.tex").read_text("utf-8"))
    with pytest.raises(InputError, match=r"\.md.*\.tex"):
        evaluate("Puzzle8-v0", "random", table=tmp_path / "a.csv")
