"""Gomoku positions in plain text, as lists of moves or as lists of stones, and what the other notations share."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from griddojo.core.errors import InputError, Message, check_int
from griddojo.core.notation import Start, name_move
from griddojo.files.lines import Line, at_line, split_lines
from griddojo.files.records import PASS, Entry, Record
from griddojo.gomoku.formats.scoresheets import Scoresheet
from griddojo.gomoku.notation import (
    COLOURS,
    DEFAULT_SIZE,
    NO_POSITION,
    check_same_size,
    check_side,
    format_moves,
    move_lines,
    moves_of,
    parse_line,
    parse_points,
    scoresheets_in,
)
from griddojo.gomoku.rules import (
    BLACK,
    EMPTY,
    MIN_IN_ROW,
    N_IN_ROW,
    RULES,
    WHITE,
    is_forbidden,
    rule_code,
    winning_line,
)

_CHINESE = {"黑": "black", "白": "white"}
_LABEL = re.compile(
    r"(?<![a-z])(?:(?P<mover>black|white)[ _]to[ _](?:play|move)|(?P<first>[黑白])先"
    r"|(?P<label>black|white|moves|to[ _](?:play|move)|[黑白])[子棋方]?\s*[:=])"
)
_BLACK_THEN_WHITE = re.compile(r"((?:[\s,\"]*[a-z][0-9]+)+[\s,]*)/((?:[\s,]*[a-z][0-9]+)*[\s,;\"]*)")
_SEPARATORS = str.maketrans(',;|/."', "      ")


def text_entries(text: str, options: Mapping[str, Any]) -> list[Entry]:
    """The positions in a text. Each is a line of moves, labelled lists of stones, or a whole scoresheet."""
    size, rows_from = options.get("size", DEFAULT_SIZE), options.get("rows_from", "top")
    game = game_options(size, "freestyle", options)
    if sheets := scoresheets_in(text, size, rows_from):
        return [partial(_of_scoresheet, read, size, rows_from, options) for read in sheets]
    entries: list[Entry] = []
    lists: dict[str, tuple[int, str]] = {}  # of the position in hand: each one's line and text, by its label
    for line, cells in move_lines(split_lines(text), size):
        if not (labelled := list(_labelled(line))):
            entries.append(partial(_of_moves, line, cells, size, rows_from, options))
            lists = {}
        labels = {label for label, _ in labelled}
        if line.after_gap or labels & lists.keys() or ("moves" in lists and labels != {"to play"}):
            lists = {}
        for label, content in labelled:
            if not lists or label in lists:
                entries.append(partial(_of_stones, lists := {}, game, rows_from))
            lists[label] = line.number, content
    return entries


def parse_starts(text: str, options: Mapping[str, Any]) -> list[tuple[int, Start]]:
    """The positions in a text as reset options, each with the number of its line."""
    if not (records := [entry() for entry in text_entries(text, options)]):
        raise InputError(NO_POSITION)
    for record in records:
        with at_line(record.line):
            check_same_size(record.options["size"], options["size"])
    return [(record.line, last_position(record)) for record in records]


def format_text(record: Record) -> str:
    """A game on one line: its moves, and before them any stones that are set up."""
    write = partial(format_moves, size=record.options["size"], rows_from=record.options.get("rows_from", "top"))
    moves = "".join(" pass " if move == PASS else write([move]) for move in record.moves).split()
    if not record.start:
        return " ".join(moves) + "\n"
    parts = [f"{name}: {write(stones_of(record.start, colour))}" for name, colour in COLOURS.items()]
    parts.append(f"to play: {'black' if record.start['to_play'] == BLACK else 'white'}")
    return "; ".join([*parts, f"moves: {' '.join(moves)}"] if moves else parts) + "\n"


def game_options(size: Any, rule: str, given: Mapping[str, Any], n_in_row: int = N_IN_ROW) -> dict[str, Any]:
    """The options of a record's game. The caller's `rule` and `n_in_row` count before the file's."""
    n_in_row = check_int("n_in_row", given.get("n_in_row", n_in_row), MIN_IN_ROW, N_IN_ROW)
    return {
        "size": check_side("The board's side", size, n_in_row),
        "rule": given.get("rule", rule),
        "n_in_row": n_in_row,
    }


def with_fitting_rule(
    record: Record, given: Mapping[str, Any], rules: Sequence[str] = RULES, *, is_over: bool = False
) -> Record:
    """A record that does not name its rule, with the first of `rules` that fits it best, or else with the caller's.

    Under a rule that fits, no move follows the end, and the board shows no other winner than the record's.
    `is_over` says that the board must show a winner. So a game that goes on after an overline is standard Gomoku.
    """
    if "rule" in given:
        return record._replace(options={**record.options, "rule": given["rule"]})
    misfits: dict[str, tuple[bool, ...]] = {}
    if record.options["n_in_row"] != N_IN_ROW:
        rules = [rule for rule in rules if rule != "renju"] or rules
    for rule in rules:
        count, winner = _first_ending(record, rule)
        is_contradicted = None not in (winner, record.winner) and winner != record.winner
        misfits[rule] = (count < len(record.moves), is_contradicted, is_over and winner is None)
        if not any(misfits[rule]):
            break
    return record._replace(options={**record.options, "rule": min(misfits, key=misfits.__getitem__)})


