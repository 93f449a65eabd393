"""Progress bars. They go to standard error, so that they never mix with results, or into a notebook's cell."""

import html
import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pkgutil import resolve_name

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from griddojo.files.terminal import printable
from griddojo_agents.runtime.notebook import IN_NOTEBOOK

Advance = Callable[..., None]

_SECONDS_A_REDRAW = 0.25


def progress_bar(title: str, total: float, *, show: bool = True, keep: bool = False) -> AbstractContextManager[Advance]:
    """Yields `update(completed, note="")`. The bar vanishes at the end, unless it is to be kept."""
    title = printable(title)
    return _in_cell(title, total, keep) if show and IN_NOTEBOOK else _in_terminal(title, total, show, keep)


@contextmanager
def _in_cell(title: str, total: float, keep: bool) -> Iterator[Advance]:
    """Plain HTML, which needs no widgets."""
    started, drawn, latest = time.monotonic(), -math.inf, (0.0, "")

    def bar() -> dict[str, str]:
        share, elapsed = min(1, latest[0] / (total or 1)), timedelta(seconds=round(time.monotonic() - started))
        words = f"{share:.0%} {elapsed} {printable(latest[1])}".rstrip()
        line = f'{html.escape(title)} <progress value="{share:.3f}"></progress> {html.escape(words)}'
        return {"text/html": f'<div class="mathjax_ignore">{line}</div>', "text/plain": f"{title}: {words}"}

    def update(completed: float, note: str = "") -> None:
        nonlocal drawn, latest
        latest = completed, note
        if time.monotonic() - drawn >= _SECONDS_A_REDRAW:
            drawn = time.monotonic()
            place.update(bar(), raw=True)

    place = resolve_name("IPython.display:display")(bar(), raw=True, display_id=True)
    try:
        yield update
    finally:
        place.update(bar() if keep else {"text/html": "", "text/plain": ""}, raw=True)


@contextmanager
def _in_terminal(title: str, total: float, show: bool, keep: bool) -> Iterator[Advance]:
    """In a log file, where no bar can move, each tenth gets a line."""
    console = Console(stderr=True, quiet=not show, highlight=False, force_jupyter=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(24),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    live = show and console.is_terminal
    with Progress(*columns, console=console, transient=not keep, disable=not live, redirect_stdout=False) as bar:
        task, tenths = bar.add_task(title, total=total, note=""), -1

        def update(completed: float, note: str = "") -> None:
            nonlocal tenths
            note = printable(note)
            bar.update(task, completed=completed, note=note)
            if keep and not live and (reached := min(10, int(10 * completed / total))) > tenths:
                tenths = reached
                console.print(f"{title}: {10 * reached}% {note}".rstrip(), markup=False, soft_wrap=True)

        yield update
