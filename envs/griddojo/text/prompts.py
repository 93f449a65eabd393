"""Writes the prompt for a position, and reads the reply. The text env, `llm:` agents and tasks all use this."""

from typing import Final, Literal, NamedTuple

from griddojo.core.errors import IllegalActionError, InputError, check_choice, check_flag
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.text.answers import MAX_ANSWER_LENGTH, after_reasoning, bare, final_answer
from griddojo.text.rules import Move, text_rules_of

PROMPTS = FULL, COMPACT, BOARD = "full", "compact", "board"
Outcome = Literal["legal", "illegal", "unreadable"]
LEGAL: Final = "legal"
ILLEGAL: Final = "illegal"
UNREADABLE: Final = "unreadable"
DEFAULT_RETRIES, MAX_RETRIES = 2, 100

_QUOTED_LENGTH = 40


class Reading(NamedTuple):
    """What a reply comes to: a legal `move`, or else a `message` for the model that says why it has none."""

    outcome: Outcome
    move: Move = ()
    message: str = ""


class Prompter:
    """Writes a game's prompts in one style and language, and reads the replies.

    `prompt` is "full" for the rules, the board and how to answer; "compact" for the board and one short line on how
    to answer; or "board" for the board alone. `language` is "en" or "zh". `list_moves` adds the legal moves.
    """

    def __init__(self, game: Game, *, prompt: str = FULL, language: str = "en", list_moves: bool = False) -> None:
        self.rules = text_rules_of(game, language)
        self._style, self._lists_moves = check_choice("prompt", prompt, PROMPTS), check_flag("list_moves", list_moves)

    def prompt(self, state: State, *, how_to_answer: str | None = None, board: str = "text") -> str:
        """All that a model needs to move on a state of one running board.

        `how_to_answer` replaces the usual line. `board` is "picture" or "both" if a picture goes with the prompt.
        """
        rules, position = self.rules, self.position(state, board)
        if self._style == BOARD:
            return position
        if self._style == COMPACT:
            return f"{position}\n{how_to_answer or rules.say('how to answer briefly')}"
        ending = rules.sentences(rules.say("notation"), how_to_answer or rules.say("how to answer"))
        return f"{rules.rules()}\n\n{position}\n\n{ending}"

    def position(self, state: State, board: str = "text") -> str:
        """The part of the prompt that changes from move to move."""
        rules, lines = self.rules, []
        if board != "picture":
            lines.append(rules.board(state) if self._style == FULL else rules.short_board(state))
        if board != "text":
            lines.append(rules.say("picture"))
        if not state.episodes.status[0]:
            lines += rules.status(state)
            if self._lists_moves:
                lines.append(rules.say("legal moves", moves=", ".join(self.legal_moves(state))))
        return "\n".join(lines)

    def legal_moves(self, state: State) -> list[str]:
        """Each legal move as it may stand in an answer. A board whose episode is over has none."""
        return [] if state.episodes.status[0] else list(map(self.rules.write, self.rules.legal_moves(state)))

    def read(self, reply: str, state: State, *, is_cut_off: bool = False, has_reasoned: bool = False) -> Reading:
        """The move in the last `<answer>...</answer>` that follows a reply's reasoning.

        `is_cut_off` says that it ran out of tokens, and `has_reasoned` that its reasoning was sent apart from it.
        """
        if not isinstance(reply, str):
            raise InputError(f"A reply is text, such as '<answer>MOVE</answer>', not {type(reply).__name__}.")
        if answer := final_answer(reply, may_be_thinking=is_cut_off and not has_reasoned):
            return self.read_answer(answer, state)
        if is_cut_off:
            cause = "cut off"
        elif has_reasoned or after_reasoning(reply) != reply:
            cause = "only reasoning"
        else:
            cause = "no answer" if reply.strip() else "empty"
        return Reading(UNREADABLE, message=self.rules.say(cause))

    def read_answer(self, answer: str, state: State) -> Reading:
        """The move in what the answer's tags hold."""
        rules, quoted = self.rules, repr(answer[:_QUOTED_LENGTH] + "..." * (len(answer) > _QUOTED_LENGTH))
        try:
            move = rules.read(bare(answer), state) if len(answer) <= MAX_ANSWER_LENGTH else None
        except IllegalActionError as reason:
            return Reading(ILLEGAL, message=rules.say("illegal", answer=quoted, reason=reason))
        if move is None:
            message = rules.sentences(rules.say("unreadable", answer=quoted), rules.say("notation"))
            return Reading(UNREADABLE, message=message)
        return Reading(LEGAL, move)
