"""Changes a game in SGF, and leaves all else as it is written: marks, unknown properties and the file's other games."""

import functools
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.records import PASS, Record, Variation
from griddojo.gomoku.formats.sgf import (
    LETTERS,
    RESULTS,
    SETUP,
    format_point,
    game_trees,
    line_from,
    node_moves,
    parse_point,
    read_start,
)
from griddojo.gomoku.formats.sgf_syntax import GameTree, Node, decode_sgf, encoding_of, escape, format_tree, parse_trees
from griddojo.gomoku.rules import BLACK


class SgfFile:
    """The games of a file. A game is handed out and taken back as its text."""

    def __init__(self, data: bytes) -> None:
        self.data, self._text = data, decode_sgf(data)

    @functools.cached_property
    def trees(self) -> list[GameTree | InputError]:
        """Each game, or for a damaged one its fault."""
        return list(game_trees(self._text))

    def game(self, number: int) -> str | None:
        """The text of a game, from 1, unless it is damaged or missing."""
        tree = next((tree for n, tree in enumerate(game_trees(self._text), 1) if n == number), None)
        return format_tree(tree.nodes) if isinstance(tree, GameTree) else None

    def find(self, game: str, near: int) -> int | None:
        """The number that this game has now, however it is laid out or encoded. Of copies, the nearest counts."""
        wanted = _content(_nodes(game))
        trees = sorted(enumerate(self.trees, 1), key=lambda each: abs(each[0] - near))
        return next((n for n, tree in trees if isinstance(tree, GameTree) and _content(tree.nodes) == wanted), None)

    def with_game(self, game: str, number: int | None = None) -> bytes:
        """The file's bytes with this game in the place of that one, or else after all the others.

        The file keeps its encoding if it then reads back the same. Otherwise all its games become UTF-8.
        """
        trees = self.trees if number is None else [self.trees[number - 1]]
        model = next((tree for tree in reversed(trees) if isinstance(tree, GameTree)), None)
        encoding, declared = encoding_of(self.data), model.nodes[0].properties.get("CA", [""])[0] if model else ""
        if encoding == "ascii" and not game.isascii():
            encoding, declared = "utf-8", "UTF-8"
        game = with_properties(game, CA=declared)
        if number and model:
            # Problems that were branches of one tree are written as a tree each, with all that they shared.
            shared = (tree for tree in self.trees if isinstance(tree, GameTree) and tree.start == model.start)
            games = "\n".join(game if tree is model else format_tree(tree.nodes) for tree in shared)
            text = self._text[: model.start] + games + self._text[model.end :]
        else:
            text = self._text.removesuffix("\n") + f"\n{game}\n"
        line_end = "\r\n" if b"\r\n" in self.data.replace(b"\0", b"") else "\n"
        with suppress(ValueError):
            if decode_sgf(data := text.replace("\n", line_end).encode(encoding)) == text:
                return data
        return _in_utf8(text).replace("\n", line_end).encode(errors="replace")


def with_properties(game: str, **values: str) -> str:
    """The game with these properties in its root. One that is empty is removed."""
    nodes = _nodes(game)
    for name, value in values.items():
        _set_fact(nodes, name, value)
    return format_tree(nodes)


def revise(game: str, before: Record, after: Record) -> str:
    """The game, which was read as `before`, with the moves, variations, comments and result of `after`.

    A node that both have keeps its properties. What was left out on reading, such as a variation with an illegal
    move, stays too, unless the move that leads to it is gone.
    """
    nodes = _nodes(game)
    _Reviser(nodes, before).revise(_positions(before), _positions(after))
    if after.winner != before.winner:
        _set_fact(nodes, "RE", "" if after.winner is None else RESULTS[after.winner])
    return format_tree(nodes)


@dataclass(eq=False)
class _Position:
    move: int
    ply: int
    comment: str = ""
    children: list["_Position"] = field(default_factory=list)
    successor: "_Position | None" = None  # the child that goes on with its line

    def line(self) -> Iterator["_Position"]:
        position: _Position | None = self
        while position:
            yield position
            position = position.successor


class _Task(NamedTuple):
    """A node, and the position after it in the game as it was read and as it is to be."""

    place: int
    old: _Position
    new: _Position
    is_main: bool


