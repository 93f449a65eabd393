"""A model that stable-baselines3 has saved, as an agent."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymnasium import spaces

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import Message, check_number
from griddojo.core.game import Game
from griddojo.files.paths import user_path
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.names import AgentName
from griddojo_agents.learning.playing.agents import PolicyAgent
from griddojo_agents.learning.playing.loading import check_device, trusting_name
from griddojo_agents.learning.policy import Policy
from griddojo_agents.runtime.trust import is_trusting


def load_sb3_agent(game: Game, seed: int | None, path: Path, *, temperature: float = 1, device: str = "cpu") -> Agent:
    """The `.zip` from `MaskablePPO.save`. Loading one unpickles it, which can run any code, so it needs trust."""
    temperature = _checked(path, temperature, device)

    from sb3_contrib import MaskablePPO

    from griddojo_agents.learning.devices import OnOneThread, find_device, kept_generators, one_thread

    with kept_generators(), one_thread():  # loading reseeds all global generators
        try:
            policy: Any = MaskablePPO.load(path, device="cpu").policy
        except (ValueError, KeyError, TypeError, AssertionError, RuntimeError, zipfile.BadZipFile) as error:
            raise _damaged(path, error) from None
    policy.set_training_mode(False)
    space, keys = policy.observation_space, None
    if isinstance(space, spaces.Dict) and len(space) == 2:  # from an env with `observation_keys`
        keys = sorted(space, key=lambda key: -len(policy.observation_space[key].shape or ()))
        space = space[keys[0]]
    shape = game.observations.shape
    shapes = (shape, (shape[-1], *shape[:-1])) if game.observation == "pixels" else (shape,)  # SB3 transposes frames
    if space.shape not in shapes or getattr(policy.action_space, "n", None) != game.num_actions:
        raise InputError(
            "{path} takes observations of shape {found}, which does not fit this env's {shape}. "
            "Use the env and the observation= that it was trained on.",
            path=path,
            found=space.shape,
            shape=shape,
        )
    predict = _Sb3Predict(policy, keys)
    policy.to(find_device(device, predict, game))
    return PolicyAgent(game, seed, Policy(OnOneThread(predict), game), temperature)


def check_sb3_agent(name: AgentName, game: Game) -> None:
    """Refuse all that `load_sb3_agent` would, as far as that shows without torch."""
    with trusting_name(name):
        _checked(user_path(name.target), name.options.get("temperature", 1), name.options.get("device", "cpu"))


def _checked(path: Path, temperature: float, device: str) -> float:
    check_device(device)
    if not is_trusting():
        raise InputError(
            "Loading {path} runs code from it. If you trust it, add --trust, or the option trust=true.", path=path
        )
    if not zipfile.is_zipfile(path):
        raise _damaged(path, Message("it is no zip archive."))
    return check_number("temperature", temperature, 0)


def _damaged(path: Path, cause: object) -> InputError:
    return InputError("{path} is damaged, or is not from MaskablePPO.save: {cause}", path=path, cause=cause)


@dataclass(frozen=True)
class _Sb3Predict:
    policy: Any
    keys: list[str] | None  # of the observation and of the mask

    def __call__(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        import torch

        given = dict(zip(self.keys, (observations, masks), strict=True)) if self.keys else observations
        with torch.inference_mode():
            inputs = self.policy.obs_to_tensor(given)[0]
            logits = self.policy.get_distribution(inputs, masks).distribution.logits.cpu().numpy()
            return logits, self.policy.predict_values(inputs).cpu().numpy().ravel()
