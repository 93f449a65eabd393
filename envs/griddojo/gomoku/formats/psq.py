"""Gomoku games in Piskvork's notations: `.psq`, and the older `.rec` of the Gomocup."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from griddojo.core.errors import InputError, Message
from griddojo.core.notation import name_move
from griddojo.files.lines import Line, at_line, on_line, plain, split_cells, split_lines
from griddojo.files.records import PASS, Record
from griddojo.gomoku.formats.positions import game_options, with_fitting_rule
from griddojo.gomoku.notation import cell_at, whole_numbers
from griddojo.gomoku.rules import BLACK, N_IN_ROW, RULES, WHITE

_REC_SIZE = 20  # the file does not say it, and Piskvork opens it on this board
_HEADER = re.compile(r'\s*"?piskvorky\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})', re.IGNORECASE)
_SECOND_STARTS = re.compile(r':[0-9]+"?[,;\s]+"?\s*1[",;\s]*$')
_SECOND_STARTS_NAME = re.compile(r"[0-9]{4}.{4}[0-9][02468](?![0-9])")  # of a .rec, as in 0102AlBe02.rec
_JUDGED_NAME = re.compile(r"[0-9]+_[0-9]+_[0-9]+_([012])(?![0-9_])")  # the round, the two players and the result
#: Piskvork's codes: for a game that the board has decided, and for those that the side to move has lost.
_FINISHED, _FAULTS = 0, {15: "{side} lost on time.", -2: "{side} lost by an error."}
_RESULTS = {None: -1, 0: 0, BLACK: 1, WHITE: 2}
_RESULT_AND_EVENT = re.compile(r'"?(-?[0-9])"?[,;\t](.+)')
# What was meant as a move, and is no player's name: numbers alone or but for one slip, or short cells with a number.
_MOVE = re.compile(r"\W*+[0-9]++\W[\W0-9]*+|(?=.*,)[0-9,]++.[0-9,]++|(?=.*[0-9])[^,]{0,3},[^,]{0,3}(?:,.*)?")


def is_psq(text: str) -> bool:
    """Whether a text starts as a `.psq` record does."""
    return bool(_HEADER.match(plain(text[:1000])))


def parse_psq(text: str, given: Mapping[str, Any], file_name: str = "") -> Record:
    """Read a `.psq` record. The name of its event may give the rule, and that of its file the result."""
    lines = split_lines(text, comments=False)
    with at_line(lines[0].number if lines else 0):
        if not (header := lines and _HEADER.match(lines[0].text)):
            raise InputError("A .psq record starts with a line such as 'Piskvorky 15x15, 11:11, 0'.")
        size = game_options(int(header[1]), RULES[0], given)["size"]
        if int(header[2]) != size:
            raise InputError(
                "The board is {width}x{height}, and only square ones can be played.", width=header[1], height=header[2]
            )
    moves = _moves(lines[1:], size, origin=1)
    ending = lines[len(moves) + 1 :]
    if ending and _is_damaged(ending):
        raise _bad_move(ending[0], len(moves) + 1)
    has_names = len(ending) >= 3 or (len(ending) == 2 and not any(map(_numbers, ending)))
    names = _names(text, ending[: 2 * has_names])
    last = _RESULT_AND_EVENT.match(ending[-1].text) if ending else None
    result, event = (int(last[1]), last[2].strip(' \t",;')) if last else (-1, "")
    if not last and (judged := _JUDGED_NAME.match(file_name)):
        result, event = int(judged[1]), file_name
    rules = [rule for rule in RULES if rule in event.lower()][:1] or RULES
    options = game_options(size, rules[0], given)
    times = [_numbers(line)[2:] for line in lines[1 : len(moves) + 1]]
    given_moves = next((ply for ply, time in enumerate(times) if time != [0]), 0)  # an opening takes no time
    record = Record(options, moves, names[:: -1 if _SECOND_STARTS.search(lines[0].text) else 1], given=given_moves)
    is_untimed = all(time == [0] for time in times)
    record = _with_result(record, result, event, is_ours=is_untimed and event == _event(rules[0], size))
    return _with_code(record, ending[len(names) :], given, rules)


def parse_rec(text: str, given: Mapping[str, Any], file_name: str = "") -> Record:
    """Read a `.rec` record: two names, the moves from 0, and maybe a code. The file's name may say who starts."""
    options, lines = game_options(given.get("size", _REC_SIZE), RULES[0], given), split_lines(text, comments=False)
    first = next((place for place, line in enumerate(lines) if len(_numbers(line)) > 1), len(lines))
    named = [line for line in lines[:first] if first == 2 or not re.match("#(?!.*,[0-9])", line.text)]
    if 2 <= first < len(lines) and (len(named) > 2 or _MOVE.fullmatch(lines[first - 1].text)):
        raise _bad_move(named[2] if len(named) > 2 else lines[first - 1], 1)
    if len(named) < 2 or first == len(lines):
        raise InputError("A .rec record is two lines of names, and then a move a line, as x,y,ms.")
    moves = _moves(lines[first:], options["size"], origin=0)
    if (ending := lines[first + len(moves) :]) and not (len(ending) == len(_numbers(ending[0])) == 1):
        raise _bad_move(ending[0], len(moves) + 1)
    names = _names(text, named)[:: -1 if _SECOND_STARTS_NAME.match(file_name) else 1]
    return _with_code(Record(options, moves, names), ending, given, RULES)


