"""An evaluation's results as tables."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.evaluation.results import Difference, Evaluation
from griddojo_agents.reports.tables import Cell, Interval, Table, duration_cell, figure_cell

_ALL_PAIRS_UP_TO = 6


class Evaluations(list[Evaluation]):
    """The list that `evaluate` returns, which a notebook shows as tables."""

    def _repr_html_(self) -> str | None:
        from griddojo_agents.reports.page import cell_html

        return cell_html(titled_tables(self)) if self else None


def titled_tables(results: Sequence[Evaluation]) -> list[Table]:
    """The first says what was played."""
    (main, *others), first = evaluation_tables(results), results[0]
    seed = f", seed {first.seed}" if first.seed else ""
    return [main._replace(title=f"{first.task}{seed}, {first.episodes:,} episodes"), *others]


def evaluation_tables(results: Sequence[Evaluation]) -> list[Table]:
    first = _duels(results) if results[0].by_colour else _solitaires(results)
    cautions = dict.fromkeys(caution for result in results for caution in result.cautions or ())
    first = first._replace(note="\n".join([first.note, *cautions]))
    tables = [_with_forfeits(first, results), _over_runs(results), _excess(results), _gaps(results)]
    tables += [_accuracy(results), _worst(results), usage_table([(each.agent, each.usage) for each in results])]
    return [table for table in tables if table.rows]


def usage_table(agents: Sequence[tuple[str, Usage | None]]) -> Table:
    """A row for each language model among these labelled agents."""
    models = [(label, usage) for label, usage in agents if usage]
    rows = [[Cell(label), *(Cell(f"{n:,}") for n in dataclasses.astuple(usage)[:-1])] for label, usage in models]
    note = "A reply with an illegal move, or with none that can be read, is tried again a few times before a forfeit."
    if uncounted := sum(usage.uncounted_replies for _, usage in models):
        note += f" The tokens of {uncounted:,} replies are missing, as the server did not count them."
    headings = ("agent", "replies", "illegal", "unreadable", "cut off", "tokens in", "tokens out")
    return Table("Language models", headings, rows, note)


def _solitaires(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            Cell(result.agent),
            figure_cell(result.success_rate, result.success_interval, ".1%"),
            figure_cell(result.mean_return, result.return_interval, "z.2f"),
            *_effort(result),
        ]
        for result in results
    ]
    note = "Intervals are 95%, and allow for rare endings that these episodes have not shown."
    return Table("Results", ("agent", "success", "return", "length", "illegal", "per move"), rows, note)


def _with_forfeits(table: Table, results: Sequence[Evaluation]) -> Table:
    """A column for each kind that has occurred."""
    own, others = zip(*((result.forfeits, result.opponent_forfeits or 0) for result in results), strict=True)
    for heading, counts in (("forfeits", own), ("won by forfeit", others)):
        if any(counts):
            rows = [[*row, Cell(f"{count:,}")] for row, count in zip(table.rows, counts, strict=True)]
            table = table._replace(headings=[*table.headings, heading], rows=rows)
    return table


def _over_runs(results: Sequence[Evaluation]) -> Table:
    folders = [result for result in results if result.runs]
    rivals = folders if 1 < len(folders) <= _ALL_PAIRS_UP_TO else folders[: len(folders) > 1]
    rows = []
    for result in folders:
        chances = {gap.agent: gap for gap in result.differences if gap.improvement is not None}
        gaps = (chances.get(rival.agent) for rival in rivals)
        rows.append(
            [
                Cell(result.agent),
                Cell(str(result.runs)),
                figure_cell(result.iqm_return, result.iqm_interval, "z.2f"),
                *(figure_cell(gap.improvement, gap.improvement_interval, ".0%") if gap else Cell("") for gap in gaps),
            ]
        )
    headings = ("agent", "runs", "IQM return", *(f"beats {rival.agent}" for rival in rivals))
    note = "The interquartile mean of the runs' mean returns, and the probability that a run beats one of another."
    return Table("Over the seeds", headings, rows, note)


def _duels(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            Cell(result.agent),
            figure_cell(result.score, result.score_interval, ".1%"),
            Cell(wins_draws_losses(result)),
            *(figure_cell(tally.score, tally.score_interval, ".1%") for tally in (result.by_colour or {}).values()),
            *_effort(result),
        ]
        for result in results
    ]
    colours = [f"as {colour.title()}" for colour in results[0].by_colour or ()]
    note = "Games are won (+), drawn (=) or lost (-), and a draw scores half a point. Intervals are 95%."
    return Table("Results", ("agent", "score", "games", *colours, "length", "illegal", "per move"), rows, note)


def _excess(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            Cell(result.agent),
            figure_cell(result.mean_excess, result.excess_interval, ".2f"),
            Cell(f"{result.optimal_rate:.1%}"),
        ]
        for result in results
        if result.mean_excess is not None
    ]
    note = "Over the boards that each agent solved."
    return Table("Against the shortest solutions", ("agent", "extra moves", "optimal"), rows, note)


def _accuracy(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            Cell(result.agent),
            figure_cell(result.accuracy, result.accuracy_interval, ".1%"),
            figure_cell(result.blunder_rate, result.blunder_interval, ".1%"),
            Cell(f"{result.exact_rate:.0%}"),
            *(Cell(f"{share:.1%}") for share in result.mistakes_by_phase or ()),
        ]
        for result in results
        if result.accuracy is not None
    ]
    note = "The last five columns show where mistakes fall: their share of the moves in each fifth of a game."
    return Table("Review", ("agent", "accuracy", "blunders", "proved", "start", "2/5", "3/5", "4/5", "end"), rows, note)


def _worst(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            Cell(result.agent),
            Cell(str(mistake.episode)),
            Cell(str(mistake.move)),
            Cell(mistake.played),
            Cell(mistake.best[0] if mistake.best else "", f"or {len(mistake.best) - 1} more" * (len(mistake.best) > 1)),
            Cell(f"{mistake.loss:.2g}", "proved" if mistake.exact else "estimated"),
        ]
        for result in results
        for mistake in result.worst or ()
    ]
    note = "--report shows their boards. For a whole game, add --replays DIR, and give its file to `griddojo review`."
    return Table("Worst positions", ("agent", "episode", "move", "played", "better", "loss"), rows, note)


def _gaps(results: Sequence[Evaluation]) -> Table:
    """Each agent against those before it, or if there are many, against the first."""
    reach = len(results) if len(results) <= _ALL_PAIRS_UP_TO else 1
    rows = [
        [Cell(f"{result.agent} minus {gap.agent}"), *_gap_cells(gap)]
        for index, result in enumerate(results)
        for gap in result.differences[: min(index, reach)]
    ]
    headings = (
        "agents",
        *(("score", "wins") if results[0].by_colour else ("success", "return")),
        "length",
        "shorter in",
    )
    note = (
        "Paired by start, with intervals that all hold together. Clear differences are in bold. One that is not in "
        "bold may still be real. The last column counts the starts where both succeeded, in unequal numbers of steps."
    )
    return Table("Differences", headings, rows, note)


def _gap_cells(gap: Difference) -> list[Cell]:
    success, length = (gap.success_rate, gap.success_interval, "+z.1%"), (gap.mean_length, gap.length_interval, "+z.1f")
    if gap.score is None or gap.score_interval is None:
        figures = [success, (gap.mean_return, gap.return_interval, "+z.2f"), length]
    else:
        figures = [(gap.score, gap.score_interval, "+z.1%"), success, length]
    cells = [figure_cell(value, ends, form)._replace(is_clear=_excludes(ends, 0)) for value, ends, form in figures]
    if gap.shorter_interval is None:
        return [*cells, Cell("")]
    shorter = figure_cell(gap.shorter_rate, gap.shorter_interval, ".0%")
    return [*cells, shorter._replace(is_clear=_excludes(gap.shorter_interval, 0.5))]


def _excludes(interval: Interval, value: float) -> bool:
    return not interval[0] - 1e-9 <= value <= interval[1] + 1e-9


def _effort(result: Evaluation) -> list[Cell]:
    length = figure_cell(result.mean_length, result.length_interval, ".1f")
    return [length, Cell(f"{result.illegal_actions:,}"), duration_cell(result.seconds_per_move)]


def wins_draws_losses(games: Any) -> str:
    return f"+{games.wins} ={games.draws} -{games.losses}"
