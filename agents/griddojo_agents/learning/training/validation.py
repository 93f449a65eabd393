"""How a run measures its network: as it will play, on the task itself, and on starts that it does not train on."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.overlap import on_unseen_starts
from griddojo_agents.evaluation.scoreboard import Scoreboard
from griddojo_agents.learning.playing.agents import agent_of, chosen_play
from griddojo_agents.learning.policy import Policy
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import ELO, LEVEL, SCORE, Row
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.runtime.workers.pool import InProcess
from griddojo_agents.tournaments.elo import performance

_FIRST_SEED = 2**60  # `episodes/seeds.py` has the map of all seeds
_FIGURES = ("success_rate", "mean_return", "mean_length")
_LINEUP = "the lineup"


class _Match(NamedTuple):
    """What a worker plays. `figures` are the means of `_FIGURES`."""

    task: TaskSpec
    entry: Entry
    starts: Starts

    @classmethod
    def of(cls, given: Task, agent: Any, episodes: int, first: int = 0) -> "_Match":
        task = TaskSpec.of(varied := given.varied())
        entry = Entry("validation", "validation", task.agent_specs(agent, 0), [])
        return cls(task, entry, Starts.dealt(varied, episodes, _FIRST_SEED + first))

    def figures(self) -> list[float]:
        with self.task.env() as env:
            game, max_steps = env.get_wrapper_attr("game"), env.get_wrapper_attr("max_steps")
        scoreboard = Scoreboard(self.task, game, [self.entry], self.starts, max_steps)
        scoreboard.play(InProcess(), with_examples=False)
        return [float(scoreboard.results[0][name].mean()) for name in ("success", "reward", "length")]


class Validation:
    """It has none of the training's easier starts or other rewards. The network's search may be narrower than in play.

    In a game of two sides the network also gets an Elo rating above the first opponent's. That rests on its games
    against the opponents, each of which has played the one before it, and against itself at its last validation.
    """

    def __init__(self, recipe: Recipe, task: Task, game: Game) -> None:
        """`game` has the network's kind of observation."""
        settings = recipe.validation
        self._episodes = settings.episodes
        self._play = chosen_play(recipe.play, game, beam=settings.beam, sims=0 if settings.beam else settings.sims)
        size = {"pixel_size": game.pixel_size} if game.observation == "pixels" else {}
        task = task.changed({"observation": game.observation, "observation_keys": None, **size})
        #: By their opponents' labels. A game for one has a single task, with no label.
        self.tasks = {"": task}
        if isinstance(game, TwoSidedGame):
            opponents = settings.opponents or [task.arguments.get("opponent") or game.default_opponent]
            self.tasks = {
                parse_name(each).label if isinstance(each, str) else _LINEUP: task.changed({"opponent": each})
                for each in opponents
            }
        elif settings.opponents:
            raise InputError(f"validation.opponents is for games of two sides: {task.id} has no opponent.")

    def measure(self, policy: Policy, seen: Provenance, pool: Pool, last: Row, earlier: Policy | None) -> Row:
        """The columns of metrics.csv. Levels and boards that the network has `seen` give way to others.

        `last` is the last validation, and `earlier` the network as it was then.
        """
        tasks, episodes = {name: on_unseen_starts(task, seen) for name, task in self.tasks.items()}, self._episodes
        agent, first = agent_of(policy, policy.game, 0, self._play), next(iter(tasks.values()))
        if "" in tasks:
            halves = [range(episodes)[: episodes // 2], range(episodes)[episodes // 2 :]][episodes == 1 :]
            results = _played(pool, [_Match.of(first, agent, len(half), half.start) for half in halves])
            return _named(np.average(results, axis=0, weights=[*map(len, halves)]))
        matches = [_Match.of(task, agent, episodes) for task in tasks.values()]
        ratings = self._ladder(tasks, pool, last)
        if earlier and ELO in last:
            opponent = agent_of(earlier, earlier.game, 0, self._play)
            matches.append(_Match.of(first.changed({"opponent": opponent}), agent, episodes))
        results = _played(pool, matches)
        scores = [_score(result) for result in results]
        return (
            _named(np.mean(results[: len(tasks)], axis=0))
            | {SCORE + name: score for name, score in zip(tasks, scores, strict=False)}
            | {ELO: round(performance([*ratings.values(), last.get(ELO, 0)][: len(scores)], scores, episodes))}
            | ratings
        )

    def beside_random(self, best: Row, seen: Provenance) -> tuple[float, float, str | None]:
        """That validation's share of successes and that of random moves, or both scores and whom they are against."""
        name, task = max(self.tasks.items(), key=lambda item: best.get(_in_best(SCORE + item[0]), 0))
        figures = _Match.of(on_unseen_starts(task, seen), "random", self._episodes).figures()
        return (
            (best[_in_best(SCORE + name)], _score(figures), name) if name else (best["success_rate"], figures[0], None)
        )

    def _ladder(self, tasks: dict[str, Task], pool: Pool, last: Row) -> Row:
        """The opponents' ratings, which are measured once."""
        names = [LEVEL + name for name in tasks]
        if last.keys() >= {*names}:
            return {name: last[name] for name in names}
        games = 2 * self._episodes
        steps = [_Match.of(a, b.arguments["opponent"], games) for a, b in itertools.pairwise(tasks.values())]
        gaps = [round(performance([0], [_score(result)], games)) for result in _played(pool, steps)]
        return dict(zip(names, itertools.accumulate(gaps, initial=0), strict=True))


def as_best(steps: int, metrics: Row) -> Row:
    """A validation as run.json has it."""
    return {"steps": steps, **{_in_best(name): value for name, value in metrics.items()}}


def summary(row: Row) -> str:
    """A validation in a few words."""
    scores = [f"{value:.0%} against {name.removeprefix(SCORE)}" for name, value in row.items() if SCORE in name]
    return (
        ", ".join(scores) or f"success {row['validation/success_rate']:.0%}, length {row['validation/mean_length']:.1f}"
    )


def narrower_search(recipe: Recipe) -> str:
    """Words such as "with 100 of its 8,000 simulations", or none if the run is validated just as it plays."""
    play, validation = recipe.play, recipe.validation
    if play.beam and validation.beam != play.beam:
        return f"with a beam of {validation.beam:,}, where it plays with {play.beam:,}"
    if play.sims and not play.beam and validation.sims != play.sims:
        return f"with {validation.sims:,} of its {play.sims:,} simulations"
    return ""


def _in_best(name: str) -> str:
    return name.partition("/")[2]


def _played(pool: Pool, matches: list[_Match]) -> list[list[float]]:
    """The last matches tend to be the longest, so they start first."""
    results = dict(pool.map(_Match.figures, reversed(matches)))
    return [results[index] for index in reversed(range(len(matches)))]


def _named(figures: Any) -> Row:
    return {f"validation/{name}": float(value) for name, value in zip(_FIGURES, figures, strict=True)}


def _score(figures: list[float]) -> float:
    return (1 + figures[1]) / 2
