import ast
import builtins
import functools
import string
import tomllib
from pathlib import Path

import pygame
import pytest

from griddojo import InputError
from griddojo.core.errors import Message
from griddojo.files import kinds
from griddojo_app.desktop.ui import lettering
from griddojo_app.texts.errors import templates_in, translate

ROOT = Path(__file__).parents[3]
TEXTS = ROOT / "app/griddojo_app/texts"
#: The code whose errors a player meets, all of which must be templates.
MET = [
    "envs/griddojo/core/arrays.py",
    "envs/griddojo/core/errors.py",
    "envs/griddojo/core/game.py",
    "envs/griddojo/core/notation.py",
    "envs/griddojo/core/two_sided/game.py",
    "envs/griddojo/files/*.py",
    "envs/griddojo/gomoku/formats/*.py",
    "envs/griddojo/gomoku/game.py",
    "envs/griddojo/gomoku/notation.py",
    "envs/griddojo/lianliankan/*.py",
    "envs/griddojo/puzzle/*.py",
    "agents/griddojo_agents/replays/*.py",
    "agents/griddojo_agents/runtime/documents.py",
    "app/griddojo_app/desktop/*/*.py",
    "app/griddojo_app/desktop/screens.py",
    "app/griddojo_app/games/**/*.py",
    "app/griddojo_app/storage/*.py",
]
#: The functions in that code which only a program or the command line reaches.
UNMET = {"as_actions", "check_arguments", "check_int_or_pair", "check_keys", "_clock"}
#: The functions whose first argument is a phrase in their error, unless it is the name of an option.
CHECKS = {"check_int", "check_number", "check_flag", "check_range", "as_int8", "as_integers", "as_numbers"}
CHOICES = {"check_choice", "check_names", "unknown"}


@functools.cache
def source(path):
    return ast.parse(path.read_text("utf-8"))


def calls(node):
    if isinstance(node, ast.Call) and node.args:
        yield getattr(node.func, "id", ""), node
    for child in () if getattr(node, "name", "") in UNMET else ast.iter_child_nodes(node):
        yield from calls(child)


def branches(node):
    return [*branches(node.body), *branches(node.orelse)] if isinstance(node, ast.IfExp) else [node]


def templates_that_players_meet():
    """Anywhere in the source, a template with arguments is one. An f-string is given as its code."""
    met = {path for pattern in MET for path in ROOT.glob(pattern)}
    for path in (path for package in ("envs", "agents", "app") for path in (ROOT / package).rglob("*.py")):
        for name, call in calls(source(path)):
            is_error = name.endswith("Error") and not hasattr(builtins, name)
            for text in (
                each for argument in call.args[: 2 if name == "_unread" else 1] for each in branches(argument)
            ):
                if isinstance(text, ast.JoinedStr) and path in met and (is_error or name in CHECKS | CHOICES):
                    yield f"{path.name}: {ast.unparse(text)}"
                elif isinstance(text, ast.Constant) and isinstance(text.value, str):
                    is_phrase = name in CHECKS | CHOICES and " " in text.value
                    is_template = name == "Message" or (is_error and call.keywords)
                    if is_template or (path in met and (is_error or is_phrase or name == "_unread")):
                        yield text.value
    yield from (text for _, *texts in kinds._KINDS for text in texts)


def fields(template):
    return {field[1:] for field in string.Formatter().parse(template) if field[1] and field[1].isidentifier()}


def test_every_template_that_a_player_meets_has_a_translation():
    found = set(templates_that_players_meet())
    assert len(found) > 200
    assert sorted(found - templates_in("zh").keys()) == []


def test_no_translation_is_left_over():
    paths = (path for package in ("envs", "agents", "app") for path in (ROOT / package).rglob("*.py"))
    written = {node.value for path in paths for node in ast.walk(source(path)) if isinstance(node, ast.Constant)}
    translated = tomllib.loads((TEXTS / "errors.zh.toml").read_text("utf-8"))
    assert sorted(translated.keys() - {"words"} - written) == []


def test_each_translation_has_its_templates_fields_and_can_be_drawn():
    pygame.font.init()
    for template, translation in templates_in("zh").items():
        assert fields(translation) == fields(template), template
        assert translation.startswith("{cause}") or not template.startswith("{cause}"), "a file's name goes first"
        assert None not in lettering.font_for(translation, 15, False).metrics(translation), template


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("a {0}.txt", "h8h8", "a {0}.txt，第 1 行：第 2 手（h8）下在了已有棋子的位置。"),
        ("Black", "(;SZ[15];B[hh];B[ii])", "Black，第 1 行：第 2 手（B[ii]）不该由这一方下。"),
        ("a.json", '{"format": "griddojo-replay", "version": 99}', "a.json：它的格式版本是 99，"),
        ("a.sgf", None, "a.sgf：文件或文件夹不存在。"),
    ],
)
def test_a_bad_files_message_is_in_chinese_and_keeps_its_name(desk, name, text, told):
    desk.app.settings.change(language="zh")
    if text:
        Path(name).write_text(text)
    desk.drop(Path(name))
    assert told in desk.app.foremost.text


def test_only_messages_are_translated():
    error = InputError("{place}: {cause}", place="is on a stone", cause=Message("My {own} agent failed"))
    assert translate(error.message, "zh") == "is on a stone：My {own} agent failed"
    assert translate(error.message, "en") == str(error)
    assert translate("is on a stone", "zh") == "is on a stone" != translate(Message("is on a stone"), "zh")
