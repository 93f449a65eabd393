import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracles
from griddojo import InputError
from griddojo.gomoku import format_moves, parse_moves
from griddojo.gomoku.rules import RULES, is_forbidden
from helpers import make, pick, stones


def start(sketch, to_play=1, **options):
    """The sketch is the top left corner of a 15x15 board, unless a size is given."""
    corner = stones(sketch)
    size = options.pop("size", 15)
    board = np.pad(corner, ((0, size - len(corner)), (0, size - corner.shape[1])))
    env = make("Gomoku", size=size, opponent=None, **options)
    env.reset(options={"board": board, "to_play": to_play})
    return env


@pytest.mark.parametrize("n", [3, 4, 5])
@given(st.sampled_from(RULES), st.integers(0, 4), st.integers(0, 2**32))
@settings(max_examples=60)
def test_whole_games_agree_with_the_oracle(n, rule, spare, seed):
    size, rule = n + spare, "standard" if rule == "renju" and n < 5 else rule
    env, rng = (
        make("Gomoku", size=size, rule=rule, n_in_row=n, opponent=None, observation="board"),
        np.random.default_rng(seed),
    )
    board, colour, terminated, info = np.zeros((size, size), np.int8), 1, False, env.reset()[1]

    def allowed(cell):
        return not board[cell] and not (rule == "renju" and colour == 1 and oracles.forbidden(board, cell))

    while not terminated:
        assert info["action_mask"].tolist() == [allowed(cell) for cell in np.ndindex(size, size)]
        cell = divmod(int(pick(rng, info["action_mask"])), size)
        won = oracles.wins(board, cell, colour, rule, n)
        observation, reward, terminated, _, info = env.step(cell[0] * size + cell[1])
        board[cell], colour = colour, -colour
        assert np.array_equal(observation, board * colour)
        assert (reward, info["winner"], info["to_play"]) == (won, -colour * won, colour)
        assert terminated == (won or not any(allowed(cell) for cell in np.ndindex(size, size)))


@given(st.integers(0, 2**32))
@settings(max_examples=80)
def test_forbidden_points_among_many_black_stones_agree_with_the_oracle(seed):
    board = np.random.default_rng(seed).choice(np.array([0, 1, -1], np.int8), (10, 10), p=[0.72, 0.25, 0.03])
    before = board.copy()
    for row, col in np.argwhere(board == 0).tolist():
        assert is_forbidden(board, row, col) == oracles.forbidden(board, (row, col))
    assert np.array_equal(board, before)


def test_forbidden_points_agree_with_the_reference(reference):
    for case in reference.cases("gomoku/renju_forbidden.jsonl"):
        board, cell = stones(case["rows"]), (case["y"], case["x"])
        assert is_forbidden(board, *cell) == oracles.forbidden(board, cell) == case["forbidden"], case["name"]
        mask = start(case["rows"], size=len(board), rule="renju").action_masks()
        assert mask.reshape(board.shape)[cell] != case["forbidden"]


@pytest.mark.parametrize("rule", RULES)
def test_a_stone_that_fills_a_gap_wins(rule):
    assert start("XX.XX", rule=rule).step(2)[1:3] == (1, True)


@pytest.mark.parametrize(
    ("rule", "colour", "legal", "wins"),
    [
        ("freestyle", 1, True, True),
        ("standard", 1, True, False),
        ("standard", -1, True, False),
        ("renju", 1, False, False),
        ("renju", -1, True, True),
    ],
)
def test_overlines(rule, colour, legal, wins):
    _, _, terminated, _, info = start("XXX.XX" if colour == 1 else "OOO.OO", colour, rule=rule).step(3)
    assert (not info["illegal_action"], terminated) == (legal, wins)


@pytest.mark.parametrize(
    ("sketch", "cell", "forbidden"),
    [
        ("...... ...X.. ...X.. .XX... ......", (3, 3), True),
        ("...... ...X.. ...X.. OXX... ......", (3, 3), False),
        ("X.X.X.X", (0, 3), True),
        ("XXXX. ....X ....X ....X", (0, 4), False),
    ],
    ids=["two threes", "a closed three", "two fours in one line", "five beats a four"],
)
def test_renju_by_example(sketch, cell, forbidden):
    assert start(sketch, rule="renju").action_masks()[cell[0] * 15 + cell[1]] != forbidden


