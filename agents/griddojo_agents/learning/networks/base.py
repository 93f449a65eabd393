"""What every network offers."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.symmetry import PlaneSymmetry

#: The logit of an action that the mask does not offer. It is finite, so that no product makes a NaN.
MASKED = -1e9

_CELLS_AT_ONCE = 2**13  # more would push the features out of a processor's cache
_CELLS_AT_ONCE_ON_A_GPU = 2**20

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


class LayerPermutation(NamedTuple):
    """How a layer's input and output channels are permuted when the board is turned."""

    layer: nn.Linear | nn.Conv2d
    inputs: Array
    outputs: Array


class Network(nn.Module):
    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """From `(n, planes, rows, cols)` and bool `(n, actions)`: logits like the masks, and `n` values."""
        logits, values = self._forward(planes, masks)
        return logits.masked_fill(~masks, MASKED), values

    def predict(self, planes: Array, masks: Array) -> tuple[Array, Array]:
        """`forward` for arrays, with log-probabilities for logits. The results are finite whatever the weights."""
        cells = _CELLS_AT_ONCE if self.device.type == "cpu" else _CELLS_AT_ONCE_ON_A_GPU
        size = max(1, cells // (planes.shape[2] * planes.shape[3]))
        if len(planes) > size:
            parts = (self.predict(planes[n : n + size], masks[n : n + size]) for n in range(0, len(planes), size))
            all_logits, all_values = map(np.concatenate, zip(*parts, strict=True))
            return all_logits, all_values
        with torch.inference_mode():
            inputs, offered = torch.from_numpy(planes).to(self.device), torch.from_numpy(masks).to(self.device)
            logits, values = self._forward(inputs, offered)
            logits = logits.nan_to_num().clamp(MASKED / 4, -MASKED / 4).masked_fill(~offered, MASKED)
            return logits.log_softmax(1).cpu().numpy(), values.nan_to_num().contiguous().cpu().numpy()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def get_arrays(self) -> dict[str, Array]:
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def set_arrays(self, arrays: dict[str, Array]) -> None:
        self.load_state_dict({name: torch.from_numpy(array.astype(np.float32)) for name, array in arrays.items()})

    def layer_permutations(self, symmetries: list[PlaneSymmetry]) -> list[tuple[PlaneSymmetry, list[LayerPermutation]]]:
        """For each of the symmetries that the network can follow, the permutations of all layers that it affects."""
        return [(symmetry, list(self._permutations(symmetry, symmetries))) for symmetry in symmetries]

    def _forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        raise NotImplementedError


def near_zero(layer: Layer) -> Layer:
    """Start a layer near zero. For a policy head, that makes the first policy close to uniform."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(0.01)
    return layer


def with_skip(before: Tensor, after: Tensor) -> Tensor:
    return before + after if before.shape == after.shape else after
