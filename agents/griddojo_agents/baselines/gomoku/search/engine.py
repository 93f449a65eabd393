"""Our own engine behind the `Engine` interface. Its kernels are loaded at the first `new_game`, not on import."""

import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array, as_board, as_int8
from griddojo.core.errors import InputError, check_int
from griddojo.files.paths import user_path
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, N_IN_ROW, WHITE
from griddojo_agents.baselines.gomoku.evaluation.callback import Callback, Evaluation
from griddojo_agents.baselines.gomoku.evaluation.evaluator import Evaluator, new_evaluator
from griddojo_agents.baselines.gomoku.evaluation.scores import value_of
from griddojo_agents.baselines.gomoku.evaluation.weights import Weights, read_weights, shipped_weights
from griddojo_agents.baselines.gomoku.interface import Engine, Limits, SearchResult
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.workspace import (
    DECISIVE,
    MAX_PLY,
    STRIDE,
    UNLIMITED,
    Tuning,
    Workspace,
    action_of,
    new_workspace,
)
from griddojo_agents.baselines.gomoku.search.table import MAX_ENTRIES, clear_table, new_table
from griddojo_agents.runtime.stopping import run_stoppably

MAX_DEPTH = 60
MAX_NOISE = 500
MAX_THREADS = 64

_OPENING_STONES, _OPENING_NOISE = 6, 7
_TABLE_NODES_PER_SECOND = 4_000_000  # a timed search's table has room for what a few moves find
_MIN_TABLE_ENTRIES, _ENTRY_BYTES = 1024, 8
_BRIEF_NODES = 1_000_000  # so short a search needs no thread of its own to let Ctrl-C through
_LEADS = (0, 8, 16, 4, 12, 20)  # of each thread in turn: see `deepen`


class _Searcher(NamedTuple):
    """What one thread has to itself."""

    workspace: Workspace
    evaluator: Evaluator
    tuning: Tuning


