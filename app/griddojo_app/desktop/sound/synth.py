"""Instruments, and a tape to play them onto."""

import re
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array

RATE = 44_100
_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_ROOM_SECONDS = 1.6


class Instrument(NamedTuple):
    """The shape of a synthesised note."""

    partials: tuple[tuple[float, float], ...]  # each a multiple of the pitch, and its loudness
    attack: float  # seconds
    decay: float  # the seconds in which the fundamental fades by a factor of e; higher partials fade sooner
    release: float  # how long it sounds on after its note has ended
    vibrato: float = 0


ZITHER = Instrument(((1, 1), (2, 0.55), (3, 0.32), (4.01, 0.16), (5.02, 0.09), (6.03, 0.04)), 0.003, 0.9, 1.2)
FLUTE = Instrument(((1, 1), (2, 0.22), (3, 0.08)), 0.09, 6, 0.2, vibrato=0.004)
PIANO = Instrument(((1, 1), (2, 0.4), (3, 0.14), (4, 0.07)), 0.005, 0.8, 0.3)
BELL = Instrument(((1, 1), (3, 0.16), (5.4, 0.06)), 0.002, 0.55, 0.9)
PAD = Instrument(((1, 1), (1.004, 0.7), (2, 0.2), (2.994, 0.06)), 0.9, 12, 1.2)
BASS = Instrument(((1, 1), (2, 0.35), (3, 0.1)), 0.012, 1.1, 0.2)
MARIMBA = Instrument(((1, 1), (4, 0.25), (9.2, 0.05)), 0.002, 0.13, 0.3)
WOOD = Instrument(((1, 1), (1.58, 0.7), (2.41, 0.6), (3.9, 0.4), (6.1, 0.25)), 0.0005, 0.022, 0.1)


def pitch(note: str) -> float:
    """The frequency of a note such as A4, F#3 or Bb2."""
    ((letter, accidental, octave),) = re.findall(r"([A-G])([#b]?)(\d)", note)
    semitones = _SEMITONES[letter] + {"#": 1, "b": -1, "": 0}[accidental] + 12 * (int(octave) - 4) - 9
    return 440 * 2 ** (semitones / 12)


def tone(instrument: Instrument, note: str, seconds: float) -> Array:
    """The samples of one note."""
    time = np.arange(round((seconds + instrument.release) * RATE), dtype=np.float32) / RATE
    wobble = instrument.vibrato * np.minimum(time, 1) * np.sin(32 * time) / 32
    phase = 2 * np.pi * pitch(note) * (time + wobble)
    wave = sum(
        loudness * np.sin(multiple * phase) * np.exp(-time * multiple**0.7 / instrument.decay)
        for multiple, loudness in instrument.partials
    )
    return wave * np.minimum(time / instrument.attack, 1) * np.minimum((time[-1] - time) / instrument.release, 1)


class Tape:
    """A stereo loop: whatever rings on past its end is heard at its start, so that it repeats without a seam."""

    def __init__(self, seconds: float) -> None:
        self._samples = np.zeros((2, round(seconds * RATE)), np.float32)
        self._tones: dict[tuple[Instrument, str, float], Array] = {}

    def play(self, instrument: Instrument, score: str, beat: float, loudness: float = 1, pan: float = 0) -> None:
        """A score has a word a beat: a note, notes joined by `+`, `-` to hold the last, or `.` for a rest.

        Bar lines are for the reader. `beat` is in seconds, and `pan` runs from -1, left, to 1.
        """
        words, gains = score.replace("|", " ").split(), loudness * np.sqrt([[1 - pan], [1 + pan]], dtype=np.float32)
        for index, word in enumerate(words):
            beats = 1 + next((held for held, later in enumerate([*words[index + 1 :], "."]) if later != "-"))
            for note in word.split("+") if word not in "-." else ():
                if (key := (instrument, note, beats * beat)) not in self._tones:
                    self._tones[key] = tone(*key)
                self._add(gains * self._tones[key], round(index * beat * RATE))

    def reverberate(self, share: float) -> None:
        """Convolve with fading noise, which sounds like a hall."""
        time = np.arange(round(_ROOM_SECONDS * RATE)) / RATE
        room = np.random.default_rng(0).standard_normal((2, len(time))) * np.exp(-6 * time / _ROOM_SECONDS)
        room *= share / np.linalg.norm(room, axis=1, keepdims=True)
        size = 2 ** (2 * len(time)).bit_length()
        response, block, dry = np.fft.rfft(room.astype(np.float32), size), size - len(time), self._samples.copy()
        for start in range(0, dry.shape[1], block):
            self._add(np.fft.irfft(np.fft.rfft(dry[:, start : start + block], size) * response), start)

    def samples(self, peak: float) -> Array:
        """int16 `(samples, 2)`, with the loudest at this share of the range."""
        scaled = self._samples.T * (peak * 32767 / np.abs(self._samples).max())
        return np.ascontiguousarray(scaled, np.int16)

    def _add(self, sound: Array, start: int) -> None:
        head = sound[:, : self._samples.shape[1] - start]
        self._samples[:, start : start + head.shape[1]] += head
        if head.shape != sound.shape:
            self._add(sound[:, head.shape[1] :], 0)
