import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import load_replay, make_agent, tournament
from helpers import DATA, make


class Scripted:
    """Answers Swap2 by the number of stones, and then wins along the last row or column if it is let."""

    def __init__(self, label, answers, cells=()):
        self.label, self.answers, self.cells = label, answers, cells

    def swap2(self, moves):
        return self.answers[len(moves)]

    def act(self, observation, action_mask):
        return next((cell for cell in self.cells if action_mask[cell]), np.flatnonzero(action_mask)[0])


def games_of(folder):
    return [load_replay(path) for path in sorted((folder / "games").iterdir())]


@pytest.mark.parametrize(
    ("second", "last", "opener_is_black"),
    [("black", None, False), ("white", None, True), ((33, 35), "black", True), ((33, 35), "white", False)],
)
def test_the_players_take_turns_to_open_and_are_scored_by_the_colours_that_they_take(
    second, last, opener_is_black, tmp_path
):
    answers = {0: (40, 42, 22), 3: second, 5: last}
    winner, loser = Scripted("winner", answers, range(72, 77)), Scripted("loser", answers, range(0, 20, 2))
    table = tournament([winner, loser], size=9, games=2, swap2=True, out=tmp_path)
    games, stones = games_of(tmp_path), (40, 42, 22, *(second if last else ()))
    assert [game.players[not opener_is_black] for game in games] == ["winner", "loser"]
    assert {game.moves[: game.opening] for game in games} == {stones}
    assert [(row.agent, row.wins) for row in table] == [("winner", 2), ("loser", 0)]


@pytest.mark.parametrize("answer", ["black", (1, 2), (1, 1, 2), (1, 2, 81), 7])
def test_a_bad_opening_forfeits(answer, tmp_path):
    table = tournament([Scripted("bad", {0: answer, 3: "red"}), "random"], size=9, games=2, swap2=True, out=tmp_path)
    assert (table[0].losses, [game.note[:14] for game in games_of(tmp_path)]) == (2, ["bad forfeited:"] * 2)


def test_the_engine_takes_the_better_colour_and_opens_more_evenly_than_the_centre_does():
    env = make("Gomoku15", opponent=None, opening=0)
    engine = make_agent("threat:4", env, 0)
    assert [engine.swap2(moves) for moves in ([112, 0, 113], [0, 112, 224, 113, 14])] == ["black", "white"]

    def lead(moves):
        observation, info = env.reset(options={"moves": list(moves)})
        return abs(engine.analyse(observation, info["action_mask"]).value)

    assert np.mean([lead(engine.swap2([])) for _ in range(5)]) < lead([112, 97, 98]) / 2


@pytest.mark.slow
def test_our_gomocup_brain_plays_swap2_through_the_protocol():
    brain = f"gomocup:{Path(sys.executable).with_name('pbrain-griddojo')},ms=60"
    table = tournament([brain, "random"], games=4, swap2=True, time_limit=60)
    assert (table[0].wins, table[1].forfeits) == (4, 0)


def test_a_stored_swap2_tournament_is_played_again_and_goes_on(tmp_path):
    stored, agents = shutil.copytree(DATA / "tournament-3", tmp_path / "old"), ["random", "threat:1"]
    tournament(agents, size=9, games=2, swap2=True, out=tmp_path / "new")
    assert [game.moves for game in games_of(stored)] == [game.moves for game in games_of(tmp_path / "new")]
    assert tournament(agents, size=9, games=4, swap2=True, out=stored)[1].wins == 4


def test_swap2_does_not_go_with_given_openings():
    with pytest.raises(InputError, match="Leave out either"):
        tournament(["random", "random"], swap2=True, openings=["h8"])
