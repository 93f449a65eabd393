"""A network for Lianliankan with falling tiles, which rates pairs of tiles and not cells."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo.core.compiler.vectors import LANES
from griddojo_agents.learning.networks.compiled import CompiledModule, aligned, dense_matrix
from griddojo_agents.learning.networks.kernels import links as kernels
from griddojo_agents.learning.networks.kernels.dense import Kernel
from griddojo_agents.learning.networks.kernels.links import UNRATED, Weights
from griddojo_agents.learning.networks.kernels.sums import RowSums
from griddojo_agents.learning.networks.kernels.twins import (
    FIRST_KIND_PLANE,
    NEAR,
    PARTS,
    REACH,
    SELECTED_PLANE,
    STARTS,
    TABLES,
    TILE_PLANE,
    TWINS,
)
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero, shape_of
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry
from griddojo_agents.learning.policy import Predict


class _Boards(NamedTuple):
    """int32 `(boards, rows, cols)` marks."""

    occupied: Tensor
    offered: Tensor
    selected: Tensor


class _Tiles(NamedTuple):
    """The tiles of all boards, in order of board, kind and cell. Each field has an entry for each tile."""

    board: Tensor
    kind: Tensor  # no two boards share a number
    row: Tensor
    col: Tensor
    cell: Tensor  # among the cells of all boards


class Links(CompiledModule):
    """Rates each pair of *twins*, tiles of one kind, that the mask offers. A click gets the rating of its best pair.

    Every pair of twins looks up features by its geometry, such as how many tiles lie above each of the two, and a
    tile gets the features of its pairs and of its kind. An offered pair is rated from the tiles above it, which would
    fall, from those below it and those that face the tops of its columns, which would be uncovered, and from what
    would be left of its kind. The network never removes a tile or traces a path.

    It first gives the board `turns` quarter turns to the left, after which tiles should fall down. `layers` is the
    width of a tile's features, and then the widths of the layers that rate a pair. It has kernels if the latter are
    equal, and all are multiples of 32. The weights fit any size and any number of kinds, and empty cells cost nothing.
    """

    any_size = True

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete,
        layers: list[int],
        kinds: int,
        turns: int,
    ) -> None:
        super().__init__()
        self._kinds, self._turns, self._shape = kinds, turns, shape_of(observation_space)[1:]
        self._has_kernels = len(set(layers[1:])) == 1 and not any(width % LANES for width in layers)
        width, rating = layers[:2]
        # The tables are kept flat, so that Muon does not take them for a layer's matrix.
        self.tables = nn.Parameter(0.03 * torch.randn(STARTS[-1] * 2 * width))
        self.tile_from_pairs, self.tile_from_kind = nn.Linear(width, width), nn.Linear(2 * width, width)
        self.board_from_tiles = nn.Linear(width + 2, rating)
        self.link_from_tiles = nn.Linear(2 * (PARTS + 2) * width + len(NEAR) ** 2, rating)
        self.link_from_pairs, self.link_from_board = nn.Linear(4 * width, rating), nn.Linear(rating, rating)
        self.layers = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(layers[1:])))
        self.policy, self.value = near_zero(nn.Linear(layers[-1], 1)), nn.Linear(rating, 1)

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        cells = _turned(planes.shape[2], planes.shape[3], self._turns)
        if self._has_kernels and planes.dtype == torch.int8 and planes.is_cpu:
            inputs = self._kinds, cells, planes.contiguous().numpy(), masks.contiguous().numpy()
            return _Fused.apply(inputs, *self._tensors())
        if not self._turns:
            return self._rate(planes, masks)
        clicks = np.append(cells, cells.size)
        there, back = (torch.tensor(each, device=planes.device) for each in (clicks, clicks.argsort()))
        turned = planes.flatten(2).index_select(2, there[:-1]).unflatten(2, cells.shape)
        logits, values = self._rate(turned, masks.index_select(1, there))
        return logits.index_select(1, back), values

    def compiled(self) -> Predict | None:
        return super().compiled() if self._has_kernels else None

    def _tensors(self) -> tuple[Tensor, ...]:
        width, rating = self.tile_from_pairs.in_features, self.link_from_board.in_features
        board, tiles, pairs = map(dense_matrix, (self.board_from_tiles, self.link_from_tiles, self.link_from_pairs))
        layers = [dense_matrix(layer) for layer in self.layers]
        return (
            self.tables.reshape(-1, 2 * width),
            dense_matrix(self.tile_from_kind),
            dense_matrix(self.tile_from_pairs),
            torch.cat([board[:-1] / 64, board.new_zeros(width - 2, rating), board[-1:]]),
            dense_matrix(self.link_from_board, self.value),
            torch.cat(
                [pairs[:-1], tiles[:-1], tiles.new_zeros(width - len(NEAR) ** 2, rating), pairs[-1:] + tiles[-1:]]
            ),
            torch.stack(layers) if layers else board.new_zeros(0, rating + 1, rating),
            dense_matrix(self.policy),
        )

    def _kernel(self) -> Kernel:
        weights, (rows, cols) = Weights(*map(aligned, self._tensors())), self._shape
        return functools.partial(kernels.predict, weights, self._kinds, _turned(rows, cols, self._turns))

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        """No channel moves, and only ties tell left from right. Saying so spares training the reflecting of samples."""
        yield LayerPermutation(self.value, np.arange(self.value.in_features), np.arange(1))

    def _rate(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        count, _, rows, cols = planes.shape
        occupied, selected = planes[:, TILE_PLANE].int(), planes[:, SELECTED_PLANE].int()
        offered = masks[:, :-1].reshape(count, rows, cols).int() * (occupied - selected)
        boards = _Boards(occupied, offered, selected)
        board, kind, row, col = planes[:, FIRST_KIND_PLANE : FIRST_KIND_PLANE + self._kinds].nonzero().unbind(1)
        torch._check(board.shape[0] < 2**31)  # or an export bounds the later lists by numbers that overflow
        tiles = _Tiles(board, board * self._kinds + kind, row, col, (board * rows + row) * cols + col)
        pairs, kinds = _pairs(boards, tiles), count * self._kinds
        of_pairs, of_sides, of_tiles = self._features(tiles, pairs, _table_rows(boards, tiles, pairs, kinds), kinds)

        totals = torch.stack([boards.occupied.sum((1, 2)) / 64, offered.sum((1, 2)) / 16], 1)
        summed = RowSums(board, _numbers(board), count)(of_tiles) / 64
        of_boards = self.board_from_tiles(torch.cat([summed, totals], 1)).relu()

        links = _offered_pairs(boards, tiles, pairs)
        ends = pairs.index_select(1, links).T.flatten()
        grid = board.new_full((count * rows * cols,), -1).scatter(0, tiles.cell, _numbers(board)).reshape(offered.shape)
        columns, width = _columns(tiles, grid, ends), of_tiles.shape[1]
        in_columns = _in_column(tiles, columns, ends)(of_tiles).reshape(-1, 2 * PARTS * width)
        facing = _facing(tiles, grid, columns, ends)(of_sides).reshape(-1, 4 * width)
        own_kind = _link_and_rest(tiles, pairs, links)(of_pairs).reshape(-1, 4 * width)
        hidden = self.link_from_tiles(torch.cat([in_columns, facing, _matches(tiles, columns, ends)], 1))
        context = self.link_from_board(of_boards).index_select(0, _at(board, _at(pairs[0], links)))
        hidden = (hidden + self.link_from_pairs(own_kind) + context).relu()
        for layer in self.layers:
            after = layer(hidden).relu()
            hidden = hidden + after if after.shape[1] == hidden.shape[1] else after

        ratings = self.policy(hidden).repeat(1, 2).flatten()
        logits = ratings.new_full((count * rows * cols,), UNRATED)
        logits = logits.scatter_reduce(0, _at(tiles.cell, ends), ratings, "amax").reshape(count, rows * cols)
        return nn.functional.pad(logits, (0, 1), value=2 * UNRATED), self.value(of_boards)[:, 0]

    def _features(self, tiles: _Tiles, pairs: Tensor, table_rows: Tensor, kinds: int) -> tuple[Tensor, ...]:
        """Those of the pairs, of each tile's left and right sides, and of the tiles.

        A pair's first half goes to its lower tile and its second to the other, on the side that faces the twin.
        """
        width, each_pair, ends = self.tile_from_pairs.in_features, _numbers(pairs[0]), pairs.T.flatten()
        look_up = RowSums(each_pair[:, None].expand_as(table_rows).flatten(), table_rows.flatten(), pairs.shape[1])
        of_pairs = look_up(self.tables.reshape(-1, 2 * width)).relu_()
        col, halves = _at(tiles.col, pairs), of_pairs.reshape(-1, width)
        sides = 2 * ends + torch.stack([col[1] > col[0], col[0] > col[1]], 1).flatten()
        apart = (col[0] != col[1])[:, None].expand(-1, 2).flatten().nonzero()[:, 0]
        of_sides = RowSums(_at(sides, apart), apart, 2 * tiles.cell.shape[0])(halves)
        own = RowSums(ends, _numbers(ends), tiles.cell.shape[0])(halves)
        of_kinds = self.tile_from_kind(RowSums(_at(tiles.kind, pairs[0]), each_pair, kinds)(of_pairs))
        shared = RowSums(_numbers(tiles.kind), tiles.kind, tiles.kind.shape[0])(of_kinds)
        return of_pairs, of_sides, (self.tile_from_pairs(own) + shared).relu_()


class _Fused(torch.autograd.Function):
    """All steps, in kernels."""

    @staticmethod
    def forward(ctx: Any, inputs: tuple[int, Array, Array, Array], *weights: Tensor) -> tuple[Tensor, Tensor]:
        ctx.inputs, masks = (Weights(*map(aligned, weights)), *inputs), inputs[-1]
        logits, values = torch.empty(masks.shape), torch.empty(len(masks))
        kernels.forward(*ctx.inputs, logits.numpy(), values.numpy())
        return logits, values

    @staticmethod
    def backward(ctx: Any, *by_output: Tensor) -> tuple[Tensor | None, ...]:
        by_weight = kernels.gradients(*ctx.inputs, *(each.contiguous().numpy() for each in by_output))
        return None, *map(torch.from_numpy, by_weight)


def _turned(rows: int, cols: int, turns: int) -> Array:
    """The action of each cell of the turned board."""
    return np.rot90(np.arange(rows * cols).reshape(rows, cols), turns).copy()


def _at(values: Tensor, indices: Tensor) -> Tensor:
    """`values.flatten()[indices]`, at a fraction of the cost."""
    return values.flatten().gather(0, indices.flatten()).reshape(indices.shape)


def _numbers(items: Tensor) -> Tensor:
    return torch.arange(items.shape[0], device=items.device)


def _before(marks: Tensor, axis: int) -> Tensor:
    """How many marks come before each cell, along an axis."""
    return marks.cumsum(axis, dtype=torch.int32) - marks


def _total(marks: Tensor, axis: int | tuple[int, int]) -> Tensor:
    return marks.sum(axis, True, dtype=torch.int32)


def _pairs(boards: _Boards, tiles: _Tiles) -> Tensor:
    """`(2, pairs)`: the lower and the higher tile of each pair of twins, in order of kind."""
    padded, steps = nn.functional.pad(tiles.kind, (0, TWINS), value=-1), torch.arange(1, TWINS + 1)
    later = _at(padded, _numbers(tiles.kind)[:, None] + steps.to(padded.device))
    first, step = (later == tiles.kind[:, None]).nonzero().unbind(1)
    second = first + step + 1
    depth = tiles.row * boards.occupied.shape[1] + _at(_before(boards.occupied, 1), tiles.cell)
    low = torch.where(_at(depth, first) > _at(depth, second), first, second)
    return torch.stack([low, first + second - low])


def _table_rows(boards: _Boards, tiles: _Tiles, pairs: Tensor, kinds: int) -> Tensor:
    """`(pairs, tables)`: the row that each pair chooses in each table. Most steps are `(2, pairs)`, like `pairs`."""
    occupied, (rows, cols) = boards.occupied, boards.occupied.shape[1:]
    cell, row, col = _at(tiles.cell, pairs), _at(tiles.row, pairs).int(), _at(tiles.col, pairs).int()
    level, above, up = rows - 1 - row, _at(_before(occupied, 1), cell), row[0] - row[1]
    across = torch.stack([col[1] - col[0], col[0] - col[1]])

    # A gap is how many tiles the next column must lose before it no longer hides the tile, from -1 on, plus 1.
    heights = nn.functional.pad(_total(occupied, 1), (1, 1)).expand(-1, rows, -1)
    left_gap, right_gap = ((_at(heights[..., n : n + cols], cell) - level).clamp(-1, 2) + 1 for n in (0, 2))
    towards = torch.where(4 * across + left_gap - right_gap > 0, right_gap, left_gap)
    away = left_gap + right_gap - towards

    # A wall is a tile between the columns of the two, in a twin's row or in the row under it.
    leftwards = _before(occupied, 2)
    to_left, to_right = _at(leftwards, cell), _at(_total(occupied, 2) - leftwards, cell) - 1
    to_edge = torch.minimum(to_left[0] + to_left[1], to_right[0] + to_right[1])
    left, right = cell + across.clamp(max=0), cell + across.clamp(min=0)
    walls, walls_under = (
        (_at(leftwards, right + shift) - _at(leftwards + occupied, left + shift)).clamp(min=0)
        for shift in (0, cols * level.clamp(max=1))
    )

    # A tile is held if the mask does not offer it. That means less once a tile is selected, so it has rows of its own.
    held = occupied - boards.offered - boards.selected
    held_above = _before(held, 1)
    held_below = _total(held, 1) - held_above - held
    holds = _at((held * 3 + held_above.clamp(max=2)) * 3 + held_below.clamp(max=2), cell)
    is_second_click = _at(_total(boards.selected, (1, 2)), _at(tiles.board, pairs[0]))

    sizes = tiles.kind.new_zeros(kinds).scatter_add(0, tiles.kind, torch.ones_like(tiles.kind))
    many, apart = (_at(sizes, _at(tiles.kind, pairs[0])) > 2).int(), across[0].abs()
    indices = (
        (many, *above, *level),
        (many, apart, up, *above),
        (apart, up, *above, *towards),
        (many, apart, to_edge, *away),
        (up, *walls, *above),
        (up, *walls_under, *above),
        (many, is_second_click, *holds),
    )
    return torch.stack([*map(_row_of, indices, TABLES, STARTS)], 1).long()


def _row_of(indices: tuple[Tensor, ...], shape: tuple[int, ...], start: int) -> Tensor:
    """The row for these indices in a table of this shape. An index beyond it counts as its last."""
    row = indices[0].clamp(max=shape[0] - 1)
    for index, size in zip(indices[1:], shape[1:], strict=True):
        row = index.clamp(max=size - 1).add(row, alpha=size)
    return row + start


def _offered_pairs(boards: _Boards, tiles: _Tiles, pairs: Tensor) -> Tensor:
    """The numbers of the pairs whose tiles are both offered, or of which one is offered and the other selected."""
    marks = _at(boards.offered + 2 * boards.selected, _at(tiles.cell, pairs))
    needed = _at(1 + _total(boards.selected, (1, 2)), _at(tiles.board, pairs[0]))
    return (marks[0] * marks[1] >= needed).nonzero()[:, 0]


def _columns(tiles: _Tiles, grid: Tensor, chosen: Tensor) -> Tensor:
    """`(chosen, rows)`: the tiles in the column of each chosen one, with -1 for an empty cell."""
    rows, cols = grid.shape[1:]
    return grid.transpose(1, 2).reshape(-1, rows).index_select(0, _at(tiles.board * cols + tiles.col, chosen))


def _in_column(tiles: _Tiles, columns: Tensor, chosen: Tensor) -> RowSums:
    """Gives each chosen tile a row for each part of its column."""
    place, row = (columns >= 0).nonzero().unbind(1)
    part = (row - _at(tiles.row, _at(chosen, place))).clamp(-2, 2) + 2
    return RowSums(PARTS * place + part, _at(columns, place * columns.shape[1] + row), PARTS * chosen.shape[0])


def _facing(tiles: _Tiles, grid: Tensor, columns: Tensor, chosen: Tensor) -> RowSums:
    """Gives each chosen tile two rows: the nearest tiles that face the top cell of its column, and the cell under it.

    Its argument has two rows for each tile, for its left and right sides.
    """
    rows, cols = grid.shape[1:]
    top = rows - (columns >= 0).sum(1)
    lines = (_at(tiles.board, chosen) * (rows + 1) + top)[:, None] + torch.arange(2, device=grid.device)
    # The padding is an empty row under the board and an empty column on each side, so columns count from 1.
    others = nn.functional.pad(grid, (1, 1, 0, 1), value=-1).reshape(-1, cols + 2).index_select(0, lines.flatten())
    col, own = (
        torch.arange(cols + 2, device=grid.device),
        _at(tiles.col, chosen)[:, None].repeat(1, 2).reshape(-1, 1) + 1,
    )
    on_right = torch.where((others >= 0) & (col > own), col, cols + 1).amin(1)
    on_left = torch.where((others >= 0) & (col < own), col, 0).amax(1)
    nearest = others.gather(1, torch.stack([on_right, on_left], 1))
    place, side = (nearest >= 0).nonzero().unbind(1)
    return RowSums(place, 2 * _at(nearest, 2 * place + side) + side, 2 * chosen.shape[0])


def _link_and_rest(tiles: _Tiles, pairs: Tensor, links: Tensor) -> RowSums:
    """Gives each link two rows: its own pair, and the pairs of its kind that have neither of its tiles."""
    kinds = _at(tiles.kind, pairs[0])
    others = links[:, None] + torch.arange(2 * REACH + 1, device=links.device)  # in the padded lists

    def of_others(values: Tensor) -> Tensor:
        return _at(nn.functional.pad(values, (REACH, REACH), value=-1), others)

    is_rest = of_others(kinds) == _at(kinds, links)[:, None]
    for theirs, ours in itertools.product(map(of_others, pairs), pairs.index_select(1, links)):
        is_rest = is_rest & (theirs != ours[:, None])
    place, step = is_rest.nonzero().unbind(1)
    targets = torch.cat([2 * _numbers(links), 2 * place + 1])
    return RowSums(targets, torch.cat([links, _at(links, place) + step - REACH]), 2 * links.shape[0])


def _matches(tiles: _Tiles, columns: Tensor, ends: Tensor) -> Tensor:
    """`(links, 16)`: whether each tile near one end of a link, in its column, is a twin of each near the other."""
    reach = max(NEAR)
    padded, row = nn.functional.pad(columns, (reach, reach), value=-1), _at(tiles.row, ends) + reach
    near = padded.gather(1, torch.stack([row + down for down in NEAR], 1))
    kinds = _at(nn.functional.pad(tiles.kind, (1, 0), value=-1), near + 1).reshape(-1, 2, len(NEAR))
    first, second = kinds[:, 0, :, None], kinds[:, 1, None]
    return ((first == second) & (first >= 0)).flatten(1).float()
