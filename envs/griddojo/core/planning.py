"""Pure, batched functions over `State`, for tree search and data augmentation. Every game exports them."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array, as_actions, as_numbers
from griddojo.core.batch import MAX_STEPS, refusal
from griddojo.core.errors import InputError
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING
from griddojo.core.observations import without_mask
from griddojo.core.rng import seed_words
from griddojo.core.state import State, clone, take
from griddojo.core.stepping import LEAVE, RAISE, Episodes, StepConfig, StepOutput
from griddojo.core.two_sided.game import TwoSidedGame


class Transition(NamedTuple):
    """What `next_state` returns: the new `state`, and each board's `reward` and `terminated`."""

    state: State
    reward: Array  # float64 (boards,), for the side that acted
    terminated: Array  # bool (boards,)


class Symmetry(NamedTuple):
    """An equivalent `state`, in which action `a` of the original has become `actions[a]`."""

    state: State
    actions: Array  # int64 (actions,): action `a` on the original is `actions[a]` on `state`


def legal_mask(state: State) -> Array:
    """bool `(boards, actions)`. As in the envs, a terminated board's mask is all ones."""
    game = _game_of_state(state)
    return _look(game, state, game.observations.new_output(len(state), observation=False)).mask.view(np.bool_)


def observe(state: State, observation: str | None = None) -> Array:
    """The observations, of the kind that the state's game uses unless `observation` names another."""
    game = _game_of_state(state)
    if isinstance(game, TwoSidedGame) and game.observation == (observation or game.observation) == "board":
        game.check_board_shows_turn(take(state.position, ~state.terminated))
    game = game.observing(observation or game.observation)
    report = _look(game, state, game.observations.new_output(len(state), mask=False))
    return game.observations.of(report.observation, state.position, state.episodes.status)


def next_state(state: State, actions: Any) -> Transition:
    """Play one action on each board, by the rules alone: no opponent replies and no step limit applies.

    A terminated board stays as it is, with reward 0. An illegal action raises `IllegalActionError`.
    """
    game = _game_of_state(state)
    actions = as_actions(actions, len(state))
    position, episodes = clone(state.position), clone(state.episodes)
    episodes.status[state.truncated] = RUNNING
    config = StepConfig(MAX_STEPS + 1, RAISE, LEAVE, False, game.num_actions)
    out = game.observations.new_output(len(state), observation=False, mask=False)
    boards = np.arange(len(state))
    row = game.kernels.step(game.rules(), position, episodes, config, False, boards, actions, out)
    if row >= 0:
        raise refusal(game, actions[row], f" on board {row}")
    after = State.unchecked(game, position, episodes)
    return Transition(after, out.reward, after.terminated)


def from_observation(observations: Any, env: Any, seed: int = 0) -> State:
    """The state behind a batch of observations of any kind. Pixels must be exactly as the env drew them.

    `env` gives the rules: any griddojo env, or a game. `seed` fixes future chance events (reshuffles).
    """
    game = game_of(env)
    observations = as_numbers("the observations", without_mask(observations))
    if are_frames := game.observations.are_frames(observations):
        position, status = game.pictures.from_scene(
            game.pictures.painter.read(game.observations.check_frames(observations))
        )
    else:
        position, status = game.decode(observations := game.observations.check(observations))
    rng = seed_words([seed]) + np.arange(len(status), dtype=np.uint64)
    state = State.unchecked(game, position, Episodes(rng, np.zeros(len(status), np.int32), status))
    if are_frames:
        return state
    is_wrong = observe(state, "planes" if observations.ndim == 4 else "board") != observations
    if is_wrong.any():
        raise InputError(f"Observation {is_wrong.nonzero()[0][0]} contradicts itself: no position looks like that.")
    return state


def checked_observations(observations: Any, game: Game) -> Array:
    """A batch of any kind of observation, checked, as int8 planes or boards. Pixels become planes."""
    batch = as_numbers("the observations", without_mask(observations))
    if game.observations.are_frames(batch):
        return observe(from_observation(batch, game), "planes")
    return game.observations.check(batch)


def symmetries(state: State) -> list[Symmetry]:
    """The state under each symmetry of the rules in force, the identity first."""
    game = _game_of_state(state)
    return [
        Symmetry(State.unchecked(game, position, state.episodes), actions)
        for position, actions in game.symmetries(state.position)
    ]


def game_of(env: Any) -> Game:
    """The game of a single, batched, SB3 or PettingZoo env, however it is wrapped."""
    inner = getattr(env, "unwrapped", env)
    game = inner if isinstance(inner, Game) else getattr(inner, "game", None)
    if game is None and hasattr(inner, "get_attr") and inner.num_envs:
        with suppress(AttributeError):
            game = inner.get_attr("game")[0]
    if not isinstance(game, Game):
        raise InputError(f"Expected a griddojo environment, such as gym.make(id) returns, not {env!r}.")
    return game


def _game_of_state(state: Any) -> Game:
    if not isinstance(state, State):
        raise InputError(f"Expected a State from get_state or from_observation, not {type(state).__name__}.")
    return state.game


def _look(game: Game, state: State, out: StepOutput) -> StepOutput:
    position, episodes = clone(state.position), clone(state.episodes)
    game.kernels.look(game.rules(), position, episodes, game.observation != "board", np.arange(len(state)), out)
    return out
