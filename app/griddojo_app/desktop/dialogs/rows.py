"""A long list of which one row is chosen."""

from collections.abc import Callable, Sequence
from functools import partial

from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.styles import ink
from griddojo_app.desktop.ui.widgets import Widgets

LINE = 38


def draw_rows(
    canvas: Canvas,
    widgets: Widgets,
    body: Area,
    *,
    name: str,
    count: int,
    widths: Sequence[float],
    texts: Callable[[int], Sequence[str]],
    chosen: int | None,
    choose: Callable[[int], object],
) -> None:
    """`texts` gives a row's cells, and is asked only about the rows in sight. A width of 0 takes what is left."""

    def draw_cells(row: Area, index: int) -> None:
        rest = row.width - sum(widths) - 10 * (len(widths) - 1)
        colour = ink(canvas.palette, "quiet", True, index == chosen)
        for width, text in zip(widths, texts(index), strict=True):
            canvas.fitted(text, row.take_left(width or rest, 10), 14, colour)

    body.take_right(17)
    shown = int(body.height // LINE)
    first = round(widgets.scroller(f"scroller.{name}", body.copy().take_top(shown * LINE), count * LINE) / LINE)
    for place, index in enumerate(range(first, min(count, first + shown))):
        row = body.take_top(LINE)
        widgets.button(f"line.{place}", row, partial(choose, index), style="quiet", selected=index == chosen)
        widgets.on_top(partial(draw_cells, row.inset(12, 0), index))
