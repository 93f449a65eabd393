"""Any policy as an agent: bare, with a beam search, or with a tree search."""

import math
from typing import Any, cast, get_args

import gymnasium as gym
import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array, as_numbers
from griddojo.core.errors import check_choice, check_int, check_number
from griddojo.core.game import Game
from griddojo.core.observations import without_mask
from griddojo.core.planning import game_of
from griddojo_agents.agent.base import Advice, Adviser, Agent
from griddojo_agents.learning.policy import CheckedPredict, Policy, Predict, converted, default_discount, perturbed
from griddojo_agents.learning.search.beam import BeamAgent
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.search.puct import PuctAgent
from griddojo_agents.learning.stored.recipes import MAX_BEAM, MAX_SIMS, PlaySettings, Search

_BEAM_BYTES = 256 * 2**20  # for the observations of all boards in a beam


class _TimedPlay(PlaySettings):
    """No file stores this, since what a time comes to depends on the machine."""

    ms: float


def policy_agent(
    predict: Predict,
    env: Any,
    *,
    temperature: float = 0,
    beam: int = 0,
    sims: int = 0,
    search: str = "gumbel",
    seed: int | None = None,
) -> Agent:
    """An agent from a function over NumPy arrays, such as a JAX model. It needs no torch.

    Args:
        predict: Called as `logits, values = predict(observations, masks)`. `observations` is float32
            `(N, *observation_space.shape)`, of the kind that `env` gives, and `masks` is bool `(N, actions)`.
            `logits` is `(N, actions)`, and is masked for you. `values` is `(N,)`: the return that the side to move
            expects. `N` varies from call to call.
        env: The env that the agent is to play: single, batched, SB3's or PettingZoo's.
        temperature: 0 plays the highest logit, and 1 samples from their softmax.
        beam: Play by a beam search of this width. It is for games of one player.
        sims: Play by a tree search with this many simulations a move.
        search: That search: "gumbel", or for thousands of simulations in a game of two sides, "puct".
        seed: Seeds the sampling.

    Returns:
        An agent for `evaluate`, `record`, `tournament` or an env's `opponent=`.
    """
    if not callable(predict):
        raise InputError(f"predict must be a function of (observations, masks), not {type(predict).__name__}.")
    game = game_of(env)
    policy = Policy(CheckedPredict(predict, "predict"), game, discount=default_discount(game))
    if isinstance(env, gym.Env) and env.observation_space != env.unwrapped.observation_space:
        if beam or sims:
            raise InputError(
                "A search cannot put the positions that it reaches through the env's wrappers. Use the bare env."
            )
        return _WrappedAgent(game, seed, policy, check_number("temperature", temperature, 0))
    play = chosen_play(PlaySettings(), game, temperature=temperature, beam=beam, sims=sims, search=search)
    return agent_of(policy, game, seed, play)


def chosen_play(
    defaults: PlaySettings,
    game: Game,
    *,
    temperature: float | None = None,
    beam: int | None = None,
    sims: int | None = None,
    search: str | None = None,
    ms: float | None = None,
) -> PlaySettings:
    """An agent's options, checked for the game as its policy sees it. One that is None comes from `defaults`."""
    if ms is not None:
        if not game.two_sided or beam or search not in (None, "puct"):
            raise InputError("ms= is the time of a search=puct, which is for games of two sides.")
        play = chosen_play(PlaySettings(temperature=0, search="puct"), game, temperature=temperature, sims=sims)
        return _TimedPlay(**play.model_dump(), ms=check_number("ms", ms, 0, 86_400_000))
    if beam is None:  # a beam has no use for the other two options
        beam = defaults.beam if sims is None and temperature is None else 0
    size = max(game.num_planes * game.cells, math.prod(game.observations.shape))
    play = PlaySettings(
        search=cast(Search, check_choice("search", defaults.search if search is None else search, get_args(Search))),
        beam=check_int("beam", beam, 0, min(MAX_BEAM, _BEAM_BYTES // size)),
        sims=check_int("sims", defaults.sims if sims is None else sims, 0, MAX_SIMS),
        temperature=check_number("temperature", defaults.temperature if temperature is None else temperature, 0),
    )
    if play.beam and sims:
        raise InputError("beam= and sims= are two kinds of search. Give one of them.")
    if play.beam and game.two_sided:
        raise InputError("A beam search takes no account of an opponent. With one, use sims=, as in sims=400.")
    if play.sims and not play.beam and play.search == "puct" and not game.two_sided:
        raise InputError(
            "search=puct is for games of two sides. In {game}, use beam= or search=gumbel.", game=game.name
        )
    return play


def agent_of(policy: Policy, game: Game, seed: int | None, play: PlaySettings) -> Agent:
    """The agent with these options from `chosen_play`."""
    if isinstance(play, _TimedPlay):
        return PuctAgent(game, seed, policy, sims=play.sims, temperature=play.temperature, seconds=play.ms / 1000)
    if play.beam:
        return BeamAgent(game, policy, play.beam)
    if play.sims:
        searcher = PuctAgent if play.search == "puct" else TreeAgent
        return searcher(game, seed, policy, sims=play.sims, temperature=play.temperature)
    return PolicyAgent(game, seed, policy, play.temperature)


class PolicyAgent(Adviser):
    """Samples from the masked policy, with no search. Temperature 0 is arg-max, which can go round in circles."""

    def __init__(self, game: Game, seed: int | None, policy: Policy, temperature: float = 1) -> None:
        super().__init__(game, seed)
        self._policy, self._temperature = policy, temperature
        self.takes_planes = policy.game.observation != "pixels"

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        actions, has_choice = masks.argmax(axis=1), masks.sum(axis=1) > 1
        if has_choice.any():
            actions[has_choice] = self._advise(observations[has_choice], masks[has_choice], rng[has_choice]).actions
        return actions

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        policy = self._policy
        logits, values = policy.predict(self._inputs(observations), masks)
        values = (values / policy.reward_scale).clip(*(-1, 1) if self.game.two_sided else (None, np.inf))
        return Advice(perturbed(logits, masks, self._temperature, rng).argmax(axis=1), np.exp(logits), values)

    def _inputs(self, observations: Array) -> Array:
        return converted(observations, self.game, self._policy.game)


class _WrappedAgent(PolicyAgent):
    """For an env whose wrappers change its observations. Only the user's function can read those."""

    def __init__(self, game: Game, seed: int | None, policy: Policy, temperature: float) -> None:
        super().__init__(game, seed, policy, temperature)
        self.takes_planes = False

    def _checked_observations(self, observations: Any) -> Array:
        return as_numbers("the observations", without_mask(observations))

    def _inputs(self, observations: Array) -> Array:
        return observations
