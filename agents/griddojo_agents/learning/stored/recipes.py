"""Training recipes: TOML files, checked before anything is trained."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import tomli_w
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from griddojo import InputError
from griddojo.core.errors import check_number, unknown
from griddojo.core.game import Game
from griddojo.files.paths import user_path
from griddojo.files.text import in_file, read_text
from griddojo.files.versions import check_version
from griddojo_agents.agent.kinds import PYTHON
from griddojo_agents.agent.names import check_trusted, parse_name
from griddojo_agents.agent.user_code import import_callable, split_python_name
from griddojo_agents.learning.kinds import ALGORITHMS, NETWORKS, network_options
from griddojo_agents.learning.stored.recipe_paths import from_the_run, with_absolute_paths

VERSION = 2  # which adds `complete`, `minutes`, `pace` and `lag`
MAX_SIMS, MAX_BEAM, MAX_MINUTES = 30_000, 65_536, 10**6
#: Version 1 had no `complete`. A run's own recipe was the kind that has all of these keys.
_IN_EVERY_RUN = {"version", "seed", "device", "keep_every", "start_from", "env_args", "train_args", "validation"}


Search = Literal["gumbel", "puct"]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
#: The steps of a phase that were done when each of its equal parts of the time was over.
Pace = list[Annotated[int, Field(ge=0)]]


def _ours_or_python(what: str, *ours: str) -> AfterValidator:
    def check(name: str) -> str:
        if parse_name(name).kind is PYTHON:
            split_python_name(name, what)
        elif name not in ours:
            raise InputError(f"{unknown(what, name, ours)} Your own is python:MODULE:NAME.")
        return name

    return AfterValidator(check)


def _check_no_none(value: Any) -> Any:
    """An option must come back from a run's recipe.toml as it went in."""
    if value is None:
        raise InputError("TOML has no None, so a run could not store it. Leave the option out, or use another value.")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_no_none(item)
    return value


#: Keyword arguments for a network or an algorithm.
Options = Annotated[dict[str, JsonValue], AfterValidator(_check_no_none)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)


class NetworkSettings(_Section):
    """The `[network]` table. A network of the user's own gets `options`, and not `layers`."""

    kind: Annotated[str, _ours_or_python("network", *NETWORKS)] = "mlp"
    layers: list[Annotated[int, Field(ge=1, le=4096)]] = Field(default=[256, 128], min_length=1, max_length=64)
    symmetric: bool = True
    options: Options = {}

    @property
    def is_users(self) -> bool:
        """Whether the network is the user's own code."""
        return self.kind not in NETWORKS

    def check(self, game: Game) -> None:
        """Refuse a network that cannot be made for this game, as far as that shows before it is made."""
        if self.is_users:
            import_callable(self.kind, "network")
        else:
            network_options(self.kind, game, self.layers, self.options)


class PlaySettings(_Section):
    """The options that the trained agent has by default."""

    temperature: float = Field(default=1, ge=0)
    beam: int = Field(default=0, ge=0, le=MAX_BEAM)
    sims: int = Field(default=0, ge=0, le=MAX_SIMS)
    search: Search = "gumbel"


class PpoSettings(_Section):
    """The `[ppo]` table."""

    envs: int = Field(default=256, ge=1, le=65536)
    rollout: int = Field(default=32, ge=2, le=65536)
    batch: int = Field(default=1024, ge=2)
    epochs: int = Field(default=3, ge=1)
    learning_rate: Positive = 1e-3
    gamma: Share = 0.99
    gae_lambda: Share = 0.9
    clip: Positive = 0.2
    entropy: float = Field(default=0.01, ge=0)
    value_weight: float = Field(default=0.5, ge=0)


class CurriculumSettings(_Section):
    """The `[curriculum]` table: the easier tasks that PPO starts on."""

    stages: list[dict[str, Any]] = []
    promote_at: Share = 0.8


class PoolSettings(_Section):
    """The `[pool]` table: the past versions that PPO plays against."""

    share: Share = 0
    size: int = Field(default=4, ge=1, le=64)
    every: int = Field(default=100_000, ge=1)


class SupervisedSettings(_Section):
    """For the algorithms that play episodes into a buffer, and fit the network to that."""

    jobs: int = Field(default=2, ge=1, le=4096)
    episodes: int = Field(default=64, ge=1, le=4096)
    lag: int = Field(default=0, ge=0, le=16)
    buffer: int = Field(default=200_000, ge=1, le=100_000_000)
    recent: Share = 1
    batch: int = Field(default=256, ge=1, le=65536)
    reuse: Positive = 4
    learning_rate: Positive = 2e-3
    value_weight: float = Field(default=1, ge=0)
    outcome_share: Share = 0
    easier: list[dict[str, Any]] = []


