"""What the screens of a game and of a study both draw."""

import functools
from collections.abc import Sequence

import pygame

from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.materials import stone
from griddojo.gomoku.rules import BLACK, WHITE
from griddojo.gomoku.view import GomokuView, forbidden_cells
from griddojo.rendering.paint import blit_centred
from griddojo.rendering.shapes import Point
from griddojo.rendering.themes import Colour
from griddojo.rendering.view import ADVISED
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.styles import ink
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.candidates import Candidate
from griddojo_app.games.gomoku.setup import SIDES, short_name
from griddojo_app.games.saved import Say
from griddojo_app.games.wording import written

STONES = {BLACK: (30, 32, 38), WHITE: (246, 245, 240)}
LANDING_SECONDS = 0.35

_LONGEST_LINE = 9  # moves; further on, a search's line is mostly guesswork
_CANDIDATE = 24  # the height of its row

_stone = functools.lru_cache(maxsize=8)(stone)


def draw_stone(canvas: Canvas, centre: Point, colour: int, size: float = 26) -> None:
    image = _stone(round(size * canvas.scale), colour)
    blit_centred(canvas.surface, image, (centre[0] * canvas.scale, centre[1] * canvas.scale))


def draw_line(board: pygame.Surface, view: GomokuView, state: State, line: Sequence[int]) -> None:
    view.draw_line(board, line, int(state.position.to_play[0]))
    view.draw_choice(board, state, line[:1], ADVISED)


def draw_advice(board: pygame.Surface, view: GomokuView, state: State, advice: Advice) -> None:
    """One thing at a time: the hint, a network's probabilities, or the chosen line."""
    if advice.hinted is not None:
        view.draw_hint(board, advice.hinted, int(state.position.to_play[0]))
    elif advice.analysis and advice.analysis.probabilities is not None:
        view.draw_probabilities(board, advice.analysis.probabilities)
    else:
        draw_line(board, view, state, advice.shown_line[:_LONGEST_LINE])


def draw_foul(canvas: Canvas, say: Say, state: State, cell: int | None) -> None:
    """Say why the point under the pointer is forbidden to Black, if it is."""
    if canvas.pointer and isinstance(state.game, Gomoku) and cell is not None and cell in forbidden_cells(state):
        x, y = (pixels / canvas.scale for pixels in canvas.pointer)
        canvas.banner(say(f"gomoku.fouls.{state.game.foul_at(state.position, cell)}"), (x, y - 40), 14)


def draw_analysis(
    canvas: Canvas,
    widgets: Widgets,
    body: Area,
    say: Say,
    game: Gomoku,
    state: State,
    advice: Advice,
    person: int | None,
) -> None:
    """The chances of the person, or else of the side to move, and a row for each of the best moves."""
    assert advice.analysis
    assert advice.analyst
    value, palette, mover = advice.analysis.value, canvas.palette, int(state.position.to_play[0])
    side, heading = person or mover, body.take_top(20, 3)
    depth = advice.candidates[advice.chosen].depth if advice.candidates else 0
    source = say("gomoku.depth", depth=depth) if depth else short_name(advice.analyst.name)
    room = heading.take_right(min(canvas.width_of(source, 12) + 1, 0.36 * heading.width), 4)
    canvas.text(source, room, 12, palette.muted, align="right")
    if value is not None:
        share = (1 + value * mover * side) / 2
        if abs(value) == 1:
            words = say(f"gomoku.forced.{'you' if value * mover == person else SIDES[int(value) * mover]}")
        else:
            words = say(f"gomoku.chances.{'you' if person else SIDES[side]}") + f" {share:.0%}"
        canvas.fitted(words, heading, 14, bold=True)
        bar = body.take_top(10, 5)
        canvas.box(bar, palette.faint, 5)
        canvas.box(bar := bar.inset(1), STONES[-side], 4)
        canvas.box(bar.take_left(bar.width * share), STONES[side], 4)
    for index, candidate in enumerate(advice.candidates):
        row, is_chosen = body.take_top(_CANDIDATE, 2).inflate(12, 0), index == advice.chosen
        choose, key = functools.partial(advice.choose, index), pygame.K_1 + index
        widgets.button(f"candidate.{index}", row, choose, style="quiet", key=key, selected=is_chosen)
        colour = ink(palette, "plain", True, is_chosen)
        draw = functools.partial(_draw_candidate, canvas, row.inset(8, 0), say, game, candidate, mover * side, colour)
        widgets.on_top(draw)


def _draw_candidate(
    canvas: Canvas, row: Area, say: Say, game: Gomoku, candidate: Candidate, sign: int, colour: Colour
) -> None:
    """The move, the chances after it, and as much of its line as fits."""
    (first, *rest), value, _ = candidate
    canvas.text(written(say, game, [first]), row.take_left(40), 14, colour, bold=True)
    if value is not None:
        outcomes = {1: say("gomoku.outcomes.win"), -1: say("gomoku.outcomes.loss")}
        canvas.text(outcomes.get(int(value * sign), f"{(1 + value * sign) / 2:.0%}"), row.take_left(48), 14, colour)
    lines = (written(say, game, rest[:count]) for count in reversed(range(_LONGEST_LINE)))
    canvas.text(next(line for line in lines if canvas.width_of(line, 12) <= row.width), row, 12, colour)
