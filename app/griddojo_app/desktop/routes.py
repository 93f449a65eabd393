"""The navigator. Most screens are slow to import, so it brings the menu up without them."""

import functools
import importlib
from collections.abc import Callable
from concurrent.futures import Future
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

from griddojo import InputError
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.dialogs.files import PICTURE_SUFFIXES
from griddojo_app.desktop.dialogs.messages import Notice, Question, Waiting
from griddojo_app.desktop.menu import Menu
from griddojo_app.desktop.navigator import Fail, Navigator
from griddojo_app.games.jobs import in_background

if TYPE_CHECKING:
    from griddojo_agents.replays import Replay
    from griddojo_app.desktop.screens import Screens
    from griddojo_app.games.saved import Saved, Setup
    from griddojo_app.games.study.study import Study


@functools.cache
def imports() -> "Future[type[Screens]]":
    """The first call starts to import the games and their screens, on one thread so that no two wait for each other."""
    return in_background(lambda: importlib.import_module("griddojo_app.desktop.screens").Screens)


class Routes(Navigator):
    """Makes each screen in the background, and then shows it."""

    def __init__(self, app: App) -> None:
        self._app = app

    @property
    def _screens(self) -> "Screens":
        return screens_of(self._app)

    @property
    def is_ready(self) -> bool:
        return imports().done()

    def menu(self) -> None:
        self._app.show(Menu(self._app))

    def choose(self, game: str, setup: "Setup | None" = None) -> None:
        self._screens.greet(game, lambda: self._app.open(self._screens.setup_dialog(game, setup)))

    def enter(self, game: str) -> None:
        try:
            saved = self._screens.in_progress(game)
        except InputError:
            self._give_up(game)
            return
        if saved:
            self.load(game, saved)
        else:
            self._screens.greet(game, lambda: self.start(game, self._screens.last_setup(game)))

    def start(self, game: str, setup: "Setup") -> None:
        self._app.remember(game, setup)
        self.load(game, self._screens.new_game(game, setup))

    def load(self, game: str, saved: "Saved") -> None:
        app, is_stored = self._app, self._screens.is_in_progress(game, saved)
        from griddojo_app.games.flow import BrokenGameError

        def allow() -> None:
            app.trusted.update(programs)
            self.load(game, saved)

        def fail(error: BaseException) -> None:
            is_broken = is_stored and isinstance(error, BrokenGameError)
            self._give_up(game) if is_broken else app.complain("notice.no_game", error)

        if programs := [name for name in saved.setup.programs if name not in app.trusted and not app.trusts_all]:
            app.open(Question(app, "trust.title", app.say("trust.text", names="\n".join(programs)), "trust.yes", allow))
        else:
            self._show(lambda screens: screens.game(game, saved, is_stored=is_stored), fail)

    def replay(self, saved: "Saved") -> None:
        self._show(lambda screens: screens.replay(saved))

    def review(
        self,
        replay: "Callable[[], Replay]",
        origin: "Saved | None" = None,
        name: str = "",
        study: "Study | None" = None,
    ) -> None:
        self._show(lambda screens: screens.review(replay(), origin, name, study))

    def study(self, replay: "Callable[[], Replay] | None" = None, ply: int = 0) -> None:
        enter = self._app.visit if replay else self._app.show
        self._show(lambda screens: screens.new_study(replay() if replay else None, ply), enter=enter)

    def show_study(self, study: "Callable[[], Study]", fail: Fail | None = None) -> None:
        self._show(lambda screens: screens.study(study()), fail)

    def edit(self, study: "Study") -> None:
        self._show(lambda screens: screens.editor(study))

    def history(self, kind: str = "all") -> None:
        self._app.wait_for("waiting.game", imports().result, lambda _: self._app.open(self._screens.history(kind)))

    def open_file(self, path: Path, number: int = 1, /, **options: Any) -> None:
        self._show(lambda screens: screens.file(path, number, **options))

    def take_dropped(self, path: Path) -> None:
        if path.suffix.lower() in PICTURE_SUFFIXES:
            self.choose("puzzle")
            self._app.foremost.take_file(path)
        else:
            self.open_file(path)

    def notice(self, title: str, text: str) -> None:
        self._app.open(Notice(self._app, title, text))

    def waiting(self, title: str, job: Future[Any], finish: Callable[[], None], abandon: Callable[[], None]) -> None:
        self._app.open(Waiting(self._app, title, job, finish, abandon))

    def _show(
        self,
        make: "Callable[[Screens], Scene]",
        fail: Fail | None = None,
        enter: Callable[[Scene], None] = methodcaller("enter"),
    ) -> None:
        close = methodcaller("close")
        self._app.wait_for("waiting.game", lambda: make(self._screens), enter, fail=fail, discard=close)

    def _give_up(self, game: str) -> None:
        self._app.records.set_game_aside(game)
        self._app.foremost.wake()


def screens_of(app: App) -> "Screens":
    """What makes this app's screens. It waits for the imports."""
    return imports().result()(app)
