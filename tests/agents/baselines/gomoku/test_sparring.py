import itertools

import numpy as np
import pytest

from griddojo_agents import evaluate, load_replay, make_agent, tournament
from griddojo_agents.baselines.gomoku.sparring import SKILLS
from helpers import make


def replies(level, moves, count=400):
    """What a level plays in one position, with many seeds."""
    env = make("Gomoku15", opponent=None, opening=0)
    observation, info = env.reset(options={"moves": moves})
    agent = make_agent(f"sparring:{level}", env, 0)
    return [env.game.format_moves([agent.act(observation, info["action_mask"])]) for _ in range(count)]


@pytest.mark.parametrize("level", [1, 6, 12])
def test_every_level_takes_its_own_five(level):
    assert set(replies(level, "a1h8b1i8c1j8d1k8", 30)) == {"e1"}


def test_a_four_is_overlooked_less_by_higher_levels_and_more_when_it_has_a_gap():
    def missed(level, moves, block):
        return np.mean([move != block for move in replies(level, moves)])

    plain = [missed(level, "d8c8e8k3f8k5g8", "h8") for level in (1, 3, 12)]
    assert plain == pytest.approx([SKILLS[1].misses_four, SKILLS[3].misses_four, 0], abs=0.07)
    assert missed(1, "d4c3e5k3g7k5h8", "f6") > plain[0] + 0.15


@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_no_stone_is_scattered_or_illegal(rule, tmp_path):
    arguments = {"rule": rule, "opening": 0, "opponent": "sparring:2"}
    (result,) = evaluate("Gomoku15-v0", "sparring:1", episodes=10, env_args=arguments, replays=tmp_path)
    assert result.illegal_actions == 0
    for path in tmp_path.glob("*.json"):
        places = np.array([divmod(move, 15) for move in load_replay(path).moves])
        assert all(np.abs(places[:n] - places[n]).max(axis=1).min() <= 2 for n in range(1, len(places)))


@pytest.mark.slow
def test_the_levels_rise():
    for lower, upper in itertools.pairwise((1, 4, 8, 12)):
        table = tournament([f"sparring:{upper}", f"sparring:{lower}"], games=40)
        assert table[0].score > 0.75
