"""Any engine that speaks the Gomocup protocol, as an agent."""

import itertools
import os
import queue
import re
import shutil
import signal
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from griddojo import ForfeitError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_number
from griddojo.core.game import Game, as_batch
from griddojo.core.paths import user_path
from griddojo.gomoku import Gomoku, format_moves

RULE_CODES = {"freestyle": 0, "standard": 1, "renju": 4}

_START_SECONDS = 120  # some engines load large networks, and ours may have to compile
_PAUSE_SECONDS = 0.005  # some engines drop a command that comes at the instant of their move
_MAX_LINE, _MAX_WAITING_LINES = 4096, 1000
_MOVE = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})")
_ANSWER = re.compile(r"OK|ERROR|UNKNOWN|-?\d", re.IGNORECASE)


class _Process:
    """A running engine. It has a process group of its own, so that whatever it starts ends with it."""

    def __init__(self, path: Path) -> None:
        self._popen = subprocess.Popen(
            [path],
            cwd=path.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=_read_answers, args=(self._popen.stdout, self._answers), daemon=True).start()
        self.stop = weakref.finalize(self, _stop, self._popen, os.getpid())

    def ask(self, lines: list[str], seconds: float) -> str:
        assert self._popen.stdin is not None
        with suppress(OSError):  # the end of its output tells of a crash
            self._popen.stdin.write("".join(f"{line}\r\n" for line in lines).encode())
            self._popen.stdin.flush()
        return self.listen(seconds)

    def listen(self, seconds: float) -> str:
        try:
            answer = self._answers.get(timeout=max(0, seconds))
        except queue.Empty:
            raise ForfeitError("did not answer in time") from None
        if answer is None:
            self.stop()
            raise ForfeitError(f"exited with status {self._popen.returncode}")
        return answer


def _read_answers(output: IO[bytes], answers: "queue.SimpleQueue[str | None]") -> None:
    """Messages, debug lines and banners are dropped here, whatever bytes they hold."""
    with output:
        while line := output.readline(_MAX_LINE):
            if _ANSWER.match(text := line.decode("ascii", "replace").strip()) and answers.qsize() < _MAX_WAITING_LINES:
                answers.put(text)
    answers.put(None)


def _stop(popen: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner or popen.stdin is None:  # a forked child must leave its parent's engine alone
        return
    with suppress(OSError), popen.stdin:
        popen.stdin.write(b"END\r\n")
    with suppress(subprocess.TimeoutExpired):
        popen.wait(0.3)
    with suppress(OSError):
        os.killpg(popen.pid, signal.SIGKILL) if hasattr(os, "killpg") else popen.kill()
    popen.wait()


class GomocupAgent:
    """`gomocup:PATH`. The engine gets `ms` a move, and forfeits if it takes `grace` seconds longer.

    After a forfeit its process is ended, and a new one is started for the next move.
    """

    def __init__(self, game: Game, path: str, *, ms: float = 1000, grace: float = 2) -> None:
        if not isinstance(game, Gomoku):
            raise InputError(f"A Gomocup engine plays Gomoku, not {game.name}.")
        given = user_path(path)
        if (found := shutil.which(given.absolute()) or shutil.which(path)) is None:
            raise InputError(f"{path!r} is not an executable file. Give the path of a pbrain program.")
        self.game, self._path = game, Path(found).absolute()
        self._ms, self._grace = round(check_number("ms", ms, 0, 86_400_000)), check_number("grace", grace, 0)
        self._process: _Process | None = None
        self._known: Array | None = None  # the board as the engine has it; None before its first move
        self._is_used = False
        try:
            self._start()
        except ForfeitError as error:
            self.close()
            raise InputError(
                f"The engine {path} {error}, when asked to start a {game.size}x{game.size} game."
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_process": None, "_known": None}

    def reset(self, seed: int | None = None) -> None:
        self._known = None

    def act(self, observation: Array, action_mask: Array) -> int:
        stones = self.game.relative_boards(self.game.check_observations(as_batch(observation)))[0][0].copy()
        try:
            action = self._get_move(stones, action_mask)
        except BaseException as error:
            self.close()
            if isinstance(error, ForfeitError):
                raise ForfeitError(f"{self._path.name} {error}.") from None
            raise
        stones[action] = 1
        self._known = stones
        return action

    def close(self) -> None:
        if self._process is not None:
            self._process.stop()
        self._process = self._known = None

    def _start(self) -> _Process:
        try:
            self._process, self._is_used = _Process(self._path), False
        except OSError as error:
            raise ForfeitError(f"could not be run ({error.strerror})") from None
        if (answer := self._process.ask([f"START {self.game.size}"], _START_SECONDS)).upper() != "OK":
            raise ForfeitError(f"answered {answer!r}")
        return self._process

    def _get_move(self, stones: Array, mask: Array) -> int:
        process, size = self._process or self._start(), self.game.size
        time.sleep(_PAUSE_SECONDS)
        changed = [] if self._known is None else np.flatnonzero(stones != self._known).tolist()
        if self._known is not None and [(self._known[cell], stones[cell]) for cell in changed] == [(0, -1)]:
            lines = [f"TURN {changed[0] % size},{changed[0] // size}"]
        else:
            if self._is_used and process.ask(["RESTART"], self._grace + 5).upper() != "OK":
                self.close()
                process = self._start()
            lines = [*self._settings(), *_board_lines(stones, size)]
        self._is_used = True
        answer = process.ask([f"INFO time_left {2**31 - 1}", *lines], self._ms / 1000 + self._grace)
        if not (move := _MOVE.fullmatch(answer)):
            raise ForfeitError(f"answered {answer!r} instead of a move")
        col, row = int(move[1]), int(move[2])
        if not (0 <= row < size and 0 <= col < size):
            raise ForfeitError(f"played {answer}, which is off the board")
        if not mask[row * size + col]:
            raise ForfeitError(f"played {format_moves([row * size + col], size)}, which is illegal")
        return row * size + col

    def _settings(self) -> list[str]:
        return [f"INFO timeout_turn {self._ms}", "INFO timeout_match 0", f"INFO rule {RULE_CODES[self.game.rule]}"]


def _board_lines(stones: Array, size: int) -> list[str]:
    """Stones alternate and end with the opponent's, since some engines go by their order alone."""
    if not stones.any():
        return ["BEGIN"]
    turns = itertools.zip_longest(np.flatnonzero(stones < 0), np.flatnonzero(stones > 0))
    cells = [cell for turn in turns for cell in turn if cell is not None][::-1]
    return ["BOARD", *(f"{cell % size},{cell // size},{1 if stones[cell] > 0 else 2}" for cell in cells), "DONE"]
