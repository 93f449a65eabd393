"""The few replays that a report shows."""

import io
import math
import tempfile
from pathlib import Path

from PIL import Image

from griddojo.rendering.themes import DEFAULT_THEME
from griddojo_agents.recording.film import Film, Style
from griddojo_agents.recording.timeline import Track
from griddojo_agents.recording.video import write_video
from griddojo_agents.replays import Replay
from griddojo_agents.replays.replay import format_json
from griddojo_agents.reports.page import Clip

MAX_CLIPS = 6

_STYLE, _FPS, _MAX_SECONDS = Style(440, DEFAULT_THEME), 15, 20


def clip(replay: Replay, title: str, verdict: str, *, is_failure: bool, note: str = "") -> Clip:
    """A long game is shown faster."""
    tracks = [Track(replay)]
    speed = math.ceil(len(Film(tracks, _STYLE, _FPS)) / (_FPS * _MAX_SECONDS))
    film = Film(tracks, _STYLE, _FPS, speed)
    with tempfile.TemporaryDirectory() as folder:
        write_video(path := Path(folder, "clip.mp4"), film, _FPS)
        video = path.read_bytes()
    last, poster = Image.fromarray(film.still()), io.BytesIO()
    last.save(poster, "WEBP", quality=85)
    notes = " ".join(filter(None, [note, replay.note, f"Shown at {speed}x speed." * (speed > 1)]))
    return Clip(
        title,
        verdict,
        is_failure,
        notes,
        last.size,
        video,
        poster.getvalue(),
        format_json(replay).encode(errors="replace"),
    )
