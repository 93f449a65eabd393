"""Plays one game of a tournament."""

from contextlib import suppress

from griddojo import ForfeitError
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.rng import seed_words
from griddojo.gomoku import Gomoku, format_moves
from griddojo.gomoku.rules import BLACK, WHITE
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.replays import Replay
from griddojo_agents.tournaments.players import IsolatedPlayer, Player, overtime
from griddojo_agents.tournaments.schedule import Fixture


class Referee:
    """A game depends on its fixture, its opening and the seed alone."""

    def __init__(
        self, task: Task, game: Gomoku, entrants: list[AgentSpec], seed: int, time_limit: float | None
    ) -> None:
        self._task, self._game, self._entrants, self._seed, self._time_limit = task, game, entrants, seed, time_limit
        self._players: dict[int, Player | IsolatedPlayer] = {}

    def __call__(self, job: tuple[Fixture, list[int]]) -> Replay:
        fixture, opening = job
        players = [self._player(index) for index in fixture.sides]
        labels = [self._entrants[index].label for index in fixture.sides]
        moves, seconds, side, winner, note = list(opening), [0.0, 0.0], 0, None, ""
        state = Replay.of_moves(self._game, moves).final
        try:
            for side, player in enumerate(players):
                player(("begin", seed_words([self._seed], f"game {fixture.name}, side {side}")))
            while not state.terminated[0]:
                side, mask = len(moves) % 2, legal_mask(state)[0]
                action, took = players[side](("move", observe(state)[0], mask.copy(), len(moves)))
                seconds[side] += took
                if self._time_limit is not None and took > self._time_limit:
                    raise overtime(self._time_limit)
                if not 0 <= action < len(mask):
                    raise ForfeitError(f"it played action {action}, which is off the board")
                if not mask[action]:
                    raise ForfeitError(f"it played {format_moves([action], self._game.size)}, which is illegal")
                state = next_state(state, [action]).state
                moves.append(action)
        except ForfeitError as error:
            winner, note = (WHITE, BLACK)[side], f"{labels[side]} forfeited: {str(error).rstrip('.')}."
        finally:
            for player in players:
                with suppress(ForfeitError):
                    player(("end",))
        info = {"seconds": [round(total, 6) for total in seconds]}
        return Replay.of_moves(
            self._game, moves, players=labels, opening=len(opening), winner=winner, note=note, info=info
        )

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _player(self, index: int) -> Player | IsolatedPlayer:
        if index not in self._players:
            entrant = self._entrants[index]
            player = Player(entrant, self._task)
            is_users = entrant.head.startswith("python:")
            self._players[index] = IsolatedPlayer(player, self._time_limit) if is_users else player
        return self._players[index]
