"""Varied and even starts for self-play. A game that is lopsided from its first move teaches little."""

import numpy as np

from griddojo.core.batch import Batch
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State, clone, put, take
from griddojo_agents.learning.policy import Policy, perturbed

_TRIES = 6  # for each start
_TEMPERATURE = 3


def open_evenly(policy: Policy, most_moves: int, batch: Batch, rng: np.random.Generator) -> None:
    """Play from none to `most_moves` moves on each board: one at random, and the others loosely by the policy.

    Of several such tries, the board keeps the one that the network values closest to a draw.
    """
    game, kind = batch.game, policy.game.observation
    tries = batch.get_state()[batch.all.repeat(_TRIES)]
    position, episodes = clone(tries.position), tries.episodes
    lengths = rng.integers(most_moves + 1, size=batch.size).repeat(_TRIES)
    for number in range(lengths.max()):
        rows = np.flatnonzero(lengths > number)
        masks = legal_mask(before := State.unchecked(game, take(position, rows), take(episodes, rows)))
        logits = policy.predict(observe(before, kind), masks)[0] if number else np.zeros(masks.shape)
        actions = perturbed(logits, masks, _TEMPERATURE, rng.bit_generator.random_raw(len(rows))).argmax(axis=1)
        after, _, has_ended = next_state(before, actions)
        put(position, rows[~has_ended], take(after.position, ~has_ended))
    tries = State.unchecked(game, position, episodes)
    values = policy.predict(observe(tries, kind), legal_mask(tries))[1].reshape(batch.size, _TRIES)
    batch.set_state(tries[batch.all * _TRIES + np.abs(values).argmin(axis=1)])
