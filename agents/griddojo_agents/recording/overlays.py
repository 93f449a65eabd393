"""An agent's move probabilities, drawn over a board."""

from typing import Any

import numpy as np
import pygame

from griddojo import InputError
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import blit_centred, label, mix, paint
from griddojo.rendering.shapes import disc
from griddojo.rendering.view import View

_FAINT, _STRONG, _WHITE = (96, 156, 236), (16, 62, 176), (255, 255, 255)
_LEAST_SHOWN, _LEAST_LABELLED = 0.01, 0.05


def draw_probabilities(surface: pygame.Surface, view: View, state: State, probabilities: Any) -> None:
    """A disc for each likely action, larger and darker for a likelier one, with its percentage."""
    shares = np.nan_to_num(np.asarray(probabilities, float))
    if shares.shape != (state.game.num_actions,):
        raise InputError(f"analyse gave probabilities of shape {shares.shape}, not ({state.game.num_actions},).")
    layout, shares = view.layout(surface.get_size()), shares.clip(0, 1) * legal_mask(state)[0]
    if isinstance(view, GomokuView):
        view.draw_probabilities(surface, shares)
        return
    slides = "blank" in state.position._fields
    # A disc keeps to a corner of a tile, whose face must stay readable.
    scale, shift = (0.42, 0.27) if slides else (0.74, 0.17)
    for action in np.flatnonzero(shares >= _LEAST_SHOWN).tolist():
        share, unit = float(shares[action]), scale * layout.unit
        cell = int(next_state(state, [action]).state.position.blank[0]) if slides else action
        if cell == state.game.cells:
            text = label(f" reshuffle {share:.0%} ", 0.4 * layout.unit, _WHITE, bold=True)
            place = text.get_rect(midbottom=surface.get_rect().midbottom)
            pygame.draw.rect(surface, _STRONG, place, border_radius=place.height // 2)
            surface.blit(text, place)
            continue
        row, col = divmod(cell, view.cols)
        centre, is_labelled = layout.centre(row + shift, col + shift), share >= _LEAST_LABELLED
        radius = unit * (0.34 + 0.12 * share**0.5 if is_labelled else 0.1 + 3 * share)
        paint(surface, disc(*centre, radius + 0.04 * unit), _WHITE, 0.9)
        paint(surface, disc(*centre, radius), mix(_FAINT, _STRONG, share**0.5))
        if is_labelled:
            blit_centred(surface, label(f"{100 * share:.0f}", 0.42 * unit, _WHITE, bold=True), centre)
