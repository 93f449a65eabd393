"""Asks how well the player plays Gomoku."""

from collections.abc import Callable
from functools import partial

import pygame

from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.games.gomoku.rating import RATINGS, SKILLS

_ANSWER, _NOTE = 62, 48


class SkillDialog(Dialog):
    """The answer becomes the player's rating, and `then` is called with the level that suits it."""

    width = 600

    def __init__(self, app: App, then: Callable[[str], object]) -> None:
        super().__init__(app)
        self._then = then

    @property
    def title(self) -> str:
        return self.say("skill.title")

    def _height(self, canvas: Canvas) -> float:
        return len(SKILLS) * (_ANSWER + 8) + _NOTE

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        canvas.paragraph(self.say("skill.note"), body.take_bottom(_NOTE - 6), 14, canvas.palette.muted)
        for number, skill in enumerate(SKILLS):
            area = body.take_top(_ANSWER, 8)
            widgets.button(f"skill.{skill}", area, partial(self._answer, skill), key=pygame.K_1 + number)
            widgets.on_top(partial(self._draw_answer, canvas, area.inset(18, 9), skill))

    def _draw_answer(self, canvas: Canvas, area: Area, skill: str) -> None:
        canvas.text(self.say(f"skill.answers.{skill}"), area.take_top(24), 17, bold=True)
        canvas.text(self.say(f"skill.notes.{skill}"), area, 13, canvas.palette.muted)

    def _answer(self, skill: str) -> None:
        self.app.records.claim_rating(RATINGS[SKILLS[skill]])
        self.dismiss()
        self._then(SKILLS[skill])
