"""Saves a game as a replay or as a video."""

import dataclasses
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pygame

from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.dialogs.files import FileDialog, typed_path
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.filming import Filming
from griddojo_app.games.saved import Setup
from griddojo_app.games.study.saving import Plan, is_own_file, plan_saving, proposed_path
from griddojo_app.games.study.study import Study
from griddojo_app.storage.folder import unused_path

_VIDEOS = (".mp4", ".gif")


class SaveDialog(Dialog):
    """Asks for a kind of file, a name and a folder, and then saves a replay there.

    A video looks as the game does in the window, for which it needs the game's `setup`.
    """

    width = 700

    def __init__(
        self,
        app: App,
        replay: Replay,
        setup: Setup | None = None,
        suffix: str = ".json",
        study: Study | None = None,
    ) -> None:
        super().__init__(app)
        self._replay, self._setup, self._study = replay, setup, study
        is_plain = not (replay.start or replay.passes or replay.variations or replay.comments)
        notations = (".sgf", ".psq") if is_plain else (".sgf",)
        self._suffixes = (".json", *(notations if replay.is_duel else ()), *_VIDEOS)
        suffix = ".sgf" if study and study.origin.sgf else suffix  # which alone keeps its marks
        path = (study and proposed_path(study)) or unused_path(app.folder / "replays", replay.game.name, suffix)
        self._folder, self._suffix, self._proposed = path.parent, path.suffix.lower(), path
        self._name = path.stem

    @property
    def title(self) -> str:
        return self.say("save.title")

    @property
    def path(self) -> Path:
        """The name may itself be a path, and may end in any of the suffixes."""
        if (self._name, self._suffix) == (self._proposed.stem, self._proposed.suffix.lower()):
            return self._folder / self._proposed.name  # as it is spelled
        name = self._name.strip().strip('"')
        name += "" if name.lower().endswith(self._suffixes) else self._suffix
        return typed_path(name) if name.startswith("~") else self._folder / name

    def _height(self, canvas: Canvas) -> float:
        return 4 * ROW + 74

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, kinds = self.say, {suffix: self.say(f"save.kinds{suffix}") for suffix in self._suffixes}
        row = self._row(canvas, body, "save.kind", 4)
        widgets.choice("kind", row, kinds, self._suffix, lambda suffix: setattr(self, "_suffix", suffix))
        is_in_place = self._suffix == ".sgf" and is_own_file(self._study, self.path)
        self._note(canvas, body, say("save.in_place" if is_in_place else f"save.notes{self._suffix}"))
        row = self._row(canvas, body, "save.name")
        canvas.text(self._suffix, row.take_right(44, 8), 15, canvas.palette.muted)
        widgets.entry("name", row, self._name, lambda name: setattr(self, "_name", name))
        row = self._row(canvas, body, "save.folder")
        widgets.button("browse", row.take_right(130, 10), self._browse, say("browse"), "folder")
        canvas.text(str(self._folder), row, 14, keep_end=True)
        area, is_named = body.take_bottom(ROW).take_right(150), bool(self._name.strip())
        widgets.button(
            "save", area, self._ask, say("save.do"), "save", style="primary", key=pygame.K_RETURN, enabled=is_named
        )

    def _browse(self) -> None:
        def choose(folder: Path) -> None:
            self._folder = folder if folder.is_dir() else folder.parent

        self.app.open(FileDialog(self.app, "files.folder", self._folder, (), choose, takes_folder=True))

    def _ask(self) -> None:
        path, game = self.path, self._replay.game
        rows: Any = {"rows_from": self.app.settings.current.rows_from} if "rows_from" in game.cosmetic_options else {}

        def plan() -> Plan:
            return plan_saving(
                dataclasses.replace(self._replay, game=dataclasses.replace(game, **rows)), path, self._study
            )

        def follow(plan: Plan) -> None:
            self._confirm(plan.question, partial(self.app.wait_for, "waiting.game", plan.write, self._finish))

        if path.suffix.lower() in _VIDEOS:
            self._confirm("replace" if os.path.lexists(path) else None, partial(self._film, path, rows))
        else:
            self.app.wait_for("waiting.game", plan, follow)

    def _confirm(self, question: str | None, save: Callable[[], object]) -> None:
        if question:
            text, yes = (
                self.say(f"save.questions.{question}", path=self.path),
                "replace" if question == "replace" else "add",
            )
            self.app.open(Question(self.app, "save.title", text, f"save.{yes}", save))
        else:
            save()

    def _film(self, path: Path, rows: dict[str, Any]) -> None:
        settings = self.app.settings.current
        look: dict[str, Any] = {"theme": settings.theme, "tile_numbers": settings.tile_numbers, **rows}
        look |= self._setup.video_arguments() if self._setup else {}
        filming = Filming(self._replay, path, look, numbers=settings.move_numbers)
        self.app.wait_for("waiting.video", filming.run, lambda _: self._finish(path), cancel=filming.cancel)

    def _finish(self, path: Path) -> None:
        if self._study:
            self._study.keep(self.app.records)
        self.dismiss()
        self.app.toast(self.say("save.done", path=path))
