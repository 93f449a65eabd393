"""A game as a file for the visitor: a replay, or a video."""

import base64
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from griddojo.core.game import Game
from griddojo_agents.replays import Replay
from griddojo_agents.replays.replay import replay_suffixes
from griddojo_app.games.filming import Filming
from griddojo_app.games.jobs import in_background


def file_kinds(game: Game) -> list[str]:
    return ["json", *["sgf"] * (".sgf" in replay_suffixes(game)), "mp4"]


class Download:
    """`job` gives the file's name, and its content in Base64."""

    def __init__(self, replay: Replay, kind: str, theme: str) -> None:
        self.kind, self._folder, game = kind, tempfile.TemporaryDirectory(), replay.game
        self._path = Path(self._folder.name, f"{game.name}.{kind}")
        looks = {name: value for name in game.cosmetic_options if isinstance(value := getattr(game, name), str)}
        self._filming = Filming(replay, self._path, looks | {"theme": theme}, numbers=False)
        write = self._filming.run if kind == "mp4" else lambda: replay.save(self._path)
        self.job: Future[tuple[str, str]] = in_background(lambda: self._made(write))

    def cancel(self) -> None:
        self._filming.cancel()

    def _made(self, write: Callable[[], object]) -> tuple[str, str]:
        with self._folder:
            write()
            return self._path.name, base64.b64encode(self._path.read_bytes()).decode()
