"""Level 1: one move ahead, by counting stones in every window of five cells. Cheap enough to train against.

Where a shorter line wins, so are the windows, and each is worth as much as one of five that lacks as many stones.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import copy_into, fill_bytes, scratch
from griddojo.core.jit import inline, kernel
from griddojo.core.rng import random_below, random_choice, random_word
from griddojo.gomoku.rules import MAX_SIZE, N_IN_ROW, line_length, winning_direction

# The board is laid out flat with a wall between rows and around it, so that each direction is one stride and
# all loops vectorise. A window's cells are summed: a wall counts as a stone of each side.
_OWN, _OTHER, _WALL = 1, 8, 9
_MARGIN = 4 * (MAX_SIZE + 2)
_PADDED = MAX_SIZE * (MAX_SIZE + 1) + 2 * _MARGIN + 64

# What a window is worth to each of its empty cells, by its stones. Twenty windows still fit in 16 bits.
_FOUR = 3000
_WORTH = (
    *((_OWN, 1, 5), (_OWN, 2, 56), (_OWN, 3, 420), (_OWN, 4, _FOUR)),
    *((_OTHER, 1, 4), (_OTHER, 2, 40), (_OTHER, 3, 230), (_OTHER, 4, _FOUR)),
    (0, 0, 1),
)


@inline
def _worth(window: np.uint8, length: int) -> np.uint16:
    worth = np.uint16(0)
    for side, stones, value in _WORTH:
        worth = np.uint16(value) if window == np.uint8(side * max(0, stones + length - N_IN_ROW)) else worth
    return worth


@inline
def _five_shifts(array: Array, start: int, step: int, length: int, zeros: Array) -> tuple[Array, ...]:
    """`zeros` stands in for those beyond a shorter window."""
    return (
        array[start:],
        array[start + step :],
        array[start + 2 * step :],
        array[start + 3 * step :] if length > 3 else zeros,
        array[start + 4 * step :] if length > 4 else zeros,
    )


@inline
def _score_cells(board: Array, length: int, zeros: tuple[Array, Array], scores: Array) -> None:
    """Sum each cell's windows into `scores`, which has a row length of `size + 1`."""
    size = len(board)
    count = (size * (size + 1) + 63) // 64 * 64
    cells, worths = scratch(_PADDED, np.uint8), scratch(_PADDED, np.uint16)
    fill_bytes(cells, _WALL)
    fill_bytes(worths, 0)
    fill_bytes(scores, 0)
    for row in range(size):
        line, stones = cells[row * (size + 1) :], board[row]
        for col in range(size):
            line[col] = _OTHER if stones[col] < 0 else stones[col]
    for step in (1, size, size + 1, size + 2):
        a, b, c, d, e = _five_shifts(cells, 0, step, length, zeros[0])
        starting = worths[_MARGIN:]
        for cell in range(count):
            starting[cell] = _worth(np.uint8(a[cell] + b[cell] + c[cell] + d[cell] + e[cell]), length)
        v, w, x, y, z = _five_shifts(worths, _MARGIN, -step, length, zeros[1])
        for cell in range(count):
            scores[cell] += v[cell] + w[cell] + x[cell] + y[cell] + z[cell]


@inline
def _five_point(board: Array, scores: Array, side: int, rule: int) -> int:
    """A cell that scores as a four, and where `side` (1 or -1 on `board`) really wins; or -1."""
    size = len(board)
    for cell in range(size * size):
        if scores[cell] >= _FOUR and winning_direction(board, cell // size, cell % size, side, rule) >= 0:
            return cell
    return -1


@inline
def _best_cell(scores: Array, word: np.uint64) -> int:
    """The cell that scores most after a random bonus of up to an eighth, which varies the play."""
    best, salt = np.uint32(0), np.uint32(word) | np.uint32(1)
    for cell in range(len(scores)):
        noise = np.uint32(np.uint32(cell + 1) * salt)
        noise = np.uint32(np.uint32(noise ^ (noise >> 15)) * np.uint32(0x2C1B3C6D)) >> 27
        jittered = np.uint32(np.uint32(min(scores[cell], np.uint16(8191))) * np.uint32(256 + noise))
        best = max(best, np.uint32(jittered << 10 | cell))
    return int(best) & 1023


@kernel
def choose_moves(boards: Array, rules: Array, masks: Array, noise: float, rng: Array, actions: Array) -> None:
    """`boards` is `(n, size, size)` with 1 for the mover. `rules[i]` says how the mover, then the other, wins."""
    size = boards.shape[1]
    padded, scores = scratch(_PADDED, np.uint16), scratch(_PADDED, np.uint16)[: size * size]
    zeros = scratch(_PADDED, np.uint8), scratch(_PADDED, np.uint16)
    fill_bytes(zeros[0], 0)
    fill_bytes(zeros[1], 0)
    for i in range(len(boards)):
        if noise and random_below(rng, i, 2**30) < noise * 2**30:
            actions[i] = random_choice(rng, i, masks[i])
            continue
        _score_cells(boards[i], line_length(rules[i, 0]), zeros, padded[: size * (size + 1) + 64])
        for row in range(size):
            line, packed = padded[row * (size + 1) :], scores[row * size :]
            copy_into(packed, line[:size])
        highest, mask = np.uint16(0), masks[i]
        for cell in range(len(scores)):
            scores[cell] = (scores[cell] + 1) * mask[cell]
            highest = max(highest, scores[cell])
        action = -1
        if highest >= _FOUR:
            action = _five_point(boards[i], scores, 1, rules[i, 0])
            if action < 0:
                action = _five_point(boards[i], scores, -1, rules[i, 1])
            for cell in range(len(scores)):  # what is left of the fours would make overlines
                scores[cell] = scores[cell] % _FOUR + mask[cell]
        actions[i] = action if action >= 0 else _best_cell(scores, random_word(rng, i))
