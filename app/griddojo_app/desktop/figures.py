"""The small boards of the menu and the help. They are set up by hand, so that no kernel is loaded for them."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pygame

from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.core.stepping import Episodes
from griddojo.gomoku import Gomoku
from griddojo.lianliankan import Lianliankan
from griddojo.puzzle import Puzzle
from griddojo.rendering.paint import Size
from griddojo.rendering.themes import Colour
from griddojo_app.games.lianliankan.detours import MAX_TURNS

_X, _O = 1, -1
_MARGINS = {"lianliankan": 0.28}  # in cells, where the view's own would leave a board smaller than the others

#: A game, and the fields of its position.
_COVERS: dict[str, tuple[Game, dict[str, Any]]] = {
    "lianliankan": (
        Lianliankan(rows=4, cols=4, kinds=8),
        {
            "board": [[0, 0, 0, 7], [2, 3, 0, 6], [7, 4, 0, 0], [6, 4, 2, 3]],
            "removed": 1,
            "path": [(0, 0), (0, 2), (2, 2), (2, 3)],
        },
    ),
    "puzzle": (Puzzle(rows=3, cols=3, image="sunset"), {"board": [[1, 2, 3], [4, 5, 6], [7, 0, 8]], "distance": 1}),
    "gomoku": (
        Gomoku(size=7),
        {
            "board": [
                [0, 0, 0, 0, 0, 0, 0],
                [0, 0, 0, 0, 0, _X, 0],
                [0, 0, _O, _O, _X, 0, 0],
                [0, 0, _X, _X, _O, 0, 0],
                [0, 0, _X, _O, 0, 0, 0],
                [0, _O, 0, 0, 0, 0, 0],
                [0, 0, 0, 0, 0, 0, 0],
            ],
            "last": 36,
        },
    ),
}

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
    surface, view = _draw_board(sketch.game, {k: v for k, v in fields.items() if k in names}, theme, background, size)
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


def draw_cover(name: str, theme: str, background: Colour, size: Size) -> pygame.Surface:
    """The picture on a game's card in the menu, drawn by the game's own view."""
    return _draw_board(*_COVERS[name], theme, background, size)[0]


def _draw_board(
    game: Game, fields: dict[str, Any], theme: str, background: Colour, size: Size
) -> tuple[pygame.Surface, Any]:
    """A position that has these fields, and the view that has drawn it."""
    position = game.allocate(1)
    for field, value in fields.items():
        getattr(position, field).flat[:] = np.ravel(value)
    view, surface = game.view(theme), pygame.Surface(size)
    view.theme = view.theme._replace(background=background)
    view.margin = _MARGINS.get(game.name, view.margin)
    view.draw(surface, State.unchecked(game, position, Episodes(*np.zeros((3, 1), np.int8))))
    return surface, view
