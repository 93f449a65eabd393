"""Turns takes into frames: side by side, with captions, and with each move animated."""

import math
from typing import NamedTuple

import pygame

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import Size, to_pixels
from griddojo_agents.recording.captions import draw_caption, draw_heading
from griddojo_agents.recording.overlays import draw_probabilities
from griddojo_agents.recording.timeline import Moment, Timeline, Track

MAX_TRACKS, MAX_SIDE = 12, 8192

_CLOSING_SECONDS = 1.6
_MAX_COLUMNS = 4


class Style(NamedTuple):
    size: int | Size  # of a board
    theme: str
    caption: str = ""
    numbers: bool = False


class Film:
    """A sequence of frames, each drawn when it is asked for. A take that ends early holds its last frame."""

    def __init__(self, takes: list[Track], look: Style, fps: int, speed: float = 1) -> None:
        count = check_int("The number of boards side by side", len(takes), 1, MAX_TRACKS)
        views = [take.replay.game.view(look.theme) for take in takes]
        width, height = map(max, zip(*(view.frame_size(look.size) for view in views), strict=True))
        rows = math.ceil(count / _MAX_COLUMNS)
        self._look, self._theme, self._columns = look, views[0].theme, math.ceil(count / rows)
        self._bar = 2 * max(7, round(0.036 * max(width, height)))
        size = (width * self._columns, (height + self._bar) * rows + (self._bar if look.caption else 0))
        if max(size) > MAX_SIDE:
            raise InputError(f"The frame would be {size[0]}x{size[1]}, and the limit is {MAX_SIDE}. Lower resolution.")
        self._board, self._surface = pygame.Surface((width, height)), pygame.Surface(size)
        self._timelines = [Timeline(take, view, fps, speed) for take, view in zip(takes, views, strict=True)]
        self._length = math.ceil(max(line.frames for line in self._timelines)) + max(1, round(fps * _CLOSING_SECONDS))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, frame: int) -> Array:
        return self._draw([line.at(frame) for line in self._timelines])

    def still(self, moves: int | None = None) -> Array:
        """By default the end, or with an overlay the last choice."""
        if moves is None:
            return self._draw([line.after(line.last_analysed()) for line in self._timelines])
        lengths = [len(line.take.replay.actions) for line in self._timelines]
        check_int("move", moves, 0, max(lengths))
        return self._draw([line.after(min(moves, end)) for line, end in zip(self._timelines, lengths, strict=True)])

    def _draw(self, moments: list[Moment]) -> Array:
        surface, board, bar = self._surface, self._board, self._bar
        surface.fill(self._theme.background)
        for index, (line, moment) in enumerate(zip(self._timelines, moments, strict=True)):
            replay = line.take.replay
            line.view.draw(board, moment.state, moment.before, moment.progress)
            if self._look.numbers and isinstance(line.view, GomokuView):
                line.view.draw_numbers(board, moment.state, replay.actions[: moment.moves])
            if moment.analysis is not None and moment.analysis.probabilities is not None:
                draw_probabilities(board, line.view, moment.state, moment.analysis.probabilities)
            row, column = divmod(index, self._columns)
            left, top = column * board.get_width(), row * (board.get_height() + bar)
            surface.blit(board, (left, top + bar))
            heading = surface.subsurface(left, top, board.get_width(), bar)
            draw_heading(heading, self._theme, replay.players, replay.outcome if moment.is_end else _status(moment))
        if self._look.caption:
            footer = surface.subsurface(0, surface.get_height() - bar, surface.get_width(), bar)
            draw_caption(footer, self._theme, self._look.caption)
        return to_pixels(surface)


def _status(moment: Moment) -> str:
    value = None if moment.analysis is None else moment.analysis.value
    return f"move {moment.moves}" if value is None else f"value {value:+.2f} \N{MIDDLE DOT} move {moment.moves}"
