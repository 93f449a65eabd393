"""Draws a tree of variations: moves go to the right, and each variation has a row."""

from collections import defaultdict

from griddojo.gomoku.rules import BLACK, WHITE
from griddojo.rendering.shapes import Point
from griddojo_app.desktop.gomoku.panels import STONES
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.games.study.study import Study
from griddojo_app.games.study.tree import Node, Tree
from griddojo_app.looks.palette import GOLD

_PITCH = 30


def rows_of(tree: Tree) -> dict[Node, int]:
    """Each node's row. Later branches are placed first, so that no two lines cross."""
    rows, free, waiting = dict[Node, int](), defaultdict[int, int](int), [tree.root]
    while waiting:
        line = list(tree.line(waiting.pop()))
        plies = range(line[0].ply - 1, line[-1].ply + 1)
        row = max(free[ply] for ply in plies)
        rows |= dict.fromkeys(line, row)
        free.update(dict.fromkeys(plies, row + 1))
        waiting += [first for node in line for first in reversed(tree.branches(node))]
    return rows


class TreeView:
    """Each move is a stone with its number. It keeps the current one in sight."""

    def __init__(self, study: Study) -> None:
        self._study, self._tree, self._changes = study, study.tree, -1
        self._rows: dict[Node, int] = {}
        self._extent = 0, 0  # the last ply and the last row
        self._nodes: dict[tuple[int, int], Node] = {}  # by ply and row
        self._spots: dict[Node, Area] = {}  # of those in sight

    def node_at(self, point: Point) -> Node | None:
        return next((node for node, spot in self._spots.items() if spot.collidepoint(point)), None)

    def draw(self, canvas: Canvas, area: Area) -> None:
        tree, palette = self._tree, canvas.palette
        if self._changes != tree.changes:
            self._rows, self._changes = rows_of(tree), tree.changes
            self._extent = max(node.ply for node in self._rows), max(self._rows.values())
            self._nodes = {(node.ply, row): node for node, row in self._rows.items()}
        canvas.box(area, palette.well, 12)
        across, down = int((area.width - 8) // _PITCH), int((area.height - 8) // _PITCH)
        grid = area.centred(across * _PITCH, down * _PITCH)
        left = max(0, min(tree.node.ply - 2 * across // 3, self._extent[0] + 1 - across))
        top = max(0, min(self._rows[tree.node] - down // 2, self._extent[1] + 1 - down))

        def spot(node: Node) -> Area:
            return Area(grid.x + (node.ply - left) * _PITCH, grid.y + (self._rows[node] - top) * _PITCH, _PITCH, _PITCH)

        places = ((ply, row) for ply in range(left, left + across) for row in range(top, top + down))
        self._spots = {self._nodes[place]: spot(self._nodes[place]) for place in places if place in self._nodes}
        with canvas.clipped(grid):
            for node in self._spots:
                for parent, child in [*((node, child) for child in node.children), (node.parent, node)]:
                    if parent:
                        (x, y), (to_x, to_y) = spot(parent).center, spot(child).center
                        canvas.box(Area(x - 1, y, 2, to_y - y).clip(grid), palette.faint, 0)
                        canvas.box(Area(x - 1, to_y - 1, to_x - x, 2), palette.faint, 0)
        first = int(tree.state_of(tree.root).position.to_play[0])
        for node, place in self._spots.items():
            canvas.icon("dot", place.center, *((30, palette.primary) if node is tree.node else (24, palette.muted)))
            colour = BLACK if (first == BLACK) == bool(node.ply % 2) else WHITE
            canvas.icon("dot", place.center, 22, STONES[colour] if node.parent else palette.faint)
            if node.parent:
                size = 12 if node.ply < 100 else 10
                canvas.text(str(node.ply), place, size, STONES[-colour], bold=True, align="centre")
            for has, badge, y in ((node.comment, GOLD, -10), (self._study.marks_at(node), palette.alert, 10)):
                if has:
                    canvas.icon("dot", place.move(9, y).center, 11, palette.well)
                    canvas.icon("dot", place.move(9, y).center, 8, badge)
