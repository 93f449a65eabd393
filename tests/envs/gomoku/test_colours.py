"""The "board" observation does not name the observer's colour."""

import numpy as np
import pytest

from griddojo import InputError
from griddojo.gomoku import Gomoku, aec_env, from_observation, observe
from griddojo_agents import Replay, make_agent
from helpers import make, make_vec


def start(black, white, to_play):
    board = np.zeros(81, np.int8)
    board[black], board[white] = 1, -1
    return {"board": board.reshape(9, 9), "to_play": to_play}


HIDDEN = [
    start([40], [41], -1),
    start([40, 30], [41], 1),
    start([40], [41, 42], 1),
    start([40, 30, 20], [], -1),
    start(range(6), range(60, 72, 2), 1),
]


@pytest.mark.parametrize("given", HIDDEN)
def test_renju_refuses_a_position_whose_board_hides_the_colour(given):
    planes, env = make("Gomoku9", rule="renju", opponent=None), make("Gomoku9", rule="renju", observation="board")
    planes.reset(options=given)
    before, _ = env.reset(seed=0)
    replay = Replay(game=env.game, start={**given, "board": given["board"].tolist()}, actions=())
    for attempt in (
        lambda: env.reset(options=given),
        lambda: env.set_state(planes.get_state()),
        lambda: env.set_difficulty(boards=[given]),
        lambda: make_vec("Gomoku9", 2, rule="renju", observation="board", boards=[given]),
        lambda: observe(replay.final),
    ):
        with pytest.raises(InputError, match="observation='planes'"):
            attempt()
    assert np.array_equal(env.reset(seed=0)[0], before)


def test_other_rules_take_any_position_and_renju_takes_those_of_a_game():
    freestyle = make("Gomoku9", observation="board", opponent=None)
    assert [freestyle.reset(options=given)[1]["to_play"] for given in HIDDEN[:4]] == [-1, 1, 1, -1]
    env = make("Gomoku9", rule="renju", observation="board", opponent=None)
    for given in (start([40], [41], 1), start([40, 30], [41], -1)):
        assert np.array_equal(from_observation(env.reset(options=given)[0][None], env).board[0], given["board"])


def test_an_agent_refuses_a_renju_board_that_no_game_has():
    agent, board = make_agent("threat:1", Gomoku(size=9, rule="renju", observation="board")), HIDDEN[3]["board"]
    with pytest.raises(InputError, match="observation='planes'"):
        agent.act(board, board.ravel() == 0)


@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_whites_view_of_its_own_win_is_read_as_whites(rule):
    env = make("Gomoku9", rule=rule, observation="board", color="white", opponent="random")
    env.reset(seed=0, options={"moves": "a9a1c9b1e9c1g9d1i9"})
    state = from_observation(env.step(4)[0][None], env)
    assert (state.position.winner[0], state.board.tolist()) == (-1, env.get_state().board.tolist())


def test_both_players_of_renju_see_the_board():
    env = aec_env(size=9, rule="renju", observation="board")
    env.reset(options={"moves": [40]})
    assert [env.observe(player)["observation"].flat[40] for player in env.agents] == [1, -1]
