"""Keeps torch on one thread while a network plays.

torch starts a thread a core, and they spin while they wait for each other. If another program holds one of those
cores, each small operation waits for a time slice there, and a move takes many times as long.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from griddojo.core.arrays import Array
from griddojo_agents.learning.policy import Predict


class _OneThread:
    """torch hands its latest setting to each new thread, so overlapping blocks must all restore the user's own."""

    def __init__(self) -> None:
        self._lock, self._blocks, self._users_setting = threading.Lock(), 0, 1

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            setting = torch.get_num_threads()
            self._users_setting = self._users_setting if self._blocks else setting
            self._blocks += 1
            if setting != 1:
                torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._blocks -= 1
                if self._users_setting != 1:
                    torch.set_num_threads(self._users_setting)


#: `with one_thread():` runs torch on the calling thread alone, and puts the user's setting back afterwards.
one_thread = _OneThread()


@dataclass(frozen=True)
class OnOneThread:
    """A `predict` that runs torch on one thread."""

    predict: Predict

    def __call__(self, observations: Array, masks: Array) -> tuple[Any, Any]:
        with one_thread():
            return self.predict(observations, masks)
