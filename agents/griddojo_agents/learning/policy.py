"""A policy as agents and searches see it: what it takes, what it returns, and how a move is drawn from that."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.game import Game
from griddojo.core.jit import kernel
from griddojo.core.planning import from_observation, legal_mask, observe
from griddojo.core.rng import random_word
from griddojo.core.state import State

#: The logit of an action that the mask does not offer. It is finite, so that no product makes a NaN.
MASKED = -1e9

#: From a batch of observations and bool masks to logits `(n, actions)` and values `(n,)`.
Predict = Callable[[Array, Array], tuple[Any, Any]]

_TWO_SIDED_DISCOUNT = 0.98
_NUMBERS_AT_ONCE = 2**24


class Policy(NamedTuple):
    """What a network, an ONNX file and a user's function have in common."""

    #: Returns finite log-probabilities, near `MASKED` for actions that are not offered, and finite values.
    predict: Predict
    #: The game with the kind of observation that `predict` takes, and the reward that its values stand for.
    game: Game
    #: The values are returns times this.
    reward_scale: float = 1
    discount: float = 1


def default_discount(game: Game) -> float:
    """Against an opponent a quick win is worth more than a slow one. Other games' rewards say that themselves."""
    return _TWO_SIDED_DISCOUNT if game.two_sided else 1


def check_outputs(name: str, outputs: Any, masks: Array) -> tuple[Array, Array]:
    """The logits and values that somebody else's code has returned, as arrays. Refuses wrong shapes and NaN."""
    if not (isinstance(outputs, tuple | list) and len(outputs) == 2):
        raise InputError(f"{name} must return a pair, (logits, values), not {type(outputs).__name__}.")
    try:
        logits, values = (np.asarray(output, np.float32) for output in outputs)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must return its logits and values as arrays of numbers: {error}") from None
    for what, found, shape in (("logits", logits.shape, masks.shape), ("values", values.shape, masks.shape[:1])):
        if found != shape:
            raise InputError(
                f"{name} returned {what} of shape {found} for a batch of {len(masks)}, and they must be {shape}."
            )
    if not (logits[masks] < np.inf).all():  # minus infinity is one way to say "never"
        raise InputError(f"{name} returned logits that are NaN or infinite, for actions that the mask offers.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} returned values that are NaN or infinite.")
    return logits, values


@dataclass(frozen=True)
class CheckedPredict:
    """Turns any function from float32 observations and masks to logits and values into a `Policy.predict`."""

    function: Predict
    name: str  # for error messages
    reward_scale: float = 1

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        size = max(1, _NUMBERS_AT_ONCE // math.prod(observations.shape[1:]))
        for rows in (slice(first, first + size) for first in range(0, len(masks), size)):
            outputs = self.function(observations[rows].astype(np.float32), masks[rows].copy())
            logits[rows], values[rows] = check_outputs(self.name, outputs, masks[rows])
        logits = np.where(masks, logits.clip(MASKED / 4, -MASKED / 4), MASKED)
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), values * self.reward_scale


def converted(observations: Array, given: Game, wanted: Game) -> Array:
    """Checked observations of the game `given`, as the game `wanted` shows the same positions."""
    if observations.shape[1:] == wanted.observations.shape:
        return observations
    return observe(state_in(wanted, observations, given))


def hides_stock(game: Game) -> bool:
    """Whether its observation leaves out how many reshuffles are left."""
    return game.observation == "board" and bool(game.options().get("shuffles"))


def check_stock_shown(game: Game, source: object) -> None:
    """For a network that reads how many reshuffles are left, which cannot be made up from the board."""
    if hides_stock(game):
        raise InputError(
            f"{source} reads how many reshuffles are left, which observation='board' does not show. "
            "Use observation='planes'."
        )


def state_in(wanted: Game, observations: Array, given: Game) -> State:
    """The state behind observations of the game `given`, with the observation and reward of the game `wanted`."""
    seen = from_observation(observations, given)
    return State.unchecked(wanted, seen.position, seen.episodes)


def sample_inputs(game: Game, count: int) -> tuple[Array, Array]:
    """The observations and bool masks of `count` starts, which are always the same, for trying a policy out."""
    with closing(Batch(game, count)) as batch:
        batch.reset(batch.all, range(count))
        return observe(state := batch.get_state()), legal_mask(state)


def with_pictures(state: State, pictures: Array) -> State:
    """The same positions, drawn with these of the game's pictures. Planes do not say which an episode has."""
    game = state.game
    if game.pictures.count == 1:
        return state
    scene = game.pictures.scene(state.position, state.episodes.status)
    return State.unchecked(game, game.pictures.from_scene(scene._replace(picture=pictures))[0], state.episodes)


def withheld_actions(game: Game, legal: Array, masks: Array) -> Array:
    """The actions that a search must not count on in any later position, bool `(boards, actions)`.

    An observation may hide a stock, as Lianliankan's board hides its reshuffles. If the decoded position allows an
    action that is no cell, and the env's mask does not offer it, then that stock is used up.
    """
    return legal & ~masks & (np.arange(game.num_actions) >= game.cells) & game.acts_on_cells


def perturbed(logits: Array, masks: Array, temperature: float, rng: Array) -> Array:
    """Scores whose arg-max in each row is a sample from the softmax of its offered logits over `temperature`."""
    scores = np.where(masks, logits.astype(np.float64), -np.inf)
    if temperature:
        _add_noise(scores, float(temperature), rng)
    return scores


@kernel
def _add_noise(scores: Array, temperature: float, rng: Array) -> None:
    for i in range(len(scores)):
        for action in range(scores.shape[1]):
            if scores[i, action] > -np.inf:
                uniform = ((random_word(rng, i) >> np.uint64(12)) + 0.5) / 2.0**52
                scores[i, action] -= temperature * np.log(-np.log(uniform))
