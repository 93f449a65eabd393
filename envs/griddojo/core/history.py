"""The moves that a batch has played, from which each board's episode can be played again."""

from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, StepOutput


class History:
    """Every legal action since a reset of all boards, the opponents' too."""

    #: The boards as they were dealt or given, before any opponent's first move.
    start: State

    def begin(self, start: State) -> None:
        """Forget all moves, and start again from these boards."""
        self.start = start
        self._steps: list[tuple[Array, Array]] = []
        self._joined: Any = None

    def add(self, boards: Array, actions: Array, out: StepOutput) -> None:
        """Note one step's actions, except those that `out` reports as illegal."""
        is_move = (actions >= 0) & ~out.flags[IS_ILLEGAL]
        self._steps.append((boards[is_move], actions[is_move]))
        self._joined = None

    def moves(self, board: int) -> list[int]:
        """One board's actions so far, in order."""
        if not self._steps:
            return []
        if self._joined is None:
            self._joined = [np.concatenate(column) for column in zip(*self._steps, strict=True)]
        boards, actions = self._joined
        return actions[boards == board].tolist()