class _Reviser:
    """Changes nodes in place. Those that it takes out stay in the list, where nothing leads to them."""

    def __init__(self, nodes: list[Node], record: Record) -> None:
        main = list(line_from(nodes, 0))
        start, count = read_start([nodes[place] for place in main], record.options)
        self._nodes, self._setup = nodes, main[: max(count, 1)]
        self._opening = () if record.start else start.opening  # setup stones that were read as the first moves
        self._size, self._first = record.options["size"], record.start.get("to_play", BLACK)

    def revise(self, old: _Position, new: _Position) -> None:
        start, opening = self._setup[-1], self._opening
        self._split_off_moves(start, _moves_of(self._nodes[start], is_set_up=True))
        waiting = [_Task(start, old, new, True)]
        if opening:
            if (end := _unbranched(new, opening)) is None:
                self._play_opening(opening)
            else:
                waiting = [_Task(start, list(old.line())[len(opening)], end, True)]
        while waiting:
            waiting += self._revise_position(waiting.pop())

    def _revise_position(self, task: _Task) -> Iterator[_Task]:
        nodes, (place, old, new, is_main) = self._nodes, task
        parents, exits = self._surroundings(place)
        if new.comment != old.comment:
            earlier = self._setup if place == self._setup[-1] else []
            for each in (*earlier, place, *parents.keys() - exits):
                nodes[each].properties.pop("C", None)
            nodes[place].properties.update(_comment(new))
        firsts: dict[_Position, int] = {}  # the node of each child of `new`
        unmatched, heirs = list(old.children), _heirs(old, new)
        for each in exits:
            moves = self._cells(each)
            if not (child := next((child for child in unmatched if moves[:1] == [child.move]), None)):
                continue
            unmatched.remove(child)
            if not (heir := heirs.get(child)):
                nodes[parents[each]].children.remove(each)
                continue
            if place == self._setup[-1]:
                self._spell_out(each)  # or stones that are added there would count as setup, once they came first
            firsts[heir] = each
            yield _Task(each, *self._ends(each, child, heir), is_main and heir is new.successor)
        last = [*itertools.takewhile(lambda each: each not in exits, line_from(nodes, place))][-1]
        for child in new.children:
            if child not in firsts:
                move = {LETTERS[self._first * (-1) ** new.ply]: [format_point(child.move, self._size)]}
                nodes[last].children.append(added := self._add(move))
                firsts[child], parents[added] = added, last
                yield _Task(added, _Position(child.move, child.ply), child, is_main and child is new.successor)
        if new.successor:
            each = firsts[new.successor]
            while each != place:
                nodes[parents[each]].children.remove(each)
                nodes[parents[each]].children.insert(0, each)
                each = parents[each]
        elif (others := nodes[last].children) and (is_main or others[0] in firsts.values()):
            others.insert(0, self._add({}))  # which ends the line, so that the others are variations

    def _ends(self, place: int, old: _Position, new: _Position) -> tuple[_Position, _Position]:
        """The positions after a node, given those after its first move. It is split if they differ before its end."""
        later = self._cells(place)[1:]
        is_readable = len(later) + 1 == len(_moves_of(self._nodes[place], is_set_up=False))
        if is_readable and (old_end := _unbranched(old, later)) and (new_end := _unbranched(new, later)):
            return old_end, new_end
        self._spell_out(place)
        return old, new

    def _surroundings(self, place: int) -> tuple[dict[int, int], list[int]]:
        """The parent of each node from here up to the next moves, and those moves' nodes in the order of reading."""
        parents, exits, lines = dict[int, int](), list[int](), deque([place])
        while lines:
            for each in line_from(self._nodes, lines.popleft()):
                if each != place and self._nodes[each].properties.keys() & {"B", "W", *SETUP}:
                    exits.append(each)
                    break
                parents |= dict.fromkeys(self._nodes[each].children, each)
                lines += self._nodes[each].children[1:]
        return parents, exits

    def _cells(self, place: int) -> list[int]:
        """A node's moves, as far as they can be read."""
        cells = []
        with suppress(InputError):
            for _, point in _moves_of(self._nodes[place], is_set_up=False):
                cells.append(parse_point(point, self._size))
        return cells

    def _add(self, properties: dict[str, list[str]]) -> int:
        self._nodes.append(Node(0, properties, []))
        return len(self._nodes) - 1

    def _insert_moves(self, place: int, moves: list[tuple[str, str]]) -> Node:
        """Put a node for each move between this node and its children. Returns the last."""
        node = self._nodes[place]
        for letter, point in moves:
            following = self._add({letter: [point]})
            self._nodes[following].children[:], node.children[:] = node.children, [following]
            node = self._nodes[following]
        return node

    def _split_off_moves(self, place: int, moves: list[tuple[str, str]]) -> None:
        """Give each of these moves of a node a node of its own. The last takes the comment, which is about it."""
        if moves:
            properties = self._nodes[place].properties
            comment = {"C": properties.pop("C")} if "C" in properties else {}
            for name in "BW":
                properties.pop(name, None)
            self._insert_moves(place, moves).properties.update(comment)

    def _spell_out(self, place: int) -> None:
        """Turn a node of several moves into one of its first, which the others follow."""
        node = self._nodes[place]
        (letter, point), *later = _moves_of(node, is_set_up=False)
        for name in SETUP:
            node.properties.pop(name, None)
        self._split_off_moves(place, later)
        node.properties[letter] = [point]

    def _play_opening(self, opening: tuple[int, ...]) -> None:
        """Turn the setup stones into moves, so that there can be comments and variations between them."""
        setup = [self._nodes[place].properties for place in self._setup]
        comments = [value for properties in setup for value in properties.pop("C", [])]
        for properties, name in itertools.product(setup, SETUP):
            properties.pop(name, None)
        moves = [(LETTERS[(-1) ** ply], format_point(cell, self._size)) for ply, cell in enumerate(opening)]
        self._insert_moves(self._setup[-1], moves).properties.update({"C": ["\n\n".join(comments)]} if comments else {})


