"""Who plays Gomoku, and on what board; and a game of it as it is stored."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int
from griddojo.core.state import State
from griddojo.files.lines import plain
from griddojo.gomoku import Gomoku
from griddojo.gomoku.notation import COLOURS
from griddojo.gomoku.rules import BLACK, N_IN_ROW, RULES, WHITE
from griddojo_agents.agent.names import absolute_name, needs_trust, parse_name, public_name
from griddojo_agents.agent.titles import without_paths
from griddojo_agents.learning.trained_task import description_of
from griddojo_agents.replays import Replay
from griddojo_agents.replays.playing import set_up
from griddojo_agents.tournaments.swap2 import with_stand_ins
from griddojo_app.games.gomoku.rating import RATINGS
from griddojo_app.games.saved import Saved, Say, Setup

LEVELS = tuple(f"threat:{level}" for level in range(1, 7))
DEFAULT_OPPONENT, FIRST_SIZE = "threat:3", 15
SIDES = {colour: side for side, colour in COLOURS.items()}
MAX_MINUTES, MAX_INCREMENT = 600, 600

Seconds = Annotated[float, Field(ge=0, le=1e9)]


class GomokuSetup(Setup):
    """A side is an agent's name, or None for a person. Under Swap2, `black` is the one who opens."""

    size: int = 19
    rule: Literal["freestyle", "standard", "renju"] = "freestyle"
    n_in_row: int = N_IN_ROW
    black: str | None = None
    white: str | None = DEFAULT_OPPONENT
    swap2: bool = False
    minutes: int = Field(default=0, ge=0, le=MAX_MINUTES)  # on each side's clock; 0 for no clocks
    increment: int = Field(default=0, ge=0, le=MAX_INCREMENT)  # seconds, after each move

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_game(self.game(), self.swap2)
        return self

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        own = check_choice("color", options.pop("color", "black"), COLOURS)
        opponent = absolute_name(options.pop("opponent", DEFAULT_OPPONENT))
        more = {"swap2": options.pop("swap2", False), **(_clock(options.pop("clock")) if "clock" in options else {})}
        options = {"size": FIRST_SIZE} | _trained_board(opponent) | options
        _check_game(Gomoku(**options), more["swap2"])
        return cls.model_validate(options | more | {colour: None if colour == own else opponent for colour in COLOURS})

    @property
    def agents(self) -> dict[int, str]:
        return {colour: name for colour, name in ((BLACK, self.black), (WHITE, self.white)) if name is not None}

    @property
    def programs(self) -> list[str]:
        return [name for name in dict.fromkeys(self.agents.values()) if needs_trust(name)]

    def game(self) -> Gomoku:
        return Gomoku(size=self.size, rule=self.rule, n_in_row=self.n_in_row)

    def title(self, say: Say) -> str:
        return board_title(say, self.game()) + " \N{MIDDLE DOT} Swap2" * self.swap2


