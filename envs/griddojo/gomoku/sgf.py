"""Gomoku games in the Smart Game Format. Of a game with variations, the main line is read."""

import re
from collections.abc import Iterator

from griddojo.core.errors import InputError, check_int
from griddojo.gomoku.notation import COLUMNS
from griddojo.gomoku.records import Record
from griddojo.gomoku.rules import BLACK, MAX_SIZE, MIN_SIZE, WHITE

Node = dict[str, list[str]]

_GAME_START = re.compile(r"\(\s*;")
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)((?:\s*+\[(?:[^\\\]]|\\.)*+\])++))", re.DOTALL)
_VALUE = re.compile(r"\[((?:[^\\\]]|\\.)*+)\]", re.DOTALL)
_RULES = {"0": "freestyle", "1": "standard", "4": "renju", "gomoku": "freestyle", "rif": "renju"}
_RESULTS = {BLACK: "B+", WHITE: "W+", 0: "0"}


def is_sgf(text: str) -> bool:
    return bool(_GAME_START.match(text.lstrip()))


def parse_sgf(text: str) -> list[Record]:
    records = []
    for number, nodes in enumerate(_main_lines(text), 1):
        try:
            records.append(_record(nodes))
        except InputError as error:
            raise InputError(f"Game {number}: {error}") from None
    return records


def format_sgf(record: Record) -> str:
    root = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": str(record.size), "RU": record.rule or ""}
    root |= dict(zip(("PB", "PW"), record.players, strict=False))
    root |= {"RE": "" if record.winner is None else _RESULTS[record.winner], "GC": record.note}
    head = "".join(f"{key}[{_escaped(value)}]" for key, value in root.items() if value)
    moves = [
        f";{'BW'[ply % 2]}[{COLUMNS[cell % record.size]}{COLUMNS[cell // record.size]}]"
        for ply, cell in enumerate(record.moves)
    ]
    rows = ("".join(moves[start : start + 12]) for start in range(0, len(moves), 12))
    return "\n".join([f"(;{head}", *rows]) + ")\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\\]]", r"\\\g<0>", text)


def _main_lines(text: str) -> Iterator[list[Node]]:
    """Each game's nodes up to its first closing bracket, which is where the first variations end."""
    offset = 0
    while start := _GAME_START.search(text, offset):
        nodes: list[Node] = []
        offset, depth, is_main = start.start() + 1, 1, True
        while depth:
            if not (token := _TOKEN.match(text, offset)):
                rest = text[offset:].lstrip()
                line = text.count("\n", 0, len(text) - len(rest)) + 1
                fault = f"{rest[:20]!r} is not SGF" if rest else "the game lacks its closing bracket"
                raise InputError(f"Line {line}: {fault}. The file may be cut short.")
            offset, mark = token.end(), token[1]
            depth += (mark == "(") - (mark == ")")
            is_main = is_main and mark != ")"
            if is_main and mark == ";":
                nodes.append({})
            elif is_main and not mark:
                values = (re.sub(r"\\\n|\\(.)", r"\1", value) for value in _VALUE.findall(token[3]))
                nodes[-1].setdefault(token[2].upper(), []).extend(values)
        yield nodes


def _record(nodes: list[Node]) -> Record:
    root = {key: values[0] for key, values in nodes[0].items()}
    if root.get("GM", "4").strip() != "4":
        raise InputError(f"GM[{root['GM'][:20]}] is another game. Gomoku is GM[4].")
    if not (side := re.fullmatch(r"\s*([0-9]{1,4})(?::\1)?\s*", root.get("SZ", "15"))):
        raise InputError(f"SZ[{root['SZ'][:20]}] is not the side of a square board.")
    size = check_int("The board's side", int(side[1]), MIN_SIZE, MAX_SIZE)
    moves: list[int] = []
    for colour, point in _stones(nodes):
        where, letters = f"Move {len(moves) + 1}, {colour}[{point[:20]}],", point.strip().lower()
        if colour != "BW"[len(moves) % 2]:
            raise InputError(f"{where} is out of turn. Black starts, and the colours alternate.")
        if len(letters) != 2 or not set(letters) <= set(COLUMNS[:size]):
            raise InputError(f"{where} is not a point of the {size}x{size} board.")
        moves.append(COLUMNS.index(letters[1]) * size + COLUMNS.index(letters[0]))
    rule, result = root.get("RU", "").strip().lower(), root.get("RE", "").strip().upper()
    winner = 0 if result in ("0", "DRAW") else {"B+": BLACK, "W+": WHITE}.get(result[:2])
    players = (root.get("PB", "Black"), root.get("PW", "White")) if root.keys() & {"PB", "PW"} else ()
    return Record(size, tuple(moves), _RULES.get(rule, rule or None), players, winner, root.get("GC", ""))


def _stones(nodes: list[Node]) -> Iterator[tuple[str, str]]:
    """Stones that are set up count as moves, in alternation."""
    for node in nodes:
        if "AE" in node:
            raise InputError("AE[...] takes stones off the board, which no game of Gomoku does.")
        set_up = [(turn, colour, point) for colour in "BW" for turn, point in enumerate(node.get(f"A{colour}", []))]
        yield from ((colour, point) for _, colour, point in sorted(set_up))
        yield from ((key, point) for key, points in node.items() if key in ("B", "W") for point in points)
