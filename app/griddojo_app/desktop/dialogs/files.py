"""Chooses a file or a folder."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import pygame

from griddojo.core.errors import reason
from griddojo.files.paths import user_path
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets

REPLAY_SUFFIXES = (".json", ".sgf", ".psq", ".rec", ".pos", ".rif", ".sav", ".pgn", ".txt", ".gz")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")

_LINE, _LINES = 38, 10


def typed_path(text: str) -> Path:
    """Windows puts quotes around a path that is copied."""
    return user_path(text.strip().strip('"')).absolute()


class FileDialog(Dialog):
    """Lists the files with these suffixes, or all if that is None. Any file's path can be typed."""

    width = 700

    def __init__(
        self,
        app: App,
        title: str,
        folder: Path,
        suffixes: Collection[str] | None,
        choose: Callable[[Path], object],
        *,
        takes_folder: bool = False,
    ) -> None:
        super().__init__(app)
        self._title, self._suffixes, self._choose, self._takes_folder = title, suffixes, choose, takes_folder
        self._enter(folder if os.path.isdir(folder) else Path.cwd())  # noqa: PTH112 - this never raises

    @property
    def title(self) -> str:
        return self.say(self._title)

    def take_file(self, path: Path) -> None:
        self.dismiss()
        self._choose(path)

    def _enter(self, folder: Path) -> None:
        self.folder, self._typed, self._fault = folder.absolute(), str(folder.absolute()), ""
        self.listing: list[tuple[bool, str]] = []  # whether each is a file, and its name
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    with suppress(OSError):
                        if not entry.name.startswith(".") and (entry.is_dir() or self._fits(entry.name)):
                            self.listing.append((not entry.is_dir(), entry.name))
        except OSError as error:
            self._fault = self.say("files.unreadable", cause=self.app.translated(reason(error)))
        self.listing.sort(key=lambda item: (item[0], item[1].casefold()))

    def _fits(self, name: str) -> bool:
        return self._suffixes is None or name.lower().endswith(tuple(self._suffixes))

    def _follow_typed(self) -> None:
        path = typed_path(self._typed)
        if os.path.isdir(path):  # noqa: PTH112
            self._enter(path)
        elif os.path.isfile(path) and self._suffixes != ():  # noqa: PTH113
            self.take_file(path)
        else:
            self.app.toast(self.say("files.missing", path=path))

    def _height(self, canvas: Canvas) -> float:
        return ROW + 12 + _LINES * _LINE + 12 + ROW

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, top, bottom = self.say, body.take_top(ROW, 12), body.take_bottom(ROW, 12)
        for name, folder in (("up", self.folder.parent), ("home", typed_path("~"))):
            enter, tip = partial(self._enter, folder), say(f"files.{name}")
            widgets.button(name, top.take_left(44, 6), enter, icon=name, enabled=folder != self.folder, tip=tip)
        widgets.button("go", top.take_right(44, 6), self._follow_typed, icon="next", key=pygame.K_RETURN)
        widgets.entry("path", top, self._typed, lambda text: setattr(self, "_typed", text))
        if self._takes_folder:
            use = partial(self.take_file, self.folder)
            widgets.button("use", bottom.take_right(180, 8), use, say("files.use"), style="primary")
        widgets.button("cancel", bottom.take_right(120, 8), self.dismiss, say("cancel"))
        canvas.text(say("files.drop"), bottom, 13, canvas.palette.muted)
        if not self.listing:
            canvas.text(self._fault or say("files.empty"), body, 15, canvas.palette.muted, align="centre")
        body.take_right(17)
        first = round(widgets.scroller(f"scroller.{self.folder}", body, len(self.listing) * _LINE) / _LINE)
        for place, (is_file, name) in enumerate(self.listing[first : first + _LINES]):
            action = partial(self.take_file if is_file else self._enter, self.folder / name)
            icon = "file" if is_file else "folder"
            widgets.button(f"line.{place}", body.take_top(_LINE), action, name, icon, style="quiet", align="left")
