"""Numbered lists, contest records, Piskvork's and Yixin's files, archives, and files of other kinds."""

import gzip
import io
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from griddojo import InputError
from griddojo.core.starts import read_starts
from griddojo.files import records
from griddojo.gomoku import Gomoku, format_moves, parse_moves, read_positions
from griddojo.gomoku.formats.positions import text_entries
from griddojo_agents.replays import PASS, Replay, iter_replays, load_replay, load_replays
from helpers import DATA

FIELD = DATA / "field"
THREE = (112, 127, 128)
#: Black's eleventh move makes six, and White's sixteenth makes five.
OVERLINE = parse_moves("c8 a1 d8 c1 e8 e1 g8 a12 h8 b12 f8 c12 o15 d12 m2 e12", 15)
DOUBLE_THREE = parse_moves("f8 a1 g8 a3 h6 a5 h7 a7 h8", 15)


def psq(moves, ending):
    return "Piskvorky 15x15, 11:11, 0\n" + "".join(f"{m % 15 + 1},{m // 15 + 1},25\n" for m in moves) + ending


def rec(moves, ending=""):
    return "Alpha\nBeta\n" + "".join(f"{m % 15},{m // 15},25\n" for m in moves) + ending


def sav(moves, second=15):
    return f"15\n{second}\n{len(moves)}\n" + "".join(f"{m // 15} {m % 15}\n" for m in moves)


def contest(moves, result):
    points = (f";{'BW'[ply % 2]}({'ABCDEFGHIJKLMNO'[m % 15]},{15 - m // 15})" for ply, m in enumerate(moves))
    return f"{{[C5][甲队][乙队][{result}][2020.01.02 09:00 某地][某赛]{''.join(points)}}}"


@pytest.mark.parametrize(
    "text",
    [
        "1. h8 h9 2. i9",
        "1.H8 H9\r\n2.I9\r\n",
        "1. h8 2. h9 3. i9",
        "1) h8, h9; 3) i9",
        "(1) h8 (2) h9 (3) i9",
        "1. h8 1... h9 2. i9 *",
        "1. h8! h9?\n2.\ni9 $1",
        "1. h8-h9 2. i9",
        "1 - h8\n2 - h9\n3 - i9",
        "1、黑H8　2、白H9　3、黑I9",
        "1. Black: h8\n2. White: h9\n3. Black: i9",
        "Move,Black,White\n1,h8,h9\n2,i9,\n",
        "Game 1, on 15x15\n\n```\n1. h8 h9  # the usual\n\n2. i9\n```",
        "Moves: 1. h8 h9 2. i9",
        '[Event "Cup #2"] [Result "*"] 1. h8 h9 2. i9',
        '[White "a"]\n[Black "b"]\nh8 h9\ni9',
    ],
)
def test_a_numbered_list_is_one_game_as_a_file_and_as_an_argument(file, text):
    game, path = Gomoku(size=15), file(text)
    assert [(each.moves, each.winner) for each in load_replays(path)] == [(THREE, None)]
    assert [parse_moves(text, 15)] == read_positions(path, game) == [list(THREE)]
    assert read_starts(path, game) == read_starts([text], game) == [{"moves": list(THREE)}]


@pytest.mark.parametrize(
    ("result", "winner"),
    [
        ("1-0", 1),
        ("0–1", -1),
        ("1/2-1/2", 0),
        ("½-½", 0),
        ("White resigns", 1),
        ("White wins on time.", -1),
        ("黑胜", 1),
    ],
)
def test_a_result_stands_after_the_moves_or_in_a_tag(file, result, winner):
    moves = "1. h8 h9 2. i9"
    for text in (f"{moves} {result}", f"{moves}\nResult: {result}", f'[Result "{result}"]\n{moves}'):
        assert [(each.moves, each.winner) for each in load_replays(file(text))] == [(THREE, winner)]


@pytest.mark.parametrize("text", ["1. h8 h9 2. i9 resigns", "1. h8 h9 2. i9\nWhite lost after 3 moves", "h8h9i9 1-0"])
def test_a_result_may_be_written_loosely(file, text):
    assert [(each.moves, each.winner) for each in load_replays(file(text))] == [(THREE, 1)]


def test_tags_and_comments_are_kept(file):
    tags = '[Black "A \\"B\\" #1"]\n[White "乙"]\n[Event "Cup"]\n[Date "????.??.??"]\n[Size "9"]\n[Rule "Renju"]\n'
    replay = load_replay(file(tags + "\n1. e5 {the\ncentre} a1 2. pass 0-1"))
    assert (replay.players, replay.info, replay.comments) == (('A "B" #1', "乙"), {"event": "Cup"}, {1: "the\ncentre"})
    assert (replay.game.size, replay.game.rule, replay.moves, replay.winner) == (9, "renju", (40, 0, PASS), -1)
    assert load_replay(file("Black: Ann\nWhite: Bo\n1. h8")).players == ("Ann", "Bo")
    for read in (lambda text: parse_moves(text, 15), lambda text: read_starts(file(text), Gomoku(size=15))):
        with pytest.raises(InputError, match="The game is on 9x9, and the board is 15x15"):
            read('Title\n[Size "9"]\n1. e5')


