"""Plots that bring their own letters, so that they look the same wherever they are opened."""

import functools
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from griddojo.core.arrays import Array
from griddojo.rendering.paint import font_path
from griddojo_agents.reports.page import Plot
from griddojo_agents.reports.tables import Interval

Estimates = Sequence[tuple[float, Interval]]

FIGURE_SUFFIXES = (".svg", ".pdf", ".png")

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_WIDTH, _MAX_LABEL, _MAX_POINTS, _PANELS_A_ROW = 10, 36, 500, 3


def plot(title: str, draw: Callable[..., Figure], *arguments: Any) -> Plot:
    return Plot(title, figure_file(".svg", draw, *arguments))


def figure_file(suffix: str, draw: Callable[..., Figure], *arguments: Any) -> bytes:
    """The content of a file with one of `FIGURE_SUFFIXES`. The same figure gives the same bytes."""
    style: Any = {
        "font.family": _fonts(),
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=_COLOURS),
        "grid.alpha": 0.25,
        "svg.fonttype": "path",
        "pdf.fonttype": 42,  # many conferences refuse the default, Type 3
        "svg.hashsalt": "griddojo",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such a name in full
        undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
        draw(*arguments).savefig(content := io.BytesIO(), format=suffix[1:], dpi=200, metadata=undated)
    return content.getvalue()


def short(label: str) -> str:
    """A name as it fits in a plot. Its end says the most."""
    line = "".join(character if character.isprintable() else " " for character in label)
    return line if len(line) <= _MAX_LABEL else "\N{HORIZONTAL ELLIPSIS}" + line[1 - _MAX_LABEL :]


def intervals(labels: Sequence[str], rates: Mapping[str, Estimates], means: Mapping[str, Estimates]) -> Figure:
    """A panel for each measure, and in it a dot and a bar for each agent."""
    figure, panels = Figure((_WIDTH, 0.9 + 0.34 * len(labels))), {**rates, **means}
    figure.set_layout_engine("constrained", wspace=0.06)
    for axes, (name, estimates) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        for row, (value, ends) in enumerate(estimates):
            colour = _COLOURS[row % len(_COLOURS)]
            axes.plot(ends, (row, row), "-", color=colour, linewidth=5, alpha=0.35, solid_capstyle="butt")
            axes.plot(value, row, "o", color=colour, clip_on=False)
        axes.set_yticks(range(len(labels)), map(short, labels))
        axes.set(xlabel=name, ylim=(len(labels) - 0.5, -0.5))
        axes.tick_params(left=False)
        axes.grid(axis="x")
        if name in rates:
            axes.set_xlim(-0.03, 1.03)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def endings(labels: Sequence[str], lengths: Sequence[Array], kinds: Mapping[str, Sequence[Array]]) -> Figure:
    """A panel for each kind of ending, with the share of each agent's episodes that had ended so by each step."""
    figure = Figure((_WIDTH, 3.2), layout="constrained")
    for axes, (name, chosen) in zip(figure.subplots(1, len(kinds), squeeze=False)[0], kinds.items(), strict=True):
        steps = np.unique(
            np.linspace(0, 1.04 * np.concatenate(lengths)[np.concatenate(chosen)].max() + 1, _MAX_POINTS).round()
        )
        for own, counted in zip(lengths, chosen, strict=True):
            shares = np.searchsorted(np.sort(own[counted]), steps, "right") / len(own)
            axes.step(steps, shares, where="post", linewidth=1.8)
        axes.set(xlabel="steps", ylabel=f"{name} by then", xlim=(0, steps[-1]), ylim=(-0.02, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
    _legend(figure, axes.lines, labels)
    return figure


def metrics(runs: Mapping[str, Sequence[Mapping[str, float]]], names: Sequence[str]) -> Figure:
    """A panel for each named metric over the steps of training, with a line for each run."""
    rows = -(-len(names) // _PANELS_A_ROW)
    figure = Figure((_WIDTH, 2.1 * rows), layout="constrained")
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, _PANELS_A_ROW, number)
        for found in runs.values():
            axes.plot(*([row[key] for row in found if name in row] for key in ("steps", name)), linewidth=1.2)
        axes.set_title(short(name), fontsize=10)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid()
    if len(runs) > 1:
        _legend(figure, axes.lines, list(runs))
    return figure


def _legend(figure: Figure, lines: Any, labels: Sequence[str]) -> None:
    columns = -(-len(labels) // 12)
    figure.legend(lines, [short(label) for label in labels], loc="outside right upper", frameon=False, ncols=columns)


@functools.cache
def _fonts() -> list[str]:
    """The boards' fonts. The second has the Chinese characters."""
    paths = [font_path(), font_path(chinese=True)]
    for path in paths:
        fontManager.addfont(path)
    return [FontProperties(fname=path).get_name() for path in paths]
