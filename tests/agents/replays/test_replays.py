import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.gomoku import Gomoku, parse_moves, read_positions
from griddojo_agents import Replay, load_replay
from griddojo_agents.replays import load_replays
from helpers import DATA, make, pick

SAMPLES = DATA / "replays"
WIN = parse_moves("h8a1i8a2j8a3k8a4l8", 15)


def played(name, seed, **options):
    """A random game's replay, and the boards that the env went through."""
    env, rng, actions, over = make(name, **options), np.random.default_rng(seed), [], False
    _, info = env.reset(seed=seed)
    states = [env.get_state()]
    while not over:
        actions.append(pick(rng, info["action_mask"]))
        _, _, terminated, truncated, info = env.step(actions[-1])
        states.append(env.get_state())
        over = terminated or truncated
    return Replay.of(states[0], actions), [state.board.tolist() for state in states]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Lianliankan", {"rows": 6, "cols": 6, "kinds": 6, "gravity": "split-vertical"}),
        ("Lianliankan", {}),
        ("Puzzle8", {"image": "sunset"}),
        ("Gomoku9", {"opponent": None, "rule": "renju", "opening": 3}),
    ],
)
def test_a_saved_game_plays_again_exactly(name, options, tmp_path):
    replay, boards = played(name, 1, **options)
    loaded = load_replay(replay.save(tmp_path / "a b,棋.json"))
    assert [state.board.tolist() for state in loaded.states()] == boards
    assert (loaded.outcome, bool(loaded.reshuffles)) == (replay.outcome, name == "Lianliankan")


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("lianliankan", "solved at pair 8"), ("puzzle", "solved at move 6"), ("gomoku", "Black wins")],
)
def test_replays_of_the_first_release_still_open(name, outcome):
    assert load_replay(SAMPLES / f"{name}.json").outcome == outcome


def test_a_pair_is_one_move_and_a_reshuffle_is_none():
    replay = load_replay(SAMPLES / "lianliankan.json")
    tiles = [np.count_nonzero(state.board) for state in replay.positions()]
    assert len(replay.reshuffles) == 1
    assert [tiles[end] for end in replay.move_ends] == list(range(16, -1, -2))
    assert all(tiles[end - 1] > tiles[end] for end in replay.move_ends[1:])