@pytest.mark.parametrize(
    "text",
    [
        "1. h8 h9 2. i9\n1. a1 a2 2. a3",
        "h8h9i9\n1. a1 a2\n2. a3",
        "1. h8h9i9\n2. a1 a2 a3",
        '[Black "a"]\n1. h8 h9 2. i9 *\n\n[Black "b"]\n1. a1 a2 2. a3 *',
    ],
)
def test_a_text_may_hold_several_numbered_games(file, text):
    assert [each.moves for each in load_replays(file(text))] == [THREE, (0, 15, 30)]
    with pytest.raises(InputError, match="holds 2 games"):
        parse_moves(text, 15)


@pytest.mark.parametrize(
    ("moves", "players", "winner"),
    [("white 3. -- d10 4. e9", ("a", "b"), 1), ("black 3. d10 e9", ("b", "a"), -1)],
)
def test_playok_names_the_seats_and_counts_rows_from_the_bottom(file, moves, players, winner):
    replay = load_replay(file(f'[Black "a"]\n[White "b"]\n[GameType "61,15"]\n\n1. d11 e13 2. e14 {moves} 1-0'))
    assert format_moves(replay.moves, 15, rows_from="bottom") == "d11e13e14d10e9"
    assert (replay.players, replay.winner, replay.game.rule) == (players, winner, "standard")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1. h8 h9\n2. i9\n3. j9 k9", "line 3: The number 3 follows 3 moves"),
        ("1. h8 h9\n2. i9 j9 k9", "line 2: The last number has 3 moves"),
        ("1. h8 2. i9 j9", "The last number has 2 moves"),
        ("5. h8 h9", "The number 5 follows 0 moves"),
        ("1. h8 h9\n2. i9 z9", "line 2: Move 4, z9, is off the board"),
        ("1. h8 h9\n2. hB", "line 2: 'hB' is no move"),
        ("1. h8 h9 (1... g7) 2. i9", "The number 1 follows 2 moves"),
        ("1. black h8 2. black h9", "Move 2, h9, is out of turn"),
        ('[Result "1-0"]\n1. h8 0-1', "two different results"),
        (contest(THREE, "")[:-1], "cut short"),
        (contest(THREE, "").replace("W(", "B("), "Move 2, H7, is out of turn"),
        (contest(THREE, "").replace("W(H", "W(8"), r"Move 2 should be as in B\(H,8\)"),
    ],
)
def test_a_slip_in_a_scoresheet_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        load_replay(file(text))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("result", "winner"), [("先手胜", 1), ("后手胜", -1), ("平局", 0), ("未知结果", None)])
def test_a_contest_record(file, encoding, result, winner):
    replay = load_replay(file(contest(THREE, result), encoding=encoding))
    assert (replay.moves, replay.players, replay.winner) == (THREE, ("甲队", "乙队"), winner)
    assert replay.info == {"event": "某赛", "date": "2020.01.02 09:00", "place": "某地"}


def test_contest_records_as_their_programs_vary_them(file):
    texts = [
        "{[C5][先手参赛队 B][后手参赛队 W]平局[2021 沈阳][2021 CCGC];B(H,8);W(H,7)MARK[-1];\nB(I,7);}",
        "{[C5][a][b][ ][2020-1-2 9:0][];b(h, 8);w(h,7);b(i,7)}",
        "{C5;[2017.07.29 14:00 重庆];B(H,8);W(H,7);B(I,7)}",
        "｛［C5］［甲］［乙］［后手胜］；B（H，8）；W（H，7）；B（I，7）｝",
    ]
    games = load_replays(file("\n".join(texts)))
    assert [(each.moves, each.winner) for each in games] == [(THREE, each) for each in (0, None, None, -1)]


