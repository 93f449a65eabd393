"""The link rule for callers with a board in hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, as_int8
from griddojo.core.errors import InputError, check_flag, check_int
from griddojo.core.jit import kernel
from griddojo.lianliankan.rules import EMPTY, MAX_KINDS, MAX_SIDE, mark_partners, survey_lines, trace_path


def find_links(board: Any, border: bool = False) -> list[tuple[int, int]]:
    """All pairs of flat cells that can be removed, in reading order. The first is the hint."""
    board, lines = _prepare(board, border)
    marks = np.empty(board.size, np.int8)
    links = []
    for cell in np.flatnonzero(board).tolist():
        _partners(board, lines, cell, marks)
        links += [(cell, other) for other in np.flatnonzero(marks).tolist() if other > cell]
    return links


def find_path(board: Any, first: int, second: int, border: bool = False) -> list[tuple[int, int]] | None:
    """The (row, column) of a link's ends and corners, or None if the two flat cells do not link.

    Of several paths it is the one with the fewest turns, and then the shortest.
    """
    board, lines = _prepare(board, border)
    first, second = (check_int("A cell", cell, 0, board.size - 1) for cell in (first, second))
    marks, path = np.empty(board.size, np.int8), np.empty((4, 2), np.int8)
    _partners(board, lines, first, marks)
    if board.flat[first] == EMPTY or not marks[second]:
        return None
    (row, col), (other_row, other_col) = divmod(first, board.shape[1]), divmod(second, board.shape[1])
    _trace(lines, len(board), row, col, other_row, other_col, path)
    return corners(path)


def corners(path: Array) -> list[tuple[int, int]]:
    """A `(4, 2)` path without its repeated corners."""
    return list(dict.fromkeys((row, col) for row, col in path.tolist()))


def check_board(board: Any) -> Array:
    """A board of any allowed size, as int8 `(rows, cols)`."""
    board = as_int8("the board", board, EMPTY, MAX_KINDS)
    if board.ndim != 2 or not all(1 <= side <= MAX_SIDE for side in board.shape):
        raise InputError(
            "A board has 1 to {limit} rows and columns, but this one has shape {shape}.",
            limit=MAX_SIDE,
            shape=board.shape,
        )
    return board


def check_pairs(board: Array, names: Sequence[str] = ()) -> None:
    """Refuse a board with an odd number of some kind. `names` are the symbols of kinds 1, 2, ..., if any."""
    counts = np.bincount(board.ravel())[1:]
    for index in np.flatnonzero(counts % 2).tolist():
        kind = repr(names[index]) if names else index + 1
        raise InputError(
            "Tiles come in pairs, but the board has {count} of kind {kind}.", count=counts[index], kind=kind
        )


def _prepare(board: Any, border: bool) -> tuple[Array, Array]:
    board = check_board(board)
    lines = np.empty(sum(board.shape), np.int64)
    _survey(board, check_flag("border", border), lines)
    return board, lines


_survey, _partners, _trace = kernel(survey_lines), kernel(mark_partners), kernel(trace_path)
