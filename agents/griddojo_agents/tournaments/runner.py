"""Plays one game of a tournament."""

from contextlib import ExitStack, closing

import numpy as np

from griddojo.core.game import Start
from griddojo.core.rng import seed_words
from griddojo_agents.episodes.boards import Boards
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.episodes.loop import play
from griddojo_agents.episodes.replaying import replay_of
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.replays import Replay
from griddojo_agents.tournaments.schedule import Fixture


class GameRunner:
    """A game depends on its fixture, its opening and the seed alone."""

    def __init__(self, task: Task, specs: list[AgentSpec], seed: int, time_limit: float | None) -> None:
        self._task, self._specs, self._seed, self._time_limit = task, specs, seed, time_limit
        self._players: dict[int, GuardedPlayer] = {}

    def __call__(self, game: tuple[Fixture, Start]) -> Replay:
        fixture, opening = game
        players = [self._player(index) for index in fixture.sides]
        job = Job(np.array([fixture.number]), [self._seed + fixture.number], [opening], None)
        with ExitStack() as stack:
            for side, player in enumerate(players):
                seed = seed_words([self._seed], f"game {fixture.name}, side {side}")
                stack.enter_context(player.game(seed, opening, len(opening.get("moves", ()))))
            env = stack.enter_context(closing(self._task.make_batch(1, "Disabled")))
            rollout = play(Boards(env.batch), players, job, "moves")
        labels, winner = [self._specs[index].label for index in fixture.sides], int(rollout.last.position.winner[0])
        loser = (1 + winner) // 2
        note = f"{labels[loser]} forfeited: {players[loser].fault}." if rollout.results["forfeit"][0] else ""
        info = {"seconds": [round(player.seconds, 6) for player in players]}
        return replay_of(rollout, 0, players=labels, winner=winner, note=note, info=info)

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, index: int) -> GuardedPlayer:
        if index not in self._players:
            self._players[index] = GuardedPlayer(self._specs[index], self._task, self._time_limit)
        return self._players[index]
