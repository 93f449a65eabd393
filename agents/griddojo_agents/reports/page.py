"""A report's parts, and the page that they make. All text in them is escaped."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

import griddojo
from griddojo_agents.reports.tables import Table
from griddojo_agents.runtime.documents import write_text
from griddojo_agents.runtime.notebook import data_url


class Plot(NamedTuple):
    title: str
    svg: bytes


class Clip(NamedTuple):
    title: str
    verdict: str
    is_failure: bool
    note: str
    size: tuple[int, int]
    video: bytes  # MP4
    poster: bytes  # WebP, of the last frame
    replay: bytes  # JSON


class Picture(NamedTuple):
    caption: str
    image: bytes  # WebP


class Comparison(NamedTuple):
    """A mistake, as pictures side by side."""

    title: str
    verdict: str
    note: str
    pictures: Sequence[Picture]


class Turn(NamedTuple):
    """One reply of a language model, with the board that it was about."""

    title: str
    board: str
    verdict: str
    is_failure: bool
    note: str
    prompt: str
    reasoning: str
    reply: str


class Transcript(NamedTuple):
    title: str
    turns: Sequence[Turn]
    note: str


class Page(NamedTuple):
    title: str
    summary: str
    tables: Sequence[Table]
    plots: Sequence[Plot]
    clips: Sequence[Clip]
    clips_note: str
    settings: Mapping[str, Any]  # what somebody needs to repeat it
    listings: Mapping[str, str] = {}
    comparisons: Sequence[Comparison] = ()
    comparisons_note: str = ""
    transcripts: Sequence[Transcript] = ()

    def write(self, path: Path) -> Path:
        return write_text(path, _rendered("page.html", page=self, version=griddojo.__version__))


def cell_html(tables: Sequence[Table], plots: Sequence[Plot] = (), comparisons: Sequence[Comparison] = ()) -> str:
    """These parts of a page for a notebook, whose own styles apply to them."""
    return _rendered("cell.html", tables=tables, plots=plots, comparisons=comparisons)


def _rendered(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = data_url
    return templates.get_template(template).render(**values)
