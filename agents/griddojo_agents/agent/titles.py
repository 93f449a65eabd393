"""What pictures call an agent. The names come from replays, so they are only text: no path is looked up."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from griddojo_agents.agent.baselines import installed_baselines
from griddojo_agents.agent.kinds import KINDS, LLM, PRETRAINED

_FIRST_OPTION = re.compile(r"[:,]\s*(?=[A-Za-z_]\w*\s*=)")
_ABSOLUTE = re.compile(r"[/\\]|~/|[A-Za-z]:[/\\]")
PATH = re.compile(r"(?:[/\\]|~/|\.\.[/\\]|[A-Za-z]:[/\\]).*\w", re.DOTALL)


def agent_titles(names: Sequence[str]) -> dict[str, str]:
    """The title of each name, such as "Sparring, level 2". Names that would look alike stay as they are."""
    titles = {name: _title(name) for name in names}
    return {name: title if [*titles.values()].count(title) == 1 else name for name, title in titles.items()}


def last_part(path: str) -> str:
    """Of a path from any system."""
    return PureWindowsPath(path).name or path


def without_paths(value: Any) -> Any:
    """JSON, with only the last part of each text that is a path."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item) for item in value]
    return last_part(value) if isinstance(value, str) and PATH.match(value) else value


def _title(name: str) -> str:
    head, *options = _FIRST_OPTION.split(name, 1)
    kind = next((kind for kind in KINDS if kind.prefix and head.startswith(kind.prefix)), None)
    if kind is PRETRAINED:
        title = f"Pretrained {head.removeprefix(kind.prefix)}"
    elif kind is not None:
        title = last_part(head.removeprefix(kind.prefix).rpartition(":")[2] if kind.runs_program else head)
        title = title.removeprefix(kind.prefix)
    elif _ABSOLUTE.match(head):
        title = last_part(head)
    elif (owner := next((each for each in installed_baselines() if head in each.agents), None)) is not None:
        family, _, level = head.partition(":")
        title = owner.titles.get(family, family.capitalize()) + (level and f", {'level ' * level.isdecimal()}{level}")
    else:
        return name
    return f"{title} ({options[0]})" if options and kind is not LLM else title
