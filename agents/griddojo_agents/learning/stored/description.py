"""What a weights file or an exported ONNX file says about its network. Nothing here needs torch."""

import dataclasses
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo.core.game import Game
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.learning.policy import Policy, Predict
from griddojo_agents.learning.stored.recipes import NetworkSettings, PlaySettings


class Description(BaseModel):
    """A network's architecture, the task that it was trained on, and how it plays by default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    env: str
    game: str
    planes: tuple[int, int, int]  # the shape of the planes of the board that it was trained on
    any_size: bool  # whether it also fits the game's other boards
    network: NetworkSettings
    play: PlaySettings
    reward: str | None  # the env's `reward`, whose return the values stand for
    reward_scale: float = Field(gt=0)
    discount: float = Field(ge=0, le=1)
    steps: int = 0
    observation: str = "planes"  # what the network takes
    frame_size: tuple[int, int] | None = None  # the width and height of its pixels
    drawing: dict[str, Any] | None = None  # the game's cosmetic options for those pixels, or None if they named files
    kinds: int | None = None  # the env's, which decide what its planes mean
    provenance: Provenance = Provenance(is_complete=False)

    def check_fits(self, game: Game, source: object) -> None:
        """Refuse another game, and another board unless the network fits any. `source` names the file."""
        planes = (game.num_planes, *game.shape)
        if self.game != game.name or (self.planes != planes and not self.any_size):
            raise InputError(
                f"{source} was trained on {self.env}, with planes of shape {self.planes}. It does not fit "
                f"{game.name} with planes of shape {planes}. Use the env that it was trained on."
            )
        if not self.any_size and self.kinds not in (None, getattr(game, "kinds", None)):
            raise InputError(f"{source} was made for kinds={self.kinds}, and fits no other number. Give the env that.")
        if self.observation != "pixels":
            return
        if game.observation == "pixels" and game.pictures.frame_size != self.frame_size:
            raise InputError(
                f"{source} was trained with pixel_size={self.frame_size}, and does not fit {game.pictures.frame_size}."
            )
        if game.observation != "pixels" and self.drawing is None and not cosmetics_of(game):
            raise InputError(
                f"{source} was trained on pixels from picture files. Give the env pictures too, as in image=FOLDER."
            )

    def check_mask(self, game: Game, source: object, mask: str | None = None) -> None:
        """A network that was only ever offered tiles with a link has not learned to find them.

        `mask` is the user's word for the one that it was trained under, which counts if the file does not say.
        """
        told = None if mask is None else check_choice("mask", mask, ("links", "tiles"))
        trained = (self.provenance.options or {}).get("mask") or told
        if getattr(game, "mask", None) == "tiles" and trained != "tiles":
            if trained is None:
                raise InputError(
                    f"{source} does not say which mask it was trained under, and a network from mask='links' cannot "
                    "play under 'tiles'. If it was trained under 'tiles', give it the option mask=tiles."
                )
            raise InputError(
                f"{source} was trained under mask='links', so it has never learned which tiles link, and cannot play "
                "under 'tiles'. Give the env mask=links, or train it under 'tiles'."
            )

    def as_trained(self, game: Game) -> Game:
        """`game` with the observation and the reward that the network knows.

        For an env that gives no pixels, they are drawn as in training, unless the env says how to draw them.
        """
        changes: dict[str, Any] = {"reward": self.reward} if "reward" in game.option_names() else {}
        if self.observation == "pixels" and game.observation != "pixels":
            stored = {name: value for name, value in (self.drawing or {}).items() if name in game.cosmetic_options}
            changes |= {"pixel_size": self.frame_size, **({} if cosmetics_of(game) else game.portable(stored))}
        return dataclasses.replace(game, observation=self.observation, **changes)

    def policy(self, predict: Predict, game: Game) -> Policy:
        """The network's `predict`, for play in `game`."""
        return Policy(predict, self.as_trained(game), self.reward_scale, self.discount)


def cosmetics_of(game: Game) -> dict[str, Any]:
    """The options for drawing that the game has been given."""
    return {name: value for name in game.cosmetic_options if (value := getattr(game, name)) is not None}
