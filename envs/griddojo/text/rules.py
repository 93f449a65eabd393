"""What a game says about itself in words, and how its moves are written in an answer."""

# ruff: noqa: RUF001 - Chinese has full-width punctuation

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import IllegalActionError, InputError, check_choice
from griddojo.core.game import Game
from griddojo.core.observations import as_batch
from griddojo.core.planning import from_observation, legal_mask
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame

#: The actions that make one move: two clicks in Lianliankan, and one action elsewhere.
Move = tuple[int, ...]


class TextRules:
    """A game in words, in one language. `Game.text_rules` makes it.

    This class serves any game as it is, with the board of `Game.text` and the moves of `Game.format_moves`.
    A subclass adds the rules to `texts`, and overrides what it can say better. Each `state` has one board.
    """

    #: For each language, templates for `str.format`. A subclass lists only those that it adds or changes.
    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "en": {
            "rules": "You are playing {title}.",
            "notation": "Write a move as the number of its action.",
            "side": "You are {side}.",
            "legal moves": "Legal moves: {moves}",
            "how to answer": "Choose one move. You may reason first. End with <answer>MOVE</answer>.",
            "how to answer briefly": "Reply with <answer>MOVE</answer>.",
            "how to call": "Play each move by calling the tool `move`, until the game is over.",
            "picture": "The picture shows the board now.",
            "empty": "Your reply was empty.",
            "cut off": "Your reply was cut off before it gave an answer. Be shorter.",
            "no answer": "Your reply has no move between <answer> and </answer>.",
            "only reasoning": "Your reply has no move between <answer> and </answer> after its reasoning has ended.",
            "unreadable": "Your answer {answer} is not one move.",
            "illegal": "Your move {answer} is illegal: {reason}.",
            "not offered": "it cannot be played here",
            "try again": "Try again.",
            "forfeit": "No tries are left, so you forfeit the game.",
            "won": "The game is over. You have won.",
            "lost": "The game is over. You have lost.",
            "drawn": "The game is over. It is a draw.",
            "decided": "The game is over. The side that moved last has won.",
            "out of steps": "The game is over. It has reached the step limit.",
        },
        "zh": {
            "rules": "你正在玩 {title}。",
            "notation": "走法写成动作的编号。",
            "side": "你是 {side}。",
            "legal moves": "合法走法：{moves}",
            "how to answer": "请选择一步。可以先推理，最后以 <answer>走法</answer> 结尾。",
            "how to answer briefly": "请回答 <answer>走法</answer>。",
            "how to call": "每一步都调用工具 `move` 来走，直到游戏结束。",
            "picture": "图片显示的是当前局面。",
            "empty": "你的回复是空的。",
            "cut off": "你的回复在给出答案之前被截断了，请简短一些。",
            "no answer": "你的回复没有把走法写在 <answer> 和 </answer> 之间。",
            "only reasoning": "你的回复没有在推理结束之后把走法写在 <answer> 和 </answer> 之间。",
            "unreadable": "你的答案 {answer} 不是一步走法。",
            "illegal": "你的走法 {answer} 不合法：{reason}。",
            "not offered": "现在不能这样走",
            "try again": "请重试。",
            "forfeit": "重试次数已用完，本局判负。",
            "won": "游戏结束，你赢了。",
            "lost": "游戏结束，你输了。",
            "drawn": "游戏结束，双方和棋。",
            "decided": "游戏结束，最后走的一方获胜。",
            "out of steps": "游戏结束，已达到步数上限。",
        },
    }
    #: Those of the game's `cosmetic_options` that change how a move is written, and so are stored with a task.
    notation_options: ClassVar[tuple[str, ...]] = ()
    #: The agent from whose games `text_tasks` takes its positions.
    task_player: ClassVar[str] = "random"
    #: The default of `text_tasks(moves_left=)`. With None, a task is a board as it is dealt.
    task_moves_left: ClassVar[tuple[int, int] | None] = None

    def __init__(self, game: Game, language: str = "en") -> None:
        self.game, self.language = game, check_choice("language", language, self.texts)
        layers = (vars(each).get("texts", {}) for each in reversed(type(self).__mro__))
        self._texts = {
            key: text for layer in layers for key, text in (layer.get(language) or layer.get("en", {})).items()
        }

    def say(self, key: str, **values: Any) -> str:
        """One of `texts`, with these values filled in."""
        return self._texts[key].format(**values)

    def sentences(self, *sentences: str) -> str:
        """Those that are not empty, as one paragraph."""
        return ("" if self.language == "zh" else " ").join(filter(None, sentences))

    def rules(self) -> str:
        """The rules in force, the aim, and what the board's symbols mean."""
        return self.say("rules", title=self.game.title())

    def board(self, state: State) -> str:
        """The board with its coordinates."""
        return self.game.text(state.position)

    def short_board(self, state: State) -> str:
        """The same in as few tokens as will do."""
        return self.board(state)

    def status(self, state: State) -> list[str]:
        """A line for all else that the player of a running board may know, such as its side."""
        if not isinstance(self.game, TwoSidedGame):
            return []
        return [self.say("side", side=self.game.side_name(state.position.to_play[0]).title())]

    def legal_moves(self, state: State) -> list[Move]:
        """Each move that can be played on a running board, once."""
        return [(action,) for action in np.flatnonzero(legal_mask(state)[0]).tolist()]

    def write(self, move: Move) -> str:
        """A move as it may stand in an answer."""
        return self.game.format_moves(move)

    def read(self, answer: str, state: State) -> Move | None:
        """The legal move in an answer, or None if it is not written as one move.

        The answer comes in lower case and without markup. For an illegal move, raise what `illegal` returns.
        """
        try:
            actions = self.game.parse_moves(answer)
        except InputError:
            return None
        if len(actions) == 1 and not legal_mask(state)[0, actions[0]]:
            raise self.illegal("not offered")
        return tuple(actions) if len(actions) == 1 else None

    def illegal(self, key: str, **values: Any) -> IllegalActionError:
        """The error for an illegal move, whose reason is one of `texts`."""
        return IllegalActionError(self.say(key, **values))

    def actions(self, move: Move, state: State) -> Move:
        """The actions that play a legal move. They differ from it only on a board where a move has been begun."""
        return move

    def begins_move(self, state: State) -> Array:
        """For each board of a whole batch, whether no part of a move has been played on it."""
        return np.ones(len(state), np.bool_)

    def observed(self, observation: Array, played: Sequence[int]) -> State:
        """The state behind an observation. `played` holds the observer's actions so far in this episode."""
        return from_observation(as_batch(observation), self.game)

    def task_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The env arguments that `text_tasks` adds to those `given`, so that the judge can prove its grades."""
        return {}


def grid(cells: Sequence[Sequence[object]]) -> str:
    """Rows of cells in aligned columns, under the labels c1, c2, ... and beside the labels r1, r2, ..."""
    rows = [["", *(f"c{col}" for col in range(1, len(cells[0]) + 1))]]
    rows += [[f"r{number}", *map(str, row)] for number, row in enumerate(cells, 1)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" ".join(map(str.rjust, row, widths)) for row in rows)


def text_rules_of(game: Game, language: str = "en") -> TextRules:
    """The game's own words, or those that serve any game."""
    return game.text_rules(language) or TextRules(game, language)
