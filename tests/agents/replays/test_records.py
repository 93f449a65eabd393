"""Other programs' records: what survives a load and a save, and files of many games."""

import json
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.core.starts import read_starts
from griddojo.gomoku import Gomoku, parse_moves
from griddojo.gomoku.formats.rif import rif_entries
from griddojo_agents.replays import PASS, Replay, Variation, iter_replays, load_replay, load_replays
from helpers import DATA

FIELD, VERSION_2 = DATA / "field", DATA / "replays" / "gomoku-2.json"
FIVE = "h8 h9 i8 i9 j8 j9 k8 k9 l8"
DATABASE = f"""<?xml version="1.0" encoding="ENCODING"?>
<database><!-- &copy; <game id="0"> -->
<rules><rule id="1" name="RIF" category="1"><info>a > b</info></rule><rule id="7" name="Swap2" category="2"/></rules>
<players><player id="1" name="安度" surname="A &amp; B"/><player id="2" surname="Solo" /></players>
<tournaments><tournament id="3" name="Cup"/></tournaments>
<games>
<game id="11" rule="1" black="1" white="2" tournament="3" bresult="0"><move>a1 c15</move><info>time</info></game>
<game id="12" rule="1" bresult="1"><move>h8 h8</move></game>
<game id="13" rule="1" bresult="1"><move>h8</move><info>R & D</info></game>
<game id="14" rule="1" bresult="1"><move>h8
<game id="15" rule="7" bresult="0.5"><move>{FIVE[:5]}</move><info><![CDATA[<game>]]></info></game>
<game id="16" rule="1"/>
</games>
</database>
"""


def opened(path):
    """The games that open by their numbers, and the messages about the others."""
    faults = []
    return dict(iter_replays(path, on_error=faults.append)), [str(each).removeprefix(f"{path}, ") for each in faults]


def test_a_replay_of_version_2_opens_and_is_written_again_with_only_its_version_changed(tmp_path):
    replay = load_replay(VERSION_2)
    assert (replay.actions, replay.moves, replay.outcome) == ((23, 0), (PASS, 23, 0, 24), "White wins")
    assert [int(state.position.to_play[0]) for state in replay.states()] == [1, -1, 1]
    assert [np.count_nonzero(state.board) for state in replay.positions()] == [4, 4, 5, 6, 7]
    assert (replay.variation(2).moves, replay.variation(2).comments) == (
        (PASS, 24, PASS),
        {0: "White to move", 2: "better"},
    )
    newer = VERSION_2.read_text("utf-8").replace('"version": 2', '"version": 3')
    assert replay.save(tmp_path / "a.json").read_text("utf-8") == newer


@pytest.mark.parametrize("suffix", [".json", ".sgf"])
@pytest.mark.parametrize(
    "path", [*sorted(FIELD.glob("[sp]*.[sp][gs][fq]")), FIELD / "renjunet.rif"], ids=lambda p: p.name
)
def test_a_record_survives_a_save_and_a_load(path, suffix, tmp_path):
    replay = load_replay(path)
    again = load_replay(replay.save(tmp_path / f"a{suffix}"))
    assert again == replay or (suffix, replay.info) == (".sgf", {"id": "1"})
    assert again.moves == replay.moves


@st.composite
def trees(draw):
    """A 5x5 game from any setup, with passes, comments and variations of variations, too short for a five."""
    cells = iter(draw(st.permutations(range(25))))
    board = np.zeros(25, int)
    for colour in draw(st.lists(st.sampled_from([1, -1]), max_size=2)):
        board[next(cells)] = colour
    start = {"board": board.reshape(5, 5).tolist(), "to_play": draw(st.sampled_from([1, -1]))}
    lines = []
    for number in range(draw(st.integers(1, 5))):
        parent = draw(st.integers(0, max(0, number - 1)))
        first, count = (lines[parent].branch, len(lines[parent].moves)) if lines else (0, 0)
        branch = first + draw(st.integers(0, count))
        moves = tuple(PASS if draw(st.booleans()) else next(cells) for _ in range(draw(st.integers(0, 4 - branch))))
        texts = st.dictionaries(st.integers(branch, branch + len(moves)), st.text("ž ]\\\n(;:", min_size=1))
        lines.append(Variation(parent, branch, moves, draw(texts)))
    main, *variations = lines
    return Replay.of_moves(Gomoku(size=5), main.moves, start=start, comments=main.comments, variations=variations)


