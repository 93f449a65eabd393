"""Tables of figures, which both the terminal and a report show."""

from collections.abc import Sequence
from typing import NamedTuple

Interval = tuple[float, float]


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


def figure_cell(value: float | None, interval: Interval | None, form: str) -> Cell:
    """An interval that prints as one point is left out."""
    ends = dict.fromkeys(format(end, form).removesuffix("%") for end in interval or ())
    return Cell(format(value, form), " to ".join(ends) if len(ends) == 2 else "")


def duration_cell(seconds: float) -> Cell:
    return Cell(f"{seconds:.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{3 if seconds >= 0.001 else 2}g} ms")
