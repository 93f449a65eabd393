"""A model that stable-baselines3 has saved, as an agent."""

import random
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_flag, check_number
from griddojo.core.game import Game
from griddojo_agents.agent.base import Advice, Adviser
from griddojo_agents.learning.search.noise import perturbed


class Sb3Agent(Adviser):
    """The `.zip` from `MaskablePPO.save`. Loading one unpickles it, which can run any code."""

    takes_planes = False

    def __init__(
        self, game: Game, seed: int | None, path: Path, *, trust: bool = False, temperature: float = 1
    ) -> None:
        super().__init__(game, seed)
        self._temperature = check_number("temperature", temperature, 0)
        if not check_flag("trust", trust):
            raise InputError(
                f"Loading {path} runs code from it. If you trust it, add --trust, or the option trust=true."
            )
        with ExitStack() as stack:  # loading reseeds all global generators
            stack.enter_context(torch.random.fork_rng([]))
            stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            stack.callback(random.setstate, random.getstate())
            try:
                self._policy: Any = MaskablePPO.load(path, device="cpu").policy
            except (ValueError, KeyError, TypeError, AssertionError, RuntimeError, zipfile.BadZipFile) as error:
                raise InputError(f"{path} is damaged, or is not from MaskablePPO.save: {error}") from None
        spaces = self._policy.observation_space.shape, getattr(self._policy.action_space, "n", None)
        if spaces != (game.observation_shape, game.num_actions):
            raise InputError(
                f"{path} takes observations of shape {spaces[0]}, which does not fit this env's "
                f"{game.observation_shape}. Use the env and the observation= that it was trained on."
            )

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        with torch.inference_mode():
            inputs = self._policy.obs_to_tensor(observations)[0]
            logits = self._policy.get_distribution(inputs, masks).distribution.logits.numpy()
            values = self._policy.predict_values(inputs).numpy().ravel()
        return Advice(perturbed(logits, masks, self._temperature, rng).argmax(axis=1), np.exp(logits), values)
