"""Lets MaskablePPO train a `Network`, so that the saved weights need nothing from SB3."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from griddojo import InputError
from griddojo_agents.learning.algorithms.interface import TrainingSetup


class NetworkPolicy(MaskableActorCriticPolicy):
    """SB3's input is the flat observation and then the mask: SB3 asks for values without one, and networks read it."""

    def __init__(self, *args: Any, setup: TrainingSetup, **kwargs: Any) -> None:
        self._setup = setup
        super().__init__(*args, **kwargs)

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

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.optimizer = self._setup.network, self._setup.optimizer

    def _forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        game = self._setup.game
        shaped = observations[:, : -game.num_actions].reshape(-1, *game.observations.shape)
        logits, values = self.network(shaped, observations[:, -game.num_actions :] != 0)
        return logits.log_softmax(1), values
