"""One MaskablePPO update at a time. It trains a `Network`, so that the saved weights need nothing from SB3."""

import sys
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

from griddojo_agents.learning.algorithms.interface import TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.algorithms.ppo.curriculum import Curriculum
from griddojo_agents.learning.algorithms.ppo.env import LENGTH, RETURN, SUCCESS, TrainingEnv
from griddojo_agents.learning.algorithms.ppo.model import BatchedPpo, NetworkPolicy, Rollout
from griddojo_agents.runtime.workers import Pool

_LOGGED = ("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "learning_rate", "value_loss")
_SEEDS_PER_RUN = 2**20
_LAST_ENTROPY = 0.1


class Ppo:
    """Masked PPO. Each iteration is one call of `MaskablePPO.learn`, so the schedules are kept here."""

    def __init__(self, setup: TrainingSetup) -> None:
        ppo = setup.recipe.ppo
        self._env, self._settings, self._rate = TrainingEnv(setup), ppo, ppo.learning_rate
        self._curriculum = Curriculum(setup, self._env.batch)
        self._env.start(TRAINING_SEED + setup.recipe.seed * _SEEDS_PER_RUN)
        self._model = BatchedPpo(
            NetworkPolicy,
            self._env,
            policy_kwargs={"setup": setup},
            rollout_buffer_class=Rollout,
            n_steps=ppo.rollout,
            batch_size=ppo.batch,
            n_epochs=ppo.epochs,
            learning_rate=lambda _: self._rate,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            vf_coef=ppo.value_weight,
            device=setup.network.device,
        )
        self._model.set_logger(Logger(None, []))

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Collect one rollout, and train on it."""
        model, env = self._model, self._env
        self._rate, steps = scheduled(self._settings.learning_rate, progress), model.n_steps * env.num_envs
        model.ent_coef = self._settings.entropy * max(_LAST_ENTROPY, 1 - progress)
        model.learn(steps, log_interval=sys.maxsize)
        ended, env.ended = np.concatenate([np.zeros((0, 3)), *env.ended]), []
        metrics = {f"train/{name}": float(model.logger.name_to_value[f"train/{name}"]) for name in _LOGGED}
        for name, column in {"success_rate": SUCCESS, "mean_return": RETURN, "mean_length": LENGTH}.items():
            metrics[f"play/{name}"] = float(ended[:, column].mean()) if len(ended) else np.nan
        metrics["curriculum/stage"] = self._curriculum.stage
        self._curriculum.review(steps, ended[:, SUCCESS])
        return steps, metrics

    def get_state(self) -> dict[str, Any]:
        """The games under way, the curriculum's stage and the past versions."""
        return {"env": self._env.get_state(), "curriculum": self._curriculum.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self._curriculum.set_state(state["curriculum"])
        self._env.set_state(state["env"])

    def close(self) -> None:
        """Close the boards and their opponents."""
        self._env.close()
