"""Makes every screen but the menu. This module is slow to import, so `routes.py` does that in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import griddojo_app.desktop.figures  # noqa: F401 - for the menu and the help, which draw them once this is imported
from griddojo import InputError
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.dialogs.history import HistoryDialog
from griddojo_app.desktop.game_screen import GameScreen
from griddojo_app.desktop.gomoku.screen import GomokuScreen
from griddojo_app.desktop.lianliankan.screen import LianliankanScreen
from griddojo_app.desktop.puzzle.screen import PuzzleScreen
from griddojo_app.desktop.review.replay_screen import ReplayScreen
from griddojo_app.desktop.review.screen import ReviewScreen
from griddojo_app.desktop.study.editor import EditorScreen
from griddojo_app.desktop.study.screen import StudyScreen
from griddojo_app.games.kinds import KINDS, id_in_progress, last_setup, parse_saved
from griddojo_app.games.saved import Saved, Setup
from griddojo_app.games.study.study import Study, open_file

_SCREENS: dict[str, type[GameScreen[Any]]] = {
    "lianliankan": LianliankanScreen,
    "puzzle": PuzzleScreen,
    "gomoku": GomokuScreen,
}


class Screens:
    """A screen may be made on any thread, and is shown by whoever asked for it."""

    def __init__(self, app: App) -> None:
        self._app = app

    def last_setup(self, game: str) -> Any:
        return last_setup(self._app.settings.current, game)

    def new_game(self, game: str, setup: Setup) -> Saved:
        return KINDS[game].saved(setup=setup, seed=self._app.next_seed())

    def in_progress(self, game: str) -> Saved | None:
        text = self._app.records.saved_games().get(game)
        return None if text is None else parse_saved(game, text, game)

    def is_in_progress(self, game: str, saved: Saved) -> bool:
        return id_in_progress(self._app.records, game) == saved.id

    def greet(self, game: str, then: Callable[[], object]) -> None:
        _SCREENS[game].greet(self._app, then)

    def setup_dialog(self, game: str, setup: Setup | None) -> Scene:
        return _SCREENS[game].setup_dialog(self._app, setup or self.last_setup(game))

    def history(self, kind: str) -> Scene:
        return HistoryDialog(self._app, kind)

    def game(self, game: str, saved: Saved, *, is_stored: bool = False) -> GameScreen[Any]:
        return _SCREENS[game](self._app, saved, is_stored=is_stored)

    def replay(self, saved: Saved) -> Scene:
        return ReplayScreen(self._app, saved.replay(self._app.player_name), "", saved)

    def review(
        self, replay: Replay, origin: Saved | None = None, name: str = "", study: Study | None = None
    ) -> ReviewScreen:
        return ReviewScreen(self._app, replay, name, origin, study)

    def new_study(self, replay: Replay | None, ply: int) -> Scene:
        study = Study(replay or Replay.of_moves(self.last_setup("gomoku").game(), ()))
        study.tree.node = study.tree.node.path()[ply]
        return self.study(study)

    def study(self, study: Study) -> Scene:
        return StudyScreen(self._app, study)

    def editor(self, study: Study) -> Scene:
        return EditorScreen(self._app, study)

    def file(self, path: Path, number: int = 1, /, **options: Any) -> Scene:
        """The screen for game `number` of a file. The options are those of `load_replay`."""
        given = {name: value for name, value in options.items() if value is not None}
        opened = open_file(path, number, {"rows_from": self._app.settings.current.rows_from, **given})
        if isinstance(opened, Study):
            return self.study(opened)
        if opened.game.name not in _SCREENS:
            raise InputError(
                "The window does not show {name}. Make a video of it with `griddojo record`.", name=opened.game.name
            )
        return ReplayScreen(self._app, opened, path.name)
