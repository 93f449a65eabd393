"""Our brain for the Gomocup protocol: any `Engine` as a program for Piskvork, c-gomoku-cli and their like."""

import math
import re
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import psutil

from griddojo.core.arrays import Array
from griddojo.core.errors import GriddojoError, InputError, check_int
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, N_IN_ROW, WHITE, is_forbidden
from griddojo_agents.agent.swap2 import PLACEMENTS
from griddojo_agents.baselines.gomoku.gomocup.guest import AgentEngine
from griddojo_agents.baselines.gomoku.gomocup.protocol import RULE_CODES, read_lines
from griddojo_agents.baselines.gomoku.interface import Engine, Limits, ask_engine, check_engine, start_engine
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine
from griddojo_agents.baselines.gomoku.swap2 import swap2_reply

_OWN, _OTHER = 1, -1
_MOVES_TO_BUDGET = 16  # a move may take this fraction of what is left of a match's time
_MARGIN_MS = 6  # for the pipes, the manager, and all of a move but its search
_MARGIN_BYTES = 8 * 2**20  # for a search's thread and stack
_NUMBERS = re.compile(r"\s*,\s*|\s+")
_UNPLAYED_RULES = {2: "a continuous game, which is not played here", 8: "Caro, which is not played here"}


def serve_gomocup(engine: Engine, *, name: str | None = None, version: str = "1") -> None:
    """Speak the Gomocup protocol for `engine` on standard input and output, until END or the end of the input.

    `name` and `version` are the answer to ABOUT. The name is that of the engine's class by default. What the engine
    prints goes to standard error.
    """
    stdin: Any = sys.stdin.buffer
    about = f'name="{name or type(engine).__name__}", version="{version}"'
    manager = sys.stdout
    with redirect_stdout(sys.stderr):
        for reply in Brain(engine, read_lines(stdin), about).replies():
            print(reply, file=manager, flush=True)


