"""What one visitor sees and does: a table for each game that they have opened, and all the controls around it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from griddojo import GriddojoError
from griddojo.core.errors import describe
from griddojo.rendering.themes import DEFAULT_THEME, THEMES
from griddojo.rendering.view import View
from griddojo_agents.agent.baselines import games_with
from griddojo_agents.replays import Replay
from griddojo_app.games.gomoku.players import Player
from griddojo_app.games.saved import Saved
from griddojo_app.texts import LANGUAGES
from griddojo_app.web import limits
from griddojo_app.web.boards import Board, Entrant, Seats
from griddojo_app.web.curves import curve_cards
from griddojo_app.web.downloads import Download, file_kinds
from griddojo_app.web.frames import Drawing, aspect_of
from griddojo_app.web.page import Element, Page, css_image, element
from griddojo_app.web.playback import Playback
from griddojo_app.web.tables.kinds import open_table
from griddojo_app.web.tables.puzzle import PuzzleTable
from griddojo_app.web.tables.table import Table, side_title

_PIECE_PIXELS = 120
_reviews, _videos = threading.Semaphore(limits.REVIEWS), threading.Semaphore(limits.VIDEOS)


class Screen:
    """`show` brings the page up to date before a long wait, and `send` gives it a message."""

    def __init__(self, boards: list[Board], show: Callable[[], object], send: Callable[[Any], object]) -> None:
        self._boards, self._show, self._send = boards, show, send
        self._language, self._theme = "", boards[0].task.arguments.get("theme", "")
        self._game, self.notice, self._is_loading = boards[0].game.name, "", False
        self._tables: dict[str, Table] = {}  # by game
        self._playback: Playback | None = None
        self._left: dict[str, Playback] = {}  # by game: the review from which the table is being tried again
        self._draft: tuple[Board, Seats] | None = None  # the choices for a new game, while they are being made
        self._download: Download | None = None
        self._stragglers: list[Player] = []
        self._view: tuple[Board, View, str] | None = None  # with its pieces as CSS

    @property
    def table(self) -> Table | None:
        return self._tables.get(self._game)

    @property
    def has_moves(self) -> bool:
        return bool(self._left) or any(table.flow.actions for table in list(self._tables.values()))

    @property
    def is_busy(self) -> bool:
        return bool(self.table and self.table.is_busy) or bool(self._download and self._download.kind != "mp4")

    def greet(self, language: str, theme: str) -> None:
        """A first visit starts a game, in the browser's language and theme."""
        self._language = self._language or (language if language in LANGUAGES else "en")
        self._theme = self._theme or (theme if theme in THEMES else DEFAULT_THEME)
        if not (self.table or self._draft):
            self._switch_to(self._game)

    def click(self, cell: int) -> None:
        if (table := self.table) and cell in table.open_cells(view := self._view_of(table)):
            table.click(view, cell)

    def press_arrow(self, arrow: int) -> None:
        if isinstance(self.table, PuzzleTable) and self.table.count < limits.ACTIONS:
            self.table.slide(arrow)

    def use(self, control: str, number: int) -> None:
        """Does nothing unless the page has such a control now."""
        self.parts(page := self._page())
        if action := page.actions.get(control):
            self.notice = ""
            action(number)

    def poll(self, is_watched: bool) -> None:
        """A game runs only while its visitor looks at it."""
        for each in self._tables.values():
            is_held = self._playback or self._draft or each.is_held
            each.flow.resume() if is_watched and each is self.table and not is_held else each.flow.pause()
        if table := self.table:
            if error := self._playback.poll() if self._playback else table.flow.poll():
                self.notice = describe(error)
            table.flow.cues.clear()
            if table.advice and table.advice.fault:
                self.notice, table.advice.fault = table.advice.fault, ""
        if is_watched and (download := self._download) and download.job.done():
            self._download = None
            self._send({"file": download.job.result()})

    def drawing(self) -> tuple[View, Drawing]:
        assert self.table
        view = self._view_of(self.table)
        return view, (self._playback or self.table).drawing(view)

    def replay(self) -> Replay | None:
        return self.table.replay(self._page()) if self.table else None

    def forget_view(self) -> None:
        """Its sprites take much memory, and are soon made again."""
        self._view = None

    def close(self) -> None:
        self._close_playback()
        for table in self._tables.values():
            table.flow.close()
        for game in list(self._left):
            self._drop_left(game)
        if self._download:
            self._download.cancel()

    def parts(self, page: Page | None = None) -> dict[str, Any]:
        """All of the page but its canvas."""
        page, table, board = page or self._page(), self.table, None
        if table and (view := self._view_of(table)):
            cells, is_played = table.open_cells(view), table.flow.is_live and None in table.seats.values()
            board = {"rows": view.rows, "cols": view.cols, "aspect": aspect_of(view), "open": cells}
            board |= {"arrows": table.arrows * is_played, "side": table.mover}
            board["label"] = page.say(f"web.keys.{table.arrows}")
        panel = [] if self._is_loading and not table else self._setup(page, *self._draft) if self._draft else None
        return {
            "looks": {"language": page.language, "theme": self._theme, "pieces": self._view[2] if self._view else ""},
            "bar": self._bar(page),
            "board": board,
            "panel": self._panel(page, table) if table and panel is None else panel or [],
            "overlay": self.overlay(page),
        }

    def overlay(self, page: Page | None = None) -> list[Element]:
        page = page or self._page()
        shown = [element("p.toast.offline", element("span.spinner"), page.say("web.offline"), role="status")]
        if self._is_loading:
            words = element("b", page.say("waiting.game.title")), element("small", page.say("waiting.game.note"))
            shown.append(element("p.toast.waiting", element("span.spinner"), element("span", *words), role="status"))
        elif self.notice:
            dismiss = page.button("dismiss", lambda: None, icon="close", tip=page.say("ok"), style="quiet")
            shown.append(element("p.toast.fault", element("span", page.translated(self.notice)), dismiss, role="alert"))
        return shown

    def _page(self) -> Page:
        return Page(self._language or "en")

    def _view_of(self, table: Table) -> View:
        if self._view is None or self._view[0] is not table.board:
            view = table.game.view(self._theme)
            icons = {side: view.side_icon(_PIECE_PIXELS, side) for side in table.seats if side}
            pieces = "".join(f"--side{side}: {css_image(icon)};" for side, icon in icons.items() if icon)
            self._view = table.board, view, pieces
        return self._view[1]

    def _bar(self, page: Page) -> list[Element]:
        games = {board.game.name: _title_of(page, board) for board in self._boards}
        tabs = [
            page.button(f"game{number}", partial(self._switch_to, game), title, pressed=game == self._game)
            for number, (game, title) in enumerate(games.items())
        ]
        other = _after(page.language, LANGUAGES)
        language = partial(setattr, self, "_language", other)
        return [
            element("b.brand", "griddojo"),
            element("nav", *tabs * (len(tabs) > 1)),
            page.button("language", language, icon="language", tip=LANGUAGES[other], style="quiet"),
            page.button("theme", self._switch_theme, icon="theme", tip=page.say("settings.theme"), style="quiet"),
        ]

    def _setup(self, page: Page, board: Board, seats: Seats) -> list[Element]:
        boards = [each for each in self._boards if each.game.name == self._game]
        sitters: list[Entrant | None] = [None, *board.entrants]
        names = _distinct([each.title(page.say) if each else page.say("you") for each in sitters])

        def choose_board(index: int) -> None:
            self._choose(boards[index], boards[index].first_seats())

        def choose_seat(side: int, index: int) -> None:
            self._choose(board, seats | {side: sitters[index]})

        titles = _distinct([each.title(page.say) for each in boards])
        place = [each is board for each in boards].index(True)
        fields = [page.menu("board", page.say("setup.board"), titles, place, choose_board)] * (len(boards) > 1)
        for side, entrant in seats.items():
            title = side_title(page, board.game, side)
            fields.append(page.menu(f"seat{side}", title, names, sitters.index(entrant), partial(choose_seat, side)))
        cancel, start = partial(setattr, self, "_draft", None), partial(self._start, board, seats)
        buttons = (
            page.button("cancel", cancel, icon="close", keys="Escape", enabled=bool(self.table)),
            page.button("start", start, icon="play", style="primary"),
        )
        heading = element("header", element("h1", page.say("setup.title", game=_title_of(page, board))))
        card = element("section.card.setup", heading, *fields, element("div.buttons", *buttons))
        return [card, *curve_cards(page, seats)]

    def _panel(self, page: Page, table: Table) -> list[Element]:
        playback, say = self._playback, page.say
        is_review = bool(playback and playback.review)
        title = say("review") if is_review else _title_of(page, table.board)
        is_try = self._game in self._left
        leave = self._close_playback if playback else self._end_try
        back = (playback or is_try) and page.button("back", leave, icon="close", keys="Escape", tip=say("web.back"))
        heading = element("header", element("div", element("h1", title), element("p", table.board.title(say))), back)
        body = playback.panel(page) if playback else table.panel(page)
        if playback and is_review:
            buttons = [playback.next_mistake_button(page), self._retry_button(page, playback)]
        else:
            can_review = table.count > 0 and table.game.name in games_with("grader")
            again = partial(self._start, table.board, table.seats, table.flow.started_as if is_try else None)
            choose = partial(self._choose, table.board, table.seats)
            style = "primary" if table.flow.is_over else ""
            buttons = [
                page.button(
                    "restart",
                    again,
                    say("again" if style else "restart"),
                    icon="restart",
                    style=style * (not can_review),
                ),
                page.button("new_game", choose, icon="plus", keys="N"),
            ]
            review = page.button("review", partial(self._review, table), keys="R", enabled=can_review, style=style)
            own = [] if playback else table.buttons(page, self._view_of(table))
            body.append(element("div.buttons", *own, *table.analysis_buttons(page), review))
        rows = element("div.body", *body), self._stepper(page, table), element("div.buttons", *buttons)
        return [element("section.card", heading, *rows, self._downloads(page, table)), *curve_cards(page, table.seats)]

    def _stepper(self, page: Page, table: Table) -> Element:
        playback, flow, count = self._playback, table.flow, table.count
        at = playback.stop.actions if playback else count
        steps = {
            "first": (-count, "Home"),
            "previous": (-1, "ArrowLeft PageUp"),
            "next": (1, "ArrowRight PageDown"),
            "last": (count, "End"),
        }
        buttons = []
        for name, (plies, keys) in steps.items():
            step, enabled = partial(self._step, table, plies), at > 0 if plies < 0 else at < count
            buttons.append(page.button(name, step, icon=name, keys=keys, enabled=enabled, tip=page.say(f"step.{name}")))
        if playback and not playback.review:
            middle = self._retry_button(page, playback)
        elif table.players and flow.fault and not flow.is_over:
            middle = page.button("play", flow.play_on, icon="play", tip=page.say("reviewing.retry"), style="primary")
        else:
            can_hold = len(table.players) == len(table.seats) and not (flow.is_over or playback)
            hold, word = partial(setattr, table, "is_held", not table.is_held), "continue" if table.is_held else "pause"
            icon = "pause" if can_hold and not table.is_held else "play"
            middle = page.button("play", hold, icon=icon, keys="Space", enabled=can_hold, tip=page.say(word))
        slider = page.slider("ply", page.say("replay.move"), at, count, partial(self._step, table, 0))
        return element("div.stepper", slider, *buttons[:2], middle, *buttons[2:])

    def _retry_button(self, page: Page, playback: Playback) -> Element:
        """A new game from the position on the board, or in a review from before the move in question."""
        table, move = playback.table, playback.graded
        count = move.index if move else playback.stop.actions

        def retry() -> None:
            self._start(table.board, table.seats, table.flow.saved().practice(count))

        if playback.review:
            return page.button(
                "retry", retry, page.say("reviewing.retry"), keys="T", enabled=bool(move), style="primary"
            )
        return page.button("play", retry, icon="play", tip=page.say("gomoku.play_on"))

    def _downloads(self, page: Page, table: Table) -> Element:
        buttons = []
        for kind in file_kinds(table.game):
            is_coming, words = self._download and self._download.kind == kind, page.say(f"save.kinds.{kind}")
            picture = element("span.spinner" if is_coming else "span.icon.icon-save")
            save, enabled = partial(self._save, table, kind), table.count > 0 and not self._download
            buttons.append(page.button(kind, save, picture, words, enabled=enabled, style="quiet"))
        return element("footer", *buttons)

    def _switch_theme(self) -> None:
        self._theme, self._view = _after(self._theme, THEMES), None

    def _switch_to(self, game: str) -> None:
        self._close_playback()
        self._game, self._draft = game, None
        if not self.table:
            board = next(board for board in self._boards if board.game.name == game)
            self._choose(board, board.first_seats())  # which stays open if the game cannot start
            self._start(board, board.first_seats())

    def _choose(self, board: Board, seats: Seats) -> None:
        self._draft = board, seats

    def _start(self, board: Board, seats: Seats, saved: Saved | None = None) -> None:
        """The game in progress stays until the new one is ready. One under review waits for the end of a try."""
        self._stragglers = [player for player in self._stragglers if not player.has_stopped]
        if len(self._stragglers) >= limits.STRAGGLERS:
            raise GriddojoError(self._page().say("web.busy"))
        self._is_loading = True
        try:
            self._show()
            table = open_table(board, seats, saved)
        finally:
            self._is_loading = False
        if not saved:
            self._drop_left(self._game)
        if saved and self._playback and self._playback.review and self._game not in self._left:
            self._left[self._game], self._playback = self._playback, None
        elif self.table:
            self._close_playback()
            self._retire(self.table)
        self._tables[self._game], self._draft = table, None

    def _end_try(self) -> None:
        self._retire(self._tables[self._game])
        self._playback = self._left.pop(self._game)
        self._tables[self._game] = self._playback.table

    def _drop_left(self, game: str) -> None:
        if left := self._left.pop(game, None):
            left.close()
            self._retire(left.table)

    def _retire(self, table: Table) -> None:
        self._stragglers += table.players.values()
        table.flow.close()

    def _looking_back(self, table: Table) -> Playback:
        self._playback = self._playback or Playback(table, table.replay(self._page()))
        return self._playback

    def _close_playback(self) -> None:
        if self._playback:
            self._playback.close()
        self._playback = None

    def _step(self, table: Table, plies: int, to_action: int | None = None) -> None:
        """A step to the end leads back into the game, unless it is under review."""
        playback = self._looking_back(table)
        playback.go_to(playback.ply + plies) if to_action is None else playback.go_to_action(to_action)
        if playback.ply == len(playback.stops) - 1 and not playback.review:
            self._close_playback()

    def _review(self, table: Table) -> None:
        self._within(_reviews, lambda: self._looking_back(table).start_review())

    def _save(self, table: Table, kind: str) -> None:
        def begin() -> Future[Any]:
            self._download = Download(table.replay(self._page()), kind, self._theme)
            return self._download.job

        self._within(_videos, begin) if kind == "mp4" else begin()

    def _within(self, places: threading.Semaphore, begin: Callable[[], Future[Any]]) -> None:
        """Start a job that holds one of the server's places until it is done, or refuse at once."""
        if not places.acquire(blocking=False):
            raise GriddojoError(self._page().say("web.busy"))
        try:
            begin().add_done_callback(lambda _: places.release())
        except BaseException:
            places.release()
            raise


def _title_of(page: Page, board: Board) -> str:
    return page.say_or(f"{board.game.name}.name", board.game.title())


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} ({names[:n].count(name) + 1})" if name in names[:n] else name for n, name in enumerate(names)]


def _after(name: str, names: Any) -> str:
    return [*names, *names][[*names].index(name) + 1]
