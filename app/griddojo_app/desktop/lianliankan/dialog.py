"""Sets up a game of Lianliankan."""

from functools import partial

from griddojo.rendering.paint import mix
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.setup import FOOTER_HEIGHT, SetupDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.styles import ink
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.lianliankan.setup import LEVELS, MODES, LianliankanSetup, highest_open_level
from griddojo_app.looks.palette import BLACK
from griddojo_app.texts import clock_text

_ACROSS, _LEVEL_HEIGHT = 6, 68
_BORDERS = {False: "board", True: "edge"}


class LianliankanDialog(SetupDialog[LianliankanSetup]):
    """Chooses the mode or the level of a new game."""

    game = "lianliankan"
    width = 680

    def __init__(self, app: App, setup: LianliankanSetup) -> None:
        super().__init__(app, setup)
        self._stars = app.records.stars()
        self.change(level=highest_open_level(self._stars))

    def _height(self, canvas: Canvas) -> float:
        return ROW + 16 + 2 * _LEVEL_HEIGHT + 8 + 128 + FOOTER_HEIGHT

    def _draw_form(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, stage, palette = self.say, self.setup.stage, canvas.palette
        self._choice(
            widgets, body.take_top(ROW, 16), "mode", {mode: say(f"lianliankan.modes.{mode}") for mode in MODES}
        )
        row = body.take_bottom(ROW, 12)
        if self.setup.mode == "levels":
            canvas.text(" ".join(self.setup.rules(say)), row, 14, palette.muted, align="centre")
        else:
            self._choice(
                widgets, row, "border", {on: say(f"lianliankan.borders.{way}") for on, way in _BORDERS.items()}
            )
        facts = {
            "setup.board": f"{stage.cols} \N{MULTIPLICATION SIGN} {stage.rows}",
            "lianliankan.kinds": str(stage.kinds),
            "time": "\N{EN DASH}" if stage.seconds is None else clock_text(stage.seconds),
            "lianliankan.hints": str(stage.hints),
            "lianliankan.shuffles": str(stage.shuffles),
        }
        canvas.figures(body.take_bottom(62, 14), {say(label): value for label, value in facts.items()}, 19)
        if self.setup.mode != "levels":
            body = body.centred(520, 96)
            canvas.text(
                say(f"lianliankan.mottos.{self.setup.mode}"), body.take_top(36, 6), 21, bold=True, align="centre"
            )
            canvas.paragraph(say(f"lianliankan.notes.{self.setup.mode}"), body, 15, palette.muted, align="centre")
            return
        areas = [area for _ in LEVELS[::_ACROSS] for area in body.take_top(_LEVEL_HEIGHT, 8).columns(_ACROSS)]
        for level, area in enumerate(areas, 1):
            is_open, choose = level <= highest_open_level(self._stars), partial(self.change, level=level)
            widgets.button(f"level.{level}", area, choose, enabled=is_open, selected=level == self.setup.level)
            widgets.on_top(partial(self._draw_level, canvas, area, level, is_open))

    def _draw_level(self, canvas: Canvas, area: Area, level: int, is_open: bool) -> None:
        palette, is_chosen = canvas.palette, level == self.setup.level
        body = area.inset(6, 9)
        canvas.text(
            str(level), body.take_top(28), 22, ink(palette, "plain", is_open, is_chosen), bold=True, align="centre"
        )
        if is_open:
            empty = mix(palette.primary, BLACK, 0.3) if is_chosen else palette.faint
            canvas.stars(body.center, 16, self._stars.get(level, 0), empty)
        else:
            canvas.icon("lock", body.center, 15, palette.faint)
