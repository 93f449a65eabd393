"""From the command line to a window, and from its closing to the exit."""

import signal
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pygame

from griddojo import InputError
from griddojo.core.compiler.progress import compilation
from griddojo.core.errors import check_choice, check_int
from griddojo.rendering.themes import THEMES
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.routes import Routes, screens_of
from griddojo_app.desktop.window import Window, require_display
from griddojo_app.games import GAMES
from griddojo_app.games.jobs import exit_if_workers_are_busy, in_background, spare_a_core
from griddojo_app.options import check_options, game_for
from griddojo_app.storage.folder import data_folder
from griddojo_app.texts import LANGUAGES

_GLANCE_SECONDS = 0.05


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
        making = in_background(partial(_chosen_screen, app, game, options, replay))
        # The window waits for it, so that a mistake ends the command without one. But it opens to show a compilation.
        while not (making.done() or compilation.is_compiling):
            wait([making], _GLANCE_SECONDS)
        try:
            require_display()
        except InputError as error:
            raise making.exception() or error from None
        show = partial(_show_chosen, app, game, making)
        if is_made := making.done():
            making.result()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: app.quit())
        with closing(Window(app)) as window:
            app.screen.wake()
            if is_made:
                show()
            else:
                app.go.waiting("waiting.game", making, show, partial(making.add_done_callback, _discard))
            window.run()
    pygame.display.quit()
    exit_if_workers_are_busy()


def _checked_game(game: str | None, options: dict[str, Any], replay: Path | None) -> str | None:
    if not replay and (wrong := sorted(options.keys() & {"game", "goal", "empty"})):
        raise InputError(f"--{wrong[0]} says how to read the file of --replay. Give that too.")
    if game is not None:
        check_choice("game", game, GAMES)
    if not replay:
        return game_for(game, options) if options else game
    check_options(options, ("size", "rule", "n_in_row", "game", "goal", "empty"), "--replay")
    return game


def _show_chosen(app: App, game: str | None, making: Future[Scene | None]) -> None:
    """A mistake in the command is raised here, which closes the window and ends the command with its message."""
    if chosen := making.result():
        chosen.enter()
        if game and (setup := getattr(chosen, "setup", None)):
            app.remember(game, setup)
    elif game:
        app.go.enter(game)


def _discard(making: Future[Scene | None]) -> None:
    if not making.exception() and (chosen := making.result()):
        chosen.close()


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
