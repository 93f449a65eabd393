"""The dialogs of a study: a comment, and the games of a file."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import pygame

from griddojo import InputError
from griddojo.core.errors import describe
from griddojo_agents.replays import Replay
from griddojo_agents.replays.files import games_in
from griddojo_app.desktop.app import App
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.dialogs.rows import LINE, draw_rows
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.jobs import in_background
from griddojo_app.games.study.study import Source

MAX_COMMENT = 4000  # characters. A longer comment of a file is kept, but cannot be edited

_PAGE = 100  # the games that one page of the list has
_BREATH_SECONDS = 0.001  # between games, which leaves the window its turn


class CommentDialog(Dialog):
    """`change` is called with each change, so closing the dialog loses nothing. `keep` is called all the while.

    It covers the screen's panel, and leaves the board as it is.
    """

    veils = False

    def __init__(
        self, screen: BoardScreen, text: str, change: Callable[[str], object], keep: Callable[[], object]
    ) -> None:
        super().__init__(screen.app)
        self._screen, self._text, self._change, self._keep = screen, text, change, keep

    @property
    def title(self) -> str:
        return self.say("studying.comment")

    def poll(self) -> None:
        self._keep()

    def _height(self, canvas: Canvas) -> float:
        return self._card(canvas).height

    def _card(self, canvas: Canvas) -> Area:
        return self._screen.panel_on(canvas)

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        footer = body.take_bottom(ROW, 14)
        widgets.button("ok", footer.take_right(130), self.dismiss, self.say("ok"), style="primary")
        if len(self._text) <= MAX_COMMENT:
            canvas.text(f"{len(self._text):,} / {MAX_COMMENT:,}", footer, 13, canvas.palette.muted)
            widgets.text_box("comment", body, self._text, self._take, self._fits)
        else:
            canvas.paragraph(self.say("studying.too_long", limit=MAX_COMMENT), footer, 13, canvas.palette.muted)
            canvas.paragraph(self._text[:MAX_COMMENT], body)

    def _fits(self, text: str) -> bool:
        if len(text) > MAX_COMMENT:
            self.app.toast(self.say("studying.too_long", limit=MAX_COMMENT))
        return len(text) <= MAX_COMMENT

    def _take(self, text: str) -> None:
        self._text = text
        self._change(text)


class GamesDialog(Dialog):
    """Lists a file's games a page at a time, since a database may have 100,000. `choose` gets a game's number."""

    width = 820

    def __init__(self, app: App, source: Source, options: dict[str, Any], choose: Callable[[int], object]) -> None:
        super().__init__(app)
        self._source, self._options, self._choose, self._typed = source, options, choose, ""
        self._closed = threading.Event()
        self._turn_to((source.number - 1) // _PAGE)

    @property
    def title(self) -> str:
        return self._source.path.name

    def close(self) -> None:
        self._closed.set()

    def _turn_to(self, page: int) -> None:
        self._closed.set()
        self._page, self._closed = page, (closed := threading.Event())
        self.job = in_background(lambda: self._read(page, closed))

    def _read(self, page: int, closed: threading.Event) -> tuple[list[Replay | InputError], bool]:
        """The page's games, and whether more follow."""
        found: list[Replay | InputError] = []
        with closing(games_in(self._source.path, self._options)) as games:
            for number, load in games:
                if number > (page + 1) * _PAGE or closed.is_set():
                    return found, True
                if number > page * _PAGE:
                    try:
                        found.append(load())
                    except InputError as error:
                        found.append(error)
                    time.sleep(_BREATH_SECONDS)
        return found, False

    def _texts(self, index: int) -> tuple[str, ...]:
        say, game, number = self.say, self.job.result()[0][index], str(self._page * _PAGE + index + 1)
        if isinstance(game, InputError):
            return number, say("history.damaged"), "", ""
        result = {1: "black", -1: "white", 0: "drawn", None: "unfinished"}[game.winner]
        players = " \N{EN DASH} ".join(name or "?" for name in game.players) or say("studying.nameless")
        return number, players, say("history.move", count=len(game.moves)), say(f"history.results.{result}")

    def _open_typed(self) -> None:
        if self._typed.strip().isdecimal():
            self._choose(int(self._typed))

    def _height(self, canvas: Canvas) -> float:
        return 10 * LINE + 14 + ROW

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, footer, first = self.say, body.take_bottom(ROW, 14), self._page * _PAGE + 1
        if not self.job.done():
            canvas.spinner(body.center, 13)
            return
        if error := self.job.exception():
            canvas.paragraph(self.app.translated(describe(error)), body)
            return
        games, has_more = self.job.result()
        for name, by, enabled in (("previous", -1, self._page > 0), ("next", 1, has_more)):
            turn = partial(self._turn_to, self._page + by)
            widgets.button(name, footer.take_left(46, 6), turn, icon=name, enabled=enabled)
        widgets.button("go", footer.take_right(110, 6), self._open_typed, say("history.open"), key=pygame.K_RETURN)
        widgets.entry("number", footer.take_right(150, 8), self._typed, self._type, say("studying.number"), 9)
        canvas.text(
            say("studying.page", first=first, last=first + len(games) - 1), footer.move(6, 0), 14, canvas.palette.muted
        )
        rows: dict[str, Any] = {"count": len(games), "widths": (60, 0, 90, 110), "texts": self._texts}
        chosen, choose = self._source.number - first, lambda index: self._choose(first + index)
        draw_rows(canvas, widgets, body, name=str(self._page), chosen=chosen, choose=choose, **rows)

    def _type(self, text: str) -> None:
        self._typed = text
