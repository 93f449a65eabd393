"""A run's learning curves: as pictures, and as events for TensorBoard."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, PercentFormatter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from griddojo.files.folders import atomic_path
from griddojo_agents.learning.stored.runs import ELO, LEVEL, SCORE, Row, Run
from griddojo_agents.learning.training.validation import narrower_search

_ALONE = {"validation/success_rate": "success rate", "validation/mean_length": "mean length"}
_MOST_PANELS = 4
_BAND = "band: lowest to highest run, not a confidence interval"


def curve_figure(runs: Mapping[str, Run]) -> Figure:
    """A panel for each validation figure, with a line for each labelled run."""
    rows = {label: run.metrics() for label, run in runs.items()}
    titles: dict[str, str] = {}
    for found in rows.values():
        scores = {name: name.removeprefix("validation/") for row in found for name in row if name.startswith(SCORE)}
        titles |= {ELO: "Elo"} if any(ELO in row for row in found) else {}
        titles |= scores or _ALONE
    panels = list(titles.items())[:_MOST_PANELS]
    figure = Figure(figsize=(3.8 * max(len(panels), 1.5), 2.8), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        lines = []
        for found in rows.values():
            points = [row for row in found if name in row]
            lines += axes.plot([row["steps"] for row in points], [row[name] for row in points], ".-", linewidth=1.4)
        if name == ELO:
            _draw_levels(axes, [row for found in rows.values() for row in found if ELO in row])
        else:
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
        _style(axes, title, is_share=name != ELO and not name.endswith("length"))
    if notes := dict.fromkeys(filter(None, (narrower_search(run.recipe()) for run in runs.values()))):
        figure.supxlabel(f"Validated {' or '.join(notes)}", fontsize=9, color="0.35")
    if len(runs) > 1:
        for text in axes.legend(lines, list(runs), frameon=False, fontsize=9).get_texts():
            text.set_parse_math(False)
    return figure


def variants_figure(variants: Mapping[str, Sequence[Sequence[Row]]]) -> Figure:
    """A thin line for each run, which is its validations, and a thick one for the mean of each variant's runs.

    A band spans the runs. The legend says so, since that looks like an interval, and is far narrower than one.
    """
    figure = Figure(figsize=(10, 3.2 + 0.22 * math.ceil((len(variants) + 1) / 2)), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("success_rate", "mean_return"), strict=True):
        lines = {}
        for label, runs in filter(lambda item: item[1], variants.items()):
            steps = [row["steps"] for row in min(runs, key=lambda run: run[-1]["steps"])]
            column = f"validation/{name}"
            values = np.array([np.interp(steps, [r["steps"] for r in run], [r[column] for r in run]) for run in runs])
            (lines[label],) = axes.plot(steps, values.mean(axis=0), ".-", linewidth=2)
            axes.plot(
                steps, values.T, lines[label].get_linestyle(), color=lines[label].get_color(), alpha=0.45, linewidth=0.7
            )
            if len(runs) > 1:
                ends = values.min(axis=0), values.max(axis=0)
                axes.fill_between(steps, *ends, color=lines[label].get_color(), alpha=0.15, linewidth=0)
        _style(axes, name.replace("_", " "), is_share=name == "success_rate")
    key: list[tuple[Artist, str]] = [
        (line, label + f": mean of {len(variants[label])} runs" * (len(variants[label]) > 1))
        for label, line in lines.items()
    ]
    if any(len(runs) > 1 for runs in variants.values()):
        key.append((Patch(color="0.5", alpha=0.3, linewidth=0), _BAND))
    for text in figure.legend(*zip(*key, strict=True), loc="outside lower center", ncols=2, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def _draw_levels(axes: Axes, rows: list[Row]) -> None:
    """A labelled line at each opponent's rating."""
    for name in dict.fromkeys(name for row in rows for name in row if name.startswith(LEVEL)):
        rating = float(np.mean([row[name] for row in rows if name in row]))
        axes.axhline(rating, color="0.45", linewidth=0.8, linestyle="--")
        place, label = axes.get_yaxis_transform(), name.removeprefix(LEVEL)
        axes.text(0.01, rating, label, transform=place, va="bottom", fontsize=8, color="0.3", parse_math=False)
    axes.margins(y=0.12)


def _style(axes: Axes, title: str, *, is_share: bool) -> None:
    axes.set_title(title, fontsize=11, parse_math=False)
    axes.set(xlabel="steps", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if is_share:
        axes.set_ylim(0, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def save_curve(run: Run) -> None:
    with atomic_path(run.folder / "curve.png") as partial:
        curve_figure({"": run}).savefig(partial, dpi=100)


class EventLog:
    """It starts over from the checkpoint's rows, so steps that were lost and played again appear once.

    torch's `SummaryWriter` puts the machine's name into its file's, and meets a full disk on a thread of its own.
    """

    def __init__(self, folder: Path, rows: list[Row]) -> None:
        folder.mkdir(exist_ok=True)
        for earlier in folder.glob("events.out.tfevents.*.griddojo"):
            with suppress(PermissionError):  # on Windows, while TensorBoard reads it
                earlier.unlink()
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.griddojo"
        self._started = time.time() - (rows[-1]["seconds"] if rows else 0)
        self._append([Event(wall_time=self._started, file_version="brain.Event:2"), *map(self._event, rows)])

    def add(self, row: Row) -> None:
        self._append([self._event(row)])

    def _event(self, row: Row) -> Event:
        values = [{"tag": name, "simple_value": value} for name, value in row.items() if "/" in name]
        return Event(wall_time=self._started + row["seconds"], step=int(row["steps"]), summary={"value": values})

    def _append(self, events: list[Event]) -> None:
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
