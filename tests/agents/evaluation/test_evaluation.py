import csv
from collections import Counter

import filelock
import gymnasium as gym
import numpy as np
import pytest

from griddojo import ForfeitError, InputError
from griddojo_agents import evaluate, load_replay
from griddojo_agents.episodes import starts
from helpers import ONE_ID_EACH, make, tiles


class Diarist:
    """Has only `reset` and `act`, and notes each episode's first observation."""

    def __init__(self, action=None):
        self.starts, self.action = [], action

    def reset(self, seed=None):
        self.starts.append(None)

    def act(self, observation, action_mask):
        self.starts[-1] = self.starts[-1] or observation.tobytes()
        return action_mask.argmax() if self.action is None else self.action


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_all_agents_get_the_same_varied_starts(env_id):
    first, second = Diarist(), Diarist()
    results = evaluate(env_id, [first, second], episodes=6, seed=3)
    assert first.starts == second.starts
    assert len(set(first.starts)) == 6
    assert results[0] == results[1]
    assert results[0].differences[0].mean_length == 0


def test_by_default_episode_k_has_seed_k_and_illegal_actions_are_counted():
    agent, env = Diarist(action=0), make("Puzzle8")
    (result,) = evaluate(gym.make("griddojo/Puzzle8-v0", max_steps=5), agent, episodes=4)
    firsts = [env.reset(seed=k)[0] for k in range(4)]
    assert agent.starts == [start.tobytes() for start in firsts]
    assert result.illegal_actions == sum(5 - start[0].argmax() // 3 for start in firsts)
    assert (result.agent, result.success_rate, result.mean_return, result.mean_length) == ("Diarist", 0, -5, 5)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_results_do_not_depend_on_the_batch_size(env_id, monkeypatch):
    whole = evaluate(env_id, "random", episodes=20)
    monkeypatch.setattr(starts, "BATCH_SIZE", 3)
    assert evaluate(env_id, "random", episodes=20) == whole


def test_differences_are_paired_and_the_excess_is_over_the_optimum():
    best, weighted, lost = evaluate("Puzzle8-v0", ["astar", "astar:weight=1.5", "random"], episodes=60, optimal=True)
    gap = weighted.differences[0]
    assert (best.mean_excess, best.optimal_rate, lost.mean_excess) == (0, 1, None)
    assert gap.agent == "astar"
    assert gap.mean_length == pytest.approx(weighted.mean_length - best.mean_length)
    assert weighted.mean_excess == pytest.approx(gap.mean_length)
    assert gap.shorter_rate == 0 < gap.shorter_interval[1] < 0.5
    assert best.differences[0].length_interval == pytest.approx(-np.array(gap.length_interval[::-1]))
    assert best.seconds_per_move > 0


def test_an_agent_with_act_batch_gets_batches():
    class Batched(Diarist):
        def act_batch(self, observations, masks):
            self.starts.append(len(masks))
            return masks.argmax(axis=1)

    evaluate("Puzzle8-v0", agent := Batched(), episodes=4096, env_args={"max_steps": 2})
    assert max(filter(None, agent.starts)) == 256


def test_gomoku_openings_are_played_with_both_colours_and_draws_score_half(tmp_path):
    (result,) = evaluate("Gomoku9-v0", "threat:1,label=me", episodes=10, replays=tmp_path)
    games = [load_replay(path) for path in sorted(tmp_path.iterdir())]
    assert [game.players.index("me") for game in games] == [0, 1] * 5
    assert all(black.actions[:2] == white.actions[:2] for black, white in zip(games[::2], games[1::2], strict=True))
    assert all(game.final.terminated[0] for game in games)
    outcomes = Counter(game.winner * (1, -1)[game.players.index("me")] for game in games)
    assert (result.wins, result.draws, result.losses) == (outcomes[1], outcomes[0], outcomes[-1])
    assert result.draws
    assert result.score == (result.wins + result.draws / 2) / 10
    assert result.by_colour["black"].wins == sum(game.winner == 1 for game in games[::2])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_given_boards(encoding, tmp_path):
    def played(env, text, agent, kind="boards", **env_args):
        (path := tmp_path / "棋 盘,1.txt").write_text(text, encoding, newline="\r\n")
        return evaluate(env, agent, **{kind: path}, env_args=env_args)[0]

    assert played("Puzzle8-v0", "标题\n1 2 3 4 5 6 0 7 8\n1 2 3 4 5 6 7 0 8\n", "astar").mean_length == 1.5
    small = {"rows": 2, "cols": 2, "kinds": 2}
    assert played("Lianliankan-v0", "标题\n\na a\nb b\n\n# 二\n1 .\n1 .\n", "greedy", **small).mean_length == 3
    assert played("Lianliankan-v0", "a a\n\nb b\n", "greedy", **small).episodes == 1
    fours = played("Gomoku9-v0", "a1a9b1b9c1c9d1i5\nA1 A9 B1 B9 I1 C9 I3 D9 G5\n", "threat:1")
    assert (fours.mean_length, [tally.wins for tally in fours.by_colour.values()]) == (1, [1, 1])
    both = played("Gomoku9-v0", "开局\n0,0, 1,1\ne5\n", "random", "openings")
    assert [tally.games for tally in both.by_colour.values()] == [2, 2]


def test_a_bad_board_is_named():
    with pytest.raises(InputError, match="Board 2: The board is unsolvable"):
        evaluate("Puzzle8-v0", "random", boards=[tiles("1 2 3 / 4 5 6 / 7 . 8"), tiles("2 1 3 / 4 5 6 / 7 8 .")])
    with pytest.raises(InputError, match="Board 1: The board must be 4 rows of 4"):
        evaluate("Puzzle15-v0", "random", boards=[tiles("1 2 / . 3")])


def test_a_forfeit_loses_only_its_episode(tmp_path):
    class Quitter(Diarist):
        def act(self, observation, action_mask):
            raise ForfeitError("tired")

    with pytest.warns(RuntimeWarning, match="tired"):
        (result,) = evaluate("Gomoku9-v0", Quitter(), episodes=2, replays=tmp_path)
    assert (result.losses, result.forfeits, result.illegal_actions) == (2, 2, 0)
    assert [load_replay(path).winner for path in sorted(tmp_path.iterdir())] == [-1, 1]


def test_the_table_of_episodes_keeps_a_name_as_text(tmp_path):
    name = '=HYPERLINK("x") 随机'
    (result,) = evaluate("LianliankanSmall-v0", f"random,label={name}", episodes=5, seed=7, csv=tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["agent"], int(row["seed"])) for row in rows] == [(f"'{name}", 7 * 10**9 + k) for k in range(5)]
    assert np.mean([float(row["return"]) for row in rows]) == pytest.approx(result.mean_return)


