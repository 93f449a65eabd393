"""The optimiser's maths, against cases that are worked out here in another way."""

import numpy as np
import pytest
import torch

from griddojo.gomoku import Gomoku
from griddojo.puzzle import Puzzle
from griddojo_agents.learning.algorithms.optimizer import Optimizer, _orthogonalised, scheduled
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.stored.recipes import Recipe


@pytest.mark.parametrize(
    ("progress", "share"), [(0, 0.2), (0.005, 0.7), (0.01, 0.99), (0.25, 0.75), (0.97, 0.03), (0.99, 0.02), (1, 0.02)]
)
def test_the_rate_rises_and_then_falls_in_a_line(progress, share):
    assert scheduled(10, progress) == pytest.approx(10 * share)


def stepped(shape, gradients, optimizer):
    """Weights of 1 after a step for each gradient, at a rate of 0.1 and a decay of 0.5."""
    weights = torch.nn.ParameterList([torch.ones(shape)])
    recipe = Recipe(env="", steps=1, optimizer=optimizer, weight_decay=0.5)
    stepper = Optimizer(Network(weights, Puzzle()), recipe, Puzzle())
    stepper.set_rate(0.1)
    for gradient in gradients:
        weights[0].grad = torch.tensor(gradient, dtype=torch.float32)
        stepper.step()
    return weights[0].detach().numpy()


@pytest.mark.parametrize("shape", [(16, 25), (36, 16), (16, 2, 3, 3)])
def test_muon_takes_nesterov_momentum_through_a_polynomial_of_its_singular_values(shape):
    """Newton-Schulz steps act on each singular value alone, so an SVD gives their result with no such step."""
    gradients = np.random.default_rng(0).normal(size=(2, *shape))
    expected = np.ones(shape)
    for direction in (0.19 * gradients[0], 0.19 * gradients[1] + 0.081 * gradients[0]):
        left, values, right = np.linalg.svd(direction.reshape(shape[0], -1), full_matrices=False)
        values /= np.sqrt((values**2).sum())
        for _ in range(5):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        assert 0.6 < values.min() < values.max() < 1.25
        longer = max(len(left), right.shape[1])
        expected = 0.95 * expected - 0.1 * 0.2 * longer**0.5 * (left * values @ right).reshape(shape)
    assert stepped(shape, gradients, "muon") == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("faded", [1e-17, 1e-38])
def test_muon_keeps_the_faded_momentum_of_a_dead_unit_out_of_its_products(faded):
    momentum = torch.randn(16, 25, generator=torch.Generator().manual_seed(0))
    momentum[0] *= faded
    direction = _orthogonalised(momentum)
    assert not direction[0].any()
    assert torch.allclose(direction[1:], _orthogonalised(momentum[1:]), atol=1e-4)


@pytest.mark.parametrize(("shape", "optimizer"), [((16, 16), "adam"), ((15, 40), "muon"), ((20,), "muon")])
def test_adamw_takes_all_but_muons_matrices(shape, optimizer):
    first = 0.95 - 0.1  # Adam's first step is the rate itself
    mean, square = (0.09 * 1 + 0.1 * -3) / 0.19, (0.0099 * 1 + 0.01 * 9) / 0.0199
    expected = 0.95 * first - 0.1 * mean / square**0.5
    assert stepped(shape, [np.ones(shape), np.full(shape, -3)], optimizer) == pytest.approx(expected, abs=1e-6)


def test_tied_weights_start_equal_and_get_the_mean_of_their_gradients():
    """A channel with no direction has the same 5x5 kernel under all eight symmetries of the square."""
    game, recipe = Gomoku(size=5), Recipe(env="", steps=1, network={"kind": "conv", "layers": [2]})
    network = build_network(recipe.network, game)
    optimizer, kernel = Optimizer(network, recipe, game), network.module.stem.weight

    def mean_of_images(array):
        return np.mean([np.rot90(each, n, (2, 3)) for each in (array, array[..., ::-1]) for n in range(4)], axis=0)

    assert kernel.detach().numpy() == pytest.approx(mean_of_images(kernel.detach().numpy()), abs=1e-7)
    assert len(kernel[0, 0].unique()) == 6  # the kinds of cell in a 5x5 square
    gradient = np.random.default_rng(0).normal(size=kernel.shape).astype(np.float32)
    kernel.grad = torch.tensor(gradient)
    optimizer.step()
    assert kernel.grad.numpy() == pytest.approx(mean_of_images(gradient), abs=1e-6)
