"""What our code adds to MaskablePPO: rewards, log-probabilities, schedules, the curriculum and the pool."""

import math
from contextlib import closing

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from griddojo_agents.learning.algorithms.ppo import model
from griddojo_agents.learning.algorithms.ppo.algorithm import Ppo
from griddojo_agents.learning.algorithms.ppo.curriculum import Curriculum
from griddojo_agents.learning.algorithms.ppo.env import TrainingEnv
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.workers.pool import InProcess
from helpers import tiles

SMALL = {"network.layers": [4], "train_args": {}, "curriculum": {}, "reward_scale": 0.1}
SMALL |= {"ppo": {"envs": 1, "rollout": 4, "batch": 4, "gamma": 0.5, "gae_lambda": 0.25, "entropy": 0.2}}


def setup_of(recipe, **overrides):
    with closing(Trainer(Plan(load_recipe(recipe, SMALL | overrides)))) as trainer:
        return trainer.setup


def constant(setup):
    """Make an MLP answer with the logits log 2, 0, 0 and 9, and the value 3."""
    module = setup.network.module
    with torch.no_grad():
        module.policy.weight[:], module.policy.bias[:] = 0, torch.tensor([math.log(2), 0, 0, 9])
        module.value.weight[:], module.value.bias[:] = 0, 3
    return setup


def test_advantages_come_from_scaled_rewards_and_the_value_that_a_step_limit_cuts_off():
    ppo = Ppo(constant(setup_of("puzzle8-ppo", env_args={"max_steps": 2})))
    ppo.iterate(0, 0, InProcess())
    buffer = ppo._model.rollout_buffer
    assert buffer.rewards.ravel() == pytest.approx([-0.1, -0.1 + 0.5 * 3] * 2)
    error = -0.1 + 0.5 * 3 - 3
    assert buffer.advantages.ravel() == pytest.approx([error + 0.5 * 0.25 * error, error] * 2)


def test_a_forced_move_is_made_and_its_reward_is_counted():
    arguments = {"rows": 1, "cols": 4, "kinds": 2, "shuffles": 0, "boards": [tiles("1 1 2 2")]}
    with closing(TrainingEnv(setup_of("lianliankan-small-ppo", env_args=arguments, **{"network.kind": "mlp"}))) as env:
        env.start(0)
        env.reset()
        _, rewards, ended, _ = env.step(np.array([0]))  # its twin is the only second click
        assert (rewards.tolist(), ended.tolist()) == (pytest.approx([0.1 * 0.5]), [False])
        assert env.batch.position.board.tolist() == [[0, 0, 2, 2]]


@pytest.mark.parametrize("vector", [4, 16], ids=["actions along a row", "actions across rows"])
def test_log_probabilities_and_entropy_are_those_of_the_masked_policy(vector, monkeypatch):
    monkeypatch.setattr(model, "_VECTOR", vector)
    policy = Ppo(constant(setup_of("puzzle8-ppo")))._model.policy
    inputs, masks = torch.zeros(4000, 81), torch.tensor([[True, True, True, False]]).expand(4000, -1)
    values, chances, entropy = policy.evaluate_actions(inputs[:2], torch.tensor([0, 2]), masks[:2])
    assert (values.tolist(), chances.exp().tolist()) == ([3, 3], pytest.approx([0.5, 0.25]))
    assert entropy.tolist() == pytest.approx([1.5 * math.log(2)] * 2)
    torch.manual_seed(0)
    actions, _, chances = policy(inputs, action_masks=masks)
    assert (actions.bincount(minlength=4) / 4000).tolist() == pytest.approx([0.5, 0.25, 0.25, 0], abs=0.025)
    assert torch.allclose(chances.exp(), torch.where(actions == 0, 0.5, 0.25))
    for draw, action in ((0, 1), (1 - 2**-24, 2)):  # the least and the most that `rand` gives
        monkeypatch.setattr(torch, "rand", lambda shape, draw=draw: torch.full(shape, draw, dtype=torch.float32))
        assert policy(inputs[:1], action_masks=torch.tensor([[False, True, True, False]]))[0].tolist() == [action]


def test_an_epoch_has_each_sample_once_with_its_own_mask_and_log_probability():
    ppo = Ppo(setup_of("puzzle8-ppo", **{"ppo.envs": 5, "ppo.batch": 8, "ppo.learning_rate": 1e-12}))
    ppo.iterate(0, 0, InProcess())
    buffer, batches = ppo._model.rollout_buffer, list(ppo._model.rollout_buffer.get(8))
    assert isinstance(ppo._model, MaskablePPO)
    assert [len(batch.actions) for batch in batches] == [8, 8, 4]
    assert sorted(torch.cat([batch.returns for batch in batches]).tolist()) == sorted(buffer.returns.ravel().tolist())
    for seen, actions, values, chances, _, _, masks in batches:
        again = ppo._model.policy.evaluate_actions(seen, actions.flatten(), masks)
        assert torch.allclose(torch.stack(again[:2]), torch.stack([values, chances]), atol=1e-6)


@pytest.mark.parametrize(("progress", "rate", "entropy"), [(0.25, 0.75, 0.75), (0.95, 0.05, 0.1)])
def test_the_rate_and_the_entropy_bonus_fall_with_progress(progress, rate, entropy):
    ppo = Ppo(setup := setup_of("puzzle8-ppo"))
    ppo.iterate(0, progress, InProcess())
    assert setup.optimizer.param_groups[0]["lr"] == pytest.approx(1e-3 * rate)
    assert ppo._model.ent_coef == pytest.approx(0.2 * entropy)


def test_a_stage_is_passed_when_enough_of_the_last_512_episodes_succeed():
    setup = setup_of("puzzle8-ppo", curriculum={"stages": [{"scramble": 1}, {"scramble": 2}], "promote_at": 0.75})
    curriculum, stages = Curriculum(setup, setup.make_envs(1).batch), []
    for successes in ([1] * 511, [0] * 129, [1] * 383, [1], [1] * 511, [1]):
        curriculum.review(1, np.array(successes))
        stages.append(curriculum.stage)
    assert stages == [0, 0, 0, 1, 1, 2]


def test_past_versions_share_their_part_of_the_games_evenly():
    opponents = {"opponent": [["random", 3], ["threat:1", 1]], "size": 5}
    pool = {"share": 0.4, "size": 2, "every": 10}
    setup = setup_of("gomoku9-ppo", env_args=opponents, pool=pool, validation={}, **{"network.kind": "mlp"})
    curriculum = Curriculum(setup, batch := setup.make_envs(4000).batch)
    for steps, shares in (
        (1, [0.45, 0.15, 0.4]),
        (9, [0.45, 0.15, 0.4]),
        (1, [0.45, 0.15, 0.2, 0.2]),
        (10, [0.45, 0.15, 0.2, 0.2]),
    ):
        curriculum.review(steps, np.zeros(0))
        batch.reset(batch.all, range(4000))
        assert np.bincount(batch.opponent_numbers()) / 4000 == pytest.approx(shares, abs=0.025)
