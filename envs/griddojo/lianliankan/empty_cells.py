"""Which symbol of a board's text is an empty cell. Many programs write `0` for one, and others for a tile."""

import re
import string
from collections import Counter
from collections.abc import Sequence

from griddojo.core.errors import InputError

#: This is an empty cell in every text, so it is what we write.
DOT = "."
#: Each of these may be one.
MARKS = ("0", "-", "_", "-1")

_SHISEN_SHO = frozenset(string.digits + string.ascii_uppercase)  # the 36 kinds of its levels
_SIGN = re.compile(f"[{re.escape(string.punctuation)}]")  # as on a board of + - * and /, or of -1 and -2
_FEW_KINDS = 4  # that so few are equally common says nothing


class AmbiguousBoardError(InputError):
    """A symbol makes as good a board as a tile as it does as an empty cell."""


def empty_symbols(boards: Sequence[Counter[str]]) -> set[str]:
    """The `MARKS` that are empty cells in a text, given how often each of its boards has each symbol.

    A board that leaves a doubt follows the others.
    """
    found = set()
    for mark in MARKS:
        verdicts = {_is_empty(mark, uses) for uses in boards if mark in uses}
        if verdicts and len(verdicts - {None}) != 1:
            raise AmbiguousBoardError(
                "The symbol {mark} is ambiguous: it may be an empty cell or a tile. If it is empty, "
                "give --empty {mark}, or the argument empty='{mark}' to an env or in Python. If it is a tile, "
                "name the empty cell's symbol in the same way. On a full board, any unused symbol will do.",
                mark=mark,
            )
        if True in verdicts:
            found.add(mark)
    return found


def _is_empty(mark: str, uses: Counter[str]) -> bool | None:
    """None if it could be either."""
    if uses[mark] % 2:  # tiles come in pairs
        return True
    others = uses.keys() - {mark, DOT}
    if mark != "0":
        return None if any(map(_SIGN.search, others)) else True
    tiles, rivals = others.difference(MARKS), others.intersection(MARKS)
    is_full_deal = DOT not in uses and len(set(uses.values())) == 1
    is_mixed = all(len(name) == 1 for name in tiles) and {*map(str.isdigit, tiles)} == {True, False}
    if is_mixed and tiles < _SHISEN_SHO and (rivals == {"-"} or (is_full_deal and uses.keys() == _SHISEN_SHO)):
        return False
    counts_from_zero = len(uses) > _FEW_KINDS and uses.keys() == set(map(str, range(len(uses))))
    return None if rivals or is_mixed or (is_full_deal and counts_from_zero) else True
