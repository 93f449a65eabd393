"""The card of a review: a remark on a move, or the summary of the game."""

from collections import Counter
from collections.abc import Mapping, Sequence

from griddojo.rendering.themes import Colour
from griddojo_agents.agent.grader import LOST, SLOW
from griddojo_agents.evaluation.review import ReviewedMove, accuracy
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.games.remarks import Remark
from griddojo_app.games.saved import Say
from griddojo_app.looks.signs import SIGNS

SOUND = (30, 150, 90)  # the colour of a move that was no mistake

_NEUTRAL = (128, 132, 140)


def colour_of(verdict: str) -> Colour:
    return SIGNS[verdict][1] if verdict in SIGNS else _NEUTRAL if verdict == LOST else SOUND


def draw_remark(canvas: Canvas, body: Area, colour: Colour, remark: Remark, aside: str = "") -> None:
    row, (heading, text) = body.take_top(26, 2), remark
    canvas.icon("dot", row.take_left(14, 8).center, 14, colour)
    canvas.text(aside, row.take_right(canvas.width_of(aside, 12) + 1, 6), 12, canvas.palette.muted)
    canvas.fitted(heading, row, 17, bold=True)
    canvas.paragraph(text, body, 14 if canvas.height_of(text, body.width, 14) <= body.height else 12)


def draw_summary(canvas: Canvas, body: Area, say: Say, moves: Sequence[ReviewedMove], names: Mapping[int, str]) -> None:
    """A column for each side's name."""
    verdicts = [verdict for verdict in SIGNS if verdict != SLOW or any(move.verdict == SLOW for move in moves)]
    labels, height = body.take_left(120), min(23, body.height / (len(verdicts) + 2))
    labels.take_top(height)
    for key in ("accuracy", *verdicts):
        row = labels.take_top(height)
        canvas.icon("dot", row.take_left(10, 8).center, 10, colour_of(key))
        canvas.text(say(f"reviewing.counts.{key}"), row, 14)
    for (side, name), column in zip(names.items(), body.columns(len(names)), strict=True):
        own = [move for move in moves if move.side == side]
        counts, share = Counter(move.verdict for move in own), accuracy(own)
        canvas.fitted(name, column.take_top(height), 13, canvas.palette.muted, align="right")
        for figure in ("\N{EN DASH}" if share is None else f"{share:.0%}", *(str(counts[each]) for each in verdicts)):
            canvas.text(figure, column.take_top(height), 15, bold=True, align="right")