class ImitationSettings(SupervisedSettings):
    """The `[imitation]` table."""

    teacher: str = ""
    dataset: str = ""
    steps: Annotated[int, Field(ge=0)] | Annotated[float, Field(gt=0, lt=1)] = 0  # or a share of the run
    pace: Pace = []
    student_share: Share = 0


class AlphaZeroSettings(SupervisedSettings):
    """The `[alphazero]` table."""

    outcome_share: Share = 0.9
    sims: int = Field(default=32, ge=2, le=MAX_SIMS)
    search: Search = "gumbel"
    opening: int = Field(default=0, ge=0, le=1000)
    considered: int = Field(default=8, ge=2, le=625)


class ValueIterationSettings(SupervisedSettings):
    """The `[value_iteration]` table."""

    temperature: Positive = 0.5


class ValidationSettings(_Section):
    """The `[validation]` table."""

    times: int = Field(default=10, ge=1)
    episodes: int = Field(default=256, ge=1, le=1_000_000)
    opponents: list[str] = []
    beam: int = Field(default=0, ge=0, le=MAX_BEAM)
    sims: int = Field(default=0, ge=0, le=MAX_SIMS)


class Recipe(_Section):
    """All settings of a training run. docs/training.md explains each key.

    The defaults here are the plain ones, which stored runs rely on. `training/defaults.py` fits others to the task.
    """

    version: int = VERSION
    complete: bool = False
    algorithm: Annotated[str, _ours_or_python("algorithm", *ALGORITHMS)] = "ppo"
    env: str
    steps: int = Field(default=0, ge=0)
    minutes: float = Field(default=0, ge=0, le=MAX_MINUTES)
    pace: Pace = []
    seed: int = Field(default=0, ge=0, lt=2**32)
    device: str = "auto"
    threads: int = Field(default=0, ge=0, le=1024)
    bfloat16: bool = False
    checkpoint_seconds: float = Field(default=60, ge=0)
    keep_every: Annotated[int, Field(ge=0)] | Literal["auto"] = 0
    start_from: str = ""
    optimizer: Literal["adam", "muon"] = "adam"
    weight_decay: Share = 0
    reward_scale: Positive = 1
    discount: Share = 0  # which leaves it to the game. PPO has its own `gamma`
    env_args: dict[str, Any] = {}
    train_args: dict[str, Any] = {}
    algorithm_options: Options = {}
    network: NetworkSettings = NetworkSettings()
    play: PlaySettings = PlaySettings()
    ppo: PpoSettings = PpoSettings()
    curriculum: CurriculumSettings = CurriculumSettings()
    pool: PoolSettings = PoolSettings()
    imitation: ImitationSettings = ImitationSettings()
    alphazero: AlphaZeroSettings = AlphaZeroSettings()
    value_iteration: ValueIterationSettings = ValueIterationSettings()
    validation: ValidationSettings = ValidationSettings()

    @property
    def algorithms(self) -> list[str]:
        """That of each phase. A warm start by imitation comes first."""
        return [*["imitation"] * (self.algorithm != "imitation" and self.imitation.steps > 0), self.algorithm]

    @property
    def total_steps(self) -> int:
        """The steps of all phases, or 0 while the clock has yet to decide them."""
        return self.steps and self.steps + int(self.imitation.steps) * (len(self.algorithms) > 1)

    def as_toml(self) -> str:
        """With every key filled in, except in the tables that its algorithms do not read."""
        unused = {table for name, kind in ALGORITHMS.items() if name not in self.algorithms for table in kind.tables}
        values: dict[str, Any] = self.model_dump(exclude=unused) | {"version": VERSION, "complete": True}
        paces = []
        for prefix, table in (("", values), ("network.", values["network"]), ("imitation.", values.get("imitation"))):
            for key in ("algorithm_options", "options", "minutes", "pace", *["steps"] * (not prefix)):
                if table and key in table and not table[key]:
                    del table[key]
            paces += [table["pace"]] if table and "pace" in table else []
        text = tomli_w.dumps(_without_none(values))
        for pace in paces:  # on one line, where the library would take one for each number
            text = text.replace(f"\n{tomli_w.dumps({'pace': pace})}", f"\npace = {pace}\n", 1)
        return text


