"""An opponent that forfeits its first move loses that game, in everything that plays episodes."""

import gymnasium as gym
import pytest

from griddojo import ForfeitError
from griddojo_agents import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:A game is forfeited")


class GivesUp:
    def act(self, observation, action_mask):
        raise ForfeitError("it will not play")


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_the_agent_wins_each_episode_of_an_evaluation(wrap):
    (result,) = evaluate(wrap(gym.make("griddojo/Gomoku9-v0", opponent=GivesUp())), "threat:1", episodes=4)
    assert (result.success_rate, result.mean_return, result.by_colour["white"].wins) == (1, 1, 2)
