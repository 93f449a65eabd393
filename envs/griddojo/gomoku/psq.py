"""Gomoku games in Piskvork's notations: `.psq`, and the older `.rec` of the Gomocup."""

import re
from collections.abc import Mapping
from typing import Any

from griddojo.core.errors import InputError
from griddojo.core.lines import Line, at_line, plain, split_cells, split_lines
from griddojo.core.records import PASS, Record
from griddojo.gomoku.notation import cell_at, whole_numbers
from griddojo.gomoku.positions import game_options
from griddojo.gomoku.rules import BLACK, RULES, WHITE

_REC_SIZE = 20  # the file does not say it, and Piskvork opens it on this board
_HEADER = re.compile(r'\s*"?piskvorky\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})', re.IGNORECASE)
_SECOND_STARTS = re.compile(r':[0-9]+"?[,;\s]+"?\s*1[",;\s]*$')
_RESULTS = {0: 0, BLACK: 1, WHITE: 2}
_RESULT_AND_EVENT = re.compile(r'"?(-?[0-9])"?[,;\t](.+)')
# What was meant as a move, and is no player's name: numbers alone or but for one slip, or short cells with a number.
_MOVE = re.compile(r"\W*+[0-9]++\W[\W0-9]*+|(?=.*,)[0-9,]++.[0-9,]++|(?=.*[0-9])[^,]{0,3},[^,]{0,3}(?:,.*)?")


def is_psq(text: str) -> bool:
    """Whether a text starts as a `.psq` record does."""
    return bool(_HEADER.match(plain(text[:1000])))


def parse_psq(text: str, given: Mapping[str, Any]) -> Record:
    """Read a `.psq` record. The name of its event may give the rule."""
    lines = split_lines(text, comments=False)
    with at_line(lines[0].number if lines else 0):
        if not (header := lines and _HEADER.match(lines[0].text)):
            raise InputError("A .psq record starts with a line such as 'Piskvorky 15x15, 11:11, 0'.")
        size = game_options(int(header[1]), RULES[0], given)["size"]
        if int(header[2]) != size:
            raise InputError(f"The board is {header[1]}x{header[2]}, and only square ones can be played.")
    moves = _moves(lines[1:], size)
    ending = lines[len(moves) + 1 :]
    if ending and _is_damaged(ending):
        raise _bad_move(ending[0], len(moves) + 1)
    has_names = len(ending) >= 3 or (len(ending) == 2 and not any(map(_numbers, ending)))
    names = _names(text, ending[: 2 * has_names])
    last = _RESULT_AND_EVENT.match(ending[-1].text) if ending else None
    code, event = (int(last[1]), last[2].strip(' \t",;')) if last else (-1, "")
    rule = next((rule for rule in RULES if rule in event.lower()), RULES[0])
    record = Record(game_options(size, rule, given), moves, names[:: -1 if _SECOND_STARTS.search(lines[0].text) else 1])
    is_untimed = all(_numbers(line)[2:] == [0] for line in lines[1 : len(moves) + 1])
    return _with_result(record, code, event, is_ours=is_untimed and event == _event(rule, size))


def parse_rec(text: str, given: Mapping[str, Any]) -> Record:
    """Read a `.rec` record: the name of the player who starts, the other's, the moves, and maybe a code."""
    options, lines = game_options(given.get("size", _REC_SIZE), RULES[0], given), split_lines(text, comments=False)
    first = next((place for place, line in enumerate(lines) if len(_numbers(line)) > 1), len(lines))
    if first < 2 or first == len(lines):
        raise InputError("A .rec record is two lines of names, and then a move a line, as x,y,ms.")
    if _MOVE.fullmatch(lines[first - 1].text):
        raise _bad_move(lines[first - 1], 1)
    moves = _moves(lines[first:], options["size"])
    if (ending := lines[first + len(moves) :]) and not (len(ending) == 1 and re.fullmatch(r"-?\d+\s*", ending[0].text)):
        raise _bad_move(ending[0], len(moves) + 1)
    return Record(options, moves, _names(text, lines[first - 2 : first]))


def format_psq(record: Record) -> str:
    """A game as `.psq`, without its variations and comments."""
    size = record.options["size"]
    lines = [f"Piskvorky {size}x{size}, 11:11, 0"]
    lines += [f"{cell % size + 1},{cell // size + 1},0" for cell in plain_moves(record, ".psq")]
    for name, colour in zip(record.players or ("", ""), ("Black", "White"), strict=True):
        name = " ".join(name.split())
        is_misleading = not re.match(r"[^\W\d_]", name) or _MOVE.fullmatch(plain(name))
        lines.append(f"{colour} {name}".strip() if is_misleading else name)
    return "\n".join([*lines, "-1", f"{_RESULTS[record.winner or 0]},{_event(record.options['rule'], size)}", ""])


def plain_moves(record: Record, suffix: str) -> tuple[int, ...]:
    """The moves of a record, for a notation that has nothing but stones in turn on an empty board."""
    if record.start or PASS in record.moves:
        raise InputError(f"A {suffix} file holds no setup stones and no passes. Save this game as .sgf or .json.")
    return record.moves


def _event(rule: str, size: int) -> str:
    return f"{rule.title()}{size}"


def _with_result(record: Record, code: int, event: str, *, is_ours: bool) -> Record:
    """The Gomocup's code says whether somebody won, but names no colour. Without a five, the side to move failed.

    In the files that `format_psq` writes, 1 is Black and 2 is White, and 0 may also be a game in progress.
    """
    recorded = f"The file records the result {code} ({event})"
    if code not in (0, 1, 2) or (is_ours and code == 0):
        return record
    if is_ours:
        return record._replace(winner=BLACK if code == 1 else WHITE, claim=f"{recorded}.")
    if code == 0:
        return record._replace(winner=0, claim=f"{recorded}, a draw.")
    loser, winner = ("White", BLACK) if len(record.moves) % 2 else ("Black", WHITE)
    return record._replace(
        winner=winner, claim=f"{recorded} with no five. {loser}, to move, is taken to have forfeited."
    )


def _moves(lines: list[Line], size: int) -> tuple[int, ...]:
    """Those at the start of these lines."""
    moves: list[int] = []
    for line in lines:
        if not 2 <= len(values := _numbers(line)) <= 3:
            break
        with at_line(line.number):
            moves.append(cell_at(values[0] - 1, values[1] - 1, size, f"Move {len(moves) + 1}, {line.text.strip()},"))
    return tuple(moves)


def _names(text: str, lines: list[Line]) -> tuple[str, ...]:
    typed = text.splitlines()
    return tuple(typed[line.number - 1].strip() for line in lines)


def _bad_move(line: Line, number: int) -> InputError:
    return InputError(f"Line {line.number}: Move {number} should be x,y or x,y,ms, not {line.text[:40]!r}.")


def _is_damaged(ending: list[Line]) -> bool:
    """Whether the moves stop at a faulty one. After them come two names, a code, and maybe `result,event`."""
    first, rest = ending[0].text.strip(), ending[1:-1] if len(ending) == 4 else ending[1:]
    is_displaced = len(ending) > 2 and not _numbers(ending[2]) and re.match(r"[0-9]+,|.*,[0-9]", first)
    return bool(_MOVE.fullmatch(first) or is_displaced) or any(len(_numbers(line)) > 1 for line in rest)


def _numbers(line: Line) -> list[int]:
    """Empty unless the line holds only whole numbers."""
    return whole_numbers(split_cells(line)) or []
