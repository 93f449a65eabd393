"""Lianliankan in words, for language models."""

# ruff: noqa: RUF001 - Chinese has full-width punctuation

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.lianliankan.dynamics import NOTHING, Rules
from griddojo.lianliankan.gravity import GRAVITIES
from griddojo.lianliankan.links import find_links, find_path
from griddojo.text.rules import Move, TextRules, grid

_SHUFFLE = ("shuffle", "reshuffle", "洗牌", "重排")
_CELL = r"[(\[]? ?(?:r ?([0-9]{1,3})[ ,]{0,3}c ?([0-9]{1,3})|([0-9]{1,3}) ?, ?([0-9]{1,3})) ?[)\]]?"
_PAIR = re.compile(rf"{_CELL}(?![0-9])(?:[ ,;&+<>→–—和与-]|and|to){{0,6}}{_CELL}")


class LianliankanText(TextRules):
    """A move is a pair of cells, such as r1c2-r3c4, or a reshuffle."""

    task_player, task_moves_left = "solver", (3, 12)
    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "en": {
            "rules": "You are playing Lianliankan. Clear the board. A move removes two equal tiles that a path joins. "
            "The path runs across and down through empty cells, in at most three straight segments.",
            "board": "Each number is a tile, and . is an empty cell.\n{board}",
            "picture": "The picture shows the board now. Row r1 is at the top, and column c1 on the left.",
            "border": "It may also run round the outside of the board.",
            "no border": "It must stay on the board.",
            "none": "The other tiles stay where they are.",
            "down": "After each move the tiles fall down.",
            "up": "After each move the tiles slide up.",
            "left": "After each move the tiles slide to the left.",
            "right": "After each move the tiles slide to the right.",
            "split-vertical": "After each move the tiles in the upper half slide up, and the others down.",
            "split-horizontal": "After each move the tiles in the left half slide left, and the others right.",
            "gather-vertical": "After each move the tiles slide up or down, towards the middle.",
            "gather-horizontal": "After each move the tiles slide left or right, towards the middle.",
            "stuck": "You lose if no pair can be removed.",
            "shuffling": "The move shuffle rearranges the tiles. You lose if no pair and no shuffle is left.",
            "shuffles left": "Shuffles left: {count}",
            "selected": "The tile at {cell} is selected, so your pair must include it.",
            "notation": "Write a pair as the row and column of each tile, as in r1c2-r3c4.",
            "off": "the board runs from r1c1 to {corner}",
            "same cell": "a tile cannot be paired with itself",
            "empty cell": "{cell} is empty",
            "unequal": "the tiles are {first} and {second}, which are not equal",
            "no path": "no path of at most three straight segments joins those tiles through empty cells",
            "not selected": "it leaves out the selected tile",
            "no shuffle": "no shuffle is left",
        },
        "zh": {
            "rules": "你正在玩连连看，目标是消除所有的牌。每一步消除两张能连通的相同的牌。"
            "连线只能横竖穿过空格，最多由三条直线段组成。",
            "board": "每个数字是一张牌，. 是空格。\n{board}",
            "picture": "图片显示的是当前局面。最上面一行是 r1，最左边一列是 c1。",
            "border": "连线也可以绕到棋盘外面。",
            "no border": "连线不能超出棋盘。",
            "none": "其余的牌保持不动。",
            "down": "每一步之后，牌向下落。",
            "up": "每一步之后，牌向上靠拢。",
            "left": "每一步之后，牌向左靠拢。",
            "right": "每一步之后，牌向右靠拢。",
            "split-vertical": "每一步之后，上半部分的牌向上靠拢，其余的向下。",
            "split-horizontal": "每一步之后，左半部分的牌向左靠拢，其余的向右。",
            "gather-vertical": "每一步之后，牌从上下两边向中间靠拢。",
            "gather-horizontal": "每一步之后，牌从左右两边向中间靠拢。",
            "stuck": "没有可消除的牌时就输了。",
            "shuffling": "走法 shuffle 会重新洗牌。既没有可消除的牌、又没有洗牌次数时就输了。",
            "shuffles left": "剩余洗牌次数：{count}",
            "selected": "{cell} 的牌已被选中，你的走法必须包含它。",
            "notation": "走法写成两张牌各自的行（r）和列（c），例如 r1c2-r3c4。",
            "off": "棋盘的范围是 r1c1 到 {corner}",
            "same cell": "一张牌不能和它自己配对",
            "empty cell": "{cell} 是空格",
            "unequal": "这两张牌是 {first} 和 {second}，并不相同",
            "no path": "这两张牌之间没有最多三条直线段、只穿过空格的连线",
            "not selected": "它没有包含已选中的牌",
            "no shuffle": "洗牌次数已经用完",
        },
    }

    def __init__(self, game: Game, language: str) -> None:
        super().__init__(game, language)
        self._rules: Rules = game.rules()

    def rules(self) -> str:
        border, gravity = "border" if self._rules.border else "no border", GRAVITIES[self._rules.gravity]
        return self.sentences(
            *map(self.say, ("rules", border, gravity, "shuffling" if self._rules.shuffles else "stuck"))
        )

    def board(self, state: State) -> str:
        return self.say("board", board=self._grid(state))

    def short_board(self, state: State) -> str:
        """Without the spaces that align the columns."""
        return "\n".join(" ".join(line.split()) for line in self._grid(state).splitlines())

    def status(self, state: State) -> list[str]:
        lines = [self.say("shuffles left", count=state.position.shuffles[0])] if self._rules.shuffles else []
        if (bound := self._bound_to(state)) != NOTHING:
            lines.append(self.say("selected", cell=self._name(bound)))
        return lines

    def legal_moves(self, state: State) -> list[Move]:
        pairs: list[Move] = [*find_links(state.board[0], self._rules.border)]
        if (bound := self._bound_to(state)) != NOTHING:
            return [pair for pair in pairs if bound in pair]
        return [*pairs, (self.game.cells,)] if state.position.shuffles[0] else pairs

    def write(self, move: Move) -> str:
        return _SHUFFLE[0] if move == (self.game.cells,) else "-".join(map(self._name, move))

    def read(self, answer: str, state: State) -> Move | None:
        if answer in _SHUFFLE:
            if not state.position.shuffles[0]:
                raise self.illegal("no shuffle")
            move: Move = (self.game.cells,)
        elif found := _PAIR.fullmatch(answer):
            move = self._pair([int(number) - 1 for number in found.groups() if number], state)
        else:
            return None
        if self._bound_to(state) not in (NOTHING, *move):
            raise self.illegal("not selected")
        return move

    def actions(self, move: Move, state: State) -> Move:
        """A selected tile needs no first click if it is in the pair. Any other is clicked again, which releases it."""
        if (selected := int(state.position.selected[0])) == NOTHING:
            return move
        return tuple(cell for cell in move if cell != selected) if selected in move else (selected, *move)

    def begins_move(self, state: State) -> Array:
        return state.position.selected == NOTHING

    def observed(self, observation: Array, played: Sequence[int]) -> State:
        """The `"board"` observation does not count reshuffles, so those that were played are taken off."""
        state = super().observed(observation, played)
        if self.game.observation != "board":
            return state
        left = max(0, self._rules.shuffles - list(played).count(self.game.cells))
        return State(self.game, state.position._replace(shuffles=np.array([left])), state.episodes)

    def task_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if given.get("shuffles"):
            raise InputError("While a reshuffle is left, no pair is proved to lose. Make tasks with shuffles=0.")
        return {"shuffles": 0}

    def _bound_to(self, state: State) -> int:
        """The tile that the next pair must include. Under `mask="links"` a selection cannot be released."""
        return NOTHING if self._rules.offers_all_tiles else int(state.position.selected[0])

    def _grid(self, state: State) -> str:
        return grid([[kind or "." for kind in row] for row in state.board[0].tolist()])

    def _name(self, cell: int) -> str:
        return f"r{cell // self._rules.cols + 1}c{cell % self._rules.cols + 1}"

    def _pair(self, numbers: list[int], state: State) -> Move:
        """The cells at a row, a column, a row and a column, if they link."""
        rules, places = self._rules, (numbers[:2], numbers[2:])
        if not all(0 <= row < rules.rows and 0 <= col < rules.cols for row, col in places):
            raise self.illegal("off", corner=self._name(self.game.cells - 1))
        first, second = (row * rules.cols + col for row, col in places)
        kinds = state.position.board[0]
        for cell in (first, second):
            if not kinds[cell]:
                raise self.illegal("empty cell", cell=self._name(cell))
        if first == second:
            raise self.illegal("same cell")
        if kinds[first] != kinds[second]:
            raise self.illegal("unequal", first=kinds[first], second=kinds[second])
        if find_path(state.board[0], first, second, rules.border) is None:
            raise self.illegal("no path")
        return first, second
