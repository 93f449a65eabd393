"""What the screens of all three games do: drive a flow, keep it saved, and record its result."""

import json
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import pygame

from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import SAVE_SECONDS, App
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.dialogs.leaderboard import LeaderboardDialog
from griddojo_app.desktop.dialogs.setup import SetupDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.confetti import draw_confetti
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.flow import Flow
from griddojo_app.games.saved import Setup, new_id
from griddojo_app.storage.settings import MAX_NAME_LENGTH

F = TypeVar("F", bound=Flow)

RESULT_HEIGHT = 136


class GameScreen(BoardScreen, Generic[F]):
    """Every game with a move in it goes into the history, and is kept up to date there.

    Each of the three also has one place for the game in progress, which the menu offers. A new game takes it over with
    a person's first move, unless it is only practice. `is_stored` says that this game has that place already.
    """

    setup_dialog: ClassVar[type[SetupDialog[Any]]]
    #: Whether it waits behind a card until the player starts it, and can be paused.
    has_pause: ClassVar[bool] = True

    def __init__(self, app: App, saved: Any, *, is_stored: bool = False) -> None:
        self.flow: F = self._make_flow(saved, app)
        super().__init__(app, self.flow.game)
        self.ended_at: float | None = None
        self._is_stored, self._saved_actions, self._saved_at = is_stored, list(self.flow.actions), app.now()
        self._is_kept = is_stored  # whether the history has it as an unfinished game
        self._is_held = not self.has_pause  # whether only a dialog, or not being shown yet, keeps it from running
        self._kept_text = app.records.stored_text(saved.id)  # what the history had of it, when this window last looked
        self._is_won = False
        self._entry: str | None = None  # the id of its score
        self._rank = 0

    @staticmethod
    def greet(app: App, then: Callable[[], object]) -> None:
        """Ask whatever must be known before the first game, and call `then`."""
        then()

    @abstractmethod
    def _make_flow(self, saved: Any, app: App) -> F: ...

    @abstractmethod
    def _click(self, cell: int | None) -> None: ...

    @abstractmethod
    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None: ...

    @property
    def subtitle(self) -> str:
        practice = f" \N{MIDDLE DOT} {self.say('history.practice')}"
        return self.flow.setup.title(self.say) + practice * self.flow.is_practice

    @property
    def setup(self) -> Setup:
        return self.flow.setup

    def replay(self) -> Replay:
        return self.flow.saved().replay(self.app.player_name)

    def enter(self) -> None:
        self.app.visit(self) if self.flow.is_practice else self.app.show(self)

    def poll(self) -> None:
        self.flow.poll()
        self._follow_cues()
        if self.app.now() - self._saved_at >= SAVE_SECONDS and self.flow.actions != self._saved_actions:
            self.save()

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(self.cell_at(event.pos))
        elif event.type == pygame.WINDOWMINIMIZED and self.has_pause:
            self.flow.pause()

    def suspend(self) -> None:
        self._is_held = self._is_held or self.flow.is_live
        self.flow.pause()
        self.save()

    def wake(self) -> None:
        if self._is_held:
            self.flow.resume()
        self._is_held = False

    def close(self) -> None:
        self.flow.pause()
        self._follow_cues()
        self.save()
        self.flow.close()

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        super().draw(canvas, widgets)
        if self._is_won and not self.app.dialogs:
            widgets.on_top(lambda: draw_confetti(canvas, canvas.whole(), self.ended_at))

    def _next_game(self) -> tuple[str, Setup]:
        """The words for the button that starts another game at once, and what game that is."""
        return self.say("again" if self.flow.is_over else "restart"), self.flow.setup

    def _finish(self) -> None:
        app, self._entry = self.app, None
        self.ended_at = app.now()
        if score := self.flow.score():
            self._entry = app.records.add_score(app.settings.current.name.strip(), score)
            ids = [entry.id for entry in app.records.leaderboard(score.board)]
            self._rank = ids.index(self._entry) + 1 if self._entry in ids else 0
        self._is_kept = True
        self.save()
        # Whatever is taken back and played again is another game, and leaves this one in the history as it is.
        self.flow.id, self.flow.is_ranked = new_id(), False

    def _restart_board(self) -> None:
        """The same deal from its start. It is not ranked, since the player has seen it."""
        self.save()
        saved = type(self.flow.saved())(
            setup=self.flow.setup, seed=self.flow.seed, is_ranked=False, is_practice=self.flow.is_practice
        )
        self.app.go.load(self.game.name, saved)

    def _practise_again(self) -> None:
        self.save()
        self.app.go.load(self.game.name, self.flow.started_as.model_copy(update={"id": new_id()}))

    def _review(self) -> None:
        self.app.go.review(self.replay, self.flow.saved())

    def _sign(self, name: str) -> None:
        self.app.settings.change(name=name)
        if self._entry:
            self.app.records.rename(self._entry, name.strip())

    def _leaderboard(self) -> LeaderboardDialog:
        return LeaderboardDialog(self.app, self.flow.board, self._entry)

    def _follow_cues(self) -> None:
        cues, self.flow.cues = self.flow.cues, []
        for cue in cues:
            self.app.speaker.play(cue)
            if cue in ("win", "lose"):
                self._is_won = cue == "win"
                self._finish()

    def save(self) -> None:
        flow, records, self._saved_at = self.flow, self.app.records, self.app.now()
        if not (self._is_kept or flow.actions != self._saved_actions):
            return
        if (stored := records.stored_text(flow.id)) and stored != self._kept_text:  # another window has played on
            if flow.actions == self._saved_actions and not flow.is_over:
                return
            flow.id, self._is_stored = new_id(), False
        name, text = self.game.name, json.dumps(flow.saved().model_dump())
        with records.together():
            records.keep(flow.id, name, flow.result, text) if flow.actions else records.forget(flow.id)
            if flow.is_over:
                if self._is_stored:
                    records.drop_game(name)
                self._is_stored = False
            elif self._is_stored or (
                not flow.is_practice and (flow.has_persons_move or name not in records.saved_games())
            ):
                records.save_game(name, text)
                self._is_stored = True
        self._is_kept, self._saved_actions, self._kept_text = not flow.is_over, list(flow.actions), text

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        app, name, is_over = self.app, self.game.name, self.flow.is_over
        (left, right), (words, setup) = body.take_bottom(ROW + 2, 14).columns(2), self._next_game()
        start = self._practise_again if self.flow.is_practice else partial(app.go.start, name, setup)
        icon = "restart" if setup == self.flow.setup else "next"
        style: Any = "primary" if is_over else "plain"
        widgets.button("restart", left, start, words, icon, style=style, key=pygame.K_F2)
        choose = partial(app.go.choose, name, self.flow.setup)
        widgets.button("new", right, choose, self.say("new_game"), "plus", key=pygame.K_n)
        self._draw_controls(canvas, widgets, body)

    def _draw_review_button(self, widgets: Widgets, area: Area) -> None:
        self._button(
            widgets, "review", area, self._review, pygame.K_r, style="primary", enabled=bool(self.flow.actions)
        )

    def _draw_same_board_button(self, widgets: Widgets, area: Area) -> None:
        self._button(widgets, "same_board", area, self._restart_board, pygame.K_b, enabled=self.flow.has_begun)

    def _draw_pause_button(self, widgets: Widgets, area: Area) -> None:
        if self.flow.is_live:
            self._button(widgets, "pause", area, self.flow.pause, pygame.K_SPACE)
        else:
            words = self.say("continue" if self.flow.has_begun else "start")
            widgets.button("pause", area, self.flow.resume, words, "play")

    def _draw_pause_card(self, canvas: Canvas, widgets: Widgets, stage: Area, heading: str, text: str) -> None:
        """In front of a hidden board."""
        if self.app.dialogs:
            return
        card = stage.centred(400, 156 + (height := canvas.height_of(text, 352)))
        canvas.card(card)
        body = card.inset(24)
        heading = self.say("paused") if self.flow.has_begun else heading
        canvas.text(heading, body.take_top(36, 6), 26, bold=True, align="centre")
        canvas.paragraph(text, body.take_top(height), 15, canvas.palette.muted, align="centre")
        words = self.say("continue_space" if self.flow.has_begun else "start_space")
        area = body.take_bottom(46).centred(230, 46)
        widgets.button("resume", area, self.flow.resume, words, "play", style="primary", key=pygame.K_SPACE)

    def _draw_result(self, canvas: Canvas, widgets: Widgets, area: Area, heading: str, text: str) -> None:
        palette = canvas.palette
        canvas.box(area, palette.chosen if self._is_won else palette.well, 12)
        body = area.inset(12, 11)
        if self._entry:
            row = body.take_bottom(38, 4)
            rank = self.say("rank", rank=self._rank or "")
            canvas.text(
                rank, row.take_left(canvas.width_of(rank, 15, bold=True) + 4, 8), 15, palette.primary, bold=True
            )
            name, prompt = self.app.settings.current.name, self.say("settings.name_prompt")
            widgets.entry("name", row, name, self._sign, prompt, MAX_NAME_LENGTH)
        height = min(canvas.height_of(text, body.width, 13), body.height - 32)
        body = body.centred(body.width, 32 + height)
        canvas.fitted(heading, body.take_top(32), 22, bold=True, align="centre")
        canvas.paragraph(text, body, 13, palette.muted, align="centre")
