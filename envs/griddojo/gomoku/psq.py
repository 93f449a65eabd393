"""Gomoku games in Piskvork's `.psq` notation."""

import re

from griddojo.core.errors import InputError, check_int
from griddojo.core.lines import Line, at_line, plain, split_cells, split_lines
from griddojo.core.records import Record
from griddojo.gomoku.notation import cell_at, whole_numbers
from griddojo.gomoku.rules import BLACK, MAX_SIZE, MIN_SIZE, RULES, WHITE

_HEADER = re.compile(r'\s*"?piskvorky\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})', re.IGNORECASE)
_RESULTS = {0: 0, BLACK: 1, WHITE: 2}
_EVENT = re.compile(r'"?-?[0-9]"?[,;\t](.+)')  # after a result code
# What was meant as a move, and is no player's name: numbers alone or but for one slip, or short cells with a number.
_MOVE = re.compile(r"\W*+[0-9]++\W[\W0-9]*+|(?=.*,)[0-9,]++.[0-9,]++|(?=.*[0-9])[^,]{0,3},[^,]{0,3}(?:,.*)?")


def is_psq(text: str) -> bool:
    return bool(_HEADER.match(plain(text[:1000])))


def parse_psq(text: str) -> Record:
    """The result code at the end names no colour, so it is not read. An event's name may give the rule."""
    lines = split_lines(text, comments=False)
    with at_line(lines[0].number if lines else 0):
        if not (header := lines and _HEADER.match(lines[0].text)):
            raise InputError("A .psq record starts with a line such as 'Piskvorky 15x15, 11:11, 0'.")
        size = check_int("The board's side", int(header[1]), MIN_SIZE, MAX_SIZE)
        if int(header[2]) != size:
            raise InputError(f"The board is {header[1]}x{header[2]}, and only square ones can be played.")
    moves: list[int] = []
    for line in lines[1:]:
        if not 2 <= len(values := _numbers(line)) <= 3:
            break
        with at_line(line.number):
            moves.append(cell_at(values[0] - 1, values[1] - 1, size, f"Move {len(moves) + 1}, {line.text.strip()},"))
    ending = lines[len(moves) + 1 :]
    if ending and _is_damaged(ending):
        with at_line(ending[0].number):
            raise InputError(f"Move {len(moves) + 1} should be x,y or x,y,ms, not {ending[0].text[:40]!r}.")
    has_names = len(ending) >= 3 or (len(ending) == 2 and not any(map(_numbers, ending)))
    typed = text.splitlines()
    names = tuple(typed[line.number - 1].strip() for line in ending[: 2 * has_names])
    event = _EVENT.match(ending[-1].text.lower()) if ending else None
    rule = next((rule for rule in RULES if event and rule in event[1]), RULES[0])
    return Record({"size": size, "rule": rule}, tuple(moves), names)


def format_psq(record: Record) -> str:
    size = record.options["size"]
    lines = [f"Piskvorky {size}x{size}, 11:11, 0"]
    lines += [f"{cell % size + 1},{cell // size + 1},0" for cell in record.moves]
    for name, colour in zip(record.players or ("", ""), ("Black", "White"), strict=True):
        name = " ".join(name.split())
        is_misleading = not re.match(r"[^\W\d_]", name) or _MOVE.fullmatch(plain(name))
        lines.append(f"{colour} {name}".strip() if is_misleading else name)
    event = f"{record.options['rule'].title()}{size}"
    return "\n".join([*lines, "-1", f"{_RESULTS[record.winner or 0]},{event}", ""])


def _is_damaged(ending: list[Line]) -> bool:
    """Whether the moves stop at a faulty one. After them come two names, a code, and maybe `result,event`."""
    first, rest = ending[0].text.strip(), ending[1:-1] if len(ending) == 4 else ending[1:]
    is_displaced = len(ending) > 2 and not _numbers(ending[2]) and re.match(r"[0-9]+,|.*,[0-9]", first)
    return bool(_MOVE.fullmatch(first) or is_displaced) or any(len(_numbers(line)) > 1 for line in rest)


def _numbers(line: Line) -> list[int]:
    """Empty unless the line holds only whole numbers."""
    return whole_numbers(split_cells(line)) or []
