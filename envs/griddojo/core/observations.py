"""What agents see of a game: the shapes and spaces of its observations, and the checks of those that come back."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from griddojo.core.arrays import Array, as_int8, as_integers, as_numbers
from griddojo.core.errors import InputError
from griddojo.core.pictures import Drawn
from griddojo.core.stepping import StepOutput

OBSERVATIONS = ("planes", "board", "box", "pixels")


class Observed(Drawn, Protocol):
    """What a `Game` tells its observations."""

    @property
    def observation(self) -> str: ...
    @property
    def num_planes(self) -> int: ...
    @property
    def num_actions(self) -> int: ...


class Observations:
    """`Game.observations`, for the kind that the game's option `observation` names."""

    def __init__(self, game: Observed) -> None:
        self._game, self._kind = game, game.observation
        self._planes = (game.num_planes, *game.shape)
        self._frame = (*game.pictures.frame_size[::-1], 3)
        #: Of what the kernels write for one board: the planes, unless the observation is `"board"`.
        self.kernel_shape: tuple[int, ...] = game.shape if self._kind == "board" else self._planes
        #: Of one observation.
        self.shape = self._frame if self._kind == "pixels" else self.kernel_shape
        self.nbytes = math.prod(self.shape) * (4 if self._kind == "box" else 1)
        self._widths = math.prod(self.kernel_shape), game.num_actions

    def space(self) -> spaces.Space[Array]:
        """The space of one observation, without `observation_keys`."""
        if self._kind == "pixels":
            return spaces.Box(0, 255, self.shape, np.uint8)
        if self._kind == "box":
            return spaces.Box(0, 1, self.shape, np.float32)
        if self._kind == "planes":
            return spaces.MultiBinary(self.shape)
        return spaces.Box(*self._game.board_range, self.shape, np.int8)

    def new_output(self, rows: int, *, observation: bool = True, mask: bool = True) -> StepOutput:
        """Uninitialised arrays for the kernels' report on this many boards. They skip a part that is left out."""
        values, actions = self._widths
        return StepOutput(
            np.empty((rows, values if observation else 0), np.int8),
            np.empty((rows, actions if mask else 0), np.int8),
            np.empty(rows),
            np.empty((4, rows), np.bool_),
        )

    def of(self, written: Array, position: Any, status: Array, share: Callable[..., None] | None = None) -> Array:
        """The observations of a position, for which the kernels have `written` a `StepOutput.observation`.

        Planes and boards are a view of `written`. `share` is a `ThreadPool.map` to draw pixels with.
        """
        if self._kind == "pixels":
            pictures = self._game.pictures
            return pictures.painter.draw(pictures.scene(position, status), share)
        shaped = written.reshape(len(written), *self.kernel_shape)
        return shaped.astype(np.float32) if self._kind == "box" else shaped

    def check(self, observations: Any) -> Array:
        """A batch of planes or boards, checked, as int8. `planning.checked_observations` also takes pixels."""
        batch, board = as_numbers("the observations", without_mask(observations)), self._game.shape
        is_unbatched = self._kind != "board" and batch.shape == self._planes  # it would pass for some boards
        if is_unbatched or batch.shape[1:] not in (self._planes, board):
            frames = f"{self.shape}, " if self._kind == "pixels" else ""
            raise InputError(
                f"Expected a batch of observations, each of shape {frames}{self._planes} or {board}, "
                f"but the batch has shape {batch.shape}."
            )
        low, high = (0, 1) if batch.ndim == 4 else self._game.board_range
        return as_int8("the observations", batch, low, high)

    def are_frames(self, batch: Array) -> bool:
        """Whether a batch has the shape of this game's pixel observations."""
        return batch.shape[1:] == self._frame != self._planes

    def check_frames(self, observations: Any) -> Array:
        """A batch of pixel observations, as uint8 of the right shape."""
        batch = as_numbers("the observations", without_mask(observations))
        if not self.are_frames(batch):
            raise InputError(
                f"Expected a batch of frames, each of shape {self._frame}, but it has shape {batch.shape}."
            )
        if batch.dtype == np.uint8:
            return np.require(batch, np.uint8, ["C", "W"])
        return as_integers("the frames", batch, 0, 255, np.uint8)


def without_mask(observation: Any) -> Any:
    """The observation in a dict of `observation_keys`, which has more axes than the mask. Others stay as they are."""
    if isinstance(observation, Mapping) and len(observation) == 2:
        return max((as_numbers("the observation", part) for part in observation.values()), key=np.ndim)
    return observation


def as_batch(observation: Any) -> Array:
    """One observation of any kind, as a batch of one."""
    return as_numbers("the observation", without_mask(observation))[None]
