"""Progress bars. They go to standard error, so that they never mix with results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from griddojo.files.terminal import printable

Advance = Callable[..., None]


@contextmanager
def progress_bar(title: str, total: float, *, show: bool = True, keep: bool = False) -> Iterator[Advance]:
    """Yields `update(completed, note="")`. In a log file, where no bar can move, each tenth gets a line."""
    console, title = Console(stderr=True, quiet=not show, highlight=False), printable(title)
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
