"""The application: its scenes, and what they share."""

import itertools
import secrets
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import TypeVar

import pygame
from pydantic import BaseModel

from griddojo import GriddojoError
from griddojo.core.compiler.progress import Progress, compilation
from griddojo.core.errors import describe
from griddojo_app.desktop.navigator import Navigator
from griddojo_app.desktop.sound.speaker import Speaker
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.games.jobs import in_background
from griddojo_app.storage.folder import Trouble
from griddojo_app.storage.records import Records
from griddojo_app.storage.settings import SettingsFile
from griddojo_app.texts import LANGUAGES, texts_in
from griddojo_app.texts.errors import translate

T = TypeVar("T")

SAVE_SECONDS = 3  # between one writing of what has changed and the next
_INSTANT_SECONDS = 0.12  # work that is done within this needs no dialog
_READING_SECONDS = 4  # for which a toast keeps the news of a compilation away


class Scene:
    """A screen, or a dialog in front of it. Only the foremost is polled and gets events. This one is blank."""

    is_notice = False  # whether it tells the player something, which the next notice must wait for
    veils = True  # whether, as a dialog, it blurs the screen behind it

    def __init__(self, app: "App") -> None:
        self.app, self.say = app, app.say

    @property
    def title(self) -> str:
        return "griddojo"

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        """Called for each frame, in which it declares its widgets anew."""

    def poll(self) -> None:
        """Called before each frame, and so at least a few times a second."""

    def handle(self, event: pygame.Event) -> None:
        """Called with each event that no widget has taken."""

    def take_file(self, path: Path) -> None:
        """Called with a file that is dropped on the window."""

    def enter(self) -> None:
        """Come up as the screen."""
        self.app.show(self)

    def save(self) -> None:
        """Bring what is stored of it up to date."""

    def suspend(self) -> None:
        """A dialog, or a screen that leads back to it, is about to cover it."""
        self.save()

    def wake(self) -> None:
        """It has become the foremost scene, for the first time or again."""

    def close(self) -> None:
        """It will not be shown again."""


