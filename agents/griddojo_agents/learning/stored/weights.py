"""Weights files: safetensors, with a JSON description in the header. An exported ONNX file has that description too.

Version 2 adds more kinds of network, their options, observations other than planes, and PUCT. Version 3 adds the
provenance, the env's arguments, the seed and the libraries' versions.
"""

import dataclasses
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_choice
from griddojo.core.game import Game
from griddojo_agents.agent.fingerprints import opponents_in
from griddojo_agents.agent.kinds import BUILT_IN, PRETRAINED
from griddojo_agents.agent.names import parse_name, public_name
from griddojo_agents.agent.packs import MAX_WEIGHTS_BYTES
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.tasks import Task, as_json
from griddojo_agents.learning.kinds import NETWORKS
from griddojo_agents.learning.policy import Policy, Predict, check_stock_shown
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.lineage import beside
from griddojo_agents.learning.stored.recipes import NetworkSettings, PlaySettings
from griddojo_agents.learning.stored.runs import WEIGHTS_VERSION, Run
from griddojo_agents.runtime.trust import is_trusting

MAX_BYTES = MAX_WEIGHTS_BYTES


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
    env_args: dict[str, JsonValue] | None = None  # its `portable_arguments`, or None if the file does not say
    seed: int | None = None  # of its run
    versions: dict[str, str] = {}  # of the libraries that it was last trained with

    def task(self) -> Task:
        """The task that it was trained for, without any file that the task named."""
        task, arguments = Task.of(self.env), self.env_args
        if arguments is None:  # these options are complete, and a default among them would keep starts from varying
            usual, options = as_json(task.game().options()), self.provenance.options or {}
            arguments = {name: value for name, value in options.items() if value != usual.get(name)}
        return task.changed(portable_arguments(task.changed(arguments)))

    def check_fits(self, game: Game, source: object) -> None:
        """Refuse another game, and another board unless the network fits any. `source` names the file."""
        planes = (game.num_planes, *game.shape)
        if self.game != game.name or (self.planes != planes and not self.any_size):
            raise InputError(
                "{source} was trained on {env}, with planes of shape {trained}. It does not fit {game} with planes of "
                "shape {planes}. Use the env that it was trained on.",
                source=source,
                env=self.env,
                trained=self.planes,
                game=game.name,
                planes=planes,
            )
        if not self.any_size and self.kinds not in (None, game.options().get("kinds")):
            raise InputError(
                "{source} was made for kinds={kinds}, and fits no other number. Give the env that.",
                source=source,
                kinds=self.kinds,
            )
        if self.observation != "pixels":
            return
        if game.observation == "pixels" and game.pictures.frame_size != self.frame_size:
            raise InputError(
                f"{source} was trained with pixel_size={self.frame_size}, and does not fit {game.pictures.frame_size}."
            )
        if game.observation != "pixels" and self.drawing is None and not cosmetics_of(game):
            raise InputError(
                "{source} was trained on pixels from picture files. Give the env pictures too, as in image=FOLDER.",
                source=source,
            )

    def check_loadable(self, game: Game, source: object) -> None:
        """`check_fits`, for a network that is to be built. A user's own is imported for that, and so needs trust."""
        self.check_fits(game, source)
        if self.network.is_users and not is_trusting():
            raise InputError(
                "{source} holds the network {kind}, and loading it runs that code. "
                "If you trust it, add --trust, or the option trust=true.",
                source=source,
                kind=self.network.kind,
            )
        self.network.check(self.as_trained(game))

    def check_sees(self, game: Game, source: object) -> None:
        """Refuse observations that hide something which the network reads."""
        if self.observation != "board" and (self.network.is_users or NETWORKS[self.network.kind].reads_stock):
            check_stock_shown(game, source)

    def check_mask(self, game: Game, source: object, mask: str | None = None) -> None:
        """A network that was only ever offered tiles with a link has not learned to find them.

        `mask` is the user's word for the one that it was trained under, which counts if the file does not say.
        """
        told = None if mask is None else check_choice("mask", mask, ("links", "tiles"))
        trained = (self.provenance.options or {}).get("mask") or told
        if game.options().get("mask") == "tiles" and trained != "tiles":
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


def portable_arguments(task: Task) -> dict[str, Any]:
    """Those that hold on any machine. Given boards, files, and opponents other than our own are left out."""

    def is_portable(name: str, value: Any) -> bool:
        if name == "opponent":
            return all(map(_is_everywhere, opponents_in({name: value})))
        return name == "pixel_size" or (name != "boards" and bool(task.game_type.portable({name: value})))

    return as_json({name: value for name, value in task.arguments.items() if is_portable(name, value)})


def _is_everywhere(agent: Any) -> bool:
    if not isinstance(agent, str) or (name := parse_name(agent)).kind not in (BUILT_IN, PRETRAINED):
        return False
    return not any(isinstance(value, str) and set(value) & set("/\\") for value in name.options.values())


def cosmetics_of(game: Game) -> dict[str, Any]:
    """The options for drawing that the game has been given."""
    return {name: value for name in game.cosmetic_options if (value := getattr(game, name)) is not None}


def find_weights(name: str | os.PathLike[str], checkpoint: str | int | None = None) -> Path:
    """The file behind `pretrained:NAME`, a run folder or a file's own path."""
    if (path := parse_name(name).path) is None:
        raise InputError(
            "{name!r} is no network. Give a run folder, a weights file or pretrained:NAME.",
            name=public_name(os.fspath(name)),
        )
    if path.is_dir():
        return Run.open(path).find_weights(checkpoint)
    if checkpoint is not None:
        raise InputError("checkpoint= chooses among a run folder's weights, but {name} is one file.", name=name)
    return path


def write_weights(path: Path, description: Description, arrays: dict[str, Array]) -> None:
    content = {**description.model_dump(), "provenance": description.provenance.packed(), "tensors": arrays}
    write_archive(path, "weights", WEIGHTS_VERSION, content)


def read_weights(path: Path) -> tuple[Description, Any]:
    """A file's description, and its arrays by name, which are not checked yet."""
    content = read_archive(path, "weights", WEIGHTS_VERSION, MAX_BYTES)
    if "provenance" not in content:
        content["provenance"] = beside(path)
    try:
        return Description.model_validate(content), content.get("tensors")
    except ValidationError:
        raise InputError("{path} is damaged: its description of the network is not valid.", path=path) from None
