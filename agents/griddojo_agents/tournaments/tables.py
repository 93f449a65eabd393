"""A tournament's results as tables."""

from collections.abc import Sequence

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.evaluation.results import Tally
from griddojo_agents.evaluation.tables import usage_table, wins_draws_losses
from griddojo_agents.reports.tables import Cell, Table, duration_cell, figure_cell
from griddojo_agents.tournaments.standings import Standing

_HOW_TO_READ = "Intervals are 95%, and are of the gap to the anchor. A draw is half a point."


class Standings(list[Standing]):
    """The list that `tournament` returns, which a notebook shows as tables."""

    def _repr_html_(self) -> str | None:
        from griddojo_agents.reports.page import cell_html

        return cell_html(tournament_tables(self)) if self else None


def tournament_tables(standings: Sequence[Standing]) -> list[Table]:
    ranked = sorted(standings, key=lambda row: -row.elo)
    sides = ranked[0].by_colour if len(ranked[0].by_colour) == 2 else TwoSidedGame.side_names  # Swap2's colours
    ratings = [
        [
            Cell(row.agent),
            Cell(f"{row.elo:z.0f}", "anchor")
            if len(set(row.elo_interval)) == 1
            else figure_cell(row.elo, row.elo_interval, "z.0f"),
            Cell(f"{row.score:.1%}", wins_draws_losses(row)),
            *(Cell(f"{row.by_colour[side].score:.1%}" if side in row.by_colour else "no game") for side in sides),
            Cell(str(row.forfeits)),
            duration_cell(row.seconds_per_move),
        ]
        for row in ranked
    ]
    forfeits = [row.first_forfeit for row in ranked if row.first_forfeit]
    stand_ins = [
        f"griddojo's engine stood in for {row.agent} in Swap2, in {row.stand_ins:,} of its {row.games:,} games."
        for row in ranked
        if row.stand_ins
    ]
    cautions = [row.caution for row in ranked if row.caution]
    tests = [f"{row.sprt} The interval allows for stopping early." for row in standings if row.sprt]
    cross = [
        [Cell(f"{rank}. {row.agent}"), *(_meeting(row.against.get(rival.agent)) for rival in ranked)]
        for rank, row in enumerate(ranked, 1)
    ]
    usage = usage_table([(row.agent, row.usage) for row in ranked])
    return [
        Table(
            f"Ratings: {ranked[0].task}",
            ("agent", "Elo", "score", *(f"as {side.title()}" for side in sides), "forfeits", "per move"),
            ratings,
            "\n".join([_HOW_TO_READ, *cautions, *stand_ins, *forfeits, *tests]),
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
