"""An opponent that forfeits its first move loses that game, in everything that plays episodes."""

import csv
import shutil

import gymnasium as gym
import pytest

from griddojo import ForfeitError
from griddojo_agents import evaluate, load_replay
from griddojo_agents.evaluation.tables import evaluation_tables
from helpers import DATA

pytestmark = pytest.mark.filterwarnings("ignore:A game is forfeited")


class GivesUp:
    def act(self, observation, action_mask):
        raise ForfeitError("it will not play")


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_the_agent_wins_each_episode_of_an_evaluation(wrap):
    (result,) = evaluate(wrap(gym.make("griddojo/Gomoku9-v0", opponent=GivesUp())), "threat:1", episodes=4)
    assert (result.success_rate, result.mean_return, result.by_colour["white"].wins) == (1, 1, 2)
    assert result.opponent_forfeits == 4


class GivesUpAsWhite:
    label = "quitter"

    def act(self, observation, action_mask):
        if action_mask.sum() % 2 == 0:
            raise ForfeitError("it crashed")
        return action_mask.argmax()


def forfeited(**more):
    arguments = {"opponent": GivesUpAsWhite(), "opening": 0}
    return evaluate("Gomoku9-v0", "threat:1", episodes=4, env_args=arguments, **more)


def test_wins_by_forfeit_are_told_from_the_others_also_when_resumed(tmp_path):
    forfeited(out=tmp_path / "out")
    results = forfeited(out=tmp_path / "out", replays=tmp_path / "games")
    assert (results[0].reused, results[0].wins, results[0].opponent_forfeits) == (4, 4, 2)
    table = evaluation_tables(results)[0]
    assert (table.headings[-1], table.rows[0][-1].text) == ("won by forfeit", "2")
    assert [load_replay(path).note for path in sorted(tmp_path.glob("games/*.json"))] == ["quitter forfeited.", ""] * 2
    rows = csv.DictReader((tmp_path / "out" / "episodes.csv").read_text("utf-8-sig").splitlines())
    assert [row["opponent_forfeit"] for row in rows] == ["1", "0"] * 2


def test_a_folder_that_counts_them_still_opens(tmp_path):
    folder = shutil.copytree(DATA / "evaluation-4", tmp_path / "stored")
    (result,) = evaluate("Gomoku9-v0", "threat:1", episodes=2, out=folder)
    assert (result.reused, result.opponent_forfeits) == (2, 0)
