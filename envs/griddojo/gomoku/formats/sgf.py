"""Gomoku games in the Smart Game Format, with their setup stones, passes, variations and comments."""

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from griddojo.core.errors import InputError, Message
from griddojo.core.notation import name_move
from griddojo.files.lines import at_line
from griddojo.files.records import PASS, Entry, Record, Variation, damaged
from griddojo.gomoku.formats.positions import game_options, set_up, stones_of, with_fitting_rule
from griddojo.gomoku.formats.scoresheets import rule_in, winner_in
from griddojo.gomoku.formats.sgf_syntax import GameTree, Node, escape, format_property, parse_trees, unescape
from griddojo.gomoku.notation import COLUMNS, DEFAULT_SIZE
from griddojo.gomoku.rules import BLACK, MAX_SIZE, N_IN_ROW, WHITE

SETUP = ("AB", "AW", "AE")
_GO, _GOMOKU_NUMBERS = "1", ("4", "5")  # of `GM`. The standard's is 4, and some programs write 5
_COLOURS = {"B": BLACK, "W": WHITE}
LETTERS = {colour: letter for letter, colour in _COLOURS.items()}
RESULTS = {BLACK: "B+", WHITE: "W+", 0: "0"}
_CLAIMS = {"0": 0, "JIGO": 0, "B": BLACK, "W": WHITE}  # of `RE`, up to any "+"
_INFO = {
    "GN": "name",
    "EV": "event",
    "RO": "round",
    "DT": "date",
    "PC": "place",
    "BR": "black_rank",
    "WR": "white_rank",
}
_SHARED_FACTS = ("FF", "GM", "CA", "SZ", "RU", "KM")  # which a variation that is read as a game takes from its root
_MOVES_A_LINE = 12
_GIVEN = "opening move"  # how c-gomoku-cli's comment on a move of a given opening begins
_SHORTER_LINE = re.compile(r"\b([34])[ -]in[ -]a[ -]row")


class _Fork(NamedTuple):
    """Where a line of play starts."""

    node: int
    parent: int  # the number of the line that it leaves
    ply: int  # how many moves come before it


def sgf_entries(text: str, options: Mapping[str, Any]) -> Iterator[Entry]:
    """The games of a text. The option `size` is for a game that does not give its own."""
    for tree in game_trees(text):
        yield damaged(tree) if isinstance(tree, InputError) else partial(_record, tree.nodes, options)


def game_trees(text: str) -> Iterator[GameTree | InputError]:
    """Each game of a text, or its fault. Branches that set up positions are games, which share their tree's place."""
    for tree in parse_trees(text):
        if isinstance(tree, InputError):
            yield tree
        else:
            yield from (tree._replace(nodes=nodes) for each in _problems(tree.nodes) for nodes in _games(each))


def format_sgf(record: Record) -> str:
    """One game tree, which `sgf_entries` reads back as the same record."""
    size = record.options["size"]
    facts = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": str(size), "RU": format_rule(record.options)}
    facts |= dict(zip(("PB", "PW"), record.players, strict=False))
    facts |= {"RE": "" if record.winner is None else RESULTS[record.winner], "GC": record.note}
    facts |= {name: str(record.info.get(key, "")) for name, key in _INFO.items()}
    root = {name: [escape(value)] for name, value in facts.items() if value}
    if record.start:
        for letter, colour in _COLOURS.items():
            root[f"A{letter}"] = [format_point(cell, size) for cell in stones_of(record.start, colour)]
        root["PL"] = [LETTERS[record.start["to_play"]]]
    return "(;" + "".join(itertools.starmap(format_property, root.items())) + "".join(_format_lines(record)) + ")\n"


def format_rule(options: Mapping[str, Any]) -> str:
    """The value of `RU`, such as "renju" or "freestyle, 4 in a row"."""
    n_in_row = options.get("n_in_row", N_IN_ROW)
    return options["rule"] + f", {n_in_row} in a row" * (n_in_row != N_IN_ROW)