def format_psq(record: Record) -> str:
    """A game as `.psq`, without its variations and comments."""
    size = record.options["size"]
    lines = [f"Piskvorky {size}x{size}, 11:11, 0"]
    lines += [f"{cell % size + 1},{cell // size + 1},0" for cell in plain_moves(record, ".psq")]
    for name, colour in zip(record.players or ("", ""), ("Black", "White"), strict=True):
        name = " ".join(name.split())
        is_misleading = not re.match(r"[^\W\d_]", name) or _MOVE.fullmatch(plain(name))
        lines.append(f"{colour} {name}".strip() if is_misleading else name)
    event = _event(record.options["rule"], size) + (" draw" if record.winner == 0 else "")
    return "\n".join([*lines, "-1", f"{_RESULTS[record.winner]},{event}", ""])


def plain_moves(record: Record, suffix: str) -> tuple[int, ...]:
    """The moves of a record, for a notation that has nothing but stones in turn on an empty board, up to a five."""
    if record.options.get("n_in_row", N_IN_ROW) != N_IN_ROW:
        raise InputError("A {suffix} file holds only five in a row. Save this game as .sgf or .json.", suffix=suffix)
    if record.start or PASS in record.moves:
        raise InputError(
            "A {suffix} file holds no setup stones and no passes. Save this game as .sgf or .json.", suffix=suffix
        )
    return record.moves


def _event(rule: str, size: int) -> str:
    return f"{rule.title()}{size}"


def _with_result(record: Record, result: int, event: str, *, is_ours: bool) -> Record:
    """The Gomocup's result says whether somebody won, but names no colour. Without a five, the side to move failed.

    In griddojo's own files 1 is Black and 2 is White. There a draw has its word after the event, since some of them
    have 0 for a game in progress.
    """
    if result not in (0, 1, 2) or (is_ours and result == 0):
        return record
    recorded = Message("The file records the result {result} ({event})", result=result, event=event)
    if is_ours:
        return record._replace(winner=BLACK if result == 1 else WHITE, claim=Message("{fact}.", fact=recorded))
    if result == 0:
        return record._replace(winner=0, claim=Message("{fact}, a draw.", fact=recorded))
    loser, winner = _failed(record)
    claim = Message("{fact} with no five. {side}, to move, is taken to have forfeited.", fact=recorded, side=loser)
    return record._replace(winner=winner, claim=claim)


def _with_code(record: Record, lines: list[Line], given: Mapping[str, Any], rules: Sequence[str]) -> Record:
    """The record with its rule, and with what Piskvork's code in the first of these lines says of its end."""
    code = numbers[0] if lines and len(numbers := _numbers(lines[0])) == 1 else None
    if code in _FAULTS:
        loser, winner = _failed(record)
        record = record._replace(winner=winner, claim=Message(_FAULTS[code], side=loser))
    return with_fitting_rule(record, given, rules, is_over=code == _FINISHED)


def _failed(record: Record) -> tuple[str, int]:
    """The name of the side to move, and the side that wins if that one fails to."""
    return (Message("White"), BLACK) if len(record.moves) % 2 else (Message("Black"), WHITE)


def _moves(lines: list[Line], size: int, *, origin: int) -> tuple[int, ...]:
    """Those at the start of these lines. `origin` is the number of the first column, and of the top row."""
    moves: list[int] = []
    for line in lines:
        if not 2 <= len(values := _numbers(line)) <= 3:
            break
        with at_line(line.number):
            what = name_move(len(moves) + 1, line.text.strip())
            moves.append(cell_at(values[0] - origin, values[1] - origin, size, what))
    return tuple(moves)


def _names(text: str, lines: list[Line]) -> tuple[str, ...]:
    """As they are typed, but without a spreadsheet's quotes and empty cells."""
    typed = text.splitlines()
    return tuple(re.sub(r'^"(.*)"$', r"\1", typed[line.number - 1].strip().rstrip(",;")) for line in lines)


def _bad_move(line: Line, number: int) -> InputError:
    fault = InputError("Move {number} should be x,y or x,y,ms, not {text!r}.", number=number, text=line.text[:40])
    return on_line(line.number, fault)


def _is_damaged(ending: list[Line]) -> bool:
    """Whether the moves stop at a faulty one. After them come two names, a code, and maybe `result,event`."""
    first, rest = ending[0].text.strip(), ending[1:-1] if len(ending) == 4 else ending[1:]
    is_displaced = len(ending) > 2 and not _numbers(ending[2]) and re.match(r"[0-9]+,|.*,[0-9]", first)
    return bool(_MOVE.fullmatch(first) or is_displaced) or any(len(_numbers(line)) > 1 for line in rest)


def _numbers(line: Line) -> list[int]:
    """Empty unless the line holds only whole numbers."""
    return whole_numbers(split_cells(line)) or []
