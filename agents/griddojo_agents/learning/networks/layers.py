"""What our own networks are built from."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


class LayerPermutation(NamedTuple):
    """How a layer's input and output channels are permuted when the board is reflected or rotated."""

    layer: nn.Linear | nn.Conv2d
    inputs: Array
    outputs: Array


class BuiltInModule(nn.Module):
    """A network of ours. It can say how a symmetry moves its channels, so that the optimiser can tie its weights."""

    #: The type that it takes observations in most quickly. Like any network, it also takes float32.
    input_dtype = torch.float32

    def layer_permutations(self, symmetries: list[PlaneSymmetry]) -> list[tuple[PlaneSymmetry, list[LayerPermutation]]]:
        """Each symmetry that the network can follow, with the permutations of all layers that it affects."""
        return [(symmetry, list(self._permutations(symmetry, symmetries))) for symmetry in symmetries]

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        return iter(())


def shape_of(space: spaces.Space[Any]) -> tuple[int, ...]:
    """The shape of an observation space."""
    assert space.shape is not None
    return space.shape


def near_zero(layer: Layer) -> Layer:
    """Start a layer near zero. For a policy head, that makes the first policy close to uniform."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(0.01)
    return layer


def with_skip(before: Tensor, after: Tensor) -> Tensor:
    """A residual connection, if the layer kept the shape."""
    return before + after if before.shape == after.shape else after


def centred(pixels: Tensor) -> Tensor:
    """Colours from 0 to 255, as numbers from -2 to 2."""
    return pixels / 64 - 2


def in_float32(layer: nn.Module, features: Tensor) -> Tensor:
    """The layer's output, also under autocast. A value in bfloat16 is too coarse to tell one move from the next."""
    if features.dtype != torch.bfloat16:
        return layer(features)
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.float())
