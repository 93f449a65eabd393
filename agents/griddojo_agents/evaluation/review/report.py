"""A review's page: the graph of the game, and each mistake as a picture beside the better move."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from griddojo.core.planning import from_observation, observe
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.rendering.themes import DEFAULT_THEME
from griddojo.rendering.view import ADVISED, PLAYED, View
from griddojo_agents.agent.grader import BLUNDER, INACCURACY, MISTAKE, Grader, ReviewedMove
from griddojo_agents.evaluation.review.tables import (
    cost_sentence,
    forced_wins,
    move_rows,
    player_name,
    summary_table,
)
from griddojo_agents.evaluation.review.transcripts import graded_transcript
from griddojo_agents.replays import Replay
from griddojo_agents.reports import plots
from griddojo_agents.reports.boards import MAX_MISTAKES_SHOWN, move_picture
from griddojo_agents.reports.page import Comparison, Page, Picture, cell_html

_MARKERS = {INACCURACY: ("o", "#e69f00"), MISTAKE: ("s", "#cc79a7"), BLUNDER: ("v", "#d55e00")}
_SHOWN_IN_A_CELL = 3


def write_review(path: Path, replay: Replay, moves: Sequence[ReviewedMove], grader: Grader, analyst: str) -> None:
    """`analyst` is its label, or empty if there is none."""
    _page(replay, moves, grader, analyst, MAX_MISTAKES_SHOWN).write(path)


def review_html(replay: Replay, moves: Sequence[ReviewedMove], grader: Grader) -> str:
    """For a notebook: the summary, the graph and the worst few mistakes."""
    page = _page(replay, moves, grader, "", _SHOWN_IN_A_CELL)
    return cell_html(page.tables, page.plots, page.comparisons)


def _page(replay: Replay, moves: Sequence[ReviewedMove], grader: Grader, analyst: str, most: int) -> Page:
    game = replay.game
    mistakes = [move for move in moves if move.verdict in _MARKERS or move.missed_win or move.allowed_win]
    shown = {move.index: move for move in sorted(mistakes, key=lambda move: -move.loss)[:most]}
    view = game.view(DEFAULT_THEME)
    pictures = [
        _comparison(replay, view, state, shown[index], grader)
        for index, state in enumerate(replay.states())
        if index in shown
    ]
    note = f"These are the worst {len(shown)} of {len(mistakes):,}." if len(shown) < len(mistakes) else ""
    headings, rows = move_rows(replay, moves, grader.describe)
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    listing = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *rows))
    players = " against ".join(player_name(replay, side) for side in ((1, -1) if replay.is_duel else (0,)))
    return Page(
        title=f"Review: {game.title()}, {game.shape[0]}x{game.shape[1]}",
        summary=f"{players}: {replay.ending}.",
        tables=[summary_table(replay, moves)],
        plots=[plots.plot("The course of the game", _graph, replay, moves, grader.value_name)] if moves else [],
        clips=[],
        clips_note="",
        settings={"nodes": f"{grader.nodes:,}", **({"analyst": analyst} if analyst else {})},
        listings={"Every move": listing},
        comparisons=pictures,
        comparisons_note=note if mistakes else "There are none.",
        transcripts=[graded_transcript(players, replay, moves, grader)] if replay.transcript else [],
    )


def _graph(replay: Replay, moves: Sequence[ReviewedMove], value_name: str) -> Figure:
    """With two sides it shows the first side's value. A mistake's marker is filled if its loss is proved."""
    figure = Figure((10, 3.2), layout="constrained")
    axes = figure.subplots()
    numbers, sides = np.array([(move.move, move.side) for move in moves]).T
    values = np.array([(move.before, move.after) for move in moves])
    values = np.where(sides[:, None] == -1, 1 - values, values)
    axes.plot([numbers[0] - 1, *numbers], [values[0, 0], *values[:, 1]], linewidth=1.8)
    for verdict, (marker, colour) in _MARKERS.items():
        for exact, basis in ((True, "proved"), (False, "estimated")):
            if chosen := [n for n, move in enumerate(moves) if (move.verdict, move.exact) == (verdict, exact)]:
                fill, label = colour if exact else "white", f"{verdict}, {basis}"
                axes.plot(numbers[chosen], values[chosen, 1], marker, color=colour, markerfacecolor=fill, label=label)
    if isinstance(replay.game, TwoSidedGame):
        value_name += f" of {replay.game.side_name(1).title()}"
    else:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    top = max(1, values.max())
    axes.set(xlabel="move", ylabel=value_name, ylim=(-0.05 * top, 1.05 * top))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid()
    if len(axes.lines) > 1:
        figure.legend(loc="outside right upper", frameon=False)
    return figure


def _comparison(replay: Replay, view: View, state: State, move: ReviewedMove, grader: Grader) -> Comparison:
    if not replay.is_duel:  # without the trace of the move before
        state = from_observation(observe(state, "planes"), state.game)
    played = move_picture(view, state, move.actions, PLAYED, move.allowed_win)
    pictures = [Picture(f"Played: {grader.describe(move.actions)}", played)]
    for best in move.best_moves[:1]:
        better = move_picture(view, state, () if move.missed_win else best, ADVISED, move.missed_win)
        pictures.append(Picture(f"Better: {grader.describe(best)}", better))
    title = f"Move {move.move}" + (f", {player_name(replay, move.side)}" if replay.is_duel else "")
    notes = [move.reason, cost_sentence(move), *forced_wins(replay, move)]
    return Comparison(title, move.verdict, " ".join(filter(None, notes)), pictures)
