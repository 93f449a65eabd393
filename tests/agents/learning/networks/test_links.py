"""The `links` network, and the sums that it is built from."""

import numpy as np
import pytest
import torch

from griddojo import InputError
from griddojo.core.compiler.threads import ThreadPool
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.lianliankan import Lianliankan, from_observation
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.networks.kernels.sums import RowSums
from griddojo_agents.learning.stored.recipes import NetworkSettings
from helpers import make_vec, pick, tiles


def network_for(game, layers=(8, 16, 16), **options):
    torch.manual_seed(0)
    network = build_network(NetworkSettings(kind="links", layers=list(layers), options=options), game)
    torch.nn.init.normal_(network.module.policy.weight)
    return network


def played(name, steps, **options):
    env, rng = make_vec(name, 6, **options), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(steps):
        env.step(pick(rng, env.action_masks()))
    return env.get_state()


def outputs(network, state):
    with torch.no_grad():
        return [output.numpy() for output in network(observe(state), legal_mask(state))]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["by the kernel", "by torch"])
def test_row_sums_and_their_gradient_are_those_of_a_matrix(dtype):
    sums = RowSums(torch.tensor([2, 0, 2, 2]), torch.tensor([1, 1, 0, 1]), 4)
    matrix = torch.tensor([[0, 1, 0], [0, 0, 0], [1, 2, 0], [0, 0, 0]], dtype=dtype)
    rows, gradient = torch.randn(3, 5, dtype=dtype, requires_grad=True), torch.randn(5, 4, dtype=dtype).T
    assert torch.allclose(sums(rows), matrix @ rows, atol=1e-6)
    assert torch.allclose(torch.autograd.grad(sums(rows), rows, gradient)[0], matrix.T @ gradient, atol=1e-6)


@pytest.mark.parametrize(("target", "source"), [(2, 0), (0, 3), (-1, 0)])
def test_row_sums_refuse_a_row_that_is_not_there(target, source):
    with pytest.raises(IndexError, match="out of range"):
        RowSums(torch.tensor([target]), torch.tensor([source]), 2)(torch.ones(3, 5))


@pytest.mark.parametrize(("name", "steps"), [("LianliankanSmall", 12), ("LianliankanSmall", 13), ("Lianliankan", 9)])
def test_a_board_is_judged_alike_alone_and_in_a_batch(name, steps):
    state = played(name, steps)
    logits, values = outputs(network := network_for(state.game), state)
    assert np.ptp(values) > 1e-4
    for board in range(6):
        alone = outputs(network, state[board])
        assert np.allclose(alone[0], logits[board], atol=1e-4)
        assert np.allclose(alone[1], values[board], atol=1e-4)


@pytest.mark.parametrize("gravity", ["none", "down", "gather-horizontal"])
@pytest.mark.parametrize(("kinds", "mask"), [(15, "links"), (3, "links"), (15, "tiles")])
def test_the_kernel_rates_as_torch_does_all_through_a_game(gravity, kinds, mask):
    options = {"rows": 6, "cols": 10, "kinds": kinds, "mask": mask, "gravity": gravity, "shuffles": 1}
    states = [played("LianliankanSmall", steps, **options) for steps in (0, 9, 20, 41, 54)]
    planes, masks = (np.concatenate([*map(look, states)]) for look in (observe, legal_mask))
    network = network_for(states[0].game, [32, 32, 32], turns=kinds % 4 * (gravity != "down"))
    assert network.compiled()
    for ours, torchs in zip(network(planes, masks), network(planes.astype(np.float32), masks), strict=True):
        assert torch.allclose(ours, torchs, atol=1e-4)


@pytest.mark.parametrize("layers", [[8, 16], [32, 32]], ids=["by torch", "by the kernel"])
def test_a_board_whose_tiles_fall_left_is_turned_into_one_whose_tiles_fall_down(layers):
    down = played("LianliankanSmall", 12, rows=10, cols=6, kinds=15)
    game = Lianliankan(rows=6, cols=10, kinds=15, border=True, gravity="left", shuffles=0)
    left = from_observation(np.rot90(observe(down), -1, (2, 3)), game)
    logits, values = outputs(network_for(down.game, layers), down)
    turned_logits, turned_values = outputs(network_for(game, layers, turns=1), left)
    assert np.allclose(np.rot90(turned_logits[:, :-1].reshape(6, 6, 10), 1, (1, 2)).reshape(6, 60), logits[:, :-1])
    assert np.allclose(turned_values, values)


def test_a_large_batch_has_the_same_gradients_on_one_core_as_on_two(monkeypatch):
    state = played("LianliankanSmall", 12)[np.arange(2200) % 6]
    network, found = network_for(state.game, [32, 32, 32]), []
    for cores, rows in ((1, 2200), (2, 2200), (1, 6)):
        monkeypatch.setattr("griddojo_agents.learning.networks.kernels.links._THREADS", ThreadPool(cores))
        values = network(observe(state[:rows]), legal_mask(state[:rows]))[1]
        found.append(torch.autograd.grad(values[: rows // 6 * 6].mean(), network.module.tables)[0])
    assert torch.equal(found[0], found[1])
    assert torch.allclose(found[0], found[2], atol=1e-4 * found[2].abs().max())


def test_renumbering_the_kinds_changes_nothing():
    state = played("LianliankanSmall", 12)
    network, planes, masks = network_for(state.game), observe(state), legal_mask(state)
    renumbered = planes[:, [0, 1, *range(17, 1, -1)]].copy()
    assert np.allclose(network.predict(planes, masks)[0], network.predict(renumbered, masks)[0], atol=1e-4)


def test_a_click_gets_the_rating_of_its_best_pair():
    game = Lianliankan(rows=2, cols=5, kinds=5, border=True, gravity="down", shuffles=0)
    state = from_observation(tiles("1 2 1 2 1 / 3 1 4 3 4")[None], game)
    network = network_for(game)
    (first,), _ = outputs(network, state)
    assert (first[1], first[5], first[7]) == (first[3], first[8], first[9])
    assert len({first[1], first[5], first[7]}) == 3
    best, second_best, worst = sorted(first[[0, 2, 4]], reverse=True)
    assert best == second_best > worst
    (second,), _ = outputs(network, next_state(state, [0]).state)
    assert second[2] != second[4]


@pytest.mark.parametrize("sketch", ["0 0 / 0 0", "1 2 / 2 1"])
def test_a_board_with_nothing_to_rate_has_a_value(sketch):
    game = Lianliankan(rows=2, cols=2, kinds=2, shuffles=1)
    logits, values = outputs(network_for(game), from_observation(tiles(sketch)[None], game))
    assert (logits.shape, np.isfinite(logits).all(), np.isfinite(values).all()) == ((1, 5), True, True)


def test_one_layer_is_refused():
    with pytest.raises(InputError, match="two or more layers"):
        network_for(Lianliankan(), [8])