def set_up(stones: Iterable[tuple[int, int]], size: int, to_play: int | None = None) -> Start:
    """Reset options from each stone's cell and colour. By default White is to move if Black has more stones."""
    board = [[EMPTY] * size for _ in range(size)]
    for cell, colour in stones:
        row, col = divmod(cell, size)
        if board[row][col] != EMPTY:
            raise InputError(
                "There are two stones on {point}, with rows from the top.", point=format_moves([cell], size)
            )
        board[row][col] = colour
    return {"board": board, "to_play": to_play or (WHITE if sum(map(sum, board)) > 0 else BLACK)}


def stones_of(start: Start, colour: int) -> list[int]:
    """The cells that hold this colour, in a start that `set_up` has made."""
    return [cell for cell, stone in enumerate(itertools.chain(*start["board"])) if stone == colour]


def last_position(record: Record) -> Start:
    """Reset options for the position after a record's last move."""
    if not record.start and PASS not in record.moves:
        return {"moves": list(record.moves)}
    start = record.start or set_up([], record.options["size"])
    stones = [(cell, colour) for colour in (BLACK, WHITE) for cell in stones_of(start, colour)]
    stones += [(move, start["to_play"] * (-1) ** ply) for ply, move in enumerate(record.moves) if move != PASS]
    with at_line(record.line):
        return set_up(stones, record.options["size"], start["to_play"] * (-1) ** len(record.moves))


def _labelled(line: Line) -> Iterator[tuple[str, str]]:
    """The labels in a line, each with the text that follows it. What stands before the first one is moves."""
    text = line.text.lower()
    if halves := _BLACK_THEN_WHITE.fullmatch(text):
        yield from zip(COLOURS, halves.groups(), strict=True)
    marks = list(_LABEL.finditer(text))
    if marks and text[: marks[0].start()].translate(_SEPARATORS).strip():
        yield "moves", text[: marks[0].start()]
    for mark, following in itertools.zip_longest(marks, marks[1:]):
        content = text[mark.end() : following and following.start()]
        if label := mark["label"]:
            yield "to play" if label.startswith("to") else _CHINESE.get(label, label), content
        else:
            yield "to play", f"{mark['mover'] or mark['first']} {content}"


def _first_ending(record: Record, rule: str) -> tuple[int, int | None]:
    """How many of a record's moves can be played under this rule, and who has won by then."""
    size, code = record.options["size"], rule_code(rule, record.options["n_in_row"])
    board = np.zeros((size, size), np.int8)
    for ply, move in enumerate(record.moves):
        if move != PASS:
            point, colour = divmod(move, size), (-1) ** ply
            if rule == "renju" and colour == BLACK and board[point] == EMPTY and is_forbidden(board, *point):
                return ply + 1, WHITE
            board[point] = colour
            if winning_line(board, colour, code)[0] >= 0:
                return ply + 1, colour
    return len(record.moves), None


def _of_scoresheet(read: Callable[[], Scoresheet], size: int, rows_from: str, given: Mapping[str, Any]) -> Record:
    sheet = read()
    with at_line(sheet.line):
        options = game_options(size if sheet.size is None else sheet.size, RULES[0], given)
    moves = tuple(moves_of(sheet, options["size"], rows_from, passes=True))
    facts = Record(options, moves, sheet.players, sheet.winner, comments=sheet.comments, info=sheet.info)
    return with_fitting_rule(facts._replace(line=sheet.line), given, sheet.rules)


def _of_moves(line: Line, cells: list[str], size: int, rows_from: str, given: Mapping[str, Any]) -> Record:
    moves = tuple(parse_line(line, cells, size, rows_from, passes=True))
    return with_fitting_rule(Record(game_options(size, RULES[0], given), moves, line=line.number), given)


def _name_stone(colour: str, number: int) -> Message:
    return Message("{side}'s stone {number}", side=Message(colour.title()), number=number)


def _of_stones(lists: dict[str, tuple[int, str]], game: Mapping[str, Any], rows_from: str) -> Record:
    """Without a list of either colour, `to play` says who is to move after the moves."""
    size, first_line = game["size"], min(number for number, _ in lists.values())
    cells: dict[str, list[int]] = {"black": [], "white": [], "moves": []}
    to_play = None
    for label, (number, content) in lists.items():
        with at_line(number):
            words, is_moves = content.translate(_SEPARATORS).strip(), label == "moves"
            if label != "to play":
                name = name_move if is_moves else partial(_name_stone, label)
                cells[label] = parse_points(words, size, rows_from, passes=is_moves, name=name)
            elif (to_play := COLOURS.get(_CHINESE.get(words, words))) is None:
                raise InputError("The side to play is black or white, not {words!r}.", words=words[:40])
    record = Record(game, tuple(cells["moves"]), line=first_line)
    if lists.keys() & COLOURS.keys():
        with at_line(first_line):
            stones = ((cell, colour) for name, colour in COLOURS.items() for cell in cells[name])
            return record._replace(start=set_up(stones, size, to_play))
    is_out_of_turn = to_play not in (None, (-1) ** len(record.moves))
    return record._replace(moves=(*record.moves, PASS)) if is_out_of_turn else record
