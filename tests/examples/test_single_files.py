"""The masked PPO and DQN files: their maths on cases worked out by hand, and short runs."""

import json
import math
from pathlib import Path

import pytest
import torch

import masked_dqn
import masked_ppo
from helpers import ONE_ID_EACH

SMALL = {
    masked_ppo: {"num_envs": 32, "rollout_steps": 8, "minibatch_size": 64, "hidden_size": 32, "learning_rate": 0.01},
    masked_dqn: {"num_envs": 32, "learning_starts": 64, "batch_size": 32, "hidden_size": 32, "target_every": 10},
}
each_file = pytest.mark.parametrize("file", SMALL, ids=lambda module: module.__name__)


@each_file
def test_a_file_is_short_and_needs_no_other_of_ours(file):
    source = Path(file.__file__).read_text("utf-8")
    assert len(source.splitlines()) < 250
    assert "griddojo_agents" not in source


@each_file
@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_no_action_is_illegal(file, env_id):
    options = {"env_id": env_id.removeprefix("griddojo/"), "env_args": json.dumps({"max_steps": 5})}
    (row,) = file.train(file.Settings(total_steps=512, **options, **SMALL[file]))
    assert (row["steps"], row["illegal_actions"]) == (512, 0)
    assert all(map(math.isfinite, row.values()))


@pytest.mark.slow
@each_file
def test_short_scrambles_are_learnt(file):
    options = {"env_args": json.dumps({"scramble": 3, "max_steps": 3}), "log_every": 4 if file is masked_ppo else 40}
    first, *_, last = file.train(file.Settings(total_steps=10_240, **options, **SMALL[file]))
    assert first["success_rate"] < 0.5 < 0.8 < last["success_rate"]


def test_advantages_stop_at_an_end_and_only_a_truncation_bootstraps():
    rewards, values = torch.tensor([1.0, 2, 4]), torch.tensor([2.0, 4, 8, 16])
    middle, never = torch.tensor([False, True, False]), torch.zeros(3, dtype=torch.bool)

    def advantages(terminated, ended):
        columns = (column[:, None] for column in (rewards, values, terminated, ended))
        return masked_ppo.estimate_advantages(*columns, gamma=0.5, gae_lambda=0.25).ravel().tolist()

    # The errors are 1 + 2 - 2, 2 + 4 - 4 and 4 + 8 - 8, and each passes an eighth on to the step before.
    assert advantages(never, never) == [1 + 2.5 / 8, 2 + 4 / 8, 4]
    assert advantages(never, middle) == [1 + 2 / 8, 2, 4]
    assert advantages(middle, middle) == [1 - 2 / 8, -2, 4]


def test_ppo_clips_only_gains_and_spreads_no_probability_on_illegal_actions():
    network = masked_ppo.Network(1, 3, 2)
    for parameter in network.parameters():
        torch.nn.init.zeros_(parameter)
    batch = masked_ppo.Samples(
        observations=torch.zeros(2, 1),
        masks=torch.tensor([[True, True, False]] * 2),
        actions=torch.tensor([0, 1]),
        log_probabilities=torch.tensor([0.25, 0.25]).log(),  # now they are a half, so each ratio is 2
        advantages=torch.tensor([1.0, -1]),
        returns=torch.tensor([1.0, 3]),
    )
    losses = [loss.item() for loss in masked_ppo.ppo_losses(network, batch, clip_range=0.2)]
    assert losses == pytest.approx([-(1.2 - 2) / 2, (1 + 9) / 2, math.log(2)])


def test_the_dqn_target_values_the_networks_best_legal_action():
    online, target = torch.tensor([[9.0, 2, 1]] * 2), torch.tensor([[100.0, 10, 50]] * 2)
    masks, blank = torch.tensor([[False, True, True]] * 2), torch.zeros(2)
    batch = masked_dqn.Transitions(blank, blank, torch.tensor([1.0, 3]), torch.tensor([False, True]), blank, masks)
    assert masked_dqn.td_targets(lambda _: online, lambda _: target, batch, gamma=0.5).tolist() == [1 + 10 / 2, 3]