class App:
    """`seed` fixes the deals and the agents' choices. With `trust`, agents that are programs start unasked."""

    def __init__(
        self,
        folder: Path,
        navigator: "Callable[[App], Navigator]",
        *,
        seed: int | None = None,
        trust: bool = False,
        now: Callable[[], float] = time.monotonic,
        compiling: Progress = compilation,
    ) -> None:
        self.folder, self.now, self.trusts_all = folder, now, trust
        self.trusted: set[str] = set()  # the agents that the player has named or allowed in this run
        self.is_running = True
        self._toast: tuple[str, float | None] = ("", None)
        self._compiling = compiling
        self._seeds = itertools.count(secrets.randbelow(2**31) if seed is None else seed)
        self._troubles: dict[Path, Trouble] = {}
        self._untold: deque[Trouble] = deque()
        self._saved_at = now()
        self.settings, self.records = SettingsFile(folder, self._report), Records(folder, self._report)
        self.speaker = Speaker()
        known = (locale["language"] for locale in pygame.system.get_pref_locales() if locale["language"] in LANGUAGES)
        self._system_language = next(known, "en")
        self.screen, self.dialogs = Scene(self), list[Scene]()
        self._way_back: list[list[Scene]] = []  # each earlier screen with its dialogs, which `back` returns to
        self.go = navigator(self)
        self.go.menu()

    @property
    def language(self) -> str:
        return self.settings.current.language or self._system_language

    @property
    def foremost(self) -> Scene:
        return self.dialogs[-1] if self.dialogs else self.screen

    @property
    def has_way_back(self) -> bool:
        return bool(self._way_back)

    @property
    def player_name(self) -> str:
        return self.settings.current.name or self.say("you")

    @property
    def last_toast(self) -> tuple[str, float | None]:
        """The words at the foot of the window, and when they came. While kernels are compiled, they tell of that."""
        since, progress = self._toast[1], self._compiling
        if progress.is_compiling and (since is None or self.now() - since > _READING_SECONDS):
            text = self.say("waiting.compiling", functions=progress.functions, seconds=progress.seconds)
            return text, self.now() - 1  # it has long faded in
        return self._toast

    def say(self, key: str, /, **values: object) -> str:
        return texts_in(self.language)[key].format(**values)

    def translated(self, message: str) -> str:
        """One of the library's messages in the window's language."""
        return translate(message, self.language)

    def next_seed(self) -> int:
        return next(self._seeds)

    def remember(self, game: str, setup: BaseModel) -> None:
        """Make these the choices that the game's next one starts from."""
        self.settings.change(setups={**self.settings.current.setups, game: setup.model_dump()})

    def show(self, screen: Scene) -> None:
        self._close_scenes()
        self.screen = screen
        screen.wake()

    def visit(self, screen: Scene) -> None:
        """Show a screen that leads back to the present one. One of the same kind takes its place instead."""
        if self._way_back and type(screen) is type(self.screen):
            self._close_screen()
        else:
            self.foremost.suspend()
            self._way_back.append([self.screen, *self.dialogs])
        self.screen, self.dialogs = screen, []
        screen.wake()

    def back(self) -> None:
        """Leave the screen for the one that it was visited from, or else for the menu."""
        if not self._way_back:
            self.go.menu()
            return
        self._close_screen()
        self.screen, *self.dialogs = self._way_back.pop()
        self.foremost.wake()

    def open(self, dialog: Scene) -> None:
        self.foremost.suspend()
        self.dialogs.append(dialog)

    def close_dialog(self) -> None:
        self.dialogs.pop().close()
        self.foremost.wake()

    def toast(self, text: str) -> None:
        self._toast = text, self.now()

    def complain(self, title: str, error: BaseException) -> None:
        """Show why something failed. The author of a broken agent also gets its traceback."""
        if not isinstance(error, GriddojoError | OSError):
            traceback.print_exception(error)
        self.tell(title, describe(error))

    def tell(self, title: str, message: str) -> None:
        self.go.notice(title, self.translated(message))

    def wait_for(
        self,
        title: str,
        work: Callable[[], T],
        then: Callable[[T], object],
        *,
        fail: Callable[[BaseException], object] | None = None,
        discard: Callable[[T], object] = lambda _: None,
        cancel: Callable[[], object] = lambda: None,
    ) -> None:
        """Do `work` off the window's thread. If the player gives up, call `cancel`, and `discard` any result."""
        job = in_background(work)

        def finish() -> None:
            if (error := job.exception()) is None:
                then(job.result())
            elif fail:
                fail(error)
            else:
                self.complain("notice.failed", error)

        def abandon() -> None:
            cancel()
            job.add_done_callback(lambda _: job.exception() or discard(job.result()))

        if wait([job], _INSTANT_SECONDS).done:
            finish()
        else:
            self.go.waiting(title, job, finish, abandon)

    def poll(self) -> None:
        if self._untold and not self.foremost.is_notice:
            trouble = self._untold.popleft()
            trouble = trouble._replace(cause=self.translated(trouble.cause))
            text = self.say(f"trouble.{trouble.kind}.text", **trouble._asdict())
            self.go.notice(f"trouble.{trouble.kind}.title", text)
        self.foremost.poll()
        if self.now() - self._saved_at >= SAVE_SECONDS:
            self._saved_at = self.now()
            self.settings.save()
        self.speaker.follow(self.settings.current)

    def quit(self) -> None:
        self.is_running = False

    def close(self) -> None:
        self._close_scenes()
        self.settings.save()
        self.records.flush()
        self.speaker.close()

    def _close_scenes(self) -> None:
        self._close_screen()
        while self._way_back:
            self.screen, *self.dialogs = self._way_back.pop()
            self._close_screen()

    def _close_screen(self) -> None:
        while self.dialogs:
            self.dialogs.pop().close()
        self.screen.close()

    def _report(self, trouble: Trouble) -> None:
        if self._troubles.get(trouble.path) != trouble:
            self._troubles[trouble.path] = trouble
            self._untold.append(trouble)
