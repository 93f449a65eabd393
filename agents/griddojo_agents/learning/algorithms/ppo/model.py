"""sb3-contrib's MaskablePPO around a `Network`. The update is SB3's, and only the handling of samples is ours."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from griddojo import InputError
from griddojo_agents.learning.algorithms.interface import TrainingSetup

_VECTOR = 16  # floats. torch's softmax along a shorter row takes several times as long as across such rows


class BatchedPpo(MaskablePPO):
    """For a `TrainingEnv`. SB3's own rollout visits each board in Python, three times a step."""

    def collect_rollouts(
        self, env: Any, callback: Any, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        """Fill the buffer. The env has already added the value of what a step limit cuts off."""
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        seen, ended = self._last_obs, self._last_episode_starts
        with torch.no_grad():
            for step in range(n_rollout_steps):
                rollout_buffer.observations[step], rollout_buffer.action_masks[step] = seen, env.action_masks()
                actions, values, log_probabilities = self.policy(seen, action_masks=env.action_masks())
                rollout_buffer.actions[step, :, 0], rollout_buffer.episode_starts[step] = actions.numpy(), ended
                rollout_buffer.values[step], rollout_buffer.log_probs[step] = values.numpy(), log_probabilities.numpy()
                seen, rollout_buffer.rewards[step], ended, _ = env.step(actions.numpy())
            rollout_buffer.compute_returns_and_advantage(self.policy(seen, action_masks=env.action_masks())[1], ended)
        self._last_obs, self._last_episode_starts = seen, ended
        self.num_timesteps += n_rollout_steps * env.num_envs
        return True


class Rollout(MaskableRolloutBuffer):
    """Keeps a mask as bools, and moves a rollout to the device once an epoch, where SB3's copies each minibatch."""

    def reset(self) -> None:
        """Make room for a rollout."""
        assert isinstance(self.action_space, spaces.Discrete)
        RolloutBuffer.reset(self)
        self.action_masks = np.empty((self.buffer_size, self.n_envs, self.action_space.n), np.bool_)

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples, None, None]:  # type: ignore[override]
        """The minibatches of one epoch."""
        arrays = self.observations, self.actions, self.values, self.log_probs, self.advantages, self.returns
        columns = [self.to_torch(array, copy=False).flatten(0, 1) for array in (*arrays, self.action_masks)]
        order = torch.randperm(len(columns[0])).to(self.device)
        for rows in order.split(batch_size or len(order)):
            yield MaskableRolloutBufferSamples._make(column.index_select(0, rows) for column in columns)


class NetworkPolicy(MaskableActorCriticPolicy):
    """The run's network and optimiser, in the place of SB3's."""

    def __init__(self, observations: Any, actions: Any, schedule: Schedule, *, setup: TrainingSetup) -> None:
        super().__init__(observations, actions, schedule)
        self.network, self.optimizer, self._shape = setup.network, setup.optimizer, setup.game.observations.shape
        self._axis = int(setup.game.num_actions >= _VECTOR)  # of the actions, in what `_outputs` gives

    def parameters(self, recurse: bool = True) -> Iterator[nn.Parameter]:
        """Those that are trained. SB3 asks for each minibatch, and torch would walk through all modules."""
        return (parameter for group in self.optimizer.param_groups for parameter in group["params"])

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """Sampled actions, values, and the actions' log-probabilities, all on the CPU.

        There a running sum is exact in its order, so it stands still at a masked action, which is thus never drawn.
        """
        (logits, values), axis = (output.cpu() for output in self._outputs(obs, action_masks)), self._axis
        probabilities = logits.softmax(axis)
        sums = probabilities.cumsum(axis)
        totals = sums.narrow(axis, -1, 1)
        if not (totals.sum() + values.sum()).isfinite():
            raise InputError("Training diverged: the network returns NaN. Start again with a lower learning rate.")
        drawn = torch.rand(totals.shape) * totals
        actions = torch.searchsorted(sums, drawn, right=True) if axis else (sums <= drawn).sum(0, keepdim=True)
        return actions.flatten(), values, probabilities.gather(axis, actions).flatten().log_()

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """Values, the log-probabilities of these actions, and the policy's entropy."""
        (logits, values), axis = self._outputs(obs, action_masks), self._axis
        logs = logits.log_softmax(axis)
        entropy = -(logits.softmax(axis) * logs).sum(
            axis
        )  # `exp` is slow where it underflows, as at each masked action
        return values, logs.gather(axis, actions.unsqueeze(axis)).flatten(), entropy

    def _build(self, lr_schedule: Schedule) -> None:
        """SB3 would make layers and an optimiser of its own here."""

    def _outputs(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations.reshape(-1, *self._shape), masks)
        return logits if self._axis else logits.T.contiguous(), values
