"""torch's settings for the whole process: the device, the global generators, and the number of threads."""

import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo_agents.learning.policy import Predict, sample_inputs

CPU = torch.device("cpu")

#: For one position. A pass through a network is dozens of calls, and starting them on a GPU takes about half a
#: millisecond. In that time a few cores finish a hundred positions of this cost, with nothing to copy.
_LEAST_FLOPS_FOR_A_GPU = 10**6
_TRIAL_POSITIONS = 4


def find_device(name: str, predict: Predict, game: Game) -> torch.device:
    """The device of this name, for a network that is still on the CPU, where `predict` plays `game` with it.

    "auto" is a CUDA GPU, if the network gives torch enough to do and the GPU works. A network that plays through our
    CPU kernels gives torch nothing, and on a GPU it would lose them.
    """
    if name != "auto":
        if (device := _working(name)) is None:
            raise InputError("device={name} is not available here. Use auto or cpu.", name=name)
        return device
    if not torch.cuda.is_available() or _flops(predict, game) < _LEAST_FLOPS_FOR_A_GPU:
        return CPU
    if (device := _working("cuda")) is None:
        warnings.warn("torch finds a GPU but cannot compute on it, so the CPU is used.", stacklevel=2)
    return device or CPU


def _working(name: str) -> torch.device | None:
    """torch also calls a card available that its build has no code for, and only an operation shows that."""
    try:
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError, ImportError):  # a build without CUDA asserts
        return None
    return ones.device


def _flops(predict: Predict, game: Game) -> float:
    """The floating-point operations in torch's products and convolutions, for one position."""
    from torch.utils.flop_counter import FlopCounterMode

    inputs = sample_inputs(game, _TRIAL_POSITIONS)
    with kept_generators(), one_thread():
        predict(*inputs)  # a network may build tables when it first plays
        with FlopCounterMode(display=False) as counter:
            predict(*inputs)
    return counter.get_total_flops() / _TRIAL_POSITIONS


def has_bfloat16(device: torch.device) -> bool:
    """Whether it has instructions for bfloat16. Without them torch emulates it, at a third of float32's speed."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()  # an older torch does not say
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def kept_generators(device: torch.device = CPU) -> Iterator[None]:
    """Put the global generators back afterwards: Python's, NumPy's, and torch's for the CPU and this kind of device.

    No other kind of device is touched. CUDA, for one, can count GPUs that it then cannot use.
    """
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        if device.type != "cpu":
            backend = getattr(torch, device.type)
            for index in range(backend.device_count()):
                stack.callback(backend.set_rng_state, backend.get_rng_state(index), index)
        yield


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed those generators for the block, from a 64-bit number."""
    with kept_generators(device):
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            backend = getattr(torch, device.type)
            getattr(backend, "manual_seed_all", backend.manual_seed)(seed)  # Apple's has one device, and no "all"
        yield


class _OneThread:
    """torch starts a thread a core, and they spin while they wait for each other. If another program holds one of
    those cores, each small operation waits for a time slice there, and a move takes many times as long.

    torch hands its latest setting to each new thread, so overlapping blocks must all restore the user's own.
    """

    def __init__(self) -> None:
        self._lock, self._blocks, self._users_setting = threading.Lock(), 0, 1

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            setting = torch.get_num_threads()
            self._users_setting = self._users_setting if self._blocks else setting
            self._blocks += 1
            if setting != 1:
                torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._blocks -= 1
                if self._users_setting != 1:
                    torch.set_num_threads(self._users_setting)


#: `with one_thread():` runs torch on the calling thread alone, and puts the user's setting back afterwards.
one_thread = _OneThread()


@dataclass(frozen=True)
class OnOneThread:
    """A `predict` that runs torch on one thread."""

    predict: Predict

    def __call__(self, observations: Array, masks: Array) -> tuple[Any, Any]:
        with one_thread():
            return self.predict(observations, masks)
