"""What the prover remembers, as one NumPy record that its kernels call `t`.

In each table a key has one slot, chosen by its low bits, and a new entry replaces the old. A *cell set* has a bit for
each cell of the workspace, 64 to a word.
"""

from typing import Any, TypeAlias

import numba
import numpy as np

from griddojo.core.arrays import Array, aligned_record
from griddojo.core.compiler.simd import SCAN
from griddojo.core.intrinsics import fill_bytes, lowest_bit
from griddojo.core.jit import inline
from griddojo_agents.baselines.gomoku.evaluation import classic
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.position.workspace import CELL_MASK, CELLS, Workspace

#: An infinite proof or disproof number: the opposite is settled.
INFINITY = 2**16 - 1
#: No slot depends on more than this many of a key's low bits.
SLOT_BITS = 20
NOT_LISTED = -1

_SET_WORDS = CELLS // SCAN
_NUMBER_SLOTS, _FAILURE_SLOTS, _LIST_SLOTS = 2**SLOT_BITS, 2**19, 2**15
_MOST_FOURS = 255

TABLES = np.dtype(
    [
        ("evaluator", classic.EVALUATOR),  # which orders the moves
        ("numbers", "i8", (_NUMBER_SLOTS, 2)),  # a key, and two 16-bit numbers
        ("failures", "i8", _FAILURE_SLOTS),  # a key, with a number of fours that do not win in its lowest byte
        ("lists", "i8", (_LIST_SLOTS, _SET_WORDS + 2)),  # a key, whether more moves follow, and a cell set
        ("zone", "i8", _SET_WORDS),  # a cell set: see `vcf.mark_zone`
    ],
    align=True,
)
TABLES_TYPE = numba.from_dtype(TABLES)
Tables: TypeAlias = Any


def new_tables(rule: int) -> Tables:
    """Empty tables for this `rule_code`, which take memory only as they are used."""
    t = aligned_record(TABLES)
    t["evaluator"] = classic.new_evaluator(shipped_weights("classic"), rule)
    return t


@inline
def add_cell(cells: Array, cell: int) -> None:
    """Add a cell to a cell set."""
    cells[cell >> 6 & 15] |= 1 << (cell & 63)


@inline
def probe_numbers(t: Tables, key: int) -> tuple[int, int]:
    """The two numbers stored for a key, or (0, 0)."""
    entry = t.numbers[key & _NUMBER_SLOTS - 1]
    numbers = entry[1] if entry[0] == key else 0
    return numbers >> 16, numbers & INFINITY


@inline
def store_numbers(t: Tables, key: int, first: int, second: int) -> None:
    """Store two numbers up to INFINITY, of which one is not 0."""
    entry = t.numbers[key & _NUMBER_SLOTS - 1]
    entry[0], entry[1] = key, first << 16 | second


@inline
def is_known_failure(t: Tables, key: int, fours: int) -> bool:
    """Whether this many fours, or more, are known not to win."""
    entry = t.failures[key & _FAILURE_SLOTS - 1]
    return (entry ^ key) >> 8 == 0 and entry & _MOST_FOURS >= min(fours, _MOST_FOURS)


@inline
def store_failure(t: Tables, key: int, fours: int) -> None:
    """Note that this many fours do not win."""
    t.failures[key & _FAILURE_SLOTS - 1] = key & ~_MOST_FOURS | min(fours, _MOST_FOURS)


@inline
def recall_moves(w: Workspace, t: Tables, key: int) -> tuple[int, bool]:
    """List the cells stored for a key. Returns their number or NOT_LISTED, and whether more moves follow them."""
    entry, listed = t.lists[key & _LIST_SLOTS - 1], 0
    if entry[0] != key:
        return NOT_LISTED, False
    for word in range(_SET_WORDS):
        cells = entry[2 + word]
        while cells:
            w.moves[w.height, listed] = SCAN * word + lowest_bit(cells)
            listed, cells = listed + 1, cells & cells - 1
    return listed, entry[1] != 0


@inline
def store_moves(w: Workspace, t: Tables, key: int, listed: int, has_more: bool) -> None:
    """Store the cells of this height's move list."""
    entry = t.lists[key & _LIST_SLOTS - 1]
    fill_bytes(entry, 0)
    entry[0], entry[1] = key, has_more
    for index in range(listed):
        add_cell(entry[2:], w.moves[w.height, index] & CELL_MASK)
