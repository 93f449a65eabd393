"""The help pages. In their text `# ` starts a heading, and ` | ` parts a key from what it does.

A line `@ NAME` is one of the figures.
"""

from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games import GAMES

_KEY_COLUMN, _FIGURE, _CAPTION = 150, 150, 34


class HelpDialog(Dialog):
    """Shows the rules and the keys."""

    width = 780

    def __init__(self, app: App, page: str = "general") -> None:
        super().__init__(app)
        self.page = page

    @property
    def title(self) -> str:
        return self.say("help.title")

    def _height(self, canvas: Canvas) -> float:
        return 520

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        pages = {page: self.say(f"{page}.name") for page in ("general", *GAMES, "study_board")}
        widgets.choice("page", body.take_top(ROW, 14), pages, self.page, lambda page: setattr(self, "page", page))
        body.take_right(17)
        lines = self.say(f"{self.page}.help", folder=self.app.folder).strip().split("\n")
        heights = [self._line_height(canvas, line, body.width) for line in lines]
        rest = body.move(0, -widgets.scroller(f"scroller.{self.page}", body, sum(heights)))
        with canvas.clipped(body):
            for line, height in zip(lines, heights, strict=True):
                if (area := rest.take_top(height)).colliderect(body):
                    self._draw_line(canvas, line, area)

    def _line_height(self, canvas: Canvas, line: str, width: float) -> float:
        if not line:
            return 10
        if line.startswith("@ "):
            return _FIGURE + _CAPTION
        return 36 if line.startswith("# ") else 31 if " | " in line else canvas.height_of(line, width) + 7

    def _draw_line(self, canvas: Canvas, line: str, area: Area) -> None:
        key, is_key, meaning = line.partition(" | ")
        if line.startswith("# "):
            canvas.text(line[2:], area, 17, canvas.palette.primary, bold=True)
        elif line.startswith("@ "):
            self._draw_figure(canvas, line[2:], area)
        elif is_key:
            cap = area.take_left(_KEY_COLUMN).inset(0, 3).take_left(canvas.width_of(key, 13, bold=True) + 20)
            canvas.box(cap, canvas.palette.button, 7)
            canvas.text(key, cap, 13, bold=True, align="centre")
            canvas.text(meaning, area)
        elif line:
            canvas.paragraph(line, area)

    def _draw_figure(self, canvas: Canvas, name: str, area: Area) -> None:
        if not self.app.go.is_ready:
            canvas.spinner(area.center, 8)
            return
        from griddojo_app.desktop.figures import FIGURES, draw_sketch

        sketches = FIGURES[name]
        row = area.centred(min(area.width, len(sketches) * (_FIGURE + 40)), area.height)
        for (key, sketch), column in zip(sketches.items(), row.columns(len(sketches)), strict=True):
            rect = canvas.pixels(column.take_top(_FIGURE).centred(_FIGURE, _FIGURE))
            canvas.surface.blit(draw_sketch(sketch, canvas.theme, canvas.palette.card, rect.size), rect)
            canvas.fitted(self.say(f"figures.{key}"), column.take_top(24), 13, canvas.palette.muted, align="centre")
