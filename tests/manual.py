"""Reads and runs the examples in a page of the manual."""

import re


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_python_examples(page):
    """The page's `python` blocks run in order, as one program. Returns the names that it has defined."""
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    return names


def write_files(page, folder):
    """Write each block whose first line is a comment with a path, such as `# lights_out/game.py`."""
    for block in blocks(page, "(?:py|python|text|toml)"):
        if named := re.match(r"# ([\w/-]+\.\w+)\n", block):
            (path := folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block, "utf-8")
