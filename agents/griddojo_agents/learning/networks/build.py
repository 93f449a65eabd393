"""Makes a network: a new one from a recipe's settings, or a trained one from a weights file."""

import pkgutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo import GriddojoError, InputError
from griddojo.core.game import Game
from griddojo_agents.agent.user_code import call_checked, import_callable
from griddojo_agents.learning.devices import kept_generators
from griddojo_agents.learning.kinds import NETWORKS, network_options
from griddojo_agents.learning.networks.network import Network, as_array
from griddojo_agents.learning.policy import MASKED, check_outputs, sample_inputs
from griddojo_agents.learning.stored.recipes import NetworkSettings
from griddojo_agents.learning.stored.weights import MAX_BYTES, Description, read_weights, write_weights

MAX_PARAMETERS = 50_000_000

_TORCH = str(Path(torch.__file__).parent)


def build_network(settings: NetworkSettings, game: Game) -> Network:
    """A new network for the observations of `game`. A user's own is imported, and tried on a few positions."""
    name = f"The network {settings.kind}"
    arguments = {"observation_space": game.observations.space(), "action_space": spaces.Discrete(game.num_actions)}
    if not settings.is_users:
        factory = pkgutil.resolve_name(f"{__package__}.{NETWORKS[settings.kind].factory}")
        options = network_options(settings.kind, game, settings.layers, settings.options)
        return Network(factory(**arguments, **options), game)
    factory = import_callable(settings.kind, "network")
    with _explaining(f"{name} could not be made"):
        module = call_checked(settings.kind, factory, arguments, **settings.model_dump()["options"])
    if not isinstance(module, nn.Module):
        raise InputError(f"{name} must be a torch.nn.Module, not {type(module).__name__}.")
    _try_out(name, module, game)
    return Network(module, game)


def build_within_limits(settings: NetworkSettings, game: Game) -> Network:
    """`build_network`, unless the network is too large to train or to store."""
    network = _outline(settings, game)
    if (count := sum(parameter.numel() for parameter in network.parameters())) > MAX_PARAMETERS:
        raise InputError(
            f"The network would have {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Make its layers fewer or narrower."
        )
    if 4 * sum(tensor.numel() for tensor in network.state_dict().values()) > MAX_BYTES:
        raise InputError(f"The network's state_dict would take over {MAX_BYTES // 2**20} MB, which is the limit.")
    return network if settings.is_users else build_network(settings, game)


def load_weights(path: Path, game: Game) -> tuple[Network, Description]:
    """The network in a file, built for `game`. One that is a user's own is imported, and so needs trust."""
    description, arrays = read_weights(path)
    description.check_loadable(game, path)
    settings = description.network
    with kept_generators():
        network = _outline(settings, description.as_trained(game))
    try:
        network.set_arrays(arrays)
    except (RuntimeError, KeyError, TypeError, ValueError, AttributeError) as error:
        if settings.is_users:
            raise InputError(
                "{path} does not match {kind} as that is now: {cause}", path=path, kind=settings.kind, cause=error
            ) from None
        raise InputError(
            "{path} is damaged: its tensors do not match the network that it describes.", path=path
        ) from None
    if not network.is_finite():
        raise InputError("{path} is damaged: some of its weights are not numbers.", path=path)
    return network, description


def save_weights(path: Path, network: Network, description: Description, dtype: type = np.float32) -> None:
    """Write the network's `state_dict`, with its float32 tensors as `dtype`. Counters and flags keep their type."""
    arrays = {name: a.astype(dtype) if a.dtype == np.float32 else a for name, a in network.get_arrays().items()}
    write_weights(path, description, arrays)


def _outline(settings: NetworkSettings, game: Game) -> Network:
    """Ours have their shapes alone, and take no memory. A user's is whole, as it may compute tensors of its own."""
    with torch.device("cpu" if settings.is_users else "meta"):
        return build_network(settings, game)


def _try_out(name: str, module: nn.Module, game: Game) -> None:
    """Run a user's module as play and training will, so that a mistake in it gives one clear error.

    Lazy layers get their shapes, and no weight or statistic changes.
    """
    observations, masks = sample_inputs(game, 7 if game.num_actions == 5 else 5)  # so that a transposition shows

    def run(count: int) -> tuple[Tensor, Tensor]:
        inputs = torch.tensor(observations[:count], dtype=torch.float32), torch.tensor(masks[:count])
        with _explaining(f"{name} failed on observations of shape {tuple(inputs[0].shape)}"):
            outputs = module(*inputs)
        if not (isinstance(outputs, tuple | list) and all(isinstance(output, Tensor) for output in outputs)):
            raise InputError(f"{name} must return a pair of tensors, (logits, values), not {type(outputs).__name__}.")
        check_outputs(name, [as_array(output) for output in outputs], masks[:count])
        return outputs[0].masked_fill(~inputs[1], MASKED), outputs[1]

    module.eval()
    with torch.no_grad():
        run(len(masks))
        run(1)
    if others := [key for key, value in module.state_dict().items() if not isinstance(value, Tensor)]:
        raise InputError(f"{name} has {others[0]!r} in its state_dict, and a weights file holds tensors alone.")
    before = {key: tensor.clone() for key, tensor in module.state_dict().items()}
    module.train()
    logits, values = run(len(masks))
    if not (logits.requires_grad or values.requires_grad):
        raise InputError(f"{name} has nothing to train: its outputs depend on no parameter.")
    with _explaining(f"{name} failed in its backward pass"):
        (logits.softmax(1).square().sum() + values.sum()).backward()
    for key, parameter in module.named_parameters():
        if parameter.grad is not None and not parameter.grad.to_dense().isfinite().all():
            raise InputError(f"{name} has a gradient that is NaN or infinite, for {key}.")
    module.zero_grad()
    module.load_state_dict(before)


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    """Report an exception from a user's code as bad input, with the last line outside torch that it passed."""
    try:
        yield
    except (GriddojoError, MemoryError):
        raise
    except Exception as error:
        frame = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_TORCH)][-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise InputError(f"{failure}, in {place}. {type(error).__name__}: {error}") from error