@pytest.mark.parametrize(("result", "rule", "winner"), [("后手胜", "renju", -1), ("先手胜", "freestyle", 1)])
def test_a_contests_overline_is_a_foul_unless_it_won(file, result, rule, winner):
    replay = load_replay(file(contest(OVERLINE[:11], result)))
    assert (replay.game.rule, replay.winner) == (rule, winner)


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (lambda moves: psq(moves, "a.exe\nb.exe\n0\n"), "a.psq"),
        (rec, "a.rec"),
        (sav, "a.sav"),
        (lambda moves: bytes([len(moves), *moves]), "a.pos"),
        (lambda moves: format_moves(moves, 15), "a.txt"),
    ],
)
def test_play_after_an_overline_shows_the_standard_rule(file, write, name):
    for moves, rule, winner in [(OVERLINE, "standard", -1), (OVERLINE[:11], "freestyle", 1)]:
        replay = load_replay(file(write(moves), name), size=15)
        assert (list(replay.moves), replay.game.rule, replay.winner) == (moves, rule, winner)
    with pytest.raises(InputError, match="Move 12, c12, comes after the end"):
        load_replay(file(write(OVERLINE), name), size=15, rule="freestyle")


@pytest.mark.parametrize(
    ("text", "name", "winner", "note"),
    [
        (psq(THREE, "a.exe\nb.exe\n15\n"), "a.psq", 1, "White lost on time."),
        (psq(THREE[:2], "a.exe\nb.exe\n15\n"), "a.psq", -1, "Black lost on time."),
        (psq(THREE, "a.exe\nb.exe\n-2\n"), "a.psq", 1, "White lost by an error."),
        (rec(THREE, "15\n"), "a.rec", 1, "White lost on time."),
        (psq(THREE, "a.zip\nb.zip\n-1\n"), "0_10_11_2.psq", 1, "White, to move, is taken to have forfeited"),
        (psq(THREE, "a.zip\nb.zip\n-1\n"), "0_10_11_0.psq", 0, "a draw"),
        (psq(DOUBLE_THREE, "a.exe\nb.exe\n0\n"), "a.psq", -1, "Move 9, h8, is forbidden"),
        (psq(DOUBLE_THREE, "-1\n"), "a.psq", None, ""),
        (psq(THREE, "a.exe\nb.exe\n0\n"), "a.psq", None, ""),
    ],
)
def test_piskvorks_codes_tell_who_lost(file, text, name, winner, note):
    replay = load_replay(file(text, name))
    assert (replay.winner, note in replay.note) == (winner, True)


@pytest.mark.parametrize(
    ("name", "black"),
    [("0102AlBe01.rec", "Alpha"), ("0102AlBe10.REC", "Beta"), ("0102AlBe02 (1).rec", "Beta"), ("game02.rec", "Alpha")],
)
def test_the_name_of_a_rec_says_who_started(file, name, black):
    assert load_replay(file(rec(THREE), name)).players[0] == black


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_names_are_read_without_what_a_spreadsheet_adds(file, encoding):
    for text, name in [
        (psq(THREE, '"José",,\nBeta,,\n-1,,'), "a.psq"),
        (rec(THREE).replace("Alpha", "José;;"), "a.rec"),
    ]:
        assert load_replay(file(text, name, encoding)).players == ("José", "Beta")


@pytest.mark.parametrize("cell", ["about 7", "#DIV/0!"])
def test_a_damaged_first_move_of_a_rec_is_not_taken_for_a_name(file, cell):
    with pytest.raises(InputError, match="line 3: Move 1 should be"):
        load_replay(file(rec(THREE).replace("7,7,", f"{cell},7,"), "a.rec"))


@pytest.mark.parametrize("winner", [None, 0, 1, -1])
def test_our_own_psq_keeps_its_result(winner, tmp_path):
    replay = Replay.of_moves(Gomoku(size=9), [0, 1], winner=winner)
    assert load_replay(replay.save(tmp_path / "a.psq")).winner == winner


def test_an_untimed_psq_with_the_result_0_is_a_game_in_progress(file):
    assert load_replay(file("Piskvorky 9x9, 11:11, 0\n1,1,0\nBlack\nWhite\n-1\n0,Freestyle9\n")).winner is None


def test_a_sav_has_the_row_first_and_once_had_a_rule(file):
    assert load_replay(file("9\n9\n2\n0 3\n4 1\n", "renamed")).moves == tuple(parse_moves("d1b5", 9))
    assert [load_replay(file(sav(THREE, code), "a.sav")).game.rule for code in (1, 2)] == ["standard", "renju"]
    for text, message in [(sav(THREE)[:-4], "counts 3 moves"), (sav(THREE, 19), "19x15"), ("1\nlevel=3", "Yixin")]:
        with pytest.raises(InputError, match=message):
            load_replay(file(text, "a.sav"))


@pytest.mark.parametrize("name", ["renjunet.rif", "0102AlBe02.rec", "sgf_pass.sgf", "c5_black_wins.txt"])
def test_a_gzipped_file_reads_as_it_does_unpacked(file, name):
    packed = gzip.compress((FIELD / name).read_bytes())
    assert load_replay(file(packed, f"{name}.gz")) == load_replay(file(packed, name)) == load_replay(FIELD / name)


