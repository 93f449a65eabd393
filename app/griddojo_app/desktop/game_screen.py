"""What the screens of all three games do: drive a flow, keep it saved, and record its result."""

import json
from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import pygame

from griddojo_agents.replays import Replay
from griddojo_app.desktop import games
from griddojo_app.desktop.app import SAVE_SECONDS
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.dialogs.leaderboard import LeaderboardDialog
from griddojo_app.desktop.dialogs.setup import SetupDialog
from griddojo_app.desktop.flow import Flow, Saved, Setup
from griddojo_app.desktop.scene import ROW
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.confetti import draw_confetti
from griddojo_app.desktop.ui.widgets import Action, Widgets
from griddojo_app.storage.settings import MAX_NAME_LENGTH

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App

F = TypeVar("F", bound=Flow)

RESULT_HEIGHT = 136


class GameScreen(BoardScreen, Generic[F]):
    """Each game has one place for a game in progress. A new game takes it over with its first move."""

    setup_type: ClassVar[type[Setup]]
    saved_type: ClassVar[type[Saved]]
    setup_dialog: ClassVar[type[SetupDialog[Any]]]
    #: Whether it waits behind a card until the player starts it, and can be paused.
    has_pause: ClassVar[bool] = True

    def __init__(self, app: "App", saved: Any, *, is_stored: bool = False) -> None:
        self.flow: F = self._make_flow(saved, app)
        super().__init__(app, self.flow.game)
        self.ended_at: float | None = None
        self._is_stored, self._saved_actions, self._saved_at = is_stored, list(saved.actions), app.now()
        self._is_held = not self.has_pause  # whether only a dialog, or not being shown yet, keeps it from running
        self._is_won = False
        self._entry: str | None = None  # the id of its score
        self._rank = 0

    @abstractmethod
    def _make_flow(self, saved: Any, app: "App") -> F: ...

    @abstractmethod
    def _click(self, cell: int | None) -> None: ...

    @abstractmethod
    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None: ...

    def replay(self) -> Replay:
        name = self.app.settings.current.name or self.say("you")
        return Replay.of(self.flow.states[0], self.flow.actions, players=[name])

    def poll(self) -> None:
        self.flow.poll()
        self._follow_cues()
        if self.app.now() - self._saved_at >= SAVE_SECONDS and self.flow.actions != self._saved_actions:
            self._save()

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(self.cell_at(event.pos))
        elif event.type == pygame.WINDOWMINIMIZED and self.has_pause:
            self.flow.pause()

    def suspend(self) -> None:
        self._is_held = self._is_held or self.flow.is_live
        self.flow.pause()
        self._save()

    def wake(self) -> None:
        if self._is_held:
            self.flow.resume()
        self._is_held = False

    def close(self) -> None:
        self.flow.pause()
        self._follow_cues()
        self._save()
        self.flow.close()

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        super().draw(canvas, widgets)
        if self._is_won and not self.app.dialogs:
            widgets.on_top(lambda: draw_confetti(canvas, canvas.whole(), self.ended_at))

    def _next_game(self) -> tuple[str, Setup]:
        """The words for the button that starts another game at once, and what game that is."""
        return "again" if self.flow.is_over else "restart", self.flow.setup

    def _finish(self) -> None:
        app, self._entry = self.app, None
        self.ended_at = app.now()
        if score := self.flow.score():
            self._entry = app.records.add_score(app.settings.current.name.strip(), score)
            ids = [entry.id for entry in app.records.leaderboard(score.board)]
            self._rank = ids.index(self._entry) + 1 if self._entry in ids else 0
        self.flow.is_ranked = False  # whatever is taken back and played again
        self._save()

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

    def _save(self) -> None:
        flow, records, self._saved_at = self.flow, self.app.records, self.app.now()
        if self._is_stored or flow.actions != self._saved_actions:
            self._is_stored, self._saved_actions = not flow.is_over, list(flow.actions)
            if flow.is_over:
                records.drop_game(self.game.name)
            else:
                records.save_game(self.game.name, json.dumps(flow.saved().model_dump()))

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        app, name, is_over = self.app, self.game.name, self.flow.is_over
        (left, right), (words, setup) = body.take_bottom(ROW + 2, 14).columns(2), self._next_game()
        start, icon = partial(games.start, app, name, setup), "next" if words == "next_level" else "restart"
        style: Any = "primary" if is_over else "plain"
        widgets.button("restart", left, start, self.say(words), icon, style=style, key=pygame.K_F2)
        widgets.button("new", right, partial(games.choose, app, name), self.say("new_game"), "plus", key=pygame.K_n)
        self._draw_controls(canvas, widgets, body)

    def _button(self, widgets: Widgets, name: str, area: Area, action: Action, key: int | None, **more: Any) -> None:
        """One whose words and icon go by its name."""
        widgets.button(name, area, action, **{"text": self.say(name), "icon": name, "key": key, **more})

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
        canvas.text(heading, body.take_top(32), 22, bold=True, align="centre")
        canvas.paragraph(text, body, 13, palette.muted, align="centre")