def test_the_last_cell_can_win_or_draw():
    _, reward, terminated, _, info = start("XXXX. OOXOO XOOXO OXXOO XOOOX", size=5).step(4)
    assert (reward, terminated, info["winner"]) == (1, True, 1)
    _, reward, terminated, _, info = start("XXXO. OOXOO XOOXO OXXOO XOOOX", size=5).step(4)
    assert (reward, terminated, info["winner"], info["is_success"]) == (0, True, 0, False)


def test_black_with_only_forbidden_cells_left_draws():
    _, reward, terminated, _, info = start("XXX.XX OOXOO. XXOOXX OOXXOO XXOOXX OOXXOO", -1, size=6, rule="renju").step(
        11
    )
    assert (reward, terminated, info["winner"]) == (0, True, 0)


def test_an_illegal_move_is_not_replaced_and_keeps_the_turn():
    env = make("Gomoku9", color="black", observation="board")
    env.reset(seed=0)
    before = env.step(40)[0]
    after, _, _, _, info = env.step(40)
    assert np.array_equal(before, after)
    assert (info["illegal_action"], info["to_play"]) == (True, 1)


@pytest.mark.parametrize(
    ("options", "ending"),
    [({"max_steps": 3}, (False, True)), ({"illegal_action": "terminate"}, (True, False))],
)
def test_stalling_and_forfeiting_lose(options, ending):
    env = make("Gomoku9", color="black", **options)
    env.reset(seed=0)
    while not any((result := env.step(40))[2:4]):
        pass
    assert result[1:4] == (-1, *ending)
    assert (result[4]["winner"], result[4]["is_success"]) == (-1, False)


def test_planes_show_the_observer_and_its_colour():
    env = make("Gomoku", size=5, opponent=None)
    planes, _ = env.reset(options={"moves": [0, 1, 2]})
    assert [np.flatnonzero(plane).tolist() for plane in planes] == [[1], [0, 2], [], list(range(25))]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"moves": [0, 0]}, "Move 2, a1, is on a stone"),
        ({"moves": "a1a2b1b2c1c2d1d2e1"}, "Black has won"),
        ({"moves": "a1a2b1b2c1c2d1d2e1e2"}, "Move 10, e2, comes after the end"),
        ({"moves": "d2i9d3i7b4g9c4i5d4"}, "Move 9, d4, is forbidden"),
        ({"moves": [81]}, "from 0 to 80"),
        ({"moves": "j1"}, "off the board"),
        ({"moves": [0], "to_play": 1}, "either"),
        ({"board": -np.eye(9, k=6)}, "to_play"),
        ({"board": np.eye(9), "to_play": -1}, None),
        ({"board": -np.eye(9), "to_play": 1}, "White has won"),
        ({"board": np.zeros((9, 9)), "to_play": "blak"}, "Did you mean 'black'"),
    ],
)
def test_starts(options, cause):
    env = make("Gomoku9", rule="renju", opponent=None)
    if cause is None:  # Black's overline wins nothing
        assert env.reset(options=options)[1]["to_play"] == -1
    else:
        with pytest.raises(InputError, match=cause):
            env.reset(options=options)


def test_openings_vary():
    env = make("Gomoku9", opponent=None, opening=3, observation="board")
    boards = [env.reset(seed=seed)[0] for seed in range(20)]
    assert len({board.tobytes() for board in boards}) == 20
    assert all(sorted(board[board != 0]) == [-1, -1, 1] for board in boards)


def test_notation():
    assert parse_moves("H8 i9_a1,O15", 15) == [112, 128, 0, 224]
    assert format_moves([112, 128, 0, 224], 15) == "h8i9a1o15"
    with pytest.raises(InputError, match="Move 2 starts with '9'"):
        parse_moves("h8 9i", 15)
