"""Lianliankan's hooks for the shared kernels: see `griddojo.core.hooks`."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import keep_scalar
from griddojo.core.grid import row_col
from griddojo.core.hooks import FINISHED, RUNNING, SUCCEEDED
from griddojo.core.intrinsics import as_grid, as_int, copy_into, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.lianliankan.dealing import deal_tiles, make_solvable, reshuffle
from griddojo.lianliankan.gravity import remove_pair
from griddojo.lianliankan.rules import EMPTY, mark_linkable, mark_partners, survey_lines, trace_path

REWARDS = ("pairs", "sparse", "shaped")
PAIRS, SPARSE, SHAPED = range(3)
NOTHING = -1  # no tile is selected

# After these come a plane for each kind, and then the reshuffles left in binary, lowest bit first.
TILE_PLANE, SELECTED_PLANE, FIRST_KIND_PLANE = range(3)


class Rules(NamedTuple):
    """The options as the kernels read them. `kinds` is what is dealt, which may be fewer than `kind_planes`."""

    rows: int
    cols: int
    kind_planes: int
    kinds: int
    border: bool
    gravity: int
    shuffles: int
    solvable: bool
    offers_all_tiles: bool
    reward: int


class Position(NamedTuple):
    """The boards, and what is kept up to date about them."""

    board: Array  # int8 (boards, cells)
    selected: Array  # int16 (boards,): a cell, or NOTHING
    shuffles: Array  # int8 (boards,): reshuffles left
    tiles: Array  # int16 (boards,): tiles left
    linkable: Array  # int16 (boards,): tiles that have a link
    lines: Array  # int64 (boards, rows + cols): see `griddojo.lianliankan.rules`
    marks: Array  # int8 (boards, cells): the tiles that have a link, or else the selected tile's partners
    removed: Array  # int8 (boards,): the kind that the last action removed, or 0
    path: Array  # int8 (boards, 4, 2): the corners of that pair's link


@inline
def _find_links(rules: Rules, position: Position, i: int) -> int:
    """Mark the tiles that have a link. Returns the game's status."""
    board = as_grid(position.board[i], rules.rows, rules.cols)
    position.linkable[i] = mark_linkable(board, position.lines[i], position.marks[i])
    if position.tiles[i] == 0:
        return SUCCEEDED
    return RUNNING if position.linkable[i] or position.shuffles[i] else FINISHED


@kernel
def survey(rules: Rules, position: Position, status: Array) -> int:
    """Derive the other fields, and `status`, from `board`, `selected` and `shuffles`.

    Returns -1, or the first board that has an odd number of some kind.
    """
    for i in range(len(status)):
        board = as_grid(position.board[i], rules.rows, rules.cols)
        tiles, odd_low_kinds, odd_high_kinds = 0, 0, 0
        for kind in position.board[i]:
            tiles += kind != EMPTY
            odd_low_kinds ^= (EMPTY < kind < 64) << (kind & 63)
            odd_high_kinds ^= (kind >= 64) << (kind & 63)
        if odd_low_kinds or odd_high_kinds:
            return i
        position.tiles[i] = tiles
        survey_lines(board, rules.border, position.lines[i])
        status[i] = _find_links(rules, position, i)
        if position.selected[i] != NOTHING:
            mark_partners(board, position.lines[i], as_int(position.selected[i]), position.marks[i])
    return -1


@inline
def deal(rules: Rules, position: Position, i: int, rng: Array) -> None:
    """Fill the board so that it has a link, and with `solvable` so that it can be cleared."""
    board = as_grid(position.board[i], rules.rows, rules.cols)
    deal_tiles(board, position.lines[i], rules.kinds, rules.border, rng, i)
    if rules.solvable:
        make_solvable(board, position.lines[i], rules.border, rules.gravity, rng, i)
    position.selected[i], position.removed[i] = NOTHING, EMPTY
    position.shuffles[i], position.tiles[i] = rules.shuffles, board.size
    _find_links(rules, position, i)


@inline
def _can_reshuffle(position: Position, i: int) -> bool:
    return position.shuffles[i] > 0 and position.selected[i] == NOTHING


@inline
def is_legal(rules: Rules, position: Position, i: int, action: int) -> bool:
    """Whether the mask offers this click, or the reshuffle."""
    if action == rules.rows * rules.cols:
        return _can_reshuffle(position, i)
    return position.board[i, action] != EMPTY if rules.offers_all_tiles else position.marks[i, action] != 0


