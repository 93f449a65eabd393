"""Boards, positions and records as people save them: read alike, or refused with their file, line and cause."""

import json
import re
import tomllib
from contextlib import suppress

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.files.records import Record
from griddojo.files.text import decode, read_text
from griddojo.gomoku import Gomoku
from griddojo.gomoku import notation as gomoku
from griddojo.gomoku.formats.positions import parse_starts
from griddojo.gomoku.formats.psq import format_psq, parse_psq, parse_rec
from griddojo.gomoku.formats.sgf import format_sgf, sgf_entries
from griddojo.lianliankan import notation as lianliankan
from griddojo.puzzle import notation as puzzle

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gbk"]
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
TITLES = [
    "My boards",
    "连连看",
    "15 puzzle",
    "15数码",
    "Level 1",
    "Korf 100 (1985)",
    "棋盘 8x8",
    "== Set 2 ==",
]
HEADER = "Piskvorky 9x9, 11:11, 0\n"


def parse_sgf(text):
    return [entry() for entry in sgf_entries(text, {})]


def stones(text):
    """Of each position on 9x9: Black's cells, White's, and the side to move."""
    starts = [Gomoku(size=9).start(start, None) for _, start in parse_starts(text, {"size": 9})]
    return [(*(np.flatnonzero(each.board == side).tolist() for side in (1, -1)), each.to_play[0]) for each in starts]


PARSERS = {
    "puzzle": lambda text: [board.tolist() for _, board in puzzle.parse_boards(text)],
    "tiles": lambda text: lianliankan.parse_board(text).tolist(),
    "pairs of rows": lambda text: [board.tolist() for _, board in lianliankan.parse_boards(text, 2)],
    "gomoku": lambda text: [moves for _, moves in gomoku.parse_positions(text, 15)],
    "stones": stones,
    "psq": lambda text: parse_psq(text, {}).moves,
    "rec": lambda text: parse_rec(text, {"size": 9}).moves,
    "sgf": lambda text: [(record.options["size"], *record.moves) for record in parse_sgf(text)],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text", ["h8", "一　一\n", "連連看\n1 1", "猫 狗\n猫 狗\n", "１２３４５６７０８\n", "联通 # 一\n"]
)
def test_every_encoding_gives_the_same_text(text, encoding):
    for end in ("\n", "\r\n", "\r", "\r\r\n"):
        assert decode(text.replace("\n", end).encode(encoding)) == text


@pytest.mark.parametrize("names", ["東雞", "萬筒條發", "龍鳳龜", "貓魚鳥豬馬"])
def test_traditional_characters_in_gbk(names):
    text = (" ".join(names) + "\n") * 2
    assert decode(text.encode("gbk")) == text


@pytest.mark.parametrize(("text", "encoding"), [("(;PB[Élève]PW[Café])", "cp1252"), ("(;C[陳誠];W[hg])", "gbk")])
def test_a_format_may_add_a_candidate(text, encoding):
    assert decode(text.encode(encoding), also=["cp1252"]) == text


def test_a_declared_encoding_is_believed():
    assert decode("石头".encode("gbk"), "gbk") == "石头"  # these bytes are also UTF-8


def test_the_end_mark_of_dos_is_text():
    assert decode(b"h8\r\n\x1a") == "h8\n\x1a"


