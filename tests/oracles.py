"""The rules once more, written for plainness and sharing nothing with the kernels."""

import functools
import itertools
import time
from collections import deque

import numpy as np

STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))


def link_cost(board, first, second, border):
    """The least (turns, length) of a path between two (row, col) cells, or None. Kinds are not compared."""
    rows, cols = board.shape
    ring = int(border)
    costs = []

    def walk(row, col, heading, turns, length):
        while True:
            row, col, length = row + heading[0], col + heading[1], length + 1
            if (row, col) == second:
                costs.append((turns, length))
            inside = 0 <= row < rows and 0 <= col < cols
            if not (-ring <= row < rows + ring and -ring <= col < cols + ring) or (inside and board[row, col]):
                return
            if turns < 2:
                for sign in (1, -1):
                    walk(row, col, (sign * heading[1], sign * heading[0]), turns + 1, length)

    for heading in STEPS:
        walk(*first, heading, 0, 0)
    return min(costs, default=None)


def links(board, border):
    cols = board.shape[1]
    return [
        (a, b)
        for a, b in itertools.combinations(np.flatnonzero(board).tolist(), 2)
        if board.flat[a] == board.flat[b] and link_cost(board, divmod(a, cols), divmod(b, cols), border)
    ]


def fall(board, gravity):
    def packed(line, to_start):
        kept, gap = [t for t in line if t], [0] * line.count(0)
        return kept + gap if to_start else gap + kept

    def settle(line):
        if gravity in ("up", "left", "down", "right"):
            return packed(line, gravity in ("up", "left"))
        half, splits = len(line) // 2, gravity.startswith("split")
        return packed(line[:half], splits) + packed(line[half:], not splits)

    if gravity == "none":
        return board.copy()
    if gravity in ("up", "down") or gravity.endswith("vertical"):
        return np.array([settle(column) for column in board.T.tolist()], np.int8).T
    return np.array([settle(row) for row in board.tolist()], np.int8)


def without(board, pair, gravity):
    board = board.copy()
    board.flat[list(pair)] = 0
    return fall(board, gravity)


def can_clear(board, border, gravity, dead=None):
    dead = set() if dead is None else dead
    if not board.any():
        return True
    if board.tobytes() not in dead:
        dead.add(board.tobytes())
        return any(can_clear(without(board, p, gravity), border, gravity, dead) for p in links(board, border))
    return False


def slide(board, move, rows, cols):
    """A flat tuple after the blank's move, or None if that leaves the board."""
    blank = board.index(0)
    row, col = blank // cols + STEPS[move][0], blank % cols + STEPS[move][1]
    if not (0 <= row < rows and 0 <= col < cols):
        return None
    after = list(board)
    after[blank], after[row * cols + col] = after[row * cols + col], 0
    return tuple(after)


def puzzle_distances(rows, cols):
    goal = (*range(1, rows * cols), 0)
    distances, queue = {goal: 0}, deque([goal])
    while queue:
        board = queue.popleft()
        for after in filter(None, (slide(board, move, rows, cols) for move in range(4))):
            if after not in distances:
                distances[after] = distances[board] + 1
                queue.append(after)
    return distances


def after_moves(board, moves):
    state = tuple(np.ravel(board).tolist())
    for move in moves:
        state = slide(state, "UDLR".index(move) if isinstance(move, str) else move, *np.shape(board))
    return state


def is_solved_by(board, moves):
    return after_moves(board, moves) == (*range(1, np.size(board)), 0)


def _lines_through(size, row, col):
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        cells = [(row + k * down, col + k * right) for k in range(-size, size)]
        yield [(r, c) for r, c in cells if 0 <= r < size and 0 <= c < size]


def _run(board, line, cell):
    """The unbroken stones of one colour that `cell` is among."""
    groups = (list(group) for _, group in itertools.groupby(line, key=lambda c: board[c]))
    return next(group for group in groups if cell in group)


def _with(board, cell, colour):
    board = board.copy()
    board[cell] = colour
    return board


def wins(board, cell, colour, rule, n=5):
    board = _with(board, cell, colour)
    longest = n if rule == "standard" or (rule == "renju" and colour == 1) else 99
    return any(n <= len(_run(board, line, cell)) <= longest for line in _lines_through(len(board), *cell))


def _fours(board, line, cell):
    """For each set of four Black stones with `cell` among them, the points that make it exactly five."""
    fours = {}
    for point in line:
        if board[point] == 0 and len(run := _run(_with(board, point, 1), line, cell)) == 5 and point in run:
            fours.setdefault(frozenset(run) - {point}, []).append(point)
    return fours


