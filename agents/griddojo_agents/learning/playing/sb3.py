"""A model that stable-baselines3 has saved, as an agent."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_flag, check_number
from griddojo.core.game import Game
from griddojo_agents.agent.base import Agent
from griddojo_agents.learning.devices import kept_generators
from griddojo_agents.learning.playing.agents import PolicyAgent
from griddojo_agents.learning.playing.threads import OnOneThread, one_thread
from griddojo_agents.learning.policy import Policy


def load_sb3_agent(game: Game, seed: int | None, path: Path, *, trust: bool = False, temperature: float = 1) -> Agent:
    """The `.zip` from `MaskablePPO.save`. Loading one unpickles it, which can run any code, so it needs `trust`."""
    temperature = check_number("temperature", temperature, 0)
    if not check_flag("trust", trust):
        raise InputError(f"Loading {path} runs code from it. If you trust it, add --trust, or the option trust=true.")
    with kept_generators(), one_thread():  # loading reseeds all global generators
        try:
            policy: Any = MaskablePPO.load(path, device="cpu").policy
        except (ValueError, KeyError, TypeError, AssertionError, RuntimeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged, or is not from MaskablePPO.save: {error}") from None
    policy.set_training_mode(False)
    space, keys = policy.observation_space, None
    if isinstance(space, spaces.Dict) and len(space) == 2:  # from an env with `observation_keys`
        keys = sorted(space, key=lambda key: -len(policy.observation_space[key].shape or ()))
        space = space[keys[0]]
    shape = game.observations.shape
    shapes = (shape, (shape[-1], *shape[:-1])) if game.observation == "pixels" else (shape,)  # SB3 transposes frames
    if space.shape not in shapes or getattr(policy.action_space, "n", None) != game.num_actions:
        raise InputError(
            f"{path} takes observations of shape {space.shape}, which does not fit this env's "
            f"{shape}. Use the env and the observation= that it was trained on."
        )
    return PolicyAgent(game, seed, Policy(OnOneThread(_Sb3Predict(policy, keys)), game), temperature)


@dataclass(frozen=True)
class _Sb3Predict:
    policy: Any
    keys: list[str] | None  # of the observation and of the mask

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        given = dict(zip(self.keys, (observations, masks), strict=True)) if self.keys else observations
        with torch.inference_mode():
            inputs = self.policy.obs_to_tensor(given)[0]
            logits = self.policy.get_distribution(inputs, masks).distribution.logits.numpy()
            return logits, self.policy.predict_values(inputs).numpy().ravel()
