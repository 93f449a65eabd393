"""Draws Gomoku."""

import itertools
import math
import string
from collections.abc import Iterator, Sequence

import numpy as np
import pygame

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.pixels import Sprites
from griddojo.core.state import State
from griddojo.gomoku.formats.sgf_marks import Mark
from griddojo.gomoku.materials import stone, wood
from griddojo.gomoku.notation import COLUMNS, row_numbers
from griddojo.gomoku.rules import BLACK, EMPTY, RENJU, WHITE, foul_kind, is_forbidden, winning_line
from griddojo.rendering.paint import Size, blit_centred, ease, label, mix, paint, repaint, shrunk, sprite
from griddojo.rendering.shapes import box, cut, disc, moved, stroke, turned
from griddojo.rendering.themes import Colour
from griddojo.rendering.view import ADVISED, Layout, View

_PADDING = 0.62  # of wood around the outermost cells, where the coordinates go
_INK, _PAPER, _FORBIDDEN, _COOL = (58, 36, 16), (250, 248, 242), (196, 24, 24), (150, 208, 240)
_CROSS = stroke(0.09, (-0.17, -0.17), (0.17, 0.17)) + stroke(0.09, (-0.17, 0.17), (0.17, -0.17))
_LAST_RING, _HINT_RING = disc(0, 0, 0.23) + cut(disc(0, 0, 0.14)), disc(0, 0, 0.56) + cut(disc(0, 0, 0.44))
_NUMBER_RING, _BRANCH_RING = disc(0, 0, 0.55) + cut(disc(0, 0, 0.45)), disc(0, 0, 0.25) + cut(disc(0, 0, 0.14))
_HEAT_SQUARE, _HEAT_DOT = box(-0.46, -0.46, 0.46, 0.46, 0.05), box(-0.14, -0.14, 0.14, 0.14, 0.02)
_LABELLED_MOVES, _LONGEST_LABEL = 8, 4
_CLEARING, _ARROW_HEAD = disc(0, 0, 0.42), stroke(0.09, (-0.28, -0.2), (0, 0), (-0.28, 0.2))
_MARKS = {
    "triangle": stroke(0.08, (0, -0.28), (0.25, 0.16), (-0.25, 0.16), (0, -0.28)),
    "square": stroke(0.08, (-0.2, -0.2), (0.2, -0.2), (0.2, 0.2), (-0.2, 0.2), (-0.2, -0.2)),
    "circle": disc(0, 0, 0.28) + cut(disc(0, 0, 0.2)),
    "cross": moved(_CROSS, 0, 0, 1.15),
    "dot": disc(0, 0, 0.16),
}