def test_an_agent_without_an_opponent_is_refused():
    with pytest.raises(InputError, match="Name an opponent such as threat:1"):
        evaluate("Gomoku9-v0", "random", env_args={"opponent": None})


class Quitter:
    def act(self, observation, action_mask):
        raise ForfeitError


def test_an_opponent_that_forfeits_the_first_move_has_lost(tmp_path):
    settings = {"episodes": 2, "env_args": {"opponent": Quitter()}, "review": True}
    player, quitter = evaluate("Gomoku9-v0", ["random", Quitter()], **settings, replays=tmp_path)
    assert (player.wins, player.mean_return, player.forfeits, player.illegal_actions) == (2, 1, 0, 0)
    assert (quitter.by_colour["white"].wins, quitter.by_colour["black"].losses, quitter.forfeits) == (1, 1, 1)
    as_white = load_replay(tmp_path / "1-1-success.json")
    assert (as_white.winner, len(as_white.actions), as_white.players) == (-1, 2, ("Quitter", "random"))


def test_a_result_names_its_task(tmp_path):
    def task(env="Gomoku9-v0", **settings):
        return evaluate(env, "random", **settings)[0].task

    small = {"size": 8, "opponent": "random"}
    assert (
        task(episodes=1, env_args=small, report=tmp_path / "a.html") == "Gomoku9-v0 (opening=2, size=8) against random"
    )
    assert "Gomoku9-v0 (opening=2, size=8) against random" in (tmp_path / "a.html").read_text("utf-8")
    assert task(openings=["e5"]) == "Gomoku9-v0 against threat:1, from given starts"
    wrapped = gym.wrappers.ClipReward(gym.make("griddojo/Puzzle8-v0"), 0, 1)
    assert task(wrapped, episodes=1) == "Puzzle8-v0, inside ClipReward"


def test_two_evaluations_never_share_a_folder_of_replays(tmp_path):
    def played(agent, episodes):
        (result,) = evaluate("Puzzle8-v0", agent, episodes=episodes, replays=tmp_path, env_args={"max_steps": 2})
        return result.replays

    with filelock.FileLock(tmp_path / ".lock"), pytest.warns(UserWarning, match="another evaluation"):
        assert played("random", 1) == str(tmp_path / "evaluation")
    assert played("random", 3) == str(tmp_path)
    with pytest.warns(UserWarning, match="another evaluation"):
        assert played("astar", 2) == str(tmp_path / "evaluation-2")
    for folder, players in (("", ["random"] * 3), ("evaluation", ["random"]), ("evaluation-2", ["astar"] * 2)):
        assert [load_replay(path).players[0] for path in (tmp_path / folder).glob("*.json")] == players
