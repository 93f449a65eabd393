"""The part of a report that shows a language model's words beside each board, with the grade of each move."""

from collections.abc import Sequence

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.text.rules import text_rules_of
from griddojo_agents.agent.grader import BEST, GOOD, Grader, ReviewedMove
from griddojo_agents.agent.transcripts import Exchange, shortened
from griddojo_agents.evaluation.review.tables import cost_sentence
from griddojo_agents.replays import Replay
from griddojo_agents.reports.page import Transcript, Turn

MAX_TURNS_SHOWN, MAX_LENGTH_SHOWN = 200, 10_000


def graded_transcript(title: str, replay: Replay, moves: Sequence[ReviewedMove], grader: Grader | None) -> Transcript:
    """A replay's transcript, with the grades of these reviewed moves."""
    shown, graded = replay.transcript[:MAX_TURNS_SHOWN], {move.index: move for move in moves}
    rules, wanted = text_rules_of(replay.game), {exchange.index for exchange in shown}
    boards = {index: rules.board(state) for index, state in enumerate(replay.states()) if index in wanted}
    named = replay.game.sides() if isinstance(replay.game, TwoSidedGame) else {}
    sides, turns = {side: f"{name.title()}: " for name, side in named.items()}, []
    for exchange in shown:
        move = graded.get(exchange.index) if exchange.move else None
        verdict = move.verdict if move else exchange.outcome
        turns.append(
            Turn(
                title=sides.get(exchange.side, "") + (exchange.move or "no move"),
                board=boards[exchange.index],
                verdict=verdict,
                is_failure=verdict not in (BEST, GOOD, "legal"),
                note=" ".join(filter(None, [exchange.message, _grade(move, grader), _tokens(exchange)])),
                **{
                    name: shortened(getattr(exchange, name), MAX_LENGTH_SHOWN)
                    for name in ("prompt", "reasoning", "reply")
                },
            )
        )
    left_out = len(replay.transcript) - len(shown)
    return Transcript(title, turns, f"The replay has {left_out:,} more replies." if left_out else "")


def _grade(move: ReviewedMove | None, grader: Grader | None) -> str:
    if not (move and grader):
        return ""
    better = (f"Better: {grader.describe(best)}." for best in move.best_moves[:1] if move.loss)
    return " ".join(filter(None, [move.reason, cost_sentence(move), *better]))


def _tokens(exchange: Exchange) -> str:
    asked, written = exchange.prompt_tokens, exchange.completion_tokens
    counted = "" if asked is None or written is None else f"{asked:,} tokens in, {written:,} out."
    return counted + " It was cut off." * exchange.is_cut_off
