"""The wrapper through which training, agents and export use any network."""

import math
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo_agents.learning.networks.compiled import CompiledModule
from griddojo_agents.learning.networks.layers import BuiltInModule
from griddojo_agents.learning.policy import MASKED, Predict

# A larger batch is played in parts, which keeps its features in a processor's cache.
_CELLS_AT_ONCE, _NUMBERS_AT_ONCE = 2**13, 2**20
_MORE_ON_A_GPU = 2**7


class Network(nn.Module):
    """Hands its `module` float32 observations, and masks the logits that come back."""

    def __init__(self, module: nn.Module, game: Game) -> None:
        super().__init__()
        self.module = module
        self._batch = max(1, min(_CELLS_AT_ONCE // game.cells, _NUMBERS_AT_ONCE // math.prod(game.observations.shape)))
        self._dtype = module.input_dtype if isinstance(module, BuiltInModule) else torch.float32
        self.trains_in_bfloat16 = False  # `predict` never does, so that a validation plays as the saved weights will
        self.eval()

    def forward(self, observations: Tensor | Array, masks: Tensor | Array) -> tuple[Tensor, Tensor]:
        """Masked logits `(n, actions)` and values `(n,)`, from tensors or arrays of any type, on any device."""
        device = self.device
        inputs, offered = (torch.as_tensor(given, device=device) for given in (observations, masks))
        inputs = inputs.float() if inputs.is_floating_point() else inputs.to(self._dtype)
        casts = self.trains_in_bfloat16 and not isinstance(self.module, CompiledModule)  # kernels are float32
        with torch.autocast(device.type, torch.bfloat16) if casts else nullcontext():
            return self.masked(inputs, offered.bool())

    def masked(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """`forward`, for tensors that are already of the right type and on the right device."""
        logits, values = self.module(observations, masks)
        return logits.float().clamp(min=MASKED / 4).masked_fill(~masks, MASKED), values.float()

    def predict(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Log-probabilities and values as arrays, for play: in evaluation mode, and finite whatever the weights."""
        if compiled := self.compiled():
            return compiled(observations, masks)
        if self.training:
            try:
                return self.eval().predict(observations, masks)
            finally:
                self.train()
        size = self._batch * (1 if self.device.type == "cpu" else _MORE_ON_A_GPU)
        parts = [
            self._predict(observations[n : n + size], masks[n : n + size]) for n in range(0, len(masks) or 1, size)
        ]
        logits, values = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        return logits, values

    def compiled(self) -> Predict | None:
        """`predict` without torch and with the weights as they are now, if the module has a kernel for this device."""
        return self.module.compiled() if isinstance(self.module, CompiledModule) and self.device.type == "cpu" else None

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    @property
    def fits_any_size(self) -> bool:
        """Whether the weights also fit the game's other boards. A module says so with `any_size = True`."""
        return getattr(self.module, "any_size", False) is True

    def is_finite(self) -> bool:
        """Whether all weights are numbers. A buffer, such as an attention mask, may hold infinities."""
        are_numbers = not any(buffer.isnan().any() for buffer in self.buffers())
        return are_numbers and all(parameter.isfinite().all() for parameter in self.parameters())

    def get_arrays(self) -> dict[str, Array]:
        """A copy of the module's `state_dict`."""
        return {name: as_array(tensor).copy() for name, tensor in self.module.state_dict().items()}

    def set_arrays(self, arrays: dict[str, Array]) -> None:
        """Load what `get_arrays` gave. A network on torch's meta device gets its memory now, on the CPU."""
        is_meta = self.device.type == "meta"
        tensors = {
            name: torch.tensor(array, dtype=torch.float32 if is_meta else None) for name, array in arrays.items()
        }
        self.module.load_state_dict(tensors, assign=is_meta)

    def _predict(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        # Inference mode is quicker, but a tensor that a user's module cached under it could never be trained with.
        with torch.inference_mode() if isinstance(self.module, BuiltInModule) else torch.no_grad():
            inputs, offered = torch.from_numpy(observations).to(self.device), torch.from_numpy(masks).to(self.device)
            logits, values = self.module(inputs.to(self._dtype), offered)
            logits = logits.float().nan_to_num().clamp(MASKED / 4, -MASKED / 4).masked_fill(~offered, MASKED)
            return logits.log_softmax(1).cpu().numpy(), values.float().nan_to_num().contiguous().cpu().numpy()


def as_array(tensor: Tensor) -> Array:
    """The tensor's numbers in NumPy, which has no bfloat16."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
