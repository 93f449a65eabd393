"""How a run measures its network: on the task itself, and on starts that it does not train on."""

import numpy as np

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.overlap import on_unseen_starts
from griddojo_agents.evaluation.results import Evaluation
from griddojo_agents.evaluation.scoreboard import Scoreboard
from griddojo_agents.learning.playing.agents import agent_of, chosen_play
from griddojo_agents.learning.policy import Policy
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import SCORE, Row
from griddojo_agents.runtime.workers import open_pool

_FIRST_SEED = 2**60  # `episodes/seeds.py` has the map of all seeds


class Validation:
    """It has none of the training's easier starts or other rewards. The network plays bare, or with a beam."""

    def __init__(self, recipe: Recipe, task: Task, game: Game) -> None:
        """`game` has the network's kind of observation."""
        settings = recipe.validation
        self._episodes, self._play = settings.episodes, chosen_play(recipe.play, game, beam=settings.beam, sims=0)
        size = {"pixel_size": game.pixel_size} if game.observation == "pixels" else {}
        task = task.changed({"observation": game.observation, "observation_keys": None, **size})
        #: By their opponents' labels. A game for one has a single task, with no label.
        self.tasks = {"": task}
        if isinstance(game, TwoSidedGame):
            opponents = settings.opponents or [task.arguments.get("opponent") or game.default_opponent]
            self.tasks = {
                parse_name(each).label if isinstance(each, str) else "the lineup": task.changed({"opponent": each})
                for each in opponents
            }
        elif settings.opponents:
            raise InputError(f"validation.opponents is for games of two sides: {task.id} has no opponent.")

    def measure(self, policy: Policy, seen: Provenance) -> Row:
        """The columns of metrics.csv. Levels and boards that the network has `seen` give way to others."""
        results = {
            opponent: _evaluation(
                on_unseen_starts(task, seen), agent_of(policy, policy.game, 0, self._play), self._episodes
            )
            for opponent, task in self.tasks.items()
        }
        metrics = {
            f"validation/{name}": float(np.mean([getattr(result, name) for result in results.values()]))
            for name in ("success_rate", "mean_return", "mean_length")
        }
        return metrics | {SCORE + name: (1 + result.mean_return) / 2 for name, result in results.items() if name}


def summary(row: Row) -> str:
    """A validation in a few words."""
    scores = [f"{value:.0%} against {name.removeprefix(SCORE)}" for name, value in row.items() if SCORE in name]
    return (
        ", ".join(scores) or f"success {row['validation/success_rate']:.0%}, length {row['validation/mean_length']:.1f}"
    )


def _evaluation(given: Task, agent: Agent, episodes: int) -> Evaluation:
    with (task := given.varied()).make() as env:
        task_spec, starts = TaskSpec.of(task), Starts.dealt(task, episodes, _FIRST_SEED)
    entry = Entry("validation", "validation", task_spec.agent_specs(agent, 0), [])
    scoreboard = Scoreboard(task_spec, env.game, [entry], starts, env.max_steps)
    with open_pool(1, None) as pool:
        scoreboard.play(pool, with_examples=False)
    return scoreboard.summary()[0]
