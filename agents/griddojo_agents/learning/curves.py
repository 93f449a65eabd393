"""Learning curves."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from griddojo.core.folders import atomic_path
from griddojo_agents.learning.runs import Run

SCORE = "validation/score against "

_ALONE = {"validation/success_rate": "success rate", "validation/mean_length": "mean length"}
_MOST_PANELS = 4


def curve_figure(runs: Mapping[str, Run]) -> Figure:
    """A panel for each validation figure, with a line for each labelled run."""
    rows = {label: run.metrics() for label, run in runs.items()}
    titles: dict[str, str] = {}
    for found in rows.values():
        scores = {name: name.removeprefix("validation/") for row in found for name in row if name.startswith(SCORE)}
        titles |= scores or _ALONE
    panels = list(titles.items())[:_MOST_PANELS]
    figure = Figure(figsize=(3.8 * max(len(panels), 1.5), 2.8), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        lines = []
        for found in rows.values():
            points = [row for row in found if name in row]
            lines += axes.plot([row["steps"] for row in points], [row[name] for row in points], ".-", linewidth=1.4)
        axes.set_title(title, fontsize=11, parse_math=False)
        axes.set(xlabel="steps", xlim=(0, None), ylim=(0, 1.08 * axes.get_ylim()[1]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        if not name.endswith("length"):
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(runs) > 1:
        for text in axes.legend(lines, list(runs), frameon=False, fontsize=9).get_texts():
            text.set_parse_math(False)
    return figure


def save_curve(run: Run) -> None:
    with atomic_path(run.folder / "curve.png") as partial:
        curve_figure({"": run}).savefig(partial, dpi=100)