def all_lines(replay):
    lines = [replay, *map(replay.variation, range(1, len(replay.variations) + 1))]
    return sorted((line.moves, sorted(line.comments.items()), line.final.board.tolist()) for line in lines)


@settings(max_examples=40)
@given(trees())
def test_any_tree_survives_both_formats(tmp_path, replay):
    assert load_replay(replay.save(tmp_path / "a.json")) == replay
    assert all_lines(load_replay(replay.save(tmp_path / "a.sgf"))) == all_lines(replay)
    text = load_replay(replay.save(tmp_path / "a.txt"), size=5)
    assert np.array_equal(text.final.board, replay.final.board)
    assert text.final.position.to_play == replay.final.position.to_play


def test_variations_may_nest_deeper_than_python_recurses(file, tmp_path):
    depth = 1100
    text = "(;SZ[5]" + "".join(f"(;{'BW'[ply % 2]}[aa])(;{'BW'[ply % 2]}[]" for ply in range(depth)) + ")" * (depth + 1)
    replay = load_replay(file(text))
    assert replay.variations[-1] == Variation(depth - 1, depth - 1, (PASS,), {})
    assert load_replay(replay.save(tmp_path / "a.sgf")) == replay


def test_another_main_line_keeps_the_old_one_as_a_variation():
    replay = load_replay(FIELD / "sgf_variations.sgf")
    changed = replay.with_moves([replay.moves[0], 0])
    assert (changed.moves, changed.comments) == ((112, 0), {1: "centre"})
    assert (changed.variation(1).moves, changed.variation(1).comments) == (replay.moves, replay.comments)
    assert changed.variation(2) == replay.variation(1)
    assert replay.with_moves(replay.moves) == replay


def test_a_bad_variation_is_left_out_with_a_warning(file):
    with pytest.warns(UserWarning, match="left out") as caught:
        replay = load_replay(file("(;B[aa](;W[bb])(;W[cc](;B[aa](;W[dd])(;W[ee]))(;B[ff]))(;W[zz]C[lost]))"))
    assert [replay.variation(n).moves for n in (1, 2, 3)] == [(0, 32), (0,), (0, 32, 80)]
    assert (replay.moves, len(replay.variations), len(caught)) == ((0, 16), 3, 2)


@pytest.mark.parametrize(
    ("text", "black", "white", "to_play"),
    [
        ("(;SZ[9]AB[aa:bb]AW[ca];AE[ba]AW[da])", [0, 9, 10], [2, 3], -1),
        ("(;SZ[9]AW[aa][ba])", [], [0, 1], 1),
        ("(;SZ[9]PL[B]AB[aa];W[ba])", [0], [1], 1),
        ("(;SZ[9];W[ba];B[tt])", [], [1], -1),
        ("(;GM[1]SZ[9]RU[Gomoku];B[aa])", [0], [], -1),
    ],
)
def test_setup_stones(file, text, black, white, to_play):
    game = Gomoku(size=9)
    for position in (load_replay(file(text)).final.position, game.start(*read_starts(file(text), game), None)):
        assert [np.flatnonzero(position.board == side).tolist() for side in (1, -1)] == [black, white]
        assert position.to_play[0] == to_play


def test_boards_of_another_size_or_with_an_end_are_refused():
    with pytest.raises(InputError, match="It has size=15, and the env size=9"):
        read_starts(FIELD / "three_moves.pos", Gomoku(size=9))
    with pytest.raises(InputError, match="The game is over in this position"):
        read_starts(FIELD / "renjunet.rif", Gomoku(size=15))


