"""The few replays that a report shows."""

import io
import itertools
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from griddojo.rendering.themes import DEFAULT_THEME
from griddojo_agents.evaluation.evaluator import Example
from griddojo_agents.recording.film import Film, Style
from griddojo_agents.recording.timeline import Track
from griddojo_agents.recording.video import write_video
from griddojo_agents.replays import Replay
from griddojo_agents.replays.files import format_json
from griddojo_agents.reports.page import Clip

MAX_CLIPS = 6

_STYLE, _FPS, _MAX_SECONDS = Style(440, DEFAULT_THEME), 15, 20


def clip(replay: Replay, title: str, verdict: str, *, is_failure: bool, note: str = "") -> Clip:
    """A long game is shown faster."""
    takes = [Track(replay)]
    speed = math.ceil(len(Film(takes, _STYLE, _FPS)) / (_FPS * _MAX_SECONDS))
    film = Film(takes, _STYLE, _FPS, speed)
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


def example_clips(labels: Sequence[str], examples: Sequence[Sequence[Example]]) -> list[Clip]:
    """Failures first, a turn for each agent, with room left for two successes."""

    def in_turn(is_success: bool) -> list[tuple[str, Example]]:
        own = (
            [(label, e) for e in each if e.is_success == is_success]
            for label, each in zip(labels, examples, strict=True)
        )
        return [entry for turn in itertools.zip_longest(*own) for entry in turn if entry]

    failures, successes = in_turn(False), in_turn(True)
    chosen = [*failures[: MAX_CLIPS - min(2, len(successes))], *successes][:MAX_CLIPS]
    return [
        clip(
            replay,
            label,
            "success" if is_success else "draw" if replay.winner == 0 else "failure",
            is_failure=not is_success,
            note=f"Episode {episode}, seed {replay.info['seed']}.",
        )
        for label, (is_success, episode, replay) in chosen
    ]
