"""What each game brings besides its rules: scripted agents, an optimal solver, a grader, a default recipe and more.

A package offers them by an entry point in the group `griddojo.baselines`, whose value is a list of `Baselines`.
Each part is given as "module:name", and is imported only when it is asked for.
"""

import functools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

ENTRY_POINT_GROUP = "griddojo.baselines"

Part = Literal["optimal_solver", "grader", "swap2_stand_in", "recipe"]

_OURS = EntryPoint("griddojo", "griddojo_agents.baselines:BASELINES", ENTRY_POINT_GROUP)


class Baseline(NamedTuple):
    """A scripted agent. Its options are the keyword-only parameters of its factory."""

    factory: str  # called as factory(game, seed, *arguments, **options)
    summary: str  # the line that `griddojo list` prints
    arguments: tuple[Any, ...] = ()
    is_timed: bool = False  # and so plays otherwise once its code is faster

    @property
    def is_ours(self) -> bool:
        """Whether it comes with griddojo."""
        return self.factory.startswith("griddojo_agents.")


class Choices(NamedTuple):
    """What a user has chosen for a training run. None leaves the choice to the game."""

    algorithm: str | None  # one of ours
    network: str | None  # its kind
    minutes: float  # as given, or else the default
    arguments: frozenset[str] = frozenset()  # the env's that were given, which a default cannot change


@dataclass(frozen=True)
class Baselines:
    """What a package brings for one game. It may leave out any part."""

    game: str | None  # the game's `name`, or None for agents that play every game
    agents: Mapping[str, Baseline] = field(default_factory=dict)
    #: From `(game, boards)`, the fewest steps that solve each of an array of boards, or None if any is beyond it.
    optimal_solver: str | None = None
    #: Makes a `Grader` from `(game, nodes, analyst)`.
    grader: str | None = None
    #: Answers from `(game, moves, seed)` for an agent that cannot open with Swap2.
    swap2_stand_in: str | None = None
    #: From `(game, choices)`, the keys of a recipe that suit this task and those `Choices`, as nested dicts.
    recipe: str | None = None
    #: What videos call an agent, by its name before any colon. By default that name gets a capital letter.
    titles: Mapping[str, str] = field(default_factory=dict)


@functools.cache
def installed_baselines() -> list[Baselines]:
    """Ours first, so that no package replaces them. One broken package must not take the others' away."""
    found: list[Baselines] = [*_OURS.load()]
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            found += _checked(entry.load())
        except Exception as error:
            warnings.warn(f"The baselines of {entry.value} cannot be loaded: {error!r}", RuntimeWarning, stacklevel=2)
    return found


def scripted_agents(game: str) -> dict[str, Baseline]:
    """Those that play this game, by name."""
    agents: dict[str, Baseline] = {}
    for each in installed_baselines():
        if each.game in (None, game):
            agents |= {name: agent for name, agent in each.agents.items() if name not in agents}
    return agents


def games_played_by(name: str) -> list[str]:
    """The games that have a scripted agent of this name."""
    return [each.game or "all" for each in installed_baselines() if name in each.agents]


def games_with(part: Part) -> list[str]:
    """The games for which `load_part` finds something."""
    return sorted({each.game for each in installed_baselines() if each.game and getattr(each, part)})


def load_part(game: str, part: Part) -> Any:
    """Import this part for one of the `games_with` it."""
    paths = (getattr(each, part) for each in installed_baselines() if each.game == game)
    return resolve_name(next(filter(None, paths)))


def _checked(offered: list[Baselines]) -> list[Baselines]:
    for each in offered:
        if not isinstance(each, Baselines) or not all(isinstance(agent, Baseline) for agent in each.agents.values()):
            raise TypeError(f"Expected Baselines, with a Baseline for each agent, not {each!r}.")
    return offered
