"""Boards in play. The single env, the batched env, the SB3 adapter and evaluation are thin layers on this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from griddojo.core.arrays import Array
from griddojo.core.compiler.threads import ThreadPool
from griddojo.core.errors import IllegalActionError, InputError, check_choice, check_int, check_keys, check_names
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, TRUNCATED
from griddojo.core.jit import pinned
from griddojo.core.rng import seed_words
from griddojo.core.starts import START_OPTIONS, GivenBoards, fixed_starts
from griddojo.core.state import History, State, clone, put, take
from griddojo.core.stepping import (
    ILLEGAL_ACTION_MODES,
    IS_TRUNCATED,
    LEAVE,
    REFUSE,
    RESTART,
    Episodes,
    StepConfig,
    StepOutput,
)

MAX_BOARDS, MAX_BATCH_BYTES = 2**20, 2**30  # the bytes are those of its positions, observations and masks
MAX_STEPS = 2**30

_ENDS_AT_ONCE = "The opponent's first move ends the game from this start. Take the other colour."

T = TypeVar("T")


class Spectator(Protocol):
    """Watches the first board between the plies of one step: a window, or a recorder."""

    def show(self, state: State) -> None:
        """Display a state of one board."""

    def wait_for(self, work: Callable[[], T]) -> T:
        """Return `work()`, and stay responsive while it runs."""


def refusal(game: Game, action: int, where: str = "") -> InputError:
    """Why a kernel refused `action` on a running board."""
    if not 0 <= action < game.num_actions:
        return InputError(f"Action {action}{where} is outside the action space, 0 to {game.num_actions - 1}.")
    return IllegalActionError(f"Action {action}{where} is illegal here. Choose one that the mask offers.")


class Batch:
    """`size` boards of one game. `boards` arguments are contiguous int64 arrays of distinct board numbers."""

    #: The keyword arguments that belong to the batch and not to the game.
    option_names: tuple[str, ...] = (
        "max_steps",
        "max_episode_steps",
        "illegal_action",
        "num_threads",
        "observation_keys",
        *START_OPTIONS,
    )

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        autoreset: bool = False,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        illegal_action: str = "penalize",
        num_threads: int = 1,
        observation_keys: Sequence[str] | None = None,
        num_levels: int | None = None,
        start_level: int = 0,
        boards: Any = None,
    ) -> None:
        self.game, self.threads = game, ThreadPool(num_threads)
        board_bytes = sum(array.nbytes for array in game.allocate(1)) + game.observations.nbytes + game.num_actions
        self.size = check_int("num_envs", size, 1, min(MAX_BOARDS, MAX_BATCH_BYTES // board_bytes))
        self.observation_keys = check_keys(observation_keys)
        if game.observation == "pixels":
            _ = game.pictures.painter  # so that a size or a picture is refused now
        if max_episode_steps is not None:
            max_episode_steps = check_int("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
        self.max_episode_steps, default_limit = max_episode_steps, max(game.max_steps, max_episode_steps or 0)
        self.config = StepConfig(
            default_limit if max_steps is None else check_int("max_steps", max_steps, 1, MAX_STEPS),
            ILLEGAL_ACTION_MODES.index(check_choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)),
            RESTART if autoreset else REFUSE,
            game.observation != "board",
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
        self._start_options = {"num_levels": num_levels, "start_level": start_level, "boards": boards}
        self._fix_starts(self._rules, {})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "spectator": None, "_step": None}

    def set_difficulty(self, **difficulty: Any) -> None:
        """Change the game's `dealing_fields`, or the fixed starts, for the episodes that begin from now on."""
        check_names("difficulty setting", difficulty, [*self.game.dealing_fields, *START_OPTIONS])
        merged = {**self.difficulty, **{name: value for name, value in difficulty.items() if name not in START_OPTIONS}}
        rules = self.game.rules(**merged)
        if difficulty:
            self._fix_starts(rules, {name: difficulty[name] for name in START_OPTIONS if name in difficulty})
        self._rules, self.difficulty = rules, merged

    def observation_space(self) -> spaces.Space[Any]:
        """The space of one board's observation, as an env gives it."""
        if self.observation_keys is None:
            return self.game.observations.space()
        parts = self.game.observations.space(), spaces.Box(0, 1, (self.game.num_actions,), np.int8)
        return spaces.Dict(dict(zip(self.observation_keys, parts, strict=True)))

    def observations(self, boards: Array, written: Array) -> Array:
        """The observations of `boards`, from their rows of the latest `StepOutput.observation`.

        Pixels are drawn from the boards as they stand, so call this before they change.
        """
        position, status = self.position, self.episodes.status
        if self.game.observation == "pixels" and boards is not self.all:
            position, status = take(position, boards), status[boards]
        share = self.threads.map if self.threads.shares(len(boards)) else None
        return self.game.observations.of(written, position, status, share)

    def keyed(self, observations: Array, masks: Array) -> Any:
        """Observations as an env gives them: under `observation_keys`, in a dict with an int8 copy of the masks."""
        if self.observation_keys is None:
            return observations
        return dict(zip(self.observation_keys, (observations, masks.astype(np.int8)), strict=True))

    def reset(
        self,
        boards: Array,
        seeds: Sequence[int | None] | None = None,
        starts: Sequence[Mapping[str, Any] | None] | None = None,
    ) -> StepOutput:
        """Start new episodes. `seeds` and `starts` have an entry for each of `boards`, or are None."""
        if not self.started and len(boards) < self.size:
            raise ResetNeeded("The first reset must include every board.")
        pairs = zip(boards, starts, strict=True) if starts else ()
        given = {i: self.game.checked_start(start, self._rules) for i, start in pairs if start}
        self._check_shown(given.values())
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
        self._deal(dealt)
        if self.history is not None:
            self.history.begin(self._snapshot(self.all))
        out = self._look(boards, self.game.observations.new_output(len(boards)))
        self._respond(boards, out)
        if before and (self.episodes.status[boards] != RUNNING).any():
            self.position, self.episodes = before
            raise InputError(_ENDS_AT_ONCE)
        self._check_running(dealt)
        self.started = True
        return out

    def step(self, boards: Array, actions: Array, out: StepOutput) -> None:
        """Play int64 `actions`, one for each of `boards`. If any is refused, none is played."""
        if not self.started:
            raise ResetNeeded("Call reset() before step().")
        ended = np.flatnonzero(self.episodes.status[boards]) if self._restarts_levels else None
        row = self._play(False, boards, actions, out)
        if row >= 0:
            where = f" on board {boards[row]}" if self.size > 1 else ""
            if self.episodes.status[boards[row]] != RUNNING:
                raise ResetNeeded(f"The episode{where} is over. Call reset() before stepping again.")
            raise refusal(self.game, actions[row], where)
        if ended is not None and len(ended):
            self._deal(restarted := boards[ended])
            fresh = self._look(restarted, self.game.observations.new_output(len(ended)))
            out.observation[ended], out.mask[ended], out.flags[:, ended] = fresh.observation, fresh.mask, fresh.flags
            self._respond(boards, out, is_step=True)
            self._check_running(restarted)
        else:
            self._respond(boards, out, is_step=True)
        if self.max_episode_steps is not None:
            self._cut_short(boards, out, self.max_episode_steps)

    def look(self, *, observation: bool = True) -> StepOutput:
        """Report on all boards as they stand."""
        self._require_start()
        return self._look(self.all, self.game.observations.new_output(self.size, observation=observation))

    def masks(self) -> Array:
        """bool `(size, actions)`: the actions that each board offers now."""
        return self.look(observation=False).mask.view(np.bool_)

    def get_state(self) -> State:
        """A snapshot of all boards."""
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
        self._check_shown([take(state.position, ~state.terminated)])
        words = state.episodes.rng if seeds is None else seed_words(seeds)
        put(self.position, slice(None), state.position)
        put(self.episodes, slice(None), state.episodes._replace(rng=words))
        self._fit_to_players()
        self.started = True
        out = self.look()
        self._respond(self.all, out)
        return out

    def close(self) -> None:
        """End the batch's threads."""
        self.threads.close()

    def _play(self, replying: bool, boards: Array, actions: Array, out: StepOutput) -> int:
        arguments = (self._rules, self.position, self.episodes, self.config, replying, boards, actions, out)
        if self._step is None:
            self._step = pinned(self.game.kernels.step, *arguments)
        if self.threads.size > 1 and self.threads.shares(len(boards)):
            refused = self._play_shared(self._step, replying, boards, actions, out)
        else:
            refused = self._step(*arguments)
        if self.history is not None and refused < 0:
            self.history.add(boards, actions, out)
        return refused

    def _play_shared(
        self, step: Callable[..., int], replying: bool, boards: Array, actions: Array, out: StepOutput
    ) -> int:
        """All rows are validated before any thread plays, so that a refusal still changes nothing."""
        common = self._rules, self.position, self.episodes, self.config._replace(is_validated=True), replying

        def play(rows: slice) -> None:
            part = StepOutput(out.observation[rows], out.mask[rows], out.reward[rows], out.flags[:, rows].copy())
            step(*common, boards[rows], actions[rows], part)
            out.flags[:, rows] = part.flags

        validate = pinned(self.game.kernels.validate, *common, boards, actions)
        if (refused := validate(*common, boards, actions)) < 0:
            self.threads.map(play, len(boards))
        return refused

    def _fix_starts(self, rules: Any, changes: dict[str, Any]) -> None:
        """The kernels deal only at random. With fixed starts they leave an ended board, and `step` restarts it."""
        options = {**self._start_options, **changes}
        if isinstance(levels := fixed_starts(self.game, rules, **options), GivenBoards):
            self._check_shown(self.game.start(start, rules) for start in levels.starts)
            options["boards"] = levels.starts  # a file is read only once
        self.levels, self._start_options = levels, options
        self._restarts_levels = self.levels is not None and self.config.on_ended != REFUSE
        if self.config.on_ended != REFUSE:
            self.config = self.config._replace(on_ended=RESTART if self.levels is None else LEAVE)

    def _deal(self, boards: Array) -> None:
        """Start new episodes on these boards: from a random deal, or from one of the fixed starts."""
        if self.levels is not None:
            self.levels.deal(self._rules, self.position, self.episodes, boards)
        self._begin(boards)

    def _begin(self, boards: Array) -> None:
        self.game.kernels.begin(self._rules, self.position, self.episodes, boards, self.levels is None)

    def _check_running(self, boards: Array) -> None:
        if isinstance(self.levels, GivenBoards) and self.episodes.status[boards].any():
            raise InputError(_ENDS_AT_ONCE)

    def _cut_short(self, boards: Array, out: StepOutput, limit: int) -> None:
        """Truncate as Gymnasium's `TimeLimit` does, which changes no reward."""
        is_cut = self.episodes.steps[boards] >= limit
        if is_cut.any():
            out.flags[IS_TRUNCATED] |= is_cut
            self.episodes.status[boards[is_cut & (self.episodes.status[boards] == RUNNING)]] = TRUNCATED

    def _check_shown(self, positions: Iterable[Any]) -> None:
        """Refuse running positions from elsewhere if this game's observations would hide what a player must know."""

    def _respond(self, boards: Array, out: StepOutput, *, is_step: bool = False) -> None:
        """Let an opponent move where it is to move, and bring `out` up to date."""

    def _fit_to_players(self) -> None:
        """Fit a position from elsewhere to this batch's players."""

    def _snapshot(self, boards: Array) -> State:
        return State.unchecked(self.game, take(self.position, boards), take(self.episodes, boards))

    def _look(self, boards: Array, out: StepOutput) -> StepOutput:
        self.game.kernels.look(self._rules, self.position, self.episodes, self.config.planes, boards, out)
        return out

    def _require_start(self) -> None:
        if not self.started:
            raise ResetNeeded("Call reset() first.")
