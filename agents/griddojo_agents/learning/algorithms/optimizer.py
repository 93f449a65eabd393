"""The optimiser that every algorithm is given."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo.core.game import Game
from griddojo_agents.learning.networks.layers import BuiltInModule
from griddojo_agents.learning.networks.network import Network, as_array
from griddojo_agents.learning.networks.symmetry import symmetries_of
from griddojo_agents.learning.stored.recipes import Recipe

_WARM_UP, _LAST_SHARE = 0.01, 0.02
_MOMENTUM = 0.9
_NARROWEST_MATRIX = 16
_NEGLIGIBLE = 1e-8  # beside a norm of 1. Its fourth power is still a normal float32


def scheduled(rate: float, progress: float) -> float:
    """The learning rate rises over the first hundredth of the steps, and then falls in a line."""
    return rate * max(_LAST_SHARE, min(0.2 + progress / _WARM_UP, 1 - progress))


class Optimizer(torch.optim.AdamW):
    """AdamW, which can keep a network symmetric, and can leave the hidden layers' matrices to Muon.

    A network is symmetric, so that reflecting the board reflects its policy and keeps its value, when the weights
    that the symmetries exchange are equal. Each such *orbit* of weights gets the mean of its gradients, which is
    the same as training on every symmetric copy of each sample, at no cost. The saved network is a plain one.

    Muon follows the momentum with all its singular values set to 1. torch's own takes no convolutions, and
    always works in bfloat16, which most CPUs emulate slowly.
    """

    def __init__(self, network: Network, recipe: Recipe, game: Game) -> None:
        super().__init__(network.parameters(), betas=(_MOMENTUM, 0.99), weight_decay=recipe.weight_decay, fused=True)
        self._orbits = _orbits(network, game) if recipe.network.symmetric else {}
        #: Whether the network is kept symmetric, so that reflected or rotated samples would add nothing.
        self.ties_weights = bool(self._orbits)
        wide = (p for p in network.parameters() if p.ndim > 1 and min(len(p), p[0].numel()) >= _NARROWEST_MATRIX)
        self._matrices = list(wide) if recipe.optimizer == "muon" else []
        self._muon_dtype = torch.bfloat16 if network.trains_in_bfloat16 else torch.float32
        self._tie()

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update the weights from their gradients."""
        for parameter, (firsts, shares) in self._orbits.items():
            if parameter.grad is not None:
                sums = torch.zeros_like(shares).index_add_(0, firsts, parameter.grad.flatten())
                parameter.grad.copy_(sums.mul_(shares).index_select(0, firsts).reshape_as(parameter))
        for parameter in self._matrices:
            self._muon_step(parameter)
        super().step()
        if self._matrices:  # its sums round differently within an orbit
            self._tie()

    def set_rate(self, rate: float) -> None:
        """Set the learning rate. It is 0.001 at first, and is not part of the state."""
        self.param_groups[0]["lr"] = rate

    def get_state(self) -> dict[str, Any]:
        """The moments of each parameter, as arrays."""
        state = self.state_dict()["state"]
        return {str(n): {name: as_array(tensor) for name, tensor in kept.items()} for n, kept in state.items()}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        tensors = {int(n): {name: torch.tensor(array) for name, array in kept.items()} for n, kept in state.items()}
        for number, kept in tensors.items():  # the fused step checks no shapes
            shape = self.param_groups[0]["params"][number].shape
            if kept["step"].numel() != 1 or any(t.shape != shape for name, t in kept.items() if name != "step"):
                raise ValueError("The optimiser's state does not fit the network.")
        self.load_state_dict({**self.state_dict(), "state": tensors})

    @torch.no_grad()
    def _tie(self) -> None:
        for parameter, (firsts, _) in self._orbits.items():
            parameter.copy_(parameter.flatten().index_select(0, firsts).reshape_as(parameter))

    def _muon_step(self, parameter: Tensor) -> None:
        gradient, parameter.grad = parameter.grad, None  # so that AdamW passes it over
        if gradient is None:
            return
        if not self.state[parameter]:
            self.state[parameter] = {"step": torch.zeros(()), "momentum": torch.zeros_like(parameter)}
        momentum, group = self.state[parameter]["momentum"].lerp_(gradient, 1 - _MOMENTUM), self.param_groups[0]
        direction = _orthogonalised(gradient.lerp_(momentum, _MOMENTUM).flatten(1), self._muon_dtype)
        size = 0.2 * math.sqrt(max(direction.shape))  # that of a typical AdamW step
        parameter.mul_(1 - group["lr"] * group["weight_decay"])
        parameter.add_(direction.reshape(parameter.shape), alpha=-group["lr"] * size)


def _orthogonalised(matrix: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Five Newton-Schulz steps, with the coefficients of Jordan et al.'s Muon.

    Negligible entries are set to zero first. The momentum of a unit that no longer fires decays into subnormal numbers,
    and a few rows of those make a CPU's matrix products many times slower.
    """
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T, dtype).T
    matrix = nn.functional.hardshrink(matrix / (matrix.norm() + 1e-12), _NEGLIGIBLE).to(dtype)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def _orbits(network: Network, game: Game) -> dict[Tensor, tuple[Tensor, Tensor]]:
    """For each weight of each parameter: the first of its orbit; and for each first, 1 over its orbit's size."""
    if not isinstance(network.module, BuiltInModule) or game.observation != "planes":
        return {}
    firsts: dict[Tensor, Any] = {}
    for symmetry, permutations in network.module.layer_permutations(symmetries_of(game)):
        for layer, inputs, outputs in permutations:
            assert layer.bias is not None
            side = layer.kernel_size[0] if isinstance(layer, nn.Conv2d) else 1
            weights = (outputs[:, None, None] * len(inputs) + inputs[:, None]) * side**2 + symmetry.of_square(side)
            for parameter, images in ((layer.weight, weights.ravel()), (layer.bias, outputs)):
                firsts[parameter] = np.minimum(firsts.get(parameter, images), images)
    orbits = {}
    for parameter, first in firsts.items():
        shares = 1 / np.bincount(first, minlength=len(first)).clip(1)
        orbits[parameter] = torch.tensor(first, device=parameter.device), parameter.new_tensor(shares)
    return orbits
