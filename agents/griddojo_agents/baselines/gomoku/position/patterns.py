"""What a stone on an empty cell would make: along one line a *pattern*, and over all four a *threat*.

A line *key* has two bits for each of the cells on both sides of the one in question. Bit 0 is set if Black
could use that cell and bit 1 if White could: 3 is empty, 1 Black, 2 White and 0 off the board.

A cell's *shape*, for one colour, is its four patterns in four nibbles. Its *info* has the threat in the
top nibble, and below it the *code*: the number of that combination of patterns, whatever their order.

Patterns and threats are named as in five in a row. Where a shorter line wins, each has as many stones fewer.
"""

import functools
import itertools

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline, kernel
from griddojo.gomoku.rules import BLACK, WHITE, has_forbidden_cells, line_length, overline_wins

# Patterns. An open one becomes the next open one with one more stone, and wider ones do so in more ways.
DEAD, FOUL, CLOSED_1, OPEN_1, CLOSED_2, OPEN_2, WIDE_2, WIDEST_2 = range(8)
CLOSED_3, OPEN_3, WIDE_3, CLOSED_4, OPEN_4, FULL_5 = range(8, 14)
PATTERNS = 14

# Threats. "Plus" means that another line has an open two or a closed three. OPEN_FOUR includes two fours.
NONE, QUIET, TWO, DOUBLE_TWO, THREE, THREE_PLUS, DOUBLE_THREE = range(7)
FOUR, FOUR_PLUS, FOUR_THREE, OPEN_FOUR, FIVE = range(7, 12)

COMBINATIONS = list(itertools.combinations_with_replacement(range(PATTERNS), 4))
#: The code of a cell that Renju may forbid to Black. Only the rules can tell.
MAYBE_FORBIDDEN = len(COMBINATIONS)
CODES = MAYBE_FORBIDDEN + 1
THREAT_SHIFT = 12
CODE_MASK = (1 << THREAT_SHIFT) - 1
MAX_REACH = 5
MAX_KEYS = 4 ** (2 * MAX_REACH)

_FREE, _MINE, _BLOCKED = range(3)


def reach(rule: int) -> int:
    """How many cells on each side decide a pattern. Where overlines do not win it takes one more."""
    return line_length(rule) - overline_wins(BLACK, rule)


@functools.cache
def pattern_table(rule: int) -> Array:
    """For each key, Black's pattern in the low nibble and White's in the high one."""
    length, cells = line_length(rule), 2 * reach(rule)
    table = np.zeros(4**cells, np.uint8)
    for side, colour in enumerate((BLACK, WHITE)):
        patterns = np.zeros(3**cells, np.uint8)
        _classify_lines(length, reach(rule), overline_wins(colour, rule), has_forbidden_cells(colour, rule), patterns)
        digits = np.array([_BLOCKED, _BLOCKED, _BLOCKED, _FREE], np.uint16)
        digits[1 << side] = _MINE
        lines = functools.reduce(lambda high, low: np.add.outer(3 * high, low).ravel(), [digits] * cells)
        table |= patterns[lines] << 4 * side
    return table


@functools.cache
def info_table(restricted: bool) -> Array:
    """The info of each shape. `restricted` is for Black under Renju."""
    table = np.zeros((16,) * 4, np.uint16)
    infos = [_info(code, patterns, restricted) for code, patterns in enumerate(COMBINATIONS)]
    for order in itertools.permutations(np.array(COMBINATIONS).T):
        table[order] = infos
    return table.ravel()


@functools.cache
def codes_without_twos() -> Array:
    """For each code, the code with a one in place of each two."""
    ones = {CLOSED_2: CLOSED_1, OPEN_2: OPEN_1, WIDE_2: OPEN_1, WIDEST_2: OPEN_1}
    codes: dict[tuple[int, ...], int] = {patterns: code for code, patterns in enumerate(COMBINATIONS)}
    return np.array([*(codes[tuple(sorted(ones.get(p, p) for p in each))] for each in COMBINATIONS), MAYBE_FORBIDDEN])


def _info(code: int, patterns: tuple[int, ...], restricted: bool) -> int:
    second, best = patterns[2:]
    threes = sum(OPEN_3 <= pattern <= WIDE_3 for pattern in patterns)
    if best == FULL_5:
        threat = FIVE
    elif restricted and (FOUL in patterns or second >= CLOSED_4):
        threat, code = QUIET, MAYBE_FORBIDDEN
    elif restricted and threes >= 2:
        threat, code = FOUR_PLUS if best >= CLOSED_4 else THREE_PLUS, MAYBE_FORBIDDEN
    elif best == OPEN_4 or second == CLOSED_4:
        threat = OPEN_FOUR
    elif best == CLOSED_4:
        threat = FOUR_THREE if threes else FOUR_PLUS if second >= OPEN_2 else FOUR
    elif threes:
        threat = DOUBLE_THREE if threes >= 2 else THREE_PLUS if second >= OPEN_2 else THREE
    elif best >= OPEN_2:
        threat = DOUBLE_TWO if second >= OPEN_2 else TWO
    else:
        threat = QUIET if best == CLOSED_2 else NONE
    return threat << THREAT_SHIFT | code


@inline
def _run(line: int, first: int, step: int, reach: int) -> int:
    length = 0
    while length < reach and line // 3 ** (first + step * length) % 3 == _MINE:
        length += 1
    return length


@kernel
def _classify_lines(length: int, reach: int, overline_counts: bool, restricted: bool, patterns: Array) -> None:
    """Lines are numbers in base 3. One more stone makes a higher number, so those are classified first."""
    for line in range(len(patterns) - 1, -1, -1):
        run = _run(line, reach - 1, -1, reach) + 1 + _run(line, reach, 1, reach)
        if run >= length:
            patterns[line] = FULL_5 if run == length or overline_counts else FOUL if restricted else DEAD
            continue
        best, fives, open_fours, open_threes = DEAD, 0, 0, 0
        for cell in range(2 * reach):
            if line // 3**cell % 3 == _FREE:
                after = patterns[line + 3**cell]
                best = max(best, after)
                fives += after == FULL_5
                open_fours += after == OPEN_4
                open_threes += OPEN_3 <= after <= WIDE_3
        if fives:  # two five-points around fewer than four in a row are two fours in one line
            patterns[line] = CLOSED_4 if fives == 1 else FOUL if restricted and run < 4 else OPEN_4
        elif open_fours:
            patterns[line] = OPEN_3 if open_fours == 1 else WIDE_3
        elif best == CLOSED_4:
            patterns[line] = CLOSED_3
        elif open_threes:
            patterns[line] = WIDEST_2 if open_threes >= 4 else WIDE_2 if open_threes == 3 else OPEN_2
        elif best >= CLOSED_2:
            patterns[line] = CLOSED_2 if best == CLOSED_3 else OPEN_1 if best >= OPEN_2 else CLOSED_1
