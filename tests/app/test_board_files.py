"""Other programs' boards: which symbol is an empty cell, and a puzzle's heading."""

import json
import string
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from griddojo import InputError
from griddojo.lianliankan import Lianliankan, parse_board, read_board
from griddojo.puzzle import parse_board as parse_puzzle
from griddojo_agents import load_replay
from helpers import ROOT

FIELD = ROOT / "tests" / "data" / "field"
WIDE = FIELD / "llk_zero_is_tile_wide.txt"
WIDE_TASK = {"rows": 6, "cols": 4, "kinds": 12, "border": True}


def solved(griddojo, *arguments):
    status, output, errors = griddojo("solve", *arguments, "--json")
    assert status == 0, errors
    return json.loads(output)


@pytest.mark.parametrize(
    ("name", "options", "pairs"),
    [
        ("llk_dash_empty.txt", [], 1),
        ("llk_traditional_gbk.txt", [], 6),
        ("llk_zero_is_tile_wide.txt", ["--empty", "-"], 12),
        ("llk_zero_is_tile_wide.txt", ["--empty", "0"], 11),
    ],
)
def test_field_boards(griddojo, name, options, pairs):
    assert len(solved(griddojo, "lianliankan", "--file", FIELD / name, "--border", *options)["moves"]) == pairs


def test_a_level_with_all_36_kinds_needs_no_option(tmp_path):
    tiles = np.random.default_rng(0).permutation([*(string.digits + string.ascii_uppercase) * 4]).reshape(8, 18)
    (path := tmp_path / "001.lvl").write_text("\n".join(map("".join, tiles)), newline="\r\n")
    board = read_board(path)
    assert np.bincount(board.ravel()).tolist() == [0] + [4] * 36
    assert load_replay(path).start["board"] == board.tolist()
    _, info = gym.make("griddojo/LianliankanHard-v0", boards=path, observation="board").reset(seed=0)
    assert info["action_mask"].any()


@pytest.mark.parametrize(
    ("text", "empty", "board"),
    [
        ("0A1-\n-1A0", None, [[1, 2, 3, 0], [0, 3, 2, 1]]),
        ("----\nabba\n----", None, [[0] * 4, [1, 2, 2, 1], [0] * 4]),
        ("a \N{EN DASH} a\nb \N{EM DASH} b", None, [[1, 0, 1], [2, 0, 2]]),
        ("1 _ 1\n2 _ 2", None, [[1, 0, 1], [2, 0, 2]]),
        ("[[1, -1], [-1, 1]]", None, [[1, 0], [0, 1]]),
        ("1 0 - 1\n2 . . 2", None, [[1, 0, 0, 1], [2, 0, 0, 2]]),
        ("a 0 a\nb 0 b", None, [[1, 0, 1], [2, 0, 2]]),
        ("1 2 3 5 0\n1 2 3 5 0", None, [[1, 2, 3, 4, 0]] * 2),
        ("[[0, -1], [-1, 0]]", -1, [[1, 0], [0, 1]]),
        ("+ - 0\n+ - 0", 0, [[1, 2, 0]] * 2),
        ("x 0 .\nx 0 .", "x", [[0, 1, 0]] * 2),
    ],
)
def test_empty_cells(text, empty, board):
    assert parse_board(text, empty=empty).tolist() == board


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        ("0 1 2 3 4\n4 3 2 1 0", "0"),
        ("0A1\n1A0\nAA.", "0"),
        ("0-\n-0", "0"),
        ("[[0, -1], [-1, 0]]", "0"),
        ("+ - * /\n+ - * /", "-"),
        ("-1 -2\n-2 -1", "-1"),
        ("# Sums\n+ - * /\n+ - * /", "-"),
    ],
)
def test_a_symbol_that_may_be_a_tile_is_not_guessed_at(text, symbol):
    with pytest.raises(InputError, match=f"{symbol} is ambiguous.*--empty {symbol}"):
        parse_board(text)


def test_a_doubtful_board_follows_the_others_in_its_file():
    text = "0 1 2 3 4\n4 3 2 1 0\n\n0 0 2 3 4\n4 3 2 0 0"
    boards = Lianliankan(rows=2, cols=5, kinds=5).parse_boards(text)
    assert [np.count_nonzero(board) for _, board in boards] == [8, 6]


@pytest.mark.parametrize("empty", ["", "a b", True, 1.5])
def test_what_is_no_symbol_is_refused(empty):
    with pytest.raises(InputError, match="empty is the symbol of an empty cell"):
        read_board(WIDE, empty=empty)


def test_an_env_is_told_the_empty_cell_and_reads_its_own_boards_back():
    with pytest.raises(InputError, match=r"wide\.txt: The symbol 0 is ambiguous"):
        gym.make("griddojo/Lianliankan-v0", boards=WIDE, **WIDE_TASK)
    env = gym.make("griddojo/Lianliankan-v0", boards=WIDE, empty=0, observation="board", **WIDE_TASK).unwrapped
    board, _ = env.reset(seed=0)
    assert np.count_nonzero(board) == 22
    for empty in (None, "0", "-"):
        assert np.array_equal(parse_board(env.game.notation.format_start(env.get_state().position), empty=empty), board)


def test_evaluate_is_told_the_empty_cell(griddojo):
    command = ["evaluate", "Lianliankan-v0", "solver", *(f"--env-arg={k}={v}" for k, v in WIDE_TASK.items()), "--json"]
    for boards in (["--boards", WIDE], [f"--env-arg=boards={WIDE}", "--episodes=1"]):
        assert "0 is ambiguous" in griddojo(*command, *boards)[2]
        assert json.loads(griddojo(*command, *boards, "--env-arg=empty=-")[1])["mean_length"] == 24
        assert json.loads(griddojo(*command, *boards, "--empty", "0")[1])["mean_length"] == 22


def test_record_is_told_the_empty_cell(griddojo):
    assert "0 is ambiguous" in griddojo("record", "--replay", WIDE, "--out", "a.json")[2]
    assert griddojo("record", "--replay", WIDE, "--empty", "-", "--out", "a.json")[0] == 0
    assert (np.count_nonzero(load_replay("a.json").start["board"]), "empty" in Path("a.json").read_text()) == (
        24,
        False,
    )


def test_a_puzzles_heading_names_its_goal(griddojo):
    assert solved(griddojo, "puzzle", "--file", FIELD / "puzzle_size_and_blank_index.txt")["moves"] == "DR"
    assert load_replay(FIELD / "puzzle_size_and_blank_index.txt").start["board"] == [[1, 2, 3], [4, 0, 6], [7, 5, 8]]
    Path("first.in").write_text(text := "8\n0\n1 2 0\n3 4 5\n6 7 8")
    assert solved(griddojo, "puzzle", "--file", "first.in")["moves"] == "LL"
    assert "says blank-first" in griddojo("solve", "puzzle", "--file", "first.in", "--goal", "blank-last")[2]
    with pytest.raises(InputError, match="has the blank first"):
        parse_puzzle(text)
    Path("both.in").write_text(f"{text}\n\n3 -1\n1 2 3 4 5 6 7 0 8")
    assert "different goals" in griddojo("solve", "puzzle", "--file", "both.in")[2]
