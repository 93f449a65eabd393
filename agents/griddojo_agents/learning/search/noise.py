"""Sampling by the Gumbel-max trick, with a generator for each row."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel
from griddojo.core.rng import random_word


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