def _format_lines(record: Record) -> Iterator[str]:
    """All that follows the root's own properties. It keeps a stack, since variations may nest to any depth."""
    unmarked = (ply for ply in range(1, record.given + 1) if not record.comments.get(ply, "").startswith(_GIVEN))
    marked = {ply: f"{_GIVEN}\n{record.comments.get(ply, '')}".rstrip() for ply in unmarked}
    lines = [Variation(0, 0, record.moves, {**record.comments, **marked}), *record.variations]
    leaving: dict[tuple[int, int], list[int]] = defaultdict(list)
    for number, variation in enumerate(record.variations, 1):
        leaving[variation.parent, variation.branch].append(number)
    first, size = record.start.get("to_play", BLACK), record.options["size"]
    waiting: list[int | str] = [0]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
            continue
        _, branch, moves, comments = lines[item]
        if item and (branch in comments or (item, branch) in leaving or not moves):
            yield ";"
        for ply, move in enumerate([*moves, None], branch):
            yield format_property("C", [escape(comments[ply])] if ply in comments else [])
            if others := leaving.get((item, ply)):
                for other in reversed(others):
                    waiting += [")", other, "\n("]
                waiting.append(")")
                yield "\n(;" if move is None else "\n("
            elif move is not None and ply % _MOVES_A_LINE == 0:
                yield "\n"
            if move is not None:
                yield f";{LETTERS[first * (-1) ** ply]}[{format_point(move, size)}]"


