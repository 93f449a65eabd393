"""The pictures of the help: rows of small boards, each drawn by its game's own view."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pygame

from griddojo.core.game import Game
from griddojo.gomoku import Gomoku
from griddojo.lianliankan import Lianliankan
from griddojo.puzzle import Puzzle
from griddojo.rendering.paint import Size
from griddojo.rendering.themes import Colour
from griddojo_app.desktop.covers import draw_board
from griddojo_app.desktop.lianliankan.detours import MAX_TURNS

_SYMBOLS = {".": 0, "X": 1, "O": -1, "*": 0}


class Sketch(NamedTuple):
    """`rows` has a character for each cell. In Gomoku `*` is a forbidden point."""

    game: Game
    rows: str
    path: tuple[tuple[int, int], ...] = ()  # a link's corners, or the cells of tiles that slide

    @property
    def board(self) -> list[list[int]]:
        return [[_SYMBOLS[c] if c in _SYMBOLS else int(c) for c in row] for row in self.rows.split()]


_TILES, _PUZZLE, _STONES = Lianliankan(rows=4, cols=4, kinds=8), Puzzle(rows=3, cols=3), Gomoku(size=7)

#: Each figure's boards, by the key of their captions.
FIGURES = {
    "links": {
        "straight": Sketch(_TILES, "2346 1..1 7623 47..", ((1, 0), (1, 3))),
        "one_turn": Sketch(_TILES, "1... 234. 762. 4371", ((0, 0), (0, 3), (3, 3))),
        "two_turns": Sketch(_TILES, ".... .23. .461 1732", ((3, 0), (0, 0), (0, 3), (2, 3))),
        "three_turns": Sketch(_TILES, "1.23 4..6 72.4 3617", ((0, 0), (0, 1), (1, 1), (1, 2), (3, 2))),
    },
    "slides": {
        "click": Sketch(_PUZZLE, "123 456 .78", ((2, 1), (2, 2))),
        "goal": Sketch(_PUZZLE, "123 456 78."),
    },
    "threats": {
        "five": Sketch(_STONES, "....... .....X. ..OOX.. ..OX... ..XO... .X..... ......."),
        "four": Sketch(_STONES, "....... ....... ...O... OXXXX.. ..OO... ....... ......."),
        "three": Sketch(_STONES, "....... ....... ...O... ..XXX.. ..O.... ....... ......."),
    },
    "fouls": {
        "double_three": Sketch(_STONES, "....... ....... ..*XX.. ..X.... ..X.... ....... ......."),
        "double_four": Sketch(_STONES, "....... .*XXXO. .X..... .X..... .X..... .O..... ......."),
        "overline": Sketch(_STONES, "....... ....... ....... XXX*XX. ....... ....... ......."),
    },
}


@functools.lru_cache(maxsize=16)
def draw_sketch(sketch: Sketch, theme: str, background: Colour, size: Size) -> pygame.Surface:
    fields: dict[str, Any] = {"board": sketch.board, "last": -1, "selected": -1, "distance": 1}
    names = sketch.game.allocate(1)._fields
    surface, view = draw_board(sketch.game, {k: v for k, v in fields.items() if k in names}, theme, background, size)
    if sketch.game is _STONES:
        for cell in np.flatnonzero([symbol == "*" for symbol in "".join(sketch.rows.split())]).tolist():
            view.draw_forbidden(surface, cell)
    elif sketch.game is _PUZZLE:
        for row, col in sketch.path:
            view.draw_outline(surface, row * view.cols + col)
    elif len(sketch.path) > MAX_TURNS + 2:
        view.draw_detour(surface, list(sketch.path), MAX_TURNS)
    else:
        view.draw_link(surface, list(sketch.path))
    return surface
