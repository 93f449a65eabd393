"""Gomoku games in Yixin-Board's `.sav`: the height, the width, the number of moves, and each move's row and column."""

import re
from collections.abc import Mapping
from typing import Any

from griddojo.core.errors import InputError
from griddojo.core.notation import name_move
from griddojo.files.lines import at_line, split_cells, split_lines, without_titles
from griddojo.files.records import Record
from griddojo.gomoku.formats.positions import game_options, with_fitting_rule
from griddojo.gomoku.notation import cell_at, whole_numbers
from griddojo.gomoku.rules import RULES

#: Until 2015 the second number was no width, but one of these. The last is Renju with the RIF's opening.
_OLD_RULES = (*RULES, "renju")
_WHOLE = re.compile(r"([0-9]+)\s*\n\1\s*\n[0-9]+\s*\n(?:[0-9]+ [0-9]+\s*+)++")


def is_sav(prefix: str) -> bool:
    """Whether a text is laid out just as Yixin-Board writes it."""
    return bool(_WHOLE.fullmatch(prefix))


def parse_sav(text: str, given: Mapping[str, Any]) -> Record:
    """Read a game. Rows and columns count from 0, top left."""
    numbers: list[tuple[int, int]] = []
    for line in without_titles(split_lines(text), lambda _: False):
        with at_line(line.number):
            if (values := whole_numbers([cell for cell in split_cells(line) if cell])) is None:
                raise InputError(
                    "A .sav file of Yixin-Board holds only whole numbers, not {text!r}.", text=line.text[:40]
                )
        numbers += ((line.number, value) for value in values)
    if len(numbers) < 3:
        raise InputError("A .sav file of Yixin-Board starts with the height, the width and the number of moves.")
    (size, width, count), rest = (value for _, value in numbers[:3]), numbers[3:]
    options = game_options(size, RULES[0], given)
    if width != size and width not in range(len(_OLD_RULES)):
        raise InputError("The board is {width}x{height}, and only square ones can be played.", width=width, height=size)
    if len(rest) != 2 * count:
        raise InputError(
            "It counts {count} moves, but {found} rows and columns follow. It may be cut short.",
            count=count,
            found=len(rest),
        )
    moves: list[int] = []
    for (number, row), (_, col) in zip(rest[::2], rest[1::2], strict=True):
        with at_line(number):
            moves.append(cell_at(col, row, size, name_move(len(moves) + 1, f"{row} {col}")))
    return with_fitting_rule(Record(options, tuple(moves)), given, RULES if width == size else [_OLD_RULES[width]])
