import os

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import SyncVectorEnv

from griddojo import ForfeitError, IllegalActionError, InputError, make_text_env
from helpers import make, make_vec, pick, python


class FromTheEnd:
    """Takes the last offered cell, and notes what it is asked."""

    def __init__(self):
        self.seen, self.resets = [], 0

    def reset(self, seed=None):
        self.resets += 1

    def act(self, observation, action_mask):
        self.seen.append(observation)
        return np.flatnonzero(action_mask)[-1]


class FromTheStart:
    def __init__(self):
        self.batches = []

    def act(self, observation, action_mask):
        raise AssertionError("act_batch is there to be used")

    def act_batch(self, observations, masks):
        self.batches.append(len(masks))
        return masks.argmax(axis=1)


@pytest.mark.parametrize(("color", "colour"), [("black", 1), ("white", -1)])
@pytest.mark.parametrize("wins", [True, False])
def test_rewards_are_the_agents_in_both_colours(color, colour, wins):
    opponent = FromTheEnd()
    env = make("Gomoku9", color=color, opponent=opponent, observation="board")
    env.reset(seed=0, options={"moves": [] if colour == 1 else [40]})
    for action in [0, 1, 2, 3, 4] if wins else [0, 2, 4, 6, 8]:
        board, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, info["is_success"]) == (1 if wins else -1, True, wins)
    assert info["winner"] == (colour if wins else -colour)
    assert (board.flat[0], board.flat[80]) == (1, -1)
    assert (opponent.seen[-1].flat[0], opponent.seen[-1].flat[80]) == (-1, 1)
    assert opponent.resets == 1


def test_the_opponent_opens_during_reset():
    board, info = make("Gomoku9", color="white", observation="board").reset(seed=0)
    assert (board.sum(), info["to_play"], info["action_mask"].sum()) == (-1, -1, 80)


def test_a_start_that_the_opponent_ends_is_refused_and_the_old_game_goes_on():
    env = make("Gomoku9", color="white", observation="board")
    before, _ = env.reset(seed=0)
    with pytest.raises(InputError, match="opponent's first move ends"):
        env.reset(options={"moves": "a1a2b1b2c1c2d1d2"})
    assert np.array_equal(env.get_state().board[0], -before)


def test_a_batch_asks_each_opponent_once_and_draws_by_weight():
    often, seldom = FromTheStart(), FromTheStart()
    env = make_vec("Gomoku9", 1000, color="black", opponent=[(often, 2), (seldom, 1), (often, 1)])
    env.reset(seed=0)
    env.step(np.full(1000, 40))
    env.step(np.full(1000, 41))
    assert often.batches == [often.batches[0]] * 2
    assert seldom.batches == [1000 - often.batches[0]] * 2
    assert 700 < often.batches[0] < 800


def test_set_opponent_waits_for_each_boards_next_game():
    old, new = FromTheStart(), FromTheStart()
    env = make_vec("Gomoku9", 3, color="black", opponent="random")
    env.set_opponent(old)
    env.reset(seed=0)
    env.set_opponent(new)
    env.step([40, 40, 40])
    env.reset(options={"reset_mask": np.array([True, False, False])})
    env.step([41, 41, 41])
    assert (old.batches, new.batches) == ([3, 2], [1])
    env.set_opponent(None)
    env.reset()
    assert env.step([0, 0, 0])[4]["to_play"].tolist() == [-1] * 3


def test_an_opponents_illegal_move_is_an_error_and_ends_the_game():
    cheat = FromTheEnd()
    cheat.act = lambda observation, action_mask: 40
    env = make("Gomoku9", color="black", opponent=cheat)
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="opponent chose action 40"):
        env.step(40)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_set_state_reseeds_the_opponent():
    env = make("Gomoku9", color="black", opponent="random", observation="board")
    env.reset(seed=0)
    state = env.get_state()

    def reply(seed):
        env.set_state(state, seed=seed)
        return env.step(40)[0].argmin()

    assert len({reply(None) for _ in range(5)}) == len({reply(7) for _ in range(5)}) == 1
    assert len({reply(seed) for seed in range(8)}) > 4


