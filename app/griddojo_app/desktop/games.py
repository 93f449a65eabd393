"""Opens games, replays, reviews and studies. Their modules are slow to import, so the menu does without."""

import functools
import importlib
import json
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from griddojo import InputError
from griddojo_app.desktop.dialogs.messages import Question
from griddojo_app.desktop.jobs import in_background
from griddojo_app.desktop.scene import Scene

if TYPE_CHECKING:
    from griddojo_agents.replays import Replay
    from griddojo_app.desktop.app import App
    from griddojo_app.desktop.game_screen import GameScreen
    from griddojo_app.desktop.saved import Saved, Setup
    from griddojo_app.desktop.study.study import Study

GAMES = ("lianliankan", "puzzle", "gomoku")  # those with a screen, a cover and texts
REPLAY_SUFFIXES = (".json", ".sgf", ".psq", ".rec", ".pos", ".rif", ".sav", ".txt", ".gz")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")


@functools.cache
def imports() -> "Future[dict[str, type[GameScreen[Any]]]]":
    """Each game's screen. The first call starts to import them."""

    def work() -> "dict[str, type[GameScreen[Any]]]":
        modules = {game: importlib.import_module(f"{__package__}.{game}.screen") for game in GAMES}
        for name in ("review.screen", "dialogs.history", "figures"):
            importlib.import_module(f"{__package__}.{name}")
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


def remember(app: "App", game: str, setup: "Setup") -> None:
    app.settings.change(setups={**app.settings.current.setups, game: setup.model_dump()})


def choose(app: "App", game: str, setup: "Setup | None" = None) -> None:
    """Ask what kind of new game it is to be, starting from this setup or else from the last one."""
    kind = screen_type(game)
    kind.greet(app, lambda: app.open(kind.setup_dialog(app, setup or last_setup(app, game))))


def parse_saved(game: str, text: str, key: str) -> "Saved":
    """`key` is the id of one that has none, as in version 1."""
    try:
        return screen_type(game).saved_type.model_validate({"id": key, **json.loads(text)})
    except (ValueError, TypeError, RecursionError):
        raise InputError("The saved game is damaged.") from None


def id_in_progress(app: "App", game: str) -> str | None:
    with suppress(KeyError, InputError):
        return parse_saved(game, app.records.saved_games()[game], game).id
    return None


def enter(app: "App", game: str) -> None:
    """Continue the game in progress, or else start one like the last."""
    if (text := app.records.saved_games().get(game)) is None:
        screen_type(game).greet(app, lambda: start(app, game, last_setup(app, game)))
        return
    try:
        saved = parse_saved(game, text, game)
    except InputError:
        _give_up(app, game)
    else:
        load(app, game, saved)


def start(app: "App", game: str, setup: "Setup") -> None:
    """Start a new game, and remember its setup for the next."""
    remember(app, game, setup)
    load(app, game, screen_type(game).saved_type(setup=setup, seed=app.next_seed()))


def load(app: "App", game: str, saved: "Saved") -> None:
    """A stored game or setup may be somebody else's, so a program that it names needs the player's consent."""
    from griddojo_app.desktop.flow import BrokenGameError

    def allow() -> None:
        app.trusted.update(programs)
        load(app, game, saved)

    def fail(error: BaseException) -> None:
        is_broken = is_stored and isinstance(error, BrokenGameError)
        _give_up(app, game) if is_broken else app.complain("notice.no_game", error)

    is_stored = id_in_progress(app, game) == saved.id
    if programs := [name for name in saved.setup.programs if name not in app.trusted and not app.trusts_all]:
        app.open(Question(app, "trust.title", app.say("trust.text", names="\n".join(programs)), "trust.yes", allow))
    else:
        show(app, functools.partial(screen_type(game), app, saved, is_stored=is_stored), fail)


def show(app: "App", make: Callable[[], Scene], fail: Callable[[BaseException], object] | None = None) -> None:
    """Make a screen in the background, and then show it."""
    app.wait_for("waiting.game", make, app.show, fail=fail, discard=lambda screen: screen.close())


def review(
    app: "App",
    replay: "Callable[[], Replay]",
    origin: "Saved | None" = None,
    name: str = "",
    study: "Study | None" = None,
) -> None:
    from griddojo_app.desktop.review.screen import ReviewScreen

    show(app, lambda: ReviewScreen(app, replay(), name, origin, study))


def study(app: "App", replay: "Callable[[], Replay] | None" = None, ply: int = 0) -> None:
    """Open a copy of a game at this move, or else an empty board like that of the last game."""

    def make() -> "Study":
        game = last_setup(app, "gomoku").game()  # which waits for the imports
        from griddojo_agents.replays import Replay
        from griddojo_app.desktop.study.study import Study

        study = Study(replay() if replay else Replay.of_moves(game, ()))
        study.tree.node = study.tree.node.path()[ply]
        return study

    show_study(app, make)


def show_study(app: "App", study: "Callable[[], Study]", fail: Callable[[BaseException], object] | None = None) -> None:
    def make() -> Scene:
        made = study()
        from griddojo_app.desktop.study.screen import StudyScreen

        return StudyScreen(app, made)

    show(app, make, fail)


def open_history(app: "App", kind: str = "all") -> None:
    def open_dialog(_: object) -> None:
        from griddojo_app.desktop.dialogs.history import HistoryDialog

        app.open(HistoryDialog(app, kind))

    app.wait_for("waiting.game", imports().result, open_dialog)


def open_replay(app: "App", path: Path, number: int = 1, /, **options: Any) -> None:
    show(app, lambda: replay_screen(app, path, number, **options))


def replay_screen(app: "App", path: Path, number: int = 1, /, **options: Any) -> Scene:
    """The screen for game `number` of a file. The options are those of `load_replay`."""
    imports().result()
    from griddojo_app.desktop.replay_screen import ReplayScreen
    from griddojo_app.desktop.study.screen import StudyScreen
    from griddojo_app.desktop.study.study import Study, open_file

    options = {"rows_from": app.settings.current.rows_from, **{k: v for k, v in options.items() if v is not None}}
    if isinstance(replay := open_file(path, number, options), Study):
        return StudyScreen(app, replay)
    if replay.game.name not in GAMES:
        raise InputError(f"The window does not show {replay.game.name}. Make a video of it with `griddojo record`.")
    return ReplayScreen(app, replay, path.name)


def take_dropped(app: "App", path: Path) -> None:
    """A picture starts a puzzle, and anything else is tried as a replay."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        choose(app, "puzzle")
        app.foremost.take_file(path)
    else:
        open_replay(app, path)


def _give_up(app: "App", game: str) -> None:
    app.records.set_game_aside(game)
    app.foremost.wake()