def forbidden(board, cell):
    if wins(board, cell, 1, "renju"):
        return False
    board, lines = _with(board, cell, 1), list(_lines_through(len(board), *cell))
    if any(len(_run(board, line, cell)) > 5 for line in lines):
        return True
    if sum(len(_fours(board, line, cell)) for line in lines) >= 2:
        return True

    def openers(line):
        near = (p for p in line if board[p] == 0 and max(abs(p[0] - cell[0]), abs(p[1] - cell[1])) <= 3)
        return [
            point
            for point in near
            if any(
                point in four and len(ends) == 2 for four, ends in _fours(_with(board, point, 1), line, cell).items()
            )
        ]

    threes = [points for line in lines if (points := openers(line))]

    def is_real(points):
        return any(not wins(board, point, 1, "renju") and not forbidden(board, point) for point in points)

    return len(threes) >= 2 and sum(map(is_real, threes)) >= 2


class ForcedWins:
    """Exhaustive search for one attacker's wins on one small board. Stones are sets of bits, a bit a cell.

    It raises TimeoutError once it has taken `seconds` of CPU time.
    """

    def __init__(self, board, attacker, rule, seconds=float("inf"), n_in_row=5):
        self._size, self._attacker, self._rule, self._n = len(board), attacker, rule, n_in_row
        self._deadline = time.process_time() + seconds
        self._stones = [sum(1 << int(n) for n in np.flatnonzero(board == side)) for side in (attacker, -attacker)]
        lines = {tuple(line) for cell in np.ndindex(board.shape) for line in _lines_through(len(board), *cell)}
        bits = [[1 << row * len(board) + col for row, col in line] for line in lines]
        self._windows = [  # five cells in a line, and the two beside them
            (sum(line[n : n + n_in_row]), sum(line[max(n - 1, 0) : n] + line[n + n_in_row : n + n_in_row + 1]))
            for line in bits
            for n in range(len(line) - n_in_row + 1)
        ]
        self._wins, self._is_forbidden = functools.cache(self._wins), functools.cache(self._is_forbidden)

    def has(self, method):
        return self._wins(*self._stones, method)

    def _wins(self, own, other, method):
        """The attacker moves. In a VCF each move threatens five, and in a VCT it threatens five or a VCF."""
        if time.process_time() > self._deadline:
            raise TimeoutError
        if self._fives(own, other, self._attacker) or (method == "vct" and self._wins(own, other, "vcf")):
            return True
        for move in self._moves(own, other, ~0 if method == "vct" else self._gaps(own, other, self._n - 2)):
            after = own | move
            threat = self._wins(after, other, "vcf") if method == "vct" else self._fives(after, other, self._attacker)
            if threat and self._is_legal(own, other, move, self._attacker) and self._is_lost(after, other, method):
                return True
        return False

    def _is_lost(self, own, other, method):
        """The defender moves, and tries every cell. With no legal move it has a draw."""
        moves = (move for move in self._moves(own, other, ~0) if self._is_legal(other, own, move, -self._attacker))
        first = None if self._fives(other, own, -self._attacker) else next(moves, None)
        return bool(first) and all(self._wins(own, other | move, method) for move in itertools.chain([first], moves))

    def _moves(self, own, other, among):
        """Empty cells, those in the attacker's fullest lines first, which only saves time."""
        moves = [1 << n for n in range(self._size**2) if (among & ~own & ~other) >> n & 1]
        live = [(five, 5 ** (five & own).bit_count()) for five, _ in self._windows if not five & other]
        return sorted(moves, key=lambda move: -sum(weight for five, weight in live if five & move))

    def _gaps(self, own, other, stones, exactly_five=False):
        """The empty cells of each five in a line that hold this many of `own` and none of `other`."""
        gaps = 0
        for five, beside in self._windows:
            if not five & other and (five & own).bit_count() == stones and not (exactly_five and beside & own):
                gaps |= five & ~own
        return gaps

    def _fives(self, own, other, colour):
        return self._gaps(own, other, self._n - 1, self._rule == "standard" or (self._rule == "renju" and colour == 1))

    def _is_legal(self, own, other, move, colour):
        return self._rule != "renju" or colour != 1 or not self._is_forbidden(own, other, move)

    def _is_forbidden(self, black, white, move):
        board = np.array([(black >> n & 1) - (white >> n & 1) for n in range(self._size**2)])
        return forbidden(board.reshape(self._size, -1), divmod(move.bit_length() - 1, self._size))