@pytest.mark.parametrize(
    ("opponent", "cause"),
    [
        ("thret:1", "Did you mean 'threat:1'"),
        ("greedy", "plays lianliankan"),
        (["random"], "pairs"),
        ([("random", -1)], "weight"),
        (3, "has act"),
    ],
)
def test_bad_opponents(opponent, cause):
    with pytest.raises(InputError, match=cause):
        make("Gomoku9", opponent=opponent)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_pettingzoo_checks(rule):
    from griddojo.gomoku import aec_env

    env = aec_env(size=9, rule=rule)
    from pettingzoo.test import api_test, seed_test

    api_test(env)
    seed_test(lambda: aec_env(size=9, rule=rule, opening=2))


def test_pettingzoo_pays_both_players():
    from griddojo.gomoku import aec_env

    env, rng, paid = aec_env(size=9), np.random.default_rng(0), {}
    env.reset(seed=0)
    for agent in env.agent_iter():
        seen, paid[agent], terminated, _, info = env.last()
        assert seen["observation"][2].all() == (agent == "player_0")
        env.step(None if terminated else pick(rng, seen["action_mask"]))
    assert paid == {"player_0": info["winner"], "player_1": -info["winner"]}
    assert info["winner"] != 0


def test_pettingzoo_leaves_the_audio_driver_alone():
    code = "import os, griddojo; griddojo.gomoku.aec_env(); print(os.environ.get('SDL_AUDIODRIVER'))"
    clean = {key: value for key, value in os.environ.items() if key != "SDL_AUDIODRIVER"}
    assert python(code, env=clean).stdout == "None\n"


@pytest.mark.parametrize("observation", ["planes", "pixels"])
def test_the_pettingzoo_player_who_is_not_to_move_is_offered_nothing(observation):
    from griddojo.gomoku import aec_env

    env = aec_env(size=9, observation=observation, observation_keys=("obs", "mask"))
    env.reset(seed=0)
    for move, expected in enumerate([[81, 0], [0, 80], [79, 0]]):
        assert [env.observe(agent)["mask"].sum() for agent in env.agents] == expected
        assert all(env.observe(agent) in env.observation_space(agent) for agent in env.agents)
        env.step(move)


class GivesUp:
    """Forfeits as the first to move, and otherwise takes the last offered cell."""

    def act(self, observation, action_mask):
        if action_mask.all():
            raise ForfeitError("it will not open")
        return np.flatnonzero(action_mask)[-1]


@pytest.mark.filterwarnings("ignore:A game is forfeited")
@pytest.mark.parametrize(
    "options", [{}, {"illegal_action": "raise"}, {"num_levels": 3, "opening": 0}, {"boards": [[]]}]
)
def test_an_opponent_that_forfeits_its_first_move_loses_at_the_first_step(options):
    env = make("Gomoku9", color="white", opponent=GivesUp(), **options)
    env.reset()
    state = env.get_state()
    for begin in (env.reset, lambda: env.reset(options={"moves": []}), lambda: env.set_state(state)):
        begin()
        with pytest.raises(InputError, match="outside the action space"):
            env.step(81)
        planes, reward, terminated, truncated, info = env.step(40)
        assert (reward, terminated, truncated, planes[:3].any()) == (1, True, False, False)
        assert (info["winner"], info["is_success"], info["illegal_action"]) == (-1, True, False)


@pytest.mark.filterwarnings("ignore:A game is forfeited")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_reports_first_move_forfeits_as_single_envs_do(mode):
    ours = make_vec("Gomoku9", 6, opponent=GivesUp(), autoreset_mode=mode)
    theirs = SyncVectorEnv([lambda: make("Gomoku9", opponent=GivesUp())] * 6, autoreset_mode=mode)
    theirs.reset(seed=0)
    masks, wins = ours.reset(seed=0)[1]["action_mask"], 0
    for _ in range(20):
        *found, info = ours.step(actions := masks.argmax(axis=1))
        for one, other in zip(found, theirs.step(actions)[:4], strict=True):
            assert np.array_equal(one, other)
        masks, wins = info["action_mask"], wins + (found[1] == 1).sum()
    assert wins > 20


@pytest.mark.filterwarnings("ignore:A game is forfeited")
def test_a_language_model_wins_by_a_first_move_forfeit():
    env = make_text_env("Gomoku9-v0", color="white", opponent=GivesUp())
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step("<answer>e5</answer>")
    assert (reward, terminated, info["is_success"], info["forfeit"]) == (1, True, True, False)
