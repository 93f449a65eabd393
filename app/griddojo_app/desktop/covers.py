"""The small boards on the menu's cards. They are set up by hand, so that no kernel has to be loaded for them."""

from typing import Any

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


def draw_cover(name: str, theme: str, background: Colour, size: Size) -> pygame.Surface:
    """The picture on a game's card in the menu, drawn by the game's own view."""
    return draw_board(*_COVERS[name], theme, background, size)[0]


def draw_board(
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
