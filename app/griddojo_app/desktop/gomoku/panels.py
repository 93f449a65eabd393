"""What the screens of a game and of a study both draw."""

import functools
from collections.abc import Sequence

import pygame

from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.files.records import PASS
from griddojo.gomoku import Gomoku
from griddojo.gomoku.materials import stone
from griddojo.gomoku.rules import BLACK, EMPTY, WHITE
from griddojo.gomoku.view import GomokuView
from griddojo.rendering.paint import blit_centred
from griddojo.rendering.shapes import Point
from griddojo.rendering.view import ADVISED
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.setup import short_name
from griddojo_app.games.saved import Say

STONES = {BLACK: (30, 32, 38), WHITE: (246, 245, 240)}
LANDING_SECONDS = 0.35

_LONGEST_LINE = 9  # moves; further on, a search's line is mostly guesswork

_stone = functools.lru_cache(maxsize=8)(stone)


def written(say: Say, game: Gomoku, moves: Sequence[int]) -> str:
    """With commas, since at the panel's size a space is no wider than the gap between two letters."""
    return ", ".join(say("gomoku.pass") if move == PASS else game.format_moves([move]) for move in moves)


def draw_stone(canvas: Canvas, centre: Point, colour: int, size: float = 26) -> None:
    image = _stone(round(size * canvas.scale), colour)
    blit_centred(canvas.surface, image, (centre[0] * canvas.scale, centre[1] * canvas.scale))


def draw_line(board: pygame.Surface, view: GomokuView, state: State, line: Sequence[int]) -> None:
    view.draw_line(board, line, int(state.position.to_play[0]))
    view.draw_choice(board, state, line[:1], ADVISED)


def draw_advice(board: pygame.Surface, view: GomokuView, state: State, advice: Advice) -> None:
    if advice.analysis and advice.analysis.probabilities is not None:
        view.draw_probabilities(board, advice.analysis.probabilities)
    elif advice.analysis:
        draw_line(board, view, state, advice.analysis.line[:_LONGEST_LINE])
    if advice.hinted is not None:
        view.draw_hint(board, advice.hinted, int(state.position.to_play[0]))


def draw_foul(canvas: Canvas, say: Say, state: State, cell: int | None) -> None:
    """Say why the point under the pointer is forbidden, if it is."""
    if cell is None or canvas.pointer is None or state.terminated[0] or state.position.board[0, cell] != EMPTY:
        return
    if isinstance(state.game, Gomoku) and not legal_mask(state)[0, cell]:
        x, y = (pixels / canvas.scale for pixels in canvas.pointer)
        canvas.banner(say(f"gomoku.fouls.{state.game.foul_at(state.position, cell)}"), (x, y - 40), 14)


def draw_analysis(canvas: Canvas, body: Area, say: Say, game: Gomoku, state: State, advice: Advice) -> None:
    """Whose it is, each side's chances, and the best line."""
    assert advice.analysis
    assert advice.analyst
    (_, value, line), palette = advice.analysis, canvas.palette
    by = say("gomoku.engine") if advice.analyst is advice.adviser else short_name(advice.analyst.name)
    canvas.fitted(by, body.take_top(20, 2), 13, palette.muted)
    if value is not None:
        black, row = (1 + value * int(state.position.to_play[0])) / 2, body.take_top(22, 4)
        if black in (0, 1):
            canvas.text(say(f"gomoku.forced.{'black' if black else 'white'}"), row, 15, bold=True)
        else:
            canvas.text(f"{say('gomoku.black')} {black:.0%}", row, 15, bold=True)
            canvas.text(f"{say('gomoku.white')} {1 - black:.0%}", row, 15, bold=True, align="right")
        bar = body.take_top(14, 6)
        canvas.box(bar, palette.faint, 7)
        canvas.box(bar := bar.inset(1), STONES[WHITE], 6)
        canvas.box(bar.take_left(bar.width * black), STONES[BLACK], 6)
    if line:
        canvas.paragraph(say("gomoku.best", moves=written(say, game, line[:_LONGEST_LINE])), body, 13)
