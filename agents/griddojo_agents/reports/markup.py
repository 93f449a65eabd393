"""A table as Markdown or LaTeX. Whatever its texts hold, they stay text."""

import re
from pathlib import Path

from griddojo.files.terminal import printable
from griddojo_agents.reports.tables import Cell, Table
from griddojo_agents.runtime.documents import write_text

TABLE_SUFFIXES = (".md", ".tex")

# Markup within a line, what would become a link by itself, and what would begin a block.
_IN_MARKDOWN = re.compile(
    r"[\\`*_\[\]<>|&~$#@]|:(?=//|[a-z_+-]+:)|(?<=\bwww)\.|^[-+=](?![0-9])|(?<=[0-9])[.)](?= )", re.IGNORECASE
)
_IN_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which would belong to the end of the row before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}


def write_table(path: Path, table: Table) -> None:
    """In the form that the suffix names."""
    if path.suffix.lower() == ".tex":
        write_text(path, latex_table(table))
    else:
        write_text(path, f"## {markdown_text(table.title)}\n\n{markdown_table(table)}")


def markdown_text(text: str) -> str:
    """One line that reads as this text."""
    return _IN_MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def markdown_table(table: Table) -> str:
    """With its note below it, and without its title."""

    def written(cell: Cell) -> str:
        text = markdown_text(cell.text)
        return (f"**{text}**" if cell.is_clear else text) + (cell.aside and f" ({markdown_text(cell.aside)})")

    rows = [
        [*map(markdown_text, table.headings)],
        [":--", *["--:"] * (len(table.headings) - 1)],
        *([*map(written, row)] for row in table.rows),
    ]
    notes = (f"\n{markdown_text(line)}\n" for line in table.note.splitlines())
    return "".join([*(f"| {' | '.join(row)} |\n" for row in rows), *notes])


def latex_table(table: Table) -> str:
    """A `table` environment that needs no package. Small print goes on a row of its own, to keep the table narrow."""

    def figure(text: str) -> str:
        return re.sub(r"(?<!\S)-(?=[0-9])", "$-$", _latex_text(text))

    lines = [r"\hline", " & ".join(map(_latex_text, table.headings)) + r" \\", r"\hline"]
    for name, *cells in table.rows:
        figures = [rf"\textbf{{{figure(cell.text)}}}" if cell.is_clear else figure(cell.text) for cell in cells]
        lines.append(" & ".join([_latex_text(name.text), *figures]) + r" \\")
        if any(asides := [cell.aside and rf"{{\scriptsize {figure(cell.aside)}}}" for cell in (name, *cells)]):
            lines.append(" & ".join(asides) + r" \\")
    caption = _latex_text(f"{table.title}. {table.note}")
    tabular = [rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}", *lines, r"\hline", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}", *tabular, r"\end{table}", ""])


def _latex_text(text: str) -> str:
    """Two hyphens would become a dash."""
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(str.maketrans(_IN_LATEX)))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