@inline
def _pair_reward(rules: Rules) -> float:
    """All the pairs of a full board are worth 1 together."""
    return 2.0 / (rules.rows * rules.cols)


@inline
def _potential(rules: Rules, position: Position, i: int) -> float:
    """What `reward="shaped"` values: tiles that have a link. It is 0 wherever a game ends by the rules."""
    return position.linkable[i] * _pair_reward(rules) / 4 if rules.reward == SHAPED else 0.0


@inline
def play(rules: Rules, position: Position, i: int, action: int, rng: Array) -> tuple[float, int]:
    """Reshuffle, select a tile, or click a second tile, which removes the pair if the two link."""
    board, lines = as_grid(position.board[i], rules.rows, rules.cols), position.lines[i]
    selected = as_int(position.selected[i])
    position.selected[i], position.removed[i] = NOTHING, EMPTY
    reward, potential = 0.0, _potential(rules, position, i)
    if action == board.size:
        position.shuffles[i] -= 1
        reshuffle(board, lines, rng, i)
    elif selected == NOTHING:
        position.selected[i] = action
        mark_partners(board, lines, action, position.marks[i])
        return 0.0, RUNNING
    elif position.marks[i, action]:
        (row, col), (other_row, other_col) = row_col(selected, rules.cols), row_col(action, rules.cols)
        trace_path(lines, rules.rows, row, col, other_row, other_col, position.path[i])
        position.removed[i] = board[row, col]
        position.tiles[i] -= 2
        remove_pair(board, lines, rules.gravity, selected, action)
        reward = 0.0 if rules.reward == SPARSE else _pair_reward(rules)
    status = _find_links(rules, position, i)
    return reward + (status == SUCCEEDED) + (_potential(rules, position, i) - potential), status


@inline
def penalty(rules: Rules, position: Position, i: int) -> float:
    """A pair's reward, and all the shaping that a legal action could lose."""
    return -_pair_reward(rules) - _potential(rules, position, i)


@inline
def write_mask(rules: Rules, position: Position, i: int, mask: Array) -> None:
    """Offer the marked tiles, or all tiles, and the reshuffle if one is possible."""
    board = position.board[i]
    if rules.offers_all_tiles:
        for cell in range(len(board)):
            mask[cell] = board[cell] != EMPTY
    else:
        copy_into(mask, position.marks[i])
    mask[len(board)] = _can_reshuffle(position, i)


@inline
def write_board(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write the kinds, with the selected tile's negated."""
    copy_into(out, position.board[i])
    if position.selected[i] != NOTHING:
        out[position.selected[i]] = -out[position.selected[i]]


@inline
def write_planes(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write the tiles, the selected tile, each kind, and the reshuffles that are left."""
    board = position.board[i]
    planes = as_grid(out, len(out) // len(board), len(board))
    fill_bytes(out, 0)
    for cell in range(len(board)):
        keep_scalar()
        planes[np.uint64(FIRST_KIND_PLANE - 1 + board[cell]), cell] = board[cell] != EMPTY
    for cell in range(len(board)):
        planes[TILE_PLANE, cell] = board[cell] != EMPTY
    if position.selected[i] != NOTHING:
        planes[SELECTED_PLANE, position.selected[i]] = 1
    counter = planes[FIRST_KIND_PLANE + rules.kind_planes :]
    for bit in range(len(counter)):
        fill_bytes(counter[bit], position.shuffles[i] >> bit & 1)


@kernel
def read_planes(rules: Rules, planes: Array, position: Position) -> None:
    """The reverse of `write_planes`, for a zeroed position and `(boards, planes, cells)`."""
    for i in range(len(planes)):
        board = position.board[i]
        for kind in range(1, rules.kind_planes + 1):
            plane = planes[i, FIRST_KIND_PLANE - 1 + kind]
            for cell in range(len(board)):
                board[cell] = np.int8(kind) if plane[cell] else board[cell]
        for cell in range(len(board)):
            if planes[i, SELECTED_PLANE, cell] and board[cell] != EMPTY:
                position.selected[i] = cell
        counter = planes[i, FIRST_KIND_PLANE + rules.kind_planes :]
        for bit in range(len(counter)):
            position.shuffles[i] |= counter[bit, 0] << bit