class Brain:
    """Turns a manager's lines into replies. `about` is its answer to ABOUT."""

    def __init__(self, engine: Engine, lines: Iterator[str], about: str) -> None:
        self._engine, self._lines, self._about = check_engine(engine), lines, about
        self._info = {"timeout_turn": 5000, "rule": 0, "max_memory": 0}
        self._board = np.zeros((0, 0), np.int8)
        self._spent = 0.0  # milliseconds, since the game began or the manager last said what is left
        self._prepared = 0, ""  # the size and rule that the engine is ready for
        self._resting_bytes = 0  # the whole process, before the engine has searched
        self._warning, self._seeds = "", np.random.default_rng()

    def replies(self) -> Iterator[str]:
        """Each line to send, as soon as it is due."""
        for line in self._lines:
            command, argument = _first_word(line)
            if command == "END":
                return
            warned = self._warning
            try:
                reply = self._obey(command, argument) if command else None
            except GriddojoError as error:
                reply = " ".join(["ERROR", *str(error).split()])
            if self._warning != warned:
                yield f"MESSAGE {self._warning}"
            if reply:
                yield reply

    def _obey(self, command: str, argument: str) -> str | None:
        if command == "ABOUT":
            return self._about
        if command == "INFO":
            self._note(*_first_word(argument))
            return None
        if command in ("START", "RESTART"):
            size = _size(argument) if command == "START" else len(self._started_board())
            self._board, self._spent = np.zeros((size, size), np.int8), 0
            self._new_game()
            return "OK"
        if command == "TAKEBACK":
            self._board[_cell(self._started_board(), *_numbers(argument, 2), occupied=True)] = EMPTY
            return "OK"
        if command == "BOARD":
            listed = self._read_list()
            return None if listed is None else self._move(_set_up(len(self._started_board()), listed))
        if command == "SWAP2BOARD":
            listed = self._read_list()
            return None if listed is None else self._swap2(listed)
        if command not in ("BEGIN", "TURN"):
            return f"UNKNOWN {command[:40]!a}"
        board = self._started_board().copy()
        if command == "TURN":
            board[_cell(board, *_numbers(argument, 2))] = _OTHER
        return self._move(board)

    def _note(self, key: str, value: str) -> None:
        """INFO is never answered, so a rule that is not played is refused by the commands after it."""
        if re.fullmatch(r"-?[0-9]{1,18}", value):
            self._info[key.lower()] = int(value)
            if key == "TIME_LEFT":
                self._spent = 0
            if key == "RULE" and self._board.size and not _unplayed(int(value)):
                self._prepare()

    def _read_list(self) -> list[str] | None:
        """The lines up to DONE, or None if the input ends first."""
        listed: list[str] = []
        for line in map(str.strip, self._lines):
            if line.upper() == "DONE":
                return listed
            if line and len(listed) <= MAX_SIZE**2:  # a longer list is sure to be faulty
                listed.append(line)
        return None

    def _swap2(self, listed: list[str]) -> str:
        """SWAP takes Black, one stone takes White, and more stones leave the choice of colour to the opponent."""
        started, board, rule = time.monotonic(), np.zeros_like(self._started_board()), self._prepare()
        if len(listed) not in PLACEMENTS:
            raise InputError(f"SWAP2BOARD lists 0, 3 or 5 stones, not {len(listed)}.")
        size, moves = len(board), []
        for ply, stone in enumerate(_swap2_stones(listed)):
            row, col = _cell(board, *stone)
            board[row, col] = WHITE if ply % 2 else BLACK
            moves.append(row * size + col)
        limits = self._limits(started, 0.5 if moves else 1)  # White's move may have to follow
        engine, game, reply = self._engine, Gomoku(size=size, rule=rule), None
        if isinstance(engine, AgentEngine) and not (reply := engine.swap2(moves, limits)):
            start_engine(engine := SearchEngine(), game)  # which stands in, as it does in a tournament
        reply = reply or swap2_reply(engine, game, moves, limits, self._seed())
        if reply == "white":
            return self._move(-board, started)
        stones = () if isinstance(reply, str) else reply
        for ply, cell in enumerate(stones, len(moves)):
            board.flat[cell] = WHITE if ply % 2 else BLACK
        # White is to move. So if a TURN comes next, ours are Black's, and otherwise the manager sends the whole BOARD.
        self._board, self._spent = board, self._spent + 1000 * (time.monotonic() - started)
        return " ".join(f"{cell % size},{cell // size}" for cell in stones) or "SWAP"

    def _move(self, board: Array, started: float | None = None) -> str:
        """Play on this board, which then becomes the game's. A refused command thus changes nothing."""
        started, size, rule = started or time.monotonic(), len(board), self._prepare()
        colour = BLACK if board.sum() >= 0 else WHITE  # the protocol does not say, so the side with fewer is White
        if rule == "renju" and board.sum() not in (0, -1):
            raise InputError("These stones were not placed in turn, so they do not tell my colour, which Renju needs.")
        stones, mask = board * colour, board == EMPTY
        if rule == "renju" and colour == BLACK:
            mask[mask] = [not is_forbidden(stones, row, col) for row, col in np.argwhere(mask).tolist()]
        if not mask.any():
            self._board = board
            raise InputError("No move is left.")
        row = col = size // 2
        if board.any() or isinstance(self._engine, AgentEngine):
            found = ask_engine(self._engine, stones, colour, mask.ravel(), self._limits(started), self._seed())
            row, col = divmod(found.line[0], size)
        board[row, col] = _OWN
        self._board, self._spent = board, self._spent + 1000 * (time.monotonic() - started)
        return f"{col},{row}"

    def _limits(self, started: float, share: float = 1) -> Limits:
        seconds = max(0, (self._milliseconds() - _MARGIN_MS) / 1000 - (time.monotonic() - started))
        return Limits(seconds=share * seconds, memory=self._spare_bytes())

    def _seed(self) -> int:
        return int(self._seeds.integers(2**63))

    def _milliseconds(self) -> float:
        if self._info.get("timeout_match") == 0:  # no limit, whatever `time_left` says
            return self._info["timeout_turn"]
        left = self._info.get("time_left", self._info.get("timeout_match", math.inf)) - self._spent
        return min(self._info["timeout_turn"], left / _MOVES_TO_BUDGET)

    def _spare_bytes(self) -> int | None:
        """What `max_memory`, which is for the whole process, leaves for the search."""
        if (limit := self._info["max_memory"]) <= 0:
            return None
        if limit < self._resting_bytes:
            self._warning = f"This program takes {self._resting_bytes >> 20} MB, and cannot keep to {limit >> 20} MB."
        return max(0, limit - self._resting_bytes - _MARGIN_BYTES)

    def _rule(self) -> str:
        """The rule is a set of bits, of which Renju's wins."""
        if unplayed := _unplayed(code := self._info["rule"]):
            raise InputError(f"Rule {code} is {unplayed}. Choose 0 for freestyle, 1 for exactly five or 4 for Renju.")
        return [name for name, bit in RULE_CODES.items() if code & bit == bit][-1]

    def _prepare(self) -> str:
        """Have the engine ready for the board and the rule, which is returned."""
        if self._prepared != (len(self._board), self._rule()):
            self._new_game()
        return self._prepared[1]

    def _new_game(self) -> None:
        game = len(self._board), self._rule()
        self._engine.new_game(*game)
        if game != self._prepared:
            if game[1] == "renju":
                is_forbidden(np.zeros_like(self._board), 0, 0)  # loads the kernel before any clock runs
            self._prepared, self._resting_bytes = game, psutil.Process().memory_info().rss

    def _started_board(self) -> Array:
        if not self._board.size:
            raise InputError("Send START first.")
        return self._board


