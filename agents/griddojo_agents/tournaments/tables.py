"""A tournament's results as tables."""

from collections.abc import Sequence

from griddojo_agents.evaluation.results import Tally
from griddojo_agents.evaluation.tables import usage_table, wins_draws_losses
from griddojo_agents.reports.tables import Cell, Table, duration_cell, figure_cell
from griddojo_agents.tournaments.standings import Standing


def tournament_tables(standings: Sequence[Standing]) -> list[Table]:
    ranked = sorted(standings, key=lambda row: -row.elo)
    ratings = [
        [
            Cell(row.agent),
            Cell(f"{row.elo:z.0f}", "anchor")
            if len(set(row.elo_interval)) == 1
            else figure_cell(row.elo, row.elo_interval, "z.0f"),
            Cell(f"{row.score:.1%}", wins_draws_losses(row)),
            *(Cell(f"{tally.score:.1%}") for tally in row.by_colour.values()),
            Cell(str(row.forfeits)),
            duration_cell(row.seconds_per_move),
        ]
        for row in ranked
    ]
    forfeits = [row.first_forfeit for row in ranked if row.first_forfeit]
    tests = [f"{row.sprt} Stopping early makes the rating look more extreme." for row in standings if row.sprt]
    cross = [
        [Cell(f"{rank}. {row.agent}"), *(_meeting(row.against.get(rival.agent)) for rival in ranked)]
        for rank, row in enumerate(ranked, 1)
    ]
    usage = usage_table([(row.agent, row.usage) for row in ranked])
    return [
        Table(
            "Ratings",
            ("agent", "Elo", "score", *(f"as {side.title()}" for side in ranked[0].by_colour), "forfeits", "per move"),
            ratings,
            "\n".join(
                ["Intervals are 95%, and are of the gap to the anchor. A draw is half a point.", *forfeits, *tests]
            ),
        ),
        Table(
            "Cross table",
            ("agent", *map(str, range(1, len(ranked) + 1))),
            cross,
            "Each row's score against each column, with its wins (+), draws (=) and losses (-).",
        ),
        *([usage] if usage.rows else []),
    ]


def _meeting(tally: Tally | None) -> Cell:
    return Cell("") if tally is None else Cell(f"{tally.score:.0%}", wins_draws_losses(tally), score=tally.score)
