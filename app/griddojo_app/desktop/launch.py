"""From the command line to a window, and from its closing to the exit."""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import pygame

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int
from griddojo.rendering.themes import THEMES
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.routes import Routes, screens_of
from griddojo_app.desktop.texts import LANGUAGES
from griddojo_app.desktop.window import Window, require_display
from griddojo_app.games import GAMES
from griddojo_app.games.jobs import spare_a_core, workers_have_stopped
from griddojo_app.storage.folder import data_folder

#: The options of the command that choose a new game, by the games that take them.
_OPTIONS = {
    "lianliankan": ("mode", "border"),
    "puzzle": ("size", "picture", "scramble"),
    "gomoku": ("opponent", "size", "rule", "color", "swap2", "clock"),
}
_CLOSING_SECONDS = 1


def play(
    game: str | None,
    options: dict[str, Any],
    *,
    replay: Path | None = None,
    rows_from: str | None = None,
    theme: str | None = None,
    language: str | None = None,
    seed: int | None = None,
    trust: bool = False,
) -> None:
    """Open the menu, or go straight into a game. `options` that are None are not given."""
    options = {name: value for name, value in options.items() if value is not None}
    game = _checked_game(game, options, replay)
    app = App(data_folder(), Routes, seed=None if seed is None else check_int("seed", seed, 0, 2**32 - 1), trust=trust)
    if theme is not None:
        app.settings.override(theme=check_choice("theme", theme, THEMES))
    if language is not None:
        app.settings.override(language=check_choice("language", language, LANGUAGES))
    if rows_from is not None:
        app.settings.override(rows_from=check_choice("rows_from", rows_from, ("top", "bottom")))
    spare_a_core()
    with closing(app):
        # What the command names is made before there is a window, so that a mistake ends it with a message.
        chosen = _chosen_screen(app, game, options, replay)
        app.screen = chosen or app.screen
        require_display()
        if game and (setup := getattr(chosen, "setup", None)):
            app.remember(game, setup)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: app.quit())
        with closing(Window(app)) as window:
            app.screen.wake()
            if game and not chosen:
                app.go.enter(game)
            window.run()
    pygame.display.quit()
    if not workers_have_stopped(_CLOSING_SECONDS):
        # Python would wait for a search or a compilation that nobody wants. All that matters has been saved.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _checked_game(game: str | None, options: dict[str, Any], replay: Path | None) -> str | None:
    if not replay and (wrong := sorted(options.keys() & {"game", "goal", "empty"})):
        raise InputError(f"--{wrong[0]} says how to read the file of --replay. Give that too.")
    if game is not None:
        check_choice("game", game, GAMES)
    elif options and not replay:
        game = next((name for name in reversed(_OPTIONS) if options.keys() <= set(_OPTIONS[name])), "gomoku")
    allowed = ("size", "rule", "game", "goal", "empty") if replay else _OPTIONS.get(game or "", ())
    if wrong := sorted(options.keys() - set(allowed)):
        listed = ", ".join(f"--{name}" for name in allowed)
        raise InputError(f"--{wrong[0]} does not go with {'--replay' if replay else game}, which takes {listed}.")
    return game


def _chosen_screen(app: App, game: str | None, options: dict[str, Any], replay: Path | None) -> Scene | None:
    if replay:
        reading = {**options, "game": game}  # the option --game is a number, and the argument says whose text it is
        return screens_of(app).file(replay, options.get("game", 1), **reading)
    if game and options:
        screens = screens_of(app)
        setup = screens.last_setup(game).of_options(**options)
        app.trusted.update(setup.programs)
        return screens.game(game, screens.new_game(game, setup))
    return None
