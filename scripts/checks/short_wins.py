"""Collect positions from engine games in which the side to move has a short win by threats.

    python scripts/checks/short_wins.py renju short_wins_renju.jsonl

The wins are found by a depth-limited search over counts of stones, which shares no code with the prover or the engine.
It counts moves as problem books do: a win in three ends with a third move after which no defence stops an open four or
a five, such as a four with a three. So the five is at most the fifth move, and blocks of fours are not counted.

The games are `threat:3`'s against itself on 15x15, from two random stones. Each won game gives one position: going back
from its end, the first at which the winner needs three moves, or else the last at which it needs two.
"""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
import typer
from numba import boolean, int64, void

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import SCAN, at_least, keep_scalar
from griddojo.core.intrinsics import as_grid, as_int, fill_bytes, lowest_bit, scratch
from griddojo.core.jit import recursive, subroutine
from griddojo.gomoku import GomokuVectorEnv
from griddojo.gomoku.rules import BLACK, DIRECTIONS, EMPTY, WHITE, is_forbidden
from griddojo_agents import make_agent

SIZE = 15
CELLS = SIZE * SIZE
OUTSIDE = CELLS  # one more cell, always empty
BOARDS = 16
MOST_MOVES = 3
FINISHING_MOVES = 2  # the open four and the five
MAX_STONES_PLACED = 3_000_000  # by one search, before its game is given up


def _windows() -> Array:
    """Each five cells in a line, and then the cells before and after them."""
    found = []
    for row, col, (down, right) in itertools.product(range(SIZE), range(SIZE), DIRECTIONS):
        places = [(row + n * down, col + n * right) for n in (0, 1, 2, 3, 4, -1, 5)]
        cells = [r * SIZE + c if 0 <= r < SIZE and 0 <= c < SIZE else OUTSIDE for r, c in places]
        if OUTSIDE not in cells[:5]:
            found.append(cells)
    return np.array(found, np.uint8)