@pytest.mark.parametrize("text", ["café", "α β ϵ", "да", "20°", "Şişli", "żółć", "Ağa", "ľ 棋", "ž", "PB[ž]"])
def test_utf_8_that_is_also_gbk_stays_utf_8(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("h8\n棋".encode("utf-8-sig")[:-1], 2),
        ("h8\ni9\n".encode("utf-16")[:-1], 2),
        ("h8\n# café\n".encode("cp1252"), 2),
        ("h8".encode("utf-16-le"), 1),
        ("h8".encode("utf-32"), 1),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", 1),
        (b"h8\ni9\n\xff\xff", 3),
    ],
)
def test_what_is_no_text_is_refused(data, line, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.txt, line {line} is not text"):
        read_text(path)


@given(
    st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(['<meta charset="gbk">ž', "# coding: gbk ž"])
)
def test_json_and_toml_that_we_wrote_read_back_exactly(name):
    assert json.loads(decode(json.dumps({"name": name}, ensure_ascii=False).encode())) == {"name": name}
    assert tomllib.loads(decode(tomli_w.dumps({"name": name}).encode())) == {"name": name}


@given(st.binary())
def test_any_bytes_give_text_or_our_error(data):
    with suppress(InputError):
        assert not set(decode(data)) & set("\0\r")


@st.composite
def saved(draw, rows):
    """These rows of cells, in any mixture of the habits of people and spreadsheets, after a trip through bytes."""
    separator = draw(st.sampled_from([" ", "   ", "\t", ",", ", ", ";", "; ", "、"]))
    quote, margin = draw(st.sampled_from(["", '"'])), separator * draw(st.integers(0, 1))
    ending = draw(st.sampled_from(["", " ", separator, separator * 3, "  # a remark"]))
    lines = [margin + separator.join(f"{quote}{cell}{quote}" for cell in row) + ending for row in rows]
    lines[-1] += draw(st.sampled_from(["", "\n", "\n\n\n", "\n,,,\n,,,", "\n# the end"]))
    lines.insert(draw(st.integers(0, len(lines))), draw(st.sampled_from(["", " ", "# 注释 1 2 3", '"# so, yes",,'])))
    text = "\n".join([draw(st.sampled_from(["", "sep=;", *TITLES])), *lines])
    encoding = draw(st.sampled_from(ENCODINGS))
    if draw(st.booleans()):
        text = text.translate(FULL_WIDTH)
    return decode(text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode(encoding))


@given(st.integers(2, 10), st.integers(2, 10), st.integers(0), st.data())
def test_puzzle_round_trip(rows, cols, seed, data):
    board = np.random.default_rng(seed).permutation(rows * cols).reshape(rows, cols)
    text = data.draw(saved([row.split() for row in puzzle.format_board(board).splitlines()]))
    assert np.array_equal(puzzle.parse_board(text), board)
    assert [found.tolist() for _, found in puzzle.parse_boards(text, (rows, cols))] == [board.tolist()]
    lines = puzzle.parse_boards(data.draw(saved([board.flatten()] * 3)), (rows, cols))
    assert [found.tolist() for _, found in lines] == [board.tolist()] * 3


@given(st.integers(1, 9), st.integers(2, 5), st.sampled_from(["123456", "aAbBcC", "木水猫狗@$"]), st.data())
def test_lianliankan_round_trip(rows, half, symbols, data):
    rng = np.random.default_rng(data.draw(st.integers(0)))
    board = rng.permutation(np.repeat([1, *rng.integers(0, 7, rows * half - 1)], 2)).reshape(rows, -1)
    kinds = [0, *dict.fromkeys(board[board > 0].tolist())]
    expected = [[kinds.index(kind) for kind in row] for row in board.tolist()]
    assert PARSERS["tiles"](lianliankan.format_board(board, -1)) == expected
    text = data.draw(saved([[f".{symbols}"[kind] for kind in row] for row in board]))
    try:
        assert PARSERS["tiles"](text) == expected
    except InputError as error:  # remarks that are all alike are also pairs of tiles
        assert re.search("may be a tile|A second board may start", str(error))  # noqa: PT017


@given(st.integers(5, 25), st.lists(st.lists(st.integers(0, 624), min_size=1, max_size=6), min_size=1), st.data())
def test_gomoku_round_trip(size, lists, data):
    games, case = [[cell % size**2 for cell in cells] for cells in lists], data.draw(st.sampled_from([str, str.upper]))
    notations = [
        lambda moves: [case(gomoku.format_moves(moves, size))],
        lambda moves: [case(gomoku.format_moves([move], size)) for move in moves],
        lambda moves: [offset - size // 2 for move in moves for offset in divmod(move, size)[::-1]],
    ]
    text = data.draw(saved(list(map(data.draw(st.sampled_from(notations)), games))))
    assert [moves for _, moves in gomoku.parse_positions(text, size)] == games


def test_a_size_in_a_title_is_no_move_in_column_x():
    assert gomoku.parse_moves("Board 8x8\nh8x8", 25) == [7 * 25 + 7, 7 * 25 + 23]


def test_an_offset_in_brackets_is_not_guessed_at():
    assert gomoku.parse_moves("(0, 0), (-1, 1)", 15) == [112, 126]
    with pytest.raises(InputError, match=r"\(1\) may be a spreadsheet's negative"):
        gomoku.parse_moves("0,0,(1),1", 15)


# SGF has no way to keep a NUL, or a kind of line end.
NAMES = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r"), min_size=1) | st.text(
    "a1,; -", min_size=1
)


@given(st.integers(5, 25), st.lists(st.integers(0, 624)), st.tuples(NAMES, NAMES), st.sampled_from([None, 0, 1, -1]))
def test_record_round_trips(size, cells, names, winner):
    record = Record(
        {"size": size, "rule": "standard", "n_in_row": 5}, tuple(cell % size**2 for cell in cells), names, winner
    )
    assert [found._replace(line=0) for found in parse_sgf(format_sgf(record) * 2)] == [record, record]
    assert parse_psq(format_psq(record), {})[:2] == record[:2]


PIECES = [
    "black:",
    "white to play",
    "R2",
    "C[",
    "[[",
    "]]",
    *'();[]\\,\n \t#"/|._²①a0123',
    "(;",
    "B[aa]",
    "W[",
    "SZ[9]",
    "AB",
    "h8",
    "1,2",
    "-3",
    "1 1",
    "2 3 0",
    "title",
]


@pytest.mark.parametrize("parse", [*PARSERS.values(), puzzle.parse_board, puzzle.parse_size])
@given(st.sampled_from(["", "(;", HEADER]), st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_gives_a_result_or_our_error(parse, start, text):
    for whole in (text, start + text):
        with suppress(InputError):
            parse(whole)


@given(st.sampled_from(["1 2 3 0\n1 2 0 3\n", "h8i9\nh8g7\n", "0,0, 1,-1\n0,0, 1,1\n"]), st.data())
def test_no_slip_of_a_key_makes_a_title_of_the_first_line(text, data):
    at = data.draw(st.integers(0, text.index("\n") - 1))
    text = text[:at] + data.draw(st.sampled_from(["", *"lOx.-?²啊 "])) + text[at + data.draw(st.integers(0, 1)) :]
    for parse in (PARSERS["puzzle"], PARSERS["gomoku"]):
        with suppress(InputError):
            assert len(parse(text)) == 2


EASY = [[1, 2, 3], [4, 5, 6], [7, 0, 8]]
WIDE = [[1, 2, 3, 4, 5, 6, 7, 8], [9, 10, 11, 12, 13, 14, 15, 0]]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("puzzle", "1;2;3;4;5;6;7;8\n9;10;11;12;13;14;15;0", [WIDE]),
        ("puzzle", "1 2 3 4 5 6 7 8 | 9 10 11 12 13 14 15 0", [WIDE]),
        ("puzzle", "[\n[\n1,\n2,\n3\n],\n[\n4,\n5,\n0\n]\n]", [[[1, 2, 3], [4, 5, 0]]]),
        (
            "puzzle",
            "1 2\n\n3 0\n\n\n1 2\n0 3\n# third\n0 1\n2 3",
            [[[1, 2], [3, 0]], [[1, 2], [0, 3]], [[0, 1], [2, 3]]],
        ),
        (
            "puzzle",
            "Boards\nSaved on 2024-05-01 at 12:30\n```text\n1 2 3 0\n\ufeff1 2 3 0\n```\x1a",
            [[[1, 2], [3, 0]]] * 2,
        ),
        ("puzzle", "123/456/708\n12345678_", [EASY, [[1, 2, 3], [4, 5, 6], [7, 8, 0]]]),
        ("puzzle", "123\n456\n708", [EASY]),
        ("puzzle", "[[1. 2.]\n [3.0 0.0e+00]]", [[[1, 2], [3, 0]]]),
        ("puzzle", "01 02\n03 00", [[[1, 2], [3, 0]]]),
        ("puzzle", "3\n1 2 3\n4 5 6\n7 0 8\n2 8\n1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 0", [EASY, WIDE]),
        ("puzzle", "3 -1\n1 2 3\n4 5 6\n7 0 8\n8\n-1\n1 2 3 4 5 6 7 0 8\n8 8\n1 2 3\n4 5 6\n7 0 8", [EASY] * 3),
        ("puzzle", "8\n1 2 3\n4 5 6\n7 0 8\n2 -1\n1 2\n3 0", [EASY, [[1, 2], [3, 0]]]),
        ("puzzle", "8\n0\n1 0 2\n3 4 5\n6 7 8", [EASY]),
        ("puzzle", "0 1\n4 5\n3 2\n\n1 2\n3 4\n5 0", [[[0, 1], [4, 5], [3, 2]], [[1, 2], [3, 4], [5, 0]]]),
        ("tiles", "[ 1 1\n] ] [", [[1, 2, 2], [3, 3, 1]]),
        ("puzzle", "3 2\n1 0\n4 5", [[[3, 2], [1, 0], [4, 5]]]),
        ("puzzle", "9. 1 2 3 4 5 6 7 0 8\n10. 1 2 3 4 5 6 7 0 8", [EASY] * 2),
        ("puzzle", "9,1,2,3,4,5,6,7,0,8\n10,1,2,3,4,5,6,7,0,8", [EASY] * 2),
        ("puzzle", "1 123456708\n2 123456708", [EASY] * 2),
        ("puzzle", "NUMBER STATE ESTIMATE ACTUAL NODES\n 7  1 2 3 4 5 6 7 0 8  1  1  276,361,933", [EASY]),
        ("puzzle", "1 2 3 4 5 6 7 0 8  1\n1 2 3 4 5 6 7 0 8  1", [EASY] * 2),
        ("puzzle", "Scrambles\nR2 D\nl, l, u", [[[1, 2, 3, 4], [5, 6, 7, 8], [9, 0, 11, 12], [13, 10, 14, 15]]] * 2),
        ("tiles", "abab\nc..c", [[1, 2, 1, 2], [3, 0, 0, 3]]),
        ("tiles", "连连看\n0011\n0011", [[0, 0, 1, 1], [0, 0, 1, 1]]),
        ("tiles", "11\n22", [[1, 1], [2, 2]]),
        ("tiles", "12\n12", [[1], [1]]),
        ("tiles", "[0, 1]\n[0, 1]", [[0, 1], [0, 1]]),
        ("tiles", "Level 1\nboard = [['a', 'b'], ['b', 'a']]", [[1, 2], [2, 1]]),
        ("tiles", "array([[1, 2],\n       [1, 2]], dtype=int8)", [[1, 2], [1, 2]]),
        ("tiles", "[ ]\n[ ]", [[1, 2], [1, 2]]),
        ("pairs of rows", "[[[1, 1], [2, 2]], [[1 2]\n [1 2]]]", [[[1, 1], [2, 2]], [[1, 2], [1, 2]]]),
        ("stones", "black: a1 b1 c1; white: a2", [([0, 1, 2], [9], -1)]),
        ("stones", "Puzzles\nBlack: A1, B1\nWhite: A2\nBlack to move\n\nWhite: a1", [([0, 1], [9], 1), ([], [0], 1)]),
        ("stones", "黑：a1 白：a2 白先\n黑棋: b1 白棋: b2", [([0], [9], -1), ([1], [10], 1)]),
        ("stones", "A1,B1/A2\na1 pass b1", [([0, 1], [9], -1), ([0, 1], [], -1)]),
        ("stones", "a1a2 white to play\nblack: a1 to play: black moves: b1", [([0], [9], -1), ([0, 1], [], -1)]),
        ("rec", "Alpha\n2004\n1,2,0\n3,1\n-1", (19, 12)),
        ("tiles", "01 00 2.0\n2 0.0 1", [[1, 0, 2], [2, 0, 1]]),
        ("tiles", "① 1 ²\n① 1 ²", [[1, 2, 3], [1, 2, 3]]),
        ("tiles", "@ #\n@ #", [[1, 2], [1, 2]]),
        ("tiles", "A,B,C\n1,0,2\n2,0,1", [[1, 0, 2], [2, 0, 1]]),
        ("tiles", "Level 1\n1 2\n1 2", [[1, 2], [1, 2]]),
        ("tiles", "1 1\n2 2\n\n3 3\n4 4", [[1, 1], [2, 2], [3, 3], [4, 4]]),
        ("pairs of rows", "First\na a\n\nb b\n\nSecond\na b\na b", [[[1, 1], [2, 2]], [[1, 2], [1, 2]]]),
        ("gomoku", "Openings v2\n['h8', 'I9']\n(0, 0), (−1, –1)", [[112, 128], [112, 96]]),
        ("psq", HEADER + "１，２，０\n3;1;0;;\n", (9, 2)),
        ("sgf", "From a friend\n(;GaMe[4];SiZe[9];Black[ba];w[AB])", [(9, 1, 9)]),
    ],
)
def test_ways_to_write(kind, text, expected):
    assert PARSERS[kind](text) == expected


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("puzzle", "My first easy board is this: 1 2 3 0\n1 2 0 3", "1: 'My' is not a tile.*start it with #"),
        ("puzzle", "A B C _\n1 2 0 3", "1: 'A' is not a tile"),
        ("puzzle", "NaN,5\n1,2\n3,0", "1: 'NaN' is not a tile"),
        ("puzzle", "1 2 3 0\n#N/A,2,0,3", "2: .*spreadsheet's error"),
        ("puzzle", "1 2 3\n4 5 6\n7 O 8", "3: 'O' is not a tile"),
        ("puzzle", "\n1 2 3\n4 5 6\n7 0 2³", "4: '2³' is not a tile"),
        ("puzzle", "1,2,3\n4,,6\n7,5,8", "1: The board has no blank"),
        ("puzzle", "1 2 3 4 5 6 7\n8 9 10 11 12 13 14 15 0", "1: .*they have 7, 9 cells"),
        ("puzzle", "4 5\n1/2\n3 0", "1: .*they have 2, 1, 1, 2 cells"),
        ("puzzle", "1 2\n3 0\n1 2\n0 3", "1: Several grids"),
        ("tiles", "0A1\n1B0", "1: .*1 of kind 'A'"),
        ("tiles", "a A\nb b", "1: .*1 of kind 'a'"),
        ("tiles", "猫 猫x\n狗 狗", "1: .*1 of kind '猫'"),
        ("tiles", "a,a.b,b\nc,c,d,d", "1: It has 3 cells"),
        ("tiles", "cat cta\ndog dog", "1: .*1 of kind 'cat'"),
        ("tiles", "猫猫狗狗\n1 1 2 2\n3 3 4 4", "1: It has 1 cells"),
        ("tiles", "1 1\n1 2\n2 l", "3: .*1 of kind 'l'"),
        ("tiles", "\ta\ta\nb\tb\t", "1: Cell 1 has nothing in it"),
        ("tiles", "a a # same\nb b # same", "1: This # may be a tile"),
        ("tiles", "b b c c\n# a A #", "2: This # may be a tile"),
        ("tiles", "abab\naba\ncdcd", "2: It has 3 cells"),
        ("tiles", "[[1, 1],\n [2, 2, 3]\n [3, 0]]", "2: It has 3 cells"),
        ("puzzle", "1 2 3 4 5 6 7 0 8 8\n", "1: 10 cells make no square"),
        ("puzzle", "1 1 2 3 4 5 6 7 0 8\n2 1 2 3 4 5 6 7 0 7\n3 1 2 3 4 5 6 7 0 8", "2: .*7 occurs more than once"),
        ("puzzle", "4\n1 2 3\n4 5 6\n7 0 8", "1: "),
        ("puzzle", "R D\nR4 D", "2: Move 1, R4, runs off the 4x4 board"),
        ("puzzle", "R2 D L3 U\n", "1: Move 3, L3, runs off the 4x4 board"),
        ("puzzle", "8\n4\n1 2 3\n4 5 0\n6 7 8", "2: The 4 here asks for a goal with the blank at that place"),
        ("puzzle", "4 -1\n1 2 3\n4 5 6\n7 0 8", "1: '-1' is not a tile"),
        ("stones", "black: a1\nwhite: a1\n", "1: There are two stones on a1"),
        ("stones", "black: a1\nwhite: b2 z1\n", "2: White's stone 2, z1, is off the board"),
        ("stones", "black: a1 to play: red\n", "1: The side to play is black or white"),
        ("rec", "Alpha\nBeta\n1,1,0\n2,x,0\n3,3,0", "4: Move 2 should be"),
        ("tiles", "| a | b |\n| a | b |", "1: Write each row"),
        ("tiles", "1 1 / 2 2 / 3 3\n", "1: Write each row"),
        ("tiles", "1,1;2,2\n", "1: Write each row"),
        ("tiles", "a a\nb b\n\na b\na b", "4: A second board"),
        ("pairs of rows", "a a\nb b\n\na a\nb b\nc c", "4: .*must have 2 rows"),
        ("gomoku", "hB\nh8i9", "1: Expected moves"),
        ("gomoku", "hh ii jj\nh8i9", "1: Expected moves"),
        ("gomoku", "The first opening 0,0\nh8i9", "1: Expected moves.*start it with #"),
        ("gomoku", "The first opening h8\nh8i9", "1: Move 1 starts with 't'"),
        ("gomoku", "h8,i9\nh8,,h9", "2: Cell 2 is empty"),
        ("gomoku", "h8,i9\n,i9,h9", "2: Cell 1 is empty"),
        ("gomoku", "h8,#REF!,h9\n", "1: .*spreadsheet's error"),
        ("gomoku", "h8 i1²\n", "1: Move 3 starts with '²'"),
        ("psq", HEADER + "1,1,0\n2,", "3: Move 2 should be"),
        ("psq", HEADER + "1,1,0\n2,,3", "3: Move 2 should be"),
        ("psq", HEADER + "1,1,0\nl,2,0\n-1", "3: Move 2 should be"),
        ("sgf", "(;B[aa]\n;W[bb])\n;B[cc])", "3: A move stands outside"),
        ("sgf", "(;B[aa])\n(;B[aa]\n;W[zz])", "3: Move 2"),
    ],
)
def test_what_could_be_misread_is_refused(kind, text, message):
    with pytest.raises(InputError, match=f"^Line {message}"):
        PARSERS[kind](text)


def test_too_many_lines_are_refused():
    with pytest.raises(InputError, match="more than 1,000,000 lines"):
        lianliankan.parse_board("1\n" * (10**6 + 1))


def test_a_scramble_is_read_in_the_tiles_letters_and_in_the_blanks():
    tiles, blank = puzzle.parse_board("R2 D", (2, 3)), puzzle.parse_board("LLU", (2, 3))
    assert tiles.tolist() == blank.tolist() == [[0, 2, 3], [1, 4, 5]]


def test_rows_are_counted_from_either_edge():
    assert gomoku.parse_moves("a1c8", 9, rows_from="bottom") == [72, 11]
    assert gomoku.format_moves([72, 11], 9, rows_from="bottom") == "a1c8"
    assert gomoku.parse_moves("0,-1", 9, rows_from="bottom") == gomoku.parse_moves("0,-1", 9) == [31]
    game = Gomoku(size=5, rows_from="bottom")
    assert game.text(game.start({"moves": "b1"}, None)).splitlines()[-1] == " 1 . X . . ."
