import ast
import re
import string
from pathlib import Path

import pygame
import pytest

from griddojo_app.desktop.texts.errors import templates_in, translate
from griddojo_app.desktop.ui import lettering

ROOT = Path(__file__).parents[3]
#: The code whose messages a player meets on opening files and starting games.
MET = [
    "envs/griddojo/gomoku/[nps]*.py",
    "agents/griddojo_agents/replays/*.py",
    "app/griddojo_app/*/study/*.py",
    "app/griddojo_app/desktop/screens.py",
    "app/griddojo_app/games/kinds.py",
]


def messages(path):
    """The text of each `InputError(...)`, with a word in place of whatever varies."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "InputError":
            parts = getattr(node.args[0], "values", node.args[:1])
            text = "".join(part.value if isinstance(part, ast.Constant) else "X" for part in parts)
            if re.search("[a-z]{3}", text):
                yield text


def test_every_message_that_a_player_meets_has_a_translation():
    found = {text for pattern in MET for path in ROOT.glob(pattern) for text in messages(path)}
    assert len(found) > 50
    assert not {text for text in found if re.search("[a-z]+ [a-z]+ [a-z]+", translate(text, "zh"))}


def test_each_translation_has_only_its_templates_parts_and_can_be_drawn():
    pygame.font.init()
    for template, translation in templates_in("zh").items():
        parts = {int(name) for _, name, *_ in string.Formatter().parse(translation) if name}
        assert parts <= set(range(template.count("{}"))), template
        assert None not in lettering.font_for(translation, 15, False).metrics(translation), template


@pytest.mark.parametrize(("name", "text", "words"), [("a {0}.txt", "h8h8", "第 2 手"), ("a.sgf", None, "不存在")])
def test_a_bad_files_message_is_in_chinese_and_keeps_its_name(desk, name, text, words):
    desk.app.settings.change(language="zh")
    if text:
        Path(name).write_text(text)
    desk.drop(Path(name))
    assert (name in desk.app.foremost.text, words in desk.app.foremost.text) == (True, True)


def test_english_and_unknown_messages_stay_as_they_are():
    assert (translate("Line 3", "en"), translate("My {own} agent failed", "zh")) == ("Line 3", "My {own} agent failed")