WINDOWS = _windows()
THROUGH = np.array(
    [np.argsort((WINDOWS[:, :5] != cell).all(axis=1), kind="stable")[:20] for cell in range(CELLS)], np.uint16
)
WINDOW_COUNTS = np.bincount(WINDOWS[:, :5].ravel())
KEYS = np.random.default_rng(0).integers(2**62, size=(3, CELLS))
#: A window's score for a colour is this, plus its own stones there, less 8 for each of the other's.
UNTOUCHED = 40
PADDED_WINDOWS = -(-len(WINDOWS) // SCAN) * SCAN
STATE = np.dtype(
    [
        ("cells", "i1", CELLS + 1),
        ("scores", "u1", (2, PADDED_WINDOWS)),  # Black's first
        ("is_renju", "?"),
        ("attacker", "i8"),
        ("key", "i8"),
        ("placed", "i8"),
        ("killers", "u1", (3, 8)),  # by kind of turn and moves left, the move that last settled one
        ("known", "i8", (2**16, 2)),  # a key, and whether the attacker wins
    ],
    align=True,
)
STATE_TYPE = numba.from_dtype(STATE)


@recursive(void(STATE_TYPE, int64, int64, int64))
def change(s: Any, cell: int, colour: int, sign: int) -> None:
    """Place a stone, or with a `sign` of -1 take it back."""
    s.cells[cell] = colour if sign > 0 else EMPTY
    s.key ^= KEYS[colour, cell]
    s.placed += sign > 0
    own, other = s.scores[int(colour == WHITE)], s.scores[int(colour == BLACK)]
    for n in range(WINDOW_COUNTS[cell]):
        keep_scalar()
        own[THROUGH[cell, n]] += sign
        other[THROUGH[cell, n]] -= 8 * sign


@subroutine
def add_gaps(s: Any, colour: int, stones: int, found: Array, count: int) -> int:
    """Add to the first `count` of `found` the empty cells of each window in which this colour could make a five that
    counts, and has at least this many stones. Returns the new count.
    """
    is_found = scratch(CELLS, np.uint8)
    fill_bytes(is_found, 0)
    for n in range(count):
        is_found[found[n]] = True
    for start in range(0, PADDED_WINDOWS, SCAN):
        bits = at_least(s.scores[int(colour == WHITE)], start, UNTOUCHED + stones)
        while bits:
            window, bits = WINDOWS[start + lowest_bit(bits)], bits & bits - 1
            if s.is_renju and colour == BLACK and BLACK in (s.cells[window[5]], s.cells[window[6]]):
                continue
            for n in range(5):
                if s.cells[window[n]] == EMPTY and not is_found[window[n]]:
                    found[count], is_found[window[n]], count = window[n], True, count + 1
    return count


@subroutine
def five_points(s: Any, colour: int) -> tuple[int, int]:
    """On how many cells this colour could make five, and one of them."""
    found = scratch(CELLS, np.uint8)
    return add_gaps(s, colour, as_int(4), found, as_int(0)), as_int(found[0])


@subroutine
def is_legal(s: Any, cell: int, colour: int) -> bool:
    is_restricted = s.is_renju and colour == BLACK
    return not (is_restricted and is_forbidden(as_grid(s.cells, SIZE, SIZE), cell // SIZE, cell % SIZE))


@subroutine
def put_first(tries: Array, count: int, killer: int) -> None:
    for n in range(count):
        if tries[n] == killer:
            tries[0], tries[n] = tries[n], tries[0]


@recursive(boolean(STATE_TYPE, int64))
def wins_by_fours(s: Any, moves: int) -> bool:
    """Whether the attacker, who is to move and has no five to make, makes one within `moves` by fours alone."""
    own, other, tries = s.attacker, -s.attacker, scratch(CELLS, np.uint8)
    dangers, danger = five_points(s, other)
    count = add_gaps(s, own, as_int(3), tries, as_int(0)) if moves >= 2 and dangers < 2 else 0
    put_first(tries, count, s.killers[2, moves])
    for n in range(count):
        cell = as_int(tries[n])
        if dangers and cell != danger:
            continue
        change(s, cell, own, 1)
        fives, block = five_points(s, own)
        wins = fives > 1 or (fives == 1 and not is_legal(s, block, other))
        if not wins and fives == 1 and moves > 2:
            change(s, block, other, 1)
            wins = wins_by_fours(s, moves - 1)
            change(s, block, other, -1)
        change(s, cell, own, -1)
        if wins and is_legal(s, cell, own):
            s.killers[2, moves] = cell
            return True
    return False


@recursive(boolean(STATE_TYPE, boolean, int64))
def attacker_wins(s: Any, is_attacking: bool, moves: int) -> bool:
    """Whether the attacker makes five within `moves` moves, each a threat to win by fours, against every defence."""
    mover, tries = s.attacker if is_attacking else -s.attacker, scratch(CELLS, np.uint8)
    if five_points(s, mover)[0]:
        return is_attacking
    key = s.key ^ KEYS[0, 2 * moves + is_attacking]
    entry = s.known[key % len(s.known)]
    if entry[0] == key or s.placed > MAX_STONES_PLACED:
        return entry[0] == key and entry[1] == 1
    count = add_gaps(s, -mover, as_int(4), tries, as_int(0))
    is_forced = count > 0
    if is_attacking and wins_by_fours(s, moves):
        return True
    if is_attacking and not is_forced and moves > 2:
        for stones in range(3, 1 if moves == 3 else 0, -1):
            count = add_gaps(s, mover, stones, tries, count)
    elif not is_attacking and not is_forced:
        if not wins_by_fours(s, moves):
            return False
        for colour, stones in ((-mover, 3), (mover, 3), (-mover, 2)):  # the likeliest defences first
            count = add_gaps(s, colour, stones, tries, count)
    put_first(tries, count, s.killers[int(is_attacking), moves])
    wins, is_tried = not is_attacking, scratch(CELLS, np.uint8)
    fill_bytes(is_tried, 0)
    for n in range(count + (0 if is_attacking or is_forced else CELLS)):
        cell = as_int(tries[n]) if n < count else n - count
        if not is_tried[cell] and s.cells[cell] == EMPTY and is_legal(s, cell, mover):
            is_tried[cell] = True
            change(s, cell, mover, 1)
            wins = attacker_wins(s, not is_attacking, moves - (is_attacking and not is_forced))
            change(s, cell, mover, -1)
            if wins == is_attacking:
                if not is_forced:
                    s.killers[int(is_attacking), moves] = cell
                break
    entry[0], entry[1] = key, wins
    return wins


class GaveUpError(Exception):
    """The search placed too many stones."""


def moves_to_win(moves: list[int], rule: str) -> int | None:
    """The fewest moves with which the side to move wins after these, if they are at most MOST_MOVES."""
    s: Any = np.zeros(1, STATE)[0]
    s["is_renju"], s["attacker"] = rule == "renju", (-1) ** len(moves)
    s["scores"][:, : len(WINDOWS)] = UNTOUCHED
    for ply, cell in enumerate(moves):
        change(s, cell, (-1) ** ply, 1)
    for count in range(MOST_MOVES + 1):
        if attacker_wins(s, True, count + FINISHING_MOVES):
            return count
    if s["placed"] > MAX_STONES_PLACED:
        raise GaveUpError
    return None


class ShortWin(NamedTuple):
    """A position as its moves, and how many the side to move needs."""

    moves: list[int]
    win_in: int


def won_games(rule: str, seed: int) -> Iterator[list[int]]:
    env = GomokuVectorEnv(BOARDS, size=SIZE, rule=rule, opponent=None, opening=2)
    agent: Any = make_agent("threat:3", env, seed)
    (observations, info), games = env.reset(seed=seed), [list[int]() for _ in range(BOARDS)]
    is_over = np.zeros(BOARDS, np.bool_)
    while True:
        actions, boards = agent.act_batch(observations, info["action_mask"]), env.get_state().board
        for game, board, action, restarts in zip(games, boards, actions.tolist(), is_over, strict=True):
            opening = [] if game else [int(np.argmax(board == colour)) for colour in (BLACK, WHITE)]
            game[:] = [] if restarts else [*opening, *game, action]
        observations, _, is_over, _, info = env.step(actions)
        yield from (games[i] for i in np.flatnonzero(is_over & (info["winner"] != 0)))


def short_win_in(game: list[int], rule: str) -> ShortWin | None:
    found = None
    for ply in range(len(game) - 1 - 2 * FINISHING_MOVES, 0, -2):
        if (count := moves_to_win(game[:ply], rule)) is None:
            break
        found = ShortWin(game[:ply], count)
        if count == MOST_MOVES:
            break
    return found


def main(rule: str, out: Path, count: int = 1000, seed: int = 0) -> None:
    """RULE is freestyle or renju. Each line of OUT has a position's `rule`, its `moves` and its `win_in`."""
    if rule not in ("freestyle", "renju"):
        raise typer.BadParameter("The rule must be freestyle or renju.")
    found, counts, games = dict[tuple[int, ...], ShortWin](), Counter[str](), won_games(rule, seed)
    while len(found) < count:
        try:
            win = short_win_in(next(games), rule)
        except GaveUpError:
            counts["given up"] += 1
            continue
        if win is None or win.win_in < 2 or tuple(win.moves) in found:
            counts["left out"] += 1
        else:
            found[tuple(win.moves)] = win
            counts[f"won in {win.win_in}"] += 1
    out.write_text("".join(json.dumps({"rule": rule, **win._asdict()}) + "\n" for win in found.values()))
    print(dict(counts))


if __name__ == "__main__":
    typer.run(main)