def test_a_declared_encoding_is_believed_unless_the_file_was_saved_again(file):
    text = "(;CA[NAME]PB[石头]PW[表];B[hh])"
    for declared, saved in [("GB2312", "gbk"), ("UTF-8", "utf-16"), ("Latin-1", "utf-8-sig"), ("hex", "utf-8")]:
        assert load_replay(file(text.replace("NAME", declared), encoding=saved)).players == ("石头", "表")
    assert load_replay(file("(;PB[Élève]PW[Café])", encoding="latin-1")).players == ("Élève", "Café")
    assert load_replay(file("(;CA[Shift_JIS]PB[表]PW[x])", encoding="shift_jis")).players == ("表", "x")
    assert load_replay(file("(;CA[windows-1251]PB[Иван]PW[x])", encoding="cp1251")).players == ("Иван", "x")


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        ("(;FF[4];B[aa];W[aa])", "is on a stone"),
        ("(;FF[4];B[aa];W[bb]", "cut short"),
        ("(;FF[4];B[aa];W[b", "cut short"),
        ("(;FF[4];B[aa]C[cut", "cut short"),
        ("(;FF[4];B[aa]?(;W[bb])(;W[cc]))", "is not SGF"),
        ("(;FF[4];B[aa]);W[bb](;B[cc])(;B[dd]))", "outside any game"),
        (";FF[4];B[aa])", "outside any game"),
    ],
)
def test_a_damaged_game_is_reported_by_its_number_and_the_others_open(file, damaged, message):
    path = file(f"(;FF[4];B[ba])\n{damaged}\n(;FF[4]GM[4];B[ca])\n(;FF[4];B[da])")
    games, (fault,) = opened(path)
    assert {number: game.moves for number, game in games.items()} == {1: (1,), 3: (2,), 4: (3,)}
    assert fault.startswith("game 2, line 2: ")
    assert message in fault
    assert load_replay(path, 3) == games[3]
    with pytest.warns(UserWarning, match="game 2"):
        assert load_replays(path) == list(games.values())


@pytest.mark.parametrize("text", ["h8\nh8z\ni9", "1 2 3 4 5 6 7 0 8\n1 2 3 4 5 6 7 0 B\n1 2 3 4 5 6 0 7 8"])
def test_a_damaged_line_spoils_no_other(file, text):
    games, (fault,) = opened(file(text))
    assert (list(games), fault[:15]) == ([1, 3], "game 2, line 2:")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_renjunet_database(file, encoding):
    games, faults = opened(file(DATABASE.replace("ENCODING", encoding), encoding=encoding))
    first, info = games[1], {"id": "11", "event": "Cup"}
    assert (first.moves, first.players, first.outcome) == ((210, 2), ("安度 A & B", "Solo"), "White wins")
    assert (first.game.rule, first.note, first.info) == ("renju", "time", info)
    assert (games[5].game.rule, games[5].outcome, games[5].note, games[6].moves) == ("standard", "Draw", "<game>", ())
    assert [fault.partition(":")[0] for fault in faults] == ["game 2, line 8", "game 3, line 9", "game 4, line 10"]


@pytest.mark.parametrize("step", [1, 7, 50])
def test_a_database_reads_alike_wherever_its_parts_end(step):
    def read(chunks):
        for entry in rif_entries(iter(chunks), {}):
            with suppress(InputError):
                yield entry()

    data = DATABASE.replace("ENCODING", "utf-8").encode()
    assert list(read([data[:50], *(data[at : at + step] for at in range(50, len(data), step))])) == list(read([data]))


def test_a_database_that_is_cut_short_gives_the_games_before_the_cut(file):
    games, faults = opened(file(f"<database><games><game><move>{FIVE}</move></game>\n"))
    assert (games[1].outcome, faults) == (
        "Black wins",
        ["game 2: It ends before its list of games does. The file is cut short."],
    )


def test_a_database_expands_no_entity_and_reads_no_other_file(file):
    outside = file('<!ENTITY moves "h8">', "outside.dtd")
    body = "<database><games><game><move>&moves;</move></game></games></database>"
    with pytest.raises(InputError, match="declares an XML entity"):
        load_replay(file(f'<!DOCTYPE database [<!ENTITY moves "h8">]>{body}'))
    with pytest.raises(InputError, match="undefined entity"):
        load_replay(file(f'<!DOCTYPE database SYSTEM "{outside}">{body}'))


