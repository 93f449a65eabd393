"""Says why a move has its verdict, as one player would tell another."""

import functools

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import Message
from griddojo.core.state import State
from griddojo.gomoku.rules import BLACK, N_IN_ROW, WHITE
from griddojo_agents.agent.grader import BEST, GOOD, LOST, SLOW, Judgement
from griddojo_agents.baselines.gomoku.grading.openings import is_sound_opening
from griddojo_agents.baselines.gomoku.grading.threats import Oversights, Shape, Threats, with_stone

_SIDES = {BLACK: Message("Black"), WHITE: Message("White")}
_NUMBERS = Message("one"), Message("two"), Message("three"), Message("four"), Message("five")
_NEAR = 2  # lines from the nearest stone


class Explainer:
    """Explains the moves on a state of one board. Where a shorter line wins, each shape is named by its own length."""

    def __init__(self, threats: Threats, state: State) -> None:
        self._threats, self._game, self._position = threats, threats.game, state.position
        self._board, self._colour = state.board[0], int(state.position.to_play[0])
        self._side, self._other = _SIDES[self._colour], _SIDES[-self._colour]
        self._three, self._four, self._five = _NUMBERS[self._game.n_in_row - 3 : self._game.n_in_row]

    def reason(self, action: int, found: Judgement) -> Message:
        """What the move overlooks is always said. Otherwise the reason is what it does, or what a better one would."""
        oversights = self._threats.oversights(self._board, self._colour, action)
        fault = self._fault(action, oversights, found)
        if oversights.own_fives:
            point = self._name(found.best_moves[0][0])
            missed = Message(
                "{side} could have made {five} in a row at {point}.", side=self._side, five=self._five, point=point
            )
            sentences = [missed, Message("This move only delays the win.") if found.verdict == SLOW else fault]
        elif found.verdict == LOST:
            sentences = [fault, self._hopelessness(found)]
        elif found.verdict == BEST:
            sentences = self._praise(action, found)
        elif found.verdict == SLOW:
            sentences = [Message("This move only delays the win."), self._missed_win(found)]
        else:
            advice = self._missed_win(found) if found.missed_win else self._advice(action, found, is_block=bool(fault))
            sentences = [fault or self._consequence(action, found), advice]
        said = filter(None, sentences)
        return functools.reduce(lambda first, second: Message("{first} {second}", first=first, second=second), said)

    def _fault(self, action: int, oversights: Oversights, found: Judgement) -> Message | None:
        """The foul, or the four or the open three that the move leaves on the board."""
        if oversights.is_foul:
            foul = Message(self._game.foul_at(self._position, action))
            return Message("This point is forbidden to Black ({foul}), so the move loses the game.", foul=foul)
        if oversights.fives:
            return self._unblocked_four()
        if not oversights.open_fours or self._game.n_in_row < 4:  # there an open three would be a single stone
            return None
        words = {"other": self._other, "three": self._three}
        if self._threats.fives(self._board, -self._colour):
            return Message(
                "{other} has a {four} and an open {three}, and one stone cannot block both.", four=self._four, **words
            )
        if found.verdict == LOST or found.missed_win:
            return Message("{other} has an open {three}, which this move does not stop.", **words)
        return Message("{other} has an open {three}, and it had to be blocked.", **words)

    def _unblocked_four(self) -> Message:
        first, *others = self._threats.fives(self._board, -self._colour)
        words = {"other": self._other, "four": self._four}
        if others and self._are_ends(first, others[-1]):
            return Message("{other} has an open {four}, and one stone cannot block both ends.", **words)
        if others:
            return Message("{other} has two {four}s, and one stone cannot block both.", **words)
        if self._threats.is_forbidden(self._board, self._colour, first):
            return Message(
                "{other} has a {four}, and the block at {point} is forbidden.", point=self._name(first), **words
            )
        return Message("{other} has a {four}, and it had to be blocked.", **words)

    def _hopelessness(self, found: Judgement) -> Message:
        if found.before == 0 and found.exact:
            return Message("The game was already lost: {other} can force a win against any move.", other=self._other)
        return Message("The game was already as good as lost: no move was found that saves {side}.", side=self._side)

    def _praise(self, action: int, found: Judgement) -> list[Message | None]:
        if self._game.n_in_row == N_IN_ROW and is_sound_opening(self._board, self._colour, action):
            return [Message("This is a standard opening move.")]
        if action in self._threats.fives(self._board, self._colour):
            return [Message("{side} makes {five} in a row, and wins.", side=self._side, five=self._five)]
        does = self._this_move(action)
        if found.after == 1:
            return [does, Message("{side} can force a win.", side=self._side)]
        if found.exact and found.after == 1 / 2:
            return [does, Message("With best play the game is a draw.")]
        return [does or Message("No better move was found.")]

    def _consequence(self, action: int, found: Judgement) -> Message | None:
        """What is wrong with a move that overlooks no threat, or for a good one what is right."""
        if found.allowed_win:
            opening = self._beginning(with_stone(self._board, self._colour, action), -self._colour, found.allowed_win)
            return Message("This move lets {other} force a win, {beginning}.", other=self._other, beginning=opening)
        if found.verdict == GOOD:
            return self._this_move(action) or Message("This move gives almost nothing away.")
        if found.missed_win:
            return None
        offsets = np.argwhere(self._board) - divmod(action, len(self._board))
        if len(offsets) and abs(offsets).max(axis=1).min() > _NEAR:
            return Message("This stone is too far from the others.")
        if deed := self._deed(action):
            return Message("This move {deed}, but it worsens {side}'s chances.", deed=deed, side=self._side)
        return Message("This move neither builds a threat nor stops one.")

    def _missed_win(self, found: Judgement) -> Message:
        opening = self._beginning(self._board, self._colour, found.missed_win)
        if found.verdict == SLOW:
            return Message("{side} had a much quicker one, {beginning}.", side=self._side, beginning=opening)
        return Message("{side} could have forced a win, {beginning}.", side=self._side, beginning=opening)

    def _advice(self, action: int, found: Judgement, *, is_block: bool) -> Message:
        """The better move, and what it does unless that is to block the threat or just what the played one does."""
        point, deed = self._name(cell := found.best_moves[0][0]), self._deed(cell)
        if found.verdict == GOOD:
            return Message("A little better was {point}.", point=point)
        if is_block or deed in (None, self._deed(action)):
            return Message("Better was {point}.", point=point)
        return Message("Better was {point}, which {deed}.", point=point, deed=deed)

    def _beginning(self, board: Array, colour: int, line: tuple[int, ...]) -> Message:
        point, shape = self._name(line[0]), self._threats.shape(board, colour, line[0])
        if shape < Shape.THREE:
            return Message("beginning at {point}", point=point)
        return Message("beginning with {shape} at {point}", shape=self._words_for(shape), point=point)

    def _this_move(self, action: int) -> Message | None:
        deed = self._deed(action)
        return deed and Message("This move {deed}.", deed=deed)

    def _deed(self, cell: int) -> Message | None:
        """What a stone of the mover's blocks and makes on this cell, as a phrase that begins with its verb."""
        blocks, shape = self._block(cell), self._threats.shape(self._board, self._colour, cell)
        makes = Message("makes {shape}", shape=self._words_for(shape)) if shape else None
        return Message("{blocks} and {makes}", blocks=blocks, makes=makes) if blocks and makes else blocks or makes

    def _block(self, cell: int) -> Message | None:
        threats, board, other = self._threats, self._board, self._other
        shape = threats.shape(board, -self._colour, cell)
        if shape == Shape.FIVE:
            return Message("blocks {other}'s {four}", other=other, four=self._four)
        if self._game.n_in_row > 3 and threats.open_fours(board, -self._colour):
            is_stopped = not threats.open_fours(with_stone(board, self._colour, cell), -self._colour)
            if is_stopped or shape == Shape.OPEN_FOUR:
                return Message("blocks {other}'s open {three}", other=other, three=self._three)
        if shape > Shape.FOUR:
            return Message(
                "takes the point where {other} would make {shape}", other=other, shape=self._words_for(shape)
            )
        if shape == Shape.FOUR and self._game.n_in_row > 3:
            return Message("blocks {other}'s closed {three}", other=other, three=self._three)
        if shape == Shape.THREE and self._game.n_in_row > 4:
            return Message("blocks {other}'s open two", other=other)
        return None

    def _words_for(self, shape: Shape) -> Message:
        words = {"three": self._three, "four": self._four, "five": self._five}
        return {
            Shape.TWO: Message("an open two"),
            Shape.DOUBLE_TWO: Message("two open twos"),
            Shape.THREE: Message("an open {three}", **words),
            Shape.FOUR: Message("a {four}", **words),
            Shape.DOUBLE_THREE: Message("a double {three}", **words),
            Shape.FOUR_THREE: Message("a {four}-{three}", **words),
            Shape.DOUBLE_FOUR: Message("a double {four}", **words),
            Shape.OPEN_FOUR: Message("an open {four}", **words),
            Shape.FIVE: Message("{five} in a row", **words),
        }[shape]

    def _are_ends(self, first: int, last: int) -> bool:
        """Whether nothing but the other side's stones lie between two cells, and as many as make a four."""
        n, size = self._game.n_in_row, len(self._board)
        steps = np.subtract(divmod(last, size), divmod(first, size))
        if not set(abs(steps).tolist()) <= {0, n}:
            return False
        return bool((self._board.flat[np.arange(first, last, (last - first) // n)[1:]] == -self._colour).all())

    def _name(self, cell: int) -> str:
        return self._game.format_moves([cell])
