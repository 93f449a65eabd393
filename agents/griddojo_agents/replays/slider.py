"""A game as a notebook shows it: a board, and a slider for its moves."""

import html
import json
from collections.abc import Iterable, Mapping, Sequence

from griddojo.core.state import State
from griddojo.rendering.camera import Camera
from griddojo.rendering.paint import encoded
from griddojo.rendering.themes import DEFAULT_THEME
from griddojo_agents.runtime.notebook import data_url

MAX_STOPS = 300

_BOARD_SIZE = 400
# The stops are data, and their words are set as text. Where no script may run, the last position still shows.
_SLIDER = """<div class="mathjax_ignore tex2jax_ignore" style="width: {size}px; max-width: 100%">
<b>{title}</b><br>
<img alt="The board" src="{picture}" style="max-width: 100%">
<input type="range" aria-label="Move" min="0" max="{last}" value="{last}" style="width: 100%" data-stops="{stops}"
  oninput="this.stops ??= JSON.parse(this.dataset.stops);
  [this.previousElementSibling.src, this.nextElementSibling.textContent] = this.stops[this.value]">
<div style="white-space: pre-wrap; overflow-wrap: anywhere">{words}</div>
</div>"""


def slider_html(title: str, positions: Iterable[State], ends: Sequence[int], comments: Mapping[int, str]) -> str:
    """`ends` are the places in `positions` after 0, 1, 2 and so on whole moves. A long game stops at only some."""
    total = len(ends) - 1
    count = min(total, MAX_STOPS)
    chosen = {ends[move]: move for move in (round(stop * total / (count or 1)) for stop in range(count + 1))}
    camera, stops = None, []
    for place, state in enumerate(positions):
        if place in chosen:
            camera = camera or Camera(state.game.view(DEFAULT_THEME), _BOARD_SIZE)
            words = f"{state.game.move_name.capitalize()} {chosen[place]:,} of {total:,}\n{comments.get(place, '')}"
            stops.append((data_url(encoded(camera.capture(state), "WEBP"), "image/webp"), words.rstrip()))
    texts = {"title": title, "picture": stops[-1][0], "words": stops[-1][1], "stops": json.dumps(stops)}
    return _SLIDER.format(size=_BOARD_SIZE, last=count, **{name: html.escape(text) for name, text in texts.items()})