class SavedGomoku(Saved):
    """Its `actions` are moves as a record has them: those of a loaded game may be passes, and end in a foul."""

    setup: GomokuSetup
    start: dict[str, Any] = Field(default_factory=dict)  # of a loaded game that begins with stones set up
    ply: int | None = Field(default=None, ge=0)  # how many of the actions are on the board, if not all
    is_reviewing: bool = False
    conceded: Literal[-1, 0, 1] = 0  # the colour that has resigned, forfeited or run out of time
    is_drawn: bool = False  # by agreement or by two passes, in a loaded game
    names: tuple[str, ...] = ()  # of a loaded game's players, only to be shown
    opening: int = Field(default=0, ge=0, le=5)  # the stones of a settled Swap2, or Renju's first
    adds_two: bool = False  # in Swap2, whether the second player has chosen to place two stones
    is_swapped: bool = False  # in Swap2, whether the opener has White
    stand_ins: tuple[int, ...] = ()  # in Swap2, the seats of the setup for which our engine has answered
    clocks: tuple[Seconds, Seconds] | None = None  # what is left to Black and to White

    @classmethod
    def practice_from(cls, replay: Replay, count: int, opponent: str, seed: int) -> Self:
        """The position after so many moves of a record, with the person to move."""
        game: Any = replay.game
        sides = dict.fromkeys(COLOURS, opponent) | {
            SIDES[int(list(replay.positions())[count].position.to_play[0])]: None
        }
        setup = GomokuSetup.model_validate({"size": game.size, "rule": game.rule, "n_in_row": game.n_in_row, **sides})
        return cls(setup=setup, seed=seed, start=dict(replay.start), actions=list(replay.moves)).practice(count)

    @property
    def agents(self) -> dict[int, str]:
        """By the colour that each has now."""
        return {-colour if self.is_swapped else colour: name for colour, name in self.setup.agents.items()}

    @property
    def person(self) -> int | None:
        """The person's colour, in a game between a person and an agent."""
        return -next(iter(self.agents)) if len(self.agents) == 1 else None

    @property
    def rated_opponent(self) -> str | None:
        """The sparring level, if the game counts for the person's rating."""
        name = self.agents[-self.person] if self.person else None
        return name if name in RATINGS and self.is_ranked and not self.helps else None

    @property
    def is_at_stake(self) -> bool:
        """Whether it is rated, and the person has made a move after its opening."""
        movers = {(-1) ** ply for ply in range(self.opening, len(self.actions))}
        return bool(self.rated_opponent and (self.opening or not self.setup.swap2) and self.person in movers)

    def first_state(self) -> State:
        return set_up(self.setup.game(), self.start) if self.start else super().first_state()

    def replay(self, you: str) -> Replay:
        agents, winner = self.agents, 0 if self.is_drawn else -self.conceded or None
        people = self.names if len(self.names) == 2 else (you, you) if agents else ("", "")
        names = [short_name(agents[c]) if c in agents else people[c == WHITE] or SIDES[c].title() for c in SIDES]
        details = {"start": self.start, "players": names, "winner": winner, "opening": self.opening}
        replay = Replay.of_moves(self.setup.game(), self.actions, **details)
        stood_in = [(-colour if self.is_swapped else colour) in self.stand_ins for colour in (BLACK, WHITE)]
        return with_stand_ins(replay, stood_in) if self.stand_ins else replay

    def title(self, say: Say) -> str:
        agents = [agent_title(say, self.agents[colour]) for colour in SIDES if colour in self.agents]
        players = say("gomoku.against", name=agents[0]) if len(agents) == 1 else " \N{EN DASH} ".join(agents)
        return f"{self.setup.title(say)} \N{MIDDLE DOT} {players or say('gomoku.kinds.people')}"

    def practice(self, count: int) -> Self:
        """It has no clocks, and a settled opening stays."""
        kept = {name: getattr(self, name) for name in ("start", "names", "opening", "is_swapped", "stand_ins")}
        setup = self.setup.model_copy(update={"minutes": 0})
        return super().practice(max(count, self.opening)).model_copy(update=kept | {"setup": setup})


def board_title(say: Say, game: Gomoku) -> str:
    board = say("gomoku.board", size=game.size, rule=say(f"gomoku.rules.{game.rule}"))
    return board if game.n_in_row == N_IN_ROW else f"{board} \N{MIDDLE DOT} {say('gomoku.in_row', n=game.n_in_row)}"


def rule_titles(say: Say, n_in_row: int) -> dict[str, str]:
    """The rules that go with this length of line, and what the window calls them."""
    return {rule: say(f"gomoku.rules.{rule}") for rule in RULES if rule != "renju" or n_in_row == N_IN_ROW}


def agent_title(say: Say, name: str) -> str:
    """What the window calls an agent."""
    kind, _, level = name.partition(":")
    return say(f"gomoku.titles.{kind}", level=level) if name in (*LEVELS, *RATINGS) else short_name(name)


def short_name(name: str) -> str:
    """An agent's label, or else its name without the folders that lead to it, or a language model's own name."""
    parsed, shown = parse_name(name), public_name(name)
    if parsed.label != shown:
        return parsed.label
    if parsed.kind.contacts_server:
        return parse_name(shown).target.rpartition("/")[2]
    for value in parsed.options.values():
        shown = shown.replace(value, without_paths(value)) if isinstance(value, str) else shown
    last = Path(parsed.head).name
    return shown.strip().replace(parsed.head, Path(parsed.head).resolve().name if last in ("", "..") else last, 1)


def _trained_board(name: str) -> dict[str, Any]:
    """The board that an agent was trained on, if it says. A network plays best there."""
    description = description_of(parse_name(name))
    if description is None or description.game != Gomoku.name:
        return {}
    trained = description.task().game().options()
    return {key: trained[key] for key in ("size", "rule", "n_in_row") if key in trained}


def _check_game(game: Gomoku, swap2: bool) -> None:
    """Making the game has checked the rest."""
    if swap2:
        game.require_five("Swap2")


def _clock(text: str) -> dict[str, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*(?:\+\s*([0-9]{1,9})\s*)?", plain(text))):
        raise InputError(
            f"--clock is the minutes for each side and the seconds added for a move, as in 5+3, not {text!r}."
        )
    return {
        "minutes": check_int("The clock's minutes", int(match[1]), 1, MAX_MINUTES),
        "increment": check_int("The clock's increment", int(match[2] or 0), 0, MAX_INCREMENT),
    }
