"""Tries a user's network on a few positions, so that a mistake in it gives one clear error before training."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from griddojo import GriddojoError, InputError
from griddojo.core.game import Game
from griddojo_agents.learning.networks.network import as_array
from griddojo_agents.learning.observations import sample_inputs
from griddojo_agents.learning.policy import MASKED, check_outputs

_TORCH = str(Path(torch.__file__).parent)


def check_network(name: str, module: nn.Module, game: Game) -> None:
    """Run the module as play and training will. Lazy layers get their shapes, and no weight or statistic changes."""
    observations, masks = sample_inputs(game, 7 if game.num_actions == 5 else 5)  # so that a transposition shows

    def run(count: int) -> tuple[Tensor, Tensor]:
        inputs = torch.tensor(observations[:count], dtype=torch.float32), torch.tensor(masks[:count])
        with explaining(f"{name} failed on observations of shape {tuple(inputs[0].shape)}"):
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
    with explaining(f"{name} failed in its backward pass"):
        (logits.softmax(1).square().sum() + values.sum()).backward()
    for key, parameter in module.named_parameters():
        if parameter.grad is not None and not parameter.grad.to_dense().isfinite().all():
            raise InputError(f"{name} has a gradient that is NaN or infinite, for {key}.")
    module.zero_grad()
    module.load_state_dict(before)


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Report an exception from a user's code as bad input, with the last line outside torch that it passed."""
    try:
        yield
    except (GriddojoError, MemoryError):
        raise
    except Exception as error:
        frame = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_TORCH)][-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise InputError(f"{failure}, in {place}. {type(error).__name__}: {error}") from error
