"""Lianliankan boards as text."""

import os
import re
import unicodedata
from collections import Counter

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.text import read_text
from griddojo.lianliankan.links import check_board, check_pairs
from griddojo.lianliankan.rules import MAX_KINDS

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_EMPTY_CELLS = ("0", ".")


def parse_board(text: str) -> Array:
    """One row a line and a token a cell, with `0` or `.` for an empty one. Kinds are numbered as they appear.

    Any symbol can be a tile, `#` too. So a line is a comment, or the first line a title, only if it would not
    pass for a row.
    """
    lines = [(n, line.strip()) for n, line in enumerate(unicodedata.normalize("NFKC", text).split("\n"), 1)]
    rows = [(n, _SEPARATOR.split(line.rstrip(",; \t"))) for n, line in lines if line.strip(",; \t")]
    uses = Counter(token for _, row in rows for token in row)
    widths = Counter(len(row) for _, row in reversed(rows) if not row[0].startswith("#")) or Counter(
        len(r) for _, r in rows
    )
    width = widths.most_common(1)[0][0] if rows else 0

    def is_remark(row: list[str], is_first: bool) -> bool:
        strangers = sum(uses[token] == 1 and token not in _EMPTY_CELLS for token in row)
        if row[0].startswith("#"):
            return len(row) != width or strangers > 0
        return is_first and len(rows) > 1 and strangers == len(row) and not row[0].isdigit()

    rows = [(n, row) for index, (n, row) in enumerate(rows) if not is_remark(row, index == 0)]
    if not rows:
        raise InputError("There is no board. Write one row a line, such as '1 2 . 1'.")
    for number, row in rows:
        if "".join(row[width:]).startswith("#"):
            del row[width:]
        if len(row) != width or "" in row:
            raise InputError(
                f"Line {number} has {len(row) - row.count('')} cells, but other rows have {width}. "
                "Write 0 or '.' for an empty one."
            )
    names = list(dict.fromkeys(token for _, row in rows for token in row if token not in _EMPTY_CELLS))
    if len(names) > MAX_KINDS:
        raise InputError(f"The board has {len(names)} kinds of tile, and the limit is {MAX_KINDS}.")
    kinds = {name: kind for kind, name in enumerate(names, 1)}
    board = check_board(np.array([[kinds.get(token, 0) for token in row] for _, row in rows]))
    check_pairs(board, names)
    return board


def read_board(path: str | os.PathLike[str]) -> Array:
    text = read_text(path)
    try:
        return parse_board(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def format_board(board: Array, selected: int) -> str:
    """One row a line, with `.` for an empty cell and a `*` after the selected tile."""
    width = len(str(board.max()))
    cells = [f"{kind or '.':>{width}}{'*' if cell == selected else ' '}" for cell, kind in enumerate(board.flat)]
    cols = board.shape[1]
    return "\n".join(" ".join(cells[start : start + cols]).rstrip() for start in range(0, board.size, cols))
