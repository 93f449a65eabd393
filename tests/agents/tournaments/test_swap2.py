import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import load_replay, make_agent, tournament
from griddojo_agents.tournaments.tables import tournament_tables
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


@pytest.mark.parametrize("white_wins", [False, True])
def test_an_agent_may_have_one_colour_in_all_its_games(white_wins, tmp_path):
    opening = (40, 42, 22)
    black = Scripted("b", {0: opening, 3: "black"}, () if white_wins else range(72, 77))
    white = Scripted("w", {0: opening, 3: "white"}, range(72, 77) if white_wins else range(0, 20, 2))
    report = tmp_path / "page.html"
    table = tournament([black, white], size=9, games=2, swap2=True, sprt=(0, 50), out=tmp_path / "out", report=report)
    assert [{side: tally.games for side, tally in row.by_colour.items()} for row in table] == [
        {"black": 2},
        {"white": 2},
    ]
    ratings = tournament_tables(table)[0]
    cells = {row[0].text: dict(zip(ratings.headings, row, strict=True)) for row in ratings.rows}
    assert cells["b"]["as White"].text == cells["w"]["as Black"].text == "no game"
    assert cells["w"]["as White"].text == ("100.0%" if white_wins else "0.0%")
    assert "no game" in report.read_text()


def test_the_replays_and_the_standings_say_where_our_engine_stood_in(tmp_path):
    report, out = tmp_path / "page.html", tmp_path / "out"
    table = tournament(["random", "threat:2"], size=9, games=4, swap2=True, out=out, report=report)
    assert [row.stand_ins for row in table] == [4, 0]
    for game in games_of(out):
        assert game.info["swap2_stand_ins"] == [("black", "white")[game.players.index("random")]]
        assert game.comments == {game.opening: "griddojo's engine stood in for random in Swap2."}
    assert "stood in for random in Swap2, in 4 of its 4 games" in report.read_text()
    assert (out / "games.sgf").read_text().count("stood in for random") == 4


def test_stand_ins_are_counted_in_stored_games_that_do_not_name_them(tmp_path):
    stored = shutil.copytree(DATA / "tournament-3", tmp_path / "old")
    table = tournament(["random", "threat:1"], size=9, games=2, swap2=True, out=stored)
    assert [row.stand_ins for row in table] == [2, 2]
