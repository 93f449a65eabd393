"""The leaderboards: one for each game and mode."""

from griddojo.rendering.paint import mix
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Align, Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.looks.palette import BLACK, GOLD
from griddojo_app.storage.records import Entry
from griddojo_app.texts import clock_text

MODES = {
    "lianliankan": ("basic", "basic-edge", "casual", "casual-edge", "levels"),
    "puzzle": ("3x3", "4x4", "5x5"),
    "gomoku": ("sparring", *(f"threat:{level}" for level in range(1, 7)), "other"),
}
#: The columns between the name and the date, with their widths.
_COLUMNS = {
    "lianliankan": {"points": 90, "level": 80, "pairs_left": 100, "time": 80},
    "puzzle": {"moves": 80, "optimal": 90, "time": 80, "helps": 80},
    "gomoku": {"game": 230, "moves": 70, "time": 70, "helps": 70},
}
_MEDALS = (GOLD, (190, 198, 210), (222, 160, 110))
_LINE = 38


class LeaderboardDialog(Dialog):
    """`board` is a game, or a game and a mode such as `puzzle/4x4`. The entry `own` is marked."""

    width = 820

    def __init__(self, app: App, board: str = "lianliankan", own: str | None = None) -> None:
        super().__init__(app)
        self._own = own
        self._turn_to(*board.split("/"))

    @property
    def title(self) -> str:
        return self.say("leaderboard.title")

    def _turn_to(self, game: str, mode: str | None = None) -> None:
        self.game, self.mode = game, mode or MODES[game][0]
        self.entries = self.app.records.leaderboard(f"{game}/{self.mode}")

    def _height(self, canvas: Canvas) -> float:
        return 2 * ROW + 50 + 10 * _LINE

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, palette = self.say, canvas.palette
        widgets.choice("game", body.take_top(ROW, 8), {g: say(f"{g}.name") for g in MODES}, self.game, self._turn_to)
        modes = {mode: say(f"{self.game}.modes.{mode}") for mode in MODES[self.game]}
        widgets.choice("mode", body.take_top(34, 16), modes, self.mode, lambda mode: self._turn_to(self.game, mode))
        if not self.entries:
            middle = body.centred(body.width, 130)
            canvas.icon("leaderboard", middle.take_top(56, 12).center, 52, palette.faint)
            canvas.text(say("leaderboard.empty"), middle.take_top(28), 17, bold=True, align="centre")
            canvas.text(say(f"{self.game}.ranking"), middle.take_top(24), 14, palette.muted, align="centre")
            return
        body.take_right(17 * (len(self.entries) > 10))
        for column, area, align in self._cells(body.take_top(32)):
            canvas.text(say(f"leaderboard.{column}"), area, 13, palette.muted, align=align)
        scrolled = widgets.scroller(f"scroller.{self.game}.{self.mode}", body, len(self.entries) * _LINE)
        first = int(scrolled // _LINE)
        with canvas.clipped(body):
            for index, entry in enumerate(self.entries[first : first + 11], first):
                self._draw_entry(
                    canvas, Area(body.x, body.y + index * _LINE - scrolled, body.width, _LINE), index, entry
                )

    def _draw_entry(self, canvas: Canvas, line: Area, index: int, entry: Entry) -> None:
        palette, texts = canvas.palette, self._texts(entry)
        if entry.id == self._own or index % 2 == 0:
            canvas.box(line, palette.chosen if entry.id == self._own else palette.well, 9)
        place, colour = line.copy().take_left(48), palette.muted
        if index < len(_MEDALS):
            canvas.icon("dot", place.center, 26, _MEDALS[index])
            colour = mix(_MEDALS[index], BLACK, 0.75)
        canvas.text(str(index + 1), place, 14, colour, bold=True, align="centre")
        for column, area, align in self._cells(line):
            is_minor = column in ("date", "game") or (column == "name" and not entry.name)
            canvas.fitted(texts[column], area, 14, palette.muted if is_minor else palette.text, align=align)

    def _cells(self, line: Area) -> list[tuple[str, Area, Align]]:
        line.take_left(52)
        line.take_right(14)
        widths = {
            name: width for name, width in _COLUMNS[self.game].items() if name != "level" or self.mode == "levels"
        }
        cells: list[tuple[str, Area, Align]] = [
            (name, line.take_right(width), "left" if name == "game" else "right")
            for name, width in reversed({**widths, "date": 110}.items())
        ]
        return [("name", line.inset(4, 0), "left"), *cells]

    def _texts(self, entry: Entry) -> dict[str, str]:
        score, none = entry.score, "\N{EN DASH}"
        return {
            "name": entry.name or self.say("leaderboard.nameless"),
            "points": f"{score.points:,}",
            "level": score.detail,
            "pairs_left": str(score.moves or self.say("leaderboard.cleared")),
            "moves": str(score.moves),
            "optimal": score.detail or none,
            "game": self._gomoku_game(score.detail),
            "time": clock_text(score.seconds),
            "helps": str(score.helps or none),
            "date": entry.date,
        }

    def _gomoku_game(self, detail: str) -> str:
        size, rule, opponent = [*detail.split(" ", 2), "", ""][:3]
        if rule not in ("freestyle", "standard", "renju"):
            return detail
        board = self.say("gomoku.board", size=size, rule=self.say(f"gomoku.rules.{rule}"))
        if self.mode == "sparring":
            opponent = self.say("gomoku.titles.sparring", level=opponent.partition(":")[2])
        return f"{board} \N{MIDDLE DOT} {opponent}" if self.mode in ("sparring", "other") else board
