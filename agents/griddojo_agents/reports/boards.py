"""Boards with a move marked on them, as a report shows a mistake."""

from collections.abc import Sequence

import pygame

from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.rendering.paint import encoded, to_pixels
from griddojo.rendering.themes import Colour
from griddojo.rendering.view import View

MAX_MISTAKES_SHOWN = 100

_PICTURE_SIZE = 520


def move_picture(view: View, state: State, move: Sequence[int], colour: Colour, sequel: Sequence[int] = ()) -> bytes:
    """Rings mark the move. In a game of two sides it is also made, and the moves that follow it are lettered."""
    surface = pygame.Surface(view.frame_size(_PICTURE_SIZE))
    is_made = state.game.two_sided and move and legal_mask(state)[0, move[0]]
    view.draw(surface, shown := next_state(state, move).state if is_made else state)
    if sequel:
        view.draw_line(surface, sequel, int(shown.position.to_play[0]))
    view.draw_choice(surface, state, move or sequel[:1], colour)
    return encoded(to_pixels(surface), "WEBP")
