"""The learning curves of the runs that are seated at a table."""

import functools
import time
from contextlib import suppress
from typing import NamedTuple

from griddojo import InputError
from griddojo_agents.learning.stored.runs import ELO, SCORE, Run
from griddojo_app.web.boards import Seats
from griddojo_app.web.page import Element, Page, chart, element

_FRESH_SECONDS = 3  # between two readings of a run's files


class Curve(NamedTuple):
    """A run's main validation figure. `measure` is "elo", "score", "success_rate" or "mean_return"."""

    measure: str
    points: list[tuple[float, float]]  # (steps, value)
    steps: int
    is_training: bool


def curve_cards(page: Page, seats: Seats) -> list[Element]:
    moment = int(time.monotonic() / _FRESH_SECONDS)
    curves = {each: _read(each.run, moment) for each in seats.values() if each and each.run}
    return [_card(page, entrant.title(page.say), curve) for entrant, curve in curves.items() if curve]


@functools.lru_cache(maxsize=64)
def _read(run: Run, _moment: int) -> Curve | None:
    """The first of the measures that has ever left 0."""
    with suppress(InputError, OSError, KeyError):  # a game goes on without it
        rows, status = run.validations(), run.status()
        columns = {"elo": ELO, "score": next((name for row in rows for name in row if name.startswith(SCORE)), "")}
        columns |= {name: f"validation/{name}" for name in ("success_rate", "mean_return")}
        measure = next((key for key, name in columns.items() if any(row.get(name) for row in rows)), "mean_return")
        points = [(row["steps"], row[columns[measure]]) for row in rows if columns[measure] in row]
        return Curve(measure, points, status["steps"], status["status"] == "running")
    return None


def _card(page: Page, title: str, curve: Curve) -> Element:
    say, values = page.say, [value for _, value in curve.points]
    state = element("small.live", say("web.training")) if curve.is_training else element("small", say("web.trained"))
    plot, caption = None, element("small", say("web.no_curve"))
    if values:
        label, is_share = say(f"web.measures.{curve.measure}"), curve.measure in ("score", "success_rate")
        span = (0, 1) if is_share else (min(values), max(values))
        form = ".0%" if is_share else ".2f" if max(map(abs, span)) < 10 else ",.0f"
        axis = element("div.axis", *(element("small", format(end, form)) for end in reversed(span)))
        dots = [(*point, "") for point in curve.points]
        plot = element("div.plot", axis, chart(label, curve.points, max(curve.steps, dots[-1][0]), span, dots))
        caption = element("small", f"{label} ", element("b", format(values[-1], form)))
    footer = element("div.ends", caption, element("small", say("web.steps", steps=curve.steps)))
    return element("section.card.curve", element("div.ends", element("h2.name", title), state), plot, footer)
