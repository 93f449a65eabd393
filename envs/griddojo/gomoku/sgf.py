"""Gomoku games in the Smart Game Format. Of a game with variations, the main line is read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from griddojo.core.errors import InputError, check_int
from griddojo.core.lines import at_line
from griddojo.core.records import Record
from griddojo.gomoku.notation import COLUMNS
from griddojo.gomoku.rules import BLACK, MAX_SIZE, MIN_SIZE, WHITE

DEFAULT_SIZE = 15

_GAME_START = re.compile(r"\(\s*;")
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)((?:\s*+\[(?:[^\\\]]|\\.)*+\])++))", re.DOTALL)
_VALUE = re.compile(r"\[((?:[^\\\]]|\\.)*+)\]", re.DOTALL)
_STONE = re.compile(r"(?<![A-Za-z])A?[BW]\[")
_RULES = {"0": "freestyle", "1": "standard", "4": "renju", "gomoku": "freestyle", "rif": "renju"}
_RESULTS = {BLACK: "B+", WHITE: "W+", 0: "0"}


class _Node(NamedTuple):
    line: int
    properties: dict[str, list[str]]


def is_sgf(text: str) -> bool:
    return bool(_GAME_START.match(text.lstrip()))


def parse_sgf(text: str, size: int = DEFAULT_SIZE) -> list[Record]:
    """`size` is for a game that does not give its own."""
    return [_record(nodes, size) for nodes in _main_lines(text)]


def format_sgf(record: Record) -> str:
    size = record.options["size"]
    root = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": str(size), "RU": record.options["rule"]}
    root |= dict(zip(("PB", "PW"), record.players, strict=False))
    root |= {"RE": "" if record.winner is None else _RESULTS[record.winner], "GC": record.note}
    head = "".join(f"{key}[{_escaped(value)}]" for key, value in root.items() if value)
    moves = [
        f";{'BW'[ply % 2]}[{COLUMNS[cell % size]}{COLUMNS[cell // size]}]" for ply, cell in enumerate(record.moves)
    ]
    rows = ("".join(moves[start : start + 12]) for start in range(0, len(moves), 12))
    return "\n".join([f"(;{head}", *rows]) + ")\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\\]]", r"\\\g<0>", text)


def _main_lines(text: str) -> Iterator[list[_Node]]:
    """Each game's nodes up to its first closing bracket, which is where the first variations end."""
    offset, line, counted = 0, 1, 0
    while True:
        start = _GAME_START.search(text, offset)
        if stray := _STONE.search(text, offset, start.start() if start else len(text)):
            with at_line(text.count("\n", 0, stray.start()) + 1):
                raise InputError("A move stands outside any game. A game starts with '(;' and ends with ')'.")
        if not start:
            return
        nodes: list[_Node] = []
        offset, depth, is_main = start.start() + 1, 1, True
        while depth:
            if not (token := _TOKEN.match(text, offset)):
                rest = text[offset:].lstrip()
                fault = f"{rest[:20]!r} is not SGF" if rest else "The game lacks its closing bracket"
                with at_line(text.count("\n", 0, len(text) - len(rest) if rest else offset) + 1):
                    raise InputError(f"{fault}. The file may be cut short.")
            offset, mark = token.end(), token[1]
            depth += (mark == "(") - (mark == ")")
            is_main = is_main and mark != ")"
            if is_main and mark == ";":
                line, counted = line + text.count("\n", counted, offset), offset
                nodes.append(_Node(line, {}))
            elif is_main and not mark:
                values = (re.sub(r"\\\n|\\(.)", r"\1", value) for value in _VALUE.findall(token[3]))
                nodes[-1].properties.setdefault(_identifier(token[2]), []).extend(values)
        yield nodes


def _identifier(name: str) -> str:
    """Before FF[4], names could be spelt out, as in `SiZe` and `Black`. Only their capitals count."""
    return name.upper() if len(name) <= 2 else re.sub("[a-z]", "", name)


def _record(nodes: list[_Node], size: int) -> Record:
    facts = {key: values[0] for node in reversed(nodes) for key, values in node.properties.items()}
    with at_line(nodes[0].line):
        if facts.get("GM", "4").strip() != "4":
            raise InputError(f"GM[{facts['GM'][:20]}] is another game. Gomoku is GM[4].")
        if "SZ" in facts:
            if not (side := re.fullmatch(r"\s*([0-9]{1,4})(?::\1)?\s*", facts["SZ"])):
                raise InputError(f"SZ[{facts['SZ'][:20]}] is not the side of a square board.")
            size = int(side[1])
        check_int("The board's side", size, MIN_SIZE, MAX_SIZE)
    moves: list[int] = []
    for node in nodes:
        with at_line(node.line):
            for colour, point in _stones(node.properties):
                moves.append(_cell(colour, point, len(moves), size))
    rule, result = facts.get("RU", "").strip().lower(), facts.get("RE", "").strip().upper()
    winner = 0 if result in ("0", "DRAW") else {"B+": BLACK, "W+": WHITE}.get(result[:2])
    players = (facts.get("PB", "Black"), facts.get("PW", "White")) if facts.keys() & {"PB", "PW"} else ()
    note = facts.get("GC", "")
    options = {"size": size, "rule": _RULES.get(rule, rule or "freestyle")}
    return Record(options, tuple(moves), players, winner, note, nodes[0].line)


def _stones(properties: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Stones that are set up count as moves, in alternation."""
    if "AE" in properties:
        raise InputError("AE[...] takes stones off the board, which no game of Gomoku does.")
    set_up = [(turn, colour, point) for colour in "BW" for turn, point in enumerate(properties.get(f"A{colour}", []))]
    yield from ((colour, point) for _, colour, point in sorted(set_up))
    yield from ((key, point) for key, points in properties.items() if key in ("B", "W") for point in points)


def _cell(colour: str, point: str, ply: int, size: int) -> int:
    where, letters = f"Move {ply + 1}, {colour}[{point[:20]}],", point.strip().lower()
    if colour != "BW"[ply % 2]:
        raise InputError(f"{where} is out of turn. Black starts, and the colours alternate.")
    if len(letters) != 2 or not set(letters) <= set(COLUMNS[:size]):
        raise InputError(f"{where} is not a point of the {size}x{size} board.")
    return COLUMNS.index(letters[1]) * size + COLUMNS.index(letters[0])
