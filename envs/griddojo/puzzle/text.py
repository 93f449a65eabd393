"""The sliding puzzle in words, for language models."""

# ruff: noqa: RUF001 - Chinese has full-width punctuation

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.text.rules import Move, TextRules, grid

_DIRECTIONS = ("up", "down", "left", "right")
_SPELLINGS = {
    spelling: action
    for action, (word, chinese, arrow) in enumerate(zip(_DIRECTIONS, "上下左右", "↑↓←→", strict=True))
    for spelling in (word, word[0], chinese, arrow)
}
_MOVE = re.compile(r"[(\[]?(?:move:? )?(?:(?:the )?blank |空格)?[向往]?(\S+?)(?:移动?)?[)\]]?")
_LARGEST_PROVED, _TASK_SCRAMBLE = 16, (10, 40)  # a larger board, dealt at random, is beyond the judge


class PuzzleText(TextRules):
    """A move is the direction in which the blank goes."""

    task_player = "idastar"
    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "en": {
            "rules": "Solve this sliding puzzle in as few moves as you can. 0 is the blank. A move swaps the blank "
            "with the tile above it, below it, to its left or to its right. The goal is:\n{goal}",
            "board": "The board now:\n{board}",
            "notation": "Write a move as the direction in which the blank goes: up, down, left or right.",
            "edge": "the blank is at that edge of the board already",
        },
        "zh": {
            "rules": "请用尽量少的步数还原这个滑块拼图。0 是空格。每一步把空格与它上、下、左或右相邻的方块交换。"
            "目标是：\n{goal}",
            "board": "当前局面：\n{board}",
            "notation": "走法写成空格移动的方向：up（上）、down（下）、left（左）或 right（右）。",
            "edge": "空格已经在那一侧的边上",
        },
    }

    def rules(self) -> str:
        tiles, cols = [*range(1, self.game.cells), 0], self.game.shape[1]
        return self.say("rules", goal=grid([tiles[start : start + cols] for start in range(0, len(tiles), cols)]))

    def board(self, state: State) -> str:
        return self.say("board", board=grid(state.board[0].tolist()))

    def short_board(self, state: State) -> str:
        """Tiles of one digit need no spaces, and many tokenizers then give each cell one token."""
        gap = " " * (self.game.cells > 10)
        return "\n".join(gap.join(map(str, row)) for row in state.board[0].tolist())

    def write(self, move: Move) -> str:
        return _DIRECTIONS[move[0]]

    def read(self, answer: str, state: State) -> Move | None:
        if not (found := _MOVE.fullmatch(answer)) or (action := _SPELLINGS.get(found[1])) is None:
            return None
        if not legal_mask(state)[0, action]:
            raise self.illegal("edge")
        return (action,)

    def task_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return (
            {"scramble": _TASK_SCRAMBLE}
            if self.game.cells > _LARGEST_PROVED and self.game.options()["scramble"] is None
            else {}
        )
