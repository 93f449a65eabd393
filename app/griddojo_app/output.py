"""What commands print: results as sentences, tables or JSON lines, and errors and warnings."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from griddojo.files.terminal import printable

if TYPE_CHECKING:
    from griddojo_agents.evaluation import Evaluation
    from griddojo_agents.reports.tables import Cell
    from griddojo_agents.reports.tables import Table as Figures
    from griddojo_agents.tournaments import Standing


def results_only(as_json: bool) -> AbstractContextManager[Any]:
    """Keeps whatever a user's agent prints out of JSON output."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def print_text(text: str) -> None:
    print(printable(text), flush=True)


def print_notice(text: str) -> None:
    """An error, a warning or a remark, which goes to standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: bool = False) -> None:
    _console().print(_table(title, headings, rows, "right" if numeric else "left"))


def print_evaluations(results: list["Evaluation"], as_json: bool = False) -> None:
    from griddojo_agents.evaluation.tables import titled_tables

    _print_results(results, titled_tables(results), as_json)


def print_standings(standings: list["Standing"], as_json: bool = False) -> None:
    from griddojo_agents.tournaments.tables import tournament_tables

    _print_results(standings, tournament_tables(standings), as_json)


def _print_results(results: Sequence[Any], tables: list["Figures"], as_json: bool) -> None:
    if as_json:
        for result in results:
            print_json(dataclasses.asdict(result, dict_factory=lambda items: {k: v for k, v in items if v is not None}))
    else:
        print_tables(tables)


def print_tables(tables: list["Figures"]) -> None:
    console = _console()
    for figures in tables:
        for form in (" ({})", "\n{}"):  # the small print goes below its figure if a line would be too long
            rows = ([_cell(cell, form) for cell in row] for row in figures.rows)
            table = _table(figures.title, figures.headings, rows, "right")
            table.collapse_padding = form.startswith("\n")
            if console.measure(table, options=console.options.update_width(10_000)).maximum <= console.width:
                break
        console.print(table)
        console.print(printable(figures.note), style="dim", end="\n" if figures is tables[-1] else "\n\n")


def _cell(cell: "Cell", form: str) -> Text:
    aside = form.format(printable(cell.aside)) if cell.aside else ""
    return Text.assemble((printable(cell.text), "bold" * cell.is_clear), (aside, "dim"))


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str | Text]], justify: JustifyMethod) -> Table:
    table = Table(title=printable(title), title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(printable(heading), justify=justify if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else printable(cell) for cell in row))
    return table


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)
