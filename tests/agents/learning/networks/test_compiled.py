"""The kernels of `Sparse`, `Codebook`, `Rays` and `Links` against the same networks in plain torch."""

import copy
import pickle

import numpy as np
import pytest
import torch

from griddojo import InputError
from griddojo.core.planning import legal_mask, observe, symmetries
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.stored.recipes import NetworkSettings
from helpers import pick

CASES = pytest.mark.parametrize(
    ("env_id", "options", "kind", "layers"),
    [
        ("Puzzle24-v0", {}, "sparse", [64, 32]),
        ("Puzzle8-v0", {"rows": 2, "cols": 3}, "sparse", [32]),
        ("Gomoku9-v0", {"opponent": None}, "sparse", [32, 64, 32]),
        ("Gomoku15-v0", {"opponent": None}, "codebook", [32, 64]),
        ("Gomoku9-v0", {"opponent": None, "size": 6}, "codebook", [32, 32]),
        ("Gomoku15-v0", {"opponent": None}, "rays", [32, 32, 32, 64]),
        ("Gomoku9-v0", {"opponent": None, "size": 6}, "rays", [32, 64, 32]),
        ("LianliankanHard-v0", {}, "links", [32, 64, 64]),
        ("LianliankanSmall-v0", {"rows": 4, "cols": 6, "kinds": 2, "mask": "tiles"}, "links", [64, 32]),
    ],
)


def network_and_state(env_id, options, kind, layers):
    env, rng = Task.of(env_id, options).make_batch(5, "NextStep"), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(7):
        env.step(pick(rng, env.action_masks()))
    env.reset(options={"reset_mask": np.arange(5) == 2})  # a new game has no stone to be near
    torch.manual_seed(0)
    network = build_network(NetworkSettings(kind=kind, layers=layers), env.game)
    with torch.no_grad():
        for parameter in network.parameters():  # none stays near zero
            parameter.add_(torch.randn_like(parameter) * 0.02)
    return network, env.get_state()


@CASES
def test_a_kernel_predicts_what_torch_does(env_id, options, kind, layers):
    network, state = network_and_state(env_id, options, kind, layers)
    planes, masks = observe(state), legal_mask(state)
    logits, values = network(planes.astype(np.float32), masks)
    for played in (network, copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        found, found_values = played.predict(planes, masks)
        assert found[masks] == pytest.approx(logits.log_softmax(1).numpy(force=True)[masks], abs=1e-4)
        assert (found[~masks] < -9e8).all()
        assert found_values == pytest.approx(values.numpy(force=True), abs=1e-5)
    assert np.ptp(found_values) > 1e-4
    assert [array.shape for array in network.predict(planes[:0], masks[:0])] == [masks[:0].shape, (0,)]


@CASES
def test_a_kernels_gradients_are_torchs(env_id, options, kind, layers):
    network, state = network_and_state(env_id, options, kind, layers)
    planes, masks, gradients = observe(state), legal_mask(state), []
    by_logit, by_value = torch.randn(masks.shape) * torch.tensor(masks), torch.randn(len(masks))
    for observations in (planes, planes.astype(np.float32)):
        logits, values = network(observations, masks)
        gradients.append(torch.autograd.grad([logits, values], [*network.parameters()], [by_logit, by_value]))
    for ours, torchs in zip(*gradients, strict=True):
        assert torchs.any()
        assert torch.allclose(ours, torchs, atol=1e-4 * torchs.abs().max().item())


@CASES
def test_changed_weights_are_played_and_broken_ones_give_a_legal_policy(env_id, options, kind, layers):
    network, state = network_and_state(env_id, options, kind, layers)
    planes, masks, earlier = observe(state), legal_mask(state), network.compiled()
    before = network.predict(planes, masks)[1]
    network.set_arrays({name: np.full_like(array, np.nan) for name, array in network.get_arrays().items()})
    logits, values = network.predict(planes, masks)
    assert (np.exp(logits) * masks).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.isfinite(values).all()
    assert not np.array_equal(values, before)
    assert np.array_equal(earlier(planes, masks)[1], before)


@pytest.mark.parametrize(("kind", "layers"), [("codebook", [32, 32]), ("rays", [32, 32, 32, 32])])
def test_a_network_of_lines_is_symmetric_whatever_its_weights(kind, layers):
    network, state = network_and_state("Gomoku9-v0", {"opponent": None}, kind, layers)
    logits, values = network.predict(observe(state), legal_mask(state))
    for turned, actions in symmetries(state):
        turned_logits, turned_values = network.predict(observe(turned), legal_mask(turned))
        assert np.allclose(turned_logits[:, actions], logits, atol=1e-4)
        assert np.allclose(turned_values, values, atol=1e-5)


@pytest.mark.parametrize(
    ("env_id", "kind", "layers", "message"),
    [
        ("Puzzle8-v0", "sparse", [48, 32], "multiples of 32"),
        ("Gomoku9-v0", "codebook", [32], "two layers"),
        ("Gomoku9-v0", "rays", [32, 32, 64, 32], "equal layers"),
        ("Puzzle8-v0", "codebook", [32, 32], "does not suit puzzle"),
    ],
)
def test_a_shape_that_the_kernels_cannot_take_is_refused(env_id, kind, layers, message):
    with pytest.raises(InputError, match=message):
        network_and_state(env_id, {}, kind, layers)
