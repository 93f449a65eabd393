"""A policy with its value function, as agents and searches see it. Nothing here needs torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.game import Game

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
