"""All that a visitor can choose among: the boards, and the agents that play on each."""

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.catalogue import installed_specs
from griddojo.core.errors import check_number
from griddojo.core.game import Game
from griddojo.gomoku import Gomoku
from griddojo_agents.agent.baselines import games_played_by
from griddojo_agents.agent.kinds import BUILT_IN, GOMOCUP
from griddojo_agents.agent.names import label_of, parse_name
from griddojo_agents.agent.registry import agents_in_use, make_agent
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.trained_task import as_tested, trained_task
from griddojo_agents.runtime.folders import checkpoint_names
from griddojo_agents.runtime.trust import is_trusting, trusting
from griddojo_app.games.gomoku.players import Player
from griddojo_app.games.gomoku.rating import RATINGS, SKILLS
from griddojo_app.games.gomoku.setup import LEVELS, agent_title, board_title
from griddojo_app.games.saved import Say
from griddojo_app.web import limits

_FIRST_BOARDS = ("Gomoku15-v0", "Puzzle15-v0", "LianliankanSmall-v0")
#: Who can be watched if no agent is named. Any other game has `random`.
_UNNAMED = {"gomoku": LEVELS, "puzzle": ("quick",), "lianliankan": ("lookahead",)}


class Entrant:
    """An agent that visitors may choose, given by its name or as an object."""

    def __init__(self, agent: Any) -> None:
        self._agent = parse_name(agent).head if isinstance(agent, os.PathLike) else agent
        self.name = parse_name(self._agent) if isinstance(self._agent, str) else None
        path = self.name and self.name.path
        self.run = Run.open(path) if path and path.is_dir() else None
        self._label, self._trust = os.fspath(agent) if self.name else label_of(agent), is_trusting()
        self._loan = None if self.name else threading.Lock()

    def title(self, say: Say) -> str:
        """Without the folders that lead to it."""
        return agent_title(say, self._agent) if self.name else self._label

    def task(self, env_args: Mapping[str, Any]) -> Task | None:
        """That for which it was trained, if it says."""
        if self.run and not checkpoint_names(self.run.folder):
            return as_tested(Task.of((recipe := self.run.recipe()).env, recipe.env_args), env_args)
        is_described = self.name and self.name.path and self.name.path.suffix.lower() != ".zip"
        return trained_task([self._agent], env_args) if is_described else None

    def check(self, task: Task) -> None:
        """Refuse an agent that cannot play this task, unless it is a run that has no checkpoint yet."""
        if self.name and "ms" in self.name.options:
            check_number("In a browser, ms", self.name.options["ms"], 0, 1000 * limits.THINKING_SECONDS // 2)
        if not self.run or checkpoint_names(self.run.folder):
            with task.make() as env, agents_in_use([self._agent], env, 0):
                pass

    def followed_steps(self) -> int | None:
        """Of the latest checkpoint, if the run is still training and the name chooses no other."""
        if self.run and self.name and "checkpoint" not in self.name.options:
            status = self.run.status()
            return int(status["steps"]) if status["status"] == "running" else None
        return None

    def player(self, task: Task, seed: int) -> Player:
        def make() -> Any:
            latest = "" if self.followed_steps() is None else ",checkpoint=latest"
            if self.run and not checkpoint_names(self.run.folder):  # said without the folder's path
                raise InputError("{name} has no checkpoint yet. Try again in a minute.", name=self.run.folder.name)
            with trusting(self._trust):
                return make_agent(self._agent + latest, task.make(), seed)

        made = make if self.name else lambda: self._agent
        return Player(self._label, made, limits.THINKING_SECONDS, loan=self._loan)


#: Who sits on each side, which is 0 in a game for one. None is a person.
Seats = dict[int, Entrant | None]


class Board(NamedTuple):
    """An env's task without an opponent, and its agents. Those that were `named` come first among the `entrants`."""

    task: Task
    game: Game
    named: list[Entrant]
    entrants: list[Entrant]

    def title(self, say: Say) -> str:
        if isinstance(self.game, Gomoku):
            return board_title(say, self.game)
        return "{} \N{MULTIPLICATION SIGN} {} \N{MIDDLE DOT} {}".format(*self.game.shape, self.task.spec.name)

    def first_seats(self) -> Seats:
        """A named agent is watched if it plays alone, and else is the opponent."""
        if not self.game.two_sided:
            return {0: next(iter(self.named), None)}
        casual = (each for each in self.entrants if each.name and each.name.head == SKILLS["casual"])
        opponent = self.named[0] if self.named else next(casual, self.entrants[0])
        game: Any = self.game
        return {1: opponent, -1: None} if game.color == game.side_names[1] else {1: None, -1: opponent}


def boards_for(agents: Sequence[Any], env: Any, env_args: Mapping[str, Any]) -> list[Board]:
    """The one board of `env`. Without it, those that the agents were trained for, and then every installed id's.

    Each agent is tried out, so that a mistake shows now and not to a visitor.
    """
    if env is not None and not isinstance(env, str):  # what it was made with counts as given
        usual = Task.of((made := Task.of(env)).id).arguments
        chosen = (key for key in ("opponent", "opening") if made.arguments.get(key) != usual.get(key))
        env_args = {key: made.arguments[key] for key in chosen} | {**env_args}
    named = [Entrant(agent) for agent in [*agents, env_args.get("opponent")] if agent is not None]
    if env is not None:
        tasks = [_for_people(Task.of(env, env_args), env_args)]
        homes = dict.fromkeys(named, tasks)
    else:
        trained = {each: _for_people(task, env_args) for each in named if (task := each.task(env_args))}
        if env_args and not trained:
            raise InputError("--env-arg changes the board of --env, or that of a trained agent. Give one of those.")
        ids = [*_FIRST_BOARDS, *(spec.id for spec in installed_specs())]
        tasks = [*trained.values(), *(_for_people(Task.of(each), {}) for each in ids)]
        homes = {each: [trained[each]] if each in trained else _suitable(each, tasks) for each in named}
    for entrant, suitable in homes.items():
        entrant.check(suitable[0])
    boards: dict[str, Board] = {}
    for task in tasks:
        if (key := _key(task)) not in boards:
            own, name = [each for each in named if key in map(_key, homes[each])], task.game_type.name
            others = [*RATINGS] if name == Gomoku.name else ["random"] * (task.game_type.two_sided and not own)
            others += [] if named else _UNNAMED.get(name, ["random"])
            entrants = [*own, *(Entrant(each) for each in dict.fromkeys(others) if each not in agents)]
            boards[key] = Board(task, task.game(), own, entrants)
    next(iter(boards.values())).task.make().close()  # which refuses a wrong argument
    first = {homes[each][0].game_type for each in named[:1]}
    return sorted(boards.values(), key=lambda board: type(board.game) not in first)


def _for_people(task: Task, given: Mapping[str, Any]) -> Task:
    """A game of two sides has no opponent, and starts with no random moves unless they are asked for."""
    return task.alone().changed({"opening": given.get("opening", 0)}) if task.game_type.two_sided else task


def _suitable(entrant: Entrant, tasks: list[Task]) -> list[Task]:
    """For an agent that was trained for none: those of its games, or if those are not known, the first."""
    name, games = entrant.name, []
    if name and name.kind in (BUILT_IN, GOMOCUP):
        games = games_played_by(name.head) or [Gomoku.name]
    return [task for task in tasks if {task.game_type.name, "all"} & set(games)] or tasks[:1]


def _key(task: Task) -> str:
    """Tasks with the same key are one board."""
    return repr([task.game_type, task.game().options() | {"color": None}])
