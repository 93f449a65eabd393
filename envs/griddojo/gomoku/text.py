"""Gomoku in words, for language models."""

# ruff: noqa: RUF001 - Chinese has full-width punctuation

import re
from collections.abc import Mapping
from typing import ClassVar

from griddojo.core.errors import InputError
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.gomoku.notation import COLUMNS, parse_points
from griddojo.gomoku.rules import MIN_IN_ROW, N_IN_ROW
from griddojo.text.rules import Move, TextRules

_MOVE = re.compile(r"[(\[]? ?([a-z])[ ,-]{0,3}([0-9]{1,3}) ?[)\]]?")


class GomokuText(TextRules):
    """A move is a point, such as h8."""

    game: TwoSidedGame
    notation_options = ("rows_from",)
    task_player, task_moves_left = "threat:1,noise=0.1", (1, 12)
    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "en": {
            "rules": "You are playing {game} on a {size}x{size} board. Black (X) and White (O) take turns to put a "
            "stone on an empty point (.). A line runs across, down or diagonally. A full board is a draw.",
            "numbers": "three four five six",
            "gomoku": "Gomoku",
            "shorter": "{n} in a row",
            "freestyle": "{N} or more stones of one colour in an unbroken line win.",
            "standard": "Exactly {n} stones of one colour in an unbroken line win. {More} or more do not.",
            "renju": "White wins with five or more stones in an unbroken line, and Black with exactly five. Unless "
            "the stone makes five, Black may not make a line of six or more, two fours, or two open threes.",
            "black": "You are Black (X).",
            "white": "You are White (O).",
            "notation": "Write a move as the column's letter and then the row's number, as in a1.",
            "off": "the board runs from a1 to {corner}",
            "taken": "there is a stone on that point",
            "forbidden": "that point is forbidden to Black, as it makes six or more, two fours or two open threes",
        },
        "zh": {
            "rules": "你正在 {size}x{size} 的棋盘上下{game}。黑方（X）和白方（O）轮流在空点（.）落子。"
            "连线可以是横、竖或斜的。棋盘下满则为和棋。",
            "numbers": "三 四 五 六",
            "gomoku": "五子棋",
            "shorter": "{n}子连线棋",
            "freestyle": "同色{N}子或更多连成一线者获胜。",
            "standard": "同色恰好{n}子连成一线者获胜，{More}子及以上不算。",
            "renju": "白方五子或更多连成一线即胜，黑方须恰好五子。除非这一子成五，黑方不得下出长连、四四或三三。",
            "black": "你执黑（X）。",
            "white": "你执白（O）。",
            "notation": "走法写成列的字母加行的数字，例如 a1。",
            "off": "棋盘的范围是 a1 到 {corner}",
            "taken": "那个点上已经有棋子",
            "forbidden": "那个点是黑方的禁手（长连、四四或三三）",
        },
    }

    def __init__(self, game: TwoSidedGame, language: str, rule: str, n_in_row: int, rows_from: str) -> None:
        super().__init__(game, language)
        self._rule, self._n_in_row, self._rows_from = rule, n_in_row, rows_from

    def rules(self) -> str:
        """A shorter line is not called Gomoku, which would suggest five to a model."""
        n, more, *_ = self.say("numbers").split()[self._n_in_row - MIN_IN_ROW :]
        name = self.say("gomoku" if self._n_in_row == N_IN_ROW else "shorter", n=n)
        aim = self.say(self._rule, n=n, N=n.title(), More=more.title())
        return self.sentences(self.say("rules", game=name, size=self.game.shape[0]), aim)

    def status(self, state: State) -> list[str]:
        return [self.say(self.game.side_name(state.position.to_play[0]))]

    def read(self, answer: str, state: State) -> Move | None:
        if not (found := _MOVE.fullmatch(answer)):
            return None
        size = self.game.shape[0]
        try:
            (cell,) = parse_points(found[1] + found[2], size, self._rows_from)
        except InputError:
            raise self.illegal("off", corner=f"{COLUMNS[size - 1]}{size}") from None
        if not legal_mask(state)[0, cell]:
            raise self.illegal("taken" if state.position.board[0, cell] else "forbidden")
        return (cell,)
