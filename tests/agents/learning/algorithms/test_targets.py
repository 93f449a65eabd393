"""The targets, the buffer and the losses of imitation and AlphaZero, on cases that are worked out on paper."""

import math
from contextlib import closing

import numpy as np
import pytest
import torch

from griddojo.core.planning import legal_mask, next_state
from griddojo.puzzle import Puzzle
from griddojo_agents import dataset
from griddojo_agents.agent.base import Advice
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.imitation import DatasetImitation, TeacherImitation
from griddojo_agents.learning.algorithms.openings import open_evenly
from griddojo_agents.learning.algorithms.samples import Buffer, Rollouts, Samples, roll_out, self_play_task
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.policy import Policy
from griddojo_agents.learning.stored.recipes import SupervisedSettings, load_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.workers.pool import InProcess

NAN = math.nan
THREE_AWAY = [[1, 2, 3], [0, 4, 5], [7, 8, 6]]


def setup_of(**overrides):
    settings = {"network.layers": [4], "train_args": {}, "reward_scale": 0.1} | overrides
    with closing(Trainer(Plan(load_recipe("puzzle8-ppo", settings)))) as trainer:
        return trainer.setup


def targets(task, choose, values, share, discount):
    """Of one episode, in the order of its moves, and in the env's own rewards."""
    values = iter(values)

    def advise(state, masks, seeds):
        return Advice(np.array([choose(state)]), masks / masks.sum(), np.array([next(values)]))

    description = setup_of().description.model_copy(update={"discount": discount})
    played = roll_out(self_play_task(task), range(1), advise, description, SupervisedSettings(outcome_share=share))
    return (10 * played.samples.values[::-1]).tolist()


@pytest.mark.parametrize("seeds", [range(6), range(7, 13), range(3, 4)])
def test_easier_starts_and_the_task_take_turns_by_the_seed(seeds):
    def advise(state, masks, _):
        distances.extend(state.position.distance.tolist())
        return Advice(masks.argmax(axis=1), masks / masks.sum(), np.zeros(len(masks)))

    distances, settings = [], SupervisedSettings(easier=[{"scramble": 1}, {"scramble": 2}])
    roll_out(Task.of("Puzzle8-v0", {"scramble": 3, "max_steps": 1}), seeds, advise, setup_of().description, settings)
    assert distances == [1 + seed % 3 for seed in seeds]


def nearer(state):
    actions = np.flatnonzero(legal_mask(state)[0])
    return actions[next_state(state[[0] * len(actions)], actions).state.position.distance.argmin()]


@pytest.mark.parametrize(
    ("values", "share", "max_steps", "expected"),
    [
        ([4, 8, 12], 0, 9, [4, 8, 12]),
        ([4, 8, 12], 1, 9, [-1.75, -1.5, -1]),
        ([NAN] * 3, 0.25, 9, [-1.75, -1.5, -1]),
        # From the end: -1 / 4 + 9 = 8.75, then (-1 + 8.75 / 2) / 4 + 6, and then (-1 + 6.84375 / 2) / 4 + 3.
        ([4, 8, 12], 0.25, 9, [3.60546875, 6.84375, 8.75]),
        ([4, 8], 1, 2, [-1 + 8 / 2, 8]),  # where the step limit cuts in, the advice stands for the rest
    ],
)
def test_a_value_target_is_the_lambda_return(values, share, max_steps, expected):
    task = Task.of("Puzzle8-v0", {"boards": [THREE_AWAY], "max_steps": max_steps})
    assert targets(task, nearer, values, share, 0.5) == pytest.approx(expected)


def test_with_two_sides_the_sign_turns_at_each_move():
    moves = iter([3, 12, 4])  # Black's fourth stone, White's, and Black's five
    task = Task.of("Gomoku9-v0", {"boards": [[0, 9, 1, 10, 2, 11]]})
    assert targets(task, lambda state: next(moves), [NAN] * 3, 1, 0.9) == pytest.approx([0.81, -0.9, 1])


def test_a_datasets_targets_are_its_discounted_returns():
    pytest.importorskip("minari")
    dataset("Puzzle8-v0", "idastar", episodes=1, name="tests/a-v0", env_args={"scramble": 3})
    setup = setup_of(imitation={"dataset": "tests/a-v0", "steps": 1}, **{"ppo.gamma": 0.5})
    rollouts = DatasetImitation(setup)._player(InProcess())(range(1))
    assert rollouts.samples.values.tolist() == pytest.approx([-0.175, -0.15, -0.1])
    assert rollouts.samples.policies.max(axis=1).tolist() == [1, 1, 1]


def test_the_student_makes_its_share_of_the_moves():
    """One move from the goal, the teacher always solves the board, and an untrained student one time in three."""
    imitation = {"teacher": "idastar", "steps": 1, "student_share": 0.3}
    setup = setup_of(imitation=imitation, env_args={"scramble": 1, "max_steps": 1})
    rollouts = TeacherImitation(setup)._player(InProcess())(range(2000))
    assert rollouts.successes.mean() == pytest.approx(0.7 + 0.3 / 3, abs=0.03)


def samples(values, masks=(1, 1, 1, 0), policy=(3, 1, 0, 4)):
    count = len(values)
    planes = np.random.default_rng(0).integers(2, size=(1, 81)).repeat(count, 0)
    return Samples.of(planes, np.tile(masks, (count, 1)) != 0, np.tile(policy, (count, 1)), np.array(values))


