"""Training recipes: TOML files, checked before anything is trained."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from griddojo import InputError
from griddojo.core.errors import unknown
from griddojo.core.text import read_text

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class NetworkSettings(_Section):
    kind: Literal["mlp", "conv", "pairs"] = "mlp"
    layers: list[Annotated[int, Field(ge=1, le=4096)]] = Field(default=[256, 128], min_length=1, max_length=64)


class PpoSettings(_Section):
    envs: int = Field(default=256, ge=1, le=65536)
    rollout: int = Field(default=32, ge=2, le=65536)
    batch: int = Field(default=1024, ge=2)
    epochs: int = Field(default=3, ge=1)
    learning_rate: Positive = 1e-3
    gamma: Share = 0.99
    gae_lambda: Share = 0.9
    clip: Positive = 0.2
    entropy: float = Field(default=0.01, ge=0)
    reward_scale: Positive = 1


class CurriculumSettings(_Section):
    stages: list[dict[str, Any]] = []
    promote_at: Share = 0.8


class ValidationSettings(_Section):
    times: int = Field(default=10, ge=1)
    episodes: int = Field(default=256, ge=1, le=1_000_000)


class Recipe(_Section):
    """docs/training.md explains each key."""

    version: Literal[1] = 1
    algorithm: Literal["ppo"] = "ppo"
    env: str
    steps: int = Field(ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    device: str = "auto"
    threads: int = Field(default=0, ge=0, le=1024)
    env_args: dict[str, Any] = {}
    train_args: dict[str, Any] = {}
    network: NetworkSettings = NetworkSettings()
    ppo: PpoSettings = PpoSettings()
    curriculum: CurriculumSettings = CurriculumSettings()
    validation: ValidationSettings = ValidationSettings()


def shipped_recipes() -> dict[str, Path]:
    """They are inside the package in a wheel, and in `configs/` at the top of a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_recipe(source: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A shipped recipe by name, or a file. `overrides` has dotted keys such as `ppo.envs`."""
    shipped, path = shipped_recipes(), Path(source).expanduser()
    if source in shipped:
        path = shipped[str(source)]
    elif not path.suffix and not path.exists():
        raise InputError(f"{unknown('recipe', str(source), shipped)} The path of a TOML file also works.")
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    for key, value in (overrides or {}).items():
        *sections, last = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"Cannot set {key}: {section} is a value, not a table.")
        table[last] = value
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and is the more useful of the two to hear about.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(fault)}") from None


def _keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(name)
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys


def _explain(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        keys = _keys(Recipe)
        is_top_level = len(fault["loc"]) == 1
        if is_top_level and (moved := [known for known in keys if known.endswith(f".{key}")]):
            return f"Unknown recipe key {key!r}. Did you mean {moved[0]!r}?"
        return str(unknown("recipe key", key, keys))
    if fault["type"] == "missing":
        return f"The key {key!r} is missing."
    if key == "version":
        return f"It has format version {fault['input']!r}, and this release reads version 1. Upgrade griddojo."
    return f"{key} is {fault['input']!r}. {fault['msg']}."
