"""Boards in play. The single env, the batched env, the SB3 adapter and evaluation are thin layers on this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from gymnasium.error import ResetNeeded

from griddojo.core.arrays import Array
from griddojo.core.errors import IllegalActionError, InputError, check_choice, check_int, check_names
from griddojo.core.game import Game
from griddojo.core.history import History
from griddojo.core.hooks import RUNNING
from griddojo.core.jit import pinned
from griddojo.core.rng import seed_words
from griddojo.core.state import State, clone, put, take
from griddojo.core.stepping import ILLEGAL_ACTION_MODES, REFUSE, RESTART, Episodes, StepConfig, StepOutput
from griddojo.core.threads import ThreadPool

MAX_STEPS = 2**30

T = TypeVar("T")


class Spectator(Protocol):
    """Watches the first board between the plies of one step: a window, or a recorder."""

    def show(self, state: State) -> None: ...

    def wait_for(self, thinker: Callable[[], T]) -> T: ...


def refusal(game: Game, action: int, where: str = "") -> InputError:
    """Why a kernel refused `action` on a running board."""
    if not 0 <= action < game.num_actions:
        return InputError(f"Action {action}{where} is outside the action space, 0 to {game.num_actions - 1}.")
    return IllegalActionError(f"Action {action}{where} is illegal here. Choose one that the mask offers.")


class Batch:
    """`size` boards of one game. `boards` arguments are contiguous int64 arrays of distinct board numbers."""

    #: The keyword arguments that belong to the batch and not to the game.
    option_names: tuple[str, ...] = ("max_steps", "illegal_action", "num_threads")

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        autoreset: bool = False,
        max_steps: int | None = None,
        illegal_action: str = "penalize",
        num_threads: int = 1,
    ) -> None:
        self.game, self.threads = game, ThreadPool(num_threads)
        self.size = check_int("num_envs", size, 1, game.most_boards)
        self.config = StepConfig(
            game.max_steps if max_steps is None else check_int("max_steps", max_steps, 1, MAX_STEPS),
            ILLEGAL_ACTION_MODES.index(check_choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)),
            RESTART if autoreset else REFUSE,
            game.observation == "planes",
            game.num_actions,
        )
        if self.size > 1:
            # Once glibc has seen a large block freed, it keeps that much at hand. Otherwise it hands each step's
            # arrays back to the system, and a third of the next step goes on page faults. No page is touched here.
            np.empty(30 * 2**20, np.uint8)
        self.all = np.arange(self.size)
        self.position = game.allocate(self.size)
        entropy = np.random.SeedSequence().generate_state(self.size, np.uint64)
        self.episodes = Episodes(entropy, np.zeros(self.size, np.int32), np.zeros(self.size, np.int8))
        self.spectator: Spectator | None = None
        self.history: History | None = None
        self.started = False
        self.difficulty: dict[str, Any] = {}
        self._rules = game.rules()
        self._step: Callable[..., int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "spectator": None, "_step": None}

    def set_difficulty(self, **difficulty: Any) -> None:
        check_names("difficulty setting", difficulty, self.game.dealing_fields)
        merged = {**self.difficulty, **difficulty}
        self._rules = self.game.rules(**merged)
        self.difficulty = merged

    def reset(
        self,
        boards: Array,
        seeds: Sequence[int | None] | None = None,
        starts: Sequence[Mapping[str, Any] | None] | None = None,
    ) -> StepOutput:
        """Start new episodes. `seeds` and `starts` have an entry for each of `boards`, or are None."""
        if not self.started and len(boards) < self.size:
            raise ResetNeeded("The first reset must include every board.")
        given = {i: self._start(start) for i, start in zip(boards, starts, strict=True) if start} if starts else {}
        seeded = {i: s for i, s in zip(boards, seeds, strict=True) if s is not None} if seeds else {}
        words = seed_words(seeded.values())
        before = (clone(self.position), clone(self.episodes)) if given else None
        if seeded:
            self.episodes.rng[list(seeded)] = words
        if given:
            for i, position in given.items():
                put(self.position, [i], position)
            self.game.kernels.begin(self._rules, self.position, self.episodes, np.array(list(given)), False)
        dealt = np.setdiff1d(boards, list(given)) if given else boards
        self.game.kernels.begin(self._rules, self.position, self.episodes, dealt, True)
        if self.history is not None:
            self.history.begin(self._snapshot(self.all))
        out = self._look(boards, self.game.new_output(len(boards)))
        self._respond(boards, out)
        if before and (self.episodes.status[boards] != RUNNING).any():
            self.position, self.episodes = before
            raise InputError("The opponent's first move ends the game from this start. Take the other colour.")
        self.started = True
        return out

    def step(self, boards: Array, actions: Array, out: StepOutput) -> None:
        """Play int64 `actions`, one for each of `boards`. If any is refused, none is played."""
        if not self.started:
            raise ResetNeeded("Call reset() before step().")
        row = self._play(False, boards, actions, out)
        if row >= 0:
            where = f" on board {boards[row]}" if self.size > 1 else ""
            if self.episodes.status[boards[row]] != RUNNING:
                raise ResetNeeded(f"The episode{where} is over. Call reset() before stepping again.")
            raise refusal(self.game, actions[row], where)
        self._respond(boards, out)

    def look(self, *, observation: bool = True) -> StepOutput:
        """Report on all boards as they stand."""
        self._require_start()
        return self._look(self.all, self.game.new_output(self.size, observation=observation))

    def masks(self) -> Array:
        return self.look(observation=False).mask.view(np.bool_)

    def get_state(self) -> State:
        self._require_start()
        return State.unchecked(self.game, clone(self.position), clone(self.episodes))

    def set_state(self, state: State, seeds: Sequence[int] | None = None) -> StepOutput:
        """Continue from `state`, which has one board for each of ours, or one for all."""
        if not isinstance(state, State):
            raise InputError(f"Expected a State from get_state, not {type(state).__name__}.")
        if not self.game.plays_like(state.game):
            raise InputError(f"The state belongs to {state.game}, but this env plays {self.game}.")
        if len(state) not in (1, self.size):
            raise InputError(f"The state has {len(state)} boards, but this env has {self.size}.")
        words = state.episodes.rng if seeds is None else seed_words(seeds)
        put(self.position, slice(None), state.position)
        put(self.episodes, slice(None), state.episodes._replace(rng=words))
        self._adopt()
        self.started = True
        out = self.look()
        self._respond(self.all, out)
        return out

    def close(self) -> None:
        self.threads.close()

    def _play(self, replying: bool, boards: Array, actions: Array, out: StepOutput) -> int:
        arguments = (self._rules, self.position, self.episodes, self.config, replying, boards, actions, out)
        if self._step is None:
            self._step = pinned(self.game.kernels.step, *arguments)
        if self.threads.shares(len(boards)):
            refused = self._play_shared(self._step, arguments[:-3], boards, actions, out)
        else:
            refused = self._step(*arguments)
        if self.history is not None and refused < 0:
            self.history.add(boards, actions, out)
        return refused

    def _play_shared(
        self, step: Callable[..., int], common: Any, boards: Array, actions: Array, out: StepOutput
    ) -> int:
        """All rows are validated before any thread plays, so that a refusal still changes nothing."""

        def play(rows: slice) -> None:
            part = StepOutput(out.observation[rows], out.mask[rows], out.reward[rows], out.flags[:, rows].copy())
            step(*common, boards[rows], actions[rows], part)
            out.flags[:, rows] = part.flags

        if (refused := self.game.kernels.validate(*common, boards, actions)) < 0:
            self.threads.map(play, len(boards))
        return refused

    def _respond(self, boards: Array, out: StepOutput) -> None:
        """Let an opponent move where it is to move, and bring `out` up to date."""

    def _adopt(self) -> None:
        """Fit a position from elsewhere to this batch's players."""

    def _snapshot(self, boards: Array) -> State:
        return State.unchecked(self.game, take(self.position, boards), take(self.episodes, boards))

    def _start(self, options: Mapping[str, Any]) -> Any:
        if not isinstance(options, Mapping):
            raise InputError(f"Reset options must be a dict such as {{'board': rows}}, not {options!r}.")
        check_names("reset option", options, self.game.start_keys)
        return self.game.start(options, self._rules)

    def _look(self, boards: Array, out: StepOutput) -> StepOutput:
        self.game.kernels.look(self._rules, self.position, self.episodes, self.config.planes, boards, out)
        return out

    def _require_start(self) -> None:
        if not self.started:
            raise ResetNeeded("Call reset() first.")