def _moves_of(node: Node, *, is_set_up: bool) -> list[tuple[str, str]]:
    return list(node_moves(node, is_set_up=is_set_up))


def _comment(position: _Position) -> dict[str, list[str]]:
    return {"C": [escape(position.comment)]} if position.comment else {}


def _positions(record: Record) -> _Position:
    """The root of a record's tree."""
    lines = list[list[_Position]]()
    for parent, branch, moves, comments in (Variation(0, 0, record.moves, record.comments), *record.variations):
        line = [lines[parent][branch - lines[parent][0].ply] if lines else _Position(PASS, 0)]
        for move in moves:
            line[-1].children.append(child := _Position(move, line[-1].ply + 1))
            if line[1:] or not lines:
                line[-1].successor = child
            line.append(child)
        for ply, text in comments.items():
            line[ply - branch].comment = "\n".join(filter(None, [line[ply - branch].comment, text]))
        lines.append(line)
    return lines[0][0]


def _unbranched(start: _Position, moves: Sequence[int]) -> _Position | None:
    """The position after these moves, if nothing before it has a comment or another move."""
    for move in moves:
        if start.comment or not start.successor or start.children[1:] or start.successor.move != move:
            return None
        start = start.successor
    return start


def _heirs(old: _Position, new: _Position) -> dict[_Position, _Position]:
    """What has become of each child that is still there. Where several have the same move, what follows them tells."""

    def likeness(pair: tuple[_Position, _Position]) -> int:
        common = [pair]
        for one, other in common:
            children = {child.move: child for child in other.children}
            common += [(child, children[child.move]) for child in one.children if child.move in children]
        return sum(1 + (one.comment == other.comment) for one, other in common)

    pairs = [(child, heir) for child in old.children for heir in new.children if child.move == heir.move]
    if len({child.move for child, _ in pairs}) < len(pairs):
        pairs.sort(key=likeness, reverse=True)
    heirs: dict[_Position, _Position] = {}
    for child, heir in pairs:
        if child not in heirs and heir not in heirs.values():
            heirs[child] = heir
    return heirs


def _nodes(game: str) -> list[Node]:
    if isinstance(tree := next(parse_trees(game), InputError("This is not SGF.")), InputError):
        raise tree
    return tree.nodes


def _content(nodes: list[Node]) -> list[tuple[dict[str, list[str]], list[int]]]:
    return [({name: value for name, value in node.properties.items() if name != "CA"}, node.children) for node in nodes]


def _set_fact(nodes: list[Node], name: str, value: str) -> None:
    """A property of the whole game, which some files have in another node than the root."""
    for node in nodes[bool(value) :]:
        node.properties.pop(name, None)
    if value:
        nodes[0].properties[name] = [value]


def _in_utf8(text: str) -> str:
    """The text, in which every game declares UTF-8."""
    parts, end = list[str](), 0
    for tree in parse_trees(text):
        if isinstance(tree, GameTree):
            _set_fact(tree.nodes, "CA", "UTF-8")
            parts += text[end : tree.start], format_tree(tree.nodes)
            end = tree.end
    return "".join([*parts, text[end:]])