class SearchEngine(Engine):
    """The alpha-beta engine of `threat:2` to `threat:6` and `threat:ms=`. It serves one thread at a time.

    `evaluation(board, to_play)` replaces its judgement of the positions at which the search ends. It returns the
    result that the side to move expects, from -1 to 1, and may be a Python function or one that `numba.njit` has
    compiled. `weights` is a file from `scripts/fitting/gomoku.py` to use in place of the shipped network, which also
    orders the moves. A search by the clock uses `threads` threads, which share what they find through one table.

    A score of 200 is odds of e to 1 on winning. When `think` is given a seed, each move at the root gets a random
    bonus of up to `noise` points, and of up to 7 at least while the board has fewer than six stones.
    """

    def __init__(
        self,
        evaluation: Evaluation | None = None,
        *,
        weights: str | os.PathLike[str] | Weights | None = None,
        noise: int = 0,
        threads: int = 1,
    ) -> None:
        if not (evaluation is None or callable(evaluation)):
            raise InputError(f"An evaluation is a function of (board, to_play), not {evaluation!r}.")
        self._evaluation, self._noise = evaluation, check_int("noise", noise, 0, MAX_NOISE)
        self._threads = check_int("threads", threads, 1, MAX_THREADS if evaluation is None else 1)
        self._weights = weights if isinstance(weights, Weights | None) else read_weights(user_path(weights))
        #: Margins and reductions for the next `new_game`, in place of those that go with the weights.
        self.tuning: Tuning | None = None
        self._size = self._rule = 0
        self._searchers: list[_Searcher] = []
        self._table = new_table()
        self._callback: Callback | None = None
        self._touched_entries = 0  # how much of the table has ever been used, and so takes memory

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_searchers": [], "_table": None, "_callback": None, "_touched_entries": 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _table=new_table())

    @property
    def workspace(self) -> Workspace:
        """The record that the kernels work in. It holds the position of the last `think`."""
        return self._ready()[0].workspace

    def new_game(self, size: int, rule: str, n_in_row: int = N_IN_ROW) -> None:
        """Forget earlier searches. The first call loads the kernels, or compiles them if none are cached."""
        game = Gomoku(size=size, rule=rule, n_in_row=n_in_row)
        if (game.size, game.rule_code) != (self._size, self._rule):
            self._size, self._rule, self._searchers = game.size, game.rule_code, []
        for w, _, tuning in self._ready():
            w["history"][:] = w["counter_moves"][:] = 0
            w["tuning"] = tuple(self.tuning or tuning)
        clear_table(self._table)

    def think(self, board: Array, to_play: int, mask: Array, limits: Limits, seed: int | None = None) -> SearchResult:
        """Search until a limit, `stop`, a forced result or 60 plies. Without `seconds` the result is reproducible."""
        started, size = time.monotonic(), self._size
        searchers = self._ready()[: None if limits.seconds else 1]
        self._size_table(limits)
        stones, offered = as_board(board, (size, size), WHITE, BLACK), as_int8("the mask", mask, 0, 1)
        if offered.shape != stones.shape or not (offered := (offered != 0) & (stones == EMPTY)).any():
            raise InputError(f"The mask must have {size * size} entries, and offer an empty cell.")
        if not check_int("to_play", to_play, WHITE, BLACK):
            raise InputError("to_play must be 1 for Black or -1 for White, not 0.")
        for w, *_ in reversed(searchers):
            load(w, stones, int(to_play))
            w["root_noise"].reshape(-1, STRIDE)[:size, :size] = self._root_noise(stones, seed)
            w["nodes"], w["node_limit"], w["stop"][0] = 0, limits.nodes or UNLIMITED, False
        search = functools.partial(self._search, searchers, offered, min(limits.depth or MAX_DEPTH, MAX_DEPTH))
        if limits.seconds is None and w["node_limit"] <= _BRIEF_NODES and self._callback is None:
            line, score, depth = search()
        else:
            seconds = None if limits.seconds is None else limits.seconds - (time.monotonic() - started)
            line, score, depth = run_stoppably(search, w["stop"], seconds)
        if self._callback is not None:
            self._callback.check(w)
        actions, nodes = tuple(action_of(cell, size) for cell in line), sum(int(w["nodes"]) for w, *_ in searchers)
        return SearchResult(actions, value_of(score) if depth else None, score, depth, nodes)

    def stop(self) -> None:
        """End the `think` that is running. A later one is not affected."""
        for w, *_ in self._searchers:
            w["stop"][0] = True

    def _search(self, searchers: list[_Searcher], mask: Array, max_depth: int) -> tuple[list[int], int, int]:
        """The line, score and depth. The first thread ends the others, and the one that has got deepest answers."""
        from griddojo_agents.baselines.gomoku.search.deepening import deepen

        def run(number: int) -> tuple[list[int], int, int]:
            (w, e, _), line = searchers[number], np.empty(MAX_PLY, np.uint16)
            length, score, depth = deepen(w, e, self._table, mask, max_depth, _LEADS[number % len(_LEADS)], line)
            return line[:length].tolist(), score, depth

        if len(searchers) == 1:
            return run(0)
        with ThreadPoolExecutor(len(searchers) - 1) as pool:
            try:
                others, first = [pool.submit(run, number) for number in range(1, len(searchers))], run(0)
            finally:
                self.stop()
        results = [first, *(each.result() for each in others)]
        return max(results, key=lambda result: (result[1] if result[1] >= DECISIVE else 0, result[2]))

    def _ready(self) -> list[_Searcher]:
        if not self._size:
            raise InputError("Call new_game(size, rule) before think.")
        if not self._searchers:
            self._searchers = [self._new_searcher() for _ in range(self._threads)]
        return self._searchers

    def _new_searcher(self) -> _Searcher:
        w, empty = new_workspace(self._size, self._rule), np.zeros(self._size**2, np.int8)
        searcher = _Searcher(w, *new_evaluator(self._weights or shipped_weights("network"), self._rule))
        w["node_limit"], w["tuning"] = UNLIMITED, tuple(self.tuning or searcher.tuning)
        load(w, empty, BLACK)
        self._search([searcher], empty == EMPTY, 1)  # loads the kernels now, and not on some move's time
        clear_table(self._table)
        if self._evaluation is not None:
            self._callback = self._callback or Callback(self._evaluation)
            w["evaluation_address"] = self._callback.address
        return searcher

    def _size_table(self, limits: Limits) -> None:
        """Make the table as large as `memory` allows, or else as the search can fill.

        The size decides which entries collide, so the levels' games depend on this formula.
        """
        if limits.memory is None:
            timed = UNLIMITED if limits.seconds is None else limits.seconds * _TABLE_NODES_PER_SECOND
            entries = 2 ** int(2 * min(limits.nodes or UNLIMITED, timed) + _MIN_TABLE_ENTRIES).bit_length()
            entries = max(entries, int(self._table["mask"]) + 1)
        else:
            entries = 2 ** max(limits.memory // _ENTRY_BYTES, _MIN_TABLE_ENTRIES).bit_length() // 2
            if entries < self._touched_entries:  # only a new table gives the memory back
                self._table, self._touched_entries = new_table(), 0
        entries = min(entries, MAX_ENTRIES)
        self._table["mask"], self._touched_entries = entries - 1, max(self._touched_entries, entries)

    def _root_noise(self, stones: Array, seed: int | None) -> Array | int:
        most = max(self._noise, _OPENING_NOISE if np.count_nonzero(stones) < _OPENING_STONES else 0)
        if seed is None or not most:
            return 0
        return np.random.PCG64(check_int("seed", seed, 0)).random_raw((self._size, self._size)) % (most + 1)
