"""Play two Gomoku agents against each other, each opening once with each colour. A draw is half a point.

    python scripts/benchmarks/match.py threat:ms=100 gomocup:PATH,ms=100 --openings FILE
    python scripts/benchmarks/match.py threat:1 mcts:2000 --size 9

A game that the second agent forfeits is reported and played again. `mcts:N` is OpenSpiel's MCTS bot with N
rollouts a move, from the `peers` dependency group.
"""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import typer

from griddojo import ForfeitError
from griddojo.core.arrays import Array
from griddojo.gomoku import GomokuEnv, read_positions
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.evaluation import wilson_interval

REPLAYS = 5


class OpenSpielMcts:
    def __init__(self, size: int, rollouts: int) -> None:
        import pyspiel

        self._game = pyspiel.load_game("gomoku", {"size": size})
        self._bot = pyspiel.MCTSBot(
            self._game, pyspiel.RandomRolloutEvaluator(1, 0), 2**0.5, rollouts, 1000, True, 0, False
        )

    def reset(self, seed: int | None = None) -> None:
        pass

    def act(self, observation: Array, action_mask: Array) -> int:
        own, other = (np.flatnonzero(plane).tolist() for plane in observation[:2])
        state = self._game.new_initial_state()
        for turn in itertools.zip_longest(*((own, other) if len(own) == len(other) else (other, own))):
            for cell in turn:
                if cell is not None:
                    state.apply_action(cell)
        return self._bot.step(state)


def play_game(
    env: GomokuEnv, players: list[Any], first_colour: int, start: Any, seed: int, longest: list[float]
) -> float:
    """The first player's points. `longest` keeps each player's slowest move."""
    observation, info = env.reset(seed=seed, options=start)
    for index, player in enumerate(players):
        player.reset(seed=2 * seed + index)
        if start and hasattr(player, "note_opening"):
            player.note_opening(start["moves"])
    terminated = False
    while not terminated:
        index, started = int(info["to_play"] != first_colour), time.perf_counter()
        try:
            action = players[index].act(observation, env.action_masks())
        except ForfeitError:
            if index:
                raise
            return 0
        longest[index] = max(longest[index], time.perf_counter() - started)
        observation, _, terminated, _, info = env.step(action)
    return (1 + info["winner"] * first_colour) / 2


def play_match(
    env: GomokuEnv, players: list[Any], starts: list[Any], seed: int, longest: list[float]
) -> Iterator[float]:
    for (number, start), colour in itertools.product(enumerate(starts, seed), (1, -1)):
        for _ in range(REPLAYS):
            try:
                yield play_game(env, players, colour, start, number, longest)
                break
            except ForfeitError as error:
                print(f"Not counted, opening {number - seed + 1}: {error}", flush=True)


def main(
    first: str,
    second: str,
    openings: Path | None = None,
    games: int = 120,
    size: int = 15,
    rule: str = "freestyle",
    seed: int = 0,
) -> None:
    """Without --openings, each pair of games starts from four random stones near the centre."""
    env = GomokuEnv(size=size, rule=rule, opponent=None, opening=4, illegal_action="raise")
    starts: list[Any] = (
        [{"moves": moves} for moves in read_positions(openings, env.game)] if openings else [None] * games
    )
    rival = OpenSpielMcts(size, int(second.removeprefix("mcts:"))) if second.startswith("mcts:") else second
    longest = [0.0, 0.0]
    with agents_in_use([first, rival], env, seed) as players:
        points = list(play_match(env, [agent for _, agent in players], starts[: games // 2], seed, longest))
    low, high = wilson_interval(sum(points), len(points))
    print(
        f"{first} against {second}: {sum(points) / len(points):.1%} ({low:.0%} to {high:.0%}), "
        f"+{points.count(1)} ={points.count(0.5)} -{points.count(0)}; "
        f"slowest moves {1000 * longest[0]:.0f} and {1000 * longest[1]:.0f} ms"
    )


if __name__ == "__main__":
    typer.run(main)
