"""One MaskablePPO update at a time. It trains a `Network`, so that the saved weights need nothing from SB3."""

import sys
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from griddojo import InputError
from griddojo_agents.learning.algorithms.interface import TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.algorithms.ppo.curriculum import Curriculum
from griddojo_agents.learning.algorithms.ppo.env import LENGTH, RETURN, SUCCESS, TrainingEnv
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
        self._model = MaskablePPO(
            NetworkPolicy,
            self._env,
            policy_kwargs={"setup": setup},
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
        # The masks are part of the observations. SB3 would fetch a second copy, board by board.
        model.learn(steps, log_interval=sys.maxsize, use_masking=False)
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


class NetworkPolicy(MaskableActorCriticPolicy):
    """SB3's input is the flat observation and then the mask: SB3 asks for values without one, and networks read it."""

    def __init__(self, observations: Any, actions: Any, schedule: Schedule, *, setup: TrainingSetup) -> None:
        # SB3 makes layers of its own, which get no gradients. For these spaces they have four weights.
        super().__init__(spaces.Box(0, 1, (1,)), spaces.Discrete(1), schedule, net_arch=[], ortho_init=False)
        self._game, self.network, self.optimizer = setup.game, setup.network, setup.optimizer

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """Sampled actions, values, and the actions' log-probabilities."""
        logits, values = self._forward(obs)
        if not (logits.isfinite().all() and values.isfinite().all()):
            raise InputError("Training diverged: the network returns NaN. Start again with a lower learning rate.")
        actions = torch.multinomial(logits.exp(), 1)
        return actions[:, 0], values, logits.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """Values, the log-probabilities of these actions, and the policy's entropy."""
        logits, values = self._forward(obs)
        return values, logits.gather(1, actions[:, None])[:, 0], -(logits.exp() * logits).sum(1)

    def predict_values(self, obs: Any) -> Tensor:
        """The values alone."""
        return self._forward(obs)[1]

    def _forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        game = self._game
        shaped = observations[:, : -game.num_actions].reshape(-1, *game.observations.shape)
        logits, values = self.network(shaped, observations[:, -game.num_actions :] != 0)
        return logits.log_softmax(1), values
