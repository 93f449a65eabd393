"""Results on standard output, as tables or as JSON lines."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from griddojo_agents.evaluation import Evaluation


def results_only(as_json: bool) -> AbstractContextManager[Any]:
    """Keeps whatever a user's agent prints out of JSON output."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: bool = False) -> None:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if numeric and index else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)


def print_evaluations(title: str, results: list["Evaluation"], as_json: bool = False) -> None:
    if as_json:
        for result in results:
            print_json(dataclasses.asdict(result))
        return
    rows = (
        (
            result.agent,
            f"{result.success_rate:.1%}",
            "{:.1%} to {:.1%}".format(*result.success_interval),
            f"{result.mean_return:.2f}",
            f"{result.mean_length:.1f}",
            str(result.illegal_actions),
        )
        for result in results
    )
    headings = ("agent", "success", "95% interval", "return", "length", "illegal")
    print_table(f"{title}, {results[0].episodes:,} episodes", headings, rows, numeric=True)
