"""Saves a game as a replay or as a video."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pygame

from griddojo_agents.replays import Replay
from griddojo_app.desktop.dialogs.files import FileDialog, typed_path
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.filming import Filming
from griddojo_app.desktop.scene import ROW, Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.storage.folder import unused_path

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App
    from griddojo_app.desktop.saved import Setup

_VIDEOS = (".mp4", ".gif")


class SaveDialog(Dialog):
    """Asks for a kind of file, a name and a folder, and then saves a replay there.

    A video looks as the game does in the window, for which it needs the game's `setup`.
    """

    width = 700

    def __init__(self, app: "App", replay: Replay, setup: "Setup | None" = None, suffix: str = ".json") -> None:
        super().__init__(app)
        self._replay, self._setup = replay, setup
        notations = (".sgf",) if replay.start or replay.passes else (".sgf", ".psq")
        self._suffixes = (".json", *(notations if replay.is_duel else ()), *_VIDEOS)
        path = unused_path(app.folder / "replays", replay.game.name, suffix)
        self._folder, self._name, self._suffix = path.parent, path.stem, path.suffix

    @property
    def title(self) -> str:
        return self.say("save.title")

    @property
    def path(self) -> Path:
        """The name may itself be a path, and may end in any of the suffixes."""
        name = self._name.strip()
        name += "" if name.lower().endswith(self._suffixes) else self._suffix
        return typed_path(name) if name.startswith("~") else self._folder / name

    def _height(self, canvas: Canvas) -> float:
        return 4 * ROW + 74

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, kinds = self.say, {suffix: self.say(f"save.kinds{suffix}") for suffix in self._suffixes}
        row = self._row(canvas, body, "save.kind", 4)
        widgets.choice("kind", row, kinds, self._suffix, lambda suffix: setattr(self, "_suffix", suffix))
        self._note(canvas, body, say(f"save.notes{self._suffix}"))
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
        if os.path.exists(self.path):  # noqa: PTH110 - this never raises
            text = self.say("save.exists", path=self.path)
            self.app.open(Question(self.app, "save.title", text, "save.replace", self._save))
        else:
            self._save()

    def _save(self) -> None:
        app, path, settings, game = self.app, self.path, self.app.settings.current, self._replay.game
        rows: dict[str, Any] = {"rows_from": settings.rows_from} if "rows_from" in game.cosmetic_options else {}

        def done(_: object) -> None:
            self.dismiss()
            app.toast(self.say("save.done", path=path))

        if path.suffix.lower() in _VIDEOS:
            look: dict[str, Any] = {"theme": settings.theme, "tile_numbers": settings.tile_numbers, **rows}
            look |= self._setup.video_arguments() if self._setup else {}
            filming = Filming(self._replay, path, look, numbers=settings.move_numbers)
            app.wait_for("waiting.video", filming.run, done, cancel=filming.cancel)
        else:
            shown = dataclasses.replace(game, **rows)
            app.wait_for("waiting.game", lambda: dataclasses.replace(self._replay, game=shown).save(path), done)
