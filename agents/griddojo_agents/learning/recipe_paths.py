"""Makes the paths in a recipe absolute, so that its run can be resumed and reported from any folder."""

import dataclasses
import os
from typing import TYPE_CHECKING, Any

from griddojo.core.paths import user_path
from griddojo_agents.agent.names import absolute_name, parse_name

if TYPE_CHECKING:
    from griddojo_agents.learning.recipes import Recipe


def with_absolute_paths(recipe: "Recipe") -> "Recipe":
    """Its teacher, dataset, first weights, opponents, pictures and boards, wherever they name a file that exists."""
    values = recipe.model_dump()
    imitation, validation = values["imitation"], values["validation"]
    values["start_from"] = absolute_name(recipe.start_from)
    imitation["teacher"] = absolute_name(recipe.imitation.teacher)
    if recipe.imitation.dataset and _exists(f"{recipe.imitation.dataset}/data"):  # or else it is one of Minari's ids
        imitation["dataset"] = _absolute(recipe.imitation.dataset)
    validation["opponents"] = [_opponent(name) for name in recipe.validation.opponents]
    for arguments in (values["env_args"], values["train_args"], *values["curriculum"]["stages"]):
        for key, value in arguments.items():
            arguments[key] = _opponent(value) if key == "opponent" else _files(recipe.env, key, value)
    return recipe if values == recipe.model_dump() else recipe.model_validate(values)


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
