import numpy as np
import pytest
import torch
from gymnasium import spaces

from griddojo import InputError
from griddojo.core.planning import legal_mask, observe, symmetries
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.networks.boards.patches import Patches
from griddojo_agents.learning.networks.boards.slides import Slides
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.networks.symmetry import symmetries_of
from griddojo_agents.learning.stored.recipes import Recipe
from helpers import pick


def positions(env_id, steps=5):
    env, rng = (
        Task.of(env_id, {"opponent": None} if "Gomoku" in env_id else {}).make_batch(6, "NextStep"),
        np.random.default_rng(0),
    )
    env.reset(seed=0)
    for _ in range(steps):
        env.step(pick(rng, env.action_masks()))
    return env.get_state()


def jostled(kind, state, optimizer="muon"):
    """A network after a few large steps toward nothing in particular."""
    torch.manual_seed(0)
    recipe = Recipe(env="", steps=1, optimizer=optimizer, network={"kind": kind, "layers": [32, 32, 32]})
    network = build_network(recipe.network, state.game)
    stepper = Optimizer(network, recipe, state.game)
    stepper.set_rate(0.005)
    for _ in range(3):
        logits, values = network(torch.from_numpy(observe(state)), torch.from_numpy(legal_mask(state)))
        stepper.zero_grad()
        ((logits.softmax(1) * torch.randn_like(logits)).sum() + (values * torch.randn_like(values)).sum()).backward()
        stepper.step()
    return network


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
@pytest.mark.parametrize(
    ("env_id", "kind", "count"),
    [
        ("Puzzle15-v0", "mlp", 2),
        ("Puzzle15-v0", "slides", 2),
        ("Gomoku9-v0", "mlp", 8),
        ("Gomoku9-v0", "conv", 8),
        ("Gomoku9-v0", "lines", 8),
        ("Lianliankan-v0", "conv", 4),
        ("LianliankanSmall-v0", "pairs", 2),
    ],
)
def test_reflecting_the_board_reflects_the_policy_and_keeps_the_value(env_id, kind, count, optimizer):
    state = positions(env_id)
    network = jostled(kind, state, optimizer)
    logits, values = network.predict(observe(state), legal_mask(state))
    assert np.ptp(values) > 1e-5
    assert len(symmetries(state)) == count
    for (turned, actions), turn in zip(symmetries(state), symmetries_of(state.game), strict=True):
        assert np.array_equal(observe(state).reshape(6, -1)[:, turn.planes], observe(turned).reshape(6, -1))
        turned_logits, turned_values = network.predict(observe(turned), legal_mask(turned))
        assert np.allclose(turned_logits[:, actions], logits, atol=1e-5)
        assert np.allclose(turned_values, values, atol=1e-5)


def test_the_pairs_network_ignores_which_kind_is_which():
    state = positions("LianliankanSmall-v0")
    network, planes, masks = jostled("pairs", state), observe(state), legal_mask(state)
    relabelled = planes[:, [0, 1, *range(17, 1, -1)]].copy()
    assert np.allclose(network.predict(planes, masks)[0], network.predict(relabelled, masks)[0], atol=1e-4)


def test_a_slide_scores_twice_the_sum_for_the_blanks_cell_and_for_the_tile_that_moves():
    """Output `n` is `n`, so cell `c` scores `4 * c + direction`, and tile `t` scores `24 + 4 * t + direction`."""
    module = Slides(spaces.MultiBinary((6, 2, 3)), spaces.Discrete(4), [4])
    with torch.no_grad():
        module.policy.weight[:], module.policy.bias[:] = 0, torch.arange(48)
    boards = torch.tensor([[[5, 0, 3], [1, 2, 4]], [[1, 2, 3], [0, 4, 5]]])
    logits, _ = module((boards[:, None] == torch.arange(6)[:, None, None]).float(), torch.ones(2, 4))
    assert (logits[0, 1:] / 2).tolist() == [5 + 33, 6 + 46, 7 + 39]  # down, left and right slide 2, 5 and 3
    assert (logits[1, [0, 3]] / 2).tolist() == [12 + 28, 15 + 43]  # up and right slide 1 and 4


def test_slides_are_for_the_puzzle_alone():
    with pytest.raises(InputError, match="'slides' does not suit gomoku"):
        jostled("slides", positions("Gomoku9-v0"))


def test_broken_weights_still_give_a_legal_policy():
    state = positions("Puzzle8-v0")
    network = jostled("mlp", state)
    network.set_arrays({name: np.full_like(array, np.nan) for name, array in network.get_arrays().items()})
    probabilities = np.exp(network.predict(observe(state), legal_mask(state))[0])
    assert np.allclose((probabilities * legal_mask(state)).sum(axis=1), 1)


def test_patches_are_mean_colours_in_reading_order():
    """A frame of 6 rows and 8 columns is padded to 2x2 patches of 4 pixels, each seen as 2x2 means."""
    module, seen = Patches(spaces.Box(0, 255, (6, 8, 3), np.uint8), spaces.Discrete(4), [2, 2], patch=4, shrink=2), []
    module.reader.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0]))
    frame = torch.rand(6, 8, 3) * 255
    module(frame[None], torch.ones(1, 4, dtype=torch.bool))
    upper_right = [frame[r : r + 2, c : c + 2].mean((0, 1)) for r in (0, 2) for c in (4, 6)]
    assert torch.allclose(seen[0][0, 1], torch.cat(upper_right) / 64 - 2, atol=1e-5)
    assert seen[0][1, 0, 6:].tolist() == [-2] * 6