def _without_none(value: Any) -> Any:
    """TOML has no None. `Task` reads "none" as it."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_none(item) for item in value]
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A recipe holds text, numbers, lists and tables, not {value!r}. Give agents by name.")
    return "none" if value is None else value


def _plain(value: Any) -> Any:
    """A copy as TOML would give it: with Python's numbers for NumPy's, lists for tuples and arrays, text for paths."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def shipped_recipes() -> dict[str, Path]:
    """Their paths by name. They are inside the package in a wheel, and in `configs/` at the top of a checkout."""
    package = Path(__file__).parents[2]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_recipe(
    source: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None, *, run: Path | None = None
) -> Recipe:
    """A complete recipe, such as a run's or a shipped one. `overrides` has dotted keys such as `ppo.envs`."""
    return checked_recipe(overridden(read_recipe(source, run), overrides or {}), source)


def read_recipe(source: str | os.PathLike[str], run: Path | None = None) -> dict[str, Any]:
    """The keys that an env's id, a shipped recipe's name or a file gives. A run's own paths come back absolute.

    Without trust, the file must name no program: no `python:` or `gomocup:` agent, network or algorithm.
    """
    shipped, path = shipped_recipes(), user_path(source)
    if source in shipped:
        path = shipped[str(source)]
    elif not path.suffix and not path.is_file():
        if re.search(r"-v\d+$", str(source)) or str(source)[:1].isupper():
            return {"env": str(source)}
        if not path.exists():
            hint = "An env's id or the path of a TOML file also works."
            raise InputError(f"{unknown('recipe', str(source), shipped)} {hint}")
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} nests its tables or lists too deeply to be a recipe.") from None
    check_trusted(values, path)
    values = from_the_run(values, path, run)
    with in_file(source):
        version = values.get("version", VERSION)
        check_version(version, VERSION)
    return {"complete": True} | values if version == 1 and values.keys() >= _IN_EVERY_RUN else values


def overridden(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with these dotted keys set. `steps` and `minutes` each replace the other."""
    values = _plain(values)
    if "minutes" in overrides:
        check_number("minutes", overrides["minutes"], 1e-6, MAX_MINUTES)
        if "steps" in overrides:
            raise InputError("Give either minutes or steps: each says how long to train.")
    if overrides.keys() & {"minutes", "steps"}:
        values = {key: value for key, value in values.items() if key not in ("minutes", "steps", "pace")}
    for key, value in overrides.items():
        *sections, last = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"Cannot set {key}: {section} is a value, not a table.")
        table[last] = _plain(value)
    return values


def checked_recipe(values: dict[str, Any], source: str | os.PathLike[str], *, is_whole: bool = True) -> Recipe:
    """Relative paths in a whole recipe start from the current folder, and come back absolute."""
    with in_file(source):
        check_version(values.get("version", VERSION), VERSION)
    try:
        recipe = Recipe.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(fault)}") from None
    if not is_whole:
        return recipe
    if bool(recipe.steps) == bool(recipe.minutes):
        raise InputError(f"{source}: Give either steps or minutes, as a number above 0.")
    _check_imitation(recipe, source)
    if recipe.algorithm_options and recipe.algorithm in ALGORITHMS:
        raise InputError(f"{source}: [algorithm_options] is for your own algorithm. Use [{recipe.algorithm}].")
    values = with_absolute_paths(recipe.model_dump())
    return recipe if values == recipe.model_dump() else Recipe.model_validate(values)


def _check_imitation(recipe: Recipe, source: object) -> None:
    sources = bool(recipe.imitation.teacher) + bool(recipe.imitation.dataset)
    if recipe.algorithms[0] == "imitation" and sources != 1:
        raise InputError(f"{source}: Imitation needs either imitation.teacher or imitation.dataset, and not both.")
    if recipe.algorithms[0] != "imitation" and sources and "steps" not in recipe.imitation.model_fields_set:
        raise InputError(f"{source}: Give imitation.steps, the length of the warm start, or algorithm = 'imitation'.")


def _keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(name)
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys


def _explain(fault: Any) -> str:
    key = ".".join(part for part in map(str, fault["loc"]) if not part.startswith(("constrained-", "literal[")))
    if fault["type"] == "extra_forbidden":
        keys = _keys(Recipe)
        is_top_level = len(fault["loc"]) == 1
        if is_top_level and (moved := [known for known in keys if known.endswith(f".{key}")]):
            return f"Unknown recipe key {key!r}. Did you mean {moved[0]!r}?"
        return str(unknown("recipe key", key, keys))
    if fault["type"] == "missing":
        return f"The key {key!r} is missing."
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return f"{key}: {cause}"
    return f"{key} is {fault['input']!r}. {fault['msg']}."
