import re
import string
from pathlib import Path

import numpy as np
import pygame
import pytest

import griddojo_app
from griddojo_app.desktop.sound.effects import EFFECTS, perform_effect
from griddojo_app.desktop.sound.music import TRACKS, perform
from griddojo_app.desktop.sound.speaker import Speaker
from griddojo_app.desktop.sound.synth import PIANO, RATE, pitch, tone
from griddojo_app.desktop.ui import lettering
from griddojo_app.storage.settings import Settings
from griddojo_app.texts import LANGUAGES, clock_text, texts_in
from helpers import eventually

SOURCE = "".join(path.read_text("utf-8") for path in Path(griddojo_app.__file__).parent.glob("[dgw]*/**/*.py"))


def test_notes_are_in_tune():
    wave = tone(PIANO, "A4", 1)
    assert np.abs(np.fft.rfft(wave)).argmax() * RATE / len(wave) == pytest.approx(440, abs=1)
    assert pitch("F#3") == pitch("Gb3") == pytest.approx(185, abs=0.01)


@pytest.mark.parametrize("name", TRACKS)
def test_a_track_has_whole_bars_and_loops_without_a_click(name):
    assert len({len(bar.split()) for part in TRACKS[name].parts for bar in part.score.split("|")}) == 1
    assert {part.score.count("|") for part in TRACKS[name].parts} == {15}
    samples = perform(name).astype(float)
    assert np.abs(samples[0] - samples[-1]).max() <= np.quantile(np.abs(np.diff(samples, axis=0)), 0.999)
    assert 1000 < samples.std() < np.abs(samples).max() < 20000


def test_every_cue_has_a_sound_that_dies_away():
    assert set(re.findall(r'(?:cues\.append|speaker\.play)\("(\w+)"', SOURCE)) <= EFFECTS.keys()
    assert all(np.abs(perform_effect(name)[-20:]).max() < 50 for name in EFFECTS)


def test_the_speaker_follows_the_settings(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    speaker = Speaker()
    speaker.open()
    try:
        eventually(lambda: speaker.follow(Settings(track="waltz")) or speaker.playing == "waltz")
        speaker.follow(Settings(track="waltz", volume=0))
        assert pygame.mixer.Channel(0).get_sound().get_volume() == 0
        speaker.follow(Settings(music=False, effects=False))
        speaker.play("win")
        assert not pygame.mixer.get_busy()
    finally:
        speaker.close()


def test_without_an_audio_device_there_is_silence(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none of that name")
    speaker = Speaker()
    speaker.open(), speaker.follow(Settings()), speaker.play("win")
    assert (speaker.has_device, speaker.playing) == (False, None)
    speaker.close()


def test_both_languages_have_the_same_texts_with_the_same_blanks():
    def blanks(language):
        parse = string.Formatter().parse
        return {key: {name for _, name, *_ in parse(text) if name} for key, text in texts_in(language).items()}

    assert blanks("en") == blanks("zh")
    assert set(re.findall(r'say\("([^"]+)"[,)]', SOURCE)) <= texts_in("en").keys()


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_fonts_have_every_character(language):
    pygame.font.init()
    for text in "\n".join(texts_in(language).values()).splitlines():
        assert None not in lettering.font_for(text, 15, False).metrics(text), text


@pytest.mark.parametrize("language", LANGUAGES)
def test_wrapping_keeps_all_text_within_the_width_and_punctuation_off_a_lines_start(language):
    pygame.font.init()
    text = texts_in(language)["gomoku.help"] + "/a/long/path" * 20
    lines = lettering.wrapped(text, 15, 300)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert all(lettering.width_of(line, 15, False) <= 300 and not line.startswith(("，", "。")) for line in lines)


def test_clock_text():
    assert [clock_text(seconds) for seconds in (0, 59.9, 300, 3725)] == ["0:00", "0:59", "5:00", "1:02:05"]
