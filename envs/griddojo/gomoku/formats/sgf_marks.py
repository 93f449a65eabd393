"""The marks that a game in SGF draws on its positions: shapes, labels, lines and arrows."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.records import Record
from griddojo.gomoku.formats.sgf import line_from, node_moves, parse_point, read_start
from griddojo.gomoku.formats.sgf_syntax import GameTree, Node, parse_trees, unescape

_SHAPES = {"TR": "triangle", "SQ": "square", "CR": "circle", "MA": "cross", "M": "cross", "SL": "dot"}
_CONNECTIONS = {"LN": "line", "AR": "arrow"}


class Mark(NamedTuple):
    """`kind` is "triangle", "square", "circle", "cross", "dot" or "label", or a "line" or "arrow" to the cell `end`."""

    kind: str
    cell: int
    text: str = ""
    end: int = -1


def read_marks(game: str, record: Record) -> dict[tuple[int, ...], list[Mark]]:
    """The marks of a game that was read as `record`, by the moves that lead to them. A damaged one is left out."""
    marks, size = dict[tuple[int, ...], list[Mark]](), record.options["size"]
    if not isinstance(tree := next(parse_trees(game), None), GameTree):
        return marks
    main = list(line_from(tree.nodes, 0))
    try:
        start, count = read_start([tree.nodes[place] for place in main], record.options)
    except InputError:
        return marks
    setup, waiting = set(main[:count]), [(0, () if record.start else tuple(start.opening))]
    while waiting:
        place, moves = waiting.pop()
        node = tree.nodes[place]
        with suppress(InputError):  # the rest of its variation was not read either
            moves += tuple(parse_point(point, size) for _, point in node_moves(node, is_set_up=place in setup))
            if found := list(dict.fromkeys(_marks_of(node, size))):
                marks.setdefault(moves, []).extend(found)
            waiting += ((child, moves) for child in node.children)
    return marks


def _marks_of(node: Node, size: int) -> Iterator[Mark]:
    for name, values in node.properties.items():
        for value in dict.fromkeys(values) if name in (*_SHAPES, *_CONNECTIONS, "LB") else ():
            first, _, rest = value.partition(":")
            try:
                cell, end = parse_point(first, size), parse_point(first if name == "LB" else rest or first, size)
            except InputError:
                continue
            if min(cell, end) < 0:
                continue
            if name in _SHAPES:  # on a point, or on a rectangle between two
                ends = zip(divmod(cell, size), divmod(end, size), strict=True)
                rows, cols = (range(min(pair), max(pair) + 1) for pair in ends)
                yield from (Mark(_SHAPES[name], row * size + col) for row in rows for col in cols)
            elif name in _CONNECTIONS and end != cell:
                yield Mark(_CONNECTIONS[name], cell, end=end)
            elif name == "LB" and (text := " ".join(unescape(rest).split())):
                yield Mark("label", cell, text)
