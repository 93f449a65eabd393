"""Turns episodes into frames: side by side, with captions, and with each move animated."""

import bisect
import itertools
from typing import NamedTuple

import pygame

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.rendering.paint import Size, blit, label, to_pixels
from griddojo.rendering.view import View

_OPENING_SECONDS, _CLOSING_SECONDS = 0.6, 1.6


class Take(NamedTuple):
    """One agent's episode."""

    title: str
    states: list[State]  # the start, and then one after each ply
    outcome: str


class Film:
    """A sequence of frames, each drawn when it is asked for. A take that ends early holds its last frame."""

    def __init__(self, takes: list[Take], view: View, board_size: Size, fps: int, beats_per_second: float) -> None:
        self._takes, self._view, self._fps = takes, view, fps
        self._board = pygame.Surface(board_size)
        self._caption_height = 2 * max(7, round(0.036 * max(board_size)))
        self._surface = pygame.Surface((board_size[0] * len(takes), board_size[1] + self._caption_height))
        self._ends = []  # for each take, the frame that follows each of its states
        for take in takes:
            lengths = (max(1, round(fps * view.beats(state) / beats_per_second)) for state in take.states[1:])
            self._ends.append(list(itertools.accumulate(lengths, initial=max(1, round(fps * _OPENING_SECONDS)))))

    def __len__(self) -> int:
        return max(ends[-1] for ends in self._ends) + round(self._fps * _CLOSING_SECONDS)

    def __getitem__(self, frame: int) -> Array:
        self._surface.fill(self._view.theme.background)
        for column, (take, ends) in enumerate(zip(self._takes, self._ends, strict=True)):
            ply = bisect.bisect_right(ends, frame)
            if 0 < ply < len(ends):
                # A move with only one frame is shown in its middle, where a link is lit.
                progress = (frame - ends[ply - 1] + 0.5) / (ends[ply] - ends[ply - 1])
                self._view.draw(self._board, take.states[ply], take.states[ply - 1], progress)
            else:
                self._view.draw(self._board, take.states[-1 if ply else 0], take.states[-2] if ply else None)
            left = column * self._board.get_width()
            self._surface.blit(self._board, (left, self._caption_height))
            self._caption(left, take.title, take.outcome if ply == len(ends) else f"move {ply}")
        return to_pixels(self._surface)

    def _caption(self, left: int, title: str, status: str) -> None:
        theme, height, width = self._view.theme, self._caption_height, self._board.get_width()
        margin = 0.4 * height
        note = label(status, 0.44 * height, theme.muted)
        heading = label(title, 0.48 * height, theme.text, bold=True)
        while heading.get_width() > width - 3 * margin - note.get_width() and len(title) > 2:
            title = "\N{HORIZONTAL ELLIPSIS}" + title[2:]  # the end of a path says the most
            heading = label(title, 0.48 * height, theme.text, bold=True)
        blit(self._surface, heading, (left + margin, 0.62 * height - heading.get_height() / 2))
        blit(
            self._surface,
            note,
            (left + width - margin - note.get_width(), 0.62 * height - note.get_height() / 2),
        )
