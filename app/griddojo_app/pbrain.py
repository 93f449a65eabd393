"""`pbrain-griddojo`: the Gomoku engine behind the Gomocup protocol, for Piskvork, c-gomoku-cli and their like."""

import re
import sys
import time
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

import griddojo
from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.core.planning import from_observation, legal_mask
from griddojo.gomoku import Gomoku
from griddojo.gomoku.dynamics import BLACK_PLANE, OTHER_PLANE, OWN_PLANE, WHITE_PLANE
from griddojo.gomoku.rules import MAX_SIZE, MIN_SIZE
from griddojo_agents.baselines.gomoku.agent import TimedAgent
from griddojo_agents.baselines.gomoku.gomocup import RULE_CODES

OWN, OTHER = 1, 2

_MOVES_TO_BUDGET = 16  # a move may take this fraction of what is left of a match's time
_MARGIN_MS = 4  # for the pipes and the manager
_MAX_LINE = 4096
_NUMBERS = re.compile(r"\s*,\s*|\s+")


class Brain:
    """Turns the manager's lines into replies."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._info = {"timeout_turn": 5000, "rule": 0}
        self._board = np.zeros((0, 0), np.int8)
        self._spent = 0.0  # milliseconds, since the game began or the manager last said what is left
        self._agent: TimedAgent | None = None

    def replies(self) -> Iterator[str]:
        for line in self._lines:
            command, _, argument = line.strip().partition(" ")
            if command.upper() == "END":
                return
            try:
                reply = self._obey(command.upper(), argument.strip()) if command else None
            except InputError as error:
                reply = f"ERROR {error}"
            if reply:
                yield reply

    def _obey(self, command: str, argument: str) -> str | None:
        if command == "ABOUT":
            return f'name="griddojo", version="{griddojo.__version__}"'
        if command == "INFO":
            self._note(*argument.lower().partition(" ")[::2])
            return None
        if command in ("START", "RESTART"):
            size = _numbers(argument, 1)[0] if command == "START" else len(self._started_board())
            self._board = np.zeros((check_int("The size", size, MIN_SIZE, MAX_SIZE),) * 2, np.int8)
            self._ready_agent().reset()
            self._spent = 0
            return "OK"
        if command == "TAKEBACK":
            self._board[self._cell(*_numbers(argument, 2), occupied=True)] = 0
            return "OK"
        if command == "TURN":
            self._board[self._cell(*_numbers(argument, 2))] = OTHER
        elif command == "BOARD":
            if not self._read_board():
                return None
        elif command != "BEGIN":
            return f"UNKNOWN {command[:40]!a}"
        return self._move()

    def _note(self, key: str, value: str) -> None:
        if re.fullmatch(r"-?[0-9]{1,18}", value.strip()):
            self._info[key] = int(value)
            if key == "time_left":
                self._spent = 0
            if key == "rule" and self._board.size:
                self._ready_agent()

    def _read_board(self) -> bool:
        """Returns False if the input ends first. A faulty list is read to its end, and changes nothing."""
        listed: list[str] = []
        for line in self._lines:
            if line.strip().upper() == "DONE":
                break
            if line.strip() and len(listed) <= MAX_SIZE**2:  # a longer list is sure to be faulty
                listed.append(line.strip())
        else:
            return False
        before, self._board = self._started_board(), np.zeros_like(self._board)
        try:
            for col, row, owner in (_numbers(line, 3) for line in listed):
                self._board[self._cell(col, row)] = check_int("A stone's owner", owner, OWN, OTHER)
        except InputError:
            self._board = before
            raise
        return True

    def _move(self) -> str:
        started, board, agent = time.monotonic(), self._started_board(), self._ready_agent()
        planes = np.zeros((1, 4, *board.shape), np.int8)
        planes[0, OWN_PLANE], planes[0, OTHER_PLANE] = board == OWN, board == OTHER
        planes[0, BLACK_PLANE if np.sum(board == OWN) >= np.sum(board == OTHER) else WHITE_PLANE] = 1
        mask = legal_mask(from_observation(planes, agent.game))[0] & (board.ravel() == 0)
        if not mask.any():
            raise InputError("No move is left.")
        agent.seconds = max(0, self._milliseconds() - _MARGIN_MS) / 1000 - (time.monotonic() - started)
        row, col = divmod(agent.act(planes[0], mask), len(board))
        board[row, col] = OWN
        self._spent += 1000 * (time.monotonic() - started)
        return f"{col},{row}"

    def _milliseconds(self) -> float:
        if self._info.get("timeout_match") == 0:  # no limit, whatever `time_left` says
            return self._info["timeout_turn"]
        left = self._info.get("time_left", self._info.get("timeout_match", np.inf)) - self._spent
        return min(self._info["timeout_turn"], left / _MOVES_TO_BUDGET)

    def _ready_agent(self) -> TimedAgent:
        """The rule is a set of flags, of which Renju's wins."""
        flagged = [name for name, code in RULE_CODES.items() if self._info["rule"] & code]
        game = Gomoku(size=len(self._board), rule=flagged[-1] if flagged else "freestyle")
        if self._agent is None or self._agent.game != game:
            self._agent = TimedAgent(game, None)
            legal_mask(from_observation(np.zeros((1, *game.shape)), game))  # loads these kernels before any clock runs
        return self._agent

    def _started_board(self) -> np.ndarray:
        if not self._board.size:
            raise InputError("Send START first.")
        return self._board

    def _cell(self, col: int, row: int, *, occupied: bool = False) -> tuple[int, int]:
        last = len(self._started_board()) - 1
        cell = check_int("y", row, 0, last), check_int("x", col, 0, last)
        if bool(self._board[cell]) != occupied:
            raise InputError(f"{col},{row} is {'empty' if occupied else 'occupied'}.")
        return cell


def _numbers(text: str, count: int) -> list[int]:
    words = _NUMBERS.split(text)
    if len(words) != count or not all(re.fullmatch(r"-?[0-9]{1,9}", word) for word in words):
        raise InputError(f"Expected {count} numbers, not {text[:40]!a}.")
    return [int(word) for word in words]


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """Of a line that is longer than any command, only the start."""
    while start := stream.readline(_MAX_LINE):
        part = start
        while len(part) == _MAX_LINE and not part.endswith(b"\n"):
            part = stream.readline(_MAX_LINE)
        yield start.decode("utf-8-sig", "replace")


def main() -> None:
    try:
        for reply in Brain(read_lines(sys.stdin.buffer)).replies():
            print(reply, flush=True)
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
