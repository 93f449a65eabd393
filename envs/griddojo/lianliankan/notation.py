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
_QUOTED = re.compile(r'"([^\s",;]+)"')  # as spreadsheets write cells
_EMPTY_CELLS = ("0", ".")


def parse_board(text: str) -> Array:
    """One row a line and a token a cell, with `0` or `.` for an empty one. Kinds are numbered as they appear.

    Any symbol can be a tile, so `#` starts a comment only if the text makes no board with it as a tile.
    """
    numbered = list(enumerate(_QUOTED.sub(r"\1", unicodedata.normalize("NFKC", text)).split("\n"), 1))
    try:
        return _parse_rows(numbered)
    except InputError:
        return _parse_rows([(number, line.partition("#")[0]) for number, line in numbered])


def _parse_rows(lines: list[tuple[int, str]]) -> Array:
    rows = [(n, _SEPARATOR.split(line.strip().rstrip(",; \t"))) for n, line in lines if line.strip().strip(",; \t")]
    uses = Counter(token for _, row in rows for token in row)
    if len(rows) > 1 and _is_title(rows[0][1], uses):
        del rows[0]
    if not rows:
        raise InputError("There is no board. Write one row a line, such as '1 2 . 1'.")
    width = Counter(len(row) for _, row in rows).most_common(1)[0][0]
    for number, row in rows:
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


def _is_title(words: list[str], uses: Counter[str]) -> bool:
    """No row can consist of tokens that occur only once."""
    return not words[0].isdigit() and all(uses[word] == 1 and word not in _EMPTY_CELLS for word in words)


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
