"""Plays one game of a tournament."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from griddojo.core.agent_calls import offers
from griddojo.core.notation import Start
from griddojo.core.rng import seed_words
from griddojo.core.two_sided.hooks import FIRST, SECOND
from griddojo_agents.agent.base import CanSwap2
from griddojo_agents.episodes.boards import Boards
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.episodes.loop import play
from griddojo_agents.episodes.specs import AgentSpec, by_concurrency, concurrency_of, pool_for
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.episodes.traces import replay_of, with_transcripts
from griddojo_agents.replays import Replay
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.tournaments.schedule import Fixture
from griddojo_agents.tournaments.standings import Games, seats
from griddojo_agents.tournaments.swap2 import OPENERS_COLOUR, STAND_INS, negotiate, with_stand_ins


class GameRunner:
    """A game depends on its fixture, its opening and the seed alone. Without an opening it begins with Swap2."""

    def __init__(self, task: Task, specs: list[AgentSpec], seed: int, time_limit: float | None) -> None:
        self._task, self._specs, self._seed, self._time_limit = task, specs, seed, time_limit
        self._players: dict[int, GuardedPlayer] = {}

    def __call__(self, game: tuple[Fixture, Start | None]) -> Replay:
        fixture, opening = game
        sides, players = list(fixture.sides), [self._player(index) for index in fixture.sides]
        info: dict[str, Any] = {}
        stood_in = None
        with ExitStack() as stack:
            for side, player in enumerate(players):
                seed = seed_words([self._seed], f"game {fixture.name}, side {side}")
                stack.enter_context(player.game(seed, opening, len(opening.get("moves", ())) if opening else 0))
            env: Any = stack.enter_context(closing(self._task.make_batch(1, "Disabled")))
            if opening is None:
                moves, is_swapped, stood_in = negotiate(env.game, players, int(seed[0]))
                opening, info[OPENERS_COLOUR] = {"moves": moves}, env.game.side_names[is_swapped]
                sides, players = (sides[::-1], players[::-1]) if is_swapped else (sides, players)
                for player in players:
                    player.go_on_from(moves)
            job = Job(np.array([fixture.number]), [self._seed + fixture.number], [opening], None)
            rollout = play(Boards(env.batch), players, job, "moves")
        labels, winner = [self._specs[index].label for index in sides], int(rollout.last.position.winner[0])
        loser = (1 + winner) // 2
        note = f"{labels[loser]} forfeited: {players[loser].fault}." if rollout.results["forfeit"][0] else ""
        info["seconds"] = [round(player.seconds, 6) for player in players]
        replay = replay_of(rollout, 0, players=labels, winner=winner, note=note, info=info)
        replay = replay if stood_in is None else with_stand_ins(replay, stood_in)
        return with_transcripts(replay, {FIRST: players[0].transcript, SECOND: players[1].transcript})

    def play_all(
        self, pool: Pool, games: list[tuple[Fixture, Start | None]]
    ) -> Generator[tuple[int, Replay], None, None]:
        """Yield each game as it ends, with its place in `games`. Those of language models come last."""
        pairs = {game[0][:2] for game in games}
        limits = {pair: concurrency_of(self._specs[index] for index in pair) for pair in pairs}
        for concurrency, places in by_concurrency(range(len(games)), lambda place: limits[games[place][0][:2]]):
            self.close()  # so that a copy of this runner holds no player
            with closing(pool_for(concurrency, pool).map(self, (games[place] for place in places))) as results:
                yield from ((places[index], replay) for index, replay in results)

    def completed(self, games: Games) -> dict[Fixture, Replay]:
        """Swap2 games from before version 4 of the folder name no stand-ins. Those were for agents without `swap2`."""
        silent = {
            key: game for key, game in games.items() if OPENERS_COLOUR in game.info and STAND_INS not in game.info
        }
        needs_one = {}
        for index in {index for fixture in silent for index in fixture.sides}:
            with self._task.make() as env, self._specs[index].made(env, 0) as agent:
                needs_one[index] = not offers(agent, CanSwap2)
        told = {key: with_stand_ins(game, [needs_one[i] for i in seats(key, game)]) for key, game in silent.items()}
        return {**games, **told}

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, index: int) -> GuardedPlayer:
        if index not in self._players:
            self._players[index] = GuardedPlayer(self._specs[index], self._task, self._time_limit)
        return self._players[index]
