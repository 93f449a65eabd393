"""Boards as rows of whole numbers: the notation of a game that has none of its own."""

import re

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.files.lines import at_line, split_cells, split_lines, without_margin, without_titles

_NUMBER = re.compile(r"-?[0-9]{1,9}")


def format_numbers(board: Array) -> str:
    """One row a line, with the numbers aligned."""
    width = max(len(str(value)) for value in board.flat)
    return "\n".join(" ".join(f"{value:>{width}}" for value in row) for row in board.tolist())


def parse_numbers(text: str, shape: tuple[int, int]) -> list[tuple[int, Array]]:
    """Boards of this shape, each with its line. A row ends at a `/` or with its line, and no board has a gap."""
    height, width = shape
    rows = [
        line._replace(text=part, after_gap=line.after_gap and place == 0)
        for line in without_titles(split_lines(text), lambda _: False)
        for place, part in enumerate(filter(str.strip, line.text.split("/")))
    ]
    if not rows:
        raise InputError(
            "There is no board. Write {height} rows of {width} numbers, one row a line.", height=height, width=width
        )
    table = without_margin([split_cells(row) for row in rows])
    for row, cells in zip(rows, table, strict=True):
        if len(cells) != width or not all(map(_NUMBER.fullmatch, cells)):
            with at_line(row.number, row.text):
                raise InputError(
                    "A row is {width} whole numbers, not {text!r}.", width=width, text=row.text.strip()[:40]
                )
    boards = []
    for start in range(0, len(rows), height):
        first, *rest = rows[start : start + height]
        if len(rest) + 1 < height or any(row.after_gap for row in rest):
            with at_line(first.number):
                raise InputError(
                    "The board from here must have {height} rows, with no empty line between them.", height=height
                )
        boards.append((first.number, np.array(table[start : start + height], np.int64)))
    return boards
