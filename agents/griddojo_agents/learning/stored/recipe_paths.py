"""Makes the paths in a recipe absolute, so that its run can be resumed and reported from any folder."""

import dataclasses
import os
from typing import Any

from griddojo.files.paths import user_path
from griddojo_agents.agent.names import absolute_name, parse_name


def with_absolute_paths(values: dict[str, Any]) -> dict[str, Any]:
    """Changes a dumped recipe's teacher, dataset, first weights, opponents, pictures and boards that name a file."""
    imitation, validation = values["imitation"], values["validation"]
    values["start_from"] = absolute_name(values["start_from"])
    imitation["teacher"] = absolute_name(imitation["teacher"])
    if imitation["dataset"] and _exists(f"{imitation['dataset']}/data"):  # or else it is one of Minari's ids
        imitation["dataset"] = _absolute(imitation["dataset"])
    validation["opponents"] = [_opponent(name) for name in validation["opponents"]]
    for arguments in (values["env_args"], values["train_args"], *values["curriculum"]["stages"]):
        for key, value in arguments.items():
            arguments[key] = _opponent(value) if key == "opponent" else _files(values["env"], key, value)
    return values


def _opponent(value: Any) -> Any:
    """A name, or a list of names with weights. Each keeps its label, which names a curve."""
    if isinstance(value, list):
        return [_opponent(item) for item in value]
    if not isinstance(value, str) or value == "none" or (name := absolute_name(value)) == value:
        return value
    has_label = parse_name(name).label != name
    return name if has_label or '"' in value or os.path.isabs(parse_name(value).head) else f'{name},label="{value}"'  # noqa: PTH117


def _files(env: str, key: str, value: Any) -> Any:
    """`boards` may name a file, and so may any option that the game calls not portable."""
    if isinstance(value, list) and key != "boards":
        return [_files(env, key, item) for item in value]
    if not (isinstance(value, str) and value and _exists(value)):
        return value
    from griddojo_agents.episodes.tasks import Task  # which loads the game's kernels

    game_type = Task.of(env).game_type
    takes_text = any(field.name == key and "Path" not in str(field.type) for field in dataclasses.fields(game_type))
    if takes_text and not value.strip("./"):  # a symbol, such as the one for an empty cell
        return value
    return _absolute(value) if key == "boards" or not game_type.portable({key: value}) else value


def _exists(path: str) -> bool:
    return os.path.exists(user_path(path))  # noqa: PTH110 - Path's may raise


def _absolute(path: str) -> str:
    return str(user_path(path).absolute())
