"""Lianliankan boards as text."""

from griddojo.core.arrays import Array


def format_board(board: Array, selected: int) -> str:
    """One row a line, with `.` for an empty cell and a `*` after the selected tile."""
    width = len(str(board.max()))
    cells = [f"{kind or '.':>{width}}{'*' if cell == selected else ' '}" for cell, kind in enumerate(board.flat)]
    cols = board.shape[1]
    return "\n".join(" ".join(cells[start : start + cols]).rstrip() for start in range(0, board.size, cols))
