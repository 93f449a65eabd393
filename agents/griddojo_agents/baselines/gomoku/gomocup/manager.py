"""Our manager for the Gomocup protocol: any engine that speaks it, as an agent."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import ForfeitError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import Message, check_number
from griddojo.core.game import Game
from griddojo.core.observations import as_batch
from griddojo.core.planning import checked_observations
from griddojo.files.paths import user_path
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import WHITE
from griddojo_agents.agent.swap2 import Reply
from griddojo_agents.baselines.gomoku.gomocup.move_order import MoveOrders
from griddojo_agents.baselines.gomoku.gomocup.process import EngineProcess, NoAnswerError
from griddojo_agents.baselines.gomoku.gomocup.protocol import RULE_CODES

_START_SECONDS = 120  # some engines load large networks, and ours may have to compile
_RESTART_SECONDS = 5  # on top of the grace
_ECHO_SECONDS = 0.25  # how long an answer that may never come is waited for
_SWAP2_FORMS = "{x},{y}", "{x},{y},{f}"  # a stone as the protocol's text has it, and as Rapfi wants it
_NO_MATCH_CLOCK = f"INFO time_left {2**31 - 1}"

_READY = re.compile(r"(OK)\b.*|UNKNOWN.*", re.IGNORECASE)
_ANYTHING = re.compile(r".*")
_CELL = r"(?P<x>-?[0-9]{1,9})\s*,\s*(?P<y>-?[0-9]{1,9})"
_MOVE = re.compile(rf"(?P<suggested>SUGGEST\s+)?{_CELL}", re.IGNORECASE)
_SWAP2_REPLY = re.compile(r"(?P<refusal>UNKNOWN|ERROR).*|SWAP|(-?[0-9]{1,9}\s*,\s*-?[0-9]{1,9}\s*){1,3}", re.IGNORECASE)


class GomocupAgent:
    """`gomocup:PATH`. The engine gets `ms` a move, and forfeits if it takes `grace` seconds longer.

    After a forfeit its process is ended, and a new one is started for the next move.
    """

    def __init__(self, game: Game, path: str, *, ms: float = 1000, grace: float = 2) -> None:
        if not isinstance(game, Gomoku):
            raise InputError(f"A Gomocup engine plays Gomoku, not {game.name}.")
        game.require_five(Message("The Gomocup protocol"))
        given = user_path(path)
        if (found := shutil.which(given.absolute()) or shutil.which(path)) is None:
            raise InputError("{path!r} is not an executable file. Give the path of a pbrain program.", path=path)
        self.game, self._path = game, Path(found).absolute()
        self._ms, self._grace = round(check_number("ms", ms, 0, 86_400_000)), check_number("grace", grace, 0)
        self._orders = MoveOrders(game.size, game.rule)
        self._process: EngineProcess | None = None
        self._known: Array | None = None  # the board as the engine has it, 1 for its own; None before its first move
        self._is_used, self._can_restart = False, True
        self._swap2_forms: tuple[str, ...] = _SWAP2_FORMS  # those that it has not refused
        self._unanswered_play: tuple[int, int] | None = None
        try:
            self._start()
        except ForfeitError as error:
            self.close()
            raise InputError(
                "The engine {path} {fault}, when asked to start a {size}x{size} game.",
                path=path,
                fault=error,
                size=game.size,
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_process": None, "_known": None}

    def reset(self, seed: int | None = None) -> None:
        """Start a game. The engine is told with its next move."""
        self._known = None

    def note_opening(self, moves: Sequence[int]) -> None:
        """Learn the order of a game's opening moves, which no observation shows, so as to send them in that order."""
        self._orders.note_opening(moves)

    def act(self, observation: Array, action_mask: Array) -> int:
        """The engine's move. Raises ForfeitError if it crashes, is late, or answers with no legal move."""
        boards, colours = self.game.relative_boards(checked_observations(as_batch(observation), self.game))
        stones, colour = boards[0].astype(np.int8), int(colours[0])
        if self.game.rule == "renju" and stones.sum() != -(colour == WHITE):
            raise InputError(
                "The Gomocup protocol tells an engine its colour only by the number of stones, "
                "so it cannot play a Renju position with setup stones or passes."
            )
        moves = self._orders.moves_to(stones * colour, colour)
        with self._closing_on_faults():
            action = self._get_move(stones, moves, action_mask)
        stones[action] = 1
        self._known = stones
        self._orders.note(stones * colour, [*moves, action])
        return action

    def swap2(self, moves: Sequence[int]) -> Reply | None:
        """The engine's answer to SWAP2BOARD, or None if it refuses that command in each form.

        An engine takes White by making a move. That move is asked for again, once the colours are settled.
        """
        size = self.game.size
        with self._closing_on_faults():
            while self._swap2_forms:
                process = self._process or self._start()
                process = self._restart(process) if self._is_used else process
                self._is_used, self._known, form = True, None, self._swap2_forms[0]
                # White is to move, so the engine is told that White's stones are its own.
                listed = [form.format(x=cell % size, y=cell // size, f=2 - ply % 2) for ply, cell in enumerate(moves)]
                process.send([*self._settings(), _NO_MATCH_CLOCK, "SWAP2BOARD", *listed, "DONE"])
                answer = process.listen(_SWAP2_REPLY, self._ms / 1000 + self._grace)
                if not answer["refusal"]:
                    cells = [_action(match, size) for match in re.finditer(_CELL, answer[0])]
                    return ("black", "white")[len(cells)] if len(cells) < 2 else tuple(cells)
                may_be_the_form = moves and answer["refusal"].upper() == "ERROR"
                self._swap2_forms = self._swap2_forms[1:] if may_be_the_form else ()
                self._recover(process)
        return None

    def close(self) -> None:
        """End the engine's processes. A later move starts it again."""
        if self._process is not None:
            self._process.stop()
        self._process = self._known = None

    @contextmanager
    def _closing_on_faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, ForfeitError):
                raise ForfeitError("{engine} {fault}.", engine=self._path.name, fault=error) from None
            raise

    def _start(self) -> EngineProcess:
        try:
            process = self._process = EngineProcess(self._path)
        except OSError as error:
            raise ForfeitError("could not be run ({cause})", cause=Message(error.strerror)) from None
        self._is_used = False
        process.send([f"START {self.game.size}"])
        if not (answer := process.listen(_READY, _START_SECONDS))[1]:
            raise ForfeitError("answered {line!r}", line=answer[0])
        return process

    def _restart(self, process: EngineProcess) -> EngineProcess:
        """An engine that refuses RESTART, ignores it, or has exited since its last game is started afresh."""
        if self._can_restart:
            process.send(["RESTART"])
            try:
                if process.listen(_READY, self._grace + _RESTART_SECONDS)[1]:
                    return process
            except ForfeitError:
                if self._process is None:  # it was closed meanwhile, from another thread
                    raise
        self._can_restart = False
        self.close()
        return self._start()

    def _recover(self, process: EngineProcess) -> None:
        """After a refusal an engine may refuse each further line, or answer after all. RESTART's OK comes after that.

        Starting the program again would do too, but loading a network can take longer than a move may.
        """
        process.send(["RESTART"])
        deadline = time.monotonic() + _ECHO_SECONDS
        with suppress(ForfeitError):
            while (left := deadline - time.monotonic()) > 0:
                if process.listen(_ANYTHING, left)[0].upper().startswith("OK"):
                    self._is_used = False
                    return
        if self._process is None:
            raise ForfeitError("was closed")  # meanwhile, from another thread
        self.close()

    def _get_move(self, stones: Array, moves: list[int], mask: Array) -> int:
        process, size = self._process or self._start(), self.game.size
        changed = [] if self._known is None else np.flatnonzero(stones != self._known).tolist()
        if self._known is not None and [(self._known[cell], stones[cell]) for cell in changed] == [(0, -1)]:
            lines = [f"TURN {changed[0] % size},{changed[0] // size}"]
        else:
            process = self._restart(process) if self._is_used else process
            self._unanswered_play = None
            listed = [f"{cell % size},{cell // size},{1 if stones[cell] > 0 else 2}" for cell in moves]
            lines = [*self._settings(), *(["BOARD", *listed, "DONE"] if moves else ["BEGIN"])]
        self._is_used = True
        process.send([_NO_MATCH_CLOCK, *lines])
        answer = process.listen(_MOVE, seconds := self._ms / 1000 + self._grace)
        if _cell(answer) == self._unanswered_play:  # only the late answer to the last PLAY
            answer = process.listen(_MOVE, seconds)
        if not mask[action := _action(answer, size)]:
            raise ForfeitError("played {move}, which is illegal", move=self.game.format_moves([action]))
        if answer["suggested"]:
            self._confirm(process, *_cell(answer))
        return action

    def _confirm(self, process: EngineProcess, col: int, row: int) -> None:
        """After SUGGEST an engine waits for PLAY. It should repeat the move then, but the game goes on without that."""
        process.send([f"PLAY {col},{row}"])
        try:
            answer = process.listen(_MOVE, _ECHO_SECONDS)
        except NoAnswerError:
            self._unanswered_play = col, row
        else:
            if _cell(answer) != (col, row):
                raise ForfeitError("answered {line!r} to PLAY {col},{row}", line=answer[0], col=col, row=row)

    def _settings(self) -> list[str]:
        return [f"INFO timeout_turn {self._ms}", "INFO timeout_match 0", f"INFO rule {RULE_CODES[self.game.rule]}"]


def _cell(answer: re.Match[str]) -> tuple[int, int]:
    return int(answer["x"]), int(answer["y"])


def _action(answer: re.Match[str], size: int) -> int:
    col, row = _cell(answer)
    if not (0 <= row < size and 0 <= col < size):
        raise ForfeitError("played {col},{row}, which is off the board", col=col, row=row)
    return row * size + col
