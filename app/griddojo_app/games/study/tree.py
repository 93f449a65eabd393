"""A game with its variations and comments, as a tree that can be changed."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from griddojo import InputError
from griddojo.core.state import State
from griddojo_agents.replays import PASS, Replay, Variation
from griddojo_agents.replays.playing import play_move
from griddojo_agents.replays.variations import MAX_VARIATION_MOVES


@dataclasses.dataclass(eq=False, repr=False)
class Node:
    """The position after `move`. Its first child continues its line."""

    move: int = PASS
    parent: "Node | None" = None
    ply: int = 0
    comment: str = ""
    children: list["Node"] = dataclasses.field(default_factory=list)
    state: State | None = None  # once it has been needed

    def add(self, move: int) -> "Node":
        self.children.append(child := Node(move, self, self.ply + 1))
        return child

    def path(self) -> list["Node"]:
        """From the root to here."""
        path = [self]
        while path[-1].parent:
            path.append(path[-1].parent)
        return path[::-1]


class Tree:
    """`node` is the position on the board. `changes` counts the edits, so that others can tell when to catch up."""

    def __init__(self, replay: Replay) -> None:
        self.loaded, self.root, self.changes = replay, Node(state=next(replay.positions())), 0
        lines = [_grown(self.root, replay.moves, replay.comments)]
        for parent, branch, moves, comments in replay.variations:
            lines.append(_grown(lines[parent][branch - lines[parent][0].ply], moves, comments))
        self.node = lines[0][-1]
        #: Where a finished game ends. Moves from there are variations, so that the game keeps its result.
        self._end = None if replay.winner is None else self.node
        self._size = sum(len(line) - 1 for line in lines)

    @property
    def state(self) -> State:
        return self.state_of(self.node)

    @property
    def moves(self) -> list[int]:
        """Those that lead to the position on the board."""
        return [node.move for node in self.node.path()[1:]]

    @property
    def players(self) -> tuple[str, ...]:
        return self.loaded.players

    @property
    def recorded_end(self) -> Replay | None:
        """The game as it was loaded, if it is finished and the board shows its end."""
        return self.loaded if self.node is self._end else None

    @property
    def is_on_main_line(self) -> bool:
        return all(self.successor(node.parent) is node for node in self.node.path() if node.parent)

    def state_of(self, node: Node) -> State:
        for each in node.path() if node.state is None else ():
            if each.state is None and each.parent and each.parent.state is not None:
                each.state = play_move(each.parent.state, each.move, each.ply)
        assert node.state is not None
        return node.state

    def successor(self, node: Node) -> Node | None:
        """The node that continues this one's line."""
        return node.children[0] if node.children and node is not self._end else None

    def line(self, node: Node) -> Iterator[Node]:
        """This node, and the rest of its line."""
        following: Node | None = node
        while following:
            yield following
            following = self.successor(following)

    def branches(self, node: Node) -> list[Node]:
        """The first nodes of the variations that leave this one."""
        return [child for child in node.children if child is not self.successor(node)]

    def add_line(self, moves: Sequence[int]) -> list[Node]:
        """The nodes of these moves from the position on the board. Those that the tree lacks are added."""
        nodes = [self.node]
        for move in moves:
            if not (child := next((each for each in nodes[-1].children if each.move == move), None)):
                if self._size >= MAX_VARIATION_MOVES:
                    raise InputError("A game's variations may have {limit:,} moves in all.", limit=MAX_VARIATION_MOVES)
                state = play_move(self.state_of(nodes[-1]), move, nodes[-1].ply + 1)
                (child := nodes[-1].add(move)).state = state
                self._size, self.changes = self._size + 1, self.changes + 1
            nodes.append(child)
        return nodes[1:]

    def stepped(self, plies: int) -> Node:
        """The node so many moves along the line, or back."""
        if plies < 0:
            return self.node.path()[max(0, self.node.ply + plies)]
        ahead = list(self.line(self.node))
        return self.node.children[0] if len(ahead) == 1 and self.node.children else ahead[min(plies, len(ahead) - 1)]

    def sibling(self, by: int) -> Node:
        """The next or the previous alternative to the move on the board."""
        siblings = self.node.parent.children if self.node.parent else [self.node]
        return siblings[(siblings.index(self.node) + by) % len(siblings)]

    def comment_on(self, node: Node, text: str) -> None:
        if text != node.comment:
            node.comment, self.changes = text, self.changes + 1

    def promote(self) -> None:
        """Make the line through the position on the board the main one."""
        for node in self.node.path():
            if node.parent:
                node.parent.children.remove(node)
                node.parent.children.insert(0, node)
                self._end = None if node.parent is self._end else self._end
        self.changes += 1

    def delete(self) -> None:
        """Remove the move on the board, and all that follows it."""
        if parent := self.node.parent:
            parent.children.remove(self.node)
            self.node, self.changes = parent, self.changes + 1

    def line_replay(self) -> Replay:
        """The whole line through the position on the board, as a game without variations."""
        if self.is_on_main_line:
            return dataclasses.replace(self.replay(), variations=())
        moves = self.moves + [node.move for node in self.line(self.node)][1:]
        return Replay.of_moves(self.loaded.game, moves, start=self.loaded.start, players=self.players)

    def replay(self) -> Replay:
        """The whole tree. It has the result of its file for as long as the main line is that game."""
        loaded, main, variations = self.loaded, list(self.line(self.root)), list[Variation]()
        waiting = [(0, first) for node in main for first in self.branches(node)][::-1]
        while waiting:
            parent, first = waiting.pop()
            line = list(self.line(first))
            variations.append(Variation(parent, first.ply - 1, tuple(node.move for node in line), _comments(line)))
            waiting += [(len(variations), each) for node in line for each in self.branches(node)][::-1]
        details: dict[str, Any] = {"comments": _comments(main), "variations": tuple(variations)}
        if (moves := tuple(node.move for node in main[1:])) == loaded.moves:
            return dataclasses.replace(loaded, **details)
        details |= {"start": loaded.start, "players": loaded.players, "info": loaded.info}
        return Replay.of_moves(loaded.game, moves, note=loaded.note if loaded.winner is None else "", **details)


def _grown(first: Node, moves: Sequence[int], comments: Mapping[int, str]) -> list[Node]:
    """A new line from this node, which is the first of the list. A variation may comment on where it starts, too."""
    line = [first]
    for move in moves:
        line.append(line[-1].add(move))
    for ply, text in comments.items():
        node = line[ply - first.ply]
        node.comment = "\n".join(filter(None, [node.comment, text]))
    return line


def _comments(line: Sequence[Node]) -> dict[int, str]:
    return {node.ply: node.comment for node in line if node.comment}
