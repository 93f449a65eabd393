"""Each file in tests/data/field reads as the README beside it says: in Python, and in `solve`, `record` and `play`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from griddojo.gomoku import Gomoku
from griddojo_agents import Analysis, load_replay, record
from griddojo_app.desktop import launch
from griddojo_app.games.study.study import Study
from helpers import DATA

FIELD = DATA / "field"
FIVE = {"stones": (5, 4), "winner": 1}
#: What each Gomoku file holds. Unless it says otherwise, the game is unfinished freestyle.
GOMOKU = {
    "sgf_gm1.sgf": FIVE,
    "sgf_gm5.sgf": FIVE,
    "sgf_long_rule.sgf": {"stones": (2, 1), "rule": "renju"},
    "sgf_variations.sgf": {"stones": (2, 2)},
    "sgf_pass.sgf": {"stones": (2, 2), "rule": "renju", "winner": 0},
    "sgf_foul_ending.sgf": {"stones": (5, 4), "rule": "renju", "winner": -1, "note": "Move 9, h8, is forbidden"},
    "psq_foul_ending.psq": {"stones": (5, 4), "rule": "renju", "winner": -1, "note": "Move 9, h8, is forbidden"},
    "sgf_setup_order.sgf": {"stones": (5, 5), "rule": "renju", "to_play": 1},
    "sgf_setup_unequal.sgf": {"stones": (6, 2), "to_play": -1, "last": "i6"},
    "sgf_setup_white_to_move.sgf": {"stones": (3, 3), "to_play": -1},
    "sgf_gbk_comment.sgf": {"stones": (1, 1)},
    "sgf_no_semicolons.sgf": {"stones": (3, 3), "rule": "renju", "winner": -1},
    "sgf_latin1.sgf": {"stones": (1, 1), "players": ("Élève", "Gäst")},
    "sgf_utf8_letter.sgf": {"stones": (1, 1), "players": ("ž", "x")},
    "psq_second_starts.psq": FIVE | {"players": ("pbrain-starter.exe", "pbrain-second.exe")},
    "psq_forfeit.psq": {"stones": (3, 3), "rule": "renju", "winner": -1, "note": "records the result 2"},
    "old_gomocup.rec": FIVE | {"players": ("Alpha", "Beta"), "first": "i9", "last": "m9"},
    "rec_edge_zero.rec": FIVE | {"players": ("Alpha", "Beta"), "first": "a4"},
    "0102AlBe02.rec": FIVE | {"players": ("Beta", "Alpha"), "first": "j10"},
    "psq_overline_black.psq": {"stones": (8, 8), "rule": "standard", "winner": -1},
    "pos_pass_white.pos": {"stones": (3, 1), "first": "h8", "last": "g7", "to_play": -1},
    "c5_black_wins.txt": FIVE | {"rule": "renju", "players": ("甲队", "乙队"), "last": "l8"},
    "numbered_pairs.txt": FIVE | {"last": "l8"},
    "yixin_five.sav": FIVE | {"first": "h8", "last": "l8"},
    "renjunet.rif": FIVE | {"rule": "renju", "last": "l8"},
    "three_moves.pos": {"stones": (2, 1), "last": "i8"},
    "vct_foul_trap.txt": {"stones": (9, 8), "rule": "renju", "to_play": -1},
}
#: The other games' files: the shape of each one's first board, and how long its solutions are.
BOARDS = {
    "puzzle_index_column.txt": ((4, 4), [1, 1]),
    "puzzle_blank_first.txt": ((4, 4), [1]),
    "puzzle_size_line.txt": ((3, 3), [1]),
    "puzzle_digits.txt": ((3, 3), [1]),
    "llk_python_list.txt": ((2, 4), [4]),
    "llk_unspaced.txt": ((2, 4), [4]),
}
OPTIONS = {
    "vct_foul_trap.txt": {"rule": "renju"},
    "puzzle_index_column.txt": {"goal": "blank-first"},
    "puzzle_blank_first.txt": {"goal": "blank-first"},
}


def flags(name):
    return [f"--{option}={value}" for option, value in OPTIONS.get(name, {}).items()]


def solved(griddojo, *arguments):
    status, output, errors = griddojo("solve", *arguments, "--json")
    assert status == 0, errors
    return [json.loads(line) for line in output.splitlines()]


def play(desk, path, game=None, **options):
    desk.app.show(launch._chosen_screen(desk.app, launch._checked_game(game, options, path), options, path))
    desk.send()


def test_the_readme_gives_the_reading_of_every_file():
    readme = (FIELD / "README.md").read_text("utf-8")
    assert [path.name for path in FIELD.iterdir() if path.name not in readme] == ["README.md"]


def test_a_renlib_library_is_named(griddojo):
    status, _, errors = griddojo("solve", "gomoku", "--file", FIELD / "renlib_line.lib")
    assert (status, "RenLib library" in errors, "SGF" in errors) == (2, True, True)


def test_a_numbered_list_is_solved_pasted_and_played_from(griddojo):
    text = '[Black "Ann"] 1. h8 h9 2. i8 i9 3. j8 j9 4. k8 g8'
    assert [result["moves"] for result in solved(griddojo, "gomoku", *text.split())] == ["l8"]
    records = [(FIELD / "c5_black_wins.txt").read_text("gbk"), (FIELD / "numbered_pairs.txt").read_text()]
    pasted = [Study.of_text(each, Gomoku(size=15)).tree.replay() for each in (f"{text} 1-0", *records)]
    assert [(len(each.moves), each.winner) for each in pasted] == [(8, 1), (9, 1), (9, 1)]
    Path("a.txt").write_text(text)
    arguments = ["Gomoku15-v0", "threat:1", "--env-arg", "boards=a.txt", "--episodes=1", "--replays", "out"]
    assert griddojo("evaluate", *arguments)[0] == 0
    assert np.count_nonzero(load_replay(next(Path("out").glob("*.json"))).final.board) == 9


@pytest.mark.parametrize(("name", "facts"), GOMOKU.items())
def test_a_gomoku_file_loads_and_is_solved(griddojo, name, facts):
    replay = load_replay(FIELD / name, **OPTIONS.get(name, {}))
    *_, end = replay.positions()
    assert tuple(np.count_nonzero(end.board == side) for side in (1, -1)) == facts["stones"]
    assert (replay.game.rule, replay.winner) == (facts.get("rule", "freestyle"), facts.get("winner"))
    found = {"players": replay.players, "to_play": end.position.to_play[0]}
    for key, moves in {"first": replay.moves[:1], "last": replay.moves[-1:]}.items():
        found[key] = key in facts and replay.game.format_moves(moves)
    assert all(found[key] == facts[key] for key in found.keys() & facts.keys())
    assert facts.get("note", "") in replay.note
    (result,) = solved(griddojo, "gomoku", "--file", FIELD / name, *flags(name))
    if replay.winner is None:
        assert result["to_play"] == {1: "black", -1: "white"}[found["to_play"]]
    else:
        assert (result["status"], result["winner"]) == ("over", {1: "black", -1: "white", 0: "draw"}[replay.winner])


@pytest.mark.parametrize(("name", "facts"), BOARDS.items())
def test_a_board_loads_and_is_solved(griddojo, name, facts):
    replay = load_replay(FIELD / name, **OPTIONS.get(name, {}))
    results = solved(griddojo, replay.game.name, "--file", FIELD / name, *flags(name))
    assert (replay.game.shape, [len(result["moves"]) for result in results]) == facts


@pytest.mark.slow
def test_every_file_is_recorded_and_opens_on_the_desktop(griddojo, desk):
    for name in [*GOMOKU, *BOARDS]:
        replay = load_replay(FIELD / name, **OPTIONS.get(name, {}))
        assert griddojo("record", "--replay", FIELD / name, *flags(name), "--out", "a.json")[0] == 0
        assert load_replay("a.json") == replay
        still = ["--out", "a.png", "--resolution", 100, "--numbers"]
        assert griddojo("record", "--replay", FIELD / name, *flags(name), *still)[0] == 0
        assert Image.open("a.png").width == 100
        play(desk, FIELD / name, **OPTIONS.get(name, {}))
        assert desk.screen.replay() == replay
        assert desk.front == ("StudyScreen" if name in GOMOKU else "ReplayScreen")


def test_the_other_goal_is_named(griddojo):
    path = FIELD / "puzzle_blank_first.txt"
    assert "--goal blank-first solves it" in griddojo("solve", "puzzle", "--file", path)[1]
    assert "--goal blank-first solves it" in griddojo("record", "--replay", path, "--out", "a.png")[2]
    assert "--goal blank-last solves it" in griddojo("solve", "puzzle", "1 2 3 4 / 5 6 0 7", "--goal", "blank-first")[1]
    output = griddojo(
        "evaluate", "Puzzle15-v0", "astar", "--boards", path, "--goal=blank-first", "--no-optimal", "--json"
    )
    assert json.loads(output[1])["mean_return"] == -1


def test_white_wins_the_foul_trap_by_vct(griddojo):
    (result,) = solved(griddojo, "gomoku", "--file", FIELD / "vct_foul_trap.txt", "--rule=renju", "--method=vct")
    assert (result["status"], result["moves"][:2]) == ("solved", "h8")


def test_an_analyst_sees_a_position_with_the_right_side_to_move(tmp_path):
    class Analyst:
        def act(self, observation, action_mask):
            raise AssertionError

        def analyse(self, observation, action_mask):
            seen.append((int(observation[0].sum()), bool(observation[3].all())))
            return Analysis(action_mask / action_mask.sum(), 0.5, ())

    seen = []
    record(replay=FIELD / "sgf_setup_white_to_move.sgf", out=tmp_path / "a.png", overlay=Analyst(), resolution=100)
    assert seen == [(3, True)]


def test_a_position_is_solved_for_either_side_at_any_move_with_rows_from_either_edge(griddojo):
    def line(*arguments):
        return solved(griddojo, "gomoku", *arguments)[0]["moves"]

    stones = "black: a1 b1 c1 d1 white: a3 b3 c3 d3"
    assert (line(stones), line(stones, "--to-play=white"), line(stones, "--rows-from=bottom")) == ("e1", "e3", "e1")
    Path("a.sgf").write_text("(;B[aa])(;AB[aa:da];B[ea])")
    chosen = ["--file=a.sgf", "--game=2", "--move=0"]
    assert (line(*chosen), line(*chosen, "--rows-from=bottom")) == ("e1", "e15")


def test_a_damaged_position_is_reported_and_the_others_are_solved(griddojo):
    for game, text in [("gomoku", "h8\nh8h8\ni9"), ("puzzle", "1 2 0 3\n1 1 0 3\n0 2 1 3")]:
        Path("a.txt").write_text(text)
        status, output, errors = griddojo("solve", game, "--file", "a.txt", "--json")
        assert (status, [json.loads(line).get("number") for line in output.splitlines()]) == (2, [None, 3])
        assert " 2, line 2: " in errors


def test_agents_are_evaluated_from_setup_stones_and_with_rows_from_the_bottom(griddojo):
    def first_replay(path, *more):
        folder = Path(f"replays of {Path(path).name}")
        arguments = ["Gomoku15-v0", "threat:1", "--boards", path, "--replays", folder, *more]
        assert griddojo("evaluate", *arguments)[0] == 0
        return load_replay(next(folder.glob("*.json")))

    replay = first_replay(FIELD / "sgf_setup_white_to_move.sgf")
    assert (replay.start["to_play"], np.count_nonzero(replay.start["board"]), replay.winner) == (-1, 6, -1)
    Path("a.txt").write_text("a1")
    assert first_replay("a.txt", "--rows-from=bottom").actions[0] == 210


def test_a_position_is_analysed_played_on_and_saved_on_the_desktop(open_desk):
    desk = open_desk()
    play(desk, FIELD / "sgf_setup_white_to_move.sgf")
    desk.key("a")
    desk.until(lambda: desk.flow.advice.analysis)
    assert desk.flow.advice.analysis.value > 0  # White has an open three
    desk.click(0)
    assert desk.flow.state.position.board[0, 0] == -1
    board = desk.flow.state.board
    desk.close()
    desk = open_desk()
    desk.press("history", "open")
    assert np.array_equal(desk.screen.replay().final.board, board)


def test_playing_on_from_a_record_adds_a_variation_and_keeps_its_moves_and_result(desk):
    for name in ("sgf_variations.sgf", "sgf_pass.sgf"):
        replay = load_replay(FIELD / name)
        play(desk, FIELD / name)
        desk.key("left")
        desk.click(0)
        studied = desk.screen.replay()
        assert (studied.moves, studied.winner, studied.comments) == (replay.moves, replay.winner, replay.comments)
        assert sorted(each.moves for each in studied.variations) == sorted(
            [(0,), *(v.moves for v in replay.variations)]
        )
