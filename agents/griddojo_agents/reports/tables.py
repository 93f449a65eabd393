"""The tables that both the terminal and a report show."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from griddojo_agents.evaluation.intervals import Interval
    from griddojo_agents.evaluation.summary import Difference, Evaluation, Tally
    from griddojo_agents.tournaments.standings import Standing

_ALL_PAIRS_UP_TO = 6


class Cell(NamedTuple):
    text: str
    aside: str = ""  # an interval, or other small print
    is_clear: bool = False  # a difference whose interval leaves out 0
    score: float | None = None  # from 0 to 1, for a page to colour it by


class Table(NamedTuple):
    """The first column holds names, and the others figures."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def evaluation_tables(results: Sequence["Evaluation"]) -> list[Table]:
    tables = [_duels(results) if results[0].by_colour else _solitaires(results), _excess(results), _gaps(results)]
    return [table for table in tables if table.rows]


def tournament_tables(standings: Sequence["Standing"]) -> list[Table]:
    ranked = sorted(standings, key=lambda row: -row.elo)
    ratings = [
        [
            Cell(row.agent),
            Cell(f"{row.elo:z.0f}", "anchor")
            if len(set(row.elo_interval)) == 1
            else _figure(row.elo, row.elo_interval, "z.0f"),
            Cell(f"{row.score:.1%}", _record(row)),
            *(Cell(f"{tally.score:.1%}") for tally in row.by_colour.values()),
            Cell(str(row.forfeits)),
            _duration(row.seconds_per_move),
        ]
        for row in ranked
    ]
    forfeits = [row.first_forfeit for row in ranked if row.first_forfeit]
    cross = [
        [Cell(f"{rank}. {row.agent}"), *(_meeting(row.against.get(rival.agent)) for rival in ranked)]
        for rank, row in enumerate(ranked, 1)
    ]
    return [
        Table(
            "Ratings",
            ("agent", "Elo", "score", "as Black", "as White", "forfeits", "per move"),
            ratings,
            "\n".join(["Intervals are 95%, and are of the gap to the anchor. A draw is half a point.", *forfeits]),
        ),
        Table(
            "Cross table",
            ("agent", *map(str, range(1, len(ranked) + 1))),
            cross,
            "Each row's score against each column, with its wins (+), draws (=) and losses (-).",
        ),
    ]


def _solitaires(results: Sequence["Evaluation"]) -> Table:
    rows = [
        [
            Cell(result.agent),
            _figure(result.success_rate, result.success_interval, ".1%"),
            _figure(result.mean_return, result.return_interval, "z.2f"),
            *_effort(result),
        ]
        for result in results
    ]
    note = "Intervals are 95%: Wilson's for rates, and the bootstrap's for means."
    return Table("Results", ("agent", "success", "return", "length", "illegal", "per move"), rows, note)


def _duels(results: Sequence["Evaluation"]) -> Table:
    rows = [
        [
            Cell(result.agent),
            _figure(result.score, result.score_interval, ".1%"),
            Cell(_record(result)),
            *(_figure(tally.score, tally.score_interval, ".1%") for tally in (result.by_colour or {}).values()),
            *_effort(result),
        ]
        for result in results
    ]
    colours = [f"as {colour.title()}" for colour in results[0].by_colour or ()]
    note = "Games are won (+), drawn (=) or lost (-), and a draw scores half a point. Intervals are 95%."
    return Table("Results", ("agent", "score", "games", *colours, "length", "illegal", "per move"), rows, note)


def _excess(results: Sequence["Evaluation"]) -> Table:
    rows = [
        [
            Cell(result.agent),
            _figure(result.mean_excess, result.excess_interval, ".2f"),
            Cell(f"{result.optimal_rate:.1%}"),
        ]
        for result in results
        if result.mean_excess is not None
    ]
    note = "Over the boards that each agent solved."
    return Table("Against the shortest solutions", ("agent", "extra moves", "optimal"), rows, note)


def _gaps(results: Sequence["Evaluation"]) -> Table:
    """Each agent against those before it, or if there are many, against the first."""
    reach = len(results) if len(results) <= _ALL_PAIRS_UP_TO else 1
    rows = [
        [Cell(f"{result.agent} minus {gap.agent}"), *_gap_cells(gap)]
        for index, result in enumerate(results)
        for gap in result.differences[: min(index, reach)]
    ]
    headings = ("agents", *(("score", "wins") if results[0].by_colour else ("success", "return")), "length")
    return Table("Differences", headings, rows, "Paired by start. Those whose interval leaves out 0 are in bold.")


def _gap_cells(gap: "Difference") -> list[Cell]:
    success, length = (gap.success_rate, gap.success_interval, "+z.1%"), (gap.mean_length, gap.length_interval, "+z.1f")
    if gap.score is None or gap.score_interval is None:
        figures = [success, (gap.mean_return, gap.return_interval, "+z.2f"), length]
    else:
        figures = [(gap.score, gap.score_interval, "+z.1%"), success, length]
    return [_figure(value, ends, form)._replace(is_clear=math.prod(ends) > 1e-18) for value, ends, form in figures]


def _effort(result: "Evaluation") -> list[Cell]:
    length = _figure(result.mean_length, result.length_interval, ".1f")
    return [length, Cell(f"{result.illegal_actions:,}"), _duration(result.seconds_per_move)]


def _meeting(tally: "Tally | None") -> Cell:
    return Cell("") if tally is None else Cell(f"{tally.score:.0%}", _record(tally), score=tally.score)


def _record(games: "Tally | Standing | Evaluation") -> str:
    return f"+{games.wins} ={games.draws} -{games.losses}"


def _figure(value: float | None, interval: "Interval | None", form: str) -> Cell:
    """An interval that prints as one point is left out."""
    ends = dict.fromkeys(format(end, form).removesuffix("%") for end in interval or ())
    return Cell(format(value, form), " to ".join(ends) if len(ends) == 2 else "")


def _duration(seconds: float) -> Cell:
    return Cell(f"{seconds:.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{3 if seconds >= 0.001 else 2}g} ms")
