"""Plays what the settings ask for. Without an audio device it is silent."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import pygame

from griddojo.core.arrays import Array
from griddojo_app.desktop.sound.effects import perform_effect
from griddojo_app.desktop.sound.music import perform
from griddojo_app.desktop.sound.synth import RATE
from griddojo_app.games.jobs import in_background
from griddojo_app.storage.settings import Settings

_FADE_MILLISECONDS = 600


class Speaker:
    """Plays the music and the effects. Without an audio device it does nothing."""

    def __init__(self) -> None:
        self.has_device = False
        self.playing: str | None = None  # the track
        self._tracks: dict[str, Future[Array]] = {}
        self._effects: dict[str, pygame.Sound] = {}
        self._effects_volume = 0.0

    def open(self) -> None:
        try:
            with _muted_errors():
                pygame.mixer.init(RATE, -16, 2, 1024, allowedchanges=0)
        except (pygame.error, OSError, NotImplementedError):  # the last where pygame has no mixer
            return
        pygame.mixer.set_reserved(1)
        self._music, self.has_device = pygame.mixer.Channel(0), True

    def follow(self, settings: Settings) -> None:
        """Call this often. A track starts once it has been synthesised, which is done in the background."""
        if not self.has_device:
            return
        volume, wanted = (settings.volume / 100) ** 1.5, settings.track if settings.music else None
        if wanted != self.playing:
            self._music.stop()
            self.playing = None
            if wanted and wanted not in self._tracks:
                self._tracks[wanted] = in_background(lambda: perform(settings.track))
            if wanted and self._tracks[wanted].done():
                self._track = pygame.Sound(buffer=self._tracks[wanted].result().data)
                self._track.set_volume(volume)
                self._music.play(self._track, loops=-1, fade_ms=_FADE_MILLISECONDS)
                self.playing = wanted
        elif wanted:
            self._track.set_volume(volume)
        self._effects_volume = volume * settings.effects

    def play(self, cue: str) -> None:
        if self._effects_volume:
            if cue not in self._effects:
                self._effects[cue] = pygame.Sound(buffer=perform_effect(cue).data)
            self._effects[cue].set_volume(self._effects_volume)
            self._effects[cue].play()

    def close(self) -> None:
        if self.has_device:
            pygame.mixer.quit()
        self.has_device, self.playing, self._effects_volume = False, None, 0


@contextmanager
def _muted_errors() -> Iterator[None]:
    """Where there is no sound card, ALSA prints a screenful of complaints."""
    if sys.platform != "linux":
        yield
        return
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