def test_a_policy_target_is_masked_and_sums_to_one_and_a_forced_move_gives_no_sample():
    assert samples([0]).policies.tolist() == [[0.75, 0.25, 0, 0]]
    assert len(samples([0], masks=(1, 0, 0, 0)).values) == len(samples([0], policy=(0, 0, 0, 1)).values) == 0


def test_the_buffer_draws_evenly_from_its_latest_samples():
    buffer, rng = Buffer(Puzzle(rows=3, cols=3), 5), np.random.default_rng(0)
    for added, kept in (([0, 1, 2], [0, 1, 2]), ([3, 4, 5, 6], [2, 3, 4, 5, 6]), ([7], [3, 4, 5, 6, 7])):
        buffer.add(samples(added))
        drawn = buffer.draw(10_000, rng)
        values, counts = np.unique(drawn.values, return_counts=True)
        assert (values.tolist(), counts / 10_000) == (kept, pytest.approx(1 / len(kept), abs=0.015))
    assert np.array_equal(drawn.planes[0], np.random.default_rng(0).integers(2, size=81))
    assert drawn.masks[0].tolist() == [True, True, True, False]
    assert [set(buffer.draw(100, rng, 0.25, fewest).values) for fewest in (1, 3)] == [{6, 7}, {5, 6, 7}]


def test_self_play_opens_from_the_most_even_of_several_tries():
    def predict(planes, masks):
        """A stone on the top row is taken to decide the game."""
        return np.zeros(masks.shape, np.float32), planes[:, :2, 0].any(axis=(1, 2)).astype(np.float32)

    with closing(self_play_task(Task.of("Gomoku9-v0", {"opening": 0})).make_batch(200, "Disabled")) as env:
        env.batch.reset(env.batch.all, range(200))
        open_evenly(Policy(predict, env.game), 4, env.batch, np.random.default_rng(0))
        boards = env.batch.get_state().board
    assert set(np.count_nonzero(boards, axis=(1, 2))) == {0, 1, 2, 3, 4}
    assert set(boards.sum(axis=(1, 2))) == {0, 1}
    assert (boards[:, 0].any(), boards[:, -1].any()) == (False, True)


class Constant(torch.nn.Module):
    """Its parameters are its outputs: four logits and a value."""

    def __init__(self):
        super().__init__()
        self.outputs, self.batches = torch.nn.Parameter(torch.tensor([math.log(2), 0, 0, 9, 0.5])), []

    def forward(self, observations, masks):
        self.batches.append((observations, masks))
        outputs = self.outputs.expand(len(masks), 5)
        return outputs[:, :4], outputs[:, 4]


class Still(torch.optim.SGD):
    """It moves nothing, so every batch has the same loss."""

    def set_rate(self, rate):
        self.rate = rate


def fitted(value, ties_weights=True):
    class Given(SupervisedAlgorithm):
        def _player(self, pool):
            return lambda seeds: Rollouts(samples([value] * 10), np.array([10]), np.array([True]))

    setup = setup_of(imitation={"jobs": 1, "batch": 4, "reuse": 3, "value_weight": 2, "learning_rate": 0.01})
    network = Network(Constant(), setup.game)
    (optimizer := Still(network.parameters(), lr=0)).ties_weights = ties_weights
    algorithm = Given(setup._replace(network=network, optimizer=optimizer), setup.recipe.imitation)
    return *algorithm.iterate(0, 0.5, InProcess()), network.module


@pytest.mark.parametrize("value", [0.4, -1.5])
def test_the_loss_is_cross_entropy_and_squared_error_and_its_gradient_is_clipped(value):
    steps, metrics, module = fitted(value)  # the masked policy is 1/2, 1/4, 1/4, and its target 3/4, 1/4, 0
    assert metrics["train/policy_loss"] == pytest.approx(0.75 * math.log(2) + 0.25 * math.log(4))
    assert metrics["train/value_loss"] == pytest.approx((0.5 - value) ** 2)
    gradient = np.array([-0.25, 0, 0.25, 0, 2 * 2 * (0.5 - value)])
    assert module.outputs.grad.numpy() == pytest.approx(gradient / max(1, np.linalg.norm(gradient)), abs=1e-5)
    assert (steps, len(module.batches), metrics["train/learning_rate"]) == (10, 8, 0.005)  # 10 * 3 / 4, rounded up


def test_a_network_without_tied_weights_sees_reflected_samples():
    _, metrics, module = fitted(0, ties_weights=False)
    planes, masks = module.batches[0]
    tiles = [0, 1, 4, 7, 2, 5, 8, 3, 6]  # the diagonal exchanges tiles 2 and 4, 3 and 7, and 6 and 8
    assert torch.equal(planes[1], planes[0][tiles].transpose(1, 2))
    assert masks[:2].int().tolist() == [[1, 1, 1, 0], [1, 0, 1, 1]]
    # In the reflection the target is 3/4 on the third action and 1/4 on the last, whose logit is 9.
    reflected = math.log(3 + math.exp(9)) - 0.25 * 9
    assert metrics["train/policy_loss"] == pytest.approx((1.25 * math.log(2) + reflected) / 2)
