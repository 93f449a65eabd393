"""What holds for the source as a whole. import-linter checks the imports between its packages."""

import ast
import importlib
import inspect
import re
import sys
import tomllib
from importlib import metadata

from helpers import ROOT

SOURCES = sorted(ROOT.glob("[ae]*/griddojo*/**/*.py"))


def canonical(name):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()


def test_the_agents_package_has_few_entries():
    entries = {path.relative_to(ROOT).parts[2] for path in SOURCES if path.relative_to(ROOT).parts[0] == "agents"}
    assert 0 < len(entries - {"__init__.py"}) <= 14


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = (names for extra, names in project["optional-dependencies"].items() if extra != "dev")
    declared = {canonical(name) for names in (project["dependencies"], *extras) for name in names}
    imported = set()
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            imported |= {name.partition(".")[0] for name in names}
    foreign = {name for name in imported - sys.stdlib_module_names if not name.startswith("griddojo")}
    owners = metadata.packages_distributions()
    assert "llvmlite" in foreign
    assert not [name for name in foreign if not declared & set(map(canonical, owners.get(name, [name])))]


def test_every_public_class_and_function_has_a_docstring_of_its_own():
    bare = []
    for path in SOURCES:
        if path.name == "__init__.py" and "__all__" in path.read_text("utf-8"):
            module = importlib.import_module(".".join(path.parent.relative_to(ROOT).parts[1:]))
            for name in module.__all__:
                is_code = inspect.isclass(value := getattr(module, name)) or inspect.isfunction(value)
                if is_code and (not value.__doc__ or value.__doc__.startswith(f"{name}(")):  # as a dataclass makes up
                    bare.append(f"{module.__name__}.{name}")
    assert not bare


def test_the_citation_is_of_this_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
