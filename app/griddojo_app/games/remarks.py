"""What a review says about a move, and about another try at it, in the player's language."""

from collections.abc import Callable
from typing import NamedTuple

from griddojo_agents.agent.grader import LOST, SLOW, Move
from griddojo_agents.evaluation.review import ReviewedMove
from griddojo_app.games.gomoku.setup import SIDES
from griddojo_app.games.review import MISTAKES, Attempt
from griddojo_app.games.saved import Say

LONGEST_LINE = 11  # of a forced win, in moves


class Remark(NamedTuple):
    heading: str
    text: str


class Remarks(NamedTuple):
    """`translate` puts a grader's reason into the language of `say`, and `write` gives moves in the position at hand.

    `person` is the player's side in a game against the computer.
    """

    say: Say
    translate: Callable[[str], str]
    write: Callable[[Move], str]
    person: int | None = None

    def on_move(self, move: ReviewedMove) -> Remark:
        verdict = self.say(f"reviewing.verdicts.{move.verdict}")
        heading = self.say("reviewing.verdict", move=self.write(move.actions), verdict=verdict)
        refutation = self._line("allowed", move.allowed_win if move.verdict in MISTAKES else ())
        return _remark(heading, self.translate(move.reason), self._chances(move), refutation)

    def on_better_move(self, move: ReviewedMove) -> Remark:
        heading = self.say("reviewing.better", move=self.write(move.best_moves[0]))
        return _remark(heading, self.translate(move.reason), self._line("wins", move.missed_win))

    def on_attempt(self, attempt: Attempt, *, is_last: bool) -> Remark:
        """A wrong move gets no reason, which would give the answer away."""
        say, grade, played, game = self.say, attempt.grade, attempt.played, attempt.before.game.name
        if grade is None:
            task = f"reviewing.task.{'better' if played.verdict in MISTAKES else 'other'}"
            return _remark(say(task, move=self.write(played.actions)), say(f"{game}.retry"))
        if attempt.is_right:
            praise = () if grade.verdict in MISTAKES else (self.translate(grade.reason), self._chances(grade))
            heading = say("reviewing.right", move=self.write(attempt.move))
            return _remark(heading, *praise, say("reviewing.no_more") * is_last)
        return _remark(
            say("reviewing.wrong", move=self.write(attempt.move)),
            say(f"reviewing.failures.{'same' if grade is played else grade.verdict}"),
            self._chances(grade) if grade.side else say(f"{game}.loss"),
            self._line("allowed", grade.allowed_win),
        )

    def _chances(self, move: ReviewedMove) -> str:
        """What a move of Gomoku does to the chances of the person, or else of its own side."""
        if not move.side or move.verdict in (LOST, SLOW):
            return ""
        before, after = (1 - value if self.person == -move.side else value for value in (move.before, move.after))
        change = "stay" if move.verdict not in MISTAKES else "rise" if after > before else "fall"
        whose = self.say(f"gomoku.chances.{'you' if self.person else SIDES[move.side]}")
        return self.say(f"reviewing.chances.{change}", chances=whose, before=before, after=after)

    def _line(self, key: str, line: Move) -> str:
        more = " \N{HORIZONTAL ELLIPSIS}" * (len(line) > LONGEST_LINE)
        return self.say(f"reviewing.{key}", moves=self.write(line[:LONGEST_LINE]) + more) if line else ""


def _remark(heading: str, *lines: str) -> Remark:
    return Remark(heading, "\n".join(filter(None, lines)))