def format_point(cell: int, size: int) -> str:
    """A cell as a value, which for `PASS` is empty."""
    return "" if cell == PASS else COLUMNS[cell % size] + COLUMNS[cell // size]


def _problems(tree: list[Node]) -> Iterator[list[Node]]:
    """The tree, or one for each branch if it forks before the first move and the branches set up their positions."""
    waiting = [[0]]
    while waiting:
        trunk = waiting.pop()
        while len(children := tree[trunk[-1]].children) == 1:
            trunk.append(children[0])
        names = {name for place in trunk for name in tree[place].properties}
        telling = children[:1] if names.intersection(SETUP) else children  # after a setup, AB may stand for a move
        if not names & _COLOURS.keys() and any(_sets_up(tree, child) for child in telling):
            waiting += ([*trunk, child] for child in reversed(children))
        elif all(len(tree[place].children) == 1 for place in trunk[:-1]):
            yield tree
        else:
            yield _part(tree, [*trunk, *_descendants(tree, trunk[-1])])


def _games(whole: list[Node]) -> Iterator[list[Node]]:
    """The tree without the variations that set up another position, and then each of those as a game."""
    waiting = [iter([whole])]
    while waiting:
        if not (tree := next(waiting[-1], None)):
            waiting.pop()
        elif branches := [[place, *_descendants(tree, place)] for place in sorted(_other_positions(tree))]:
            yield _part(tree, sorted(set(range(len(tree))).difference(*branches)))
            waiting.append(_as_games(tree, branches))
        else:
            yield tree


def _as_games(tree: list[Node], branches: list[list[int]]) -> Iterator[list[Node]]:
    """Each branch, after the stones that lead to it."""
    parents = {child: place for place, node in enumerate(tree) for child in node.children}
    facts = {name: values for name, values in tree[0].properties.items() if name in _SHARED_FACTS}
    side = re.match(r"\s*([0-9]{1,9})", facts.get("SZ", [""])[0])
    nodes = [_as_setup(node, int(side[1]) if side else DEFAULT_SIZE) for node in tree]
    nodes[0] = nodes[0]._replace(properties=facts | nodes[0].properties)
    for place in itertools.chain(*branches):
        nodes[place] = tree[place]
    for branch in branches:
        trunk = [parents[branch[0]]]
        while trunk[-1]:
            trunk.append(parents[trunk[-1]])
        yield _part(nodes, [*reversed(trunk), *branch])


def _other_positions(tree: list[Node]) -> Iterator[int]:
    """The first node of each variation whose stones cannot be read as the next moves."""
    main = set(line := list(line_from(tree, 0)))
    if not any(node.properties.keys() & SETUP for place, node in enumerate(tree) if place not in main):
        return
    try:
        start, set_up_nodes = read_start([tree[place] for place in line], {"size": MAX_SIZE})
    except InputError:  # reading the game meets the same fault
        return
    setup, waiting = set(line[:set_up_nodes]), [(0, start.start.get("to_play", BLACK))]
    while waiting:
        place, turn = waiting.pop()
        node, takes_stones = tree[place], "AE" in tree[place].properties and place not in setup
        colours = [] if takes_stones else [_COLOURS[c] for c, _ in node_moves(node, is_set_up=place in setup)]
        is_in_turn = all(colour == turn * (-1) ** ply for ply, colour in enumerate(colours))
        if place not in main and node.properties.keys() & SETUP and (takes_stones or not is_in_turn):
            yield place
        else:
            waiting += ((child, turn * (-1) ** len(colours)) for child in node.children)


def _as_setup(node: Node, size: int) -> Node:
    """A node with nothing but its stones, and its moves as stones that are set up."""
    properties = {name: node.properties[name] for name in SETUP if name in node.properties}
    for letter in _COLOURS:
        if points := [point for point in node.properties.get(letter, []) if not _is_pass(point, size)]:
            properties[f"A{letter}"] = [*properties.get(f"A{letter}", []), *points]
    return Node(node.line, properties, node.children)


def _part(tree: list[Node], places: list[int]) -> list[Node]:
    """The tree that these nodes make on their own."""
    numbers = {place: number for number, place in enumerate(places)}
    return [tree[p]._replace(children=[numbers[c] for c in tree[p].children if c in numbers]) for p in places]


def _descendants(tree: list[Node], place: int) -> list[int]:
    """In the order in which they are written."""
    found = list(tree[place].children)
    for each in found:
        found += tree[each].children
    return sorted(found)


def _sets_up(tree: list[Node], place: int) -> bool:
    """Whether the line from this node sets stones up before its first move."""
    stones = (tree[each].properties.keys() & {*SETUP, *_COLOURS} for each in line_from(tree, place))
    return bool(next(filter(None, stones), set()) & {*SETUP})


def _record(tree: list[Node], given: Mapping[str, Any]) -> Record:
    """The game that a tree tells, with the caller's options."""
    main = [tree[place] for place in line_from(tree, 0)]
    facts = {name: unescape(values[0]) for node in reversed(main) for name, values in node.properties.items()}
    with at_line(main[0].line):
        options = _options(facts, given)
    record, set_up_nodes = read_start(main, options)
    result = facts.get("RE", "").strip().upper()
    record = _with_lines(record, tree, set_up_nodes)._replace(
        players=(facts.get("PB", "Black"), facts.get("PW", "White")) if facts.keys() & {"PB", "PW"} else (),
        winner=_CLAIMS.get(result.partition("+")[0], winner_in(result)),
        note=facts.get("GC", ""),
        info={key: facts[name] for name, key in _INFO.items() if facts.get(name)},
        line=main[0].line,
    )
    return record if rule_in(facts.get("RU", "")) or record.start else with_fitting_rule(record, given)


def _options(facts: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
    size, rule_text = given.get("size"), facts.get("RU", "").strip().lower()
    shorter = _SHORTER_LINE.search(rule_text)
    if "SZ" in facts:
        if not (side := re.fullmatch(r"\s*([0-9]{1,9})(?::\1)?\s*", facts["SZ"])):
            raise InputError("SZ[{size}] is not the side of a square board.", size=facts["SZ"][:20])
        size = int(side[1])
    has_komi = re.search("[1-9]", facts.get("KM", "")) or rule_text in ("japanese", "chinese", "aga", "korean")
    if (number := facts.get("GM", _GO if has_komi else "4").strip()) == _GO:
        names_gomoku = rule_in(rule_text) or shorter or re.search("gomoku|swap|五子", rule_text)
        if size != DEFAULT_SIZE and "rule" not in given and not names_gomoku:
            raise InputError(
                "GM[1] is another game, Go. To read it as Gomoku all the same, give its rule, as in --rule freestyle."
            )
    elif number not in _GOMOKU_NUMBERS:
        raise InputError("GM[{number}] is another game. Gomoku is GM[4].", number=number[:20])
    if "rule" not in given and re.search(r"^[89]$|caro", rule_text):
        raise InputError("RU[{rule}] is Caro. To read it all the same, give --rule freestyle.", rule=facts["RU"][:40])
    size, n_in_row = DEFAULT_SIZE if size is None else size, int(shorter[1]) if shorter else N_IN_ROW
    return game_options(size, rule_in(rule_text) or "freestyle", given, n_in_row)


def line_from(tree: list[Node], place: int) -> Iterator[int]:
    """The places of a node, and of those that go on with its line."""
    yield place
    while tree[place].children:
        yield (place := tree[place].children[0])


def read_start(main: list[Node], options: Mapping[str, Any]) -> tuple[Record, int]:
    """A record of the position before the first move, and how many nodes it takes to set that up."""
    size, stones, named, first_mover, count = options["size"], dict[int, int](), None, None, 0
    for place, node in enumerate(main):
        with at_line(node.line):
            for cell in _set_up_cells(node, "AE", size):
                stones.pop(cell, None)
            black, white = _set_up_cells(node, "AB", size), _set_up_cells(node, "AW", size)
            if both := set(black) & set(white):
                raise InputError("AB and AW both set a stone up on [{point}].", point=format_point(min(both), size))
        stones |= dict.fromkeys(black, BLACK) | dict.fromkeys(white, WHITE)
        count = place + 1 if node.properties.keys() & SETUP else count
        if "PL" in node.properties:
            named = (_COLOURS | {"1": BLACK, "2": WHITE}).get(node.properties["PL"][0].strip()[:1].upper())
        if first_mover := next((_COLOURS[name] for name in node.properties if name in _COLOURS), None):
            break
    start = set_up(stones.items(), size, first_mover or named)
    if not stones and start["to_play"] == BLACK:
        return Record(options, ()), count
    black, white = ([cell for cell, stone in stones.items() if stone == colour] for colour in (BLACK, WHITE))
    alternate = named is None and len(black) - len(white) == (start["to_play"] == WHITE)
    turns = itertools.chain(*itertools.zip_longest(black, white)) if alternate else ()
    return Record(options, (), start=start, opening=tuple(cell for cell in turns if cell is not None)), count


def _with_lines(record: Record, tree: list[Node], set_up_nodes: int) -> Record:
    """The record with its main line and its variations. A fault in a variation costs only the rest of that."""
    size, first = record.options["size"], record.start.get("to_play", BLACK)
    lines, omissions, forks = list[Variation](), list[str](), deque([_Fork(0, 0, 0)])
    while forks:
        fork, moves, comments = forks.popleft(), list[int](), dict[int, str]()
        for count, place in enumerate(line_from(tree, fork.node), 1):
            node = tree[place]
            try:
                with at_line(node.line):
                    for letter, point in node_moves(node, is_set_up=not lines and count <= set_up_nodes):
                        moves.append(_move(letter, point, fork.ply + len(moves), first, size))
            except InputError as error:
                if not lines:
                    raise
                omissions.append(Message("{cause} The rest of its variation is left out.", cause=error))
                break
            ply = fork.ply + len(moves)
            if comment := "\n\n".join(filter(None, [comments.get(ply), *map(unescape, node.properties.get("C", []))])):
                comments[ply] = comment
            forks += (_Fork(child, len(lines), ply) for child in node.children[1:])
        lines.append(Variation(fork.parent, fork.ply, tuple(moves), comments))
    main, *variations = lines
    given = next(ply for ply in itertools.count() if not main.comments.get(ply + 1, "").startswith(_GIVEN))
    return record._replace(
        moves=main.moves, comments=main.comments, variations=tuple(variations), omissions=tuple(omissions), given=given
    )


def node_moves(node: Node, *, is_set_up: bool) -> Iterator[tuple[str, str]]:
    """A node's moves. Stones that are added after the start count as moves, in alternation."""
    if not is_set_up:
        if "AE" in node.properties:
            raise InputError("AE[...] takes stones off the board, which no move of Gomoku does.")
        added = (((turn, c, point) for turn, point in enumerate(node.properties.get(f"A{c}", []))) for c in _COLOURS)
        yield from ((letter, point) for _, letter, point in sorted(stone for each in added for stone in each))
    yield from ((name, point) for name, points in node.properties.items() if name in _COLOURS for point in points)


def _move(letter: str, point: str, ply: int, first: int, size: int) -> int:
    what = name_move(ply + 1, f"{letter}[{point[:20]}]")
    if _COLOURS[letter] != first * (-1) ** ply:
        raise InputError("{what} is out of turn. The colours alternate, and a pass is written as in B[].", what=what)
    return parse_point(point, size, what)


def parse_point(point: str, size: int, what: str = "") -> int:
    """The cell of a move's value, or `PASS`."""
    return PASS if _is_pass(point, size) else _cell(point, size, what or Message("A move"))


def _is_pass(point: str, size: int) -> bool:
    return point.strip().lower() in ("", "pass", "tt" if size < 20 else "")


def _set_up_cells(node: Node, name: str, size: int) -> list[int]:
    """A value is a point, or a rectangle between two, as in `aa:ac`."""
    cells: list[int] = []
    for value in filter(str.strip, dict.fromkeys(node.properties.get(name, []))):
        corners = [divmod(_cell(point, size, f"{name}[{value[:20]}]"), size) for point in value.split(":", 1)]
        rows, cols = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        cells += (row * size + col for row in rows for col in cols)
    return cells


def _cell(point: str, size: int, what: str) -> int:
    letters = point.strip().lower()
    if len(letters) != 2 or not set(letters) <= set(COLUMNS[:size]):
        raise InputError("{what} is not a point of the {size}x{size} board.", what=what, size=size)
    return COLUMNS.index(letters[1]) * size + COLUMNS.index(letters[0])
