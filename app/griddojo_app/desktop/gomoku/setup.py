"""Who plays Gomoku, and on what board."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo.gomoku import Gomoku
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import BLACK, MAX_SIZE, MIN_SIZE, WHITE
from griddojo_agents.agent.names import LLM, absolute_name, check_trusted, parse_name
from griddojo_app.desktop.flow import Setup

LEVELS = tuple(f"threat:{level}" for level in range(1, 6))
DEFAULT_OPPONENT = "threat:3"


class GomokuSetup(Setup):
    """A side is an agent's name, or None for a person."""

    size: int = Field(default=19, ge=MIN_SIZE, le=MAX_SIZE)
    rule: Literal["freestyle", "standard", "renju"] = "freestyle"
    black: str | None = None
    white: str | None = DEFAULT_OPPONENT

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        own = check_choice("color", options.pop("color", "black"), COLOURS)
        opponent = absolute_name(options.pop("opponent", DEFAULT_OPPONENT))
        Gomoku(**options)  # which checks the size and the rule
        return cls.model_validate(options | {colour: None if colour == own else opponent for colour in COLOURS})

    @property
    def agents(self) -> dict[int, str]:
        return {colour: name for colour, name in ((BLACK, self.black), (WHITE, self.white)) if name is not None}

    @property
    def programs(self) -> list[str]:
        return [name for name in dict.fromkeys(self.agents.values()) if _is_program(name)]

    def game(self) -> Gomoku:
        return Gomoku(size=self.size, rule=self.rule)


def short_name(name: str) -> str:
    """An agent's label, or else its name without the folders that lead to it, or a language model's own name."""
    head, _, label = parse_name(name)
    if label == name and head.startswith(LLM):
        return head.removeprefix(LLM).rpartition("/")[2]
    return label if label != name else label.strip().replace(head, Path(head).name, 1)


def _is_program(name: str) -> bool:
    try:
        check_trusted(name, "", trust=False)
    except InputError:
        return True
    return False