def test_a_gzipped_database_that_is_cut_or_too_large_gives_the_games_before_that(file, monkeypatch):
    games = "".join(f'<game id="{n}"><move>h8</move><info>{"x" * 9999}</info></game>' for n in range(40))
    packed, faults = gzip.compress(f"<database><games>{games}</games></database>".encode()), []
    assert 10 < len(list(iter_replays(file(packed[:-50]), on_error=faults.append))) < 40
    monkeypatch.setattr(records, "MAX_UNPACKED_BYTES", 2**17)
    assert len(list(iter_replays(file(packed), on_error=faults.append))) == 13
    assert ["damaged or cut short" in str(faults[0]), "unpacks to more than" in str(faults[1])] == [True, True]
    with pytest.raises(InputError, match=r"games: It is a gzip archive that is damaged"):
        load_replay(file(packed[:30]))


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "(;B[hh])")
    return data.getvalue()


def picture(kind):
    Image.new("RGB", (4, 4)).save(data := io.BytesIO(), kind)
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        ((FIELD / "renlib_line.lib").read_bytes(), "a.pos", "RenLib library"),
        (b"x\0h\0i@", "old.lib", "RenLib library"),
        (b"\x04\x22\x4d\x18\x40", "rapfi", "Rapfi's databases"),
        (b"\x01\0\0\0\x03\0", "yixin.db", "Yixin's"),
        (b"h8", "a.wzq", "Basecity"),
        (b"Cup=[a,b,+,8879,,-,]", "a.bdt", "ShowRenju"),
        (zipped("a.sgf"), "a.sgf", "ZIP archive"),
        (zipped("[Content_Types].xml"), "a.xlsx", "office document"),
        (gzip.compress(tarfile.TarInfo("a.sgf").tobuf()), "a.tar.gz", "tar archive"),
        *((picture(kind), "a.txt", "picture") for kind in ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")),
        (b"%PDF-1.4\nh8i9", "a.pdf", "PDF"),
        (b"<!DOCTYPE html>\n<p>Log in</p>", "a.rif", "web page"),
        (b"1. e4 e5 2. Nf3 Nc6", "a.txt", "chess"),
        (b'[White "a"]\n[Black "b"]\n\n1. d4 d5 1-0', "a.pgn", "chess"),
        (b'[Black "a"]\n[Result "33-31"]\n1. F5 D6', "a.pgn", "Othello"),
        (b'[Event "a"]\n1. 32-28 17-22', "a.pdn", "draughts"),
        (b'[Game "Pente"]\n1. K10 L9', "a.pgn", "Pente"),
        (b"{[C6][a][b][][][];B(J,10);W(I,11);W(I,9)}", "a.txt", "Connect6"),
        (b"(;GM[2]SZ[8];B[fe])", "a.sgf", "another game"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(file, content, name, kind):
    for read in (load_replay, lambda path: read_starts(path, Gomoku(size=15))):
        with pytest.raises(InputError, match=kind):
            read(file(content, name))


PIECES = [*'.(){}[]";\n ', "1", "2.", "h8", "--", "white", "1-0", '[Size "9"]', "{[C5]", "[a]", "B(H,8)", "Title"]


@given(st.sampled_from(["1. h8 ", '[Black "a"]', "{[C5][a][b][]"]), st.lists(st.sampled_from(PIECES)))
def test_any_scoresheet_gives_games_or_our_error(start, rest):
    for entry in text_entries(start + "".join(rest), {}):
        with suppress(InputError):
            assert all(PASS <= move < 225 for move in entry().moves)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("Size: 19\nRule: Renju\n1. h8 h9 2. i9\n1 - 0", (19, "renju", (), 1)),
        ('[Rule "Taraguchi-10"]\n1. h8 h9 2. i9\nWhite loses on time', (15, "renju", (), 1)),
        ("黑方: 张三\n白方: 李四\n规则: 有禁手\n1. h8 h9 2. i9\n黑方认输", (15, "renju", ("张三", "李四"), -1)),
        ("黑1 H8\n白2 H9\n黑3 I9", (15, "freestyle", (), None)),
        ("{[C5][甲][乙][後手獲勝][2017][x];B(H,8);W(H,9);B(I,9)}", (15, "renju", ("甲", "乙"), -1)),
    ],
)
def test_a_scoresheets_headings_and_its_result_are_not_passed_over(tmp_path, text, facts):
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    game = load_replay(path)
    assert (len(game.moves), game.game.size, game.game.rule, game.players, game.winner) == (3, *facts)


def test_the_heading_of_a_mistyped_board_is_no_move_of_gomoku(tmp_path):
    (path := tmp_path / "a.txt").write_text("3 3\n1 2 3\n4 5 6\n7 7 0\n")
    with pytest.raises(InputError, match="name its game"):
        load_replay(path)
