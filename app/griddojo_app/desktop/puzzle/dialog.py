"""Sets up a sliding puzzle."""

from collections.abc import Callable
from pathlib import Path

import platformdirs

from griddojo.core.arrays import Array
from griddojo.puzzle.view import PuzzleView
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.files import PICTURE_SUFFIXES, FileDialog
from griddojo_app.desktop.dialogs.setup import FOOTER_HEIGHT, SetupDialog
from griddojo_app.desktop.puzzle.faces import face_of, view_on
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.puzzle.setup import SIZES, PuzzleSetup

_PREVIEW, _SCRAMBLES = 270, (10, 25, 60)


class PuzzleDialog(SetupDialog[PuzzleSetup]):
    """Chooses the size and the picture of a new puzzle."""

    game = "puzzle"
    width = 780

    def __init__(self, app: App, setup: PuzzleSetup) -> None:
        super().__init__(app, setup)
        self._face: Array | None = None
        self._view: tuple[object, PuzzleView] | None = None
        self._unloaded: str | None = setup.face  # a face is chosen only once it has loaded
        self._scrambles = sorted({*_SCRAMBLES, setup.scramble} - {0})
        self.change(face="numbers")

    def poll(self) -> None:
        if face := self._unloaded:
            self._load(fail=lambda _: None, face=face)  # the last picture may be gone, which is no news

    def take_file(self, path: Path) -> None:
        self._load(face="own", picture=str(path.absolute()))

    def _show_numbers(self, is_on: bool) -> None:
        self.app.settings.change(tile_numbers=is_on)

    def _choose_face(self, face: str) -> None:
        if face == "own" and not self.setup.picture:
            self._browse()
        else:
            self._load(face=face)

    def _load(self, fail: Callable[[BaseException], object] | None = None, **changes: str) -> None:
        def take(face: Array | None) -> None:
            self._face, self._view = face, None
            self.change(**changes)

        self._unloaded, setup = None, self.setup.model_copy(update=changes)
        self.app.wait_for("waiting.picture", lambda: face_of(setup.image), take, fail=fail)

    def _browse(self) -> None:
        folder = Path(self.setup.picture).parent if self.setup.picture else platformdirs.user_pictures_path()
        self.app.open(FileDialog(self.app, "files.picture", folder, PICTURE_SUFFIXES, self.take_file))

    def _height(self, canvas: Canvas) -> float:
        return _PREVIEW + 82 + FOOTER_HEIGHT

    def _draw_form(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, setup, muted = self.say, self.setup, canvas.palette.muted
        if self._view is None or self._view[0] != (setup.size, canvas.theme):
            self._view = (setup.size, canvas.theme), view_on(canvas.palette.card, setup.size, canvas.theme, self._face)
        preview, has_numbers = body.take_right(_PREVIEW, 22), self.app.settings.current.tile_numbers
        self._view[1].tile_numbers = has_numbers
        self._view[1].draw_goal(canvas.part(preview.take_top(_PREVIEW, 10)))
        if setup.face != "numbers":
            options = {True: say("puzzle.with_numbers"), False: say("puzzle.without_numbers")}
            widgets.choice("numbers", preview.take_top(ROW).inset(8, 0), options, has_numbers, self._show_numbers)
        canvas.text(say("setup.board"), body.take_top(26, 2), 15, muted)
        self._choice(widgets, body.take_top(ROW, 14), "size", {size: say("square", size=size) for size in SIZES})
        canvas.text(say("puzzle.scramble"), body.take_top(26, 2), 15, muted)
        walks = {moves: say("puzzle.walk", moves=moves) for moves in self._scrambles} | {0: say("puzzle.fully")}
        self._choice(widgets, body.take_top(ROW, 14), "scramble", walks)
        canvas.text(say("puzzle.tiles"), body.take_top(26, 2), 15, muted)
        faces = {face: say(f"puzzle.faces.{face}") for face in ("numbers", "sunset", "own")}
        widgets.choice("face", body.take_top(ROW, 8), faces, setup.face, self._choose_face)
        words = Path(setup.picture).name if setup.face == "own" else say("puzzle.choose")
        widgets.button("browse", body.take_top(ROW, 10), self._browse, words, "folder")
        canvas.paragraph(say("puzzle.drop"), body, 13, muted)
