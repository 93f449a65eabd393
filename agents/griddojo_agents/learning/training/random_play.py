"""Finds out from random play what kind of task a game for one player is, and which settings suit that kind."""

from contextlib import closing, suppress
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.game import Game
from griddojo.core.hooks import SUCCEEDED
from griddojo.core.planning import legal_mask, next_state
from griddojo_agents.agent.baselines import Choices

_EPISODES, _LONGEST = 512, 200
_FEW_MOVES = 64  # value iteration asks the network about each legal move
_LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)


class _Trial(NamedTuple):
    successes: float  # as a share of the episodes
    rewards: Array  # of all steps
    moves: float  # the mean number of legal ones
    length: float  # of an episode, which for one that has not ended is taken to be the step limit
    has_chance: bool


def from_random_play(game: Game, choices: Choices) -> dict[str, Any]:
    """Value iteration and a beam where moves are few and certain, and else PPO. Easier starts, if there are any."""
    trial = _play(game)
    easier = _easier_starts(game, trial.successes)
    rewards = np.concatenate([trial.rewards, _play(game, **easier[0]).rewards]) if easier else trial.rewards
    unit = float(f"{abs(rewards[rewards != 0]).mean():.1g}") if rewards.any() else 1
    is_dense = (rewards != 0).mean() > 0.2
    plans = trial.moves <= _FEW_MOVES and not trial.has_chance and game.observation != "pixels"
    rounds = {"easier": easier, "episodes": int(np.clip(2000 / trial.length, 8, 128))}
    recipe = {
        "algorithm": choices.algorithm or ("value_iteration" if plans else "ppo"),
        "reward_scale": (0.2 if is_dense else 2) / unit,
        # Unless every move costs, only a discount makes a short way to a reward worth more than a long one.
        "discount": 1 if (rewards < 0).mean() > 0.9 else 0.99 if is_dense else 0.95,
        "curriculum": {"stages": easier},
        "imitation": rounds,
        "alphazero": rounds | {"outcome_share": 0.4},
        "value_iteration": rounds | {"temperature": unit * (0.35 if is_dense else 0.03), "reuse": 2},
    }
    if trial.has_chance:  # a search would count on the luck that it drew
        recipe["play"] = {"beam": 0}
    elif game.observation != "pixels":  # a beam makes about 3,000 moves a second, and validations get a twentieth
        recipe["validation"] = {"episodes": int(np.clip(4000 * choices.minutes / trial.length, 4, 64))}
    return recipe


def _easier_starts(game: Game, successes: float) -> list[dict[str, int]]:
    """Lower values of a whole number among the `dealing_fields`, if random moves then succeed far more often."""
    for name in game.dealing_fields:
        stages, asked = [], game.options().get(name)
        for value in (value for value in _LADDER if type(asked) is int and value < asked):
            with suppress(InputError):
                game.rules(**{name: value})
                stages.append({name: value})
        if stages and _play(game, **stages[0]).successes > 2 * successes + 0.005:
            return stages
    return []


def _play(game: Game, **difficulty: int) -> _Trial:
    with closing(Batch(game.observing("planes"), _EPISODES)) as batch:
        batch.set_difficulty(**difficulty)
        batch.reset(batch.all, range(_EPISODES))
        state = batch.get_state()
    rng, successes, moves, has_chance = np.random.default_rng(0), 0, 0, False
    rewards: list[Array] = []
    while len(state) and len(rewards) < min(game.max_steps, _LONGEST):
        masks = legal_mask(state)
        after, reward, ended = next_state(state, np.where(masks, rng.random(masks.shape), -1).argmax(axis=1))
        has_chance |= bool((after.episodes.rng != state.episodes.rng).any())
        successes, moves = successes + (after.episodes.status == SUCCEEDED).sum(), moves + masks.sum()
        rewards.append(reward)
        state = after[~ended]
    steps = sum(map(len, rewards))
    length = (steps + len(state) * (game.max_steps - len(rewards))) / _EPISODES
    return _Trial(successes / _EPISODES, np.concatenate(rewards), moves / steps, length, has_chance)
