"""Turns tracks into frames: side by side, with captions, and with each move animated."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pygame

from griddojo import InputError
from griddojo.core.agent_calls import offers
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.records import PASS
from griddojo.rendering.paint import Size, to_pixels
from griddojo.rendering.view import ADVISED, View
from griddojo_agents.agent.base import Analysis, CanAnalyse
from griddojo_agents.agent.titles import agent_titles
from griddojo_agents.recording.captions import draw_caption, draw_heading
from griddojo_agents.recording.timeline import Moment, Timeline, Track, keep_in_step

MAX_TRACKS, MAX_SIDE = 12, 8192

_CLOSING_SECONDS = 1.6
_MAX_COLUMNS = 4
_LONGEST_LINE = 7


class Style(NamedTuple):
    """How a film's frames look."""

    size: int | Size  # of a board
    theme: str
    caption: str = ""
    numbers: bool = False  # of the moves, on Gomoku's stones
    tile_numbers: bool = True  # on the pieces of a puzzle's picture


class Film:
    """A sequence of frames, each drawn when it is asked for. A track that ends early holds its last frame."""

    def __init__(self, tracks: list[Track], style: Style, fps: int, speed: float = 1) -> None:
        count = check_int("The number of boards side by side", len(tracks), 1, MAX_TRACKS)
        views = [track.replay.game.view(style.theme) for track in tracks]
        for view in views:
            view.tile_numbers = style.tile_numbers
        width, height = map(max, zip(*(view.frame_size(style.size) for view in views), strict=True))
        rows = math.ceil(count / _MAX_COLUMNS)
        self._style, self._theme, self._columns = style, views[0].theme, math.ceil(count / rows)
        self._bar = 2 * max(7, round(0.036 * max(width, height)))
        size = (width * self._columns, (height + self._bar) * rows + (self._bar if style.caption else 0))
        if max(size) > MAX_SIDE:
            raise InputError(
                "The frame would be {width}x{height}, and the limit is {limit}. Lower resolution.",
                width=size[0],
                height=size[1],
                limit=MAX_SIDE,
            )
        self._board, self._surface = pygame.Surface((width, height)), pygame.Surface(size)
        self._timelines = [Timeline(track, view, fps, speed) for track, view in zip(tracks, views, strict=True)]
        keep_in_step(self._timelines)
        self._titles = agent_titles([name for track in tracks for name in track.replay.players])
        self._length = math.ceil(max(line.frames for line in self._timelines)) + max(1, round(fps * _CLOSING_SECONDS))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, frame: int) -> Array:
        return self._draw([line.at(frame) for line in self._timelines])

    def still(self, moves: int | None = None) -> Array:
        """The frame after so many moves. By default it is the end, or with an overlay the last choice."""
        if moves is None:
            return self._draw([line.after(line.last_analysed()) for line in self._timelines])
        ends = [line.track.replay.move_ends for line in self._timelines]
        check_int("move", moves, 0, max(map(len, ends)) - 1)
        pairs = zip(self._timelines, ends, strict=True)
        return self._draw([line.after(end[moves] if moves < len(end) else len(line.moves)) for line, end in pairs])

    def _draw(self, moments: list[Moment]) -> Array:
        surface, board, bar = self._surface, self._board, self._bar
        surface.fill(self._theme.background)
        for index, (line, moment) in enumerate(zip(self._timelines, moments, strict=True)):
            line.view.draw(board, moment.state, moment.before, moment.progress)
            if self._style.numbers:
                line.view.draw_numbers(board, moment.state, line.moves[: moment.moves])
            if moment.analysis is not None:
                _draw_analysis(board, line.view, moment.state, moment.analysis)
            row, column = divmod(index, self._columns)
            left, top = column * board.get_width(), row * (board.get_height() + bar)
            surface.blit(board, (left, top + bar))
            heading = surface.subsurface(left, top, board.get_width(), bar)
            players = [self._titles[name] for name in line.track.replay.players]
            draw_heading(heading, line.view, players, _status(line, moment), _value(line, moment))
        if self._style.caption:
            footer = surface.subsurface(0, surface.get_height() - bar, surface.get_width(), bar)
            draw_caption(footer, self._theme, self._style.caption)
        return to_pixels(surface)


def _status(line: Timeline, moment: Moment) -> str:
    """The words above a board. A position with no moves and no result says whose turn it is."""
    replay, game = line.track.replay, line.track.replay.game
    if moment.is_end and (line.moves or replay.winner is not None):
        return _ending(line)
    if not line.moves:
        if not isinstance(game, TwoSidedGame):
            return "start"
        return f"{game.side_name(moment.state.position.to_play[0]).title()} to move"
    move = f"{game.move_name} {line.counts[moment.moves]}"
    return move + ": pass" * (moment.moves > 0 and line.moves[moment.moves - 1] == PASS)


def _value(line: Timeline, moment: Moment) -> str | None:
    """What the analyst expects for the side to move. In a score, a draw counts as half a win."""
    if not offers(line.track.analyst, CanAnalyse):
        return None
    if moment.analysis is None or (value := moment.analysis.value) is None or math.isnan(value):
        return ""
    if not isinstance(game := moment.state.game, TwoSidedGame):
        return f"Expected return: {value:+z.2f}"
    side = game.side_name(moment.state.position.to_play[0]).title()
    return f"{side}'s expected score: {(1 + np.clip(value, -1, 1)) / 2:.0%}"


def _ending(line: Timeline) -> str:
    replay = line.track.replay
    if replay.is_duel:
        return f"{replay.outcome} by a foul" if replay.foul is not None else replay.outcome
    return f"{replay.ending} at {replay.game.move_name} {line.counts[-1]}"


def _draw_analysis(board: pygame.Surface, view: View, state: State, analysis: Analysis) -> None:
    """The probabilities, or failing those the best line."""
    if analysis.probabilities is not None:
        view.draw_policy(board, state, _checked(analysis.probabilities, state))
    elif line := _legal_part(analysis.line[:_LONGEST_LINE], state):
        if state.game.two_sided:
            view.draw_line(board, line, int(state.position.to_play[0]))
        view.draw_choice(board, state, line[:1], ADVISED)


def _legal_part(line: Sequence[int], state: State) -> list[int]:
    legal: list[int] = []
    for action in line:
        if state.terminated[0] or action not in np.flatnonzero(legal_mask(state)[0]):
            break
        legal.append(int(action))
        state = next_state(state, legal[-1:]).state
    return legal


def _checked(probabilities: Any, state: State) -> Array:
    shares = np.nan_to_num(np.asarray(probabilities, float))
    if shares.shape != (state.game.num_actions,):
        raise InputError(f"analyse gave probabilities of shape {shares.shape}, not ({state.game.num_actions},).")
    return shares.clip(0, 1) * legal_mask(state)[0]
