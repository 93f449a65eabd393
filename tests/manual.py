"""Reads and runs the examples in a page of the manual."""

import contextlib
import io
import re
import shlex

import pytest

from griddojo_app.cli import main


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_python_examples(page):
    """The page's `python` blocks run in order, as one program. Returns the names that it has defined."""
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    return names


def run_command_examples(page):
    """Each `$` line of a `console` block is a command. Returns each one's expected and printed lines."""
    results = []
    for example in "".join(blocks(page, "console")).split("$ griddojo ")[1:]:
        command, *expected = example.splitlines()
        with pytest.raises(SystemExit) as ending, contextlib.redirect_stdout(io.StringIO()) as printed:
            main(shlex.split(command, comments=True))
        assert ending.value.code == 0, command
        results.append((expected, printed.getvalue().splitlines()))
    return results


def write_files(page, folder):
    """Write each block whose first line is a comment with a path, such as `# lights_out/game.py`."""
    for block in blocks(page, "(?:py|python|text|toml)"):
        if named := re.match(r"# ([\w/-]+\.\w+)\n", block):
            (path := folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block, "utf-8")