def test_a_database_beyond_the_limit_for_text_opens_in_flat_memory(file):
    game = f"<game><move>{FIVE}</move><info>{'remark ' * 1200}</info></game>\n"
    path = file(f"<database><games>\n{game * 2100}</games></database>")
    load_replay(path)
    tracemalloc.start()
    try:
        assert load_replay(path, 2100).outcome == "Black wins"
        assert tracemalloc.get_traced_memory()[1] < 2**21 < 2**24 < path.stat().st_size
    finally:
        tracemalloc.stop()


def test_pos_has_the_row_first_and_any_first_bytes(file, tmp_path):
    assert load_replay(file(bytes([2, 3, 4 * 15 + 1]), "a.pos")).moves == tuple(parse_moves("d1b5", 15))
    like_sgf = Replay.of_moves(Gomoku(size=15), [59, *range(60, 60 + 3 * 39, 3)])
    assert (path := like_sgf.save(tmp_path / "b.pos")).read_bytes().startswith(b"(;")
    assert load_replay(path) == like_sgf
    assert load_replay(file("h8i9\n", "text.pos")).moves == (112, 128)
    with pytest.raises(InputError, match="counts 3 moves, but only 1"):
        load_replay(file(bytes([3, 112]), "short.pos"))


def test_a_notation_refuses_what_it_cannot_hold(tmp_path):
    for name, suffix in [("sgf_pass.sgf", ".psq"), ("sgf_setup_order.sgf", ".pos"), ("old_gomocup.rec", ".pos")]:
        with pytest.raises(InputError, match=r"Save this game as \.sgf"):
            load_replay(FIELD / name).save(tmp_path / f"a{suffix}")


def test_a_collection_of_puzzles_as_lists_of_stones(file):
    puzzles = [
        {"stones": "A15B15C1", "side": 1},
        {},
        {"size": 6, "blackStones": "A10", "whiteStones": "F15", "side": 2},
    ]
    games, (fault,) = opened(file(json.dumps({"defaultSettings": {"rule": 0}, "puzzles": puzzles}), "a.json"))
    first, third = games[1].final.position, games[3].final.position
    assert (first.board[0, [0, 1, 212]].tolist(), first.to_play[0], games[1].game.rule) == ([1, -1, 1], 1, "freestyle")
    assert (third.board[0, [30, 5]].tolist(), third.to_play[0], fault[:7]) == ([1, -1], -1, "game 2:")


@pytest.mark.parametrize(
    ("text", "options", "name"),
    [
        ("1 2 0 3", {"game": "gomoku"}, "gomoku"),
        ("0 0 1 -1", {}, "gomoku"),
        ("1 2 0 3", {"game": "puzzle"}, "puzzle"),
        ("1 2 3 4 0 5", {"size": "2x3"}, "puzzle"),
        ("1 2 3\n4 0 5", {}, "puzzle"),
        ("R2 D", {}, "puzzle"),
        ("0,0, 1,1\n0,0, 2,2", {}, "gomoku"),
        ("1 1 2 2\n3 3 4 4", {}, "lianliankan"),
        ("1,2,3,4\n4,3,0,0\n2,1,5,5", {"empty": "0"}, "lianliankan"),
        ("猫 狗\n猫 狗", {}, "lianliankan"),
    ],
)
def test_whose_text_it_is(file, text, options, name):
    assert load_replay(file(text), **options).game.name == name


def test_numbers_that_two_games_can_read_are_refused(file):
    with pytest.raises(InputError, match=r"It can be read as Gomoku and as .*Name its game"):
        load_replay(file("1 2 0 3"))


PIECES = [*"();[]<>/\n", "(;", "B[aa]", "W[]", "AB[", "AE[aa]", "FF[4]", "C[x]", "<games>", "<game>", "</game>", "<!--"]


@given(st.sampled_from(["", "(;", "<database>", '{"puzzles": [']), st.lists(st.sampled_from(PIECES)) | st.binary())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_file_gives_games_or_our_error(file, start, rest):
    data = start.encode() + (rest if isinstance(rest, bytes) else "".join(rest).encode())
    for name in ("a", "a.pos", "a.rec"):
        with suppress(InputError):
            assert load_replays(file(data, name))