@pytest.mark.parametrize("suffix", [".json", ".psq", ".sgf", ".txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_gomoku_notations_as_windows_saves_them(suffix, encoding, tmp_path):
    replay = Replay.of_moves(Gomoku(size=15, rule="renju"), WIN, players=["黑]\\ (;B[aa]", "白"])
    path = replay.save(tmp_path / f"a{suffix}")
    text = path.read_text("utf-8")
    path.write_text(text.replace("CA[UTF-8]", "CA[GBK]") if encoding == "gbk" else text, encoding, newline="\r\n")
    loaded = load_replay(path)
    assert (loaded.actions, loaded.winner) == (tuple(WIN), 1)
    assert suffix == ".txt" or loaded == replay


def test_columns_come_first_in_every_notation(tmp_path):
    for text in ("Piskvorky 15x15, 11:11, 0\n3,1,0\n2,5\n", "(;GM[4]SZ[15];B[ca];W[be])", "C1_b5", "-5,-7, -6,-3"):
        (tmp_path / "game").write_text(text)
        assert load_replay(tmp_path / "game").actions == (2, 4 * 15 + 1)


def test_sgf_gives_the_main_line_and_a_result_that_the_board_does_not_show(tmp_path):
    (path := tmp_path / "a.sgf").write_text("(;RE[W+R]AB[aa][bb]AW[cc]C[(\\]](;W[dd](;B[ee])(;B[ff]))(;W[gg]))(;SZ[9])")
    first, second = load_replays(path)
    assert (first.actions, first.outcome) == ((0, 32, 16, 48, 64), "White wins")
    assert (second, second.outcome) == (load_replay(path, 2), "unfinished")


def test_other_programs_records_and_openings(reference):
    games = reference.folder / "gomoku" / "games"
    for path in games.glob("*.psq"):
        assert load_replay(path).winner == (0 if "draw" in path.name else -1)
    assert [game.final.position.winner[0] for game in load_replays(games / "four_games.sgf")] == [1, -1, -1, 1]
    for path in (reference.folder / "gomoku" / "openings").iterdir():
        game = Gomoku(size=int(path.stem[-2:]), rule=path.stem.rpartition("_")[2][:-2])
        assert len(read_positions(path, game)) in (12, 60)
    offsets = read_positions(games.with_name("openings") / "gomocup_freestyle15.txt", Gomoku(size=15))
    assert load_replay(games / "four_games.sgf").actions[:3] == tuple(offsets[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("h8i9h8", "Move 3, h8, is on a stone"),
        ("h8a1i8a2j8a3k8a4l8a5", "Move 10, a5, comes after the end"),
        ("n/a,0, 1,1\n0,0, 1,1", "line 1: Expected moves such as h8i7, or pairs of offsets"),
        ("Games on 15x15\nh8h8", "line 2: Move 2, h8"),
        ("\ni9z3", "line 2: Move 2, z3, is off the board"),
        ("Piskvorky 15x15, 11:11, 0\n1,1,0\n16,2,0", "line 3: Move 2, 16,2,0, is off the board"),
        ("Piskvorky 15x15, 11:11, 0\n1,1,0\n2,x,0\n3,3,0", "line 3: Move 2 should be x,y"),
        ("Piskvorky 15x15, 11:11, 0\n1,1,0\n2,x,0\nfirst\nsecond\n-1", "Move 2 should be x,y"),
        ("Piskvorky 99x99, 11:11, 0\n", "from 5 to 25"),
        ("(;SZ[15];B[aa];B[bb])", r"Move 2, B\[bb\], is out of turn"),
        ("(;SZ[15];B[aa];W[a])", "Move 2, W.*not a point"),
        ("(;AB[aa:ab]AW[ab])", "AB and AW both set a stone up on"),
        ("(;RU[Caro];B[aa])", "is Caro.*--rule"),
        ("(;RU[4];B[hg];W[aa];B[hf];W[ac];B[gh];W[ae];B[fh];W[ag];B[hh];W[oo])", "Move 9, h8, is forbidden to Black"),
        ("(;GM[1];B[aa])", "another game, Go.*--rule"),
        ("(;GM[1]SZ[19]RU[Japanese];B[aa])", "another game, Go"),
        ("(;GM[3]SZ[15];B[aa])", "another game"),
        ("(;SZ[15];B[aa];W[b", "cut short"),
        ('{"format": "griddojo-replay", "version": 4, "new": 1}', "newer format version, 4.*Upgrade"),
        ('{"format": "griddojo-replay", "version": 1, "ga', "damaged or cut short"),
        ('{"a": ' + "[" * 100_000, "no replay file"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_record_names_its_fault(text, message, tmp_path):
    (path := tmp_path / "game.txt").write_text(text)
    with pytest.raises(InputError, match=f"game.txt.*{message}"):
        load_replay(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": [16, 99]}, "Move 2 must be a whole number from 0 to 16"),
        ({"actions": [16, 16]}, "Move 2, action 16, is illegal"),
        ({"reshuffles": {}}, "Move 1 is a reshuffle"),
        ({"reshuffles": {"1": [[1] * 4] * 4}}, "other tiles"),
        ({"options": {"opponent": "python:os:abort"}}, "Unknown option 'opponent'"),
        ({"passes": [1]}, "Move 1 is a pass, which Lianliankan does not have"),
        ({"foul": 0}, "Move 18, action 0, comes after the end"),
        ({"comments": {"99": "late"}}, "The move of a comment must be"),
        ({"variations": [{"parent": 0, "branch": 0, "moves": []}]}, "Only a game of two sides"),
        ({"options": {"rows": 10**6}}, "rows must be"),
    ],
)
def test_a_tampered_replay_is_refused(change, message, tmp_path):
    (path := tmp_path / "a.json").write_text(
        json.dumps(json.loads((SAMPLES / "lianliankan.json").read_text()) | change)
    )
    with pytest.raises(InputError, match=message):
        load_replay(path)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["board", "moves", "1", "to_play"]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=300)
@given(name=st.sampled_from(["lianliankan", "puzzle", "gomoku", "gomoku-2"]), value=VALUES, data=st.data())
def test_any_value_in_a_replay_gives_a_replay_or_our_error(name, value, data, tmp_path):
    stored = json.loads((SAMPLES / f"{name}.json").read_text())
    tables = [stored, stored["options"], stored.setdefault("start", {"moves": []}), *stored.get("variations", [])]
    table = data.draw(st.sampled_from(tables))
    table[data.draw(st.sampled_from(sorted(table)))] = value
    (path := tmp_path / "a.json").write_text(json.dumps(stored))
    with suppress(InputError):
        load_replay(path)
