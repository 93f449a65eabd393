"""Grades Lianliankan's pairs, by whether the board can still be cleared without a reshuffle."""

import math
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import Message
from griddojo.core.intrinsics import copy_into, flatten, scratch
from griddojo.core.jit import kernel
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dynamics import NOTHING
from griddojo.lianliankan.gravity import GRAVITIES, remove_pair
from griddojo.lianliankan.rules import EMPTY, MAX_CELLS, mark_partners, survey_lines
from griddojo_agents.agent.grader import (
    BEST,
    BLUNDER,
    INACCURACY,
    LOST,
    MISTAKE,
    NO_MOVE,
    Grader,
    Judgement,
    Move,
    Wanted,
)
from griddojo_agents.baselines.lianliankan.search import CLEARED, GAVE_UP, IMPOSSIBLE, SearchStack, allocate, find_order

_DEFAULT_NODES = 20_000
_OTHER_PAIRS_SHARE = 50  # a pair that was not played gets the limit divided by this
_MAX_KNOWN_BOARDS = 200_000
_MAX_TABLE_BITS = 24
_NO_PAIR = np.full((1, 2), NOTHING, np.int64)


class LianliankanGrader(Grader):
    """A pair loses 1 if the board could be cleared before it and cannot after it.

    A board on which the search gives up is taken to be one that cannot be cleared, unless the analyst clears it.
    """

    game: Lianliankan
    value_name = "Can be cleared"

    def __init__(self, game: Lianliankan, nodes: int | None, analyst: Any) -> None:
        super().__init__(game, nodes, analyst)
        self.has_idle_actions = game.mask == "tiles"
        self._gravity = GRAVITIES.index(game.gravity)
        # A board of one kind has the most links, so its stack has room for any other.
        self._stack = allocate(np.ones(game.shape, np.int8), min(_MAX_TABLE_BITS, (2 * self.nodes).bit_length()))
        self._order = np.empty((game.cells // 2, 2), np.int64)
        self._links = np.empty((game.cells * (game.cells - 1) // 2, 2), np.int64)
        self._outcomes: dict[bytes, int] = {}

    def default_nodes(self) -> int:
        return _DEFAULT_NODES

    def forget(self) -> None:
        self._outcomes.clear()
        self._stack.dead_ends[:] = 0

    def completed_move(self, state: State, row: int, action: int) -> Move:
        selected = int(state.position.selected[row])
        return (selected, action) if selected != NOTHING and state.position.marks[row, action] else ()

    def best_actions(self, state: State, row: int, moves: tuple[Move, ...]) -> list[int]:
        selected = state.position.selected[row]
        return [cell for pair in moves if selected in (NOTHING, *pair) for cell in pair if cell != selected]

    def describe(self, move: Move) -> str:
        return "-".join(f"r{cell // self.game.cols + 1}c{cell % self.game.cols + 1}" for cell in move)

    def judge(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        played, is_reshuffle = self.completed_move(state, row, action), action == self.game.cells
        if not (played or is_reshuffle or wanted):
            return Judgement(0.0, True, NO_MOVE, math.nan, math.nan)
        if len(self._outcomes) > _MAX_KNOWN_BOARDS:
            self.forget()
        board = state.position.board[row].reshape(self.game.shape).copy()
        after = self._outcome_after(state, row, board, played) if played else GAVE_UP
        before, safe = (CLEARED, played) if after == CLEARED else self._outcome(state, row, board)
        self._outcomes[board.tobytes()] = before
        within = NOTHING if wanted == Wanted.BEST_MOVES else int(state.position.selected[row])
        best = self._best_pairs(board, before, played, safe, within) if wanted else ()
        if played and (sorted(played) == sorted(safe) or before == IMPOSSIBLE):
            after = before
        value = float(before == CLEARED)
        if is_reshuffle:
            return Judgement(0.0, before == IMPOSSIBLE, INACCURACY if value else BEST, value, math.nan, best)
        if not played:
            return Judgement(0.0, True, NO_MOVE, value, value, best)
        if before != CLEARED or after == CLEARED:
            found = Judgement(0.0, before != GAVE_UP, BEST if value else LOST, value, value, best)
        else:  # a reshuffle may yet rescue the board, so with one left it is not proved that it cannot be cleared
            is_final = not state.position.shuffles[row]
            found = Judgement(1.0, is_final and after == IMPOSSIBLE, BLUNDER if is_final else MISTAKE, 1.0, 0.0, best)
        if wanted < Wanted.BEST_MOVES:
            return found
        return found._replace(reason=self._reason(state[row], played, before, after))

    def _reason(self, state: State, pair: Move, before: int, after: int) -> Message:
        """`before` and `after` are the search's outcomes."""
        if after == CLEARED:
            is_last = state.position.tiles[0] == 2
            return Message("This pair clears the board." if is_last else "The board can still be cleared.")
        if before == GAVE_UP:
            return Message("Even before this pair, no way to clear the board was found.")
        if before == IMPOSSIBLE:
            cause = Message("Even before this pair, no order of the pairs could clear the board.")
        elif after == GAVE_UP:
            return Message("The board could be cleared before this pair, but no way was found after it.")
        elif self._leaves_no_link(state.board[0], pair):
            cause = Message("This pair leaves no link, while another would have let the board be cleared.")
        else:
            cause = Message("The board could be cleared before this pair, but now every order ends with no link.")
        if not state.position.shuffles[0]:
            return cause
        return Message("{first} {second}", first=cause, second=Message("Only a reshuffle can save it."))

    def _leaves_no_link(self, board: Array, pair: Move) -> bool:
        _remove(after := board.copy(), self._stack.lines[0], self.game.border, self._gravity, *pair)
        return not _list_pairs(after, self._stack.lines[0], self.game.border, self._links)

    def _outcome_after(self, state: State, row: int, board: Array, pair: Move) -> int:
        after = board.copy()
        _remove(after, self._stack.lines[0], self.game.border, self._gravity, *pair)
        if (known := self._outcomes.get(key := after.tobytes())) is None:
            known = self._search(after, _NO_PAIR, self.nodes)[0]
            if known == GAVE_UP and self._analyst_clears(next_state(state[row], [pair[1]]).state):
                known = CLEARED
            self._outcomes[key] = known
        return known

    def _outcome(self, state: State, row: int, board: Array) -> tuple[int, Move]:
        """Whether a board can be cleared, and if the search shows that, the pair to begin with."""
        if (known := self._outcomes.get(board.tobytes())) == IMPOSSIBLE:
            return known, ()
        outcome = self._search(board, _NO_PAIR, self.nodes)[0]
        if outcome == CLEARED:
            return outcome, tuple(self._order[0].tolist())
        if outcome == GAVE_UP and (known == CLEARED or self._analyst_clears(self._unselected(state[row]))):
            return CLEARED, ()
        return outcome, ()

    def _best_pairs(self, board: Array, before: int, played: Move, safe: Move, tile: int) -> tuple[Move, ...]:
        """The pairs that are proved to keep the board clearable, or all if it is not known to be.

        With a `tile`, only its pairs are searched. Only the played pair ends with the played click, so that the last
        clicks alone tell whether it is among them.
        """
        links = self._links[: _list_pairs(board, self._stack.lines[0], self.game.border, self._links)]
        pairs = [pair for pair in links.tolist() if tile == NOTHING or tile in pair]
        if before == CLEARED:
            others = np.array([pair for pair in pairs if pair not in (sorted(played), sorted(safe))], np.int64)
            outcomes = self._search(
                board, others.reshape(-1, 2), max(len(self._order), self.nodes // _OTHER_PAIRS_SHARE)
            )
            pairs = [pair for pair, outcome in zip(others.tolist(), outcomes, strict=True) if outcome == CLEARED]
            pairs = sorted([*pairs, sorted(safe)] if safe else pairs)
        return tuple(
            played if pair == sorted(played) else tuple(pair[::-1] if (pair[1],) == played[1:] else pair)
            for pair in pairs
        )

    def _search(self, board: Array, pairs: Array, nodes: int) -> list[int]:
        """The outcome of the search after each of these pairs, or with `_NO_PAIR` of the board as it is."""
        outcomes, rng = np.empty(len(pairs), np.int64), np.ones(1, np.uint64)
        arguments = (self.game.border, self._gravity, nodes, self.stop_flag, rng, self._order)
        _search_after(self._stack, board, pairs, *arguments, outcomes)
        self.check_stop()
        return outcomes.tolist()

    def _unselected(self, state: State) -> State:
        return State(self.game, state.position._replace(selected=np.array([NOTHING])), state.episodes)

    def _analyst_clears(self, state: State) -> bool:
        """Whether the analyst clears the board without a reshuffle, which proves that it can be done."""
        for _ in range(0 if self.analyst is None else self.game.max_steps):
            self.check_stop()
            if state.terminated[0] or (action := self.analysts_action(state)) in (None, self.game.cells):
                break
            state = next_state(state, [action]).state
        return not state.position.tiles[0]


@kernel
def _remove(board: Array, lines: Array, border: bool, gravity: int, first: int, second: int) -> None:
    survey_lines(board, border, lines)
    remove_pair(board, lines, gravity, first, second)


@kernel
def _list_pairs(board: Array, lines: Array, border: bool, pairs: Array) -> int:
    """List every link, the lower cell first, and return their number."""
    marks, count = scratch(MAX_CELLS, np.int8)[: board.size], 0
    survey_lines(board, border, lines)
    for cell in range(board.size):
        if flatten(board)[cell] != EMPTY:
            mark_partners(board, lines, cell, marks)
            for other in range(cell + 1, board.size):
                if marks[other]:
                    pairs[count, 0], pairs[count, 1] = cell, other
                    count += 1
    return count


@kernel
def _search_after(
    stack: SearchStack,
    board: Array,
    pairs: Array,
    border: bool,
    gravity: int,
    node_limit: int,
    stop: Array,
    rng: Array,
    order: Array,
    outcomes: Array,
) -> None:
    tiles = 0
    for kind in flatten(board):
        tiles += kind != EMPTY
    for n in range(len(pairs)):
        removes = pairs[n, 0] != NOTHING
        copy_into(stack.boards[0], board)
        if removes:
            _remove(stack.boards[0], stack.lines[0], border, gravity, pairs[n, 0], pairs[n, 1])
        outcomes[n] = find_order(stack, border, gravity, node_limit, stop, rng, order[: tiles // 2 - removes])[0]
