"""Starts games, new or saved, and opens replays. A game's modules are slow to import, so the menu does without."""

import functools
import importlib
import json
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from griddojo import InputError
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.jobs import in_background
from griddojo_app.desktop.scene import Scene

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App
    from griddojo_app.desktop.flow import Saved, Setup
    from griddojo_app.desktop.game_screen import GameScreen

GAMES = ("lianliankan", "puzzle", "gomoku")  # those with a screen, a cover and texts
REPLAY_SUFFIXES = (".json", ".sgf", ".psq", ".rec", ".pos", ".rif", ".txt")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")


@functools.cache
def imports() -> "Future[dict[str, type[GameScreen[Any]]]]":
    """Each game's screen. The first call starts to import them."""

    def work() -> "dict[str, type[GameScreen[Any]]]":
        modules = {game: importlib.import_module(f"{__package__}.{game}.screen") for game in GAMES}
        return {game: getattr(module, f"{game.title()}Screen") for game, module in modules.items()}

    return in_background(work)


def screen_type(game: str) -> "type[GameScreen[Any]]":
    """A game's screen, once its modules are imported."""
    return imports().result()[game]


def last_setup(app: "App", game: str) -> Any:
    """What the player last chose for this game, or its defaults."""
    setup_type = screen_type(game).setup_type
    try:
        return setup_type(**app.settings.current.setups.get(game, {}))
    except ValidationError:
        return setup_type()


def choose(app: "App", game: str) -> None:
    """Ask what kind of new game it is to be."""
    app.open(screen_type(game).setup_dialog(app, last_setup(app, game)))


def enter(app: "App", game: str) -> None:
    """Continue the game in progress, or else start one like the last."""
    if (text := app.records.saved_games().get(game)) is None:
        start(app, game, last_setup(app, game))
        return
    try:
        saved = screen_type(game).saved_type.model_validate(json.loads(text))
    except (ValueError, RecursionError):
        _give_up(app, game)
    else:
        _load(app, game, saved, is_stored=True)


def start(app: "App", game: str, setup: "Setup") -> None:
    """Start a new game, and remember its setup for the next."""
    app.settings.change(setups={**app.settings.current.setups, game: setup.model_dump()})
    _load(app, game, screen_type(game).saved_type(setup=setup, seed=app.next_seed()), is_stored=False)


def open_replay(app: "App", path: Path) -> None:
    """Load a file in the background, and then show it."""
    app.wait_for("waiting.game", lambda: replay_screen(app, path), app.show, discard=lambda screen: screen.close())


def replay_screen(app: "App", path: Path, number: int = 1, **options: Any) -> Scene:
    """The screen for game `number` of a file. The options are those of `load_replay`."""
    imports().result()
    from griddojo_agents.replays import load_replay
    from griddojo_app.desktop.gomoku.screen import GomokuScreen
    from griddojo_app.desktop.replay_screen import ReplayScreen

    replay = load_replay(path, number, rows_from=app.rows_from, **options)
    if replay.game.name not in GAMES:
        raise InputError(f"The window does not show {replay.game.name}. Make a video of it with `griddojo record`.")
    if replay.is_duel:
        return GomokuScreen.reviewing(app, replay)
    return ReplayScreen(app, replay, path.name)


def take_dropped(app: "App", path: Path) -> None:
    """A picture starts a puzzle, and anything else is tried as a replay."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        choose(app, "puzzle")
        app.foremost.take_file(path)
    else:
        open_replay(app, path)


def _load(app: "App", game: str, saved: "Saved", *, is_stored: bool) -> None:
    """A stored game or setup may be somebody else's, so a program that it names needs the player's consent."""
    from griddojo_app.desktop.flow import BrokenGameError

    def allow() -> None:
        app.trusted.update(programs)
        _load(app, game, saved, is_stored=is_stored)

    def fail(error: BaseException) -> None:
        _give_up(app, game) if isinstance(error, BrokenGameError) else app.complain("notice.no_game", error)

    if programs := [name for name in saved.setup.programs if name not in app.trusted and not app.trusts_all]:
        app.open(Question(app, "trust.title", app.say("trust.text", names="\n".join(programs)), "trust.yes", allow))
    else:
        make = functools.partial(screen_type(game), app, saved, is_stored=is_stored)
        app.wait_for("waiting.game", make, app.show, fail=fail, discard=lambda screen: screen.close())


def _give_up(app: "App", game: str) -> None:
    app.records.set_game_aside(game)
    app.foremost.wake()
