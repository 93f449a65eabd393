"""What a game's view offers to `rgb_array`, the window, the recorder and the desktop game alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import pygame

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.pixels import Sprites
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.core.stepping import Episodes
from griddojo.rendering.paint import Size, blit_centred, encoded, label, mix, paint, shrunk, sprite, to_pixels
from griddojo.rendering.shapes import Point, Shape, box, cut, disc, moved
from griddojo.rendering.themes import THEMES, Colour

_FAINT, _STRONG, _WHITE = (70, 134, 222), (16, 62, 176), (255, 255, 255)
#: The colours of a move that was played, and of one that is advised.
PLAYED, ADVISED = (213, 50, 30), (16, 104, 216)
_LEAST_SHOWN, _LEAST_LABELLED = 0.01, 0.05
_POLICY_FRAME = box(-0.48, -0.49, 0.48, 0.48, 0.14) + cut(box(-0.43, -0.44, 0.43, 0.43, 0.1))
_ONE_PNG, _EACH_PNG, _PNG_COLUMNS, _MOST_PNGS = 400, 220, 4, 12  # a board's pixels, alone or among several
_LEAST_DRAWN_CELL = 24  # a smaller one is drawn enlarged, and then averaged down


class Layout(NamedTuple):
    """Where the grid lies on a surface: a cell's side, and the grid's top left corner, in whole pixels."""

    unit: int
    left: int
    top: int

    def centre(self, row: float, col: float) -> Point:
        """The middle of a cell, in pixels. Fractions give the places between cells."""
        return self.left + (col + 0.5) * self.unit, self.top + (row + 0.5) * self.unit


class View(ABC):
    """Draws the first board of a state, as large as fits, in the middle of any surface."""

    #: In cells, the height of `draw_policy`'s badges, and how far below a tile's middle they lie, clear of its figure.
    policy_badge: ClassVar[tuple[float, float]] = (0.3, 0.39)
    #: What the actions after the cells are called, from 0.
    action_names: ClassVar[Mapping[int, str]] = {}
    #: The shortest side of a cell in a pixel observation.
    smallest_cell: ClassVar[int] = 3
    #: Whether the pieces are stones, and not tiles.
    has_round_pieces: ClassVar[bool] = False

    def __init__(self, rows: int, cols: int, margin: float, theme: str) -> None:
        """`margin` is the room around the grid, in cells."""
        self.rows, self.cols, self.margin = rows, cols, margin
        self.theme = THEMES[theme]
        #: Whether the pieces of a picture carry their numbers.
        self.tile_numbers = True
        self._size = (0, 0)
        self._sprites: dict[Hashable, pygame.Surface] = {}

    def frame_size(self, render_size: int | Size) -> Size:
        """`render_size` itself if it is a pair, or else a size of the board's shape with that longer side."""
        if isinstance(render_size, tuple):
            return render_size
        width, height = self.cols + 2 * self.margin, self.rows + 2 * self.margin
        shorter = min(render_size, 2 * round(render_size * min(width, height) / max(width, height) / 2))
        return (render_size, shorter) if width >= height else (shorter, render_size)

    def layout(self, size: Size) -> Layout:
        """Where the grid goes on a surface of this size."""
        fits = min(size[0] / (self.cols + 2 * self.margin), size[1] / (self.rows + 2 * self.margin))
        unit = max(1, int(fits))
        return Layout(unit, (size[0] - unit * self.cols) // 2, (size[1] - unit * self.rows) // 2)

    def cell_at(self, size: Size, point: Point) -> int | None:
        """The flat cell under a pixel of a surface of this size, if any."""
        unit, left, top = self.layout(size)
        row, col = int((point[1] - top) // unit), int((point[0] - left) // unit)
        return row * self.cols + col if 0 <= row < self.rows and 0 <= col < self.cols else None

    def draw(self, surface: pygame.Surface, state: State, before: State | None = None, progress: float = 1) -> None:
        """Draw `state`, or the moment `progress` (0 to 1) of the one move that led to it from `before`."""
        layout = self._draw_background(surface)
        if before is None:
            self._draw_still(surface, layout, state)
        else:
            self._draw_move(surface, layout, before, state, progress)

    def png(self, state: State, note: str = "") -> bytes:
        """A picture file of the state's first boards, side by side, with a note below them."""
        count = min(len(state), _MOST_PNGS)
        board = pygame.Surface(self.frame_size(_ONE_PNG if count == 1 else _EACH_PNG))
        note = note or f"The first {count} of {len(state):,} boards" * (count < len(state))
        text, columns = label(note or " ", 14, self.theme.muted), min(count, _PNG_COLUMNS)
        width, height = board.width * columns, board.height * -(-count // columns)
        sheet = pygame.Surface((max(width, text.width), height + (text.height + 6) * bool(note)))
        sheet.fill(self.theme.background)
        for number in range(count):
            self.draw(board, state[number])
            sheet.blit(board, (board.width * (number % columns), board.height * (number // columns)))
        sheet.blit(text, text.get_rect(midtop=(sheet.width // 2, height)))
        return encoded(to_pixels(sheet), "PNG")

    def beats(self, state: State) -> float:
        """How long the move that led to `state` should be on screen, where a typical move takes 1."""
        return 1

    def cell_of(self, state: State, action: int) -> int | None:
        """The cell on which to mark a legal action, or None for one that has no place on the board."""
        if state.game.acts_on_cells:
            return action if action < state.game.cells else None
        board = state.position.board[0]
        changed = np.flatnonzero(next_state(state, [action]).state.position.board[0] != board)
        return int(max(changed, key=lambda cell: board[cell] != 0)) if len(changed) else None

    def draw_policy(self, surface: pygame.Surface, state: State, probabilities: Array) -> None:
        """On a drawn board, frame each likely action's cell, with a percentage at its foot that is darker if likelier.

        An unlikely action gets only a dash.
        """
        layout, (height, drop) = self.layout(surface.get_size()), self.policy_badge
        for action in np.flatnonzero(probabilities >= _LEAST_SHOWN).tolist():
            share, half, words = float(probabilities[action]), height * layout.unit / 2, ""
            if (cell := self.cell_of(state, action)) is None:
                words = f"{self.action_names.get(action - state.game.cells, f'action {action}')} "
                x, y = surface.width / 2, surface.height - half - 1
            else:
                x, y = layout.centre(cell // self.cols + drop, cell % self.cols)
            text = label(f"{words}{share:.0%}", 1.7 * half, _WHITE, bold=True)
            is_labelled = share >= _LEAST_LABELLED or cell is None
            reach, half = (text.width / 2 + 0.4 * half, half) if is_labelled else (0.8 * half, 0.35 * half)
            if is_labelled and cell is not None:
                self._mark(surface, cell, _POLICY_FRAME, _FAINT)
            for rim, colour in ((1, _WHITE), (0, mix(_FAINT, _STRONG, share**0.5))):
                paint(surface, moved(box(-reach - rim, -half - rim, reach + rim, half + rim, 0.6 * half), x, y), colour)
            if is_labelled:
                blit_centred(surface, text, (x, y))

    def draw_choice(self, surface: pygame.Surface, state: State, actions: Sequence[int], colour: Colour) -> None:
        """On a drawn board, ring the stone or frame the tile of each action of a move."""
        layout = self.layout(surface.get_size())
        radius = 0.56 * layout.unit if self.has_round_pieces else 0.5 * layout.unit - 1

        def outline(middle: int, half: float) -> Shape:
            if self.has_round_pieces:
                return disc(middle, middle, half)
            return box(middle - half, middle - half, middle + half, middle + half, max(1, half - 0.76 * radius))

        def ring() -> pygame.Surface:
            middle = round(radius) + 5
            image = pygame.Surface((2 * middle, 2 * middle), pygame.SRCALPHA)
            for width, ink in ((3.5, _WHITE), (2.2, colour)):
                paint(image, outline(middle, radius + width) + cut(outline(middle, radius - width)), ink)
            return image

        for cell in (cell for action in actions if (cell := self.cell_of(state, action)) is not None):
            blit_centred(surface, self._cached(("choice", colour), ring), self._centre(layout, cell))

    def draw_numbers(self, surface: pygame.Surface, state: State, moves: Sequence[int]) -> None:  # noqa: B027
        """Number the pieces that these moves have put on a drawn board, in a game where that makes sense."""

    def draw_line(self, surface: pygame.Surface, moves: Sequence[int], colour: int) -> None:  # noqa: B027
        """Show moves that might follow on a drawn board, the first by side `colour`, where that makes sense."""

    def side_icon(self, pixels: int, side: int) -> pygame.Surface | None:
        """A piece of this side, about `pixels` wide, to stand beside its player's name."""
        return None

    def warm_up(self) -> None:  # noqa: B027
        """Load the kernels that only some frames need, so that no frame has to wait for them."""

    def sprites(self, game: Game, size: Size) -> Sprites:
        """The art of the pixel observations, for cells of at most this width and height.

        By default the view draws a board that is full of each value in turn, and those boards are cut into cells.
        """
        side, (low, high) = min(size), game.board_range
        zoomed = side * -(-_LEAST_DRAWN_CELL // side)
        surface, images = pygame.Surface((zoomed * self.cols, zoomed * self.rows)), []
        margin, self.margin = self.margin, 0
        for value in range(low, high + 1):
            position = game.allocate(1)
            position.board[:] = value
            episodes = Episodes(np.zeros(1, np.uint64), np.zeros(1, np.int32), np.zeros(1, np.int8))
            self.draw(surface, State.unchecked(game, position, episodes))
            images.append(self._cut(shrunk(surface, (side * self.cols, side * self.rows), self.theme.tray)))
        self.margin, self._size = margin, (0, 0)
        return Sprites(np.concatenate(images)[None], np.arange(len(images) * game.cells).reshape(-1, game.cells).T)

    def status_bars(self, game: Game, size: Size) -> Array:
        """uint8 `(game.pictures.status_bars, height, width, 3)`: the bars along the bottom of the pixel observations.

        With two sides the bar is black when the first is to move, and else white. Any other game's bar is a count,
        which is shown as that many marks, or in binary from the left if they would not fit.
        """
        (width, height), count = size, game.pictures.status_bars
        bars = np.empty((count, height, width, 3), np.uint8)
        if game.two_sided:
            bars[0], bars[1:] = 0, 255
            return bars
        is_binary = 2 * (count - 1) > width
        marks = (count - 1).bit_length() if is_binary else count - 1
        pitch, bars[:] = min(4 * height, width // marks), self.theme.tray
        for number, mark in np.ndindex(count, marks):
            if number >> mark & 1 if is_binary else mark < number:
                bars[number, :, mark * pitch : (mark + 1) * pitch - max(1, pitch // 4)] = self.theme.highlight
        return bars

    def _cut(self, grid: Array) -> Array:
        """`(cells, height, width, 3)`, from the pixels of the whole grid."""
        height, width = grid.shape[0] // self.rows, grid.shape[1] // self.cols
        return grid.reshape(self.rows, height, self.cols, width, 3).swapaxes(1, 2).reshape(-1, height, width, 3)

    def _draw_background(self, surface: pygame.Surface) -> Layout:
        """Begin a frame by covering the whole surface with what never changes."""
        size = surface.get_size()
        if size != self._size:
            self._size = size
            self._sprites.clear()
        layout = self.layout(size)

        def backdrop() -> pygame.Surface:
            image = pygame.Surface(size)
            image.fill(self.theme.background)
            self._draw_table(image, layout)
            return image

        surface.blit(self._cached("backdrop", backdrop), (0, 0))
        return layout

    def _centre(self, layout: Layout, cell: int) -> Point:
        return layout.centre(*divmod(cell, self.cols))

    def _mark(self, surface: pygame.Surface, cell: int, shape: Shape, colour: Colour, opacity: float = 1) -> None:
        """Draw a small shape, which is measured in cells from the middle of this one."""
        layout = self.layout(surface.get_size())
        side = layout.unit + 2 * (layout.unit // 8 + 1)
        key = (*(tuple(points) for points, _ in shape), colour)
        image = self._cached(key, lambda: sprite((side, side), moved(shape, side / 2, side / 2, layout.unit), colour))
        blit_centred(surface, image, self._centre(layout, cell), opacity)

    def _cached(self, key: Hashable, make: Callable[[], pygame.Surface]) -> pygame.Surface:
        """A sprite that is made once for each size of surface."""
        if key not in self._sprites:
            self._sprites[key] = make()
        return self._sprites[key]

    @abstractmethod
    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        """Draw what never changes."""

    @abstractmethod
    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None: ...

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        """By default nothing is animated."""
        self._draw_still(surface, layout, after)

    def _frame(self, layout: Layout, padding: float, radius: float) -> Shape:
        """A rounded box around the grid. The distances are in cells."""
        unit, left, top = layout
        right, bottom, room = left + self.cols * unit, top + self.rows * unit, padding * unit
        return box(left - room, top - room, right + room, bottom + room, radius * unit)
