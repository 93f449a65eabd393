"""Our own engine behind the `Engine` interface. Its kernels are loaded at the first `new_game`, not on import."""

import os
import time
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, as_board, as_int8
from griddojo.core.errors import InputError, check_int
from griddojo.files.paths import user_path
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, N_IN_ROW, WHITE
from griddojo_agents.baselines.gomoku.evaluation.evaluator import Callback, Evaluation, value_of
from griddojo_agents.baselines.gomoku.evaluation.network import install, read_weights, shipped_weights
from griddojo_agents.baselines.gomoku.interface import Engine, Limits, SearchResult
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.workspace import (
    MAX_PLY,
    MAX_TABLE_ENTRIES,
    STRIDE,
    UNLIMITED,
    Tuning,
    Workspace,
    action_of,
    clear_table,
    new_workspace,
)
from griddojo_agents.runtime.stopping import run_stoppably

MAX_DEPTH = 60
MAX_NOISE = 500

_OPENING_STONES, _OPENING_NOISE = 6, 7
_TABLE_NODES_PER_SECOND = 4_000_000  # a timed search's table has room for what a few moves find
_MIN_TABLE_ENTRIES, _ENTRY_BYTES = 1024, 8
_BRIEF_NODES = 1_000_000  # so short a search needs no thread of its own to let Ctrl-C through


class SearchEngine(Engine):
    """The alpha-beta engine of `threat:2` to `threat:5` and `threat:ms=`. It serves one thread at a time.

    `evaluation(board, to_play)` replaces its judgement of the positions at which the search ends. It returns the
    result that the side to move expects, from -1 to 1, and may be a Python function or one that `numba.njit` has
    compiled. `weights` is a file from `scripts/fitting/gomoku.py` to use in place of the shipped network, which also
    orders the moves.

    A score of 200 is odds of e to 1 on winning. When `think` is given a seed, each move at the root gets a random
    bonus of up to `noise` points, and of up to 7 at least while the board has fewer than six stones.
    """

    def __init__(
        self, evaluation: Evaluation | None = None, *, weights: str | os.PathLike[str] | None = None, noise: int = 0
    ) -> None:
        if not (evaluation is None or callable(evaluation)):
            raise InputError(f"An evaluation is a function of (board, to_play), not {evaluation!r}.")
        self._evaluation, self._noise = evaluation, check_int("noise", noise, 0, MAX_NOISE)
        self._weights = None if weights is None else read_weights(user_path(weights))
        #: The margins and reductions that the next `new_game` takes.
        self.tuning = Tuning()
        self._size = self._rule = 0
        self._workspace: Workspace | None = None
        self._callback: Callback | None = None
        self._touched_entries = 0  # how much of the table has ever been used, and so takes memory

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_workspace": None, "_callback": None}

    @property
    def workspace(self) -> Workspace:
        """The record that the kernels work in. It holds the position of the last `think`."""
        if self._workspace is None:
            if not self._size:
                raise InputError("Call new_game(size, rule) before think.")
            self._workspace, self._touched_entries = self._new_workspace(), 0
        return self._workspace

    def new_game(self, size: int, rule: str, n_in_row: int = N_IN_ROW) -> None:
        """Forget earlier searches. The first call loads the kernels, or compiles them if none are cached."""
        game = Gomoku(size=size, rule=rule, n_in_row=n_in_row)
        if (game.size, game.rule_code) != (self._size, self._rule):
            self._size, self._rule, self._workspace = game.size, game.rule_code, None
        w = self.workspace
        clear_table(w)
        w["table_mask"] = w["history"][:] = w["counter_moves"][:] = 0
        w["tuning"] = tuple(self.tuning)

    def think(self, board: Array, to_play: int, mask: Array, limits: Limits, seed: int | None = None) -> SearchResult:
        """Search until a limit, `stop`, a forced result or 60 plies. Without `seconds` the result is reproducible."""
        from griddojo_agents.baselines.gomoku.search.deepening import deepen

        started, size = time.monotonic(), self._size
        w = self._size_table(limits)
        stones, offered = as_board(board, (size, size), WHITE, BLACK), as_int8("the mask", mask, 0, 1)
        if offered.shape != stones.shape or not (offered := (offered != 0) & (stones == EMPTY)).any():
            raise InputError(f"The mask must have {size * size} entries, and offer an empty cell.")
        if not check_int("to_play", to_play, WHITE, BLACK):
            raise InputError("to_play must be 1 for Black or -1 for White, not 0.")
        load(w, stones, int(to_play))
        w["root_noise"].reshape(-1, STRIDE)[:size, :size] = self._root_noise(stones, seed)
        w["nodes"], w["node_limit"], w["stop"][0] = 0, limits.nodes or UNLIMITED, False
        max_depth, line = min(limits.depth or MAX_DEPTH, MAX_DEPTH), np.empty(MAX_PLY, np.uint16)
        if limits.seconds is None and w["node_limit"] <= _BRIEF_NODES and self._callback is None:
            length, score, depth = deepen(w, offered, max_depth, line)
        else:
            seconds = None if limits.seconds is None else limits.seconds - (time.monotonic() - started)
            length, score, depth = run_stoppably(lambda: deepen(w, offered, max_depth, line), w["stop"], seconds)
        if self._callback is not None:
            self._callback.check(w)
        actions = tuple(action_of(cell, size) for cell in line[:length].tolist())
        return SearchResult(actions, value_of(score) if depth else None, score, depth, int(w["nodes"]))

    def stop(self) -> None:
        """End the `think` that is running. A later one is not affected."""
        if (w := self._workspace) is not None:
            w["stop"][0] = True

    def _new_workspace(self) -> Workspace:
        from griddojo_agents.baselines.gomoku.search.deepening import deepen

        w, empty = new_workspace(self._size, self._rule), np.zeros(self._size**2, np.int8)
        install(w, self._weights or shipped_weights())
        w["node_limit"] = UNLIMITED
        load(w, empty, BLACK)
        deepen(w, empty == EMPTY, 1, np.empty(MAX_PLY, np.uint16))  # loads the kernels now, and not on some move's time
        clear_table(w)
        w["tuning"] = tuple(self.tuning)
        if self._evaluation is not None:
            self._callback = self._callback or Callback(self._evaluation)
            w["evaluation_address"] = self._callback.address
        return w

    def _size_table(self, limits: Limits) -> Workspace:
        """The workspace, with a table as large as `memory` allows, or else as the search can fill.

        The size decides which entries collide, so the levels' games depend on this formula.
        """
        if limits.memory is None:
            timed = UNLIMITED if limits.seconds is None else limits.seconds * _TABLE_NODES_PER_SECOND
            entries = 2 ** int(2 * min(limits.nodes or UNLIMITED, timed) + _MIN_TABLE_ENTRIES).bit_length()
            entries = max(entries, int(self.workspace["table_mask"]) + 1)
        else:
            entries = 2 ** max(limits.memory // _ENTRY_BYTES, _MIN_TABLE_ENTRIES).bit_length() // 2
            if entries < self._touched_entries:  # only a new workspace gives the memory back
                self._workspace = None
        w, entries = self.workspace, min(entries, MAX_TABLE_ENTRIES)
        w["table_mask"], self._touched_entries = entries - 1, max(self._touched_entries, entries)
        return w

    def _root_noise(self, stones: Array, seed: int | None) -> Array | int:
        most = max(self._noise, _OPENING_NOISE if np.count_nonzero(stones) < _OPENING_STONES else 0)
        if seed is None or not most:
            return 0
        return np.random.PCG64(check_int("seed", seed, 0)).random_raw((self._size, self._size)) % (most + 1)
