"""One MaskablePPO update at a time."""

import math
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from griddojo import InputError
from griddojo_agents.learning.algorithms.interface import MOST_BYTES, TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.algorithms.ppo.curriculum import Curriculum
from griddojo_agents.learning.algorithms.ppo.env import LENGTH, RETURN, SUCCESS, TrainingEnv
from griddojo_agents.learning.algorithms.ppo.policy import NetworkPolicy
from griddojo_agents.runtime.workers import Pool

_LOGGED = ("approx_kl", "clip_fraction", "entropy_loss", "explained_variance", "learning_rate", "value_loss")
_SEEDS_PER_RUN = 2**20
_LAST_ENTROPY = 0.1


class _MaskablePpo(MaskablePPO):
    """Skips SB3's search of every board's `info` for episode statistics, which `TrainingEnv` keeps by itself."""

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        pass


class Ppo:
    """Masked PPO. It calls the two halves of `MaskablePPO.learn`, as that would restart counters and schedules."""

    def __init__(self, setup: TrainingSetup) -> None:
        ppo = setup.recipe.ppo
        if ppo.envs * ppo.rollout % ppo.batch == 1:
            raise InputError("ppo.batch leaves one sample over. Use a divisor of ppo.envs * ppo.rollout.")
        sample = math.prod(setup.game.observations.shape) + 5 * setup.game.num_actions
        if ppo.envs * ppo.rollout > (most := MOST_BYTES // sample):
            raise InputError(f"A rollout would take over 16 GB. Here ppo.envs * ppo.rollout can be at most {most:,}.")
        self._env, self._entropy = TrainingEnv(setup), ppo.entropy
        self._curriculum = Curriculum(setup, self._env.batch)
        self._env.start(TRAINING_SEED + setup.recipe.seed * _SEEDS_PER_RUN)
        self._model = _MaskablePpo(
            NetworkPolicy,
            self._env,
            policy_kwargs={"setup": setup},
            n_steps=ppo.rollout,
            batch_size=ppo.batch,
            n_epochs=ppo.epochs,
            learning_rate=lambda remaining: scheduled(ppo.learning_rate, 1 - remaining),
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            vf_coef=ppo.value_weight,
            device=setup.network.device,
        )
        self._model.set_logger(Logger(None, []))
        self._callback = self._model._setup_learn(setup.recipe.steps)[1]

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Collect one rollout, and train on it."""
        model, env = self._model, self._env
        model._last_obs, model._current_progress_remaining = env.reset(), 1 - progress
        model.ent_coef = self._entropy * max(_LAST_ENTROPY, 1 - progress)
        # The masks are part of the observations. SB3 would fetch a second copy, board by board.
        model.collect_rollouts(env, self._callback, model.rollout_buffer, model.n_steps, use_masking=False)
        model.train()
        steps, ended, env.ended = model.n_steps * env.num_envs, np.concatenate([np.zeros((0, 3)), *env.ended]), []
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
