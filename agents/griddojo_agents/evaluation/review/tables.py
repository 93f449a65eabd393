"""A review as tables, which both the terminal and the page show."""

from collections import Counter
from collections.abc import Callable, Sequence

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.grader import LOST, VERDICTS, Move, ReviewedMove, accuracy
from griddojo_agents.replays import Replay
from griddojo_agents.reports.tables import Cell, Table

_MOST_BEST_MOVES = 3


def player_name(replay: Replay, side: int) -> str:
    """Such as "Black (threat:2)"."""
    name = replay.players[side == -1] if replay.players else ""
    if not isinstance(replay.game, TwoSidedGame):
        return name or "Player"
    return replay.game.side_name(side).title() + (f" ({name})" if name else "")


def loss_text(move: ReviewedMove) -> str:
    """The loss, with no more digits than it has."""
    if 0 < move.loss < 0.005:
        return "<0.01"
    return f"{move.loss:g}" if move.loss == round(move.loss, 1) else f"{move.loss:.2f}"


def cost_sentence(move: ReviewedMove) -> str:
    """The loss and its basis, or nothing if there is no loss."""
    return f"It loses {loss_text(move)}, which is {'proved' if move.exact else 'estimated'}." if move.loss else ""


def forced_wins(replay: Replay, move: ReviewedMove) -> list[str]:
    """A sentence for each win that the move missed or allowed."""
    lines = {"misses": move.missed_win, "allows": move.allowed_win}
    return [
        f"It {verb} the win {' '.join(replay.game.format_moves([a]) for a in line)}."
        for verb, line in lines.items()
        if line
    ]


def summary_table(replay: Replay, moves: Sequence[ReviewedMove]) -> Table:
    """A row for each player."""
    rows = []
    for side in sorted({move.side for move in moves}, reverse=True):
        own = [move for move in moves if move.side == side]
        counts = Counter(move.verdict for move in own)
        share, losses = accuracy(own), [move.loss for move in own if move.verdict != LOST]
        figures = [len(own), "-" if share is None else f"{share:.0%}", *(counts[verdict] for verdict in VERDICTS)]
        figures += [f"{sum(losses) / len(losses):.3f}" if losses else "-", sum(move.exact for move in own)]
        rows.append([Cell(str(figure)) for figure in (player_name(replay, side), *figures)])
    headings = ["player", "moves", "accuracy", *VERDICTS, "mean loss", "proved"]
    note = "Accuracy is the share of best moves. It and the mean loss leave out the moves of a game that was lost."
    return Table("Summary", headings, rows, note)


def move_rows(
    replay: Replay, moves: Sequence[ReviewedMove], describe: Callable[[Move], str]
) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row of text for each move."""
    game, rows = replay.game, []
    for move in moves:
        best = [describe(each) for each in move.best_moves[:_MOST_BEST_MOVES]]
        if more := len(move.best_moves) - len(best):
            best.append(f"and {more} more")
        row = {"move": str(move.move)}
        if isinstance(game, TwoSidedGame):
            row["side"] = game.side_name(move.side)
        row |= {"played": describe(move.actions), "verdict": move.verdict, "loss": loss_text(move)}
        row |= {"basis": "proved" if move.exact else "estimated", "best": ", ".join(best)}
        if told := [*filter(None, [move.reason]), *forced_wins(replay, move)]:
            row["reason"] = " ".join(told)
        rows.append(row)
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return headings, [[row.get(heading, "") for heading in headings] for row in rows]