class GomokuView(View):
    """A wooden board with coordinates, and stones. It marks the last move, a winning line and forbidden cells."""

    has_round_pieces = True

    def __init__(self, size: int, rule: int, theme: str, rows_from: str = "top") -> None:
        super().__init__(size, size, _PADDING + 0.012 * size + 0.1, theme)
        self._rule, self._row_numbers = rule, row_numbers(size, rows_from)

    def warm_up(self) -> None:
        winning_line(board := np.zeros((self.rows, self.cols), np.int8), BLACK, self._rule)
        if self._rule == RENJU:
            foul_kind(board, 0, 0)
            is_forbidden(board, 0, 0)

    def draw_preview(self, surface: pygame.Surface, cell: int, colour: int) -> None:
        """Show, on top of a drawn board, where a stone would go."""
        layout = self.layout(surface.get_size())
        blit_centred(surface, self._stone(layout, colour), self._centre(layout, cell), 0.5)

    def draw_hint(self, surface: pygame.Surface, cell: int, colour: int, opacity: float = 1) -> None:
        """Suggest a move on a drawn board, as a faint stone in a ring."""
        self.draw_preview(surface, cell, colour)
        self._mark(surface, cell, _HINT_RING, ADVISED, opacity)

    def draw_numbers(self, surface: pygame.Surface, state: State, moves: Sequence[int]) -> None:
        """Number the stones that these moves have put on a drawn board."""
        layout, board = self.layout(surface.get_size()), state.position.board[0]
        for number, cell in enumerate(moves, 1):
            if cell < 0:  # a pass
                continue
            if number == len(moves):  # its mark moves from its middle to its rim, to make room
                blit_centred(surface, self._stone(layout, board[cell]), self._centre(layout, cell))
                self._mark(surface, cell, _NUMBER_RING, self.theme.accent)
            self._write(surface, cell, str(number), _PAPER if board[cell] == BLACK else _INK)

    def draw_line(self, surface: pygame.Surface, moves: Sequence[int], colour: int) -> None:
        """Show moves that might follow, the first by `colour`, as ghosts with letters, since stones have numbers."""
        layout = self.layout(surface.get_size())
        for number, (cell, letter) in enumerate(zip(moves, _letters(), strict=False)):
            mover = -colour if number % 2 else colour
            blit_centred(surface, self._stone(layout, mover), self._centre(layout, cell), 0.62)
            self._write(surface, cell, letter, _PAPER if mover == BLACK else ADVISED)

    def draw_branch(self, surface: pygame.Surface, cell: int, colour: int) -> None:
        """Mark a point of a drawn board at which a variation goes on."""
        self._mark(surface, cell, _BRANCH_RING, _INK if colour == BLACK else _PAPER, 0.8)

    def draw_marks(self, surface: pygame.Surface, state: State, marks: Sequence[Mark]) -> None:
        """Draw a record's marks on a drawn board. A shape or a label takes the place of a stone's number."""
        layout, board = self.layout(surface.get_size()), state.position.board[0]
        for kind, cell, text, _ in {mark.cell: mark for mark in marks if mark.end < 0}.values():
            if board[cell] == EMPTY:
                self._mark(surface, cell, _CLEARING, self.theme.wood)
            else:
                blit_centred(surface, self._stone(layout, board[cell]), self._centre(layout, cell))
            ink = _PAPER if board[cell] == BLACK else _INK
            if kind == "label":
                self._write(surface, cell, "".join(c if c.isprintable() else "?" for c in text[:_LONGEST_LABEL]), ink)
            else:
                self._mark(surface, cell, _MARKS[kind], ink)
        for kind, cell, _, end in (mark for mark in marks if mark.end >= 0):
            (x, y), (to_x, to_y) = self._centre(layout, cell), self._centre(layout, end)
            paint(surface, stroke(0.09 * layout.unit, (x, y), (to_x, to_y)), ADVISED)
            if kind == "arrow":
                head = turned(_ARROW_HEAD, math.degrees(math.atan2(to_y - y, to_x - x)))
                paint(surface, moved(head, to_x, to_y, layout.unit), ADVISED)

    def draw_policy(self, surface: pygame.Surface, state: State, probabilities: Array) -> None:
        self.draw_probabilities(surface, probabilities)

    def side_icon(self, pixels: int, side: int) -> pygame.Surface:
        return self._cached(("icon", pixels, side), lambda: stone(pixels, side))

    def draw_probabilities(self, surface: pygame.Surface, probabilities: Array) -> None:
        """The likeliest moves fill their cells with a percentage, and any others from half a per cent get a dot.

        Both are flat squares, so that none is taken for a stone.
        """
        for rank, cell in enumerate(np.argsort(-probabilities, kind="stable").tolist()):
            if (share := float(probabilities[cell])) < 0.005:
                break
            if rank < _LABELLED_MOVES:
                heat = min(1, round(6 * share**0.5) / 4)
                self._mark(surface, cell, _HEAT_SQUARE, mix(_COOL, ADVISED, heat), 0.9)
                self._write(surface, cell, f"{max(share, 0.01):.0%}", _PAPER if heat > 0.5 else _INK)
            else:
                self._mark(surface, cell, _HEAT_DOT, ADVISED, 0.6)

    def draw_forbidden(self, surface: pygame.Surface, cell: int) -> None:
        """Cross out a point of a drawn board."""
        self._mark(surface, cell, _CROSS, _FORBIDDEN)

    def sprites(self, game: Game, size: Size) -> Sprites:
        """Stones on plain wood with faint lines, which leaves the most contrast for a few pixels a cell."""
        side, wood = min(size), self.theme.wood
        ink, thin = mix(wood, _INK, min(0.82, 0.06 * side)), max(1, round(side / 36))
        first, last = (side - thin) // 2, (side - thin) // 2 + side * (self.rows - 1) + thin
        grid = np.full((side * self.rows, side * self.cols, 3), wood, np.uint8)
        for line in range(first, last, side):
            grid[line : line + thin, first:last] = grid[first:last, line : line + thin] = ink
        empty, places = np.unique(self._cut(grid), axis=0, return_inverse=True)
        unit, stones = max(48, side), []
        for colour in (WHITE, BLACK):
            image = stone(unit, colour)
            middle = pygame.Rect(0, 0, unit, unit).move_to(center=image.get_rect().center)
            stones.append(shrunk(image.subsurface(middle), (side, side), wood))
        table = np.stack(np.broadcast_arrays(0, 2 + places.ravel(), 1), axis=1)
        return Sprites(np.concatenate([stones, empty])[None], table)

    def _write(self, surface: pygame.Surface, cell: int, text: str, ink: Colour) -> None:
        layout = self.layout(surface.get_size())
        image = label(text, layout.unit * (0.44, 0.44, 0.35, 0.3)[len(text) - 1], ink, bold=True)
        x, y = self._centre(layout, cell)
        blit_centred(surface, image, (x, y - 0.02 * layout.unit))

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        size, unit, ink = self.rows, layout.unit, mix(self.theme.wood, _INK, 0.82)
        outline = self._frame(layout, _PADDING, 0.22)
        paint(surface, moved(outline, 0, 0.1 * unit), mix(self.theme.wood, _INK, 0.55))
        slab = sprite(surface.get_size(), outline, (255, 255, 255))
        grain = wood((slab.width, slab.height // 6 + 1), self.theme.wood)  # it hardly changes along its length
        slab.blit(pygame.transform.smoothscale(grain, slab.size), (0, 0), special_flags=pygame.BLEND_RGB_MIN)
        surface.blit(slab)

        # Whole pixels keep the lines crisp.
        thin = max(1, round(unit / 36))
        (left, top), (right, bottom) = layout.centre(0, 0), layout.centre(size - 1, size - 1)
        for index in range(size):
            x, y = layout.centre(index, index)
            width = thin + (index in (0, size - 1) and unit > 20)
            surface.fill(ink, (x - width / 2, top - thin / 2, width, bottom - top + thin))
            surface.fill(ink, (left - thin / 2, y - width / 2, right - left + thin, width))
            pixels = min(0.36 * unit, 6 + 0.22 * unit)
            for edge in (-0.76, size - 0.24):
                blit_centred(surface, label(COLUMNS[index], pixels, ink), layout.centre(edge - 0.03, index))
                blit_centred(surface, label(str(self._row_numbers[index]), pixels, ink), layout.centre(index, edge))
        for row, col in _star_points(size):
            paint(surface, disc(*layout.centre(row, col), 0.1 * unit), ink)

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        self._draw_move(surface, layout, state, state, 1)

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        position, unit, accent = after.position, layout.unit, self.theme.accent
        board, last, landed = position.board[0], int(position.last[0]), ease(progress / 0.35)
        if position.winner[0]:  # behind the stones, where it leaves their numbers clear
            first, end = winning_line(after.board[0].copy(), int(position.winner[0]), self._rule)
            if first >= 0:  # a game lost by stalling or by an illegal move has no line
                line = stroke(1.14 * unit, self._centre(layout, first), self._centre(layout, end))
                repaint(surface, line, accent, landed)
        for cell in np.flatnonzero(board).tolist():
            opacity = landed if before.position.board[0, cell] == EMPTY else 1
            blit_centred(surface, self._stone(layout, board[cell]), self._centre(layout, cell), opacity)
        for cell in forbidden_cells(after):
            self.draw_forbidden(surface, cell)
        if last >= 0:
            self._mark(surface, last, _LAST_RING, accent, landed)

    def _stone(self, layout: Layout, colour: int) -> pygame.Surface:
        def make() -> pygame.Surface:
            """With its channels in a frame's order, it is drawn thirty times as fast."""
            image = stone(layout.unit, colour)
            (reordered := pygame.Surface(image.size, pygame.SRCALPHA)).blit(image)
            return reordered

        return self._cached(int(colour), make)


def forbidden_cells(state: State) -> list[int]:
    """The points that Renju forbids to Black on a running first board. White needs to see them too, to aim at them."""
    if state.game.options().get("rule") != "renju" or state.terminated[0]:
        return []
    board = state.board[0].copy()
    return [cell for cell in np.flatnonzero(board == EMPTY).tolist() if is_forbidden(board, *divmod(cell, len(board)))]


def _letters() -> Iterator[str]:
    """A to Z, and then AA, AB and so on."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))


def _star_points(size: int) -> set[tuple[int, int]]:
    inset, middle = 3 if size >= 13 else 2, size // 2
    lines = [inset, size - 1 - inset] if size >= 8 else []
    if size % 2 and size >= 17:
        lines.append(middle)
    return set(itertools.product(lines, lines)) | ({(middle, middle)} if size % 2 else set())
