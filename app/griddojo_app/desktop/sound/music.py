"""The three tracks. Each is sixteen bars, written in the notation of `Tape.play`."""

from typing import NamedTuple

from griddojo.core.arrays import Array
from griddojo_app.desktop.sound.synth import BASS, BELL, FLUTE, PAD, PIANO, ZITHER, Instrument, Tape


class Part(NamedTuple):
    """What one instrument plays in a piece of music."""

    instrument: Instrument
    loudness: float
    pan: float
    score: str


class Track(NamedTuple):
    """A piece of music."""

    beat: float  # seconds
    reverberation: float
    parts: tuple[Part, ...]


def _accompaniment(pattern: str, chords: dict[str, str], bars: str) -> str:
    """The pattern once for each bar, with that bar's chord's notes in its numbered places."""
    return " | ".join(pattern.format(*chords[name].split()) for name in bars.split())


_BAMBOO_BARS = "D Bm Em A D Bm A D G D Em A Bm G A D"
_BAMBOO_CHORDS = {
    "D": "D3 A3 D4 F#4",
    "Bm": "B2 F#3 B3 D4",
    "Em": "E3 B3 D4 E4",
    "A": "A2 E3 A3 B3",
    "G": "G2 D3 B3 D4",
}
_BAMBOO_TUNE = """
    F#5 - - A5 E5 - D5 - | B4 - - D5 B4 - A4 - | B4 - D5 - E5 - F#5 A5 | E5 - - - - - . . |
    F#5 - - A5 B5 - A5 - | F#5 - E5 D5 B4 - - - | A4 - B4 D5 E5 - F#5 E5 | D5 - - - - - . . |
    B5 - - - D6 - B5 - | A5 - - B5 A5 - F#5 - | E5 - F#5 A5 B5 - A5 F#5 | E5 - - - - - . . |
    F#5 - - A5 F#5 - E5 D5 | B4 - - - D5 - E5 - | A4 - B4 - E5 - F#5 E5 | D5 - - - - - . .
"""

_WALTZ_BARS = "F Am Bb C F Dm C7 F Bb F Gm C Dm Bb C7 F"
_WALTZ_CHORDS = {
    "F": "F2 A3 C4 F4",
    "Am": "A2 A3 C4 E4",
    "Bb": "Bb2 Bb3 D4 F4",
    "C": "C3 G3 C4 E4",
    "Dm": "D3 A3 D4 F4",
    "C7": "C3 Bb3 C4 E4",
    "Gm": "G2 G3 Bb3 D4",
}
_WALTZ_TUNE = """
    A5 - - G5 F5 - | E5 - C5 - E5 - | D5 - F5 - Bb5 A5 | G5 - - - C5 - |
    A5 - - Bb5 C6 - | D6 - A5 - F5 - | G5 - Bb5 A5 G5 E5 | F5 - - - . . |
    D6 - - C6 Bb5 - | C6 - A5 - F5 - | Bb5 - - A5 G5 F5 | E5 - G5 - C6 - |
    A5 - F5 - D5 E5 | F5 - Bb5 - D6 - | C6 - - Bb5 G5 E5 | F5 - - - . .
"""

_NIGHT_BARS = "Am F C G Am F Em Am F C Dm Am F G Em Am"
_NIGHT_CHORDS = {
    "Am": "A2 E3 B3 C4",
    "F": "F2 C3 A3 E4",
    "C": "C3 G3 D4 E4",
    "G": "G2 D3 A3 B3",
    "Em": "E2 B2 G3 D4",
    "Dm": "D3 A3 C4 F4",
}
_NIGHT_TUNE = """
    E5 - - - . . B4 C5 | A4 - - - - - . . | G4 - C5 - E5 - G5 - | D5 - - - - - . . |
    E5 - - - . . A5 G5 | E5 - - - C5 - - - | B4 - - - D5 - G4 - | A4 - - - - - . . |
    A5 - - - G5 - E5 - | G5 - - - - - E5 D5 | F5 - - - E5 - D5 - | E5 - - - - - . . |
    C5 - - - E5 - A5 - | B5 - - - G5 - D5 - | E5 - - - B4 - D5 B4 | A4 - - - - - . .
"""

TRACKS = {
    "bamboo": Track(
        0.38,
        0.45,
        (
            Part(FLUTE, 0.55, 0.2, _BAMBOO_TUNE),
            Part(ZITHER, 0.42, -0.3, _accompaniment("{0} {1} {2} {3} . {2} {1} .", _BAMBOO_CHORDS, _BAMBOO_BARS)),
        ),
    ),
    "waltz": Track(
        0.25,
        0.3,
        (
            Part(BELL, 0.8, 0.2, _WALTZ_TUNE),
            Part(BASS, 0.6, 0, _accompaniment("{0} - - . . .", _WALTZ_CHORDS, _WALTZ_BARS)),
            Part(PIANO, 0.17, -0.3, _accompaniment(". . {1}+{2}+{3} . {1}+{2}+{3} .", _WALTZ_CHORDS, _WALTZ_BARS)),
        ),
    ),
    "night": Track(
        0.46,
        0.7,
        (
            Part(PIANO, 0.8, 0.15, _NIGHT_TUNE),
            Part(PAD, 0.11, -0.2, _accompaniment("{1}+{2}+{3} - - - - - - -", _NIGHT_CHORDS, _NIGHT_BARS)),
            Part(BASS, 0.4, 0, _accompaniment("{0} - - - - - {1} -", _NIGHT_CHORDS, _NIGHT_BARS)),
        ),
    ),
}


def perform(name: str) -> Array:
    """The samples of a piece of music."""
    beat, reverberation, parts = TRACKS[name]
    tape = Tape(beat * len(parts[0].score.replace("|", " ").split()))
    for instrument, loudness, pan, score in parts:
        tape.play(instrument, score, beat, loudness, pan)
    tape.reverberate(reverberation)
    return tape.samples(0.4)
