import itertools
from contextlib import suppress

import pytest

from griddojo import InputError
from griddojo.files.records import Record
from griddojo.gomoku.formats.sgf import format_sgf, sgf_entries
from griddojo.gomoku.formats.sgf_editing import SgfFile
from griddojo.gomoku.formats.sgf_syntax import decode_sgf
from helpers import DATA

FIELD = DATA / "field"


def games(data):
    return [entry() for entry in sgf_entries(decode_sgf(data), {})]


def test_moves_without_semicolons_keep_their_order_and_their_comments():
    (game,) = games((FIELD / "sgf_no_semicolons.sgf").read_bytes())
    assert (game.moves, game.options["rule"], game.winner) == ((112, 113, 96, 128, 98, 97), "renju", -1)
    (game,) = games(b"(;SZ[9];B[aa]C[one]W[ba]C[two](B[ca]W[da]B[ea])(B[fa]))")
    assert (game.moves, game.comments, game.variations[0].moves) == ((0, 1, 2, 3, 4), {1: "one", 2: "two"}, (5,))


@pytest.mark.parametrize(
    ("sgf", "moves", "row"),
    [
        (b"AB[aa](;W[ba])(;AE[aa]AB[ca]AW[da];B[ea])", (1,), [0, 0, 1, -1]),
        (b"AB[aa](;W[ba])(;AB[ba][ca]AW[da];W[ea])", (1,), [1, 1, 1, -1]),
        (b"RE[B+];B[aa];W[tt];B[ba];W[ca](;B[da])(;AE[ba];W[ea])", (0, -1, 1, 2, 3), [1, 0, -1, 0]),
    ],
)
def test_a_variation_that_sets_up_another_position_is_a_game_of_its_own(sgf, moves, row):
    first, second = games(b"(;SZ[9]" + sgf + b")")
    assert (first.moves, first.variations, first.omissions) == (moves, (), ())
    assert (second.start["board"][0][:4], second.moves, second.winner) == (row, (4,), None)


def test_problems_under_one_root_are_games_of_their_own():
    found = games(b"(;SZ[9](;C[easy](;AB[aa](;W[ba])(;W[ca]))(;AW[da];B[ea]))(;B[fa]))(;SZ[9](;B[aa])(;B[ba]))")
    assert [(game.moves, len(game.variations)) for game in found] == [((1,), 1), ((4,), 0), ((5,), 0), ((0,), 1)]
    assert (found[1].start["board"][0][:4], found[1].comments) == ([0, 0, 0, -1], {0: "easy"})


def test_a_comment_in_gbk_costs_no_move():
    (game,) = games((FIELD / "sgf_gbk_comment.sgf").read_bytes())
    assert (game.moves, game.comments) == ((112, 97), {1: "陳誠"})


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Pöö", "cp1252"),
        ("甲", "gbk"),
        ("créé", "cp1252"),
        ("黑棋必勝", "gbk"),
        ("好棋", "gbk"),
        ("Café", "cp1252"),
        ("Tõnu “1”", "cp1252"),
    ],
)
def test_an_undeclared_encoding_is_found(text, encoding):
    (game,) = games(f"(;FF[4]GM[4]SZ[15];B[hh]C[{text}];W[hg])".encode(encoding))
    assert (game.moves, game.comments) == ((112, 97), {1: text})


@pytest.mark.parametrize(
    "data",
    [
        b"(;B[hh]C[in C:\\];W[hg])",
        "(;CA[Latin-1]PB[許]PW[x];B[hh])".encode("big5"),
        "(;CA[gb2312];B[hh]C[好];W[hg])".encode(),  # as an editor saves it again
    ],
)
def test_a_value_that_has_swallowed_the_next_is_refused(data):
    with pytest.raises(InputError, match="runs on into what follows"):
        games(data)


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [("gbk", "淺運誠錯甲"), ("big5", "許功蓋也好"), ("cp932", "表ソ十評"), ("cp1251", "Яйн"), ("cp1252", "éß")],
)
def test_an_encoding_that_is_not_found_never_costs_a_move(encoding, letters):
    for text in map("".join, itertools.product(letters, ["", *letters], ["", *letters])):
        with suppress(InputError):
            assert games(f"(;FF[4];B[hh]C[{text}];W[hg])".encode(encoding))[0].moves == (112, 97)


@pytest.mark.parametrize(
    ("facts", "rule", "winner"),
    [
        ("RU[Soosõrv-8]RE[1-0]", "renju", 1),
        ("RU[禁手]RE[白中盘胜]", "renju", -1),
        ("RU[無禁手]RE[和棋]", "freestyle", 0),
        ("RU[1]RE[W+Time 1:00]", "standard", -1),
        ("RE[Void]", "freestyle", None),
    ],
)
def test_the_rule_and_the_result_as_people_type_them(facts, rule, winner):
    (game,) = games(f"(;CA[UTF-8]{facts};B[hh])".encode())
    assert (game.options["rule"], game.winner) == (rule, winner)


def test_each_game_is_read_in_the_encoding_that_it_declares():
    parts = [("ISO-8859-1", "Élève", "latin-1"), ("UTF-8", "Иван", "utf-8"), ("gb2312", "陳誠", "gbk")]
    data = b"".join(f"(;FF[4]CA[{name}]PB[{black}];B[hh])\n".encode(codec) for name, black, codec in parts)
    assert [game.players[0] for game in games(data)] == ["Élève", "Иван", "陳誠"]
    changed = SgfFile(data).with_game("(;PB[Zoë])", 1)
    assert [game.players[0] for game in games(changed)] == ["Zoë", "Иван", "陳誠"]


def test_a_file_that_is_not_in_its_declared_encoding_is_refused():
    with pytest.raises(InputError, match=r"Line 2 is not text in utf-8, which the file declares"):
        games("(;CA[UTF-8]\nPB[陳誠];B[hh])".encode("gbk"))
    with pytest.raises(InputError, match=r"Line 3 is not text in utf-8"):
        games("(;CA[GBK])\n(;CA[UTF-8]\nPB[陳誠];B[hh])".encode("gbk"))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("a\0b", "a b"),
        ("\x1b[2J\x1a", "\x1b[2J\x1a"),
        ("a\r\nb\rc", "a\nb\nc"),
        ("x];W[hg", "x];W[hg"),
        ("\\\n", "\\\n"),
    ],
)
def test_any_comment_or_name_is_written_so_that_it_reads(text, read):
    record = Record({"size": 15, "rule": "freestyle"}, (112,), (text, "x"), note=text, comments={1: text})
    (game,) = games(format_sgf(record).encode())
    assert (game.moves, game.players[0], game.note, game.comments) == ((112,), read, read, {1: read})


def test_a_nul_that_an_earlier_release_wrote_is_read_but_a_hole_in_the_file_is_not():
    assert games(b"(;FF[4]CA[UTF-8];B[hh]C[a\0b])")[0].comments == {1: "a b"}
    with pytest.raises(InputError, match="is not text"):
        games(b"(;FF[4]CA[UTF-8];B[hh]" + b"\0" * 512 + b";W[aa])")