def _unplayed(rule: int) -> str:
    """Why a rule is refused, or nothing."""
    rest = rule & ~sum(RULE_CODES.values())
    return _UNPLAYED_RULES.get(rest, "not played here") if rest else ""


def _size(argument: str) -> int:
    """Some managers send both sides, as in `START 15 15`."""
    sides = _numbers(argument, min(2, len(_NUMBERS.split(argument))))
    if sides[0] != sides[-1]:
        raise InputError(f"The board must be square, not {sides[0]}x{sides[1]}.")
    return check_int("The size", sides[0], N_IN_ROW, MAX_SIZE)


def _set_up(size: int, listed: list[str]) -> Array:
    board = np.zeros((size, size), np.int8)
    for col, row, owner in (_numbers(line, 3) for line in listed):
        board[_cell(board, col, row)] = _OWN if check_int("A stone's owner", owner, 1, 2) == 1 else _OTHER
    return board


def _swap2_stones(listed: list[str]) -> list[list[int]]:
    """Each `x,y` in the order of play. With owners, as in `x,y,f`, any order will do: Black has one stone more."""
    if not listed or len(_NUMBERS.split(listed[0])) != 3:
        return [_numbers(line, 2) for line in listed]
    stones = [_numbers(line, 3) for line in listed]
    white, black = sorted(([stone[:2] for stone in stones if stone[2] == owner] for owner in (1, 2)), key=len)
    if (len(white), len(black)) != (len(stones) // 2, len(stones) // 2 + 1):
        raise InputError("In SWAP2BOARD each stone's owner is 1 or 2, and one of them has one stone more.")
    return [(black, white)[ply % 2][ply // 2] for ply in range(len(stones))]


def _cell(board: Array, col: int, row: int, *, occupied: bool = False) -> tuple[int, int]:
    cell = check_int("y", row, 0, len(board) - 1), check_int("x", col, 0, len(board) - 1)
    if bool(board[cell]) != occupied:
        raise InputError(f"{col},{row} is {'empty' if occupied else 'occupied'}.")
    return cell


def _first_word(text: str) -> tuple[str, str]:
    """In upper case, and the rest."""
    word, rest, *_ = *text.strip().split(None, 1), "", ""
    return word.upper(), rest


def _numbers(text: str, count: int) -> list[int]:
    words = _NUMBERS.split(text)
    if len(words) != count or not all(re.fullmatch(r"-?[0-9]{1,9}", word) for word in words):
        raise InputError(f"Expected {count} {'number' if count == 1 else 'numbers'}, not {text[:40]!a}.")
    return [int(word) for word in words]
