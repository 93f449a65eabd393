"""The history: every game that has been played here, and every study."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pygame

from griddojo import InputError
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.dialogs.rows import LINE, draw_rows
from griddojo_app.desktop.dialogs.saving import SaveDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games import GAMES
from griddojo_app.games.gomoku.abandoning import abandon, game_at_stake
from griddojo_app.games.gomoku.setup import board_title
from griddojo_app.games.kinds import id_in_progress, parse_saved
from griddojo_app.games.saved import Saved, Say
from griddojo_app.games.study.study import Study
from griddojo_app.storage.records import STUDY, PastGame

_WIDTHS = (112, 0, 78, 96, 122)
_RESULTS = ("won", "lost", "drawn", "black", "white", "solved", "cleared", "failed")


class HistoryDialog(Dialog):
    """Lists them, the newest first. An entry is read only when it comes into sight."""

    width = 900

    def __init__(self, app: App, kind: str = "all") -> None:
        super().__init__(app)
        self._contents: dict[str, Saved | Study | None] = {}  # None for one that is damaged
        self.entries: list[PastGame] = []
        self.chosen = 0
        self._turn_to(kind)

    @property
    def title(self) -> str:
        return self.say("history.title")

    def wake(self) -> None:
        """A practice game may have been played meanwhile."""
        chosen = [entry.id for entry in self.entries[self.chosen :][:1]]
        self._contents.clear()
        self._turn_to(self.kind)
        self.chosen = next((index for index, entry in enumerate(self.entries) if entry.id in chosen), 0)

    def _turn_to(self, kind: str) -> None:
        known = (*GAMES, STUDY) if kind == "all" else (kind,)
        self.kind, self.chosen = kind, 0
        self.entries = [entry for entry in self.app.records.history() if entry.kind in known]

    def _content(self, entry: PastGame) -> Saved | Study | None:
        if entry.id not in self._contents:
            text = self.app.records.stored_text(entry.id)
            self._contents[entry.id] = None
            with suppress(InputError):
                self._contents[entry.id] = (
                    Study.of_history(entry.id, text) if entry.kind == STUDY else parse_saved(entry.kind, text, entry.id)
                )
        return self._contents[entry.id]

    def _texts(self, index: int) -> tuple[str, ...]:
        say, entry = self.say, self.entries[index]
        name = say("study" if entry.kind == STUDY else f"{entry.kind}.name")
        if (content := self._content(entry)) is None:
            return name, say("history.damaged"), "", "", entry.time[:16]
        if isinstance(content, Study):
            replay = content.tree.loaded
            return name, _study_title(say, replay), say("history.move", count=len(replay.moves)), "", entry.time[:16]
        title = content.title(say) + f" \N{MIDDLE DOT} {say('history.practice')}" * content.is_practice
        moves = say(f"history.{content.setup.game().move_name}", count=content.moves)
        result = say(f"history.results.{entry.result if entry.result in _RESULTS else 'unfinished'}")
        return name, title, moves, result, entry.time[:16]

    def _height(self, canvas: Canvas) -> float:
        return 2 * ROW + 30 + 10 * LINE

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say = self.say
        kinds = {"all": say("history.all"), **{g: say(f"{g}.name") for g in GAMES}, STUDY: say("history.studies")}
        widgets.choice("kind", body.take_top(ROW, 14), kinds, self.kind, self._turn_to)
        if not self.entries:
            middle = body.centred(body.width, 130)
            canvas.icon("history", middle.take_top(56, 12).center, 52, canvas.palette.faint)
            canvas.text(say("history.empty"), middle.take_top(28), 17, bold=True, align="centre")
            canvas.text(say("history.promise"), middle.take_top(24), 14, canvas.palette.muted, align="centre")
            return
        self._draw_actions(widgets, body.take_bottom(ROW, 16), self.entries[self.chosen])
        choose = partial(setattr, self, "chosen")
        rows: dict[str, Any] = {"count": len(self.entries), "widths": _WIDTHS, "texts": self._texts}
        draw_rows(canvas, widgets, body, name=self.kind, chosen=self.chosen, choose=choose, **rows)

    def _draw_actions(self, widgets: Widgets, row: Area, entry: PastGame) -> None:
        """The first action is the main one."""
        app, say, content = self.app, self.say, self._content(entry)
        delete = partial(self._ask_to_delete, entry)
        widgets.button("delete", row.take_left(120), delete, say("history.delete"), "delete", style="quiet")
        actions: list[tuple[str, str, Callable[[], object]]] = []
        if isinstance(content, Study):
            actions = [
                ("open", "study", partial(app.go.show_study, lambda: content)),
                ("save", "save", lambda: app.open(SaveDialog(app, content.tree.loaded, study=content))),
            ]
        elif content:
            replay = partial(content.replay, app.player_name)
            actions = [("continue", "play", partial(app.go.load, entry.kind, content))] * (not entry.result)
            actions += [
                ("review", "review", partial(app.go.review, replay, content)),
                ("replay", "play", partial(app.go.replay, content)),
                ("save", "save", partial(app.wait_for, "waiting.game", replay, partial(self._save, content))),
            ]
            if not entry.result and self._is_at_stake(entry):  # a review would be help
                del actions[1:3]
        for index, (name, icon, action) in enumerate(actions):
            look: dict[str, Any] = {} if index else {"style": "primary", "key": pygame.K_RETURN}
            widgets.button(name, row.take_right(160, 8), action, say(f"history.{name}"), icon, **look)

    def _save(self, saved: Saved, replay: Replay) -> None:
        self.app.open(SaveDialog(self.app, replay, saved.setup, suffix=".mp4"))

    def _is_at_stake(self, entry: PastGame) -> bool:
        return (stake := game_at_stake(self.app.records)) is not None and stake.id == entry.id

    def _ask_to_delete(self, entry: PastGame) -> None:
        text = self.say("history.sure_rated" if self._is_at_stake(entry) else "history.sure")
        self.app.open(Question(self.app, "history.delete", text, "history.delete", partial(self._delete, entry)))

    def _delete(self, entry: PastGame) -> None:
        records, chosen = self.app.records, self.chosen
        if self._is_at_stake(entry):
            abandon(records)
        with records.together():
            if entry.kind != STUDY and id_in_progress(records, entry.kind) == entry.id:
                records.drop_game(entry.kind)
            records.forget(entry.id)
        self._turn_to(self.kind)
        self.chosen = min(chosen, max(0, len(self.entries) - 1))


def _study_title(say: Say, replay: Replay) -> str:
    """Its board, and then its players or else how its first comment begins."""
    game: Any = replay.game
    about = " \N{EN DASH} ".join(filter(None, replay.players)) or next(iter(replay.comments.values()), "")
    return " \N{MIDDLE DOT} ".join(filter(None, [board_title(say, game), " ".join(about[:80].split())]))
