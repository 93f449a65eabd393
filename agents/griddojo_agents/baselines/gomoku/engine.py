"""Drives the search: sets a position up, deepens step by step, and stops on a budget."""

import math
import time
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel
from griddojo.gomoku.rules import BLACK, EMPTY, RENJU
from griddojo_agents.baselines.gomoku.board import MEMORY, STRIDE, Memory, has, load, threat_at
from griddojo_agents.baselines.gomoku.evaluation import SCORE_SCALE, Weights, install, shipped_weights, urge
from griddojo_agents.baselines.gomoku.patterns import FIVE, FOUR, OPEN_FOUR, QUIET, info_table, pattern_table, reach
from griddojo_agents.baselines.gomoku.search import INFINITE, PLY, search
from griddojo_agents.baselines.gomoku.tactics import DECISIVE, WIN, defences
from griddojo_agents.baselines.gomoku.tuning import Tuning
from griddojo_agents.runtime.stopping import run_stoppably

_MAX_DEPTH = 60
UNLIMITED = 2**62
_WINDOW = 40
_CELL_BITS = 10


class Thought(NamedTuple):
    line: list[int]  # the best line found, as actions
    score: int
    depth: int
    nodes: int

    @property
    def is_searched(self) -> bool:
        """Whether the score says much. A forced move is played after a glance."""
        return self.depth > 1 or abs(self.score) >= DECISIVE

    @property
    def value(self) -> float:
        """The score as an expected outcome, from -1 to 1."""
        return math.tanh(self.score / (2 * SCORE_SCALE))


def new_memory(size: int, rule: int, weights: Weights | None = None) -> Memory:
    """Zeroed pages cost nothing until they are used, so most of the table's size is only address space."""
    block = np.zeros(MEMORY.itemsize + 64, np.uint8)
    start = -block.ctypes.data % 64
    m = block[start : start + MEMORY.itemsize].view(MEMORY)[0]
    m["size"], m["rule"], m["reach"] = size, rule, reach(rule)
    m["patterns"][: len(pattern_table(rule))] = pattern_table(rule)
    m["info_of_shape"][:] = info_table(rule == RENJU), info_table(False)
    install(m, weights or shipped_weights())
    m["tuning"] = tuple(Tuning())
    return m


class Engine:
    def __init__(self, size: int, rule: int, weights: Weights | None = None) -> None:
        self.size = size
        self.memory = new_memory(size, rule, weights)
        self._cells = (np.arange(size)[:, None] * STRIDE + np.arange(size)).ravel()

    def warm_up(self) -> None:
        """Load or compile every kernel that `think` calls."""
        board = np.zeros(self.size**2, np.int8)
        self.think(board, BLACK, board == EMPTY, depth=1)

    def forget(self, expected_nodes: float) -> None:
        """Drop all that earlier searches have learnt, and size the table for searches of this length."""
        m = self.memory
        entries = min(len(m["table"]), 2 ** int(2 * expected_nodes + 1024).bit_length())
        m["table_mask"] = entries - 1
        m["table"][:entries] = m["history"][:] = m["replies"][:] = 0

    def think(
        self,
        board: Array,
        colour: int,
        mask: Array,
        *,
        nodes: int = UNLIMITED,
        depth: int = _MAX_DEPTH,
        seconds: float | None = None,
        whims: Array | None = None,
    ) -> Thought:
        """Search a flat board until the first of the budgets runs out. `whims` is a bonus for each action."""
        started, m = time.monotonic(), self.memory
        load(m, board, colour)
        _list_root_moves(m, mask)
        m["whims"][self._cells] = 0 if whims is None else whims
        m["nodes"], m["node_limit"], m["stop"][0] = 0, nodes, False
        if seconds is None:
            return self._deepen(depth)
        return run_stoppably(lambda: self._deepen(depth), m["stop"], seconds - (time.monotonic() - started))

    def _deepen(self, max_depth: int) -> Thought:
        m = self.memory
        moves = m["moves"][0, : m["root_count"]]
        line, score, finished = [int(moves.max()) % 2**_CELL_BITS], 0, 0
        for depth in range(1, max_depth + 1):
            width = _WINDOW if depth > 3 and abs(score) < DECISIVE else 2 * INFINITE
            alpha, beta = max(score - width, -INFINITE), min(score + width, INFINITE)
            while True:
                found = search(m, alpha, beta, depth * PLY, False)
                # Even in an unfinished pass, a move that has beaten the earlier best is the better one.
                if m["line_length"][0]:
                    line = m["line"][0, : m["line_length"][0]].tolist()
                    _promote(m, line[0])
                if m["stop"][0] or alpha < found < beta:
                    break
                width *= 3
                alpha, beta = (
                    (max(found - width, -INFINITE), beta) if found <= alpha else (alpha, min(found + width, INFINITE))
                )
            if m["stop"][0]:
                break
            score, finished = found, depth
            if len(moves) == 1 or (abs(score) >= DECISIVE and depth >= min(WIN - abs(score), 12)):
                break
        actions = [cell // STRIDE * self.size + cell % STRIDE for cell in line]
        return Thought(actions, score, finished, int(m["nodes"]))


@kernel
def _promote(m: Memory, cell: int) -> None:
    """Put a root move before all the others."""
    moves, top = m.moves[0][: m.root_count], 0
    for move in moves:
        top = max(top, move >> _CELL_BITS)
    for index in range(len(moves)):
        if moves[index] % (1 << _CELL_BITS) == cell:
            moves[index] = top + 1 << _CELL_BITS | cell


@kernel
def _list_root_moves(m: Memory, mask: Array) -> None:
    """List the offered moves of the most urgent kind that has any."""
    side, other, listed = m.side, 1 - m.side, 0
    stoppers = defences(m)
    for urgency in range(6):
        for action in range(len(mask)):
            row, col = divmod(action, m.size)
            cell = row * STRIDE + col
            own, others = threat_at(m, side, cell), threat_at(m, other, cell)
            if urgency < 2:
                wanted = (own if urgency == 0 else others) == FIVE
            elif urgency == 2:
                wanted = has(m, other, OPEN_FOUR) and (own >= FOUR or cell in stoppers)
            elif urgency == 3:
                wanted = max(own, others) >= QUIET
            else:
                wanted = urgency == 5 or max(abs(row - m.size // 2), abs(col - m.size // 2)) <= 1
            if wanted and mask[action]:
                m.moves[0, listed] = urge(m, cell) << _CELL_BITS | cell
                listed += 1
        if listed:
            break
    m.root_count = listed
