"""The list of a game's moves, two to a row, with the sign of each mistake."""

import math
from collections.abc import Callable, Mapping

from griddojo.rendering.shapes import Point
from griddojo_agents.evaluation.review import ReviewedMove
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.looks.signs import SIGNS

LINE = 26


class MoveList:
    """It follows the current move, until the wheel scrolls it. `write` gives the text of a move by its number."""

    def __init__(self, length: int, write: Callable[[int], str]) -> None:
        self._length, self._write = length, write
        self._top, self._followed = 0, -1
        self._cells: dict[int, Area] = {}

    def scroll(self, rows: int) -> None:
        self._top += rows

    def move_at(self, point: Point) -> int | None:
        return next((number for number, cell in self._cells.items() if cell.collidepoint(point)), None)

    def draw(self, canvas: Canvas, area: Area, mistakes: Mapping[int, ReviewedMove], current: int) -> None:
        palette, shown, rows = canvas.palette, int(area.height // LINE), math.ceil(self._length / 2)
        if current != self._followed:
            self._top, self._followed = (current - 1) // 2 - shown // 2, current
        self._top = max(0, min(self._top, rows - shown))
        if rows > shown:
            track = area.take_right(5, 6)
            height = max(16, track.height * shown / rows)
            track.take_top((track.height - height) * self._top / (rows - shown))
            canvas.box(track.take_top(height), palette.faint, 2)
        cells = (cell for _ in range(shown) for cell in area.take_top(LINE).columns(2, 4))
        self._cells = dict(zip(range(2 * self._top + 1, self._length + 1), cells, strict=False))
        for number, cell in self._cells.items():
            if number == current:
                canvas.box(cell, palette.chosen, 7)
            line = cell.inset(6, 0)
            canvas.text(str(number), line.take_left(34, 8), 12, palette.muted, align="right")
            if number in mistakes:
                (sign, colour), badge = SIGNS[mistakes[number].verdict], line.take_right(24).centred(24, 18)
                canvas.box(badge, colour, 6)
                canvas.text(sign, badge, 13, (255, 255, 255), bold=True, align="centre")
            canvas.fitted(self._write(number), line, 14, bold=number == current)
