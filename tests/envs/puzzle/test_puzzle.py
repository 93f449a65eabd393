import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracles
from griddojo import InputError
from griddojo.puzzle import is_solvable, parse_board, read_boards
from griddojo.puzzle.notation import from_blank_first
from helpers import make, make_vec, tiles

UP, DOWN, LEFT, RIGHT = range(4)


@pytest.mark.parametrize(("rows", "cols"), [(2, 2), (2, 3), (3, 2), (2, 4), (4, 2)])
def test_solvability_agrees_with_breadth_first_search(rows, cols):
    reachable = oracles.puzzle_distances(rows, cols)
    for board in itertools.permutations(range(rows * cols)):
        assert is_solvable(np.reshape(board, (rows, cols))) == (board in reachable)


@given(st.integers(2, 10), st.integers(2, 10), st.integers(0, 2**32), st.lists(st.integers(0, 3), max_size=60))
def test_steps_agree_with_the_oracle(rows, cols, seed, moves):
    env = make("Puzzle15", rows=rows, cols=cols, observation="board")
    board = tuple(env.reset(seed=seed)[0].flat)
    assert is_solvable(np.reshape(board, (rows, cols)))
    for move in moves:
        options = [oracles.slide(board, each, rows, cols) for each in range(4)]
        assert env.action_masks().tolist() == [option is not None for option in options]
        observation, reward, terminated, _, info = env.step(move)
        board = options[move] or board
        assert (tuple(observation.flat), reward, info["illegal_action"]) == (board, -1, options[move] is None)
        assert terminated == info["is_success"] == (board == (*range(1, rows * cols), 0))
        if terminated:
            break


def test_deals_are_uniform_over_the_unsolved_solvable_boards():
    boards, _ = make_vec("Puzzle8", 35_900, rows=2, cols=3, observation="board").reset(seed=0)
    counts = Counter(tuple(board.flat) for board in boards)
    assert counts.keys() == {board for board, moves in oracles.puzzle_distances(2, 3).items() if moves}
    assert sum((count - 100) ** 2 / 100 for count in counts.values()) < 450  # chi-squared, 358 degrees of freedom


@pytest.mark.parametrize(("walk", "distance"), [(1, 1), (5, 5), (11, 1), (12, 1), (24, 1)])
def test_a_walk_never_undoes_a_move_or_ends_solved(walk, distance):
    distances = oracles.puzzle_distances(2, 2)
    boards, _ = make_vec("Puzzle8", 50, rows=2, cols=2, scramble=walk, observation="board").reset(seed=0)
    assert {distances[tuple(board.flat)] for board in boards} == {distance}


@pytest.mark.parametrize(("reward", "paid"), [("moves", [-1, -1, -1]), ("sparse", [0, 0, 1]), ("shaped", [-2, 0, 0])])
def test_rewards(reward, paid):
    env = make("Puzzle8", reward=reward)
    env.reset(options={"board": tiles("1 2 3 / 4 5 6 / 7 0 8")})
    assert [env.step(move)[1] for move in (LEFT, RIGHT, RIGHT)] == paid


def test_planes_are_one_for_each_tile():
    board = tiles("1 2 3 / 4 5 6 / 7 0 8")
    planes, _ = make("Puzzle8").reset(options={"board": board})
    assert np.array_equal(planes, board == np.arange(9)[:, None, None])


def test_step_limits():
    limits = [make("Puzzle8", rows=side, cols=side).max_steps for side in (3, 4, 5, 6, 10)]
    assert limits[:3] == [200, 500, 2000]
    assert 2000 < limits[3] < limits[4]


@pytest.mark.parametrize(
    ("sketch", "cause"),
    [
        ("1 2 3 7 / 12 8 15 4 / 13 10 11 5 / 9 6 14 0", "unsolvable"),
        ("1 2 3 4 / 5 6 7 8 / 9 10 11 12 / 13 14 15 0", "solved already"),
        ("1 2 3 4 / 5 6 7 8 / 9 10 11 12 / 13 14 14 0", "14 occurs more than once and 15 is missing"),
        ("1 2 3 / 4 5 6 / 7 0 8", "4 rows of 4"),
    ],
)
def test_bad_starts_are_refused(sketch, cause):
    with pytest.raises(InputError, match=cause):
        make("Puzzle15").reset(options={"board": tiles(sketch)})


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3 4 5 6 7 0 8",
        "1,2,3;4,5,6;7,_,8  # a comment",
        "[[1, 2, 3], [4, 5, 6], [7, 0, 8]]",
        "1;2;3;4;5;6;7;.;8",
        "1\t2\t3\n4\t5\t6\n7\t0\t8",
        "１，２，３／４，５，６／７，０，８",
    ],
)
def test_ways_to_write_a_board(text):
    assert parse_board(text).tolist() == [[1, 2, 3], [4, 5, 6], [7, 0, 8]]


@pytest.mark.parametrize(
    ("text", "size", "cause"),
    [
        ("1 2 3 4 5 0", None, "no square"),
        ("1 2 3 / 4 5 0", (3, 2), "given as 3x2, but the board is 2x3"),
        ("1 2 x 0", None, "'x' is not a tile"),
        ("1 2 3 400", None, "400 is too high"),
        ("1 2 3 -0", None, "not a tile"),
        ("", None, "empty"),
    ],
)
def test_bad_text_names_its_fault(text, size, cause):
    with pytest.raises(InputError, match=cause):
        parse_board(text, size)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"])
def test_files_of_lines_and_of_grids(tmp_path, encoding):
    text = "我的棋盘\n# first\n1 2 3 0\n1 2 0 3\n\n1 2 3 0\n# inside\n4 5 6 7\n\n3 1 / 2 0\n"
    (path := tmp_path / "boards.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    expected = [[[1, 2], [3, 0]], [[1, 2], [0, 3]], [[1, 2, 3, 0], [4, 5, 6, 7]], [[3, 1], [2, 0]]]
    assert [board.tolist() for board in read_boards(path)] == expected


def test_a_bad_file_names_its_line(tmp_path):
    (path := tmp_path / "boards.txt").write_text("1 2 3 0\n1 2 0 3\n1 1 0 3\n")
    with pytest.raises(InputError, match=r"boards\.txt, line 3: .*1 occurs more than once"):
        read_boards(path)


def test_a_faulty_first_board_is_not_taken_for_a_title(tmp_path):
    (path := tmp_path / "boards.txt").write_text("1.0 2.0 3.0 0.0\n1 2 0 3\n1 2 3 0\n")
    with pytest.raises(InputError, match=r"line 1: '1\.0' is not a tile"):
        read_boards(path)


def test_the_blank_first_goal_becomes_ours():
    assert from_blank_first(np.arange(6).reshape(2, 3)).tolist() == [[1, 2, 3], [4, 5, 0]]
